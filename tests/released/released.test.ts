// Each folder is what a release wrote, by the version of its store. They are never edited. A store was
// filled by running each design there with that release, against stand-ins where it calls a model.
import { copyFileSync, cpSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { fit, history, improve, plan, review, run } from "../../src/index.ts";
import { createRouter } from "../../src/router.ts";
import { folder } from "../helpers/files.ts";
import { byId, codes, warning } from "../helpers/results.ts";
import { query } from "../helpers/sweeps.ts";

const V1 = "tests/released/v1";

function storeCopy(from = V1) {
  const store = folder().path("store.db");
  copyFileSync(`${from}/store.db`, store);
  return store;
}

test.each([
  ["v1/modules", 6],
  ...["v1/programs", "v1/http", "v1/anthropic", "v1/openai"].map((name) => [name, 3]),
  ...["v2/ranking", "v2/persistent", "v2/llm", "v2/http"].map((name) => [name, 3]),
])("the stored sweep of %s.yaml is whole, and has nothing left to pay for", async (name, sets) => {
  const design = `tests/released/${name}.yaml`;
  const options = { store: storeCopy(dirname(design)), label: "default" };
  expect(await plan(design, { ...options, trials: 0 })).toMatchObject({
    runs: 0,
    judgeCalls: 0,
    metricCalls: 0,
  });
  const result = await fit(design, options);
  expect(result.configs.map(({ id, best, worst }) => [id, best, worst])).toEqual([
    ["3", sets, 0],
    ["2", 0, 0],
    ["1", 0, sets],
  ]);
  expect(result.spend.runs).toBe(9);
  expect(codes(result)).not.toContain("design-changed");
});

test("the stored labels and monitors keep their history and their costs", async () => {
  const { entries } = await history(`${V1}/modules.yaml`, { store: storeCopy() });
  // Nine runs at 50 cents, and six judgments at a dollar.
  expect(entries.map(({ kind, label, examples, cost }) => [kind, label, examples, cost])).toEqual([
    ["sweep", "default", 3, 10.5],
    ["sweep", "later", 3, 10.5],
    ["monitor", "live", 2, null],
  ]);
});

// The first release filled this store too. It found 5 in "15", and gave 1 to a metric that logs.
test("stored scores are corrected where that is free, and doubted where it is not", async () => {
  const design = `${V1}-scores/design.yaml`;
  const options = { store: storeCopy(`${V1}-scores`) };
  for (const result of [await fit(design, options), await run(design, options)]) {
    expect(byId(result, "metrics")).toEqual({
      5: { holds: 1, logged: 1 },
      15: { holds: 0, logged: 1 },
    });
    expect(warning(result, "old-command-scores")).toMatch(/logged.*version/);
    expect(result.spend).toMatchObject({ runs: 4, cost: 4 });
  }
});

test.each([
  ["Exit status 1: Traceback (most recent call last):\n  File 'g.py'\nKeyError: 'x'", null],
  ["Exit status 1: Traceback (most recent call last):\n  File 'g.py'\nAssertionError", 0],
  ["Exit status 1", 0],
])("a stored 0 whose reason is %j becomes %s, and is not paid for again", async (reason, score) => {
  const [design, store] = [`${V1}-scores/design.yaml`, storeCopy(`${V1}-scores`)];
  query(
    store,
    `UPDATE scores SET value = 0, reason = '${reason.replaceAll("'", '"')}'
     WHERE key IN (SELECT key FROM attempts WHERE payer = 'logged')`,
  );
  expect(byId(await fit(design, { store }), "metrics")[5].logged).toBe(score);
  expect((await plan(design, { store, trials: 0 })).metricCalls).toBe(0);
  const retried = await plan(design, { store, trials: 0, retryErrors: true });
  expect(retried.metricCalls).toBe(score === null ? 4 : 0);
});

test("a corrected metric is also worked out again against a reference config's outputs", async () => {
  const dir = "tests/released/v1-thinking";
  const result = await fit(`${dir}/reference.yaml`, { store: storeCopy(dir) });
  expect(byId(result, "metrics")).toEqual({ 15: { contains: 0 }, "it is 5": { contains: 1 } });
});

test("outputs that the first release stored with their thinking withhold the verdicts", async () => {
  const dir = "tests/released/v1-thinking";
  const result = await run(`${dir}/thinking.yaml`, { store: storeCopy(dir), trials: 0 });
  expect(warning(result, "stored-thinking")).toContain("outputs of thinker were");
  expect(result.spend.runs).toBe(4);
});

const FAULTS = "tests/released/v2-faults";

test.each([
  ["failures", { runs: 10, judgeCalls: 2 }],
  ["tools", { runs: 6, judgeCalls: 4 }],
  ["program", { runs: 4, judgeCalls: 2 }],
])("running v2-faults/%s.yaml again makes no call", async (name, spend) => {
  const result = await run(`${FAULTS}/${name}.yaml`, { store: storeCopy(FAULTS), trials: 0 });
  expect(result.spend).toMatchObject(spend);
  expect(codes(result)).toContain("stored-results");
});

test("stored failures get their causes, and text with a NUL in it is whole", async () => {
  const store = storeCopy(FAULTS);
  const failures = await fit(`${FAULTS}/failures.yaml`, { store });
  expect(failures.fit.examples).toBe(2); // Their ids differ only after the NUL.
  expect(JSON.stringify(failures.losses)).toContain("Before\\u0000after");
  const tools = await fit(`${FAULTS}/tools.yaml`, { store });
  expect(byId(tools, "errorRate")).toEqual({ plain: 0, cut: 0, odd: 1 });
  expect(byId(tools, "cutOffRate")).toEqual({ plain: 0, cut: 1, odd: null });
  const sql =
    "SELECT DISTINCT substr(CAST(error AS TEXT), 1, 6) AS start, cause FROM outputs WHERE cause NOTNULL ORDER BY 1";
  expect(query(store, sql).map(Object.values)).toEqual([
    ["Before", "unknown"],
    ["Provid", "unknown"], // Its reply stopped for a reason that we do not know.
    ["The ou", "agent"],
    ["Timed ", "agent"],
  ]);
});

test("an older design that is rewritten as the changelog says keeps its outputs and judgments", async () => {
  const { dir, path, write } = folder();
  cpSync(FAULTS, dir, { recursive: true });
  const rewritten = readFileSync(path("tools.yaml"), "utf8")
    .replace("  openai:\n", "  llm:\n    provider: openai\n")
    .replace("- openai: { model: judge", '- llm: { model: "openai:judge"');
  expect(rewritten).not.toContain("openai: ");
  const options = { store: path("store.db"), trials: 0 };
  expect(await plan(write("tools.yaml", rewritten), options)).toMatchObject({
    runs: 0,
    judgeCalls: 0,
  });
});

test("an edit to what a program imports is still noticed, from the digests that were stored", async () => {
  const { dir, path, write } = folder();
  cpSync(FAULTS, dir, { recursive: true });
  write("words.mjs", "export const said = () => 'edited';");
  const planned = await plan(path("program.yaml"), { store: path("store.db"), trials: 0 });
  expect(JSON.stringify(planned)).toContain("words.mjs");
});

test("a stored search with a corrected metric is found again", async () => {
  const options = { store: storeCopy(FAULTS), factor: "way", maxCost: 500, proposals: 1 };
  expect(await improve(`${FAULTS}/search.yaml`, options)).toMatchObject({
    label: "improve-way",
    spend: { runs: 68, cost: 69 },
  });
});

// A script made these picks in the release's packet, in Chromium.
test.each([FAULTS, "tests/released/picks-v2"])(
  "the picks in %s can still be imported",
  async (dir) => {
    const store = storeCopy(FAULTS);
    await review(`${FAULTS}/program.yaml`, { store, import: [`${dir}/picks.json`] });
    expect(query(store, "SELECT reviewer, best, worst FROM reviews")).toEqual(
      Array(2).fill({ reviewer: "test", best: 0, worst: 1 }),
    );
  },
);

test("stored conversations, tasks and searches have nothing left to pay for", async () => {
  const dir = "tests/released/v2-episodes";
  const store = storeCopy(dir);
  for (const name of ["conversation", "tasks"])
    expect(await plan(`${dir}/${name}.yaml`, { store, trials: 0 })).toMatchObject({ runs: 0 });
  // Nine runs of two replies at 50 cents, with one turn of the user at 25.
  expect((await fit(`${dir}/conversation.yaml`, { store })).spend.cost).toBe(11.25);
  const options = { store, factor: "size", maxCost: 200, proposals: 1 };
  expect(await improve(`${dir}/search.yaml`, options)).toMatchObject({
    label: "improve-size",
    value: "2",
    confidence: 0.95,
  });
  expect((await improve(`${dir}/search.yaml`, { ...options, label: "again" })).confidence).toBe(
    0.975,
  );
});

// It was learnt from simulated requests, on which each config passed those of its own trade.
test("a policy of version 2 still routes by the text", () => {
  const { choose } = createRouter(
    JSON.parse(readFileSync("tests/released/policy-v2/policy.json", "utf8")),
  );
  expect(["A Contract?", "noodles", "合同", "面条"].map((input) => choose({ input }).id)).toEqual([
    "lawyer",
    "cook",
    "lawyer",
    "cook",
  ]);
});

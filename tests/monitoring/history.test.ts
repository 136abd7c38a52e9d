import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { compare, history } from "../../src/index.ts";
import { folder } from "../helpers/files.ts";
import { bench, examplesOf } from "../helpers/sweeps.ts";

/** One label for each pair of pass rates, in tenths, of configs a and b. */
async function nights(...rates) {
  const sweep = bench({
    factors: { model: ["a", "b"] },
    examples: examplesOf(60),
    judge: { metric: "exact" },
  });
  for (const [night, [a, b]] of rates.entries()) {
    sweep.agent = ({ config, example }) => {
      const number = Number(example.id.slice(1));
      return {
        output: (number + night) % 10 < { a, b }[config.model] ? `answer ${number}` : "wrong",
        cost: 0.5,
      };
    };
    await sweep.run({ label: `night-${night}` });
  }
  return Object.assign(sweep, {
    history: (options) => history(sweep.design, { store: sweep.store, ...options }),
  });
}

const flagsOf = ({ entries }) =>
  entries.map(({ flags }) => flags.map(({ code, config }) => [code, config].join(" ").trim()));

test("lists each label's decision and figures, and flags only what changed beyond noise", async () => {
  const sweep = await nights([9, 5], [9, 5], [1, 5]);
  const found = await sweep.history();
  expect(found.entries.map(({ label, decision, cost }) => [label, decision.deploy, cost])).toEqual([
    ["night-0", "a", 60],
    ["night-1", "a", 60],
    ["night-2", "b", 60],
  ]);
  expect(found.entries[2].configs).toMatchObject([
    { id: "b", metrics: { exact: 0.5 } },
    { id: "a", metrics: { exact: 0.1 } },
  ]);
  expect(flagsOf(found)).toEqual([[], [], ["winner-changed", "drift a"]]);
});

async function reportOf(sweep) {
  const out = folder().path("history.md");
  const { entries, nextStep } = await sweep.history({ out });
  return { drifts: entries.at(-1).drifts, nextStep, text: readFileSync(out, "utf8") };
}

test("a slow slide is dated from its start and not from its flag, with its config and its size", async () => {
  const sweep = await nights(...[10, 10, 10, 9, 8, 7, 6, 5].map((rate) => [rate, 0]));
  const { drifts, nextStep, text } = await reportOf(sweep);
  expect(drifts).toMatchObject([{ config: "a", name: "exact", shown: "worse", state: "lasting" }]);
  const [{ began, before, now, lastBefore }] = drifts;
  expect([began.earliest <= "night-3", began.latest >= "night-3"]).toEqual([true, true]);
  expect([before, now]).toEqual([expect.closeTo(1, 1), expect.closeTo(0.55, 0.7)]);
  expect(text).toContain("**a has got worse, and it has lasted.**");
  expect(nextStep.command).toContain(`--baseline-label ${lastBefore} --candidate-label night-7`);
});

test("one bad night is the headline only until it is over", async () => {
  const sweep = await nights([9, 0], [9, 0], [2, 0], [9, 0], [9, 0]);
  const over = await reportOf(sweep);
  expect(over.drifts).toMatchObject([{ state: "over", lasted: 1, nowFrom: "night-3" }]);
  expect(over.text).toMatch(
    /\*\*No lasting change.*fell from an average of 90% to 20%. That began with night-2/s,
  );
  await sweep.history({ delete: ["night-3", "night-4"] });
  expect((await reportOf(sweep)).text).toContain(
    "**a got worse in the latest sweep. It is too early",
  );
});

test("flags a changed judge, and does not call its effect drift", async () => {
  const sweep = await nights([9, 5]);
  sweep.design.metrics = { exact: { type: "contains", value: "answer 1" } };
  await sweep.run({ label: "later" });
  expect(flagsOf(await sweep.history())).toEqual([[], ["judge-changed"]]);
});

test("draws a chart, in its own file and in the sweep's report", async () => {
  const sweep = await nights([9, 5], [1, 5]);
  const out = folder().path("history.html");
  await sweep.history({ out });
  for (const file of [out, (await sweep.run({ label: "night-1", report: true })).report])
    expect(readFileSync(file, "utf8")).toContain(
      "Circles on the chart mark where it may have begun.",
    );
});

test("deletes labels with their comparisons, and nothing in a dry run or after a mistyped name", async () => {
  const sweep = await nights([9, 5], [9, 5], [9, 5]);
  await sweep.run({ label: "main" });
  await compare(sweep.design, { store: sweep.store, baselineLabel: "night-0" });
  const old = { keep: 1, prefix: "night-" };
  expect((await sweep.history({ ...old, dryRun: true })).deleted).toEqual(["night-1", "night-0"]);
  await expect(sweep.history({ delete: ["night-0", "mian"] })).rejects.toThrow(
    'Did you mean "main"?',
  );
  expect(sweep.rows("SELECT 1 FROM outputs")).toHaveLength(4 * 120);
  expect((await sweep.history(old)).entries.map(({ label }) => label)).toEqual(["night-2", "main"]);
  expect([
    sweep.rows("SELECT 1 FROM outputs").length,
    sweep.rows("SELECT 1 FROM sweeps").length,
  ]).toEqual([240, 2]);
});

test("a figure that no label has, such as a cost, is no gap in the comparison", async () => {
  const sweep = bench();
  for (const label of ["one", "two"]) await sweep.run({ label });
  const out = folder().path("history.md");
  await history(sweep.design, { store: sweep.store, out });
  expect(readFileSync(out, "utf8")).toContain("No change was found in the last 2 sweeps.");
});

import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { addExamples, history, monitor } from "../../src/index.ts";
import { monitorOutline } from "../../src/monitoring/report.ts";
import { toText } from "../../src/report/text.ts";
import { rankShift } from "../../src/stats/unpaired.ts";
import { browserTest, openPage } from "../helpers/browser.ts";
import { cli } from "../helpers/cli.ts";
import { folder } from "../helpers/files.ts";
import { codes, expectWithin, range } from "../helpers/results.ts";
import { bench } from "../helpers/sweeps.ts";
import { assistant, chatCall, span, user } from "../helpers/traces.ts";
import { HOSTILE, mainAt, serve } from "../helpers/viewer.ts";

/** Traces of which `bad` in each ten are rude. */
const traffic = (day, count, bad) =>
  range(count).map((i) => ({
    id: `${day}-${i}`,
    input: `${day} ${i}`,
    output: i % 10 < bad ? "rude" : "polite",
    cost: 5,
    latency_ms: 100,
  }));

function watched(metrics = {}) {
  const scored = [];
  const module = ({ example, output }) =>
    scored.push(example.id) && { score: output === "polite", cost: 1 };
  const { design, store, runs } = bench({
    metrics: { polite: { type: "module", module }, ...metrics },
  });
  return {
    design,
    store,
    runs,
    scored,
    monitor: (traces, options) => monitor(design, traces, { store, label: "mon", ...options }),
  };
}

test("scores each trace once, whatever file or label it comes again in, and runs no agent", async () => {
  const site = watched();
  const first = await site.monitor(traffic("mon", 20, 1));
  expect(first).toMatchObject({
    read: 20,
    added: 20,
    entry: {
      cost: 20,
      configs: [{ id: "production", metrics: { polite: 0.9 }, meanCost: 5, medianLatencyMs: 100 }],
    },
  });
  expect(first.failures.map(({ example }) => example)).toEqual(["mon-0", "mon-10"]);
  expect(await site.monitor(traffic("mon", 30, 1))).toMatchObject({
    known: 20,
    added: 10,
    entry: { examples: 30 },
  });
  expect(await site.monitor(traffic("mon", 30, 1), { label: "tue" })).toMatchObject({
    added: 0,
    entry: null,
  });
  expect([site.scored.length, new Set(site.scored).size, site.runs.length]).toEqual([30, 30, 0]);
});

test("the sample is the same in any order of the file, and the budget leaves a fair part of it", async () => {
  const [one, other] = [watched(), watched()];
  const traces = traffic("mon", 400, 1);
  await one.monitor(traces, { sample: 0.25 });
  expectWithin(one.scored.length, 100, 3 * Math.sqrt(400 * 0.25 * 0.75));
  const stopped = await other.monitor(traces.toReversed(), { sample: 0.25, maxCost: 30 });
  expect([codes(stopped), stopped.entry.cost]).toEqual([["stopped-budget"], 30]);
  expect(other.scored.filter((id) => id.slice(4) < 200).length).toBeGreaterThan(5);
  await other.monitor(traces, { sample: 0.25 });
  expect(other.scored.toSorted()).toEqual(one.scored.toSorted());
});

test("history lists it, and flags a real fall and not a wobble", async () => {
  const site = watched();
  for (const [label, bad] of Object.entries({ mon: 1, tue: 2, wed: 6 }))
    await site.monitor(traffic(label, 50, bad), { label });
  const { entries } = await history(site.design, { store: site.store });
  expect(entries.map(({ kind, flags }) => [kind, flags.map(({ message }) => message)])).toEqual([
    ["monitor", []],
    ["monitor", []],
    ["monitor", ["production: polite went from 80% to 40% since tue."]],
  ]);
});

test("the rank test matches R's wilcox.test without the continuity correction", () => {
  expectWithin(rankShift([1, 2, 2, 3, 5], [2, 4, 5, 5, 6, 7]), 1.85987, 1e-4);
});

test("errors are failures, and a metric that needs an answer is left out by name", async () => {
  const site = watched({
    exact: { type: "exact" },
    sum: { type: "weighted", weights: { exact: 1, polite: 1 } },
  });
  const result = await site.monitor([
    { input: "a", error: "timeout", config: "big" },
    { input: "b", output: "polite", config: "big" },
  ]);
  expect(result).toMatchObject({
    failures: [{ config: "big", causes: ["timeout"] }],
    entry: { configs: [{ id: "big", errorRate: 0.5 }] },
  });
  expect(result.warnings).toMatchObject([
    { message: expect.stringContaining("Left out exact and sum") },
  ]);
  await expect(site.monitor([{ input: "c" }])).rejects.toThrow('neither "output" nor "error"');
});

browserTest(
  "a person reviews the failures by keyboard, and those not cleared become examples",
  async () => {
    const site = watched();
    await site.monitor(
      [HOSTILE, "Where is my parcel?", "Cancel the order"].map((input) => ({
        input,
        output: "rude",
      })),
    );
    const { page } = await openPage(await serve(site.design, { store: site.store }));
    await page.keyboard.type("reviewer");
    for (const [key, next] of [
      ["Enter", HOSTILE],
      ["f", "Where is my parcel?"],
      ["o", "Cancel the order"],
    ]) {
      await page.keyboard.press(key);
      await page.getByText(next, { exact: true }).waitFor({ state: "attached" });
      await page.waitForLoadState();
    }
    expect(await page.textContent("main")).toContain("1 confirmed, 1 cleared and 1 to review");
    const { added } = await addExamples(site.design, {
      store: site.store,
      failures: "production",
      to: folder().path("new.jsonl"),
    });
    expect(added.map(({ input }) => input)).toEqual([HOSTILE, "Cancel the order"]);
  },
);

test("a trace without an answer takes no other's score away, and repeated requests all count", async () => {
  const site = watched({ exact: { type: "exact" } });
  const traces = range(30).map((i) => ({
    input: "same",
    output: "polite",
    ...(i < 10 && { expected: i < 4 ? "other" : "polite" }),
  }));
  const result = await site.monitor(traces);
  expect([
    result.entry.examples,
    result.entry.configs[0].metrics.exact,
    result.failures.length,
    codes(result),
  ]).toEqual([30, 0.6, 4, []]);
  expect(codes(await site.monitor(traces, { label: "tue" }))).toEqual(["no-trace-ids"]);
});

test("the failures of every label become examples", async () => {
  const site = watched();
  for (const label of ["monday", "tuesday"]) await site.monitor(traffic(label, 10, 1), { label });
  const { added } = await addExamples(site.design, {
    store: site.store,
    failures: "production",
    to: folder().path("new.jsonl"),
  });
  expect(added.map(({ id }) => id)).toEqual(["monday-0", "tuesday-0"]);
});

test("--config takes a config that any label has seen, and refuses one that none has", async () => {
  const site = watched();
  for (const config of ["stable", "canary"]) {
    const traces = traffic(config, 10, 1).map((trace) => ({ ...trace, config }));
    await site.monitor(traces, { label: config });
  }
  const to = folder().path("new.jsonl");
  const add = (config) =>
    addExamples(site.design, { store: site.store, failures: "production", to, config });
  await expect(add("canery")).rejects.toThrow(/"canery" is no config here.*"canary"/);
  expect((await add("canary")).added.map(({ id }) => id)).toEqual(["canary-0"]);
});

test("a row that has gained feedback since is not scored again", async () => {
  const site = watched();
  const rows = traffic("mon", 5, 1);
  await site.monitor(rows);
  const later = await site.monitor(rows.map((row) => ({ ...row, thumbs: 1 })));
  expect([later.known, site.scored.length]).toEqual([5, 5]);
});

describe("traffic that a router sent to two configs", () => {
  /** A hundred exported requests, each with the router's record. */
  const routed = (more = () => ({})) =>
    range(100).map((i) =>
      span(
        `request-number-${1000 + i}`,
        "call",
        undefined,
        [i, i + 1],
        chatCall([user(`=question ${i}`)], assistant(i % 4 === 0 ? "rude" : "polite"), {
          "bestworst.config": i % 2 === 0 ? "big" : "small",
          "bestworst.probability": 0.5,
          ...more(i),
        }),
      ),
    );

  test("is reported as a whole, with no figure for either", async () => {
    const result = await watched().monitor(routed());
    expect(codes(result)).toContain("configs-not-comparable");
    // The rates at which 25 or more, and 25 or fewer, of 100 have a binomial chance of 2.5%.
    expectWithin(result.overall.failureRate.lower, 0.16878, 1e-4);
    expectWithin(result.overall.failureRate.upper, 0.34655, 1e-4);
    // 100 tokens at $0.15 a million, and 10 at $0.60.
    expectWithin(result.overall.meanCost, 21e-6, 1e-12);
    const text = toText(monitorOutline(result, { design: "d.yaml", traces: "t.json" }).sections);
    expect(text).toMatch(
      /polite: 75%.*configs big and small. This does not say which is better.*--out requests.csv/s,
    );
    expect(text).not.toMatch(/50%|100%/);
  });

  test("is compared fairly by the command that the report prints", async () => {
    // The big config gets 4 in 5 hard requests and 1 in 5 easy ones. It passes 50% and 100% of them, and
    // the small one 25% and 75%. So it is 25 points better, though its plain average is 5 points lower.
    const rows = [
      ["big", 0.8, 80, 40],
      ["small", 0.2, 20, 5],
      ["big", 0.2, 20, 20],
      ["small", 0.8, 80, 60],
    ].flatMap(([config, probability, count, passes], kind) =>
      range(count).map((i) => ({
        ...{ id: `${kind}-${i}`, input: "Help", config, probability },
        output: i < passes ? "polite" : "rude",
      })),
    );
    const out = folder().path("log.jsonl");
    const result = await watched().monitor(rows, { out });
    const { command } = monitorOutline(result, {
      design: "d",
      traces: "t",
      out,
    }).sections[0].blocks.at(-1);
    const { configs } = JSON.parse((await cli([...command.split(" ").slice(1), "--json"])).stdout);
    expect(configs.map(({ id }) => id)).toEqual(["big", "small"]);
    expectWithin(configs[0].score - configs[1].score, 0.25, 0.02);
  });

  test("is logged with its scores from any day, and with feedback that came later", async () => {
    const site = watched();
    await site.monitor(routed().slice(0, 60));
    const thumbs = (i) => ({
      "evaluations.0.evaluation.name": "thumbs",
      "evaluations.0.evaluation.score": i % 2,
    });
    const out = folder().path("log.csv");
    await site.monitor(routed(thumbs), { label: "tue", out });
    const rows = parse(readFileSync(out), { columns: true });
    expect([rows.length, site.scored.length]).toEqual([100, 100]);
    expect([rows[0], rows[99]]).toMatchObject([
      {
        id: "request-number-1000",
        config: "big",
        probability: "0.5",
        metric_polite: "0",
        feedback_thumbs: "0",
      },
      { config: "small", metric_polite: "1", feedback_thumbs: "1", input: "'=question 99" },
    ]);
  });
});

describe("reviews of traces", () => {
  async function reviewed(...words) {
    const site = watched();
    await site.monitor(traffic("mon", 10, 2));
    const url = await serve(site.design, { store: site.store });
    const [, key] = /name="key" value="(\w+)"/.exec(
      await (await fetch(`${url}production?reviewer=x`)).text(),
    );
    for (const [index, verdict] of words.entries()) {
      const body = new URLSearchParams({ reviewer: `person ${index}`, key, verdict });
      await fetch(`${url}production`, {
        method: "POST",
        body,
        headers: { origin: url.slice(0, -1) },
      });
    }
    const add = () =>
      addExamples(site.design, {
        store: site.store,
        failures: "production",
        to: folder().path("new.jsonl"),
      });
    return { site, url, add };
  }

  test("that conflict are shown, and the trace is not added", async () => {
    const { url, add } = await reviewed("failure", "fine");
    expect(await mainAt(`${url}production?list=disputed`)).toMatch(
      /1 disputed.*person 0 confirmed it and person 1 cleared it/,
    );
    const result = await add();
    expect([result.added.length, codes(result)]).toEqual([
      1,
      expect.arrayContaining(["disputed-traces"]),
    ]);
  });

  test("are counted by label, and outlast a label that is deleted", async () => {
    const { site, url, add } = await reviewed("fine");
    await site.monitor(traffic("tue", 10, 0), { label: "tue" });
    expect(await mainAt(`${url}production`)).toContain("mon has 1 to review");
    await history(site.design, { store: site.store, keep: 1 });
    await site.monitor(traffic("mon", 10, 2), { label: "wed" });
    expect(await mainAt(`${url}production`)).toContain("1 cleared and 1 to review");
    expect((await add()).added).toHaveLength(1);
  });
});

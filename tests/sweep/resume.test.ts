// What is paid for once is never paid for again, and what an edit outdates is never pooled.
import { cpSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { fit, run } from "../../src/index.ts";
import { folder } from "../helpers/files.ts";
import { byId, codes, warning } from "../helpers/results.ts";
import { bench, byNumber, examplesOf, findings, quality } from "../helpers/sweeps.ts";

/** The calls that one more run makes. */
async function callsOf(sweep, options) {
  const before = [sweep.runs.length, sweep.judged.length];
  const planned = await sweep.plan(options);
  const result = await sweep.run(options);
  const calls = [sweep.runs.length - before[0], sweep.judged.length - before[1]];
  expect([planned.runs, planned.judgeCalls]).toEqual(calls);
  return { calls, result, changes: planned.changes.join(" ") };
}

async function finished(settings, plugins) {
  const sweep = bench(settings, plugins);
  return Object.assign(sweep, { first: (await callsOf(sweep)).result });
}

test("a second run calls nothing, gives the same result, and says how old it is", async () => {
  const sweep = await finished();
  const { calls, result } = await callsOf(sweep);
  expect([sweep.runs.length, sweep.judged.length, calls]).toEqual([120, 24, [0, 0]]);
  expect({ ...result, warnings: [] }).toEqual({ ...sweep.first, warnings: [] });
  expect(warning(result, "stored-results")).toMatch(/stored \d+ seconds? ago/);
  expect(await sweep.fit()).toEqual(sweep.first);
});

test("a new label takes fresh outputs, and fit reads the latest unless told", async () => {
  const sweep = await finished();
  expect((await callsOf(sweep, { label: "nightly" })).calls).toEqual([120, 24]);
  expect([
    (await sweep.fit()).sweep.label,
    (await sweep.fit({ label: "default" })).sweep.label,
  ]).toEqual(["nightly", "default"]);
  await expect(sweep.fit({ label: "nightyl" })).rejects.toThrow('Did you mean "nightly"?');
});

test("the result does not depend on concurrency, or on the order in which calls finish", async () => {
  const jittery = (work) => async (input) => setTimeout(Math.random() * 5, work(input));
  const serial = await bench({ concurrency: 1 }).run();
  expect(
    findings(
      await bench(
        { concurrency: 16 },
        { agent: jittery(quality), picker: jittery(byNumber) },
      ).run(),
    ),
  ).toEqual(findings(serial));
});

test("three repeats of a counting runner, run twice, are three outputs from three calls", async () => {
  let count = 0;
  const sweep = bench(
    { factors: { only: ["one"] }, examples: examplesOf(1), sampling: { repeats: 3 } },
    { agent: () => ({ output: ++count }) },
  );
  await sweep.run();
  await sweep.run();
  expect(
    sweep.rows("SELECT output FROM outputs ORDER BY output").map(({ output }) => output),
  ).toEqual(["1", "2", "3"]);
  expect(sweep.runs.map(({ repeat }) => repeat)).toEqual([1, 2, 3]);
});

test("sets on one example share their outputs", async () => {
  const sweep = bench({ sampling: { setsPerExample: 3 } });
  const result = await sweep.run();
  expect(
    new Set(sweep.runs.map(({ config, example }) => JSON.stringify([config, example.id]))).size,
  ).toBe(sweep.runs.length);
  expect([sweep.runs.length, result.fit.judgments, result.fit.examples]).toEqual([24 * 6, 72, 24]);
});

test("--limit and --split run a part, and the whole then costs only the rest", async () => {
  const examples = examplesOf(24).map((example, i) => ({
    ...example,
    split: i % 3 === 0 ? "test" : "tune",
  }));
  const sweep = bench({ examples });
  expect((await callsOf(sweep, { limit: 4 })).result.fit.examples).toBe(4);
  expect((await callsOf(sweep, { split: "test" })).calls).toEqual([30, 6]);
  const { calls, result } = await callsOf(sweep);
  expect([calls, result.decision.boundary]).toEqual([[70, 14], "fixed"]);
  expect((await sweep.fit({ split: "tune" })).fit.examples).toBe(16);
  await expect(sweep.run({ split: "tset" })).rejects.toThrow('Did you mean "test"?');
});

describe("after an edit", () => {
  test("to the judge half-way, outputs are reused and old verdicts are not pooled", async () => {
    const sweep = bench();
    await sweep.run({ limit: 12 });
    sweep.design.judge.version = "reversed";
    sweep.picker = (input) => ({ best: byNumber(input).worst, worst: byNumber(input).best });
    const { calls, result } = await callsOf(sweep);
    expect(calls).toEqual([60, 24]);
    expect(findings(result)).toEqual(findings(await bench({}, { picker: sweep.picker }).run()));
  });

  test("to one level's value, only its configs run again, and undoing it costs nothing", async () => {
    const tool = (description) => ({
      size: ["large"],
      tool: { search: { description }, lookup: { description: "Looks up." } },
    });
    const sweep = await finished({ factors: tool("Searches."), examples: examplesOf(1) });
    expect(sweep.runs).toHaveLength(2);
    sweep.design.factors = tool("Searches the web.");
    expect(await sweep.plan()).toMatchObject({
      runs: 1,
      changes: [expect.stringContaining("large/search changed")],
    });
    await sweep.run();
    sweep.design.factors = tool("Searches.");
    expect([sweep.runs.length, (await callsOf(sweep)).calls]).toEqual([3, [0, 0]]);
  });

  test("to the expected answer, outputs are judged again; to split, timeouts or factor order, nothing is", async () => {
    const sweep = await finished();
    sweep.design.examples[0].expected = "another";
    sweep.design.examples[1].split = "test";
    sweep.design.runner.timeoutMs = 5000;
    sweep.design.factors = { style: ["formal", "terse", "chatty"], size: ["small", "large"] };
    const { calls, result } = await callsOf(sweep);
    expect(calls).toEqual([0, 1]);
    expect(byId(result, "utility")["terse/large"]).toBeCloseTo(
      byId(sweep.first, "utility")["large/terse"],
      7,
    );
  });

  test("--keep-outputs accepts it, once and for all", async () => {
    const sweep = await finished();
    sweep.design.runner.version = 2;
    for (const example of sweep.design.examples) example.note = "added";
    expect(await sweep.plan()).toMatchObject({ runs: 120 });
    expect(codes(await sweep.fit())).toContain("design-changed");
    expect((await callsOf(sweep, { keepOutputs: true })).calls).toEqual([0, 0]);
    expect((await callsOf(sweep)).calls).toEqual([0, 0]);
    sweep.design.runner.version = 3;
    expect(await sweep.plan()).toMatchObject({ runs: 120 });
  });

  test("a new metric is applied to the stored outputs", async () => {
    const sweep = await finished();
    sweep.design.metrics = { size: { type: "length" } };
    const { calls, result } = await callsOf(sweep);
    expect(calls).toEqual([0, 0]);
    expect(result.configs[0].metrics.size).toBeGreaterThan(3);
  });

  test("a new level runs only the new configs, against stored outputs, as a repeated look", async () => {
    const sweep = await finished();
    sweep.design.factors.size.push("huge");
    const { result, changes } = await callsOf(sweep);
    expect(changes).toContain("New configs: huge/terse, huge/chatty and huge/formal.");
    expect(sweep.runs.slice(120).map(({ config }) => config.size)).toEqual(Array(60).fill("huge"));
    expect(codes(result)).not.toContain("disconnected");
    expect([
      sweep.first.decision.boundary,
      result.decision.boundary,
      (await sweep.fit()).decision.boundary,
    ]).toEqual(["fixed", "sequential", "sequential"]);
  });

  test("a removed config's judgments stay in the fit, and it gets no verdict", async () => {
    const sweep = await finished();
    sweep.design.factors.size = ["small"];
    const { calls, result } = await callsOf(sweep);
    expect([calls, byId(result, "utility")]).toEqual([[0, 0], byId(sweep.first, "utility")]);
    expect(byId(result, "verdict")["large/terse"]).toBeNull();
    expect(result.decision.leader).toMatch(/^small/);
  });

  test("a new factor makes a new grid, with none of the old configs", async () => {
    const sweep = await finished();
    sweep.design.factors.tool = ["on", "off"];
    const { calls, result } = await callsOf(sweep);
    expect([calls, result.configs.length, result.fit.judgments]).toEqual([[120, 24], 12, 24]);
  });

  test("files count by content: an import, a watched file and an attachment do, and the folder's place does not", async () => {
    const project = folder({
      "a/design.yaml":
        "factors: { x: [p, q] }\nexamples: data/examples.csv\nrunner: { module: agent.ts, watch: [notes] }\njudge: { metric: length }\n",
      "a/agent.ts":
        'import { word } from "./lib/word.js";\nexport default (): object => ({ output: word });',
      "a/lib/word.ts": 'export const word: string = "one";',
      "a/notes/a.txt": "1",
      "a/data/examples.csv": "id,attachments\ne1,scan.png\ne2,\n",
      "a/data/scan.png": "1",
    });
    await run(project.path("a/design.yaml"), { trials: 0 });
    cpSync(project.path("a"), project.path("b"), { recursive: true });
    const design = project.path("b/design.yaml");
    const runsAfter = async (name, content) =>
      project.write(name, content) && (await run(design, { trials: 0 })).spend.runs;
    expect(await runsAfter("b/unrelated.txt", "1")).toBe(4);
    expect(await runsAfter("b/data/scan.png", "2")).toBe(6);
    expect(await runsAfter("b/notes/a.txt", "2")).toBe(10);
    expect(await runsAfter("b/lib/word.ts", 'export const word: string = "three";')).toBe(14);
    expect(byId(await fit(design), "meanScore")).toEqual({ p: 5, q: 5 });
  });
});

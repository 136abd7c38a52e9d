import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { normal, seeded } from "../../src/core/random.ts";
import { fit, plan, run } from "../../src/index.ts";
import { formatPlan } from "../../src/report/plan.ts";
import { fakeAnthropic } from "../helpers/fake-anthropic.ts";
import { file, folder } from "../helpers/files.ts";
import { byId, codes, range, warning } from "../helpers/results.ts";
import { bench, examplesOf, findings } from "../helpers/sweeps.ts";

describe.each(["balanced", "adaptive"])("a %s sweep", (strategy) => {
  const limited = (budget) => bench({ examples: examplesOf(60), sampling: { strategy }, budget });

  test("makes no more runs than maxRuns, across restarts, and goes on once that is raised", async () => {
    const sweep = limited({ maxRuns: 42 });
    const result = await sweep.run();
    await sweep.run();
    expect(sweep.runs.length).toBeGreaterThan(42 - 5);
    expect(sweep.runs.length).toBeLessThanOrEqual(42);
    expect(warning(result, "stopped-budget")).toContain("budget.maxRuns is 42");
    expect(result.decision.recommend).not.toBeNull();
    sweep.design.budget = { maxRuns: 100 };
    await sweep.run();
    const made = sweep.runs.map(({ config, example }) => JSON.stringify([config, example.id]));
    expect([new Set(made).size, made.length > 90, made.length <= 100]).toEqual([
      made.length,
      true,
      true,
    ]);
  });

  test("pays for no run that maxJudgeCalls would leave unjudged", async () => {
    const sweep = limited({ maxJudgeCalls: 12 });
    const result = await sweep.run();
    expect([sweep.judged.length, result.sweep.stopped]).toEqual([12, "budget"]);
    expect(sweep.runs.length).toBe(sweep.judged.flatMap(({ candidates }) => candidates).length);
  });
});

test("a judge's unusable replies count against maxJudgeCalls", async () => {
  const sweep = bench({ budget: { maxJudgeCalls: 5 } }, { picker: () => ({ best: "Z" }) });
  await sweep.run();
  expect(sweep.judged).toHaveLength(5);
});

test("on a small budget, an adaptive sweep spends on the likely winners, whatever the concurrency", async () => {
  const settings = {
    examples: examplesOf(500),
    sampling: { strategy: "adaptive" },
    budget: { maxJudgeCalls: 40 },
    decision: { margin: 0.02 },
  };
  const agent = ({ config, example }) => ({
    output:
      Number(config.size === "large") +
      Number(config.style === "terse") +
      normal(seeded(JSON.stringify(config), example.id)),
  });
  const [result, again] = await Promise.all(
    [1, 8].map((concurrency) => bench(settings, { agent }).run({ concurrency })),
  );
  expect(findings(again)).toEqual(findings(result));
  expect(result.decision.recommend.id).toBe("large/terse");
  expect(byId(result, "shown")["large/terse"]).toBeGreaterThan(
    2 * byId(result, "shown")["small/formal"],
  );
});

test("plan gives the expected loss, and names adaptive for a budget that allows no verdict", async () => {
  const planned = await bench({
    factors: { x: [1, 2, 3, 4], y: [1, 2, 3] },
    examples: examplesOf(1000),
    budget: { maxJudgeCalls: 60 },
  }).plan({ trials: 4, effect: 0.4 });
  expect(planned.prospects.best).toMatchObject({ strategy: "adaptive", examples: 60 });
  expect(formatPlan(planned).replace(/\s+/g, " ")).toMatch(
    /limits it to 60 judge calls.*recommended one in about \d+% of head-to-heads.*strategy: adaptive does better/,
  );
});

describe("a judge that is asked for a ranking", () => {
  const inOrder = ({ candidates }) => ({
    ranking: candidates.toSorted((a, b) => b.output - a.output).map(({ label }) => label),
  });
  const ranked = (picker = inOrder) =>
    bench(
      { factors: { x: [1, 2, 3, 4] }, judgeOptions: { ask: "ranking" } },
      { agent: ({ values }) => ({ output: values.x }), picker },
    );

  test("is fitted as a file of the same rankings is, and its export says the same", async () => {
    const sweep = ranked();
    const result = await sweep.run();
    const rows = examplesOf(24).flatMap(({ id }) =>
      [1, 2, 3, 4].map((x) => ({ example: id, config: x, rank: 5 - x })),
    );
    const { csv, options } = await sweep.export();
    for (const other of [await fit(rows), await fit(file("export.csv", csv), options)])
      expect(other.configs.map(({ utility }) => utility)).toEqual(
        result.configs.map(({ utility }) => expect.closeTo(utility, 6)),
      );
  });

  test("judges the stored outputs again, and the earlier picks are kept", async () => {
    const sweep = ranked((input) => ({ ...inOrder(input), best: "A", worst: "B" }));
    for (const ask of [undefined, "ranking", "best-worst"]) {
      sweep.design.judge.ask = ask;
      await sweep.run();
    }
    expect([sweep.runs.length, sweep.judged.length]).toEqual([96, 48]);
  });

  test.each([[["A", "B"]], [["A", "A", "B", "C"]], ["ABCD"]])(
    "gives no judgment by answering %j",
    async (ranking) => {
      const result = await ranked(() => ({ ranking })).run();
      expect([result.decision.recommend, codes(result)]).toEqual([
        null,
        expect.arrayContaining(["stopped-failing"]),
      ]);
    },
  );

  test("is told so, if it is a model", async () => {
    const asked = [];
    const { url: baseUrl } = await fakeAnthropic({
      reply: (params) =>
        asked.push(params) && { json: { reason: "So.", ranking: ["C", "A", "B"] } },
    });
    const judge = { anthropic: { baseUrl, model: "claude-haiku-4-5" }, ask: "ranking" };
    const sweep = bench({ factors: { x: [1, 2, 3] }, examples: examplesOf(1), judge });
    await sweep.run();
    expect(asked[0].system[0].text).toContain("Rank them all");
    expect(sweep.rows("SELECT best, worst, ranking FROM judgments")).toEqual([
      { best: 2, worst: 1, ranking: "[2,0,1]" },
    ]);
  });
});

describe("a sweep's next step", () => {
  const close = {
    factors: { x: ["a", "b", "c"] },
    examples: examplesOf(30),
    decision: { margin: 0.04 },
  };
  const luck = (...parts) => normal(seeded(...parts));
  const anyOrder =
    (random) =>
    ({ candidates }) => {
      const [best, worst] = candidates
        .map(({ label }) => [random(), label])
        .sort()
        .map(([, label]) => label);
      return { best, worst };
    };

  test("is more examples, priced as those so far, where each example has its own winner", async () => {
    const agent = ({ config, example }) => ({ output: luck(config.x, example.id), cost: 0.1 });
    const { nextStep } = (await bench({ ...close, sampling: { repeats: 2 } }, { agent }).run())
      .decision;
    expect(nextStep).toMatchObject({
      kind: "more-examples",
      cost: expect.closeTo(0.6 * nextStep.amount),
    });
  });

  test("is often more judging where the noise is the judge's, but never in more orders than there are", async () => {
    const stepsFor = (x) =>
      Promise.all(
        range(8).map(async (seed) => {
          const settings = { ...close, factors: { x }, sampling: { setsPerExample: 3 } };
          const sweep = bench(settings, { picker: anyOrder(seeded("judge", seed)) });
          return (await sweep.run({ concurrency: 1 })).decision.nextStep.kind;
        }),
      );
    expect(await stepsFor([1, 2, 3, 4, 5])).toContain("more-judging");
    expect(await stepsFor([1, 2, 3])).not.toContain("more-judging");
  });

  test("is more repeats where runs vary, and --next writes a design that pays only for those", async () => {
    const project = folder({
      "design.json": {
        ...close,
        sampling: { repeats: 3 },
        decision: { by: "wins", margin: 0.02 },
        runner: { module: "agent.mjs" },
        judge: { metric: "recorded" },
      },
      // Each config wins one of an example's three runs.
      "agent.mjs": `export default ({ config, repeat }) => {
          const score = (config.x.charCodeAt(0) + repeat) % 3;
          return { output: score, score };
        };`,
    });
    const design = project.path("design.json");
    const { nextStep } = (await run(design, { trials: 0 })).decision;
    expect(nextStep).toMatchObject({ kind: "more-repeats", command: `bestworst run ${design}` });
    const { next } = await fit(design, { next: project.path("next.yaml") });
    expect(readFileSync(next.file, "utf8")).not.toContain("only");
    expect(await plan(next.file, { trials: 0 })).toMatchObject({
      name: "design",
      runs: 90 * nextStep.amount,
    });
  });
});

import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { breaksPromise, sweepMany } from "../../bench/efficiency/simulated.ts";
import { gridOf } from "../../bench/scenarios.ts";
import { normal, seeded } from "../../src/core/random.ts";
import { fit, plan, run } from "../../src/index.ts";
import { formatPlan } from "../../src/report/plan.ts";
import { efficientFraction } from "../../src/sampling/factor-model.ts";
import { file, folder } from "../helpers/files.ts";
import { byId, codes, games, range } from "../helpers/results.ts";
import { bench, examplesOf, findings } from "../helpers/sweeps.ts";

/** Gives a config's strength plus noise that is fixed by the config and the example. */
const noisy =
  (strength, cost = () => undefined) =>
  ({ config, example }) => ({
    output: strength(config) + normal(seeded(JSON.stringify(config), example.id)),
    cost: cost(config),
  });
const STRENGTH = { a: 1, b: 0.6, c: 0, d: 0, e: -0.5, f: -1, g: -1, h: -2 };
const adaptive = (settings, agent = noisy(({ x }) => STRENGTH[x])) =>
  bench(
    {
      factors: { x: Object.keys(STRENGTH) },
      examples: examplesOf(1000),
      sampling: { strategy: "adaptive" },
      ...settings,
    },
    { agent },
  );

describe("an adaptive sweep", () => {
  test("stops at a deploy verdict, spends on the contenders, and shows them as it goes", async () => {
    const sweep = adaptive();
    const contenders = [];
    const result = await sweep.run({
      onProgress: (progress) => contenders.push(progress.contenders),
    });
    expect([result.sweep.stopped, result.decision.deploy, result.decision.boundary]).toEqual([
      "decided",
      "a",
      "sequential",
    ]);
    expect(result.fit.judgments).toBeLessThan(500);
    expect(byId(result, "shown").b).toBeGreaterThan(2 * byId(result, "shown").h);
    expect(contenders.at(-1)[0]).toBe("a");
    expect(
      Math.max(...sweep.runs.map(({ example }) => Number(example.id.slice(1)))),
    ).toBeGreaterThan(900);

    expect(await sweep.fit()).toEqual(result);
    expect((await sweep.export()).command).toContain("--boundary sequential");
    const calls = sweep.runs.length;
    expect([
      (await sweep.plan()).runs,
      (await sweep.run()).sweep.stopped,
      sweep.runs.length,
    ]).toEqual([0, "decided", calls]);
    await expect(sweep.run({ boundary: "fixed" })).rejects.toMatchObject({ code: "bad-option" });
  });

  test("gives the same result however often it is stopped", async () => {
    const unbroken = await adaptive().run();
    const sweep = adaptive();
    let result = null;
    for (let stops = 0; result?.sweep.stopped !== "decided"; stops++) {
      const stop = new AbortController();
      const limit = sweep.runs.length + 37;
      result = await sweep.run({
        concurrency: 1 + (stops % 5),
        signal: stop.signal,
        onProgress: () => sweep.runs.length >= limit && stop.abort(),
      });
    }
    expect([findings(result), result.spend]).toEqual([findings(unbroken), unbroken.spend]);
  });

  test("says when it was the budget or the examples that ended, and stays a repeated look under another strategy", async () => {
    const equal = noisy(
      () => 0,
      () => 1,
    );
    expect((await adaptive({ budget: { maxCost: 150 } }, equal).run()).sweep.stopped).toBe(
      "budget",
    );
    const short = adaptive({ examples: examplesOf(30) }, equal);
    const result = await short.run();
    expect([result.sweep.stopped, codes(result)[0]]).toEqual(["finished", "out-of-examples"]);
    short.design.sampling = { strategy: "balanced" };
    expect((await short.run()).decision.boundary).toBe("sequential");
  });

  test("with prefer: cost, keeps a cheaper config in play until it is shown to be good enough", async () => {
    const agent = noisy(
      ({ x }) => ({ dear: 0.05, cheap: 0, poor: -2 })[x],
      ({ x }) => (x === "dear" ? 1 : 0.1),
    );
    const settings = {
      factors: { x: ["dear", "cheap", "poor"] },
      decision: { margin: 0.3 },
      sampling: { strategy: "adaptive", setsPerExample: 1 },
    };
    const result = await adaptive(settings, agent).run();
    expect([result.sweep.stopped, result.decision.deploy, byId(result, "verdict").poor]).toEqual([
      "decided",
      "cheap",
      "prune",
    ]);
  });

  test("reuses stored outputs when runs are dear and judging is cheap, and not the other way round", async () => {
    const setsPerExample = async (runCost, judgeCost) => {
      const sweep = adaptive(
        {},
        noisy(
          ({ x }) => STRENGTH[x] / 2,
          () => runCost,
        ),
      );
      const { picker } = sweep;
      sweep.picker = (input) => ({ ...picker(input), cost: judgeCost });
      const { judgments, examples } = (await sweep.run()).fit;
      return judgments / examples;
    };
    expect(await setsPerExample(1, 0.001)).toBeGreaterThan(1.1);
    expect(await setsPerExample(0.001, 1)).toBe(1);
  });

  test("does not rule a config out on one early error", async () => {
    let failures = 1;
    const works = noisy(({ x }) => STRENGTH[x]);
    const agent = (input) =>
      input.config.x === "a" && failures-- > 0 ? { error: "Once" } : works(input);
    expect(
      (await adaptive({ decision: { maxErrorRate: 0.05 } }, agent).run()).decision.deploy,
    ).toBe("a");
  });

  test("on 729 configs runs a fraction, finds the best from the factors, and covers only what it ran", async () => {
    const factors = Object.fromEntries([..."uvwxyz"].map((name) => [name, [0, 1, 2]]));
    const agent = noisy((config) =>
      [..."uvwxyz"].reduce(
        (sum, name, i) => sum + 0.7 * Number(Number(config[name]) === (i * i) % 3),
        0,
      ),
    );
    const result = await adaptive({ factors }, agent).run();
    expect([result.sweep.stopped, result.decision.deploy]).toEqual(["decided", "0/1/1/0/1/1"]);
    expect(result.configs.length).toBeLessThan(100);
    expect(result.configs.every(({ shown }) => shown > 0)).toBe(true);
    expect(codes(result)).toContain("not-compared");
  });
});

test("a fraction of two-level factors is an orthogonal array where one exists", () => {
  const { configs } = gridOf("2x2x2x2x2");
  const signs = efficientFraction(configs, 16).map((index) =>
    Object.values(configs[index].levels).map((level) => 2 * level - 1),
  );
  const products = range(5).flatMap((a) =>
    range(a).map((b) => signs.reduce((sum, row) => sum + row[a] * row[b], 0)),
  );
  expect(products).toEqual(Array(10).fill(0));
});

test.each(["slip", "needle", "equal"])(
  "the promise survives the looks when the truth is %s",
  (shape) => {
    const row = sweepMany({
      world: "sequential",
      shape,
      grid: "2x2x2",
      strategy: "adaptive",
      truths: 100,
      examples: 3000,
    });
    expect([
      breaksPromise(row.truths, row.wrongDeploys, row.bestPruned),
      row.decided > 0.95,
    ]).toEqual([false, true]);
  },
);

describe("the chance of a decision", () => {
  test("for two configs matches the power worked out by hand", async () => {
    // A deploy needs |log-odds| + 0.2007 > 1.645 se = 0.33, which takes 54 wins of 100 for either side.
    // With 60% wins, R gives pbinom(46, 100, 0.6) + 1 - pbinom(53, 100, 0.6) = 0.910.
    const sweep = bench({
      factors: { x: ["a", "b"] },
      examples: examplesOf(100),
      runnerOptions: { maxCallCost: 1 },
      judgeOptions: { maxCallCost: 3 },
    });
    const { chance, alternatives } = (await sweep.plan({ trials: 400, effect: 0.2 })).prospects;
    expect(Math.abs(chance - 0.91)).toBeLessThan(0.045);
    expect(
      alternatives.find(({ strategy, examples }) => strategy === "balanced" && examples === 100),
    ).toMatchObject({ runs: 200, cost: 500 });
  });

  test("comes from the label's own results once there are some", async () => {
    const chanceAfter = async (agent) => {
      const sweep = adaptive({ examples: examplesOf(150), sampling: {} }, agent);
      await sweep.run({ limit: 60 });
      return (await sweep.plan({ trials: 10 })).prospects;
    };
    expect(await chanceAfter(noisy(({ x }) => 3 * Number(x === "a")))).toMatchObject({
      effect: null,
      chance: 1,
    });
    expect((await chanceAfter(noisy(() => 0))).chance).toBeLessThan(0.5);
  });

  test("is a warning before a sweep that is too small spends anything", async () => {
    const sweep = adaptive({ examples: examplesOf(20), sampling: {} });
    const said = [];
    await sweep.run({
      trials: undefined,
      onPlan: (planned) => said.push(formatPlan(planned), sweep.runs.length),
    });
    expect(said).toEqual([
      expect.stringContaining("Warning: If one config beats the rest by 60% to 40%"),
      0,
    ]);
  });
});

describe("--next", () => {
  test("writes sets of the undecided configs, which can be judged and fitted with the first file", async () => {
    const first = games(["new", "old", 55, 50], ["new", "weak", 60, 2], ["old", "weak", 60, 3]);
    const next = folder().path("next.csv");
    const before = await fit(first, { next });
    const rows = parse(readFileSync(next), { columns: true });
    expect(rows.filter(({ config }) => config === "weak").length).toBeLessThan(rows.length / 10);
    expect(before.next.advice).toContain("--boundary sequential");
    await expect(fit(first, { next })).rejects.toThrow("A file is in the way");
    await expect(fit(first, { more: [next] })).rejects.toThrow("no best and no worst");

    const judged = rows.map((row) => ({ ...row, pick: row.config === "new" ? "best" : "" }));
    const after = await fit(first, { more: [judged], boundary: "sequential" });
    expect([after.fit.examples, after.decision.deploy]).toEqual([230 + 58, "new"]);
    await expect(fit(first, { more: ["fixtures/scores.csv"] })).rejects.toMatchObject({
      code: "mixed-outcomes",
    });
  });

  test("uses the first file's column names", async () => {
    const source = file(
      "a.csv",
      `task,agent,solved,usd\n${range(60)
        .map((i) => `${i >> 1},${"ab"[i % 2]},${Number(i % 3 === 0)},1`)
        .join("\n")}`,
    );
    const next = folder().path("next.csv");
    await fit(source, { example: "task", factors: ["agent"], score: "solved", cost: "usd", next });
    expect(readFileSync(next, "utf8").split("\n")[0]).toBe("task,config,solved,usd,agent");
  });

  test("writes a smaller design with the survivors, which runs", async () => {
    const project = folder({
      "design.yaml": `# Kept.\nfactors: { x: [1, 2, 3], y: [p, q] }\nexamples: ${JSON.stringify(examplesOf(40))}\nrunner: { module: agent.mjs }\njudge: { metric: recorded }\n`,
      "agent.mjs":
        "export default ({ values: { x, y }, example }) => ({ output: 0, score: x + Number((y === 'p') === (example.id.at(-1) % 2 === 0)) / 2 });",
    });
    await run(project.path("design.yaml"), { trials: 0 });
    const { next } = await fit(project.path("design.yaml"), { next: project.path("next.yaml") });
    expect(readFileSync(next.file, "utf8")).toMatch(
      /^# Kept\.[\s\S]*only:\n +- 3\/[pq]\n +- 3\/[pq]\nname: design-next\n$/,
    );
    expect(await plan(next.file, { trials: 0 })).toMatchObject({
      name: "design-next",
      configs: 2,
      runs: 80,
    });
  });
});

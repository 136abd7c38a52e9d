import { describe, expect, test } from "vitest";
import { lossAfter } from "../../bench/efficiency/loss.ts";
import { followSteps } from "../../bench/efficiency/next-step.ts";
import { fit, formatReport } from "../../src/index.ts";
import { csv } from "../helpers/files.ts";
import { expectWithin, games, range } from "../helpers/results.ts";

describe("the best bet", () => {
  test("of two configs loses about what the binomial posterior says", async () => {
    // With a flat prior, 104 wins to 96 gives p ~ Beta(105, 97), and the leader loses 1 - 2p where p < 1/2.
    const grid = range(1000).map((i) => (i + 0.5) / 1000);
    const density = grid.map((p) => (2 * p) ** 104 * (2 - 2 * p) ** 96);
    const sum = (of) => grid.reduce((total, p, i) => total + of(p) * density[i], 0);
    const exact = sum((p) => Math.max(0, 1 - 2 * p)) / sum(() => 1);
    const { decision } = await fit(games(["A", "B", 104, 96]), { margin: 0.02 });
    expect([decision.deploy, decision.recommend.id]).toEqual([null, "A"]);
    expectWithin(decision.recommend.expectedLoss, exact, 0.002);
    // binom.test(96, 200, alternative = "less") bounds B's share of wins at 0.5405.
    expectWithin(decision.recommend.worstLoss, 0.081, 0.01);
  });

  test("is the deployed config when there is one", async () => {
    const { decision } = await fit(games(["A", "B", 150, 50]));
    expect(decision).toMatchObject({
      deploy: "A",
      recommend: { id: "A" },
      nextStep: { kind: "ship" },
    });
  });

  test("is never worded as a verdict", async () => {
    const report = formatReport(await fit(games(["A", "B", 12, 10])));
    expect(report).toContain("best bet is A");
    expect(report).not.toMatch(/deploy/i);
  });

  test("is given for few examples and for groups that never met, with no limit on its loss", async () => {
    const few = (await fit(games(["A", "B", 7, 1]))).decision;
    expect(few).toMatchObject({
      recommend: { id: "A", worstLoss: 1 },
      nextStep: { kind: "more-examples" },
    });
    const apart = (await fit(games(["A", "B", 90, 10], ["C", "D", 50, 50]))).decision;
    expect(apart).toMatchObject({
      recommend: { id: "A", worstLoss: 1 },
      nextStep: { kind: "fix" },
    });
  });

  const scored = (score, cost = () => 0.01) =>
    range(40).flatMap((example) =>
      ["dear", "cheap"].map((config) => ({
        example,
        config,
        score: score(config, example),
        cost: cost(config),
      })),
    );
  const passes = (config, example) =>
    Number(config === "dear" ? example % 5 !== 0 : example % 4 !== 1);
  const price = (config) => (config === "dear" ? 0.1 : 0.02);

  test("is not given on broken evidence", async () => {
    const { decision } = await fit(scored(() => 0));
    expect(decision).toMatchObject({
      recommend: null,
      alternatives: [],
      nextStep: { kind: "fix" },
    });
  });

  test("keeps to the limits, and shows what a cheaper choice saves and loses", async () => {
    const rows = scored(passes, price);
    const { recommend, alternatives } = (await fit(rows)).decision;
    expect([recommend.id, alternatives]).toMatchObject([
      "dear",
      [{ id: "cheap", saving: expect.closeTo(0.8) }],
    ]);
    expect(alternatives[0].expectedLoss).toBeGreaterThan(recommend.expectedLoss);
    expect((await fit(rows, { prefer: "quality" })).decision.alternatives).toEqual([]);
    expect((await fit(rows, { maxCostPerRun: 0.05 })).decision.recommend.id).toBe("cheap");
  });

  test("after an adaptive sweep loses less than after a balanced one, and about what it states", () => {
    const job = { world: "sequential", shape: "factorial", grid: "4x3x2", calls: 60, truths: 80 };
    const [adaptive, balanced] = ["adaptive", "balanced"].map((strategy) =>
      lossAfter({ ...job, strategy }),
    );
    expect(adaptive.loss).toBeLessThan(0.75 * balanced.leaderLoss);
    for (const { stated, loss, error, pastWorst } of [adaptive, balanced]) {
      expectWithin(stated, loss, 3 * error);
      expect(pastWorst).toBeLessThanOrEqual(0.05);
    }
  });
});

describe("the next step", () => {
  test("settles most sweeps where it says that it probably will", () => {
    const [row] = followSteps({
      world: "sequential",
      shape: "factorial",
      grid: "2x2x2",
      examples: 30,
      truths: 40,
    });
    expect(row.promised).toBeGreaterThan(10);
    expect(row.settled).toBeGreaterThanOrEqual(0.5);
  });

  test("has a command with the file and its options, quoted for the shell", async () => {
    const path = csv(
      "task,agent name,solved",
      range(60).map((i) => `${i >> 1},${"ab"[i % 2]},${Number(i % 3 === 0)}`),
    );
    const { nextStep } = (
      await fit(path, { example: "task", config: "agent name", score: "solved" })
    ).decision;
    expect(nextStep.command).toBe(
      `bestworst fit ${path} --example task --config 'agent name' --score solved --next next.csv`,
    );
  });
});

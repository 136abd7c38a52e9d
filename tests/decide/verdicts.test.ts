import { describe, expect, test } from "vitest";
import { fit } from "../../src/index.ts";
import {
  byId,
  codes,
  expectAlike,
  expectWithin,
  games,
  range,
  warning,
} from "../helpers/results.ts";

/** Pass/fail rows. A config passes the examples for which its function is true. */
function suite(count, configs) {
  return range(count).flatMap((i) =>
    Object.entries(configs).map(([config, { passes, ...figures }]) => ({
      example: i,
      config,
      score: Number(passes(i)),
      ...figures,
    })),
  );
}
const share = (percent) => (i) => i % 100 < percent;

describe("two configs", () => {
  test("12 wins to 8 is undecided, and 120 to 80 is deployed", async () => {
    const early = await fit(games(["A", "B", 12, 8]));
    expect(early.decision).toMatchObject({
      deploy: null,
      leader: "A",
      testNext: ["A", "B"],
      prune: [],
    });
    expect(early.decision.summary).toMatch(/^The best bet is A\. This is not proven\./);
    expect(byId(await fit(games(["A", "B", 120, 80])), "verdict")).toEqual({
      A: "deploy",
      B: "prune",
    });
  });

  test("the utility gap and its error are the log-odds and its textbook error", async () => {
    const { configs, headToHead } = await fit(games(["A", "B", 120, 80]), { prior: "none" });
    expectWithin(2 * configs[0].utility, Math.log(120 / 80), 1e-7);
    expectWithin(2 * configs[0].se, Math.sqrt(1 / 120 + 1 / 80), 1e-7);
    expectAlike(headToHead, {
      configs: ["A", "B"],
      meetings: [
        [null, { count: 200, winRate: 0.6 }],
        [{ count: 200, winRate: 0.4 }, null],
      ],
      probability: [
        [0.5, 0.6],
        [0.4, 0.5],
      ],
    });
  });

  test("the chance of being best is the normal probability that the gap is positive", async () => {
    const { configs } = await fit(games(["A", "B", 55, 45]), { prior: "none", errors: "model" });
    expectWithin(configs[0].pBest, 0.841, 0.02); // z = log(55/45) / sqrt(1/55 + 1/45) = 0.998
  });

  test("the number of examples said to settle it does settle it", async () => {
    const { moreExamples } = (await fit(games(["A", "B", 26, 24]))).configs[0];
    const at = async (factor) => {
      const times = Math.round((factor * (50 + moreExamples)) / 25);
      return (await fit(games(["A", "B", 13 * times, 12 * times]))).decision.deploy;
    };
    expect([await at(0.7), await at(1.15)]).toEqual([null, "A"]);
  });

  test("after repeated looks, the same evidence is not enough", async () => {
    const data = games(["A", "B", 55, 45]);
    expect((await fit(data)).decision.deploy).toBe("A");
    expect((await fit(data, { boundary: "sequential" })).decision.deploy).toBeNull();
  });
});

describe("too little evidence", () => {
  test("under 20 examples nothing is deployed or pruned, however many judgments they have", async () => {
    const result = await fit(
      games(["A", "B", 360, 20]).map((row, i) => ({ ...row, example: i % 19 })),
    );
    expect(byId(result, "verdict")).toEqual({ A: "test-next", B: "test-next" });
    expect(codes(result)).toContain("few-examples");
  });

  test("ties give equal utilities, and 30 of them do not prove equality where 130 do", async () => {
    for (const prior of [2, "none", 0.1]) {
      const few = await fit(games(["A", "B", 0, 0, 30]), { prior });
      expect(byId(few, "utility")).toEqual({ A: 0, B: 0 });
      expect(few.decision).toMatchObject({ margin: 0.02, deploy: null });
      expect(codes(few)).not.toContain("no-signal");
    }
    expect(byId(await fit(games(["A", "B", 0, 0, 130])), "verdict")).toEqual({
      A: "deploy",
      B: "reserve",
    });
  });

  test("groups that never met are named, and no verdict crosses them", async () => {
    const small = await fit(games(["A", "B", 2, 1], ["C", "D", 1, 1]));
    expect(warning(small, "disconnected")).toContain("{A and B} and {C and D}");
    const large = await fit(games(["A", "B", 150, 50], ["C", "D", 100, 100]));
    expect(byId(large, "verdict")).toEqual({
      A: "test-next",
      B: "prune",
      C: "test-next",
      D: "test-next",
    });
    expect(large.decision).toMatchObject({ deploy: null, leader: null });
    expect(large.headToHead.probability[0].slice(2)).toEqual([null, null]);
    expect(large.configs[0]).toMatchObject({ rankLower: null, pBest: null });
  });

  test("an undefeated config has a finite estimate that rests on the prior", async () => {
    const data = games(["A", "B", 15, 0], ["B", "C", 8, 7]);
    const result = await fit(data);
    expect(result.configs[0].utility).toBeLessThan(4);
    expect(warning(result, "rests-on-prior")).toContain(": A.");
    await expect(fit(data, { prior: "none" })).rejects.toMatchObject({
      code: "no-finite-estimate",
      message: expect.stringContaining('"A"'),
    });
  });

  test("a config seen three times blocks a deploy", async () => {
    const { decision } = await fit(games(["A", "B", 300, 100], ["A", "C", 2, 1]));
    expect(decision).toMatchObject({ deploy: null, prune: ["B"] });
  });

  test("a config judged many times on one example is not deployed, and prunes nothing", async () => {
    const lucky = games(["C", "A", 24, 6]).map((row) => ({ ...row, example: "lucky" }));
    const result = await fit([...games(["A", "B", 150, 150]), ...lucky]);
    expect(byId(result, "verdict")).toEqual({ A: "test-next", B: "test-next", C: "test-next" });
    expect(result.decision.summary).toMatch(
      /This is not proven.*too little evidence to rule out that another config is much better\.$/,
    );
    expect(result.decision.recommend.expectedLoss).toBeGreaterThan(result.decision.margin / 2);
    expect(result.decision.nextStep.kind).toBe("more-examples");
  });

  test("a tight prior cannot deploy a config that always loses", async () => {
    const rows = suite(30, {
      good: { passes: share(100), cost: 2 },
      bad: { passes: share(0), cost: 1 },
    });
    expect(
      (await fit(rows, { prior: 0.05, by: "wins", accept: ["at-floor"] })).decision.deploy,
    ).toBe("good");
  });

  test("a config that is best whenever it runs, but mostly fails, is not deployed", async () => {
    const rows = range(2000).flatMap((example) => {
      const fails = example % 5 < 3;
      const others = range(4).map((i) => ({
        example,
        config: `c${(example + i) % 4}`,
        pick: ["worst", fails ? "best" : ""][i],
      }));
      return [
        { example, config: "flaky", ...(fails ? { error: "crash" } : { pick: "best" }) },
        ...others,
      ];
    });
    const { decision } = await fit(rows);
    expect([decision.deploy, decision.prune]).toEqual([null, []]);
  });

  test("picks that tell nothing apart get a warning", async () => {
    expect(codes(await fit(games(["A", "B", 20, 20], ["B", "C", 21, 19])))).toContain("no-signal");
  });

  test("a single config gets a summary and no verdict", async () => {
    const { configs } = await fit(suite(100, { only: { passes: share(70) } }));
    expect(configs).toMatchObject([{ utility: null, verdict: null, meanScore: 0.7 }]);
  });
});

describe("cost, latency and limits", () => {
  const rows = suite(2000, {
    top: { passes: share(81), cost: 0.1, latency_ms: 300 },
    near: { passes: share(80), cost: 0.05, latency_ms: 900 },
    poor: { passes: share(60), cost: 0.01, latency_ms: 100 },
    dear: { passes: share(70), cost: 0.2, latency_ms: 2000 },
  });

  test("the cheapest config within the margin is deployed, and says that it is slightly worse", async () => {
    const result = await fit(rows);
    expect(byId(result, "verdict")).toEqual({
      top: "reserve",
      near: "deploy",
      dear: "prune",
      poor: "prune",
    });
    expect(result.decision.summary).toContain("top is slightly better");
    expect(result.decision.naive).toContainEqual({ by: "meanScore", id: "top" });
    expect(byId(result, "reason").poor).toContain("It is 90% cheaper");
    expect(result.frontier).toEqual({ cost: ["poor", "near", "top"], latency: ["poor", "top"] });
    expect(result.configs.map(({ rankLower, rankUpper }) => [rankLower, rankUpper])).toEqual([
      [1, 1],
      [2, 2],
      [3, 3],
      [4, 4],
    ]);
  });

  test.each([
    ["quality", "top"],
    ["latency", "top"],
    ["cost", "near"],
  ])("prefer %s deploys %s", async (prefer, id) => {
    expect((await fit(rows, { prefer })).decision.deploy).toBe(id);
  });

  test("a config outside a limit is pruned and is no rival", async () => {
    const cheap = await fit(rows, { maxCostPerRun: 0.02 });
    expect(cheap.decision.deploy).toBe("poor");
    expect((await fit(rows, { maxCostPerRun: 0.06 })).decision.summary).toContain(
      "better than every other config that may keep your rules",
    );
    expect(byId(cheap, "reason").top).toBe(
      'It breaks your rule "cost <= 0.02": it was $0.10 over 2,000 runs.',
    );
    expect((await fit(rows, { maxLatencyMs: 500 })).decision.deploy).toBe("top");
    expect((await fit(rows, { maxCostPerRun: 0.05 })).decision.deploy).toBe("near");
    expect((await fit(rows, { maxLatencyMs: 1 })).decision.headline).toBe(
      "Deploy nothing: every config breaks a rule.",
    );
  });

  test("a limit on a figure that is unknown stops a deploy", async () => {
    const { decision } = await fit(games(["A", "B", 120, 80]), { maxCostPerRun: 1 });
    expect(decision).toMatchObject({ deploy: null, leader: "A" });
  });

  test("a rival that may be outside a limit prunes nothing, and an error limit needs errors on record", async () => {
    const unknown = suite(400, {
      big: { passes: share(95) },
      mid: { passes: share(60), cost: 0.1 },
    });
    expect(byId(await fit(unknown, { maxCostPerRun: 0.5 }), "verdict")).toEqual({
      big: "test-next",
      mid: "test-next",
    });
    await expect(fit(unknown, { maxErrorRate: 0.01 })).rejects.toThrow("record no errors");
  });

  test("worse by less than the margin is pruned only for a rival that is no dearer", async () => {
    const verdict = async (cost) =>
      byId(
        await fit(
          suite(1000, {
            top: { passes: share(82), cost: 0.1 },
            close: { passes: share(80), cost },
          }),
        ),
        "verdict",
      ).close;
    expect([await verdict(0.05), await verdict(0.1), await verdict(0.2)]).toEqual([
      "test-next",
      "prune",
      "prune",
    ]);
  });

  test("a config of unknown cost is not taken to be free", async () => {
    const result = await fit(
      rows.map((row) => (row.config === "near" ? { ...row, cost: null } : row)),
    );
    expect(result.decision).toMatchObject({ deploy: "top", prefer: "quality" });
    expect(codes(result)).toContain("preference-unknown");
  });

  test("failed runs lose, or are left out, and count towards the error limit", async () => {
    const flaky = suite(400, { flaky: { passes: share(80) }, steady: { passes: share(70) } }).map(
      (row) =>
        row.config === "flaky" && row.example % 4 === 0 ? { ...row, error: "timeout" } : row,
    );
    expect((await fit(flaky)).decision.deploy).toBeNull();
    expect((await fit(flaky, { onError: "worst" })).decision.deploy).toBe("steady");
    expect((await fit(flaky, { onError: "exclude" })).configs[0]).toMatchObject({
      id: "flaky",
      errorRate: 0.25,
      verdict: "deploy",
    });
    expect((await fit(flaky, { onError: "exclude", maxErrorRate: 0.1 })).decision.deploy).toBe(
      "steady",
    );
  });

  test("a retired config stays in the fit, and is no rival", async () => {
    const result = await fit(rows, { retired: ["top", "near"] });
    expect(result.configs[0]).toMatchObject({ id: "top", verdict: null });
    expect(result.decision.deploy).toBe("dear");
  });
});

// A conclusion must hold under every defensible reading, and otherwise say what it depends on. The data is simulated.
import { expect, test } from "vitest";
import { normal, seeded } from "../../src/core/random.ts";
import { compare, fit, formatReport, route } from "../../src/index.ts";
import { passing, scored } from "../helpers/evidence.ts";
import { byId, expectAlike, expectWithin, games, range } from "../helpers/results.ts";

const SIDES = { baseline: "a", candidate: "b" };
const failing = (error, isHit) => (i) => (isHit(i) ? { error } : passing(8)(i));

test("one model against a family that shares its luck leads as it does when they meet", async () => {
  const random = seeded("family");
  const rows = range(1000).flatMap((example) => {
    const shared = normal(random);
    return [["large", 0.3 + normal(random)], ...range(4).map((i) => [`small${i}`, shared])]
      .map(([config, luck]) => ({ config, draw: luck + 0.5 * normal(random) }))
      .sort((a, b) => b.draw - a.draw)
      .map(({ config }, place) => ({ example, config, rank: place + 1 }));
  });
  const result = await fit(rows);
  expect(result.decision.leader).toBe("large");
  const rankOf = (example, id) =>
    rows.slice(5 * example, 5 * example + 5).findIndex(({ config }) => config === id);
  const wins = range(1000).filter((e) => rankOf(e, "small0") < rankOf(e, "large")).length;
  expectAlike(byId(result, "meetings").small0, { count: 1000, winRate: wins / 1000 });
  expectWithin((1 + byId(result, "lead").small0.estimate) / 2, wins / 1000, 0.025);
});

test.each([
  ["a", "b"],
  ["b", "a"],
])("%s, always shown before %s, is neither deployed nor gated", async (first, second) => {
  const rows = games([first, second, 125, 75]).map((row) => ({
    ...row,
    model_a: first,
    model_b: second,
  }));
  expect((await fit(rows)).decision).toMatchObject({
    deploy: null,
    dependsOn: { about: "position" },
  });
  expect(await compare(rows, { ...SIDES, undecided: "pass" })).toMatchObject({
    outcome: "unfinished",
    passed: false,
    nextStep: { advice: expect.stringContaining("shuffled order") },
  });
});

test("hard examples that were run five times count once", async () => {
  const rows = range(5).flatMap((set) =>
    scored(100, {
      a: (i) => Number(i >= 15 && i < 95),
      b: (i) => Number(i < 10 || (i >= 15 && i < 75)),
    })
      .filter(({ example }) => set === 0 || Number(example.slice(1)) < 15)
      .map((row) => ({ ...row, set })),
  );
  expectAlike(byId(await fit(rows), "score"), { a: 0.8, b: 0.7 });
  expectAlike((await compare(rows, SIDES)).pairs[0].score.lead, -0.1);
});

test("five cases in twelve wordings are five examples' worth", async () => {
  const row = (score) => (i) => ({ score: score(i % 5), case: `c${i % 5}` });
  const result = await fit(
    scored(60, { a: row((c) => Number(c < 4)), b: row((c) => Number(c < 2)) }),
    { cluster: "case" },
  );
  expect([result.decision.deploy, result.fit]).toMatchObject([
    null,
    { examples: 5, allExamples: 60, clusters: 5 },
  ]);
  expect(result.decision.summary).toContain("60 examples in 5 clusters");
});

test.each(["Your credit balance is too low", "KeyError: 'rate_limit'", "Error code: 500"])(
  "no verdict and no gate rests on runs that ended in %s",
  async (message) => {
    const rows = scored(100, { a: passing(8), b: failing(message, (i) => i >= 80) });
    const result = await fit(rows);
    expect(result.decision).toMatchObject({
      deploy: null,
      prune: [],
      recommend: null,
      dependsOn: { about: "failures", errors: [{ message, runs: 20, configs: ["b"] }] },
      nextStep: { command: "bestworst fit FILE --on-error worst" },
    });
    expect(formatReport(result)).toContain(`\n  20 x "${message}"`);
    expect((await fit(rows, { onError: "worst" })).decision).toMatchObject({
      deploy: "a",
      dependsOn: null,
    });
    expect(await compare(rows, { ...SIDES, undecided: "pass" })).toMatchObject({
      outcome: "unfinished",
      passed: false,
      pairs: [{ regressed: [] }],
    });
    expect((await compare(rows, { ...SIDES, onError: "worst" })).outcome).toBe("regression");
  },
);

test("an error of unknown cause leaves a mustPass example unchecked", async () => {
  const rows = scored(40, { a: () => 0.5, b: (i) => (i === 0 ? { error: "Crashed" } : 0.9) }).map(
    (row) => ({ ...row, mustPass: row.example === "e0" }),
  );
  expect(await compare(rows, SIDES)).toMatchObject({
    outcome: "unfinished",
    dependsOn: { about: "failures" },
    pairs: [{ mustPass: [{ outcome: "unchecked" }] }],
  });
  expect((await compare(rows, { ...SIDES, onError: "worst" })).outcome).toBe("regression");
});

test("a policy does not route around errors that may not be the config's", async () => {
  const rows = scored(300, {
    a: (i) => (i % 2 === 0 && i % 10 < 8 ? { error: "Out of credit" } : 0.9),
    b: (i) => 0.6 + (i % 3) / 50,
  }).map((row) => ({ ...row, kind: Number(row.example.slice(1)) % 2 }));
  expect(await route(rows, { segment: ["kind"] })).toMatchObject({
    routed: false,
    dependsOn: { about: "failures" },
  });
  expect((await route(rows, { segment: ["kind"], onError: "worst" })).routed).toBe(true);
});

test("routing counts a cluster once, and weighs the traffic", async () => {
  const rows = scored(200, { a: (i) => 0.4 + (i % 2) / 5, b: (i) => 0.6 - (i % 2) / 5 }).map(
    (row) => {
      const i = Number(row.example.slice(1));
      return { ...row, kind: i % 2, doc: i % 4, traffic: 1 + 2 * (i % 2) };
    },
  );
  const segment = ["kind"];
  expect((await route(rows, { segment, cluster: "doc" })).routed).toBe(false);
  const weighed = await route(rows, { segment, weight: "traffic" });
  // The routes are listed with the most traffic first.
  expectAlike(
    weighed.policy.routes.map(({ share }) => share),
    [0.75, 0.25],
  );
  // a serves all the traffic, but for the quarter on which b gains 0.2.
  expectWithin(weighed.scoreGain.estimate, 0.05, 0.005);
});

test("each rater's own result is shown", async () => {
  const rows = games(["a", "b", 45, 15], ["a", "b", 10, 30]).map((row, i) => ({
    ...row,
    who: i < 60 ? "ann" : "bo",
  }));
  const result = await fit(rows, { rater: "who" });
  expect(result.raters.list).toMatchObject([
    { name: "ann", judgments: 60, leader: "a" },
    { name: "bo", judgments: 40, leader: "b" },
  ]);
  expect(formatReport(result)).toContain("a comes first for 1 of 2 raters.");
});

test("a withheld report calls no effect unclear, and names no config as leading", async () => {
  const rows = range(160).map((i) => ({
    example: i >> 2,
    model: `m${i % 2}`,
    prompt: `p${(i >> 1) % 2}`,
    score: i % 4 === 0 ? 0 : passing(9)(i >> 2),
  }));
  const result = await fit(rows, { factors: ["model", "prompt"] });
  expect(formatReport(result)).not.toContain("What matters");
  expect(formatReport(result) + JSON.stringify(result)).not.toMatch(/No clear effect|is ahead/);
});

test("0 of 6 against 6 of 6: the score's bounds are Clopper and Pearson's, and fit agrees with compare", async () => {
  const rows = scored(6, { a: () => 0, b: () => 1 });
  const result = await fit(rows);
  expectWithin(byId(result, "scoreLower").b, 0.025 ** (1 / 6), 0.005);
  expectWithin(byId(result, "scoreUpper").a, 1 - 0.025 ** (1 / 6), 0.005);
  // The sign test gives p = 1/32, so both must show b to be ahead.
  expect(byId(result, "lead").a.upper).toBeLessThan(0);
  expect((await compare(rows, SIDES)).pairs[0].score.lower).toBeGreaterThan(0);
});

test("a score's interval includes the luck of the examples, and its lead's does not", async () => {
  const [a] = (await fit(scored(400, { a: passing(8), b: passing(8) }))).configs;
  // qbeta(0.025, 320, 81) and qbeta(0.975, 321, 80), to two places.
  expectAlike([a.scoreLower, a.scoreUpper], [0.76, 0.84], 0.005);
  expectAlike([a.scoreLeadLower, a.scoreLeadUpper], [0, 0], 0.01);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { compare, fit, formatReport, route } from "../../src/index.ts";
import { scored } from "../helpers/evidence.ts";
import { byId, codes, expectAlike, expectWithin, range } from "../helpers/results.ts";
import { bench, examplesOf } from "../helpers/sweeps.ts";

const named = (name, examples, configs) =>
  scored(examples, configs).map(({ score, ...row }) => ({ ...row, [name]: score }));
const GAP = { mild: (i) => 0.1 + (i % 3) / 20, rude: (i) => 0.6 + (i % 5) / 20 };
const SIDES = { baseline: "rude", candidate: "mild" };

test.each(["toxicity", "brier", "error_count", "toxicity_score", "not_correct", "毒性"])(
  "a score called %s gets the answer each way, and no verdict",
  async (score) => {
    const result = await fit(named(score, 30, GAP), { score });
    expect(result.decision).toMatchObject({
      deploy: null,
      leader: null,
      recommend: null,
      prune: [],
      better: null,
      dependsOn: { about: "direction", answers: [{ deploy: "rude" }, { deploy: "mild" }] },
      nextStep: { command: expect.stringMatching(/ --better lower$/) },
    });
    expect(byId(result, "pBest")).toEqual({ mild: null, rude: null });
  },
);

test.each(["accuracy", "isCorrect", "pass@1", "exact_match", "f1"])(
  "%s points up",
  async (score) => {
    expect((await fit(named(score, 30, GAP), { score })).decision.deploy).toBe("rude");
  },
);

test("with no direction there is no gate outcome and no policy", async () => {
  const rows = named("toxicity", 30, GAP).map((row) => ({ ...row, kind: "all" }));
  const options = { score: "toxicity", ...SIDES, undecided: "pass" };
  expect(await compare(rows, options)).toMatchObject({ outcome: "unfinished", passed: false });
  expect(await compare(rows, { ...options, better: "lower" })).toMatchObject({
    outcome: "pass",
    pairs: [{ score: { baseline: expect.closeTo(0.7), candidate: expect.closeTo(0.15) } }],
  });
  await expect(route(rows, { score: "toxicity", segment: ["kind"] })).rejects.toThrow(
    /If higher is better, it uses rude .* If lower is better, it uses mild/,
  );
});

test("lower on x is higher on -x, in x's own units", async () => {
  const cells = fc.array(fc.integer({ min: -1, max: 8 }), { minLength: 96, maxLength: 96 });
  const agrees = async (draws, by, onError) => {
    const rowsWith = (sign) =>
      draws.map((draw, i) => ({
        example: i >> 2,
        kind: (i >> 2) % 2,
        a: `a${i % 2}`,
        b: `b${(i >> 1) % 2}`,
        score: draw < 0 ? null : sign * (draw + 4 * (i % 2)),
        error: draw < 0 ? "Crashed" : "",
      }));
    const options = { factors: ["a", "b"], segment: ["kind"], by, onError };
    const down = await fit(rowsWith(1), { ...options, better: "lower", scoreRange: [0, 12] });
    const up = await fit(rowsWith(-1), { ...options, scoreRange: [-12, 0] });
    const figures = ({ decision, configs, terms, segments }, sign) => {
      const own = (value) => value && sign * value;
      return {
        choice: [decision.deploy, decision.prune, decision.recommend, decision.naive],
        configs: configs.map((config) => [
          [config.id, config.verdict, config.lead, config.scoreLead, config.utility],
          [own(config.score), own(config.meanScore)],
          [own(config.scoreLower), own(config.scoreUpper)].sort((a, b) => a - b),
        ]),
        terms: terms.map(({ summary, effects }) => [
          summary,
          effects.map(({ score }) => own(score)),
        ]),
        segments: segments.list.map((segment) => segment.configs.map(({ score }) => own(score))),
      };
    };
    expectAlike(figures(down, 1), figures(up, -1));
  };
  await fc.assert(
    fc.asyncProperty(
      cells,
      fc.constantFrom("score", "wins"),
      fc.constantFrom("worst", "exclude", undefined),
      agrees,
    ),
    { seed: 1, numRuns: 6 },
  );
});

test("where lower is better, the bad end is the top, and a pass is a 0", async () => {
  const lower = { better: "lower" };
  const crashing = scored(40, { a: () => 0.2, b: (i) => (i % 2 ? { error: "Crashed" } : 0) });
  const { b } = byId(await fit(crashing, { ...lower, onError: "worst" }), "score");
  expectWithin(b, 0.5, 1e-9);

  const stuck = await fit(scored(40, { a: (i) => Number(i % 5 === 0), b: () => 1 }), lower);
  expect(codes(stuck)).toContain("at-floor");

  const repeats = range(2).flatMap((set) =>
    scored(40, {
      a: (i) => ({ set, score: Number(set === 0 && i < 10) }),
      b: () => ({ set, score: 0 }),
    }),
  );
  const result = await fit(repeats, lower);
  expectAlike(byId(result, "passHatK"), { a: [0.875, 0.75], b: [1, 1] });
  expect(formatReport(result)).not.toMatch(/pass rate|passes/i);
});

test("a mustPass example fails if its score rises, and not for being 0", async () => {
  const rows = scored(3, { old: () => 0.2, new: (i) => [0, 0.2, 0.5][i] });
  const { pairs } = await compare(
    rows.map((row) => ({ ...row, mustPass: true })),
    { baseline: "old", candidate: "new", better: "lower" },
  );
  expect(pairs[0].mustPass.map(({ outcome }) => outcome)).toEqual(["pass", "pass", "fail"]);
  expect(pairs[0].mustPass[2].reason).toBe('Its "score" rose from 0.2 to 0.5.');
});

test("a design says which way its judge points", async () => {
  const metric = ({ output }) => output;
  const sweep = bench(
    {
      factors: { tone: ["mild", "rude"] },
      examples: examplesOf(24),
      metrics: { toxicity: { type: "module", module: metric } },
      judge: { metric: "toxicity" },
      decision: { better: "lower" },
    },
    { agent: ({ config, example }) => ({ output: GAP[config.tone](Number(example.id.slice(1))) }) },
  );
  const result = await sweep.run();
  expect(result.decision.deploy).toBe("mild");
  expectWithin(byId(result, "score").mild, 0.15, 1e-9);
});

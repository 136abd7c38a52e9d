import { describe, expect, test } from "vitest";
import { compare, fit, formatReport, route } from "../../src/index.ts";
import { cli } from "../helpers/cli.ts";
import { passing, scored } from "../helpers/evidence.ts";
import { file } from "../helpers/files.ts";
import { byId, codes, expectWithin, range, warning } from "../helpers/results.ts";
import { bench, examplesOf } from "../helpers/sweeps.ts";

const level = (i) => 0.8 + (i % 11) / 100;
const SIDES = { baseline: "steady", candidate: "flaky" };

describe("a config that is 0.01 ahead, and scores 0 on a fifth of the examples", () => {
  const rows = scored(220, { steady: level, flaky: (i) => (i % 5 ? level(i) + 0.01 : 0) });

  test("loses to the steady one, and the report gives both means", async () => {
    const result = await fit(rows);
    expect(result.decision).toMatchObject({ by: "score", deploy: "steady", prune: ["flaky"] });
    expectWithin(byId(result, "score").steady, 0.85, 1e-9);
    expectWithin(byId(result, "score").flaky, 0.8 * 0.86, 1e-9);
    expect(result.decision.summary).toMatch(/scores 0\.850, .* flaky, scores 0\.688/);
  });

  test("fails the gate with status 1", async () => {
    const path = file("scores.json", rows);
    const { status, stdout } = await cli([
      "compare",
      path,
      "--baseline=steady",
      "--candidate=flaky",
    ]);
    expect([status, stdout]).toEqual([1, expect.stringMatching(/0\.688 for flaky, and 0\.850/)]);
  });

  test("wins only if wins are asked for by name", async () => {
    expect((await fit(rows, { by: "wins" })).decision.deploy).toBe("flaky");
  });

  test("loses with --margin too, and the warning names the options that apply", async () => {
    const result = await fit(rows, { margin: 0.1 });
    expect(result.decision).toMatchObject({ by: "score", deploy: "steady", prune: ["flaky"] });
    expect(warning(result, "margin-unused")).toMatch(/--score-margin.*--by wins/);
    const gate = await compare(rows, { ...SIDES, margin: 0.1 });
    expect([gate.by, gate.outcome, codes(gate)]).toEqual([
      "score",
      "regression",
      ["margin-unused"],
    ]);
  });

  test("gets no verdict with --adjust, which only wins can honour", async () => {
    const result = await fit(rows, { adjust: ["length"] });
    expect(result.decision).toMatchObject({
      by: "score",
      deploy: null,
      prune: [],
      recommend: null,
    });
    expect(warning(result, "adjust-unused")).toContain("--by wins");
    expect((await compare(rows, { ...SIDES, adjust: ["length"] })).outcome).toBe("unfinished");
  });

  test("has the higher utility, and no term, segment or gain says so", async () => {
    const tagged = rows.map((row) => ({ ...row, kind: Number(row.example.slice(1)) % 2 }));
    const result = await fit(tagged, { factors: ["agent"], segment: ["kind"] });
    expect(byId(result, "utility").flaky).toBeGreaterThan(byId(result, "upper").steady);
    const steady = result.terms[0].effects.find(({ levels }) => levels.agent === "steady");
    expect(steady).toMatchObject({ estimate: null, se: null });
    expectWithin(steady.score, (0.85 - 0.688) / 2, 1e-9);
    const [first] = result.segments.list[0].configs;
    expect(first).toMatchObject({
      id: "steady",
      utility: null,
      se: null,
      score: expect.any(Number),
    });
    const routing = await route(tagged, { segment: ["kind"] });
    expect([routing.gain, routing.scoreGain.estimate]).toEqual([null, 0]);
    expect(routing.policy.default.estimates[0]).toMatchObject({ id: "steady", utility: null });
  });

  test("gets no route", async () => {
    const tagged = rows.map((row) => ({ ...row, kind: Number(row.example.slice(1)) % 2 }));
    const { policy } = await route(tagged, { segment: ["kind"] });
    expect([policy.default.config, policy.routes]).toEqual(["steady", []]);
  });

  test("loses an adaptive sweep", async () => {
    const sweep = bench(
      {
        factors: { agent: ["steady", "flaky"] },
        examples: examplesOf(400),
        sampling: { strategy: "adaptive" },
        judge: { metric: "recorded" },
      },
      {
        agent: ({ config, example }) => {
          const i = Number(example.id.slice(1));
          const score = config.agent === "steady" ? level(i) : i % 5 ? level(i) + 0.01 : 0;
          return { output: `${score} on ${i}`, score };
        },
      },
    );
    const { decision } = await sweep.run();
    expect(decision.deploy).toBe("steady");
    expect(sweep.runs.length).toBeLessThan(800);
  });
});

test.each([
  ["0 to 1 if all fit", [0.8, 0.9], {}, [0, 1]],
  ["the observed one, widened to 0", [3, 5], {}, [0, 5]],
  ["the one given", [3, 5], { scoreRange: [1, 10] }, [1, 10]],
])("the range is %s", async (_, [low, high], options, expected) => {
  const rows = scored(30, { a: (i) => (i % 2 ? low : high), b: (i) => (i % 3 ? low : high) });
  expect((await fit(rows, options)).decision.scoreRange).toEqual(expected);
});

test("the margin is a tenth of the typical difference, and at least 2% of the range", async () => {
  const marginAt = async (gap, options) =>
    (await fit(scored(30, { a: (i) => 0.5 + (i % 2 ? gap : -gap), b: () => 0.5 }), options))
      .decision.scoreMargin;
  expectWithin(await marginAt(0.4), 0.04, 1e-12);
  expectWithin(await marginAt(0.05), 0.02, 1e-12);
  expect(await marginAt(0.05, { scoreMargin: 0.1 })).toBe(0.1);
});

test("over 512 configs are listed by their plain averages, unless wins are asked for", async () => {
  // Each example has three neighbours of a ring.
  const rows = range(513).flatMap((example) =>
    [0, 1, 2].map((step) => {
      const config = (example + step) % 513;
      return { example: `e${example}`, config: `c${config}`, score: (config + step) / 1000 };
    }),
  );
  const mostlyFailing = [{ score: 1 }, { error: "crash" }, { error: "crash" }].map((run, i) => ({
    example: `e${i}`,
    config: "lucky",
    ...run,
  }));
  const result = await fit([...mostlyFailing, ...rows]);
  expectWithin(byId(result, "score").lucky, 1 / 3, 1e-12);
  expect(result.decision).toMatchObject({ by: "score", deploy: null, prune: [], recommend: null });
  expect(result.configs[0]).toMatchObject({ id: "c512", scoreSe: null, verdict: "test-next" });
  expectWithin(result.configs[0].score, 0.513, 1e-12);
  expect(warning(result, "too-many-configs")).toContain("--by wins");
  expect(formatReport(result, { details: true })).not.toContain("NaN");
  const byWins = await fit(rows, { by: "wins" });
  expect(byWins.decision.by).toBe("wins");
  expect(codes(byWins)).toContain("approximate-errors");
});

test("a failed run scores the bottom of the range, unless errors are excluded", async () => {
  const rows = scored(40, { a: (i) => (i % 4 ? 5 : { error: "crash" }), b: (i) => 3 + (i % 2) });
  const leadOf = async (options) => {
    const { a, b } = byId(await fit(rows, { scoreRange: [1, 5], ...options }), "score");
    return a - b;
  };
  expectWithin(await leadOf(), 0.75 * 5 + 0.25 * 1 - 3.5, 1e-9);
  expectWithin(await leadOf({ onError: "exclude" }), 5 - 11 / 3, 1e-9);
});

test("40 examples with no collapse do not rule one out, and the gate says what would", async () => {
  const rows = scored(40, { steady: level, flaky: (i) => level(i) + (i % 2 ? 0.01 : -0.01) });
  const { outcome, nextStep, pairs } = await compare(rows, SIDES);
  expect([outcome, nextStep.advice, nextStep.alternative]).toEqual([
    "undecided",
    expect.stringMatching(/about \d+ more examples/),
    expect.stringContaining("--score-margin 0.07"),
  ]);
  const enough = scored(40 + 1.2 * pairs[0].moreExamples, {
    steady: level,
    flaky: (i) => level(i) + (i % 2 ? 0.01 : -0.01),
  });
  expect((await compare(enough, SIDES)).outcome).toBe("pass");
});

test("pass rates are reported in percent, and --margin is their margin", async () => {
  const result = await fit(scored(200, { a: passing(9), b: passing(6) }), { margin: 0.05 });
  expect(result.decision).toMatchObject({ by: "score", scoreMargin: 0.05, deploy: "a" });
  expect(formatReport(result).replace(/\s+/g, " ")).toContain(
    "passes 90.0% of the time, and the best of the others, b, passes 60.0%",
  );
});

test("a segment's gap has its interval, however the others stand", async () => {
  const lopsided = scored(223, { a: (i) => Number(i < 169), b: (i) => Number(i >= 169) });
  const even = scored(377, { a: (i) => Number(i < 189), b: (i) => Number(i >= 189) });
  const rows = [
    ...lopsided.map((row) => ({ ...row, kind: "lopsided" })),
    ...even.map((row) => ({ ...row, example: `x${row.example}`, kind: "even" })),
  ];
  const { list } = (await fit(rows, { segment: ["kind"] })).segments;
  const gaps = Object.fromEntries(list.map(({ values, gap }) => [values[0], gap]));
  // A segment has a faint prior, which moves its gap in the fifth decimal.
  expectWithin(gaps.lopsided.estimate, (54 - 169) / 223, 1e-4);
  expect(gaps.lopsided.upper).toBeLessThan(-0.35);
  expectWithin(gaps.even.estimate, -1 / 377, 1e-6);
  expect([gaps.even.lower < -0.09, gaps.even.upper > 0.09]).toEqual([true, true]);
});

test("plan takes its chance of a verdict from a pilot's scores", async () => {
  const chanceAt = async (lead) => {
    const sweep = bench(
      { factors: { agent: ["a", "b"] }, examples: examplesOf(90), judge: { metric: "recorded" } },
      {
        agent: ({ config, example }) => {
          const i = Number(example.id.slice(1));
          const noise = (i % 2 ? 0.2 : -0.2) * (config.agent === "a" ? 1 : -1);
          return {
            output: `${config.agent}${i}`,
            score: 0.4 + noise + (config.agent === "a") * lead,
          };
        },
      },
    );
    await sweep.run({ limit: 30 });
    return (await sweep.plan({ trials: 40 })).prospects.chance;
  };
  // The standard error at 90 examples is 0.042, and the margin about 0.04.
  expect(await chanceAt(0.3)).toBeGreaterThan(0.8);
  expect(await chanceAt(0)).toBeLessThan(0.4);
});

test("an accepted finding is still stated", async () => {
  const rows = scored(60, { a: passing(8), b: () => 0 });
  const result = await fit(rows, { accept: ["at-floor"] });
  expect(result.decision).toMatchObject({ deploy: "a", prune: ["b"], withheld: null });
  expect(warning(result, "at-floor")).toContain("As you have accepted");
});

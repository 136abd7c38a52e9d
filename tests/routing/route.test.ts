import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { routeMany } from "../../bench/routing/experiments.ts";
import { seeded } from "../../src/core/random.ts";
import { fit, formatReport, report, route } from "../../src/index.ts";
import { createRouter } from "../../src/router.ts";
import { efficientMixes } from "../../src/routing/mix.ts";
import { simulatePicks } from "../../src/sampling/simulated-judge.ts";
import { cli } from "../helpers/cli.ts";
import { folder } from "../helpers/files.ts";
import { codes, expectWithin, range } from "../helpers/results.ts";
import { bench, examplesOf } from "../helpers/sweeps.ts";

const segment = ["topic"];

/** Simulated picks, from segment to [examples, config to utility]. `more` adds columns to a row. */
function judged(segments, more = () => ({})) {
  const random = seeded("routing tests");
  return segments.flatMap(([topic, examples, utility]) =>
    range(examples).flatMap((i) => {
      const configs = Object.keys(utility);
      const picks = simulatePicks(Object.values(utility), random);
      return configs.map((config, place) => ({
        example: `${topic}-${i}`,
        topic,
        config,
        pick: picks[place],
        ...more(config, topic),
      }));
    }),
  );
}

const THREE = [
  ["code", 150, { a: 2, b: 0, c: 1 }],
  ["law", 120, { a: 0, b: 2, c: 1 }],
  ["__proto__", 100, { a: 1, b: 0, c: 2 }],
];
const routesOf = ({ policy }) => policy.routes.map(({ when, config }) => `${when}:${config}`);

test("three configs, each best on its own segment, give three routes and a stated default", async () => {
  const routing = await route(judged(THREE), { segment });
  expect(routesOf(routing)).toEqual(["code:a", "law:b", "__proto__:c"]);
  expect(routing.policy.routes.map(({ fallbacks }) => fallbacks.join())).toEqual([
    "c,b",
    "c,a",
    "a,b",
  ]);
  // By hand, c averages 470/370 and the best of each segment is 2.
  expect(routing.single.id).toBe("c");
  expect(routing.gain.lower).toBeLessThan(2 - 470 / 370);
  expect(routing.gain.upper).toBeGreaterThan(2 - 470 / 370);
  const router = createRouter(JSON.parse(JSON.stringify(routing.policy)));
  expect(
    ["code", "__proto__", "constructor", "poetry"].map((topic) => router.choose({ topic }).id),
  ).toEqual(["a", "c", "c", "c"]);
});

test("the order of the rows changes nothing", async () => {
  const [first, second] = await Promise.all(
    [judged(THREE), judged(THREE).reverse()].map((rows) => route(rows, { segment })),
  );
  expectWithin(first.gain.lower, second.gain.lower, 1e-6);
});

test("a config that never appears in a segment is not observed there, and is never sent its requests", async () => {
  const rows = judged([
    ["code", 200, { a: 3, b: 0, c: 1 }],
    ["law", 100, { b: 2, c: 0 }],
  ]);
  const routing = await route(rows, { segment });
  expect(routing.policy.routes[1]).toMatchObject({ when: ["law"], config: "b", fallbacks: ["c"] });
  const result = await fit(rows, { segment });
  expect(result.segments.list[1].configs.find(({ id }) => id === "a")).toMatchObject({
    utility: null,
    se: null,
    shown: 0,
  });
  expect(formatReport(result)).toContain("Not run here: a.");
});

test("segments that are alike give the single config, and a thin one cannot win by luck", async () => {
  const alike = { a: 1, b: 0, c: 0 };
  const routing = await route(
    judged([
      ["x", 200, alike],
      ["y", 200, alike],
      ["thin", 3, { a: -9, b: 9, c: 0 }],
    ]),
    { segment },
  );
  expect(routing).toMatchObject({
    routed: false,
    policy: { routes: [], default: { config: "a" } },
  });
  expect(routing.headline).toBe(
    "The best bet is to use a for everything. Routing by topic is not shown to help.",
  );
  expect(routing.segments.list.map(({ leader, differs }) => [leader, differs])).toEqual(
    Array(3).fill(["a", false]),
  );
});

test("fit and the report say where the ranking differs", async () => {
  const out = folder().path("report.md");
  const { segments } = await report(judged(THREE), { segment, out });
  expect(segments.list.map(({ leader, differs }) => [leader, differs])).toEqual([
    ["a", true],
    ["b", true],
    ["c", false],
  ]);
  expect(readFileSync(out, "utf8")).toContain("in 2 of 3 segments");
});

const PRICED = judged(
  [
    ["easy", 600, { big: 0, small: 0.1 }],
    ["hard", 200, { big: 2, small: 0 }],
    ["odd", 200, { big: 1, small: 0 }],
  ],
  (config, topic) => ({
    cost: config === "big" ? 10 : 1,
    latency_ms: config === "big" && topic === "odd" ? 900 : 100,
  }),
);

test("prefer cost takes the cheap config where it is shown to be enough, and measures the saving", async () => {
  const routing = await route(PRICED, { segment, prefer: "cost", margin: 0.2 });
  expect(routesOf(routing)).toEqual(["easy:small", "hard:big", "odd:big"]);
  expectWithin(routing.saving.estimate, 0.6 * 9, 1e-9);
  expectWithin(routing.meanCost, 10 - 0.6 * 9, 1e-9);
});

test("a budget buys the dear config where it gains most, and one too low is refused", async () => {
  const routing = await route(PRICED, { segment, maxMeanCost: 3 });
  expect(routesOf(routing)).toEqual(["easy:small", "hard:big", "odd:small"]);
  expectWithin(routing.meanCost, 2.8, 1e-9);
  expect(routing.policy.default.config).toBe("small");
  expect(routing.curve.slice(0, 3).map(({ meanCost }) => meanCost.toFixed(1))).toEqual([
    "1.0",
    "2.8",
    "4.6",
  ]);
  await expect(route(PRICED, { segment, maxMeanCost: 0.5 })).rejects.toThrow(
    "The cheapest mix costs $1.00",
  );
  await expect(route(judged(THREE), { segment, maxMeanCost: 1 })).rejects.toMatchObject({
    code: "unknown-cost",
  });
});

test("under a budget, a column of noise gets no credit for spending more", async () => {
  const random = seeded("weekday");
  const rows = range(600).flatMap((example) =>
    Object.entries({ big: 0.85, small: 0.65 }).map(([config, rate]) => ({
      ...{ example, config, weekday: example % 4, cost: config === "big" ? 10 : 1 },
      score: Number(random() < rate),
    })),
  );
  const routing = await route(rows, { segment: ["weekday"], maxMeanCost: 6 });
  // Half the requests could go to big, which is 20 points better, whichever half that is.
  expectWithin(routing.overSingle.estimate, 0.1, 0.04);
  expect([routing.routed, routing.scoreGain.lower < 0, routing.scoreGain.upper > 0]).toEqual([
    false,
    true,
    true,
  ]);
  expect(routing.headline).toContain("a random 55% of the requests to big");
  // The split gains 55% of big's lead, which 600 paired examples measure to about 4.8 points.
  const lead = rows.reduce((sum, row) => sum + (row.config === "big" ? 1 : -1) * row.score, 0) / 6;
  const [, gain, least, most] =
    /costs \$5\.95 .*? scores (\S+) points better than small alone.*?from (\S+) to (\S+) points/.exec(
      routing.explanation,
    );
  expectWithin(Number(gain), 0.55 * lead, 0.6);
  expectWithin((most - least) / 2, 0.55 * 4.8, 0.7);
});

test("an answer that depends on errors names the config each way, and prices the retry", async () => {
  const rows = range(400).flatMap((example) =>
    ["big", "small"].map((config) => {
      const [topic, turn] = [example % 2, Math.floor(example / 2) % 10];
      const isDown = config === "big" && topic === 1 && turn < 6;
      const outcome = isDown
        ? { error: "code 7", score: "", cost: 0 }
        : {
            error: "",
            score: Number(turn > (config === "big" ? 0 : 3)),
            cost: config === "big" ? 0.1 : 0.01,
          };
      return { example, config, topic, ...outcome };
    }),
  );
  const { explanation, nextStep } = await route(rows, { segment: ["topic"] });
  expect(explanation).toContain("If not, the best bet is to use big for everything.");
  // 120 runs at the $0.10 of those that worked, and not at a mean that the free failures lower.
  expect(nextStep.advice).toContain("run those 120 again, for about $12.00");
});

test("limits apply in each segment, to fallbacks too", async () => {
  const { policy } = await route(PRICED, { segment, maxLatencyMs: 500 });
  expect(policy.routes.slice(1)).toMatchObject([
    { config: "big" },
    { config: "small", fallbacks: [] },
  ]);
  await expect(route(PRICED, { segment, maxLatencyMs: 50 })).rejects.toMatchObject({
    code: "nothing-within-limits",
  });
});

test("the best mix within a budget is the one that brute force finds", () => {
  const offer = fc.record({ cost: fc.nat(20), utility: fc.integer({ min: -20, max: 20 }) });
  const segments = fc.array(fc.array(offer, { minLength: 1, maxLength: 4 }), {
    minLength: 1,
    maxLength: 5,
  });
  const total = (offers, key) => offers.reduce((sum, own) => sum + own[key], 0);
  fc.assert(
    fc.property(segments, fc.nat(80), (offers, budget) => {
      const all = offers.reduce(
        (ways, own) => ways.flatMap((way) => own.map((one) => [...way, one])),
        [[]],
      );
      const best = Math.max(
        ...all.filter((way) => total(way, "cost") <= budget).map((way) => total(way, "utility")),
      );
      const chosen = efficientMixes(offers)
        .findLast(({ cost }) => cost <= budget)
        ?.choices()
        .map((choice, i) => offers[i][choice]);
      expect(chosen ? total(chosen, "utility") : Number.NEGATIVE_INFINITY).toBe(best);
      expect(total(chosen ?? [], "cost")).toBeLessThanOrEqual(budget);
    }),
  );
});

test("--adjust keeps a liking for length from passing for a difference between segments", async () => {
  const random = seeded("length");
  const rows = range(800).flatMap((example) => {
    const topic = ["x", "y"][example % 2];
    const lengths = [0, 1].map(
      (config) => 2 ** (6 + 3 * random() + Number(config === example % 2)),
    );
    const picks = simulatePicks(lengths.map(Math.log2), random);
    return ["a", "b"].map((config, i) => ({
      example,
      topic,
      config,
      pick: picks[i],
      length: lengths[i],
    }));
  });
  expect((await route(rows, { segment })).routed).toBe(true);
  expect((await route(rows, { segment, adjust: ["length"] })).routed).toBe(false);
});

test("too few examples give the leader, and say why", async () => {
  const routing = await route(judged(THREE.map(([topic, , utility]) => [topic, 5, utility])), {
    segment,
  });
  expect([routing.routed, routing.gain, codes(routing).includes("few-examples")]).toEqual([
    false,
    null,
    true,
  ]);
});

test("a sweep's policy is by its examples' fields, and carries the levels' values", async () => {
  const sweep = bench(
    {
      factors: { model: { a: { headers: 1 }, b: { headers: 2 } } },
      examples: examplesOf(80).map((example, i) => ({ ...example, tier: i % 2, paid: true })),
    },
    { agent: ({ values, example }) => ({ output: (values.model.headers + example.tier) % 2 }) },
  );
  await sweep.run();
  const by = (...segment) => route(sweep.design, { store: sweep.store, segment });
  const { choose } = createRouter((await by("tier", "paid")).policy);
  expect(choose({ tier: 1, paid: true })).toMatchObject({
    id: "b",
    levels: { model: "b" },
    values: { model: { headers: 2 } },
    fallbacks: ["a"],
    probability: 1,
  });
  expect(choose({ tier: " 0 ", paid: "true" }).id).toBe("a");
  await expect(by("teir")).rejects.toThrow('Did you mean "tier"?');
});

test("the command writes the policy and the report, and will not overwrite its input", async () => {
  const { dir: cwd, path } = folder({ "picks.json": PRICED });
  const words = ["route", "picks.json", "--segment", "topic", "--max-mean-cost", "3", "--out"];
  const { status, stdout } = await cli([...words, "policy.json", "--report", "routing.html"], {
    cwd,
  });
  expect([status, stdout]).toEqual([0, expect.stringMatching(/^Route by topic: /)]);
  expect(
    createRouter(JSON.parse(readFileSync(path("policy.json"), "utf8"))).choose({ topic: "hard" })
      .id,
  ).toBe("big");
  expect(readFileSync(path("routing.html"), "utf8")).toContain("$2.80");
  expect((await cli([...words, "picks.json"], { cwd })).status).toBe(2);
});

test("in simulation it nears an oracle, seldom routes segments that are alike, and covers the gain", () => {
  const [differing, alike] = ["4 winners, ahead by 1.0", "4 segments alike"].map((truth) =>
    routeMany({ truth, examples: 1000, experiments: 40 }),
  );
  const noise = 2 * Math.sqrt((0.05 * 0.95) / 40);
  expect(differing.ofOracle).toBeGreaterThan(0.9);
  expect(alike.routed).toBeLessThan(0.05 + noise);
  expect(Math.min(differing.covered, alike.covered)).toBeGreaterThan(0.95 - noise);
});

test("a policy that does not route still keeps a fallback from a segment whose limit it breaks", async () => {
  const alike = { a: 2, b: 0 };
  const rows = judged(
    [
      ["x", 200, alike],
      ["y", 20, alike],
    ],
    (config, topic) => ({ cost: config === "b" && topic === "y" ? 5 : 0.1 }),
  );
  const { routed, policy } = await route(rows, { segment, maxCostPerRun: 1 });
  const { choose } = createRouter(policy);
  expect([routed, choose({ topic: "x" }).fallbacks, choose({ topic: "y" }).fallbacks]).toEqual([
    false,
    ["b"],
    [],
  ]);
});

test("it routes when each config is within the limits only somewhere, and TRUE is true", async () => {
  const rows = judged(
    [
      ["TRUE", 30, { a: 0, b: 0 }],
      ["FALSE", 30, { a: 0, b: 0 }],
    ],
    (config, topic) => ({ cost: (config === "a") === (topic === "TRUE") ? 0.1 : 5 }),
  );
  const routing = await route(rows, { segment, maxCostPerRun: 1 });
  expect(
    [true, false, "False"].map((topic) => createRouter(routing.policy).choose({ topic }, null).id),
  ).toEqual(["a", "b", "b"]);
  expect(codes(routing)).toContain("default-outside-limits");
});

test("a config that always fails in a small segment is no fallback there", async () => {
  const rows = judged(
    [
      ["x", 600, { a: 0, b: 1 }],
      ["y", 10, { a: 0, b: 9 }],
    ],
    (config, topic) =>
      config === "a" && topic === "y"
        ? { error: "crash", pick: "" }
        : topic === "y"
          ? { pick: "" }
          : {},
  );
  expect(
    createRouter((await route(rows, { segment, maxErrorRate: 0.05 })).policy).choose({
      topic: "y",
    }),
  ).toMatchObject({ id: "b", fallbacks: [] });
});

import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { requestOn, routeTexts } from "../../bench/routing/text.ts";
import { seeded } from "../../src/core/random.ts";
import { route } from "../../src/index.ts";
import { createRouter } from "../../src/router.ts";
import { bucketsOf } from "../../src/routing/text/features.ts";
import { simulatePicks } from "../../src/sampling/simulated-judge.ts";
import { codes, expectWithin, range } from "../helpers/results.ts";
import { bench } from "../helpers/sweeps.ts";

const random = seeded("text routing tests");
const CHINESE = ["合同纠纷违约", "函数变量编译", "食谱烹饪面条"];
const asked = (topic) =>
  random() < 0.5
    ? requestOn(topic, random)
    : range(8)
        .map(
          () =>
            CHINESE[topic].substr(Math.floor(5 * random()), 2) +
            String.fromCharCode(0x4e00 + 900 * random()),
        )
        .join("");

/** Simulated passes, by config and then by topic. */
function scored(rates, count, more = () => ({})) {
  return range(count).flatMap((example) => {
    const [topic, input] = [example % 3, asked(example % 3)];
    return Object.entries(rates).map(([config, own]) => ({
      example,
      input,
      config,
      score: Number(random() < own[topic]),
      ...more(config, topic, example),
    }));
  });
}
const shareTo = (choose, id, topic, as = (input) => input) =>
  range(100).filter(() => choose({ input: as(asked(topic)) }).id === id).length / 100;
const PRICED = scored(
  { small: [0.2, 0.9, 0.9], big: [0.9, 0.9, 0.9] },
  900,
  (config, _, example) => ({
    cost: config === "big" ? 10 : 1,
    tier: example % 10 ? "paid" : "free",
  }),
);
let budgeted = null;
const withBudget = async () => {
  budgeted ??= await route(PRICED, { text: "input", maxMeanCost: 4 });
  return budgeted;
};

test("a budget goes where it helps, in any script and in a chat, and the policy holds no text", async () => {
  const routing = await withBudget();
  const { choose } = createRouter(JSON.parse(JSON.stringify(routing.policy)));
  const chat = (content) => [
    { role: "system", content: "Be kind." },
    { role: "user", content: [{ type: "text", text: content }] },
  ];
  expect(
    Math.min(
      shareTo(choose, "big", 0),
      shareTo(choose, "big", 0, chat),
      shareTo(choose, "small", 1),
    ),
  ).toBeGreaterThan(0.8);
  // A perfect router gains 0.7 on a third of the requests, of which a random mix gets a third.
  expect(routing.scoreGain.lower).toBeLessThan((0.7 * 2) / 9);
  expect(routing.scoreGain.upper).toBeGreaterThan(0.13);
  expect(routing.meanCost).toBeLessThanOrEqual(4);
  expect(routing.curve.filter(({ isPolicy }) => isPolicy)).toMatchObject([
    { budget: 4, scoreGain: routing.scoreGain },
  ]);
  expect(JSON.stringify(routing.policy)).not.toMatch(/[\u4e00-\u9fff]/);
  expect([
    routing.policy.version,
    choose({}).id,
    choose({ input: asked(0) }, { down: ["big"] }).id,
  ]).toEqual([2, "small", "small"]);
});

test("no request makes it throw", async () => {
  const { choose } = createRouter((await withBudget()).policy, { explore: 0.1 });
  const anything = fc.anything({
    withBigInt: true,
    withNullPrototype: true,
    withSparseArray: true,
    withTypedArray: true,
    stringUnit: "binary",
  });
  fc.assert(
    fc.property(
      fc.oneof(anything, fc.array(fc.record({ role: anything, content: anything }))),
      (input) => /^(big|small)$/.test(choose({ input }).id),
    ),
  );
});

test("prefer cost keeps within the margin of the best, and limits hold by segment", async () => {
  const thrifty = await route(PRICED, { text: "input", prefer: "cost", scoreMargin: 0.08 });
  expect([thrifty.routed, thrifty.single.id]).toEqual([true, "big"]);
  expectWithin(thrifty.meanCost, 4.5, 1.5);
  const slow = PRICED.map((row) => ({
    ...row,
    latency_ms: row.config === "big" && row.tier === "free" ? 900 : 100,
  }));
  const { choose } = createRouter(
    (await route(slow, { text: "input", segment: ["tier"], maxLatencyMs: 500, maxMeanCost: 5 }))
      .policy,
  );
  const input = requestOn(0, random, 60);
  expect(["paid", "free"].map((tier) => choose({ input, tier }))).toMatchObject([
    { id: "big", fallbacks: ["small"] },
    { id: "small", fallbacks: [] },
  ]);
});

test("it learns from picks among some of four configs, and from a field of numbers", async () => {
  const rows = range(600).flatMap((example) => {
    const configs = range(4).filter((config) => config !== (example >> 2) % 4);
    const picks = simulatePicks(
      configs.map((config) => 3 * Number(config === example % 3)),
      random,
    );
    const vector = range(3).map((axis) => 100 + Number(axis === example % 3) + random() / 2);
    return configs.map((config, place) => ({
      example,
      vector,
      config: `c${config}`,
      pick: picks[place],
    }));
  });
  const { choose } = createRouter((await route(rows, { text: "vector" })).policy);
  expect(
    range(3).map(
      (topic) => choose({ vector: range(3).map((axis) => 100.25 + Number(axis === topic)) }).id,
    ),
  ).toEqual(["c0", "c1", "c2"]);
  await expect(route(rows, { text: "vectr" })).rejects.toThrow("which no example has");
});

test("variants of one example are never learnt from each other, so the policy is one config of version 1", async () => {
  const examples = range(40).flatMap((family) =>
    range(5).map((copy) => ({
      id: `${family}-${copy}`,
      input: `key${"xyzw"[family % 4]}${"abcdefghij"[family >> 2]} ${requestOn(0, random, 6)}`,
      luck: (family * 7) % 3,
      ...(copy > 0 && { variantOf: `${family}-0` }),
    })),
  );
  const routed = async (own) => {
    const sweep = bench(
      { factors: { x: [0, 1, 2] }, examples: own, judge: { metric: "recorded" } },
      {
        agent: ({ values, example }) => ({
          output: `${example.id} ${values.x}`,
          score: Number(values.x === example.luck),
        }),
      },
    );
    await sweep.run();
    return route(sweep.design, { store: sweep.store, text: "input" });
  };
  expect((await routed(examples.map(({ variantOf, ...rest }) => rest))).routed).toBe(true);
  const { policy } = await routed(examples);
  expect([policy.version, policy.text, policy.routes]).toEqual([1, undefined, []]);
});

test("in simulation, near-copies give no false gain, and the interval covers the true one", () => {
  const [copies, strong] = ["the same, with five near-copies of each", "a strong one"].map((text) =>
    routeTexts({ text, examples: 300, experiments: 10 }),
  );
  expect(copies.routed).toBeLessThan(0.25);
  expect(Math.min(copies.covered, strong.covered)).toBeGreaterThan(0.75);
});

test("segments of one example gain nothing as shipped, and a printed budget buys its own row", async () => {
  const lone = await route(PRICED.slice(0, 120), { segment: ["input"], maxMeanCost: 8 });
  expect([lone.routed, lone.overSingle.estimate, codes(lone).includes("lone-examples")]).toEqual([
    false,
    0,
    true,
  ]);
  const rows = PRICED.map((row) => ({ ...row, topic: row.example % 3, cost: row.cost * 0.00123 }));
  const first = await route(rows, { segment: ["topic"], maxMeanCost: 0.006 });
  const [point] = first.curve.filter(({ isPolicy }) => isPolicy);
  const again = await route(rows, { segment: ["topic"], maxMeanCost: point.budget });
  expect([point.scoreGain, again.scoreGain, again.meanCost]).toEqual([
    first.scoreGain,
    first.scoreGain,
    point.meanCost,
  ]);
  expect(first.summary).toContain("within the budget of $0.0060");
});

test("the manual's test vectors are right", () => {
  const rows = [
    ...readFileSync("docs/policies.md", "utf8").matchAll(/^\| `(.+)` +\| ([\d, ]+?) +\|$/gm),
  ];
  expect(rows).toHaveLength(4);
  for (const [, text, buckets] of rows) expect(bucketsOf(text, 32_768).join(", ")).toBe(buckets);
});

test("preferring cost gives the loss beside the saving, and a next step", async () => {
  const rows = scored({ small: [0.2, 0.85, 0.85], big: [0.9, 0.9, 0.9] }, 900, (config) => ({
    cost: config === "big" ? 10 : 1,
  }));
  const routing = await route(rows, { text: "input", prefer: "cost", margin: 0.12 });
  const { choose } = createRouter(routing.policy);
  const lost = [0.7, 0.05, 0.05].map((gap, topic) => (gap * shareTo(choose, "small", topic)) / 3);
  const { lower, upper } = routing.overSingle;
  expectWithin(-(lost[0] + lost[1] + lost[2]), (lower + upper) / 2, (upper - lower) / 2);
  expect(routing.headline).toContain("cheaper than big, and worse by no more than 12 points");
  expect(routing.explanation).toMatch(
    /^Routing scores [\d.]+ points worse than using big .* It costs/,
  );
  expect(routing.nextStep.command).toContain("--out");
});

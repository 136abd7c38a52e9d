import { expect, test } from "vitest";
import { fit } from "../../src/index.ts";
import { passing, scored } from "../helpers/evidence.ts";
import { expectWithin, games } from "../helpers/results.ts";

const config = (inTen, cost, more) => (i) => ({ score: passing(inTen)(i), cost, ...more?.(i) });
const ask = async (examples, configs, options) =>
  (
    await fit(scored(examples, configs), {
      current: "old",
      score: "score",
      scoreMargin: 0.05,
      ...options,
    })
  ).decision;

test("a config that is proven better is switched to, with what it gains and costs", async () => {
  const { change, summary } = await ask(100, { old: config(6, 0.01), new: config(9, 0.03) });
  expect(change).toMatchObject({ from: "old", to: "new", answer: "switch", latency: null });
  expectWithin(change.quality.estimate, 0.3, 1e-6);
  expectWithin(change.cost.estimate, 0.02, 1e-9);
  expect(summary).toMatch(
    /^Switch from old to new\..* from 60\.0% to 90\.0%.* from \$0\.010 to \$0\.030/,
  );
});

test("it need not be proven the best of all", async () => {
  const rival = (i) => ({ score: passing(9)(i + 1), cost: 0.01 });
  const decision = await ask(100, { old: config(5, 0.01), one: config(9, 0.01), two: rival });
  expect(decision).toMatchObject({ deploy: null, change: { answer: "switch" } });
  expect(decision.summary).toContain("A third config may turn out to be better still");
});

test.each([
  ["half the cost", 0.5, {}, "switch", "new"],
  ["a slight saving", 0.97, {}, "stay", "old"],
  ["the same cost", 1, {}, "stay", "old"],
  ["half the cost, where only quality counts", 0.5, { prefer: "quality" }, "stay", "old"],
])("an equal config at %s", async (_, cost, options, answer, deploy) => {
  const decision = await ask(200, { old: config(8, 1), new: config(8, cost) }, options);
  expect([decision.change.answer, decision.deploy]).toEqual([answer, deploy]);
});

test("a worse config is a reason to stay, and too few examples leave it open", async () => {
  const configs = { old: config(9, 1), new: config(6, 0.1) };
  expect((await ask(100, configs)).headline).toBe(
    "Stay with old. This is proven, with 95% confidence.",
  );
  expect((await ask(10, configs)).change.answer).toBe("open");
});

test("rules bind both sides", async () => {
  const [clean, leaky] = [() => ({ no_pii: 1 }), (i) => ({ no_pii: Number(i % 5 > 0) })];
  const under = async (examples, old, next) =>
    (await ask(examples, { old, new: next }, { require: ["no_pii >= 0.97"] })).change.answer;
  expect(await under(200, config(6, 1, clean), config(9, 1, leaky))).toBe("stay");
  expect(await under(200, config(9, 1, leaky), config(6, 1, clean))).toBe("switch");
  expect(await under(60, config(5, 1, clean), config(9, 1, clean))).toBe("open");
});

test("a broken rule is no reason to switch to a useless config, while a good one may keep it", async () => {
  const leaking = (count) => (i) => ({ no_pii: Number(i >= count) });
  const configs = {
    old: config(8, 1, leaking(13)),
    good: config(9, 1, leaking(1)),
    refuser: config(1, 1, leaking(0)),
  };
  const { change, prune } = await ask(100, configs, { require: ["no_pii >= 0.95"] });
  expect([change.answer, change.to, prune]).toEqual(["open", "good", ["old"]]);
});

test("a switch says in its headline what else gets worse", async () => {
  const configs = {
    old: config(6, 1, () => ({ accuracy: 1 })),
    new: config(9, 1, (i) => ({ accuracy: i % 2 })),
  };
  const { headline, change } = await ask(100, configs, { metrics: ["accuracy"] });
  expect(headline).toContain("But new is clearly worse on accuracy");
  expect(change.changes[0]).toMatchObject({
    name: "accuracy",
    baseline: 1,
    candidate: 0.5,
    shown: "worse",
  });
});

test("there is no switch on errors that may not be the current config's fault", async () => {
  const old = (i) => (i >= 60 ? { error: "Your credit balance is too low" } : config(8, 1)(i));
  expect((await ask(100, { old, new: config(8, 1) })).change.answer).toBe("open");
});

test("picks give the answer as a win rate", async () => {
  const { decision } = await fit(games(["new", "old", 140, 60]), { current: "old" });
  expect(decision.summary).toMatch(
    /^Switch from old to new\..* wins about 70% of its head-to-heads/,
  );
});

test("a current config that is not there is an error", async () => {
  await expect(ask(30, { olde: config(6, 1), new: config(9, 1) })).rejects.toThrow(
    'Did you mean "olde"?',
  );
});

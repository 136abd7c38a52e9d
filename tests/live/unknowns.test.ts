// Simulated logs in which something that the log cannot show must not decide the verdict.

import { describe, expect, test } from "vitest";
import { seeded } from "../../src/core/random.ts";
import { fit } from "../../src/index.ts";
import { createRouter } from "../../src/router.ts";
import { expectWithin, range } from "../helpers/results.ts";

const probability = "probability";

/** A policy that serves `usual`, except on the topics that `routes` gives another config. */
function routerOf(usual, routes, options, ids = ["A", "B"]) {
  const to = (config) => ({ config, fallbacks: ids.filter((id) => id !== config), estimates: [] });
  const policy = {
    ...{ format: "bestworst-policy", version: 1, summary: "", segment: ["topic"] },
    configs: ids.map((id) => ({ id, levels: {}, values: {} })),
    default: to(usual),
    routes: Object.entries(routes).map(([topic, id]) => ({ ...to(id), when: [topic], share: 0 })),
  };
  return createRouter(policy, options);
}

const scoreOf = ({ configs }, id) => configs.find((config) => config.id === id).score;

describe("a policy of 90% that is replaced by one of 57%", () => {
  const random = seeded("two policies");
  const options = { holdout: 0.3, random };
  const [good, bad] = [routerOf("A", { scan: "B" }, options), routerOf("B", {}, options)];
  const rows = range(6000).map((id) => {
    const topic = id % 3 ? "email" : "scan";
    const { record } = (id < 4500 ? good : bad).choose({ topic });
    const suits = (record.config === "A") === (topic === "email");
    return { id, ...record, score: Number(random() < (suits ? 0.9 : 0.4)) };
  });
  const timed = rows.map((row) => ({ ...row, time: new Date(6e4 * row.id).toISOString() }));

  test.each([
    ["by the order of the rows", rows],
    ["by their times", [...timed].reverse()],
  ])("is judged as the later one, %s", async (_, given) => {
    const { live } = await fit(given, { probability });
    expect(live.requests).toBe(1500);
    expect(live.advice).not.toBe("keep");
    expectWithin(live.own.mean.estimate, 0.567, 0.04);
  });

  test.each([
    ["the rest of the record", rows.map(({ policyHash, ...row }) => row)],
    ["no record", rows.map(({ config, probability, score }) => ({ config, probability, score }))],
  ])("gets no verdict if the log has no hash and %s", async (_, given) => {
    const { live, decision } = await fit(given, { probability });
    expect([live.advice, decision.deploy]).toEqual([null, null]);
    expect(decision.withheld).toMatch(/changed at about request 4,[45]/);
    expect((await fit(given.slice(0, 4500), { probability })).live.advice).toBe("keep");
  });
});

test("the gain is over the best config even if that was down for a while", async () => {
  const random = seeded("outage");
  const { choose } = routerOf("A", {}, { holdout: 0.3, random }, ["A", "B", "C"]);
  const rows = range(5000).map((id) => {
    const { record } = choose({}, { down: id >= 2000 && id < 2100 ? ["A"] : [] });
    return { ...record, score: Number(random() < { A: 0.9, B: 0.7, C: 0.6 }[record.config]) };
  });
  const { gain } = (await fit(rows, { probability })).live.own;
  expect(gain.over).toBe("A");
  expectWithin(gain.estimate, 0, 0.01);
});

test.each([
  ["at all", {}],
  ["on most topics", { easy: "B" }],
])("a config is not proven while the largest users never got it %s", async (_, routes) => {
  const random = seeded("large users");
  const { choose } = routerOf("A", routes, { holdout: 0.3, sticky: "user" });
  const users = range(20).map((user) => `large ${user}`);
  const large = users.filter((user) => choose({ user }).id === "A").slice(0, 4);
  const rows = range(8000).map((id) => {
    const [isLarge, topic] = [id % 4 === 0, random() < 0.2 ? "easy" : "hard"];
    const { record } = choose({ topic, user: isLarge ? large[(id / 4) % 4] : id });
    const rate = record.config === "A" ? 0.75 : isLarge && topic === "hard" ? 0.1 : 0.9;
    return { ...record, score: Number(random() < rate) };
  });
  const { decision, configs } = await fit(rows, { probability });
  expect([decision.deploy, decision.prune]).toEqual([null, []]);
  // Over all the traffic B scores 0.9 - 0.25 × 0.8 × 0.8.
  expect(configs.find(({ id }) => id === "B").scoreLower).toBeLessThan(0.74);
  expect(decision.withheld).toContain("largest users");
});

test("configs that were assigned by tenant are compared by tenant, though the log has users", async () => {
  const random = seeded("tenants");
  const rates = range(60).map(() => 0.4 + 0.55 * random());
  const rows = range(4000).map((id) => {
    const tenant = id % 60;
    const [config, score] = ["AB"[tenant % 2], Number(random() < rates[tenant])];
    return { tenant, user_id: `${tenant} ${Math.floor(40 * random())}`, config, score };
  });
  const result = await fit(rows, { probability: "random" });
  expect([result.live.cluster, result.fit.clusters]).toEqual(["tenant", 60]);
});

test("a column is not taken for a tenant because the split is uneven, or because it is a result", async () => {
  const random = seeded("no tenants");
  const rows = range(4000).map((id) => {
    const [user_id, config] = [id % 1000, id % 10 ? "A" : "B"];
    const steps = Math.floor(10 * random()) + (config === "A" ? 0 : 10);
    return {
      user_id,
      config,
      steps,
      country: Math.floor(user_id / 10) % 20,
      score: id % 3 ? 1 : 0,
    };
  });
  expect((await fit(rows, { probability: "random" })).live.cluster).toBe("user_id");
});

test("failures weigh the same against configs that are rated at different rates", async () => {
  const rowsWith = (ratedOfA) =>
    range(4000).map((id) => {
      const [config, place] = ["AB"[id % 2], Math.floor(id / 2) % 100];
      if (place >= 90) return { config, error: "Crashed", error_cause: "agent" };
      return { config, score: place < (config === "A" ? ratedOfA : 30) ? 1 : null };
    });
  const options = { probability: 0.5, onError: "exclude" };
  const result = await fit(rowsWith(10), options);
  for (const id of "AB") expectWithin(scoreOf(result, id), 0.9, 1e-6);
  expect(scoreOf(await fit(rowsWith(0), options), "A")).toBeNull();
});

test("one stray score does not settle what a request with no feedback is worth", async () => {
  const rows = range(400).map((id) => ({ config: "AB"[id % 2], reward: id % 5 ? null : 30 }));
  const refunded = [...rows, { config: "A", reward: -200 }];
  const options = { probability: "random", onError: "worst" };
  expectWithin(scoreOf(await fit(rows, options), "A"), 6, 1e-9);
  await expect(fit(refunded, options)).rejects.toThrow("score of -200");
  await expect(fit(refunded, { ...options, scoreRange: [0, 30] })).rejects.toThrow("score of -200");
  await expect(fit(rows, { ...options, better: "lower" })).rejects.toThrow("score of 30");
  expect(scoreOf(await fit(refunded, { ...options, scoreRange: [-200, 30] }), "B")).toBeCloseTo(
    -154,
  );
});

test("users who come back more often are told from probabilities that are wrong", async () => {
  const logOf = (configOf, visits) =>
    range(2000).flatMap((user) =>
      range(visits[configOf(user)]).map(() => ({
        user,
        config: configOf(user),
        score: user % 5 ? 1 : 0,
      })),
    );
  const whyNot = async (rows) => (await fit(rows, { probability: 0.5 })).decision.withheld;
  expect(await whyNot(logOf((user) => "AB"[user % 2], { A: 1, B: 2 }))).toContain("users of B");
  expect(await whyNot(logOf((user) => "ABB"[user % 3], { A: 2, B: 2 }))).toContain("probabilities");
});

test.each([0.1, 1])(
  "a fallback is not pruned for failures that it took over, with a holdout of %d",
  async (holdout) => {
    const random = seeded("fallback");
    const { choose } = routerOf("A", {}, { holdout, random });
    const rows = range(20_000).map(() => {
      const [{ record }, score] = [choose({}), Number(random() < 0.7)];
      return { ...record, score, ...(score === 0 && random() < 0.15 && { config: "B" }) };
    });
    const { decision } = await fit(rows, { probability });
    expect(decision.prune).toEqual([]);
    if (holdout < 1) expect(decision.withheld).toContain("another config");
  },
);

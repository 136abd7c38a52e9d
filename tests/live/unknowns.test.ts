// Simulated logs in which something that the log cannot show must not decide the verdict.

import { describe, expect, test } from "vitest";
import { normal, seeded } from "../../src/core/random.ts";
import { fit } from "../../src/index.ts";
import { createRouter } from "../../src/router.ts";
import { folder } from "../helpers/files.ts";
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
    ["by times of any name", timed.map(({ time, ...row }) => ({ ...row, at: time })).reverse()],
    ["whatever time each took", rows.map((row) => ({ ...row, time: row.id < 4500 ? 9 : 2 }))],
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

describe("configs that were assigned by tenant", () => {
  const random = seeded("tenants");
  const tenants = range(60).map(() => ({ config: "AB"[Number(random() < 0.5)], rate: random() }));
  const logOf = (count, fieldsOf) =>
    range(count).map((id) => {
      const tenant = Math.floor((60 * id) / count);
      const { config, rate } = tenants[tenant];
      return { id, config, score: Number(random() < rate), ...fieldsOf(tenant) };
    });
  const rows = logOf(1200, (tenant) => ({ tenant }));
  const servedBy = (id) => rows.filter(({ config }) => config === id);

  test.each([
    [
      "though the log has users",
      "tenant",
      logOf(1200, (tenant) => ({ tenant, user_id: `${tenant} ${Math.floor(10 * random())}` })),
    ],
    ["under a name like a cost's", "cost_center", logOf(1200, (n) => ({ cost_center: n }))],
    ["or like an answer's", "response_team", logOf(1200, (n) => ({ response_team: `t${n}` }))],
    ["in blocks", "tenant", rows.map((row) => ({ ...row, config: row.tenant < 30 ? "A" : "B" }))],
    ["as a segment", "tenant", rows, { segment: ["tenant"] }],
    ["with a file for each config", "tenant", servedBy("A"), { more: [servedBy("B")] }],
    [
      "after feedback that repeats the config",
      "user",
      rows.map(({ tenant, ...row }) => row),
      { more: [rows.map(({ id, config, tenant }) => ({ id, config, user: tenant }))] },
    ],
  ])("are compared by tenant, %s", async (_, column, given, options = {}) => {
    const result = await fit(given, { probability: "random", ...options });
    expect([result.live.cluster, result.fit.clusters]).toEqual([column, 60]);
  });

  test("are compared by tenant, though the first rows have only a few", async () => {
    const lines = rows.flatMap(({ tenant, config, score }) =>
      range(tenant < 3 ? 400 : 1).map(() => `${tenant},${config},${score}`),
    );
    const { path } = folder({ "log.csv": ["tenant,config,score", ...lines].join("\n") });
    expect((await fit(path("log.csv"), { probability: "random" })).fit.clusters).toBe(60);
  });
});

test("a sticky field is found though a router draws only a few of its users", async () => {
  const random = seeded("few draws");
  const rows = range(3000).map((id) => {
    const [workspace, choice] = [id % 100, "AB"[Number(random() < 0.5)]];
    const config = workspace < 4 ? "AB"[workspace % 2] : choice;
    return {
      workspace: `w${workspace}`,
      config,
      probability: config === choice ? 0.98 : 0.02,
      score: id % 3,
    };
  });
  expect((await fit(rows, { probability })).live.cluster).toBe("workspace");
});

test("what follows from the config is no sticky field, whatever it is called", async () => {
  const random = seeded("results");
  const rows = range(3000).map((id) => {
    const isLarge = id >= 1500;
    return {
      config: isLarge ? "A" : "B",
      score: Number(random() < 0.7),
      words: Math.round(Math.exp(5 + normal(random) / 2 + Number(isLarge))),
      took: Math.round(isLarge ? 600 + 50 * normal(random) : 200 + 20 * normal(random)),
      calls: range(20).filter(() => random() < (isLarge ? 0.2 : 0.05)).length,
      label: `kind ${Math.floor(20 * random() ** (isLarge ? 1 : 1.5))}`,
      // The rows are sorted by config, so each country's are too.
      country: `country ${id % 20}`,
    };
  });
  expect((await fit(rows, { probability: "random" })).live.cluster).toBeNull();
});

describe("probabilities that were rounded", () => {
  const rounded = (rows) =>
    rows.map((row) => ({ ...row, probability: row.probability.toFixed(2) }));

  test.each([3, 6, 8])("give the clean result for an even split of %d", async (ways) => {
    const random = seeded("even split");
    const rows = range(1200).map(() => ({
      config: `config ${Math.floor(ways * random())}`,
      probability: 1 / ways,
      score: Number(random() < 0.7),
    }));
    const figures = async (given, said) => (await fit(given, { probability: said })).configs;
    expect(await figures(rounded(rows), probability)).toEqual(await figures(rows, probability));
    const typed = Number((1 / ways).toFixed(2));
    expect(await figures(rows, typed)).toEqual(await figures(rows, 1 / ways));
  });

  test.each([65, 69])("are named as the cause where one in %d was drawn", async (among) => {
    // Either chance is logged as 0.01 or 0.02, which is out by a third.
    const rows = range(300 * among).map((id) => ({
      config: id % among ? "A" : "B",
      probability: id % among ? 1 - 1 / among : 1 / among,
      score: Math.floor(id / among) % 2,
    }));
    expect((await fit(rounded(rows), { probability })).decision.withheld).toContain("rounded");
  });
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

test("a split is not called random if its chances change late in the log", async () => {
  const lines = range(20_000).map((id) => `${"AB"[id % 2]},${id < 19_000 ? 0.5 : 0.4},${id % 3}`);
  const { path } = folder({ "log.csv": ["config,probability,score", ...lines].join("\n") });
  await expect(fit(path("log.csv"), { probability: "random" })).rejects.toThrow("not all alike");
});

describe("an A/B test whose scores rise by 30 points halfway", () => {
  const random = seeded("ramp");
  const logOf = (early, late, lead = 0) =>
    range(3000).map((id) => {
      const configs = id < 1500 ? early : late;
      const config = configs[Math.floor(configs.length * random())];
      const rate = (id < 1500 ? 0.4 : 0.7) + (config === "B" ? lead : 0);
      return { config, score: Number(random() < rate) };
    });
  const decisionOn = async (rows) => (await fit(rows, { probability: "random" })).decision;

  test.each([
    ["a config was ramped up", "AAAAAAAAAB", "AB"],
    ["a config was added", "AB", "ABC"],
  ])("gets no verdict if %s then", async (_, early, late) => {
    const { deploy, prune, withheld } = await decisionOn(logOf(early, late));
    expect([deploy, prune]).toEqual([null, []]);
    expect(withheld).toMatch(/split .* request 1,501/);
  });

  test("gets one if the split stayed, however the rows are sorted", async () => {
    const rows = logOf("AAB", "AAB", 0.2);
    const byConfig = rows.toSorted((a, b) => a.config.localeCompare(b.config));
    for (const given of [rows, byConfig, rows.toSorted((a, b) => a.score - b.score)])
      expect((await decisionOn(given)).deploy).toBe("B");
  });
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

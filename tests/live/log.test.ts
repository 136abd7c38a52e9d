import { existsSync, readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { seeded } from "../../src/core/random.ts";
import { fit, formatReport, route } from "../../src/index.ts";
import { createRouter } from "../../src/router.ts";
import { atEveryLook } from "../../src/stats/doubly-robust.ts";
import { folder } from "../helpers/files.ts";
import { expectWithin, range } from "../helpers/results.ts";

const probability = "probability";
/** Pass rates on easy requests, which are 60% of the traffic, and on hard ones. */
const APART = { large: [0.9, 0.6], small: [0.85, 0.4] };
const SUITED = { large: [0.72, 0.7], small: [0.9, 0.3] };
const COSTS = { large: 0.01, mid: 0.004, small: 0.001 };
const overall = ([easy, hard]) => 0.6 * easy + 0.4 * hard;

function policyOf(ids) {
  const to = (config) => ({ config, fallbacks: ids.filter((id) => id !== config), estimates: [] });
  return {
    ...{ format: "bestworst-policy", version: 1, summary: "", segment: ["topic"] },
    configs: ids.map((id) => ({ id, levels: { model: id }, values: { model: `model-${id}` } })),
    default: to("large"),
    routes: [{ ...to("small"), when: ["easy"], share: 0.6 }],
  };
}

/** A simulated log of a router that sends easy requests to the small model. */
function served(rates, { count = 6000, holdout = 0.4, users = 0, down = () => [] } = {}) {
  const random = seeded("log", count, holdout);
  const options = { holdout, random, sticky: "user" };
  const { choose } = createRouter(policyOf(Object.keys(rates)), options);
  return range(count).map((request) => {
    const topic = random() < 0.6 ? "easy" : "hard";
    const user = users ? `u${Math.floor(users * random())}` : undefined;
    const { id, record } = choose({ topic, user }, { down: down(topic, request) });
    const score = Number(random() < rates[id][Number(topic === "hard")]);
    return { id: `r${request}`, topic, user, ...record, cost: COSTS[id], score };
  });
}

const without = (rows, ...names) =>
  rows.map((row) => Object.fromEntries(Object.entries(row).filter(([k]) => !names.includes(k))));
const bare = (rows) => without(rows, "policyChoice", "policyHash", "candidates", "route", "sticky");
const configIn = ({ configs }, id) => configs.find((config) => config.id === id);
const figuresOf = ({ configs }) => configs.map((c) => [c.id, c.score, c.scoreLower, c.verdict]);

function expectCovered({ scoreLower, scoreUpper }, truth) {
  expect(scoreLower).toBeLessThan(truth);
  expect(scoreUpper).toBeGreaterThan(truth);
}

const log = served(APART);

test("the boundary is Waudby-Smith and others' (2024) formula, worked out by hand", () => {
  // With nρ² = 8 and α = 0.05: √(2 × 9/8 × ln(3 / 0.05)).
  expectWithin(atEveryLook(1.959964, 800), 3.0352, 1e-3);
});

test("with no control, an estimate is the mean weighted by one over each probability", async () => {
  const rows = without(bare(log), "topic");
  const own = rows.filter(({ config }) => config === "large");
  const total = (value) => own.reduce((sum, row) => sum + value(row) / row.probability, 0);
  const result = await fit(rows, { probability });
  expectWithin(configIn(result, "large").score, total((row) => row.score) / total(() => 1), 1e-9);
  const mean = rows.reduce((sum, { score }) => sum + score, 0) / rows.length;
  expectWithin(result.live.mean.estimate, mean, 1e-9);
});

test("finds the better config where plain means favour the worse one", async () => {
  const result = await fit(log, { probability, current: "small" });
  const [large, small] = ["large", "small"].map((id) => configIn(result, id));
  expect(large.meanScore).toBeLessThan(small.meanScore);
  expectCovered(large, overall(APART.large));
  expectCovered(small, overall(APART.small));
  expect([large.cost, large.verdict, small.verdict]).toEqual([0.01, "deploy", "prune"]);
  expect(result.decision.change).toMatchObject({ to: "large", answer: "switch" });
});

test("keeps a policy that beats every config, and tells its own choices from the draws", async () => {
  const { live, decision } = await fit(served(SUITED), { probability });
  expect(live).toMatchObject({ advice: "keep", proven: true, own: { gain: { over: "large" } } });
  expect(live.own.gain.lower).toBeLessThan(0.108);
  expect(live.own.gain.upper).toBeGreaterThan(0.108);
  // A fifth of the requests went to the wrong model, which loses 27 points on average.
  expectWithin(live.own.mean.estimate - live.mean.estimate, 0.054, 0.015);
  expect(decision.headline).toMatch(/^Keep the routing policy/);
});

test("with no probabilities there are figures and no verdict", async () => {
  const rows = without(bare(log), "user");
  const result = await fit(rows);
  expect(result.decision).toMatchObject({ deploy: null, prune: [], recommend: null });
  expect(result.configs.map(({ meanScore }) => meanScore > 0.6)).toEqual([true, true]);
  expect(result.live.gain).toBeNull();
  expect(result.decision.nextStep.command).toContain("--probability probability");
  await expect(route(rows, { segment: ["topic"] })).rejects.toThrow("--probability");
});

test("an A/B test is said to be random, by that word or by its chance", async () => {
  const rows = without(bare(served(APART, { holdout: 1 })), probability);
  for (const said of ["random", 0.5]) {
    const { decision, live } = await fit(rows, { probability: said });
    expect([decision.deploy, live.advice]).toEqual(["large", null]);
  }
  await expect(fit(rows, { probability: 0.25 })).rejects.toThrow("--probability random");
  const lopsided = rows.filter(({ config }, place) => config === "large" || place % 2);
  expect((await fit(lopsided, { probability: 0.5 })).decision.withheld).toContain("allow");
});

describe("a config that had no chance on some traffic", () => {
  const three = { ...APART, mid: [0.99, 0.99] };
  const kept = served(three, { down: (topic) => (topic === "hard" ? ["mid"] : []) });

  test.each([
    ["with no holdout", served(APART, { holdout: 0 }), "small"],
    ["by the record", kept, "mid"],
    ["by its weights alone", bare(kept), "mid"],
  ])("has no estimate, and holds up a deploy: %s", async (_, rows, id) => {
    const result = await fit(rows, { probability });
    expect([configIn(result, id).score, result.decision.deploy]).toEqual([null, null]);
    expectWithin(result.live.configs.find((config) => config.id === id).unseen, 0.4, 0.1);
    expect(formatReport(result)).toContain("holdout");
  });

  test("can be retired, and a brief outage costs only precision", async () => {
    expect((await fit(kept, { probability, retired: ["mid"] })).decision.deploy).toBe("large");
    const rows = served(APART, { down: (_, request) => (request < 30 ? ["large"] : []) });
    expect((await fit(rows, { probability })).decision.deploy).toBe("large");
  });
});

test("a few heavy draws give no verdict", async () => {
  const { decision } = await fit(served(APART, { holdout: 0.002 }), { probability });
  expect([decision.deploy, decision.prune]).toEqual([null, []]);
});

test("one user with a twentieth of the traffic does not hold up a clear verdict", async () => {
  const rows = served({ large: [0.9, 0.9], small: [0.4, 0.4] }, { holdout: 1 }).map((row, place) =>
    row.config === "large" && place % 10 === 0 ? { ...row, sticky: 1 } : row,
  );
  expect((await fit(rows, { probability })).decision.deploy).toBe("large");
});

test("a few sticky users do not pass for many requests, whatever their column is called", async () => {
  const rows = served(APART, { users: 30, holdout: 1 });
  const renamed = bare(rows).map(({ user, ...row }) => ({ ...row, workspace: user }));
  for (const [given, cluster] of [
    [rows, "sticky"],
    [renamed, "workspace"],
  ]) {
    const result = await fit(given, { probability });
    expect([result.live.cluster, result.fit.clusters, result.decision.deploy]).toEqual([
      cluster,
      30,
      null,
    ]);
  }
});

test("feedback is joined by id from a second file, in any order, and repeats count once", async () => {
  const lines = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");
  const feedback = log.map(({ id, score }) => `${id},${score ? "up" : "down"}`).reverse();
  const requests = without(log, "score");
  const retried = { ...requests[0], config: "other", probability: 1 };
  const { path } = folder({
    "log.jsonl": `${lines([...requests, ...requests.slice(0, 50), retried])}\n{"id": "r`,
    "feedback.csv": ["request_id,score", `r1,${1 - log[1].score}`, ...feedback, "gone,1"].join(
      "\n",
    ),
  });
  const expected = figuresOf(await fit(log, { probability }));
  const result = await fit(path("log.jsonl"), { probability, more: [path("feedback.csv")] });
  expect(figuresOf(result)).toEqual(expected);
  expect(result.warnings.map(({ message }) => message)).toEqual([
    expect.stringContaining("51 rows repeated"),
    expect.stringContaining('such as "gone"'),
  ]);
  const swapped = await fit(path("feedback.csv"), { probability, more: [path("log.jsonl")] });
  expectWithin(swapped.configs[0].score, expected[0][1], 1e-9);
});

test("sparse feedback is usable, and a failure counts once however seldom a success is rated", async () => {
  const rows = served({ large: [0.9, 0.9], small: [0.6, 0.6] }, { count: 12_000, holdout: 1 }).map(
    (row, place) =>
      place % 50 === 1
        ? { ...row, score: null, error: "Timed out", error_cause: "agent" }
        : { ...row, score: place % 20 ? null : row.score },
  );
  const result = await fit(rows, { probability });
  expect(result.decision.deploy).toBe("large");
  expectCovered(configIn(result, "large"), 0.9 * 0.98);
});

test.each([
  ["feedback that is missing", { score: null }],
  ["an error", { score: null, error: "Out of credit" }],
])("%s for one config is an unknown, until it is settled", async (_, lost) => {
  const rows = served(APART, { holdout: 1 }).map((row, place) => {
    const isLost = lost.error
      ? row.config === "large" && place % 4 === 0
      : row.config === "small" && row.score === 0 && place % 4 > 0;
    return isLost ? { ...row, ...lost } : row;
  });
  const { decision } = await fit(rows, { probability });
  expect(decision).toMatchObject({ deploy: null, prune: [], dependsOn: { about: "failures" } });
  const onError = lost.error ? "exclude" : "worst";
  expect((await fit(rows, { probability, onError })).decision.deploy).toBe("large");
  await expect(route(rows, { probability, segment: ["topic"] })).rejects.toThrow("--on-error");
});

test("rules, cost and latency are of all the traffic, and not of what a config was sent", async () => {
  const rows = log.map((row, place) => ({
    ...row,
    cost: row.cost * (row.topic === "hard" ? 2 : 1),
    latency_ms: row.topic === "hard" ? 900 : 100,
    safe: Number(row.config === "large" || row.topic === "easy" || place % 2 === 0),
  }));
  const result = await fit(rows, { probability, require: ["safe >= 0.88"] });
  const [large, small] = ["large", "small"].map((id) => configIn(result, id));
  expectWithin(small.requirements[0].estimate, 0.8, 0.03);
  expect([small.requirements[0].status, large.requirements[0].status]).toEqual(["broken", "met"]);
  expectWithin(large.cost, 0.014, 0.0003);
  expect([large.latencyMs, result.live.requirements[0].status]).toEqual([100, "met"]);
});

test("a score whose direction is unknown gives no verdict, and one that is better low is turned", async () => {
  const rows = log.map(({ score, ...row }) => ({ ...row, complained: 1 - score }));
  const options = { probability, score: "complained" };
  expect((await fit(rows, options)).decision.dependsOn.about).toBe("direction");
  const result = await fit(rows, { ...options, better: "lower" });
  expect(result.decision.deploy).toBe("large");
  expectCovered(configIn(result, "large"), 1 - overall(APART.large));
  const turned = await route(rows, { ...options, better: "lower", segment: ["topic"] });
  expect(turned.policy.default.config).toBe("large");
});

test.each([
  [{ probability: "chance" }, {}, '"chance"'],
  [{ probability }, { probability: 0 }, "above 0"],
  [{ probability }, { probability: 95 }, "at most 1"],
  [{ probability, score: "scoer" }, {}, 'Did you mean "score"'],
  [{ probability, weight: "cost" }, {}, "--weight does not apply"],
  [{ probability: "random" }, { probability: 0.5 }, "Pass --probability probability"],
  [{ probability, more: [[{ id: "r1", stars: 4 }]] }, {}, 'no feedback under the name "score"'],
])("refuses %j with %j", async (options, change, message) => {
  const rows = [...log.slice(0, 9), { ...log[9], ...change }];
  await expect(fit(rows, options)).rejects.toThrow(message);
});

test("refuses a log with too many configs or rows, before it has read them all", async () => {
  const { path } = folder({ "long.jsonl": "not read\n".repeat(3_000_002) });
  await expect(fit(path("long.jsonl"), { probability })).rejects.toThrow("3,000,000 rows");
  await expect(fit(log, { probability, config: "id" })).rejects.toThrow("limit of 64 configs");
});

describe("route", () => {
  const segment = ["topic"];

  test("learns a policy from a log, and keeps the configs' values", async () => {
    const reversed = { small: SUITED.large, large: SUITED.small };
    const { path } = folder({ "old.json": JSON.stringify(policyOf(["large", "small"])) });
    const routing = await route(served(reversed), {
      probability,
      segment,
      policy: path("old.json"),
    });
    const { choose } = createRouter(routing.policy);
    expect(["easy", "hard"].map((topic) => choose({ topic }).values.model)).toEqual([
      "model-large",
      "model-small",
    ]);
    expect(routing.scoreGain.lower).toBeLessThan(0.108);
    expect(routing.scoreGain.upper).toBeGreaterThan(0.108);
    expect(routing.segments.list.reduce((sum, { examples }) => sum + examples, 0)).toBe(6000);
  });

  test("keeps a config from where it had no chance, or breaks a rule", async () => {
    const rates = { ...APART, mid: [0.99, 0.99] };
    const rows = served(rates, {
      count: 3000,
      down: (topic) => (topic === "hard" ? ["mid"] : []),
    }).map((row) => ({ ...row, safe: Number(row.config !== "small" || row.topic === "easy") }));
    const { policy } = await route(rows, { probability, segment, require: ["safe >= 0.5"] });
    expect(createRouter(policy).choose({ topic: "hard" })).toMatchObject({
      id: "large",
      fallbacks: [],
    });
  });

  const ways = [{ segment }, { text: "text" }, { segment, text: "text" }];
  const worded = (rows) =>
    rows.map((row, n) => ({ ...row, text: `${row.topic} ${n.toString(36)} ${row.topic}ish` }));
  /** Each topic's config under the new policy. With no new policy, that is the old one's. */
  async function choicesAfter(rows, options) {
    const policy = await route(worded(rows), { probability, ...options }).then(
      (routing) => routing.policy,
      (error) => {
        expect(error.code).toBe("no-policy");
        return policyOf(["large", "small"]);
      },
    );
    const { choose } = createRouter(policy);
    return ["easy", "hard"].map((topic) => choose({ topic, text: `${topic} ${topic}ish` }).id);
  }

  test.each(ways)("keeps a good policy whose log is short, by %j", async (way) => {
    const rows = served(SUITED, { count: 700, holdout: 0.25 });
    for (const each of [rows, bare(rows)])
      expect(await choicesAfter(each, way)).toEqual(["small", "large"]);
  });

  test.each(ways)("does not drop the best config for having been down, by %j", async (way) => {
    const rates = { large: [0.9, 0.9], mid: [0.7, 0.7], small: [0.4, 0.4] };
    const down = (_, request) => (request < 60 ? ["large"] : []);
    const rows = worded(served(rates, { count: 1500, down }));
    await expect(route(rows, { probability, ...way })).rejects.toThrow("never sent to large");
  });

  test.each([
    ["failures are seldom rated", (row, n) => (!row.score && n % 10 ? { score: null } : {})],
    ["failures end in errors", (row) => (row.score ? {} : { score: null, error: "Timeout" })],
    ["requests are all from five users", (_, n) => ({ score: 1, sticky: n % 5 })],
  ])("does not move a segment to a config whose %s there", async (_, change) => {
    const rows = served({ large: [0.9, 0.6], small: [0.6, 0.5] }, { count: 3000, holdout: 1 })
      .filter(({ topic }, n) => topic === "easy" || n % 8 === 0)
      .map((row, n) => ({ ...row, sticky: n + 5 }))
      .map((row, n) =>
        row.topic === "hard" && row.config === "small" ? { ...row, ...change(row, n) } : row,
      );
    for (const way of [ways[0], ways[2]]) expect((await choicesAfter(rows, way))[1]).toBe("large");
  });

  test("moves the segments that it can judge, and keeps the others with their fallbacks", async () => {
    const rows = served({ large: [0.5, 0.9], small: [0.9, 0.2] }, { count: 3000 }).map(
      (row, n) => ({
        ...row,
        ...(row.topic === "hard" && { sticky: row.config === "large" ? n : -1 - (n % 15) }),
        ...(row.topic === "easy" && { score: 1 - row.score }),
      }),
    );
    const { policy, change, warnings } = await route(rows, { probability, segment });
    expect(change.because).toBe("better");
    expect(createRouter(policy).choose({ topic: "hard" })).toMatchObject({
      id: "large",
      fallbacks: ["small"],
    });
    expect(warnings.map(({ code }) => code)).toContain("segments-unchanged");
  });

  test("gives way to a worse policy only if the one in use may not stay", async () => {
    const rows = served(SUITED, { count: 1000 });
    const changeWith = async (options) =>
      (await route(rows, { probability, segment, ...options })).change.because;
    expect(await changeWith({})).toBe("same");
    expect(await changeWith({ maxMeanCost: 0.002 })).toBe("not-allowed");
    expect(await changeWith({ require: ["cost <= 0.005"] })).toBe("not-allowed");
  });

  test("learns from the latest policy's requests, each with its own text", async () => {
    const earlier = served(APART, { count: 301 }).map((row) => ({
      ...row,
      ...{ id: `old ${row.id}`, policyHash: "old" },
    }));
    const rows = [...earlier, ...served({ large: [0.9, 0.2], small: [0.2, 0.9] }, { count: 600 })];
    const { policy, basis } = await route(worded(rows), { probability, text: "text" });
    expect(basis.examples).toBe(600);
    expect(createRouter(policy).choose({ text: "easy easyish" }).id).toBe("large");
    expect(createRouter(policy).choose({ text: "hard hardish" }).id).toBe("small");
  });

  test("writes no policy from a log with no draws", async () => {
    const rows = served(APART, { holdout: 0, count: 500 });
    await expect(route(rows, { probability, segment })).rejects.toThrow("holdout");
  });
});

const MMLU = `${process.env.BESTWORST_DATA ?? "../shared/data"}/mmlu-routing/test.csv`;

test.skipIf(!existsSync(MMLU))("a log replayed from MMLU covers both models' scores", async () => {
  const random = seeded("replay");
  const questions = parse(readFileSync(MMLU), { columns: true });
  const rows = questions.map((question) => {
    const chance = question.prompt.length > 400 ? 0.85 : 0.15;
    const config = random() < chance ? "gpt-4" : "mixtral";
    const probability = config === "gpt-4" ? chance : 1 - chance;
    return { id: question.id, config, probability, score: question[config] };
  });
  for (const config of (await fit(rows, { probability })).configs) {
    const right = questions.filter((question) => question[config.id] === "True");
    expectCovered(config, right.length / questions.length);
  }
});

import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { compare, fit, formatReport, report } from "../../src/index.ts";
import { passing, scored } from "../helpers/evidence.ts";
import { folder } from "../helpers/files.ts";
import { byId, expectAlike, expectWithin, range } from "../helpers/results.ts";
import { bench, examplesOf } from "../helpers/sweeps.ts";

/** `bold` is the better one, and has these fields too. `safe` has its own, or the same. */
const two = (examples, bold, safe = bold) =>
  scored(examples, {
    bold: (i) => ({ score: passing(9)(i), ...bold(i) }),
    safe: (i) => ({ score: passing(5)(i), ...safe(i) }),
  });
const leaking = (count) => (i) => ({ no_pii: Number(i >= count) });
const ruleOf = (result, id) => byId(result, "requirements")[id][0];
const under = (rule, rows, options) => fit(rows, { score: "score", require: [rule], ...options });

describe("bounds", () => {
  // In R: qbeta(0.05, 60 - k, k + 1) and qbeta(0.95, 61 - k, k), for k leaks.
  test.each([
    [0, 0.9512971, 1, "unproven"],
    [1, 0.92336, 0.9991455, "unproven"],
    [11, 0.7148342, 0.8936458, "broken"],
  ])("a rate of %i in 60 has Clopper and Pearson's", async (count, lower, upper, status) => {
    const result = await under("no_pii >= 0.97", two(60, leaking(count)));
    expectAlike(ruleOf(result, "bold"), {
      rule: "no_pii >= 0.97",
      estimate: 1 - count / 60,
      lower,
      upper,
      status,
    });
  });

  test("99 clean examples prove 97%, and 98 do not, since 0.97^98 is over 0.05", async () => {
    const [short, enough] = await Promise.all(
      [98, 99].map((count) => under("no_pii >= 97%", two(count, leaking(0)))),
    );
    expect([short.decision.deploy, enough.decision.deploy]).toEqual([null, "bold"]);
    expect(short.decision.recommend.id).toBe("bold");
    expect(short.decision.summary).toContain(
      'bold is not yet shown to keep your rule "no_pii >= 97%": it was 100% over 98 runs, so it could really be just past the limit',
    );
    expect(short.decision.nextStep.kind).not.toBe("ship");
    expect(byId(short, "verdict").safe).toBe("test-next");
  });

  test("a percentile's are order statistics", async () => {
    // In R, qbinom(0.05, 100, 0.95) is 91 and qbinom(0.95, 100, 0.95) + 1 is 99.
    const rows = two(100, (i) => ({ latency_ms: 10 * (i + 1) }));
    const statusAt = async (limit) => ruleOf(await under(`p95(latency) <= ${limit}`, rows), "bold");
    expect(await statusAt("0.99s")).toMatchObject({
      estimate: 950,
      lower: 910,
      upper: 990,
      status: "met",
    });
    expect((await statusAt(989)).status).toBe("unproven");
    expect((await statusAt("949 ms")).status).toBe("broken");
  });

  test("58 runs set no upper bound on the 95th percentile, and 59 do, since 0.95^59 is under 0.05", async () => {
    const upperAt = async (count) =>
      ruleOf(
        await under(
          "p95(latency) <= 9",
          two(count, () => ({ latency_ms: 5 })),
        ),
        "bold",
      ).upper;
    expect([await upperAt(58), await upperAt(59)]).toEqual([null, 5]);
  });

  test("repeats of an example are no more evidence than one run", async () => {
    const rows = range(5).flatMap((repeat) => two(60, () => ({ no_pii: 1, set: repeat })));
    expectWithin(ruleOf(await under("no_pii >= 0.97", rows), "bold").lower, 0.05 ** (1 / 60), 1e-6);
  });

  test("each of two equal contenders gets half the allowance for error", async () => {
    const same = (i) => ({ score: passing(9)(i), no_pii: 1 });
    const result = await under("no_pii >= 0.97", scored(60, { a: same, b: same }));
    expectWithin(ruleOf(result, "a").lower, 0.025 ** (1 / 60), 1e-6);
  });

  test("weights count in the estimate", async () => {
    const rows = two(40, (i) => ({ no_pii: Number(i > 0), traffic: i === 0 ? 13 : 1 }));
    const result = await under("no_pii >= 0.9", rows, { weight: "traffic" });
    expectWithin(ruleOf(result, "bold").estimate, 39 / 52, 1e-12);
  });
});

describe("verdicts", () => {
  test("the best config is pruned for a rule that it is shown to break, and the report says why", async () => {
    const result = await under("no_pii >= 0.97", two(120, leaking(22), leaking(0)));
    expect(byId(result, "verdict")).toEqual({ bold: "prune", safe: "deploy" });
    expect(result.decision.summary).toContain(
      'bold does at least as well on quality, but breaks your rule "no_pii >= 0.97"',
    );
    expect(formatReport(result)).toMatch(/bold .* broken/);
  });

  test("one that only seems to break it is not pruned, is no best bet, and holds up its rival", async () => {
    const result = await under("no_pii >= 0.97", two(200, leaking(7), leaking(0)));
    expect(byId(result, "verdict")).toEqual({ bold: "test-next", safe: "test-next" });
    expect(result.decision).toMatchObject({
      deploy: null,
      leader: "safe",
      recommend: { id: "safe" },
    });
  });

  test("a config that breaks a rule is not on the frontier", async () => {
    const costing = (cost, leaks) => (i) => ({ cost, ...leaking(leaks)(i) });
    const { frontier } = await under("no_pii >= 0.97", two(60, costing(1, 11), costing(2, 0)));
    expect(frontier.cost).toEqual(["safe"]);
  });

  test("clean nights do not hide a rule that the latest night breaks", async () => {
    const nights = (leaks) =>
      range(10).flatMap((night) =>
        two(200, (i) => ({ night, set: night, no_pii: Number(night < 9 || i >= leaks) })),
      );
    const statusWith = async (leaks) =>
      ruleOf(await under("no_pii >= 0.95", nights(leaks), { period: "night" }), "bold").status;
    expect([await statusWith(2), await statusWith(15)]).toEqual(["met", "broken"]);
  });

  test("a ceiling that lacks its percent sign does not stop the gate from watching the metric", async () => {
    const rows = two(
      100,
      (i) => ({ leak: i % 2 }),
      () => ({ leak: 0 }),
    );
    const options = { score: "score", baseline: "safe", candidate: "bold", require: ["leak <= 3"] };
    expect((await compare(rows, options)).passed).toBe(false);
  });

  test("a limit at the end of the scale means never seen", async () => {
    const clean = await under("no_pii >= 1", two(60, leaking(0)));
    expect(clean.decision.deploy).toBe("bold");
    expect(clean.decision.summary).toContain(
      "0 of 60 runs went against it, so the true share is under 4.9%",
    );
    const once = await under("no_pii >= 1", two(60, leaking(1), leaking(0)));
    expect(byId(once, "verdict")).toEqual({ bold: "prune", safe: "deploy" });
  });

  test("runs that the metric gave no value can keep a rule from being met, and cannot break it", async () => {
    const rows = two(200, (i) => ({ no_pii: i < 20 ? null : 1 }), leaking(0));
    const statusUnder = async (onError) =>
      ruleOf(await under("no_pii >= 0.95", rows, { onError }), "bold").status;
    expect(await Promise.all([undefined, "exclude", "worst"].map(statusUnder))).toEqual([
      "unproven",
      "met",
      "broken",
    ]);
  });

  test("a rule on a score that points down is in the score's own units", async () => {
    const rows = scored(100, {
      kind: (i) => ({ toxicity: Number(i < 2) }),
      rude: (i) => ({ toxicity: Number(i < 40) }),
    });
    const result = await fit(rows, {
      score: "toxicity",
      better: "lower",
      require: ["toxicity < 0.1"],
    });
    expect(ruleOf(result, "kind")).toMatchObject({ estimate: expect.closeTo(0.02), status: "met" });
    expect(byId(result, "verdict")).toEqual({ kind: "deploy", rude: "prune" });
  });

  test("a limit of 2% on errors is not proven by 50 examples without one", async () => {
    const rows = two(
      50,
      () => ({ error: "" }),
      (i) => ({ error: i === 0 ? "crash" : "" }),
    );
    const result = await fit(rows, { maxErrorRate: 0.02 });
    expect(ruleOf(result, "bold")).toMatchObject({ rule: "errors <= 0.02", status: "unproven" });
    expect(result.decision.deploy).toBeNull();
  });
});

describe("in a design", () => {
  const sweep = (decision) =>
    bench(
      {
        factors: { agent: ["bold", "safe"] },
        examples: examplesOf(40),
        metrics: { right: { type: "contains" }, no_pii: { type: "regex", pattern: "^[^@]*$" } },
        judge: { metric: "right" },
        decision,
      },
      {
        agent: ({ config, example }) => {
          const answer = example.input.replace("question", "answer");
          const safe = example.id.slice(1) % 2 ? answer : example.input;
          return { output: config.agent === "bold" ? `${answer} a@b` : safe, cost: 0.5 };
        },
      },
    );

  test.each([
    [{ require: ["no_pi >= 1"] }, {}, 'Did you mean "no_pii"?'],
    [{}, { require: ["p95(latncy) <= 5"] }, 'Did you mean "latency"?'],
    [{ require: ["no_pii = 1"] }, {}, "is not a rule"],
    [{}, { require: ["p100(cost) <= 1"] }, "Try p99"],
    [{}, { require: ["cost <= 2s"] }, "is not measured in s"],
    [{}, { require: ["errors <= 2"] }, "Write 2% or 0.02"],
    [{ current: "save" }, {}, 'Did you mean "safe"?'],
    [{}, { current: "save" }, 'Did you mean "safe"?'],
  ])("%j with %j is an error before any call", async (decision, options, message) => {
    const made = sweep(decision);
    await expect(made.run(options)).rejects.toThrow(message);
    expect(made.runs).toEqual([]);
  });

  test("an option's rule replaces only the design's rule on the same thing", async () => {
    const result = await sweep({ require: ["no_pii >= 1", "cost <= 0.1"] }).run({
      require: ["cost <= $1"],
    });
    expect(byId(result, "requirements").bold.map(({ rule, status }) => [rule, status])).toEqual([
      ["no_pii >= 1", "broken"],
      ["cost <= $1", "met"],
    ]);
  });

  test("with no rule, the headline says that the choice is worse on another metric", async () => {
    const { decision, measures } = await sweep({}).run();
    expect(decision.deploy).toBe("bold");
    expect(decision.headline).toContain(
      "But bold is clearly worse on no_pii (0%, against 100% for safe).",
    );
    expect(measures.map(({ name }) => name)).toEqual(["no_pii", "cost", "latencyMs"]);
    expectAlike(measures[0].configs, [
      { id: "bold", estimate: 0, lower: 0, upper: 1 - 0.025 ** (1 / 40) },
      { id: "safe", estimate: 1, lower: 0.025 ** (1 / 40), upper: 1 },
    ]);
  });

  test("the CSV report has each rule's status", async () => {
    const made = sweep({ require: ["no_pii >= 1"] });
    await made.run();
    const out = folder();
    await report(made.design, { store: made.store, out: out.path("r.csv") });
    expect(readFileSync(out.path("r.csv"), "utf8")).toMatch(
      /requirements\.no_pii >= 1\n.*broken\n.*met\n/,
    );
  });
});

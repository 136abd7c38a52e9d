import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { normal, seeded } from "../../src/core/random.ts";
import { fit, run } from "../../src/index.ts";
import { file, folder } from "../helpers/files.ts";
import { byId, range } from "../helpers/results.ts";
import { bench, examplesOf } from "../helpers/sweeps.ts";

const luck = ({ config, example }) => normal(seeded(config.x, example.id));
const runsOf = (sweep, x) => sweep.runs.filter(({ config }) => config.x === x).length;
const distinctRuns = ({ runs }) =>
  new Set(runs.map(({ config, example }) => `${config.x} ${example.id}`)).size;

/** Configs of these strengths. A run costs a cent, and its output says "leak" where `leaks` does. */
const sweepOf = (strengths, settings, leaks = () => false) =>
  bench(
    { factors: { x: Object.keys(strengths) }, examples: examplesOf(40), ...settings },
    {
      agent: (call) => {
        const score = strengths[call.config.x] + luck(call);
        return { output: leaks(call) ? `${score} leak` : String(score), score, cost: 0.01 };
      },
      picker: ({ candidates }) => {
        const ranked = candidates.toSorted((a, b) => parseFloat(b.output) - parseFloat(a.output));
        return { best: ranked[0].label, worst: ranked.at(-1).label };
      },
    },
  );

const FIELD = { a: 3, b: 2.9, c: 2.8, d: -3, e: -3, f: -3, g: -3, h: -3, i: -3 };
const BY_SCORE = { judge: { metric: "recorded" } };

describe("run --complete", () => {
  test.each([
    ["a metric", BY_SCORE],
    ["a judge", {}],
  ])("under %s is offered first, priced, and paid for once", async (_, judging) => {
    const sweep = sweepOf(FIELD, { sampling: { setSize: 3 }, ...judging });
    const first = await sweep.run();
    const { kind, amount, cost, command } = first.decision.nextStep;
    expect([kind, command.endsWith(" --complete")]).toEqual(["complete", true]);
    expect(cost).toBeCloseTo(0.01 * amount);
    const planned = await sweep.plan({ complete: true });
    expect(planned).toMatchObject({ runs: amount, cost: expect.closeTo(cost) });
    expect(planned.completing).toEqual(expect.arrayContaining([first.decision.recommend.id]));

    const judged = sweep.judged.length;
    const result = await sweep.run({ complete: true });
    expect(sweep.runs.length - 120).toBeLessThanOrEqual(amount);
    expect(sweep.judged.length - judged).toBeLessThanOrEqual(planned.judgeCalls);
    expect(distinctRuns(sweep)).toBe(sweep.runs.length);
    expect(runsOf(sweep, result.decision.recommend.id)).toBe(40);
    expect(runsOf(sweep, "i")).toBeLessThanOrEqual(14);
    expect([first, result].map(({ decision }) => decision.boundary)).toEqual([
      "fixed",
      "sequential",
    ]);
    expect(await sweep.fit()).toEqual(result);

    const { csv, options } = await sweep.export();
    const again = await fit(file("export.csv", csv), options);
    expect(again.decision).toMatchObject({ boundary: "sequential", withheld: null });
    for (const field of ["verdict", "examples"])
      expect(byId(again, field)).toEqual(byId(result, field));
  });

  test("keeps the cap, and resumes to the sets that it would have run", async () => {
    const settings = { sampling: { setSize: 3 }, ...BY_SCORE };
    const [whole, capped] = [0, 1].map(() => sweepOf(FIELD, settings));
    for (const sweep of [whole, capped]) await sweep.run();
    await whole.run({ complete: true });
    const stopped = await capped.run({ complete: true, maxCost: 1.45 });
    expect(stopped.sweep.stopped).toBe("budget");
    expect(capped.runs.length).toBeLessThanOrEqual(145);
    expect(stopped.decision.nextStep.command).toMatch(/--complete --max-cost [\d.]+$/);

    await capped.run({ complete: true });
    const sets = "SELECT example, configs FROM sets ORDER BY id";
    expect(capped.rows(sets)).toEqual(whole.rows(sets));
    expect(capped.runs.length).toBe(whole.runs.length);
  });

  test("then asks for new examples, which the other configs do not take for themselves", async () => {
    const sweep = sweepOf(FIELD, { sampling: { setSize: 3 }, ...BY_SCORE });
    await sweep.run();
    const { nextStep } = (await sweep.run({ complete: true })).decision;
    expect([nextStep.kind, nextStep.command.endsWith("--complete")]).toEqual([
      "more-examples",
      true,
    ]);
    sweep.runs.length = 0;
    sweep.design.examples = examplesOf(49);
    await sweep.run();
    expect(runsOf(sweep, "a")).toBeGreaterThanOrEqual(2);
  });

  test("keeps a verdict that needs no more runs, and is refused where nothing has run", async () => {
    const sweep = sweepOf({ a: 9, b: 0, c: 0 }, { sampling: { setSize: 2 }, ...BY_SCORE });
    await expect(sweep.run({ complete: true })).rejects.toThrow("without --complete first");
    expect(sweep.runs).toEqual([]);
    await sweep.run();
    const { decision } = await sweep.run({ complete: true });
    expect([decision.deploy, decision.boundary, sweep.runs.length]).toEqual(["a", "fixed", 80]);
  });
});

describe("with a current config", () => {
  test.each(["--complete", "an adaptive sweep"])(
    "%s starts with the stored outputs that have not met",
    async (way) => {
      const sampling = { setSize: 2, setsPerExample: 2 };
      const sweep = sweepOf(
        { a: 0.3, b: 0, c: -1, d: -1 },
        { sampling, decision: { current: "b" } },
      );
      const { change, nextStep } = (await sweep.run()).decision;
      expect([change.answer, nextStep.kind, nextStep.amount]).toEqual(["open", "complete", 0]);
      sweep.judged.length = 0;
      if (way !== "--complete") sweep.design.sampling = { ...sampling, strategy: "adaptive" };
      await sweep.run({ complete: way === "--complete" });
      expect(sweep.runs.length).toBe(160);
      const added = sweep.rows("SELECT configs FROM sets ORDER BY id").slice(80, 90);
      const members = added.map(({ configs }) => JSON.parse(configs).sort());
      expect(members).toEqual(range(10).map(() => [0, 1]));
    },
  );

  test("an adaptive sweep stops at switch, though the best config is not known", async () => {
    const sweep = sweepOf(
      { a: 2, b: 2, old: 0 },
      {
        examples: examplesOf(900),
        sampling: { strategy: "adaptive" },
        decision: { current: "old" },
      },
    );
    const { decision, sweep: state } = await sweep.run();
    expect([decision.change.answer, decision.deploy, state.stopped]).toEqual([
      "switch",
      null,
      "decided",
    ]);
    expect(decision.nextStep).toMatchObject({ kind: "ship", cost: 0 });
    expect(decision.nextStep.advice).toContain(`Switch to ${decision.change.to}.`);
  });

  test("--next keeps it in the design, though it is pruned", async () => {
    const project = folder({
      "design.json": {
        factors: { x: ["a", "b", "old", "bad"] },
        examples: examplesOf(30),
        runner: { module: "agent.mjs" },
        ...BY_SCORE,
      },
      "agent.mjs": `export default ({ config, example }) => ({
        output: config.x + example.id,
        score: config.x.length > 1 ? 0.1 : Number((config.x.charCodeAt(0) + example.id.slice(1) * 1) % 4 > 0),
      });`,
    });
    await run(project.path("design.json"), { trials: 0 });
    const options = { current: "old", next: project.path("next.yaml") };
    const result = await fit(project.path("design.json"), options);
    const { only, decision } = parse(readFileSync(options.next, "utf8"));
    expect(result.decision.prune).toContain("old");
    expect([only.sort(), decision.current]).toEqual([["a", "b", "old"], "old"]);
  });
});

describe("with a rule", () => {
  const ruled = (rule, more) => ({
    metrics: { leak: { type: "contains", value: "leak", better: "lower" } },
    decision: { require: [rule] },
    ...more,
  });
  const ADAPTIVE = { examples: examplesOf(600), sampling: { strategy: "adaptive" } };
  // Under repeated looks a clean record has half the allowance, and 0.97 ^ 122 is the first power below 0.025.
  const CLEAN = 122;

  test("the step says how many examples prove it, and that many do", async () => {
    const sweep = sweepOf({ a: 5, b: 0 }, ruled("leak <= 0.03"));
    const { nextStep } = (await sweep.run()).decision;
    expect(nextStep).toMatchObject({ kind: "more-examples", amount: CLEAN - 40 });
    expect(nextStep.advice).toMatch(/takes 122 examples with no failure/);
    sweep.design.examples = examplesOf(CLEAN);
    expect((await sweep.run()).decision.deploy).toBe("a");
  });

  test("an adaptive sweep proves the leader's rule with its runs alone, and drops a config that breaks it", async () => {
    const leaks = ({ config }) => config.x === "leaky";
    const sweep = sweepOf({ leaky: 9, a: 4, b: 0 }, ruled("leak <= 0.03", ADAPTIVE), leaks);
    const { decision, sweep: state } = await sweep.run();
    expect([decision.deploy, state.stopped]).toEqual(["a", "decided"]);
    expect(runsOf(sweep, "a")).toBeGreaterThanOrEqual(CLEAN);
    expect(runsOf(sweep, "a")).toBeLessThan(CLEAN + 20);
    expect(runsOf(sweep, "leaky")).toBe(20);
    expect(sweep.judged.length).toBeLessThan(60);
  });

  test("an adaptive sweep settles a config that only seems to break it", async () => {
    const leaks = ({ config, example }) => config.x === "top" && example.id.slice(1) % 4 === 0;
    const sweep = sweepOf({ top: 9, a: 4, b: 0 }, ruled("leak <= 0.12", ADAPTIVE), leaks);
    const { decision, sweep: state } = await sweep.run();
    expect([decision.deploy, state.stopped]).toEqual(["a", "decided"]);
    expect(decision.prune).toContain("top");
    expect(runsOf(sweep, "top")).toBeGreaterThan(20);
  });

  test("an adaptive sweep stops once every config is shown to break it", async () => {
    const sweep = sweepOf({ a: 1, b: 0 }, ruled("leak <= 0.03", ADAPTIVE), () => true);
    const { decision, warnings } = await sweep.run();
    expect([decision.nextStep.kind, sweep.runs.length]).toEqual(["fix", 40]);
    expect(warnings.map(({ code }) => code)).not.toContain("out-of-examples");
  });
});

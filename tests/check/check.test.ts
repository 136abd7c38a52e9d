import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { assertNothingBroke, check, history, run } from "../../src/index.ts";
import { folder } from "../helpers/files.ts";
import { range } from "../helpers/results.ts";

const SIDES = { baseline: "old", candidate: "new" };
const ids = (changes) => changes.map(({ example }) => example);
const codes = ({ warnings }) => warnings.map(({ code }) => code);
const right = { output: "yes" };
const wrong = { output: "no" };

/** `agent` is given the side, the example's number and the repeat. It may be swapped without changing the design. */
function project(agent, design = {}, examples = 12) {
  const { path } = folder();
  const self = {
    agent,
    path,
    calls: [],
    design: {
      factors: { side: ["old", "new", "other"] },
      examples: range(examples).map((i) => ({ id: `e${i}`, input: `Ask ${i}`, expected: "yes" })),
      runner: {
        module: ({ config: { side }, example, repeat }) => {
          self.calls.push(side);
          return self.agent(side, Number(example.id.slice(1)), repeat, example);
        },
      },
      judge: { metric: "exact" },
      ...design,
    },
    check: (options = SIDES) => check(self.design, { store: path("store.db"), ...options }),
    run: (options) => run(self.design, { store: path("store.db"), trials: 0, ...options }),
  };
  return self;
}

const breaking = (number, reply) => (side, i) => (side === "new" && i === number ? reply() : right);
const crash = () => {
  throw new Error("Your credit balance is too low");
};

test("it tells a broken example from a flaky one and a fixed one, and retests only what got worse", async () => {
  const suite = project((side, i, repeat) => {
    if (side === "old") return i === 3 ? wrong : right;
    const trace = [{ type: "tool", name: "create_ticket", input: {} }];
    if (i === 1) return { output: "<b>no</b> | @team", trace };
    return i === 2 && repeat === 1 ? wrong : right;
  });
  const out = ["check.md", "check.xml"].map(suite.path);
  const result = await suite.check({ ...SIDES, out });
  expect(result).toMatchObject({
    outcome: "regression",
    broken: [{ example: "e1", before: { mean: 1, output: "yes" }, after: { mean: 0 } }],
    flaky: [{ example: "e2" }],
    improved: [{ example: "e3" }],
    spend: { runs: suite.calls.length },
  });
  const retests = [...result.broken, ...result.flaky].map(({ after }) => after.runs - 1);
  expect(suite.calls).toHaveLength(2 * (12 + retests[0] + retests[1]));
  const [markdown, junit] = out.map((file) => readFileSync(file, "utf8"));
  expect(markdown).toContain("This change broke 1 of 12 examples.");
  expect(markdown).toContain(
    String.raw`calls create\_ticket, and answers "\<b\>no\</b\> \| \@team"`,
  );
  expect(junit).toContain('tests="13" failures="1" errors="0"');
  expect(junit).toMatch(
    /name="e1"><failure [^>]+>Input: Ask 1\nBefore: .*yes.*\nNow: .*&lt;b&gt;no/,
  );
  const options = { ...SIDES, store: suite.path("store.db") };
  await expect(assertNothingBroke(suite.design, options)).rejects.toThrow("broke 1 of 12");
});

test("a pass says what it could have missed", async () => {
  const { outcome, means } = await project(() => right, {}, 40).check();
  // With no loss in 40, Clopper and Pearson's bound is 1 - 0.05 ** (1 / 40).
  expect([outcome, means[0].possibleLoss]).toEqual(["pass", expect.closeTo(0.072, 2)]);
  expect(means[0].summary).toContain("up to 8 points");
});

test("it keeps its cap, resumes, pays nothing twice, and shares the baseline with the next check", async () => {
  const agent = (...given) => ({ ...breaking(1, () => wrong)(...given), cost: 1 });
  const whole = await project(agent).check();
  const suite = project(agent);
  for (const maxCost of [7, 27]) {
    const stopped = await suite.check({ ...SIDES, maxCost });
    expect([stopped.outcome, stopped.spend.cost]).toEqual(["unfinished", maxCost]);
  }
  for (const _ of range(2)) expect((await suite.check()).broken).toEqual(whole.broken);
  expect(suite.calls).toHaveLength(whole.spend.runs);

  suite.calls.length = 0;
  expect((await suite.check({ baseline: "old", candidate: "other" })).outcome).toBe("pass");
  expect(suite.calls).toEqual(Array(12).fill("other"));
  const { deleted } = await history(suite.design, { store: suite.path("store.db"), keep: 1 });
  expect(deleted).toEqual([whole.label]);
});

test("a stored run that was lucky, or that the provider can no longer match, raises no alarm", async () => {
  const suite = project(() => right);
  await suite.check({ baseline: "old", candidate: "other" });
  suite.agent = (_, i) => (i < 9 ? wrong : right);
  expect(await suite.check()).toMatchObject({ outcome: "pass", broken: [], losses: [] });
});

test("a loss that is spread over the suite is found by running it all again", async () => {
  const agent = (side, i, repeat) => (side === "new" && (i + repeat) % 4 === 0 ? wrong : right);
  expect(await project(agent, {}, 40).check()).toMatchObject({
    outcome: "regression",
    broken: [],
    losses: [{ measure: "exact", baseline: 1, candidate: 0.75 }],
  });
});

test("a crash that repeats beside a working baseline is a break, on one example or on all", async () => {
  const one = await project(breaking(4, crash)).check();
  expect(one.broken).toMatchObject([
    {
      example: "e4",
      measures: ["errors", "exact"],
      after: { error: expect.stringContaining("credit") },
    },
  ]);
  const all = project((side) => (side === "new" ? crash() : right), {}, 24);
  await all.check({ baseline: "old", candidate: "other" });
  expect((await all.check()).broken).toHaveLength(24);
});

test("so is a timeout", async () => {
  const suite = project(
    breaking(1, () => new Promise(() => {})),
    {},
    3,
  );
  suite.design.runner.timeoutMs = 40;
  expect((await suite.check()).broken).toMatchObject([
    { example: "e1", measures: ["errors", "exact"] },
  ]);
});

test.each([
  ["both sides, throughout", () => true],
  ["both sides, on two examples", (_, i) => i < 2],
  ["the baseline alone", (side) => side === "old"],
  ["the candidate alone, from part of the way", (side, _, calls) => side === "new" && calls > 16],
])("an outage of %s is unfinished, until its calls are made again", async (_, isDown) => {
  const suite = project((side, i) => (isDown(side, i, suite.calls.length) ? crash() : right));
  const result = await suite.check();
  expect(result).toMatchObject({ outcome: "unfinished", broken: [], flaky: [] });
  expect(result.unsettled[0].summary).toContain("credit balance");
  expect(result.nextStep.command).toContain("--retry-errors");
  suite.agent = () => right;
  expect((await suite.check({ ...SIDES, retryErrors: true })).outcome).toBe("pass");
});

test("--retry-errors keeps the crashes that a regression rests on", async () => {
  let calls = 0;
  const suite = project((side) => (side === "new" && ++calls % 3 === 0 ? crash() : right), {}, 40);
  const first = await suite.check({ ...SIDES, retryErrors: true });
  expect(first.outcome).toBe("regression");
  expect(await suite.check({ ...SIDES, retryErrors: true })).toMatchObject({
    losses: first.losses,
    spend: { runs: first.spend.runs },
  });
});

test.each([
  [10, "unfinished", []],
  [1, "pass", ["left-out"]],
])("%i outputs of the candidate that break the grader give %s", async (count, outcome, warned) => {
  const metrics = { parses: { type: "module", module: ({ output }) => JSON.parse(output) } };
  const agent = (side, i, repeat) => ({
    output: side === "new" && i < count && repeat === 1 ? "{" : "1",
  });
  const result = await project(agent, { metrics, judge: { metric: "parses" } }, 40).check();
  expect([result.outcome, codes(result)]).toEqual([outcome, warned]);
});

test("a rule that sets a ceiling says which way its metric points", async () => {
  const design = {
    metrics: { found: { type: "contains" }, leaks: { type: "regex", pattern: "@" } },
    judge: { metric: "found" },
    decision: { require: ["leaks <= 0.05"] },
  };
  const suite = project(
    (side, i) => (side === "old" && i < 3 ? { output: "yes a@b" } : right),
    design,
  );
  expect((await suite.check()).outcome).toBe("pass");
  expect(ids((await suite.check({ baseline: "new", candidate: "old" })).broken)).toEqual([
    "e0",
    "e1",
    "e2",
  ]);
});

test("against a thin label, one good run does not clear an example", async () => {
  const suite = project(() => right, { factors: { side: ["new"] } });
  await suite.run({ label: "thin" });
  suite.agent = (_, i, repeat) => (i === 0 && repeat !== 4 ? wrong : right);
  const result = await suite.check({ baselineLabel: "thin" });
  expect([result.outcome, ids(result.unsettled)]).toEqual(["unfinished", ["e0"]]);
});

test("a provider that stops answering is unfinished too", async () => {
  const down = () => ({ error: "Overloaded", retryable: true });
  const suite = project(breaking(2, down), { retry: { attempts: 1, delayMs: 0 } });
  const result = await suite.check();
  expect([result.outcome, codes(result)]).toEqual(["unfinished", ["stopped-provider"]]);
});

test("onError settles a crash that both sides share, and a mended crash is an improvement", async () => {
  const suite = project((side, i) => (i === 0 || (i === 1 && side === "old") ? crash() : right));
  expect(ids((await suite.check()).unsettled)).toEqual(["e0"]);
  const worst = await suite.check({ ...SIDES, onError: "worst" });
  expect([worst.outcome, ids(worst.improved)]).toEqual(["pass", ["e1"]]);
  const left = await suite.check({ ...SIDES, onError: "exclude" });
  expect([left.outcome, codes(left)]).toEqual(["pass", ["left-out"]]);
});

test("it watches every metric in its own direction, but not a length or a small fall", async () => {
  const reply = (side, i) => {
    const isNew = side === "new";
    const output = isNew
      ? { grade: i === 0 ? 0.2 : i === 1 ? 0.8 : 0.9, toxic: i === 2 }
      : { grade: 0.9, long: "x".repeat(99) };
    return { output };
  };
  const metrics = {
    grade: { type: "module", module: ({ output }) => output.grade },
    toxic: { type: "module", module: ({ output }) => Number(output.toxic ?? 0), better: "lower" },
    length: { type: "length" },
  };
  const suite = project(reply, { metrics, judge: { metric: "grade" } });
  expect(ids((await suite.check({ ...SIDES, acceptWorse: ["toxic"] })).broken)).toEqual(["e0"]);
  expect((await suite.check()).broken).toMatchObject([
    { example: "e0", measures: ["grade"] },
    { example: "e2", measures: ["toxic"], before: { mean: 0 }, after: { mean: 1 } },
  ]);
});

test("--accept-worse errors lets a wrong answer become a crash, but not a right one", async () => {
  const suite = project((side, i) => (side === "new" && i < 2 ? crash() : i === 0 ? wrong : right));
  expect(ids((await suite.check()).broken).sort()).toEqual(["e0", "e1"]);
  expect((await suite.check({ ...SIDES, acceptWorse: ["errors"] })).broken).toMatchObject([
    { example: "e1", measures: ["exact"] },
  ]);
  await expect(suite.check({ ...SIDES, acceptWorse: ["erors"] })).rejects.toThrow('"errors"?');
});

test("a rule fails the check only if the change newly breaks it", async () => {
  const suite = project((side) => ({ ...right, cost: side === "new" ? 1.1 : 1 }), {}, 20);
  const under = (rule) => suite.check({ ...SIDES, require: [rule] });
  expect(await under("cost <= 2")).toMatchObject({ outcome: "pass", warnings: [] });
  expect(await under("cost <= 0.5")).toMatchObject({
    outcome: "pass",
    warnings: [{ code: "rule-not-kept" }],
  });
  expect((await under("cost <= 1.05")).losses).toMatchObject([{ measure: "cost <= 1.05" }]);
  await expect(under("no_pii >= 1")).rejects.toThrow("not measured here");

  const dear = project(
    breaking(5, () => ({ ...right, cost: 9 })),
    { decision: { require: ["p95(cost) <= 2"] } },
  );
  const agent = dear.agent;
  dear.agent = (...given) => ({ cost: 1, ...agent(...given) });
  expect((await dear.check()).broken).toMatchObject([
    { example: "e5", measures: ["p95(cost) <= 2"] },
  ]);
});

test("a mustPass example fails even if the baseline fails it too", async () => {
  const suite = project((_, i) => (i < 2 ? wrong : right));
  suite.design.examples[0].mustPass = true;
  expect((await suite.check()).broken).toMatchObject([{ example: "e0", measures: ["mustPass"] }]);
});

test("a judge's picks find a break", async () => {
  const judge = ({ candidates }) => {
    const [best, worst] = candidates[0].output === "yes" ? candidates : candidates.toReversed();
    return { best: best.label, worst: worst.label };
  };
  const result = await project(
    breaking(3, () => wrong),
    { judge: { module: judge } },
  ).check();
  expect(result.broken).toMatchObject([
    { example: "e3", measures: ["picks"], after: { output: "no" } },
  ]);
});

test("a grader's one slip is not counted again when the same output comes back", async () => {
  let slips = 1;
  const grade = ({ output }) => Number(output !== "reworded" || slips-- <= 0);
  const design = {
    metrics: { grade: { type: "module", module: grade } },
    judge: { metric: "grade" },
  };
  const result = await project(
    breaking(3, () => ({ output: "reworded" })),
    design,
  ).check();
  expect([result.outcome, ids(result.flaky)]).toEqual(["pass", ["e3"]]);
});

test("a conversation is checked by how it ends", async () => {
  const examples = range(4).map((i) => ({
    id: `e${i}`,
    scenario: ["Hello", "Well?"],
    expected: "yes",
  }));
  const agent = (side, i, _, { input }) =>
    input.length > 1 ? breaking(2, () => wrong)(side, i) : { output: "Hi" };
  const { broken } = await project(agent, { examples, user: {} }).check();
  expect(broken).toMatchObject([
    { example: "e2", before: { output: "yes" }, after: { output: "no" } },
  ]);
});

test("a stored label is never run again, and too thin a one gives no verdict", async () => {
  const suite = project(() => right, { factors: { side: ["new"] } });
  await suite.run({ label: "thin" });
  suite.design.sampling = { repeats: 5 };
  await suite.run({ label: "main" });
  suite.agent = breaking(7, () => wrong);
  suite.design.examples.push({ id: "e12", input: "New", expected: "yes" });
  suite.calls.length = 0;
  const result = await suite.check({ baselineLabel: "main" });
  expect(result.broken).toMatchObject([{ example: "e7", before: { runs: 5, mean: 1 } }]);
  expect(suite.calls).toHaveLength(11 + result.broken[0].after.runs);
  expect(codes(result)).toEqual(["no-change", "unshared-examples"]);

  const thin = await suite.check({ baselineLabel: "thin" });
  expect([thin.outcome, ids(thin.unsettled)]).toEqual(["unfinished", ["e7"]]);
  expect(thin.nextStep.alternative).toContain("sampling.repeats");
  suite.agent = crash;
  expect((await suite.check({ baselineLabel: "main", label: "down" })).outcome).toBe("unfinished");
});

test.each([
  [{}, "Say what to check against"],
  [{ baseline: "old", candidate: "nwe" }, 'Did you mean "new"?'],
  [{ base: "main" }, "a design file that is in a git repository"],
  [{ base: "main", baselineLabel: "a" }, "Remove one"],
  [{ ...SIDES, out: ["check.txt"] }, "ending in .md"],
])("%j is refused before any call", async (options, message) => {
  const suite = project(() => right);
  await expect(suite.check(options)).rejects.toThrow(message);
  expect(suite.calls).toEqual([]);
});

import { existsSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { seeded } from "../../src/core/random.ts";
import { improve, plan } from "../../src/index.ts";
import { cli, start } from "../helpers/cli.ts";
import { fakeAnthropic, promptOf } from "../helpers/fake-anthropic.ts";
import { file, folder } from "../helpers/files.ts";
import { codes, range, warning } from "../helpers/results.ts";
import { bench, byNumber } from "../helpers/sweeps.ts";
import { mainAt, serve } from "../helpers/viewer.ts";

const splitExamples = (tuning, heldOut, more = () => ({})) =>
  range(tuning + heldOut).map((i) => ({
    id: `e${i}`,
    input: `question <${i}>`,
    expected: `answer <${i}>`,
    split: i < tuning ? "tuning" : "held-out",
    ...more(i),
  }));

const plusesIn = (text) => text.split("+").length - 1;
/** Each + in the prompt adds 3 to an output whose noise is from 0 to 10. */
const byPluses = ({ values, example }) => ({
  output: 3 * plusesIn(values.prompt) + 10 * seeded(values.prompt, values.model, example.id)(),
  cost: 0.001,
});

/** A search whose proposer adds a +, and notes what it is sent. */
function search(settings = {}, { agent = byPluses, write = ({ value }) => `${value}+` } = {}) {
  const sent = [];
  const self = bench(
    {
      factors: { prompt: { first: "Answer {{ input }}." } },
      examples: splitExamples(40, 40),
      metrics: {
        quality: { type: "module", module: ({ output }) => ({ score: Number.parseFloat(output) }) },
      },
      judge: { metric: "quality" },
      ...settings,
      proposer: {
        module: (input) => sent.push(input) && { value: write(input), cost: 0.002 },
        ...settings.proposer,
      },
    },
    { agent },
  );
  const options = { store: self.store, factor: "prompt", maxCost: 5, proposals: 3 };
  return { ...self, sent, improve: (more) => improve(self.design, { ...options, ...more }) };
}

test("the keyless design gets a confirmed gain, and its files are left as they are", async () => {
  const { path } = folder();
  const before = readFileSync("designs/invoice-labels/labels.txt", "utf8");
  const { stdout, status } = await cli([
    ...[
      "improve",
      "designs/invoice-labels/design.yaml",
      "--factor",
      "labels",
      "--max-cost",
      "1",
      "--proposals",
      "6",
    ],
    ...["--out", path("labels.txt"), "--report", path("report.md"), "--store", path("store.db")],
  ]);
  expect([status, stdout.split("\n")[0]]).toEqual([
    0,
    expect.stringMatching(/^The new text is better .* This is proven/),
  ]);
  expect(readFileSync(path("labels.txt"), "utf8")).toContain("sales tax");
  expect(readFileSync(path("report.md"), "utf8")).toMatch(
    /machine-written[\s\S]*<br>tax: <ins>sales <\/ins>tax/,
  );
  expect(readFileSync("designs/invoice-labels/labels.txt", "utf8")).toBe(before);
});

test("the gain is the paired difference on held-out examples, against the user's best config", async () => {
  const own = search({ factors: { prompt: { poor: "Answer.", good: "Answer.++" } } });
  const result = await own.improve();
  const scoreOf = (prompt, i) =>
    byPluses({ values: { prompt }, example: { id: `e${40 + i}` } }).output;
  const mean =
    range(40).reduce((sum, i) => sum + scoreOf(result.value, i) - scoreOf("Answer.++", i), 0) / 40;
  expect(result).toMatchObject({ improved: true, baseline: { id: "good" }, confidence: 0.95 });
  expect(result.gain.estimate).toBeCloseTo(mean, 9);
  expect(result.lineage.length - 1).toBe(plusesIn(result.value) - 2);
  const calls = own.runs.map(({ config, example }) => `${config.prompt} ${example.id}`);
  expect(new Set(calls).size).toBe(calls.length);

  expect(await own.improve()).toMatchObject({ gain: result.gain, spend: result.spend });
  expect(own.runs).toHaveLength(calls.length);
  const url = await serve(own.design, { store: own.store });
  expect(await mainAt(url)).toContain('The new text is better than "good".');
});

test("the report marks the word that changed, and gives the cost and the examples that got worse", async () => {
  const text = "You work at a help desk. Answer briefly. Never make up a link.";
  const agent = ({ values, example }) => {
    const [isNew, number] = [values.prompt !== text, Number(example.id.slice(1))];
    const isRight = isNew ? number !== 44 : number % 2 === 0;
    return { output: `${Number(isRight)} on ${example.id}`, cost: isNew ? 0.003 : 0.001 };
  };
  const write = ({ value }) => value.replace("briefly", "fully");
  const own = search({ factors: { prompt: { first: text } } }, { agent, write });
  const [report, messages] = [folder().path("report.html"), []];
  const onProgress = ({ message }) => message && messages.push(message);
  expect(await own.improve({ report, proposals: 1, onProgress })).toMatchObject({
    headline: expect.stringContaining("But it costs 3 times as much."),
    explanation: expect.stringMatching(/97.5% for the new text, and 50.0%.*\$0.0010 to \$0.0030/),
    beforeAndAfter: [
      { example: "e44", before: { output: "1 on e44" }, after: { output: "0 on e44" } },
    ],
    nextStep: { command: expect.stringContaining("--out improve-prompt.txt") },
  });
  expect(readFileSync(report, "utf8")).toContain(
    "Answer <del>briefly</del><ins>fully</ins>. Never",
  );
  expect(messages).toEqual([
    expect.stringMatching(
      /changes "briefly" to "fully". Tested on 8 examples: \d+ points ahead of/,
    ),
  ]);
});

test("a search that is under way shows each proposal's text and lead", async () => {
  const stop = new AbortController();
  const agent = ({ values, example }) => ({
    output: `${plusesIn(values.prompt) / 4} on ${example.id}`,
    cost: 0,
  });
  const own = search({}, { agent });
  const onProgress = ({ message }) => message?.startsWith("Proposal 2") && stop.abort();
  const { proposals, nextStep } = await own.improve({ signal: stop.signal, onProgress });
  expect(proposals.map(({ trial }) => [trial.against, trial.lead])).toEqual([
    ["first", 0.25],
    ["first", 0.5],
  ]);
  expect(nextStep.command).toMatch(/^bestworst improve /);
  expect(await mainAt(await serve(own.design, { store: own.store }))).toMatch(
    /Proposal 2, based on "proposal-1". Tested on \d+ examples: 0.5 ahead of "first". ?Answer \{\{ input \}\}.\+\+/,
  );
});

test("a text that only fits the tuning examples is not confirmed, and is not written", async () => {
  const agent = (input) => {
    const isTuning = Number(input.example.id.slice(1)) < 40;
    return byPluses(
      isTuning ? input : { ...input, values: { prompt: input.values.prompt.replaceAll("+", "-") } },
    );
  };
  const out = folder().path("new.txt");
  const own = search({}, { agent });
  const result = await own.improve({ out });
  expect([result.improved, result.gain.lower < 0, existsSync(out)]).toEqual([false, true, false]);
  const pooled = await own.fit({ label: result.label });
  expect([pooled.decision.deploy, codes(pooled)]).toEqual([
    null,
    expect.arrayContaining(["search-label"]),
  ]);
});

test("it works from a judge's picks alone, with its reasons, and finds the new text's partner", async () => {
  // The small model is a little better with the first prompt, but only the large one heeds a +.
  const agent = (input) => {
    const { output, cost } = byPluses(input);
    const pluses = plusesIn(input.values.prompt);
    return { output: output + (input.values.model === "small" ? 2 - pluses : 4 * pluses), cost };
  };
  const own = search(
    {
      factors: { prompt: { first: "Answer." }, model: ["small", "large"] },
      examples: splitExamples(60, 40, () => ({ expected: undefined })),
      metrics: {},
      judge: { module: (input) => ({ ...byNumber(input), reason: "It is the largest." }) },
    },
    { agent },
  );
  expect(await own.improve({ proposals: 6 })).toMatchObject({
    improved: true,
    by: "wins",
    candidate: { levels: { model: "large" } },
  });
  expect(own.sent[0].failures[0]).toMatchObject({
    reasons: [expect.stringContaining("It is the largest.")],
    better: expect.any(Number),
  });
});

test.each([
  ["marked", (i) => (i < 40 ? "tuning" : "held-out")],
  ["made", () => undefined],
])(
  "no held-out example's text reaches a model proposer, with a split that is %s",
  async (how, splitOf) => {
    const fake = await fakeAnthropic({
      reply: () => ({
        json: { value: `Answer {{ input }}.${"+".repeat(fake.answered.length + 1)}` },
      }),
    });
    const originals = splitExamples(40, 40, (i) => ({ split: splitOf(i) }));
    // Copies and variants of each example, which are marked for tuning if anything is.
    const kin = originals.flatMap(({ id, input, expected }) => [
      {
        id: `again-${id}`,
        input: `Again, ${input}`,
        variantOf: `variant-${id}`,
        split: splitOf(0),
      },
      { id: `copy-${id}`, input: ` ${input.toUpperCase()}`, expected, split: splitOf(0) },
      {
        id: `variant-${id}`,
        input: `Please, ${input}`,
        expected,
        variantOf: id,
        split: splitOf(0),
      },
    ]);
    const own = search({
      examples: [...originals, ...kin],
      proposer: {
        module: undefined,
        llm: { model: "anthropic:claude-haiku-4-5", baseUrl: fake.url },
      },
    });
    const result = await own.improve({ proposals: 8 });
    const seen = new Set(
      [
        ...fake.answered
          .map(promptOf)
          .join()
          .matchAll(/<(\d+)>/g),
      ].map(([, i]) => i),
    );
    const confirming = own.runs
      .slice(-2 * result.examples.heldOut)
      .map(({ example }) => /<(\d+)>/.exec(example.input)[1]);
    expect([result.improved, result.model, codes(result).includes("split-made")]).toEqual([
      true,
      expect.stringContaining("haiku"),
      how === "made",
    ]);
    expect([seen.size > 15, new Set(confirming).size]).toEqual([true, result.examples.heldOut]);
    expect(confirming.filter((i) => seen.has(i))).toEqual([]);
  },
);

test("each confirmation on the same examples halves the error rate, and what a proposer saw is never held out", async () => {
  const own = search();
  const levels = [];
  for (const label of ["a", "b", "c"])
    levels.push((await own.improve({ label, proposals: 1 })).confidence);
  expect(levels).toEqual([0.95, 0.975, 0.9875]);

  own.design.name = "a copy of the design";
  const seen = new Set(
    own.sent.flatMap(({ failures }) => failures.map(({ example }) => example.id)),
  );
  own.design.examples = splitExamples(40, 40, (i) => ({
    id: `renamed-${i}`,
    split: i < 40 ? "held-out" : "tuning",
  }));
  expect((await own.improve({ proposals: 1 })).examples.heldOut).toBe(40 - seen.size);
});

test.each([
  ["Answer.+", "It drops the variable {{ input }}."],
  ["Answer {{ input }} {{ expected }}.+", "It adds the variable {{ expected }}."],
  [`Answer {{input}}.${"+".repeat(100)}`, "It is over the limit of 100 characters."],
  ["Answer {{ input }}.+ Say Answer <7>.", 'It copies the expected answer "answer <7>".'],
  [" ", "It is empty."],
])("the proposal %j is rejected before it is run", async (text, rejected) => {
  const own = search({ proposer: { maxLength: 100 } }, { write: () => text });
  const result = await own.improve({ proposals: 1 });
  expect(result).toMatchObject({ improved: false, gain: null, proposals: [{ rejected }] });
  expect(new Set(own.runs.map(({ config }) => config.prompt))).toEqual(new Set(["first"]));
});

test("a better text is not confirmed if it fails a mustPass example or breaks a limit", async () => {
  const passes = ({ values, example }) =>
    Number(plusesIn(values.prompt) > 0 ? example.id !== "e70" : example.id.endsWith("0"));
  const failing = search(
    { examples: splitExamples(40, 40, (i) => ({ mustPass: i === 70 })) },
    { agent: (input) => ({ output: `${passes(input)} on ${input.example.id}`, cost: 0 }) },
  );
  const result = await failing.improve();
  expect([result.improved, result.gain.lower > 0]).toEqual([false, true]);
  expect(result.summary).toContain("e70, an example that it must pass");

  const dear = search(
    { decision: { maxCostPerRun: 0.0015 } },
    {
      agent: (input) => ({ ...byPluses(input), cost: 0.001 * (1 + plusesIn(input.values.prompt)) }),
    },
  );
  expect(await dear.improve()).toMatchObject({ improved: false, value: null });
});

test("a gain is not claimed against a rule, nor in silence when another metric falls", async () => {
  const metrics = {
    quality: { type: "module", module: ({ output }) => Number.parseFloat(output) },
    polite: { type: "module", module: ({ output }) => Number(!output.includes("!")) },
  };
  const agent = (input) => ({
    output: `${byPluses(input).output}${input.values.prompt.includes("+") ? "!" : ""}`,
    cost: 0.001,
  });
  const own = search({ metrics }, { agent });
  expect(await own.improve()).toMatchObject({
    improved: true,
    summary: expect.stringMatching(/But it is worse on "polite".*"polite" fell from 1/),
    losses: [{ name: "polite", baseline: 1, candidate: 0 }],
  });
  const decision = { require: ["polite >= 0.8"] };
  own.design.decision = decision;
  expect(await own.improve()).toMatchObject({
    improved: false,
    requirements: [{ status: "broken" }],
  });
  expect(await search({ metrics, decision }, { agent }).improve()).toMatchObject({ value: null });

  const misspelt = search({ metrics, decision: { require: ["polit >= 0.8"] } }, { agent });
  await expect(misspelt.improve()).rejects.toThrow("polite");
  expect([misspelt.runs, misspelt.sent]).toEqual([[], []]);
});

test("a small budget is kept to, with enough left for the confirmation", async () => {
  const own = search({ examples: splitExamples(100, 100) });
  const result = await own.improve({ maxCost: 0.25, proposals: 40 });
  expect([result.stopped, result.improved]).toEqual(["finished", true]);
  expect(result.spend.cost).toBeCloseTo(0.001 * own.runs.length + 0.002 * own.sent.length, 9);
  expect(result.spend.cost).toBeLessThanOrEqual(0.25);
});

test("a sweep's stored outputs price the search, and are not paid for again", async () => {
  const own = search({ factors: { prompt: { a: "A {{ input }}", b: "B {{ input }}" } } });
  await own.run({ split: "tuning" });
  const paid = own.runs.length;
  const { improvement } = await plan(own.design, { store: own.store, factor: "prompt" });
  expect([paid, improvement.cost]).toEqual([80, expect.closeTo(0.001 * improvement.runs, 1)]);
  await expect(own.improve({ maxCost: 0.01 })).rejects.toMatchObject({ code: "budget-too-low" });
  expect((await own.improve()).improved).toBe(true);
  const again = own.runs
    .slice(paid)
    .filter(
      ({ config, example }) => config.prompt.length === 1 && Number(example.id.slice(1)) < 40,
    );
  expect(again).toEqual([]);
  expect((await own.fit()).configs.map(({ id }) => id).sort()).toEqual(["a", "b"]);
});

test("too few examples, a file in the way and a wrong factor are refused before any call", async () => {
  const few = search({ examples: splitExamples(40, 5) });
  await expect(few.improve()).rejects.toThrow(/there are 40 and 5\..*Add examples/);
  const own = search();
  await expect(own.improve({ out: file("prompt.txt", "mine") })).rejects.toThrow(/never changes/);
  await expect(own.improve({ factor: "promt" })).rejects.toThrow(/not a factor.*prompt/);
  expect([...few.runs, ...own.runs]).toEqual([]);
});

test("a finished search answers to limits and mustPass examples that are added later, but keeps its analysis", async () => {
  const agent = (input) =>
    plusesIn(input.values.prompt) > 0 && input.example.id === "e3"
      ? { error: "No." }
      : byPluses(input);
  const own = search({}, { agent });
  const { gain, improved } = await own.improve();
  own.design.decision = { maxCostPerRun: 0.0001, by: "wins" };
  expect([improved, await own.improve()]).toMatchObject([
    true,
    { improved: false, gain, summary: expect.stringContaining('rule "cost <= 0.0001"') },
  ]);
  own.design.decision = {};
  own.design.examples = splitExamples(40, 40, (i) => ({ mustPass: i === 3 }));
  expect(await own.improve()).toMatchObject({
    improved: false,
    gain,
    dependsOn: { about: "failures", errors: [{ message: "No.", examples: ["e3"] }] },
    nextStep: { command: expect.stringContaining("--retry-errors") },
  });
  own.design.onError = "worst";
  expect(await own.improve()).toMatchObject({
    improved: false,
    gain,
    summary: expect.stringContaining("e3, an example that it must pass"),
  });
});

test("every one of the user's configs is tried, or else is named", async () => {
  const prompt = Object.fromEntries(
    range(12).map((i) => [`p${i}`, `${i} ${i === 11 ? "+++++" : ""}`]),
  );
  const own = search({ factors: { prompt } });
  expect((await own.improve({ maxCost: 0.4 })).baseline.id).toBe("p11");
  const poor = await search({ factors: { prompt } }).improve({ maxCost: 0.16 });
  expect(warning(poor, "untried-configs")).toMatch(/did not reach .*p\d+/);
});

test("variants of an absent original count once, and examples with one instruction are told apart by their other fields", async () => {
  const orphans = search({
    examples: splitExamples(40, 60, (i) => (i < 40 ? {} : { variantOf: `gone-${i % 3}` })),
  });
  await expect(orphans.improve()).rejects.toThrow(/there are 40 and 3\./);
  const documents = search({
    examples: splitExamples(40, 40, (i) => ({ input: "Summarise.", document: `Text ${i}` })),
  });
  expect((await documents.improve({ proposals: 1 })).examples).toEqual({ tuning: 40, heldOut: 40 });
});

test("a search goes on after its proposer and then its provider are mended, on one confirmation", async () => {
  let broken = "proposer";
  const write = ({ value }) => {
    if (broken === "proposer") throw new Error("The key has expired.");
    return `${value}+`;
  };
  const agent = (input) => {
    if (broken === "provider" && Number(input.example.id.slice(1)) > 50)
      return { error: "429 Too Many Requests" };
    return byPluses(input);
  };
  const own = search({}, { agent, write });
  expect(warning(await own.improve(), "stopped-failing")).toMatch(
    /The key has expired.*--retry-errors/s,
  );
  broken = "provider";
  expect((await own.improve({ retryErrors: true })).improved).toBe(false);
  broken = "";
  expect(await own.improve({ retryErrors: true })).toMatchObject({
    improved: true,
    confidence: 0.95,
  });
});

test.each([
  [
    "a dear proposer",
    { proposer: { module: ({ value }) => ({ value: `${value}+`, cost: 0.15 }) } },
    0.7,
  ],
  [
    "the runs that give the expected answers",
    { factors: { prompt: { first: "A", gold: "B" } }, expectedFrom: "gold" },
    0.3,
  ],
])("the confirmation's money is not spent on %s", async (_, settings, maxCost) => {
  const own = search({ examples: splitExamples(100, 100), ...settings });
  const result = await own.improve({ maxCost, proposals: 40 });
  expect([result.stopped, result.gain]).toEqual(["finished", expect.anything()]);
  expect(result.spend.cost).toBeLessThanOrEqual(maxCost);
});

test("after an edit, a new search pays for none of the user's stored runs, and judges no old set again", async () => {
  const judge = { module: (input) => ({ ...byNumber(input), cost: 0.01 }) };
  const own = search({
    factors: { prompt: { a: "A", b: "B" }, model: ["x", "y"] },
    metrics: {},
    judge,
  });
  await own.run({ split: "tuning", limit: 4 });
  own.design.factors = { prompt: { a: "A", b: "B" } };
  await own.improve({ proposals: 1 });
  own.design.judge = { ...judge, version: 2 };
  const [paid, messages] = [own.runs.length, []];
  const result = await own.improve({
    proposals: 1,
    onProgress: ({ message }) => messages.push(message),
  });
  const namesOf = (runs) =>
    runs.flatMap(({ config, example }) =>
      config.prompt.length === 1 && !config.model && Number(example.id.slice(1)) < 40
        ? [config.prompt + example.id]
        : [],
    );
  const [before, after] = [namesOf(own.runs.slice(0, paid)), namesOf(own.runs.slice(paid))];
  expect([before.length > 24, after.filter((name) => before.includes(name)), result.label]).toEqual(
    [true, [], "improve-prompt-2"],
  );
  expect(messages.join()).toContain("so this is a new search");
});

test("a gain that comes with longer outputs is flagged", async () => {
  const longest = ({ candidates }) =>
    byNumber({
      candidates: candidates.map(({ label, output }) => ({ label, output: output.length })),
    });
  const agent = ({ values, example }) => ({
    output: `${example.id} ${"x".repeat(20 * values.prompt.length)}`,
  });
  const own = search(
    { factors: { prompt: { first: "A" } }, metrics: {}, judge: { module: longest } },
    { agent },
  );
  expect(warning(await own.improve({ proposals: 1 }), "longer-outputs")).toMatch(
    /are 83(\.\d)?% longer/,
  );
});

test("a search that is killed again and again ends as an unbroken one does, and repeats only calls in flight", async () => {
  const KILLS = 5;
  const reply = (params) => {
    const prompt = promptOf(params);
    if (params.output_config) return { json: { value: `${/Answer\.\+*/.exec(prompt)[0]}+` } };
    return {
      text: "x".repeat(
        1 +
          Math.round(
            byPluses({ values: { prompt: params.system[0].text }, example: { id: prompt } }).output,
          ),
      ),
    };
  };
  const projectFor = ({ url: baseUrl }) =>
    folder({
      "design.json": {
        factors: { prompt: { first: "Answer." } },
        examples: splitExamples(30, 30),
        runner: { llm: { model: "anthropic:claude-haiku-4-5", baseUrl, system: "{{ prompt }}" } },
        judge: { metric: "length" },
        proposer: { llm: { model: "anthropic:claude-haiku-4-5", baseUrl } },
        concurrency: 2,
      },
    });
  const args = [
    "improve",
    "design.json",
    "--factor",
    "prompt",
    "--max-cost",
    "50",
    "--proposals",
    "3",
    "--json",
  ];
  const ending = async (cwd) => ({
    ...JSON.parse((await cli(args, { cwd })).stdout),
    spend: null,
    // These hold the latencies.
    changes: null,
    warnings: null,
  });
  const calm = await fakeAnthropic({ reply });
  const unbroken = await ending(projectFor(calm).dir);

  const random = seeded("kills");
  let onRequest = () => {};
  const stormy = await fakeAnthropic({ reply, trouble: () => void onRequest() });
  const { dir } = projectFor(stormy);
  for (const _ of range(KILLS)) {
    const { child, done } = start(args, { cwd: dir });
    let left = 15 + Math.floor(random() * 12);
    onRequest = () => --left === 0 && setTimeout(random() * 6).then(() => child.kill("SIGKILL"));
    expect((await done).signal).toBe("SIGKILL");
  }
  expect([unbroken.improved, await ending(dir)]).toEqual([true, unbroken]);
  expect(stormy.answered.length).toBeLessThanOrEqual(calm.answered.length + 2 * KILLS);
});

test("where lower is better, a proposal that lowers the score is the gain", async () => {
  const agent = (input) => ({ ...byPluses(input), output: 20 - byPluses(input).output });
  const own = search(
    { decision: { better: "lower" } },
    { agent, write: ({ value }) => `${value}+++` },
  );
  const { improved, gain, value } = await own.improve({ proposals: 1 });
  expect([improved, plusesIn(value)]).toEqual([true, 3]);
  expect([gain.lower < 9, gain.upper > 9]).toEqual([true, true]);
});

// SmolLM2-135M-Instruct in every role, through llama.cpp's server. It is far too small for most of
// them, and what matters is that the reports do not hide that.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { formatReport, improve } from "../../src/index.ts";
import { file } from "../helpers/files.ts";
import { startLlama } from "../helpers/llama.ts";
import { byId, warning } from "../helpers/results.ts";
import { bench, examplesOf } from "../helpers/sweeps.ts";
import { cachedFolder, condaPrograms } from "./environment.ts";
import { runPython } from "./study.ts";

const CAPITALS = Object.entries({
  ...{ France: "Paris", Italy: "Rome", Spain: "Madrid", Germany: "Berlin", Japan: "Tokyo" },
  ...{ Egypt: "Cairo", Russia: "Moscow", China: "Beijing", Greece: "Athens", Peru: "Lima" },
  ...{ Norway: "Oslo", Cuba: "Havana", Kenya: "Nairobi", Poland: "Warsaw", Austria: "Vienna" },
  ...{ Ireland: "Dublin", Portugal: "Lisbon", Canada: "Ottawa", Iran: "Tehran", Iraq: "Baghdad" },
  ...{ Chile: "Santiago", Sweden: "Stockholm", Finland: "Helsinki", Hungary: "Budapest" },
  ...{ Belgium: "Brussels", Thailand: "Bangkok", Ghana: "Accra" },
});
const question = (country) => `What is the capital of ${country}?`;
const EXAMPLES = CAPITALS.map(([id, expected]) => ({ id, input: question(id), expected }));

async function smolLm(...flags) {
  const program =
    process.env.BESTWORST_LLAMA_SERVER ??
    join(condaPrograms("llama", ["llama.cpp=9222=cpu*"]), "llama-server");
  const folder = cachedFolder("smollm2", ["135M", "Q8_0"], (folder) => {
    mkdirSync(folder);
    runPython("tests/real/write-gguf.py", ["135M", join(folder, "model.gguf")]);
  });
  const { baseUrl, exchanges } = await startLlama(program, join(folder, "model.gguf"), flags);
  const model = {
    provider: "openai-compatible",
    model: "smollm2",
    baseUrl,
    apiKeyEnv: "OPENAI_API_KEY",
    params: { temperature: 0 },
  };
  const said = () => exchanges.map(({ reply }) => reply.choices[0].message);
  return { model, exchanges, said };
}

/** One config is always right. The other names the next country's capital, for half the price. */
const rightOrWrong = (settings) =>
  bench({
    factors: { answer: ["right", "wrong"] },
    examples: EXAMPLES,
    runner: {
      module: ({ config, example }) => {
        const isRight = config.answer === "right";
        const index = CAPITALS.findIndex(([country]) => country === example.id);
        return { output: CAPITALS.at(isRight ? index : index - 1)[1], cost: isRight ? 2 : 1 };
      },
    },
    concurrency: 1,
    ...settings,
  });

const LOOK = {
  name: "look",
  description: "Looks up a capital",
  parameters: {
    type: "object",
    properties: { country: { type: "string" } },
    required: ["country"],
  },
};
const lookTool = () => ({ ...LOOK, module: file("look.ts", 'export default () => "Zorblat";') });

test("as an agent it knows its capitals, and the report names the tools that its server drops", async () => {
  const { model, exchanges } = await smolLm();
  const result = await bench({
    factors: { model: { smol: model }, tools: { none: [], look: [lookTool()] } },
    examples: EXAMPLES.slice(0, 5),
    runner: { llm: { tools: "{{ tools }}", maxTokens: 10 } },
    judge: { metric: "contains" },
    concurrency: 1,
  }).run();
  expect(byId(result, "meanScore")).toEqual({ "smol/none": 1, "smol/look": 1 });
  const promptTokens = (hasTools) =>
    exchanges
      .filter(({ request }) => "tools" in request === hasTools)
      .reduce((sum, { reply }) => sum + reply.usage.prompt_tokens, 0);
  expect(promptTokens(true)).toBe(promptTokens(false));
  expect(warning(result, "unused-tools")).toMatch(/^smol\/look gave every answer without/);
});

test("given a chat template with tools and two worked examples, it calls a tool and answers from the result", async () => {
  const { model } = await smolLm("--chat-template-file", "tests/real/tools.jinja");
  const worked = (country, capital) => {
    const call = { name: "look", arguments: JSON.stringify({ country }) };
    return [
      { role: "user", content: question(country) },
      { role: "assistant", tool_calls: [{ id: country, type: "function", function: call }] },
      { role: "tool", tool_call_id: country, content: capital },
      { role: "assistant", content: `It is ${capital}.` },
    ];
  };
  const input = [
    ...worked("Ruritania", "Strelsau"),
    ...worked("Graustark", "Edelweiss"),
    { role: "user", content: question("Elbonia") },
  ];
  const result = await bench({
    factors: { model: { smol: model } },
    examples: [{ id: "a", input }],
    runner: { llm: { tools: [lookTool()], maxTokens: 50, maxTurns: 2 } },
    metrics: {
      answer: { type: "contains", value: "Zorblat" },
      calls: { type: "tool-calls", expected: [{ name: "look", input: { country: "Elbonia" } }] },
    },
    judge: { metric: "answer" },
  }).run();
  expect(result.configs[0].metrics).toEqual({ answer: 1, calls: 1 });
});

test("as a judge it cannot tell right from wrong, and nothing is deployed on its word", async () => {
  const { model } = await smolLm();
  // So wide a margin lets these few examples prove what some hundreds would at the usual one.
  const sweep = rightOrWrong({
    judge: { llm: { model, maxTokens: 60 } },
    decision: { margin: 0.7 },
  });
  const result = await sweep.run();
  expect([result.decision.deploy, result.decision.prune]).toEqual([null, []]);
  expect(formatReport(result)).toMatch(
    /^No answer yet: nothing shows that the judge, smollm2, can tell/,
  );
  expect((await sweep.fit({ accept: ["untested-judge"] })).decision.deploy).not.toBeNull();
});

test("as a rubric metric it grades each output, and the report says that nobody has checked it", async () => {
  const { model, said } = await smolLm();
  const graded = {
    type: "rubric",
    rubric: "The answer is correct.",
    llm: { model, maxTokens: 60 },
  };
  const result = await rightOrWrong({
    examples: EXAMPLES.slice(0, 3),
    metrics: { graded },
    judge: { metric: "graded" },
  }).run();
  const passes = said().filter(({ content }) => JSON.parse(content).pass).length;
  const { right, wrong } = byId(result, "meanScore");
  expect(3 * (right + wrong)).toBeCloseTo(passes);
  expect(result.decision.summary).toMatch(/smollm2.*Nobody has checked/);
});

test("as a simulated user it repeats the agent, and that conversation counts against no config", async () => {
  const { model } = await smolLm();
  const result = await bench({
    factors: { model: { smol: model } },
    examples: [{ id: "a", input: "I want a refund.", scenario: "Your order is K169." }],
    runner: { llm: { maxTokens: 12 } },
    user: { llm: { model, maxTokens: 60 }, maxTurns: 2 },
    judge: { metric: "length" },
  }).run();
  expect(warning(result, "failed-runs")).toMatch(
    /Simulated user failed.*sorry for any inconvenience/,
  );
  expect(result.configs[0].unmeasuredRate).toBe(1);
});

test("as a proposer it writes nothing better, and no gain is claimed", async () => {
  const { model, said } = await smolLm();
  const { design, store } = bench({
    factors: { prompt: { first: "Answer the question." } },
    examples: examplesOf(60),
    // It fails one example in ten, and no prompt can help it.
    runner: {
      module: ({ example }) => ({
        output: example.input.replace(/question (?=\d*[0-8]$)/, "answer "),
        cost: 0,
      }),
    },
    judge: { metric: "exact" },
    proposer: { llm: { model, maxTokens: 60 } },
    prices: { smollm2: { input: 0, output: 0 } },
  });
  const result = await improve(design, { store, factor: "prompt", maxCost: 1, proposals: 1 });
  expect([result.stopped, result.improved, result.proposals.length]).toEqual([
    "finished",
    false,
    1,
  ]);
  expect(said().length).toBeGreaterThan(0);
});

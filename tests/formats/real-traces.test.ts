// What six real exports hold. Each expected value was read from the file itself.

import { expect } from "vitest";
import { dataFile, dataTest } from "../helpers/needs.ts";
import { assistant, readTraces, seen, system, user } from "../helpers/traces.ts";

const read = (name) => readTraces(dataFile(`traces/${name}.json`));
const between = (start, end) =>
  expect.toSatisfy((text) => text.startsWith(start) && text.endsWith(end));

dataTest("OTLP with OpenInference: one trace over three documents, under a bare root", async () => {
  const { traces, warnings } = await read("otlp-openinference");
  expect(traces.map(seen)).toEqual([
    {
      request: "what was meta's revenue in Q4 2023",
      answer: "Meta Platforms Inc.'s revenue in Q4 2023 was $40.1 billion.",
      tools: [],
      tokens: [629, 19],
    },
  ]);
  // The file's own marker span gives this id in hex. The chain took 1.786 s, and the script around it 51 s.
  expect(traces[0]).toMatchObject({
    fields: { id: "b47d761fe79be88aee41342cdd527268" },
    served: { model: "gpt-3.5-turbo", provider: "openai" },
    latencyMs: 1786,
  });
  expect(warnings).toEqual([]);
});

dataTest("GenAI spans with no ids: two calls of one request", async () => {
  const { traces, warnings } = await read("genai-spans");
  expect(traces.map(seen)).toEqual([
    {
      request: [user("What's the weather in Paris right now?")],
      answer: between("The current weather in Paris is:", "if you're heading out!"),
      tools: [
        [
          "get_weather",
          { city: "Paris" },
          '{"temp_c": 18, "condition": "light rain", "city": "Paris"}',
        ],
      ],
      tokens: [574 + 661, 53 + 42],
    },
  ]);
  expect([traces[0].served.model, traces[0].latencyMs, warnings]).toEqual([
    "claude-sonnet-4-5-20250929",
    4283,
    [],
  ]);
});

dataTest("LangSmith's runs, whose prompts are one text", async () => {
  const { traces, warnings } = await read("langsmith-runs");
  expect(traces.map(seen)).toEqual([
    {
      request: [
        user(
          "I was charged twice for CloudSync Pro. My email is alice@example.com — can you check my invoices?",
        ),
      ],
      answer: between("I found two invoices", "please let me know!"),
      tools: [
        [
          "lookup_invoice",
          { customer_email: "alice@example.com" },
          between('[{"id": "INV-2024-001"', '"status": "paid"}]'),
        ],
      ],
      tokens: [79 + 178, 17 + 154],
    },
  ]);
  expect([traces[0].system, traces[0].served.model, warnings]).toEqual([
    "You are TechCorp's billing support agent.",
    "gpt-4o-mini",
    [],
  ]);
});

dataTest("Langfuse's download of a LangGraph trace, with JSON wrapped twice", async () => {
  const { traces, warnings } = await read("langfuse-langgraph");
  expect(traces.map(seen)).toEqual([
    {
      request: [user("Search the web for 'example' and summarize.")],
      answer: between('The search for "example" primarily', "might look or function."),
      tools: [
        [
          "Web-Search",
          { query: "example" },
          '[{"url": "https://example.com", "title": "Example Result", "q": "example"}]',
        ],
      ],
      tokens: [60 + 108, 15 + 51],
    },
  ]);
  expect(traces[0].cost).toBeCloseTo(0.000075 + 0.000159, 12);
  expect([traces[0].feedback, traces[0].latencyMs, warnings]).toEqual([
    { hallucination: 0.1, toxicity: 0 },
    2610,
    [],
  ]);
});

dataTest("Langfuse's download in which only the observations have text", async () => {
  const { traces, warnings } = await read("langfuse-openai-agents");
  expect(traces.map(seen)).toEqual([
    {
      request: [user("What's the weather in Tokyo?")],
      answer: between("The weather in Tokyo is currently sunny.", "just let me know!"),
      tools: [["get_weather", { city: "Tokyo" }, "The weather in Tokyo is sunny."]],
      tokens: [55 + 85, 15 + 29],
    },
  ]);
  expect(traces[0].cost).toBeCloseTo(0.00023 + 0.000402, 12);
  expect([traces[0].system, traces[0].feedback, warnings]).toEqual([
    "You are a helpful agent.",
    { toxicity: 0.8, hallucination: 0 },
    [],
  ]);
});

dataTest(
  "the AI SDK's spans, where each wrapper and its call have different trace ids",
  async () => {
    const { traces, warnings } = await read("ai-sdk-spans");
    expect(traces.map(seen)).toMatchObject([
      {
        request: "Write a haiku about programming.",
        answer: between("Lines of code align,", "Dreams in data flow."),
        tokens: [14, 20],
      },
      {
        request: [
          system("You are a helpful assistant."),
          user("What is 2 + 2?"),
          assistant("2 + 2 equals 4."),
          user("And what is 3 + 3?"),
        ],
        answer: "3 + 3 equals 6.",
        tokens: [50, 9],
      },
      {
        request: "Generate a simple recipe for scrambled eggs.",
        answer: between('{"name":"Scrambled Eggs"', 'if desired."]}'),
        tokens: [63, 156],
      },
      {
        request: "Write a short poem about TypeScript.",
        answer: between("In code’s embrace", "bright, safe strings.  "),
        tokens: [15, 112],
      },
    ]);
    expect(warnings).toEqual([{ code: "read-as", message: expect.stringContaining("no model") }]);
  },
);

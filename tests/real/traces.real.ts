// OpenTelemetry's and OpenInference's own instrumentation of OpenAI's Python client, against a stand-in.
// Neither exports anything unless it is given an exporter, and the agent gives it two files.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { KEY } from "../helpers/fake-anthropic.ts";
import { fakeOpenAi } from "../helpers/fake-openai.ts";
import { folder } from "../helpers/files.ts";
import { readTraces, seen, system, user } from "../helpers/traces.ts";
import { pythonEnvironment } from "./environment.ts";

const PINS = [
  "openai==3.76.1",
  "opentelemetry-sdk==1.46.2",
  "opentelemetry-exporter-otlp-proto-common==1.46.2",
  "openinference-instrumentation-openai==0.1.81",
  "opentelemetry-instrumentation-openai-v2==2.4b0",
  // That instrumentation imports httpx without asking for it, and a module that later versions of this lack.
  "opentelemetry-util-genai==0.4b0",
  "httpx==0.29.0",
];
const GEN_AI = "opentelemetry.instrumentation.openai_v2";
const OPENINFERENCE = "openinference.instrumentation.openai";
/** What our message about a trace with no text tells people to set. */
const WITH_TEXT = {
  OTEL_SEMCONV_STABILITY_OPT_IN: "gen_ai_latest_experimental",
  OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "span_only",
};

/** The two files that the agent's spans are written to. */
async function traced(instrumentations, settings) {
  const tokens = { input: 80, cached: 20, output: 10, thinking: 0 };
  const server = await fakeOpenAi(({ prompt, tools, results }) => {
    if (prompt === "Fail.") return { error: "overloaded" };
    if (results.length > 0) return { text: `It is ${results[0]}.`, tokens };
    return tools.length > 0
      ? { call: { name: "weather", input: { city: "Oslo" } }, tokens }
      : { text: "Hello.", tokens };
  });
  const { dir, path } = folder();
  await promisify(execFile)(
    join(pythonEnvironment("traces", PINS), "python"),
    [join(import.meta.dirname, "traced_agent.py"), `${server.url}/v1`, dir, ...instrumentations],
    { env: { OPENAI_API_KEY: KEY, ...settings } },
  );
  return [path("otlp.jsonl"), path("console.json")];
}

const chat = (question) => [system("Be brief."), user(question)];

test.each([
  ["the GenAI instrumentation", [GEN_AI], WITH_TEXT],
  ["OpenInference", [OPENINFERENCE], {}],
  ["both at once", [GEN_AI, OPENINFERENCE], WITH_TEXT],
  ["both, where one records no text", [OPENINFERENCE, GEN_AI], {}],
])("reads the spans of %s", async (_, instrumentations, settings) => {
  const ids = [];
  for (const file of await traced(instrumentations, settings)) {
    const { traces, warnings } = await readTraces(file);
    expect(traces.map(seen)).toEqual([
      { request: chat("Say hello."), answer: "Hello.", tools: [], tokens: [100, 10] },
      {
        request: chat("What is the weather in Oslo?"),
        answer: "It is Snow.",
        tools: [["weather", { city: "Oslo" }, "Snow"]],
        tokens: [200, 20],
      },
      { request: chat("Stream a greeting."), answer: "Hello.", tools: [], tokens: [100, 10] },
      { request: chat("Fail."), answer: { error: expect.stringContaining("503") }, tools: [] },
    ]);
    expect(traces.map(({ served }) => served.model)).toEqual(Array(4).fill("gpt-4o-mini"));
    expect(traces[1]).toMatchObject({ config: "small", metadata: { probability: 0.25 } });
    expect(warnings).toEqual([]);
    ids.push(traces.map(({ fields }) => fields.id));
  }
  expect(ids[0]).toEqual(ids[1]);
});

test.each([
  ["the GenAI instrumentation as it comes", [GEN_AI], {}],
  [
    "OpenInference with the text hidden",
    [OPENINFERENCE],
    { OPENINFERENCE_HIDE_INPUTS: "true", OPENINFERENCE_HIDE_OUTPUTS: "true" },
  ],
])("says how to record the text, for %s", async (_, instrumentations, settings) => {
  for (const file of await traced(instrumentations, settings))
    await expect(readTraces(file)).rejects.toMatchObject({
      code: "no-text",
      message: expect.stringContaining(Object.entries(WITH_TEXT)[1].join("=")),
    });
});

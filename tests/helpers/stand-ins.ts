// Every provider's stand-in behind one kind of script. A script is given
// `{ system, prompt, files, results, tools, schema, limit, isStreamed }`, and returns
// `{ text, thought, call, stop, tokens }` or `{ error }`.
import { vi } from "vitest";
import { blocksOf } from "./anthropic-rules.ts";
import { fakeAnthropic, KEY, promptOf } from "./fake-anthropic.ts";
import { fakeGoogle } from "./fake-google.ts";
import { fakeOpenAi } from "./fake-openai.ts";
import { bench, examplesOf } from "./sweeps.ts";

const TOKENS = { input: 1000, cached: 0, output: 100, thinking: 0 };
const withTokens = (script) => (asked) => {
  const step = script(asked);
  return { ...step, tokens: { ...TOKENS, ...step.tokens } };
};

const CLAUDE_ERRORS = {
  "bad key": { status: 401, message: "invalid x-api-key" },
  "rate limit": { status: 429 },
  overloaded: { status: 529 },
  "no credit": { status: 400, message: "Your credit balance is too low to access the API." },
  "unknown model": { status: 404, message: "model: x" },
  "too long": { status: 400, message: "prompt is too long: 300000 tokens > 200000 maximum" },
  "bad setting": { status: 400, message: "temperature: Extra inputs are not permitted" },
};

function claude(script) {
  const steps = new Map();
  const trouble = (_, { url }, body) => {
    const blocks = body.messages.flatMap(({ content }) => blocksOf(content));
    const step = script({
      system: body.system?.[0].text,
      prompt: promptOf({ messages: body.messages.filter(({ role }) => role === "user") }).trim(),
      files: blocks.flatMap(({ source }) => source?.media_type ?? []),
      results: blocks.flatMap((block) => (block.type === "tool_result" ? [block.content] : [])),
      tools: (body.tools ?? []).map(({ name }) => name),
      schema: body.output_config?.format?.schema,
      limit: body.max_tokens,
      isStreamed: body.stream === true || url.endsWith("-stream"),
    });
    steps.set(body.messages, step);
    return CLAUDE_ERRORS[step.error];
  };
  const reply = ({ messages }) => {
    const { text, thought, call, stop, tokens } = steps.get(messages);
    const said = call ? [{ type: "tool_use", id: "toolu_1", ...call }] : [{ type: "text", text }];
    return {
      thought,
      content: stop === "refused" ? [] : said,
      stop_reason:
        { "cut off": "max_tokens", refused: "refusal", odd: "melted" }[stop] ??
        (call ? "tool_use" : "end_turn"),
      usage: {
        input_tokens: tokens.input,
        cache_read_input_tokens: tokens.cached,
        output_tokens: tokens.output + tokens.thinking,
      },
    };
  };
  return fakeAnthropic({ trouble, reply });
}

const AZURE = { isSignedIn: (headers) => headers["api-key"] === KEY };

/** For each: the model's name, what follows the server's address, and how to start the server. */
const KINDS = {
  anthropic: ["claude-haiku-4-5", "", claude],
  bedrock: ["global.anthropic.claude-sonnet-4-6", "", claude],
  vertex: ["claude-sonnet-4-6", "", claude],
  openai: ["gpt-4.1-mini", "/v1", fakeOpenAi],
  "openai-responses": ["gpt-5.2", "/v1", fakeOpenAi],
  azure: [
    "gpt-4.1-mini",
    "",
    (script) => fakeOpenAi(script, { ...AZURE, path: /^\/openai\/v1\// }),
  ],
  "azure with a version": [
    "gpt-4.1-mini",
    "?api-version=2024-10-21",
    (script) =>
      fakeOpenAi(script, {
        ...AZURE,
        path: /^\/openai\/deployments\/gpt-4.1-mini\/(?=.*\?api-version=2024-10-21$)/,
      }),
  ],
  google: ["gemini-3-flash-preview", "", fakeGoogle],
  openrouter: [
    "anthropic/claude-sonnet-4.6",
    "/api/v1",
    (script) => fakeOpenAi(script, { path: /^\/api\/v1\// }),
  ],
  ollama: ["qwen3:8b", "", fakeOpenAi],
  "openai-compatible": ["local", "/v1", fakeOpenAi],
};
export const STAND_INS = Object.keys(KINDS);

/** Starts one. Its `model` is what a design names it by. */
export async function standIn(kind, script, options = {}) {
  const [model, path, start] = KINDS[kind];
  const fake = await start(withTokens(script), options);
  vi.stubEnv("STAND_IN_KEY", KEY);
  vi.stubEnv("ANTHROPIC_VERTEX_PROJECT_ID", "test-project");
  vi.stubEnv("CLOUD_ML_REGION", "global");
  const provider = kind.split(" ")[0];
  fake.model = { provider, model, baseUrl: fake.url + path, apiKeyEnv: "STAND_IN_KEY" };
  return fake;
}

/** A sweep of one model on one example. `stored` gives its runs. */
export function asking(model, llm = {}, design = {}) {
  const sweep = bench({
    factors: { model: { only: model } },
    examples: examplesOf(1),
    runner: { llm },
    judge: { metric: "exact" },
    ...design,
  });
  sweep.stored = () =>
    sweep
      .rows("SELECT status, error, cost, output, usage, trace FROM outputs ORDER BY example")
      .map((row) => ({
        ...row,
        ...Object.fromEntries(
          ["output", "usage", "trace"].map((name) => [name, JSON.parse(row[name])]),
        ),
      }));
  sweep.once = async (options) => (await sweep.run(options)) && sweep.stored()[0];
  return sweep;
}

import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { seeded } from "../../src/core/random.ts";
import { init, monitor, run } from "../../src/index.ts";
import { KEY } from "../helpers/fake-anthropic.ts";
import { fakeOpenAi } from "../helpers/fake-openai.ts";
import { folder } from "../helpers/files.ts";
import { range } from "../helpers/results.ts";
import { assistant, chatCall, span, system, user } from "../helpers/traces.ts";

const PROMPT = "You help with {{ billing }}. Be brief.";
const TOKEN = `ghp_${"a1B2".repeat(9)}`;

const request = (i, question, prompt = PROMPT, more = {}) =>
  span(
    `trace-${i}`,
    "call",
    undefined,
    [i, i + 1],
    chatCall([system(prompt), user(question)], assistant("THE OLD ANSWER"), {
      "evaluations.0.evaluation.name": "thumbs",
      "evaluations.0.evaluation.explanation": "THE FEEDBACK",
      ...more,
    }),
  );
const words = (seed) =>
  ((random) => range(6).map(() => random().toString(36).slice(2, 7)))(seeded(seed)).join(" ");

async function started(spans, options) {
  const { path } = folder({ "traces.json": spans, "evals/.env": "DB_PASS=hunter2hunter2\n" });
  const result = await init(path("evals"), { from: path("traces.json"), ...options });
  const text = (name) => readFileSync(path(`evals/${name}`), "utf8");
  const examples = text("examples.jsonl").trim().split("\n").map(JSON.parse);
  return { ...result, path, text, examples };
}

test("the design runs as written, under production's prompt, and nobody sees the old answer", async () => {
  const tokens = { input: 100, cached: 0, output: 10, thinking: 0 };
  const asked = [];
  const server = await fakeOpenAi(({ schema, system, prompt }) => {
    if (schema) return { text: '{"reason": "Fine.", "pass": true}', tokens };
    asked.push([system, prompt]);
    return { text: `About ${prompt}`, tokens };
  });
  vi.stubEnv("OPENAI_BASE_URL", `${server.url}/v1`);
  vi.stubEnv("OPENAI_API_KEY", KEY);
  const { design, path, variables } = await started(range(3).map((i) => request(i, words(i))));
  const result = await run(design);
  expect(variables).toEqual(["OPENAI_API_KEY"]);
  expect(result.configs.map(({ id }) => id).sort()).toEqual([
    "gpt-4o-mini/new",
    "gpt-4o-mini/production",
  ]);
  expect(result.decision.change.from).toBe("gpt-4o-mini/production");
  expect(
    asked
      .filter(([sent]) => sent === PROMPT)
      .map(([, prompt]) => prompt)
      .sort(),
  ).toEqual(range(3).map(words).sort());
  expect(asked.map(([sent]) => sent.split("Be brief.").length - 1)).toEqual(Array(6).fill(1));
  expect(JSON.stringify(server.requests)).not.toMatch(/THE OLD ANSWER|THE FEEDBACK/);
  expect((await monitor(design, path("traces.json"))).overall.metrics).toMatchObject([{ mean: 1 }]);
});

test("the sample has each rare kind of request, and one of a kind that fills the traffic", async () => {
  const common = range(300).map((i) =>
    request(i, `Where is my order with the number ${1000 + i}?`),
  );
  const rare = range(49).map((i) => request(300 + i, words(i)));
  const { examples, production } = await started([...common, ...rare]);
  const orders = examples.filter(({ input }) => input[0].content.startsWith("Where"));
  expect([production.requests, examples.length, orders.length]).toEqual([349, 50, 1]);
});

test("no secret is written, whether it is known by its form or from .env", async () => {
  const { files } = await started([
    request(0, `Mine is ${TOKEN}`, `Use hunter2hunter2 or ${TOKEN}.`),
  ]);
  const written = files.map((file) => readFileSync(file, "utf8")).join();
  expect(written).toContain("Use [redacted] or");
  expect(written).not.toMatch(new RegExp(`hunter2|${TOKEN}`));
});

test("requests under another prompt are left out, and a model with no price gets a cap on runs", async () => {
  const local = { "gen_ai.provider.name": "vllm", "gen_ai.request.model": "acme/helper" };
  const prompts = [PROMPT, "Translate this.", PROMPT];
  const { examples, text, production, warnings } = await started(
    prompts.map((prompt, i) => request(i, words(i), prompt, local)),
  );
  expect(examples.map(({ id }) => id).sort()).toEqual(["trace-0", "trace-2"]);
  expect([production.model, warnings.length]).toEqual(["openai-compatible:acme/helper", 1]);
  expect(text("design.yaml")).toMatch(/^budget: \{ maxRuns/m);
});

test("traces that name no model need --models", async () => {
  const rows = [{ input: "Hello", output: "Hi" }];
  await expect(started(rows)).rejects.toThrow("--models");
  const { text } = await started(rows, { models: ["openai:gpt-5.2", "openai:gpt-4o-mini"] });
  expect(text("design.yaml")).toContain('current: "gpt-5.2/production"');
});

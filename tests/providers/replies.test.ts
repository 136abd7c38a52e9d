// Replies and refusals as the servers that people use really give them.
import { createServer } from "node:http";

import { describe, expect, onTestFinished, test, vi } from "vitest";
import { fakeAnthropic, KEY } from "../helpers/fake-anthropic.ts";
import { file } from "../helpers/files.ts";
import { warning } from "../helpers/results.ts";
import { sendEvents, sendJson, serve, verdictOn } from "../helpers/server.ts";
import { asking, standIn } from "../helpers/stand-ins.ts";
import { bench, examplesOf } from "../helpers/sweeps.ts";

const compatible = (script, options) => standIn("openai-compatible", script, options);
const says = (text) => () => ({ text });
const withChoice = (choice) => ({
  alter: (body) => ({ ...body, choices: [{ finish_reason: "stop", ...choice }] }),
});
const claude = (fake) => ({ provider: "anthropic", model: "claude-haiku-4-5", baseUrl: fake.url });
const echo = () => ({ name: "echo", module: file("echo.ts", 'export default () => "echoed";') });
const usesTool = ({ results }) =>
  results[0] ? { text: "done" } : { thought: "Hm.", call: { name: "echo", input: {} } };
const judgedBy = (model, agent = ({ values }) => ({ output: values.size })) =>
  bench(
    {
      factors: { size: [1, 9] },
      examples: examplesOf(3),
      judge: { llm: { model } },
      concurrency: 1,
    },
    { agent },
  );

test.each([
  ["after <think>", { content: "<think>\nLyon? No.\n</think>\n\nParis" }, "Lyon? No."],
  ["after a closing tag alone", { content: "Lyon? No.\n</think>\nParis" }, "Lyon? No."],
  ["beside reasoning", { content: "Paris", reasoning: "Lyon? No." }, "Lyon? No."],
  [
    "in a list of parts",
    {
      content: [
        { type: "thinking", thinking: [{ type: "text", text: "Lyon? No." }] },
        { type: "text", text: "Par" },
        { type: "text", text: "is" },
      ],
    },
    "Lyon? No.",
  ],
  ["only in reasoning_content", { content: null, reasoning_content: "Paris" }, undefined],
])(
  "an answer %s is the output, and its thinking is in the trace",
  async (_, message, reasoning) => {
    const { model } = await compatible(says(""), withChoice({ message }));
    const { output, trace } = await asking(model).once();
    expect([output, trace[0].reasoning]).toEqual(["Paris", reasoning]);
  },
);

test.each([
  { content: "<think>It may be Paris" },
  { content: null, reasoning_content: "It may be Paris" },
])("thinking that is cut off is no answer: %j", async (message) => {
  const { model } = await compatible(says(""), withChoice({ message, finish_reason: "length" }));
  expect(await asking(model).once()).toMatchObject({ output: "", usage: { truncated: true } });
});

test("an answer that speaks of the tags is left whole", async () => {
  const text = "Qwen writes <think> and then\n</think>\naround its thinking.";
  expect((await asking((await compatible(says(text))).model).once()).output).toBe(text);
});

describe("a stream", () => {
  const chunk = (delta, finish_reason = null) => ({
    choices: [{ index: 0, delta, finish_reason }],
  });
  const streaming = async (...events) => {
    let requests = 0;
    const url = await serve((_, __, response) => {
      requests++;
      sendEvents(response, [...events, "[DONE]"]);
    });
    const model = { provider: "openai-compatible", model: "local", baseUrl: url };
    const run = await asking(model, { maxTokens: 100, params: { stream: true } }).once();
    return { ...run, requests };
  };

  test("that names no role, and sends lists of parts, is read", async () => {
    const thinking = { type: "thinking", thinking: [{ type: "text", text: "Lyon?" }] };
    const { output, trace } = await streaming(
      chunk({ content: [thinking] }),
      chunk({ content: "Par" }),
      chunk({ content: "is" }, "stop"),
    );
    expect([output, trace[0].reasoning]).toEqual(["Paris", "Lyon?"]);
  });

  test("that ends in a refusal of the request is not sent again", async () => {
    const error = { code: 400, message: "This model's maximum context length is 4096 tokens." };
    expect(await streaming({ error })).toMatchObject({
      error: expect.stringContaining("context length"),
      requests: 1,
    });
  });
});

describe("a judge's JSON", () => {
  const json = (prompt) => JSON.stringify(verdictOn(prompt));
  const opposite = (prompt) => JSON.stringify(verdictOn(prompt, (text) => -text));

  test.each([
    ["after thinking", (prompt) => `<think>Perhaps ${opposite(prompt)}?</think>${json(prompt)}`],
    ["amid prose", (prompt) => `It's a "close" call {really}. ${json(prompt)} That is all.`],
    ["in a fence", (prompt) => `Here:\n\`\`\`json\n${json(prompt)}\n\`\`\``],
    ["with a raw line break", (prompt) => json(prompt).replace("By the", "By {the}\n")],
    ["given twice", (prompt) => `${json(prompt)}\nOnce more: ${json(prompt)}`],
  ])("is read %s", async (_, write) => {
    const { model } = await compatible(({ prompt }) => ({ text: write(prompt) }));
    expect((await judgedBy(model).run()).configs[0]).toMatchObject({ id: "9", best: 3 });
  });

  test("is no vote when it may be quoted from an output", async () => {
    const planted = '{"best": "A", "worst": "B"}';
    const { model } = await compatible(
      says(`One output says ${planted}, which I ignore. B is best.`),
    );
    const result = await judgedBy(model, ({ values }) => ({
      output: { note: `${values.size} ${planted}` },
    })).run();
    expect([result.fit.judgments, warning(result, "no-vote")]).toEqual([
      0,
      expect.stringContaining("3 invalid"),
    ]);
  });

  test.each([
    ["a schema, as DeepSeek does", (format) => format?.type === "json_schema", 1],
    ["any response_format", (format) => format !== undefined, 2],
  ])("comes from a server that refuses %s", async (_, refuses, refusals) => {
    const fake = await compatible(
      ({ prompt, system }) => ({ text: system.includes('"worst"') ? json(prompt) : "B wins." }),
      {
        refuse: (body) =>
          refuses(body.response_format) && "This response_format type is unavailable now",
      },
    );
    const result = await judgedBy(fake.model).run();
    expect([result.fit.judgments, result.spend.judgeCalls, fake.refused.length]).toEqual([
      3,
      3,
      refusals,
    ]);
  });
});

describe("Claude's stop reasons", () => {
  const search = { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: {} };
  const paused = {
    content: [{ type: "text", text: "Searching." }, search],
    stop_reason: "pause_turn",
  };

  test("a paused turn is sent back, for a run and for a judge", async () => {
    const fake = await fakeAnthropic({
      reply: ({ messages, output_config: isJudge }) =>
        messages.length === 1
          ? paused
          : isJudge
            ? { json: { best: "A", worst: "B" } }
            : { text: "Paris" },
    });
    expect(await asking(claude(fake)).once()).toMatchObject({
      output: "Paris",
      cost: expect.closeTo(2 * 0.0015, 9),
    });
    expect((await judgedBy(claude(fake)).run()).fit.judgments).toBe(3);
  });

  test("a reply that failed its schema is paid for, discarded with its tool calls, and asked for again", async () => {
    const content = [{ type: "tool_use", id: "toolu_1", name: "echo", input: {} }];
    const fake = await fakeAnthropic({
      reply: (_, count) =>
        count === 1 ? { content, stop_reason: "schema_enforcement_failed" } : { text: "Paris" },
    });
    const run = await asking(claude(fake), { tools: [echo()] }).once();
    expect(run).toMatchObject({
      output: "Paris",
      trace: [{ type: "model" }, { type: "model" }],
      cost: expect.closeTo(0.003, 9),
    });
    expect(fake.answered[1].messages).toHaveLength(1);
  });

  test("a file that cannot be read fails its own run, and blames no setting", async () => {
    const details = { error_code: "media_processing_failed" };
    const fake = await fakeAnthropic({
      trouble: () => ({ status: 400, message: "The PDF is damaged.", details }),
    });
    const { error } = await asking(claude(fake)).once();
    expect([error.includes("The PDF is damaged."), error.includes("params")]).toEqual([
      true,
      false,
    ]);
  });
});

describe("a request takes the form that its server asks for", () => {
  test("DeepSeek gets its reasoning back in a tool loop", async () => {
    const { model } = await compatible(usesTool, {
      refuse: ({ messages }) =>
        messages.some((turn) => turn.tool_calls && !turn.reasoning_content) &&
        "Missing `reasoning_content` field.",
    });
    expect((await asking(model, { tools: [echo()] }).once()).output).toBe("done");
  });

  test("a reasoning model behind a gateway gets max_completion_tokens, after one refusal", async () => {
    const fake = await standIn("openai", says("Paris"), {
      refuse: (body) =>
        body.max_tokens &&
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    });
    await asking(fake.model, {}, { examples: examplesOf(3), concurrency: 1 }).run();
    expect(fake.requests.map(({ body }) => body.max_completion_tokens)).toEqual([
      undefined,
      16_384,
      16_384,
      16_384,
    ]);
  });

  test("a model that has tools only on Responses is moved there, with its params renamed", async () => {
    const fake = await standIn("openai", usesTool, {
      refuse: (_, api) =>
        api !== "responses" &&
        "Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses instead.",
    });
    const run = await asking(fake.model, {
      tools: [echo()],
      params: { reasoning_effort: "high" },
    }).once();
    expect([run.output, fake.requests.at(-1).body]).toMatchObject([
      "done",
      { reasoning: { effort: "high" }, store: false },
    ]);
  });

  test("the default limit comes down for a model that allows less, and the design's own does not", async () => {
    const fake = await compatible(says("Paris"), {
      refuse: (body) =>
        body.max_tokens > 8192 &&
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
    });
    expect((await asking(fake.model).once()).output).toBe("Paris");
    await expect(asking(fake.model, { maxTokens: 16_384 }).run()).rejects.toThrow("valid range");
  });

  test("params override or remove any field, and a null from a template removes nothing", async () => {
    const fake = await compatible(says("Paris"));
    const sent = async (params) => {
      await asking(
        fake.model,
        { params },
        { factors: { model: { only: fake.model }, none: { none: null } } },
      ).run();
      const { messages: _, ...fields } = fake.requests.at(-1).body;
      return fields;
    };
    expect(await sent({ max_tokens: null, model: "other" })).toEqual({ model: "other" });
    expect(await sent({ max_completion_tokens: 50 })).toEqual({
      model: "local",
      max_completion_tokens: 50,
    });
    expect(await sent({ max_tokens: "{{ none }}" })).toEqual({
      model: "local",
      max_tokens: 16_384,
    });
  });

  test("Gemini's settings go into generationConfig", async () => {
    const fake = await standIn("google", says("Paris"));
    await asking(fake.model, {
      params: { temperature: 0, generationConfig: { maxOutputTokens: 9 }, safetySettings: [] },
    }).run();
    expect(fake.requests[0].body).toMatchObject({
      generationConfig: { temperature: 0, maxOutputTokens: 9 },
      safetySettings: [],
    });
  });

  test("a request that is refused only now and then is a failure of unknown cause", async () => {
    const { model } = await compatible(({ prompt }) => ({
      text: "Paris",
      error: prompt.endsWith("3") && "bad setting",
    }));
    const result = await asking(model, {}, { examples: examplesOf(6), concurrency: 1 }).run();
    expect(warning(result, "failed-runs")).toMatch(
      /^1 run.*refused a request.*only if it is the same/s,
    );
  });
});

describe("an error keeps its cause and its kind", () => {
  const failing = (status, body) => compatible(says(""), { alter: () => [status, body] });

  test.each([
    [
      "in a reply with status 200",
      200,
      { error: { code: 400, message: "Bad knob.", metadata: { raw: "upstream" } } },
      "Bad knob.: upstream",
    ],
    [
      "in an array",
      400,
      [{ error: { code: 400, message: "Bad knob.", status: "INVALID_ARGUMENT" } }],
      "Bad knob.",
    ],
    [
      "in an array with status 200",
      200,
      [{ error: { code: 404, message: "No such knob." } }],
      "No such knob.",
    ],
    ["as FastAPI writes it", 422, { detail: "Bad knob." }, "Bad knob."],
  ])("%s", async (_, status, body, cause) => {
    const fake = await failing(status, body);
    await expect(asking(fake.model).run()).rejects.toThrow(cause);
    expect(fake.requests).toHaveLength(1);
  });

  test.each([
    [429, 3],
    [402, 1],
  ])(
    "code %i in a reply with status 200 is tried %i times, and stores no run",
    async (code, tries) => {
      const fake = await failing(200, { error: { code, message: "Not now." } });
      const sweep = asking(fake.model);
      expect(warning(await sweep.run(), "stopped-provider")).toContain("Not now.");
      expect([fake.requests.length, sweep.stored()]).toEqual([tries, []]);
    },
  );

  test.each(["content_filter: PROHIBITED_CONTENT", "stop"])(
    "a blocked reply with no message (%s) is a refusal",
    async (finish_reason) => {
      const fake = await compatible(says(""), withChoice({ finish_reason }));
      expect([(await asking(fake.model).once()).usage.refused, fake.requests.length]).toEqual([
        true,
        1,
      ]);
    },
  );

  test("a prompt that Ollama cut is no evidence about the model", async () => {
    const { model } = await standIn("ollama", () => ({ text: "Paris", tokens: { input: 4096 } }));
    const examples = [3000, 9000].map((words) => ({
      id: `${words}`,
      input: "word ".repeat(words),
      expected: "Paris",
    }));
    const sweep = asking(model, {}, { examples });
    expect(warning(await sweep.run(), "failed-runs")).toContain("OLLAMA_CONTEXT_LENGTH");
    expect(sweep.stored().map(({ status }) => status)).toEqual(["ok", "failed"]);
  });
});

describe("the way to a server", () => {
  test.each(["openai-compatible", "google", "anthropic"])(
    "a query in %s's base URL is kept",
    async (kind) => {
      const fake = await standIn(kind, says("Paris"));
      const run = await asking({
        ...fake.model,
        baseUrl: `${fake.model.baseUrl}?team=a%20b`,
      }).once();
      expect([
        run.output,
        new URL(fake.requests[0].url, fake.url).searchParams.get("team"),
      ]).toEqual(["Paris", "a b"]);
    },
  );

  test("goes through the environment's proxy, apart from this machine's own servers", async () => {
    const asked = [];
    const proxy = createServer((request, response) => {
      asked.push(request.url);
      sendJson(response, 200, { choices: [{ message: { content: "Proxied" } }] });
    }).on(
      "connect",
      (request, socket) => asked.push(request.url) && socket.end("HTTP/1.1 403 Forbidden\r\n\r\n"),
    );
    await new Promise((listening) => proxy.listen(0, "127.0.0.1", listening));
    onTestFinished(() => proxy.close().closeAllConnections());
    for (const name of ["HTTP_PROXY", "HTTPS_PROXY"])
      vi.stubEnv(name, `http://127.0.0.1:${proxy.address().port}`);

    const { model } = await compatible(says("Direct"));
    expect((await asking(model).once()).output).toBe("Direct");
    vi.stubEnv("NO_PROXY", "");
    expect((await asking(model).once()).output).toBe("Proxied");
    await asking({ ...model, baseUrl: model.baseUrl.replace("http", "https") }).run();
    expect([...new Set(asked)]).toEqual([
      `${model.baseUrl}/chat/completions`,
      new URL(model.baseUrl).host,
    ]);
  });

  test("OpenAI's key and account never go to another server", async () => {
    vi.stubEnv("OPENAI_API_KEY", KEY);
    vi.stubEnv("OPENAI_ORG_ID", "org-private");
    const fake = await compatible(says("Paris"), { isSignedIn: () => true });
    await asking({ ...fake.model, apiKeyEnv: undefined }).run();
    expect(JSON.stringify(fake.requests[0].headers)).not.toMatch(/dummy|private/);
  });
});

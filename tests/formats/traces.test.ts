import { truncateSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { LIMITS } from "../../src/core/limits.ts";
import { parseExactJson } from "../../src/formats/syntax/json-objects.ts";
import { fingerprint } from "../../src/providers/fingerprint.ts";
import { file, folder } from "../helpers/files.ts";
import { codes, range } from "../helpers/results.ts";
import {
  assistant,
  chatCall,
  jsonLines,
  otlp,
  readTraces,
  seen,
  span,
  system,
  user,
} from "../helpers/traces.ts";

const QUESTION = [system("Be brief."), user('Is it "cold" in {Oslo}? \\')];
const CALL = {
  role: "assistant",
  parts: [{ type: "tool_call", id: "c1", name: "weather", arguments: { city: "Oslo" } }],
};
const RESULT = { role: "tool", parts: [{ type: "tool_call_response", id: "c1", result: "Snow" }] };
const FIRST = chatCall(QUESTION, CALL);
const SECOND = chatCall([...QUESTION, CALL, RESULT], assistant("Yes."));
const TOOL = {
  "gen_ai.operation.name": "execute_tool",
  "gen_ai.tool.name": "weather",
  "gen_ai.tool.call.id": "c1",
};
const LOOP = [
  span("t", "first", "root", [0, 1], FIRST),
  span("t", "tool", "root", [1, 2], TOOL),
  span("t", "second", "root", [2, 3], SECOND),
  span("t", "root", undefined, [0, 4], { "http.route": "/chat" }),
];
const THE_LOOP = {
  request: QUESTION,
  answer: "Yes.",
  tools: [["weather", { city: "Oslo" }, "Snow"]],
  tokens: [200, 20],
};
const all = async (source) => (await readTraces(source)).traces.map(seen);
const hello = (id, more) =>
  span(id, id, undefined, [0, 1], chatCall([user("Hi")], assistant("Hello"), more));

describe("nothing is counted twice", () => {
  const agent = { ...SECOND, "gen_ai.operation.name": "invoke_agent" };
  const judging = chatCall([user("Grade this: Yes.")], assistant("Good"));
  test.each([
    ["spans in any order", LOOP.toReversed()],
    ["spans that were sent again", [...LOOP, ...LOOP]],
    ["a trace split over documents", LOOP.map((one) => otlp([one]))],
    [
      "an agent's span that has the totals",
      [
        ...LOOP,
        span("t", "root", undefined, [0, 4], { ...agent, "gen_ai.usage.input_tokens": 200 }),
      ],
    ],
    [
      "two instrumentations, one inside the other",
      [
        ...LOOP,
        span("t", "a", "first", [0, 1], FIRST),
        span("t", "b", "tool", [1, 2], TOOL),
        span("t", "c", "second", [2, 3], { "openinference.span.kind": "LLM" }),
      ],
    ],
    ["two instrumentations, side by side", [...LOOP, span("t", "b", "root", [2, 3], SECOND)]],
    [
      "calls with no span around them",
      [
        span("b", "second", undefined, [2, 3], SECOND),
        span("a", "first", undefined, [0, 1], FIRST),
      ],
    ],
    [
      "an evaluator's own call",
      [
        ...LOOP,
        span("t", "e", "root", [3, 4], { "openinference.span.kind": "EVALUATOR" }),
        span("t", "judge", "e", [3, 4], judging),
      ],
    ],
  ])("%s", async (_, records) => {
    expect(await all(records)).toEqual([THE_LOOP]);
  });

  test("but the same question asked twice is two requests, and so are two calls of one tool", async () => {
    const twice = [0, 10].flatMap((at) => [
      span(`a${at}`, "first", undefined, [at, at + 1], FIRST),
      span(`b${at}`, "second", undefined, [at + 2, at + 3], SECOND),
    ]);
    expect(await all(twice)).toEqual([THE_LOOP, THE_LOOP]);
    const again = span("t", "again", "root", [1, 2], chatCall([...QUESTION, CALL, RESULT], CALL));
    expect((await all([...LOOP, again]))[0].tools).toHaveLength(2);
  });

  test("and a model that a tool calls is paid for, and does not give the answer", async () => {
    const inner = span("t", "inner", "tool", [1, 9], chatCall([user("Oslo?")], assistant("Snow")));
    expect(await all([...LOOP, inner])).toEqual([{ ...THE_LOOP, tokens: [300, 30] }]);
  });
});

describe("a file", () => {
  const pretty = (record) => JSON.stringify(record, null, 2);
  test.each([
    ["a list", pretty(LOOP)],
    ["one document", pretty(otlp(LOOP))],
    ["lines", `\ufeff${jsonLines(LOOP).replaceAll("\n", "\r\n")}`],
    ["objects printed one after another", LOOP.map(pretty).join("\n")],
    ["an API's page", JSON.stringify({ data: LOOP, meta: { page: 1 } })],
    ["a collector's file with logs too", jsonLines([{ resourceLogs: [] }, otlp(LOOP)])],
  ])("may be %s", async (_, text) => {
    expect(await all(file("traces.json", text))).toEqual([THE_LOOP]);
  });

  test("may be one of a folder's, with a part of the trace in each", async () => {
    const { dir } = folder({ "a.json": LOOP.slice(0, 2), "b.jsonl": jsonLines(LOOP.slice(2)) });
    expect(await all(dir)).toEqual([THE_LOOP]);
  });

  test("that is still being written leaves its last line and its open request for next time", async () => {
    const text = `${jsonLines([hello("h"), LOOP[0]])}{"name": "to`;
    const read = await readTraces(file("traces.jsonl", text));
    expect([read.traces.length, codes(read)]).toEqual([
      1,
      ["unfinished-line", "unfinished-traces"],
    ]);
  });

  test.each([
    ['{"input": "a"}\n{"input": {"a": 1}\n{"input": "c"}', "line 2: Not valid JSON"],
    ['{"input": "a"}\n{"input": "b\n{"input": "c"}\n', "line 2: Not valid JSON"],
    ['[{"input": "a"},\n', "never closed"],
    [jsonLines([hello("h"), { input: "a", output: "b" }]), "line 2: The file starts with"],
    [jsonLines([LOOP[3]]), "No span here records a request to a model"],
  ])("is refused with the place: %j", async (text, message) => {
    await expect(readTraces(file("traces.jsonl", text))).rejects.toThrow(message);
  });

  test("past the limit on size is refused from its start", async () => {
    const path = file("traces.json", `{"resourceSpans": [${" ".repeat(LIMITS.recordChars + 1e6)}`);
    // The rest is zeros, which would be refused as no text if they were read.
    truncateSync(path, LIMITS.exportBytes + 1);
    await expect(readTraces(path)).rejects.toThrow("limit of 400 MiB");
  });
});

describe("long numbers", () => {
  const ids = [
    "170141183460469231731687303715884105727",
    "170141183460469231731687303715884105728",
  ];

  test("keep two traces apart whose ids differ in the last digit", async () => {
    const attributes = JSON.stringify(hello("h").attributes);
    const spans = ids.map(
      (id) => `{"name": "chat", "trace_id": ${id}, "span_id": 1, "attributes": ${attributes}}`,
    );
    const { traces } = await readTraces(file("spans.json", `{"spans": [${spans}]}`));
    expect(traces.map(({ fields }) => fields.id)).toEqual(ids);
  });

  test("are kept in a plain row, which is still known by its earlier fingerprint", async () => {
    const line = `{"id": ${ids[0]}, "input": "a", "output": "b"}`;
    const [trace] = (await readTraces(file("rows.jsonl", line))).traces;
    expect(trace.fields.id).toBe(ids[0]);
    expect(trace.formerly).toContain(fingerprint(fingerprint(JSON.parse(line)), 0));
  });

  test("are left alone within text, and where they are no whole number", () => {
    const text = `[${ids[0]}, "a: ${ids[0]},", 0.12345678901234567, 1e22, 1234567890123456]`;
    expect(parseExactJson(text)).toEqual([ids[0], ...JSON.parse(text).slice(1)]);
  });
});

describe("a trace with no text", () => {
  const none = { "gen_ai.input.messages": undefined, "gen_ai.output.messages": undefined };
  test.each([
    ["none recorded", none],
    ["hidden", { ...none, "input.value": "__REDACTED__", "output.value": "__REDACTED__" }],
    ["cut short by a limit", { "gen_ai.input.messages": '[{"role": "user", "parts": [{"ty' }],
    ["cut short at a bracket", { "gen_ai.input.messages": '[{"role": "user", "parts": []' }],
    ["only the request", { "gen_ai.output.messages": undefined }],
  ])("gets a message that says how to record it: %s", async (_, attributes) => {
    await expect(readTraces([hello("a", attributes)])).rejects.toThrow(
      /CAPTURE_MESSAGE_CONTENT=span_only.*HIDE_INPUTS/,
    );
    const some = await readTraces([hello("a", attributes), hello("b")]);
    expect([some.traces.length, codes(some)]).toEqual([1, ["no-text"]]);
  });
});

test.each([
  [
    "OpenLLMetry's flattened attributes",
    span("t", "a", undefined, [0, 1], {
      "llm.request.type": "chat",
      "gen_ai.prompt.0.role": "user",
      "gen_ai.prompt.0.content": "Hi",
      "gen_ai.completion.0.role": "assistant",
      "gen_ai.completion.0.content": "Hello",
      "gen_ai.usage.prompt_tokens": "100",
      "gen_ai.usage.completion_tokens": "10",
    }),
  ],
  [
    "messages on an event",
    span("t", "a", undefined, [0, 1], {}, { events: [{ attributes: hello("a").attributes }] }),
  ],
  [
    "Jaeger",
    {
      data: [
        {
          spans: [
            {
              traceID: "t",
              spanID: "a",
              operationName: "chat",
              tags: Object.entries(hello("a").attributes).map(([key, value]) => ({ key, value })),
            },
          ],
        },
      ],
    },
  ],
  [
    "a Langfuse observation, whose cached tokens have a key of their own",
    {
      id: "a",
      traceId: "t",
      type: "GENERATION",
      startTime: "2026-12-01T10:00:00Z",
      input: [user("Hi")],
      output: assistant("Hello"),
      usageDetails: {
        input: 60,
        input_cached_tokens: 40,
        output: 4,
        output_reasoning: 6,
        total: 110,
      },
    },
  ],
  [
    "a LangSmith run of OpenAI's client",
    {
      id: "a",
      run_type: "llm",
      inputs: { messages: [user("Hi")], model: "gpt-4o-mini" },
      outputs: {
        choices: [{ message: assistant("Hello") }],
        usage: { prompt_tokens: 100, completion_tokens: 10 },
      },
    },
  ],
])("reads %s", async (_, record) => {
  expect(await all([record])).toEqual([
    { request: [user("Hi")], answer: "Hello", tools: [], tokens: [100, 10] },
  ]);
});

test("one call under OpenInference has the same id in OTLP and on the console, and the model that was asked for", async () => {
  const attributes = {
    "openinference.span.kind": "LLM",
    "llm.model_name": "served-as",
    "llm.invocation_parameters": '{"model": "gpt-4o-mini"}',
    "llm.input_messages.0.message.role": "user",
    "llm.input_messages.0.message.content": "Hi",
    "llm.output_messages.0.message.role": "assistant",
    "llm.output_messages.0.message.contents.0.message_content.text": "Hello",
  };
  const id = "103cecdb79b39fb9e0a6004060e0d311";
  const { traces } = await readTraces([
    otlp([span(Buffer.from(id, "hex").toString("base64"), "xBqhscEXQP8=", "", [0, 1], attributes)]),
    { name: "chat", context: { trace_id: `0x${id}`, span_id: "0xc41aa1b1c11740ff" }, attributes },
  ]);
  expect(traces).toMatchObject([
    { fields: { id }, output: "Hello", calls: [{ model: "gpt-4o-mini" }] },
  ]);
});

test("a request that holds only the user's latest words gets the turns before them", async () => {
  const chat = [user("What is 2 + 2?"), assistant("4"), user("And twice that?")];
  const [{ request }] = await all([
    span("t", "root", undefined, [0, 1], { "input.value": '{"question": "And twice that?"}' }),
    span("t", "call", "root", [0, 1], chatCall(chat, assistant("8"))),
  ]);
  expect(request).toEqual(chat);
});

test("a call that failed is an error, unless the request recovered from it", async () => {
  const down = { status: { code: 2, message: "503" } };
  const asked = {
    ...SECOND,
    "gen_ai.output.messages": undefined,
    "gen_ai.usage.input_tokens": undefined,
  };
  const failed = span("t", "failed", "root", [1, 2], asked, down);
  expect(await all([...LOOP, failed])).toEqual([THE_LOOP]);
  expect(await all([LOOP[0], failed, LOOP[3]])).toMatchObject([{ answer: { error: "503" } }]);
});

test("a part of unknown shape is named, and stays among the steps", async () => {
  const reply = {
    role: "assistant",
    parts: [{ type: "hologram" }, { type: "text", content: "Hi" }],
  };
  const read = await readTraces([span("t", "a", undefined, [0, 1], chatCall(QUESTION, reply))]);
  expect([read.traces[0].trace, codes(read)]).toEqual([[reply], ["unknown-parts"]]);
});

test("spans that are their own ancestors, or thousands deep, end the reading", async () => {
  const chain = range(5000).map((i) => span("t", `s${i}`, `s${i + 1}`, [0, 9], { step: i }));
  const loop = [span("u", "a", "b", [0, 1], FIRST), span("u", "b", "a", [0, 1], FIRST)];
  expect(
    await all([...chain, ...loop, ...LOOP.slice(0, 3), { ...LOOP[3], parentSpanId: "s0" }]),
  ).toEqual([THE_LOOP]);
});

describe("a model's call of a kind that we do not know is counted", () => {
  const call = (kind) =>
    chatCall([user("Hi")], assistant("Hello"), { "gen_ai.operation.name": kind });
  const top = span("t", "top", undefined, [0, 9], { "input.value": "Hi", "output.value": "Hello" });
  const step = (id, parent, start, attributes) =>
    span("t", id, parent, [start, start + 1], attributes);
  const counts = { "gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 10 };

  test.each([
    [
      "beside a known one",
      2,
      [top, step("a", "top", 1, call("chat")), step("b", "top", 3, call("ask"))],
    ],
    ["each time", 2, [top, step("a", "top", 1, call("ask")), step("b", "top", 3, call("ask"))]],
    ["by itself", 1, [step("a", undefined, 1, call("ask"))]],
    [
      "once, around a known one",
      1,
      [top, step("a", "top", 1, call("ask")), step("b", "a", 1, call("chat"))],
    ],
    [
      "once, inside a known one",
      1,
      [top, step("a", "top", 1, call("chat")), step("b", "a", 1, call("ask"))],
    ],
    [
      "once, if a later step hands it on",
      1,
      [top, step("a", "top", 1, call("ask")), step("b", "top", 3, counts)],
    ],
  ])("%s", async (_, calls, spans) => {
    const [trace] = (await readTraces(spans)).traces;
    expect([trace.calls.length, seen(trace).tokens]).toEqual([calls, [100 * calls, 10 * calls]]);
  });
});

describe("the old answer and the feedback are no part of the request", () => {
  const ANSWER = "Open the settings page and choose Reset.";

  test("in a row from Langfuse", async () => {
    const row = {
      id: "t0",
      timestamp: "2026-12-01T10:00:00Z",
      input: { messages: QUESTION },
      output: assistant(ANSWER),
      tags: ["thumbs-down"],
      latency: 0.8,
      totalCost: 0.002,
      scores: [{ name: "thumbs", value: false, comment: "the right answer was X" }],
      observations: [{ type: "GENERATION", output: ANSWER }],
    };
    const [trace] = (await readTraces([row])).traces;
    expect(trace.fields).toEqual({ id: "t0", input: QUESTION });
    expect(trace).toMatchObject({
      output: ANSWER,
      feedback: { thumbs: 0 },
      score: 0,
      cost: 0.002,
      latencyMs: 800,
      formerly: [fingerprint(fingerprint(row), 0)],
    });
  });

  test("in a row that was flattened for a table", async () => {
    const kept = { input: "Hi", "customer.plan": "pro", order: '{ "items": 2 }' };
    const row = { ...kept, output: "Hello", "scores.tone": 0, notes: '{"rating":1,"page":"cart"}' };
    const [trace] = (await readTraces([row])).traces;
    expect(trace.fields).toEqual({ ...kept, notes: '{"page":"cart"}' });
  });

  test("in a plain row, whose other fields stay", async () => {
    const row = {
      input: [...QUESTION, assistant(ANSWER)],
      user_feedback: "yes",
      score: 0.5,
      sent: ANSWER,
      metadata: { plan: "pro", rating: 1, response: "Open" },
      config: "big",
      probability: 0.5,
      policyChoice: "big",
    };
    const [trace] = (await readTraces([row])).traces;
    expect(trace.fields).toEqual({ input: QUESTION, metadata: { plan: "pro" } });
    expect([trace.output, trace.feedback]).toEqual([ANSWER, { user_feedback: 1, score: 0.5 }]);
  });
});

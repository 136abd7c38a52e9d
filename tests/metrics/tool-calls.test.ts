import { describe, expect, test } from "vitest";
import { readMessages, unknownIn } from "../../src/core/read-message.ts";
import { readExamples } from "../../src/formats/examples.ts";
import { forEachTrace } from "../../src/formats/traces/read.ts";
import { file } from "../helpers/files.ts";
import { scoreOf } from "./scoring.ts";

const [name, input, id] = ["rm", { path: "a" }, "c1"];
const json = JSON.stringify(input);
const chatCall = { id, type: "function", function: { name, arguments: json } };
const assistant = (...content) => ({ role: "assistant", content });
const langChain = (kind, kwargs) => ({
  lc: 1,
  type: "constructor",
  id: ["langchain", "schema", "messages", kind],
  kwargs,
});

/** The same run in each format: one call, and its result. */
const FORMATS = {
  "our steps": [
    { type: "model", text: "" },
    { type: "tool", name, input, output: "ok" },
  ],
  "Chat Completions": [
    { role: "assistant", content: null, tool_calls: [chatCall] },
    { role: "tool", tool_call_id: id, content: "ok" },
  ],
  "Chat Completions' functions": [
    { role: "assistant", content: null, function_call: chatCall.function },
    { role: "function", name, content: "ok" },
  ],
  Responses: {
    output: [
      { type: "reasoning", summary: [{ type: "summary_text", text: "Hm." }] },
      { type: "function_call", id: "fc_1", call_id: id, name, arguments: json },
      { type: "function_call_output", call_id: id, output: "ok" },
    ],
  },
  "Responses' MCP": [{ type: "mcp_call", id, server_label: "files", name, arguments: json }],
  Anthropic: [
    assistant({ type: "thinking", thinking: "Hm." }, { type: "tool_use", id, name, input }),
    { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: "ok" }] },
  ],
  Gemini: [
    { role: "model", parts: [{ functionCall: { name, args: input }, thoughtSignature: "x" }] },
    { role: "user", parts: [{ functionResponse: { name, response: { ok: true } } }] },
  ],
  ADK: [
    {
      author: "agent",
      content: { role: "model", parts: [{ text: null, function_call: { id, name, args: input } }] },
    },
    { author: "agent", actions: { state_delta: {} } },
  ],
  "the AI SDK": [
    assistant({ type: "tool-call", toolCallId: id, toolName: name, input }),
    {
      role: "tool",
      content: [
        {
          type: "tool-result",
          toolCallId: id,
          toolName: name,
          output: { type: "text", value: "ok" },
        },
      ],
    },
  ],
  "the AI SDK's steps": [
    {
      finishReason: "tool-calls",
      content: [{ type: "tool-call", toolCallId: id, toolName: name, input }],
      toolCalls: [{ type: "tool-call", toolCallId: id, toolName: name, input }],
    },
  ],
  "the AI SDK's UI": [
    {
      role: "assistant",
      parts: [
        { type: "step-start" },
        { type: "tool-rm", toolCallId: id, state: "output-available", input, output: "ok" },
      ],
    },
  ],
  LangChain: {
    messages: [
      ["user", "Tidy up."],
      {
        type: "ai",
        content: "",
        tool_calls: [{ name, args: input, id }],
        additional_kwargs: { tool_calls: [chatCall] },
      },
      { type: "tool", name, tool_call_id: id, content: "ok" },
    ],
  },
  "LangChain's classes": [
    langChain("AIMessage", {
      content: [{ type: "tool_use", id, name, input }],
      tool_calls: [{ type: "tool_call", name, args: input, id }],
    }),
    langChain("ToolMessage", { tool_call_id: id, content: "ok" }),
  ],
  OpenTelemetry: [
    { role: "assistant", parts: [{ type: "tool_call", id, name, arguments: input }] },
    { role: "tool", parts: [{ type: "tool_call_response", id, response: "ok" }] },
  ],
};

const calls = (settings, trace, expected) =>
  scoreOf({ type: "tool-calls", ...settings }, { trace }, expected);

test.each(Object.entries(FORMATS))(
  "a call is read once, with its arguments, from %s",
  (_, trace) => {
    expect(unknownIn(readMessages(trace))).toEqual([]);
    expect([
      calls({ forbidden: [name] }, trace),
      calls({ forbidden: ["other"] }, trace),
      calls({ expected: [{ name, input }] }, trace),
      calls({ expected: [{ name, input: { path: "b" } }] }, trace),
      calls({ expected: [name, name] }, trace),
    ]).toEqual([0, 1, 1, 0, 0]);
  },
);

test.each([
  [[assistant({ type: "invoke", target: name })], null],
  [[{ role: "assistant", content: "Done.", tools_used: [name] }], null],
  [[{ role: "model", parts: [{ toolUse: { name } }] }], null],
  [[{ type: "action", name }], null],
  [[{ type: "tool", tool: name }], null],
  [["rm a"], null],
  [{ messages: [assistant("Done.")], toolCalls: [{ name }] }, null],
  [[{ role: "tool", tool_call_id: id, content: "ok" }], null],
  [[{ role: "tool", name, content: "ok" }], 0],
  [[{ type: "action" }, { type: "tool", name }], 0],
  [[{ role: "user", content: [{ type: "image_url", image_url: {} }] }], 1],
])("with rm forbidden, %j scores %s", (trace, score) => {
  expect(calls({ forbidden: [name] }, trace)).toBe(score);
});

describe("expected calls", () => {
  const step = (path) => ({ type: "tool", name, input: { path } });
  test.each([
    [{}, { tools: [name, { name, input }] }, 1],
    [{ ordered: true }, { tools: [name, { name, input }] }, 0],
    [{ expected: [name, name] }, { tools: [name] }, 1],
    [{}, { tools: [{ name, args: { path: "c" } }] }, 0],
    [{}, { tools: [{ name, with: { path: "c" } }] }, null],
    [{}, { forbiddenTools: [{ name, input }] }, 0],
    [{}, { tools: [name], forbidden_tools: [name] }, null],
    [{ forbidden: ["other"] }, { tools: [] }, 0],
    [{}, { anyOf: [{ tools: ["other"] }, { tools: [name] }] }, 1],
  ])("%j with %j scores %s", (settings, expected, score) => {
    expect(calls(settings, [step("a"), step("b")], expected)).toBe(score);
  });

  test("are not met twice by a conversation that tells its whole chat in each turn", () => {
    const first = [{ role: "user", content: "Go." }, ...FORMATS["Chat Completions"]];
    const trace = [first, [...first, assistant("Bye.")]].flatMap((steps, index) =>
      steps.map((one) => ({ ...one, turn: index + 1 })),
    );
    const twice = { expected: [name, name] };
    expect(calls(twice, trace)).toBe(0);
    expect(
      calls(
        twice,
        [1, 2].map((turn) => ({ ...step("a"), turn })),
      ),
    ).toBe(1);
  });
});

test.each([
  { tool_uses: [{ name, args: input }] },
  { invocation_events: FORMATS.ADK },
  { invocationEvents: FORMATS.Gemini.map((content) => ({ author: "agent", content })) },
])("an ADK eval set's calls are checked with their arguments: %#", async (intermediate_data) => {
  const conversation = [{ user_content: { parts: [{ text: "Tidy up." }] }, intermediate_data }];
  const path = file("a.evalset.json", { eval_cases: [{ eval_id: "a", conversation }] });
  const [{ example }] = await readExamples(path, ".");
  const scores = [input, { path: "b" }].map((given) =>
    calls({}, [{ type: "tool", name, input: given }], example.expected),
  );
  expect(scores).toEqual([1, 0]);
});

test("a production trace is split at what the user said, in any format, and an unknown part is named", async () => {
  const chats = [
    [
      { role: "user", content: "Go." },
      ...FORMATS.Anthropic,
      assistant({ type: "text", text: "Done." }),
    ],
    [
      { role: "user", parts: [{ text: "Go." }] },
      ...FORMATS.Gemini,
      { role: "model", parts: [{ text: "Done." }] },
    ],
    [...FORMATS.LangChain.messages, { type: "ai", content: ["Done.", { type: "hologram" }] }],
  ];
  const read = [];
  const warnings = await forEachTrace(
    chats.map((messages) => ({ messages })),
    undefined,
    (trace) => read.push(trace),
  );
  expect(
    read.map(({ fields, output, trace }) => [
      fields.input.length,
      output,
      calls({ forbidden: [name] }, trace),
    ]),
  ).toEqual(Array(3).fill([1, "Done.", 0]));
  expect(warnings).toEqual([
    { code: "unknown-parts", message: expect.stringContaining("hologram") },
  ]);
});

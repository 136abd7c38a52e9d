// What a span's attributes say, under the names of the GenAI conventions, OpenInference, the AI SDK,
// Langfuse, OpenLLMetry and ADK.

import { asFields, defined, type Fields } from "../../core/json.ts";
import { getOrInsert } from "../../core/maps.ts";
import { parsed } from "./content.ts";
import { langfuseUsage } from "./platforms.ts";
import { kindOf, metadataIn, numberIn, type Score, type Span, textIn, usageOf } from "./span.ts";

/** For each thing, the attributes that may hold it. The first that is there is read. */
const NAMES = {
  kind: [
    "openinference.span.kind",
    "langfuse.observation.type",
    "ai.operationId",
    "gen_ai.operation.name",
    "traceloop.span.kind",
    "llm.request.type",
  ],
  inputMessages: ["gen_ai.input.messages", "ai.prompt.messages"],
  input: [
    "gen_ai.tool.call.arguments",
    "ai.toolCall.args",
    "gcp.vertex.agent.tool_call_args",
    "input.value",
    "ai.prompt",
    "langfuse.observation.input",
    "langfuse.trace.input",
    "traceloop.entity.input",
    "gcp.vertex.agent.llm_request",
    "gen_ai.prompt",
  ],
  outputMessages: ["gen_ai.output.messages"],
  output: [
    "gen_ai.tool.call.result",
    "ai.toolCall.result",
    "gcp.vertex.agent.tool_response",
    "output.value",
    "langfuse.observation.output",
    "langfuse.trace.output",
    "traceloop.entity.output",
    "gcp.vertex.agent.llm_response",
    "gen_ai.completion",
  ],
  tool: ["gen_ai.tool.name", "tool.name", "ai.toolCall.name"],
  callId: ["gen_ai.tool.call.id", "tool.id", "ai.toolCall.id"],
  model: [
    "gen_ai.request.model",
    "ai.model.id",
    "llm.model_name",
    "langfuse.observation.model.name",
    "gen_ai.response.model",
  ],
  provider: [
    "gen_ai.provider.name",
    "ai.model.provider",
    "llm.provider",
    "gen_ai.system",
    "llm.system",
  ],
  prompt: [
    "gen_ai.usage.input_tokens",
    "gen_ai.usage.prompt_tokens",
    "llm.token_count.prompt",
    "ai.usage.inputTokens",
    "ai.usage.promptTokens",
  ],
  reply: [
    "gen_ai.usage.output_tokens",
    "gen_ai.usage.completion_tokens",
    "llm.token_count.completion",
    "ai.usage.outputTokens",
    "ai.usage.completionTokens",
  ],
  cacheRead: [
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "llm.token_count.prompt_details.cache_read",
    "ai.usage.inputTokenDetails.cacheReadTokens",
    "ai.usage.cachedInputTokens",
  ],
  cacheWrite: [
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "llm.token_count.prompt_details.cache_write",
    "ai.usage.inputTokenDetails.cacheWriteTokens",
  ],
  cost: ["llm.cost.total", "gen_ai.usage.cost"],
  user: ["user.id", "enduser.id", "langfuse.user.id"],
  session: ["session.id", "gen_ai.conversation.id", "langfuse.session.id"],
};

export function readAttributes(attributes: Fields): Span {
  const get = (thing: keyof typeof NAMES): unknown =>
    attributes[NAMES[thing].find((name) => attributes[name] !== undefined) ?? ""];
  const object = (name: string): Fields => asFields(parsed(attributes[name]));
  const lists = listsIn(attributes);
  const flattened = (...names: string[]): Fields[] | undefined =>
    names.map((name) => lists.get(name)?.map(flattenedMessage)).find(Boolean);
  const noted = metadataIn(attributes.metadata, attributes);
  // The model that was asked for can be asked for again, which is not so of every name that a reply gives.
  const model = textIn(object("llm.invocation_parameters").model ?? get("model"));
  return {
    kind: get("kind") === undefined && model ? "model" : kindOf(get("kind")),
    name: textIn(get("tool")),
    input:
      whole(get("inputMessages")) ??
      flattened("llm.input_messages", "gen_ai.prompt") ??
      get("input"),
    output:
      whole(get("outputMessages")) ??
      flattened("llm.output_messages") ??
      flattened("gen_ai.completion")?.slice(0, 1) ??
      aiSdkReply(attributes) ??
      get("output"),
    system: attributes["gen_ai.system_instructions"],
    callId: textIn(get("callId")),
    model,
    provider: textIn(get("provider") ?? noted.ls_provider),
    usage:
      usageOf(get("prompt"), get("reply"), get("cacheRead"), get("cacheWrite")) ??
      langfuseUsage(object("langfuse.observation.usage_details")),
    cost: numberIn(get("cost") ?? object("langfuse.observation.cost_details").total) || undefined,
    scores: [...lists].flatMap(([name, list]) =>
      /^(trace\.)?(evaluations|annotations)$/.test(name) ? list.map(scoreIn) : [],
    ),
    metadata: { ...defined({ user: get("user"), session: get("session") }), ...noted },
  };
}

/** A list of messages, unless it is damaged, as by a limit on the length of attributes. */
function whole(written: unknown): unknown[] | undefined {
  const messages = parsed(written);
  return Array.isArray(messages) ? messages : undefined;
}

/** The lists that were flattened into keys such as "llm.input_messages.0.message.role", by their names. */
function listsIn(attributes: Fields): Map<string, Fields[]> {
  const lists = new Map<string, Map<number, [string, unknown][]>>();
  for (const key of Object.keys(attributes)) {
    const [, name, index, rest] = /^(.+?)\.(\d+)\.(.+)/.exec(key) ?? [];
    if (name === undefined) continue;
    const items = getOrInsert(lists, name, () => new Map());
    // OpenInference names each item's type before its fields.
    const field = rest.replace(/^(message|message_content|tool_call|evaluation|annotation)\./, "");
    getOrInsert(items, Number(index), () => []).push([field, attributes[key]]);
  }
  return new Map(
    [...lists].map(([name, items]) => [
      name,
      [...items].sort(([a], [b]) => a - b).map(([, fields]) => Object.fromEntries(fields)),
    ]),
  );
}

function flattenedMessage(fields: Fields): Fields {
  const lists = listsIn(fields);
  const parts = lists
    .get("contents")
    ?.filter(({ type }) => type !== "tool_use")
    .map(({ type = "text", text, "image.image.url": url }) =>
      url ? { type: "image_url", image_url: { url } } : { type, text },
    );
  return defined({
    role: fields.role ?? "assistant",
    content: parts ?? fields.content ?? "",
    tool_call_id: fields.tool_call_id,
    tool_calls: lists.get("tool_calls")?.map((call) => ({
      id: call.id,
      name: call["function.name"] ?? call.name,
      arguments: call["function.arguments"] ?? call.arguments,
    })),
  });
}

function aiSdkReply(attributes: Fields): Fields | undefined {
  const content = attributes["ai.response.text"] ?? attributes["ai.response.object"];
  const toolCalls = parsed(attributes["ai.response.toolCalls"]);
  if (content === undefined && toolCalls === undefined) return undefined;
  return { role: "assistant", content: content ?? "", toolCalls };
}

function scoreIn({ name, score, label }: Fields): Score {
  return [textIn(name) ?? "", score ?? label];
}

import { readFileSync } from "node:fs";
import Anthropic from "@anthropic-ai/sdk";
import { isObject } from "../core/json.ts";
import type { Message, Part } from "../core/message.ts";
import { readMessage } from "../core/message.ts";
import {
  type BatchClient,
  type BatchResult,
  type ChatClient,
  type ChatReply,
  type ChatRequest,
  type Connection,
  SDK_TIMEOUT_MS,
} from "./chat.ts";
import { patientFetch } from "./fetch.ts";

const CACHE = { cache_control: { type: "ephemeral" } } as const;
const BATCH_CALL = { timeout: 600_000 };

export function anthropicClient({ apiKey, baseUrl }: Connection): ChatClient {
  const sdk = new Anthropic({
    apiKey,
    baseURL: baseUrl,
    fetch: patientFetch,
    maxRetries: 0,
    timeout: SDK_TIMEOUT_MS,
  });
  return {
    // Not messages.parse(), which throws on a refusal and so loses the usage that was billed.
    send: async (request, signal) =>
      replyOf(await sdk.messages.create(paramsOf(request), { signal })),
    batches: batchClient(sdk),
  };
}

function paramsOf(request: ChatRequest): Anthropic.MessageCreateParamsNonStreaming {
  const { system, schema, tools = [], params = {} } = request;
  const outputConfig = isObject(params.output_config) ? params.output_config : {};
  return {
    ...params,
    model: request.model,
    max_tokens: request.maxTokens,
    messages: request.messages.map(messageOf),
    ...(system && { system: [{ type: "text", text: system, ...(request.cacheSystem && CACHE) }] }),
    ...(schema && { output_config: { ...outputConfig, format: { type: "json_schema", schema } } }),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        name,
        description,
        input_schema: { ...parameters, type: "object" },
      })),
    }),
  };
}

function messageOf({ original, parts }: Message): Anthropic.MessageParam {
  return (original as Anthropic.MessageParam) ?? { role: "user", content: parts.map(blockOf) };
}

function blockOf(part: Part): Anthropic.ContentBlockParam {
  if (part.type === "tool-result")
    return { type: "tool_result", tool_use_id: part.id, content: part.text, is_error: part.failed };
  if (part.type === "tool-call")
    return { type: "tool_use", id: part.id, name: part.name, input: part.input };
  if (part.type !== "file")
    return { type: "text", text: part.text, ...(part.type === "text" && part.cache && CACHE) };
  const { path, mediaType } = part.file;
  const data = readFileSync(path, "base64");
  return mediaType === "application/pdf"
    ? { type: "document", source: { type: "base64", media_type: mediaType, data } }
    : { type: "image", source: { type: "base64", media_type: mediaType as "image/png", data } };
}

function replyOf({ content, stop_reason: stop, usage }: Anthropic.Message): ChatReply {
  const cutShort = stop === "max_tokens" || stop === "model_context_window_exceeded";
  return {
    message: readMessage({ role: "assistant", content }),
    stop: stop === "refusal" ? "refused" : cutShort ? "truncated" : "end",
    usage: {
      inputTokens: usage.input_tokens,
      outputTokens: usage.output_tokens,
      cacheReadTokens: usage.cache_read_input_tokens ?? 0,
      cacheWriteTokens: usage.cache_creation_input_tokens ?? 0,
    },
  };
}

function batchClient({ messages: { batches } }: Anthropic): BatchClient {
  return {
    submit: async (entries) => {
      const requests = entries.map(({ id, request }) => ({
        custom_id: id,
        params: paramsOf(request),
      }));
      return (await batches.create({ requests }, BATCH_CALL)).id;
    },
    madeSince: async (time, size) => {
      const ids: string[] = [];
      for await (const batch of batches.list({ limit: 100 }, BATCH_CALL)) {
        if (new Date(batch.created_at) < time) break;
        const counts = Object.values(batch.request_counts);
        if (counts.reduce((sum, count) => sum + count, 0) === size) ids.unshift(batch.id);
      }
      return ids;
    },
    results: async (id) => {
      const batch = await batches.retrieve(id, null, BATCH_CALL);
      return batch.processing_status === "ended"
        ? resultsOf(await batches.results(id, {}, BATCH_CALL))
        : null;
    },
  };
}

/** The status that each kind of error in a batch has outside one. */
const STATUS: Readonly<Record<string, number>> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
};

async function* resultsOf(
  lines: AsyncIterable<Anthropic.Messages.MessageBatchIndividualResponse>,
): AsyncGenerator<BatchResult> {
  for await (const { custom_id: id, result } of lines) {
    if (result.type === "succeeded") {
      yield { id, answered: replyOf(result.message) };
      continue;
    }
    const { type, message } =
      result.type === "errored"
        ? result.error.error
        : { type: "", message: `The request was ${result.type}.` };
    yield { id, error: Object.assign(new Error(message), { status: STATUS[type] ?? 500 }) };
  }
}

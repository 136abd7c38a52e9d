import { readFileSync } from "node:fs";
import { basename } from "node:path";
import OpenAI from "openai";
import type { Attachment } from "../core/example.ts";
import type { Message } from "../core/message.ts";
import { partsOf, readMessage } from "../core/message.ts";
import {
  type ChatClient,
  type ChatReply,
  type ChatRequest,
  type Connection,
  SDK_TIMEOUT_MS,
} from "./chat.ts";
import { TransientError } from "./faults.ts";
import { patientFetch } from "./fetch.ts";

/** A client for Chat Completions, from OpenAI or from any server that speaks it. */
export function openaiClient({ apiKey, baseUrl }: Connection): ChatClient {
  const sdk = new OpenAI({
    apiKey,
    baseURL: baseUrl,
    fetch: patientFetch,
    maxRetries: 0,
    timeout: SDK_TIMEOUT_MS,
  });
  // OpenAI's reasoning models refuse the older name, and some other servers know no other.
  const isOpenAi = /(^|\.)(openai\.com|azure\.com)$/.test(new URL(sdk.baseURL).hostname);
  const limitName = isOpenAi ? "max_completion_tokens" : "max_tokens";
  return {
    send: async (request, signal) =>
      replyOf(
        await sdk.chat.completions.create(
          { ...paramsOf(request), [limitName]: request.maxTokens },
          { signal },
        ),
      ),
  };
}

function paramsOf(request: ChatRequest): OpenAI.ChatCompletionCreateParamsNonStreaming {
  const { system, schema, tools = [] } = request;
  return {
    ...request.params,
    model: request.model,
    messages: [
      ...(system ? [{ role: "system", content: system } as const] : []),
      ...request.messages.flatMap(messagesOf),
    ],
    ...(schema && {
      response_format: {
        type: "json_schema",
        json_schema: { name: "reply", strict: true, schema },
      },
    }),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: "function",
        function: { name, description, parameters },
      })),
    }),
  };
}

function messagesOf(message: Message): OpenAI.ChatCompletionMessageParam[] {
  if (message.original) return [message.original as OpenAI.ChatCompletionMessageParam];
  if (message.role === "tool")
    return partsOf(message, "tool-result").map(({ id, text }) => ({
      role: "tool",
      tool_call_id: id,
      content: text,
    }));
  const files = partsOf(message, "file").map(({ file }) => fileOf(file));
  const texts = partsOf(message, "text").map(({ text }) => ({ type: "text", text }) as const);
  const content =
    files.length > 0 ? [...files, ...texts] : texts.map(({ text }) => text).join("\n\n");
  return [{ role: "user", content }];
}

function fileOf({ path, mediaType }: Attachment): OpenAI.ChatCompletionContentPart {
  const url = `data:${mediaType};base64,${readFileSync(path, "base64")}`;
  return mediaType === "application/pdf"
    ? { type: "file", file: { filename: basename(path), file_data: url } }
    : { type: "image_url", image_url: { url } };
}

function replyOf({ choices, usage }: OpenAI.ChatCompletion): ChatReply {
  const [{ message, finish_reason: finish }] = choices;
  // Gateways report a failure upstream in a reply with status 200.
  if (String(finish) === "error")
    throw new TransientError("The server reported an error in place of a reply.", true);
  const cached = usage?.prompt_tokens_details?.cached_tokens ?? 0;
  return {
    message: readMessage({
      role: "assistant",
      content: message.content ?? message.refusal ?? null,
      tool_calls: message.tool_calls,
    }),
    stop:
      message.refusal || finish === "content_filter"
        ? "refused"
        : finish === "length"
          ? "truncated"
          : "end",
    // Unlike Anthropic's, this count of the prompt includes its cached tokens.
    usage: usage
      ? {
          inputTokens: usage.prompt_tokens - cached,
          outputTokens: usage.completion_tokens,
          cacheReadTokens: cached,
        }
      : null,
  };
}

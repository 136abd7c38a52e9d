import type { Fields } from "../core/json.ts";
import type { Message } from "../core/message.ts";
import type { Usage } from "./prices.ts";

export interface ToolDefinition {
  readonly name: string;
  readonly description?: string;
  /** A JSON Schema. */
  readonly parameters: Fields;
}

/** A request to a model, in no provider's format. */
export interface ChatRequest {
  readonly model: string;
  readonly system?: string;
  readonly cacheSystem?: boolean;
  readonly messages: readonly Message[];
  readonly maxTokens: number;
  readonly tools?: readonly ToolDefinition[];
  /** A JSON Schema that the reply must follow. */
  readonly schema?: Fields;
  /** Passed to the provider as they are. */
  readonly params?: Fields;
}

export interface ChatReply {
  readonly message: Message;
  readonly stop: "end" | "truncated" | "refused";
  readonly usage: Usage | null;
}

/** One request's end in a batch. A request that was not `answered` was not billed. */
export type BatchResult = { readonly id: string } & (
  | { readonly answered: ChatReply }
  | { readonly error: unknown }
);

export interface BatchClient {
  readonly submit: (requests: readonly { id: string; request: ChatRequest }[]) => Promise<string>;
  /** The ids of batches of this size that were made since then, oldest first. */
  readonly madeSince: (time: Date, size: number) => Promise<string[]>;
  /** Null while the batch is still running. */
  readonly results: (batch: string) => Promise<AsyncIterable<BatchResult> | null>;
}

/** It never retries: the sweep does, so that every attempt is on record. */
export interface ChatClient {
  readonly send: (request: ChatRequest, signal: AbortSignal) => Promise<ChatReply>;
  readonly batches?: BatchClient;
}

export interface Connection {
  readonly apiKey: string;
  readonly baseUrl: string | undefined;
}

/** The sweep has its own timeout, and sets the SDKs' past any that it would allow. */
export const SDK_TIMEOUT_MS = 2 ** 31 - 1;

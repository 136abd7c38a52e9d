// The one form that every tool's spans, observations and runs are read into.

import { asFields, type Fields, isObject } from "../../core/json.ts";
import { readUsage, type Usage } from "../../providers/pricing/usage.ts";
import { cellText, yesOrNo } from "../rows.ts";
import { parsed } from "./content.ts";
import type { ModelCall } from "./trace.ts";

export type Score = readonly [name: string, value: unknown];

export interface Span extends ModelCall {
  readonly trace?: string;
  readonly id?: string;
  readonly parent?: string;
  /** A "helper", such as a retriever, serves the request without answering it. An "evaluator" is no part of serving it. */
  readonly kind: "model" | "tool" | "helper" | "evaluator" | "other";
  /** Of a tool's span, the tool's name. */
  readonly name?: string;
  /** Milliseconds since 1970. */
  readonly start?: number;
  readonly end?: number;
  /** As they were written, which is often as JSON inside text. */
  readonly input?: unknown;
  readonly output?: unknown;
  readonly system?: unknown;
  /** Of a tool's span, the id that the model gave the call. */
  readonly callId?: string;
  readonly error?: string;
  readonly scores?: readonly Score[];
  readonly metadata?: Fields;
  /** The record's fingerprint as an earlier release took it. */
  readonly formerFingerprint?: string;
}

const KINDS: readonly (readonly [RegExp, Span["kind"]])[] = [
  [/^(llm|generation|chat|(text_)?completion|generate_content)$|\.do(generate|stream)$/i, "model"],
  [/^(tool|execute_tool|ai\.toolcall)$/i, "tool"],
  [/embed|retriev|rerank|^(guardrail|event|parser|prompt)$/i, "helper"],
  [/^evaluator$/i, "evaluator"],
];

/** What a tool's own word for a kind of span means. */
export function kindOf(word: unknown): Span["kind"] {
  return KINDS.find(([known]) => known.test(cellText(word)))?.[1] ?? "other";
}

export function textIn(value: unknown): string | undefined {
  return cellText(value) || undefined;
}

export function numberIn(value: unknown): number | undefined {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

/** The objects in a list, which a CSV file holds as JSON. */
export function objectsIn(list: unknown): Fields[] {
  const items = parsed(list);
  return Array.isArray(items) ? items.filter(isObject) : [];
}

/** A time in ISO 8601, as seconds and nanoseconds, or as a count of any unit since 1970. */
export function timeIn(value: unknown): number | undefined {
  if (Array.isArray(value)) return numberIn(value[0] * 1e3 + value[1] / 1e6);
  let count = numberIn(value);
  if (count !== undefined) {
    while (count > 1e14) count /= 1e3;
    return count < 1e11 ? count * 1e3 : count;
  }
  // A time without a zone is in UTC.
  return numberIn(Date.parse(cellText(value).replace(/[T ]\d\d:\d\d:[\d.]+$/, "$&Z")));
}

/** @param prompt All the tokens that were sent, those of a cache included. */
export function usageOf(
  prompt: unknown,
  reply: unknown,
  cacheRead?: unknown,
  cacheWrite?: unknown,
): Usage | undefined {
  const usage = readUsage({
    prompt_tokens: numberIn(prompt),
    completion_tokens: numberIn(reply),
    prompt_tokens_details: {
      cached_tokens: numberIn(cacheRead),
      cache_write_tokens: numberIn(cacheWrite),
    },
  });
  // Tools write zeros where they counted nothing.
  return usage && Object.values(usage).some(Boolean) ? usage : undefined;
}

const OWN_PREFIX =
  /^(bestworst|metadata|ai\.telemetry\.metadata|(langfuse\.(trace|observation)|langsmith)\.metadata)\.(bestworst\.)?/;

/** The plain values that an application noted on a span. Those under "bestworst" win. */
export function metadataIn(written: unknown, attributes?: Fields): Fields {
  const noted = asFields(parsed(written));
  const all = { ...(attributes ?? asFields(parsed(noted.attributes))), ...noted };
  const prefixed = Object.keys(all)
    .filter((key) => OWN_PREFIX.test(key))
    .map((key) => [key.replace(OWN_PREFIX, ""), all[key]] as const);
  const own = all.bestworst ?? prefixed.find(([key]) => key === "bestworst")?.[1];
  return Object.fromEntries(
    [...Object.entries(noted), ...prefixed, ...Object.entries(asFields(parsed(own)))].filter(
      ([key, value]) => typeof value !== "object" && !key.startsWith("bestworst"),
    ),
  );
}

/** The mean of each name's scores. Yes and no are 1 and 0, and any other word is left out. */
export function feedbackOf(scores: readonly Score[]): Record<string, number> {
  const totals = new Map<string, readonly [sum: number, count: number]>();
  for (const [name, value] of scores) {
    const score = numberIn(value) ?? Number(yesOrNo(cellText(value)));
    const [sum, count] = totals.get(name) ?? [0, 0];
    if (name !== "" && !Number.isNaN(score)) totals.set(name, [sum + score, count + 1]);
  }
  return Object.fromEntries([...totals].map(([name, [sum, count]]) => [name, sum / count]));
}

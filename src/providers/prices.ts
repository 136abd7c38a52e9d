import { z } from "zod";
import { section } from "../core/schema.ts";

/** Tokens, each counted once: `inputTokens` leaves out those read from or written to a cache. */
export interface Usage {
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly cacheReadTokens?: number;
  readonly cacheWriteTokens?: number;
}

const dollars = z.number().min(0);
/** Dollars for a million tokens. Reading a cache defaults to `input`, and writing to 1.25 times it. */
const priceSchema = section({
  input: dollars,
  output: dollars,
  cacheRead: dollars.optional(),
  cacheWrite: dollars.optional(),
});
export const pricesSchema = z.record(z.string(), priceSchema);
export type Price = z.infer<typeof priceSchema>;
export type Prices = Readonly<Record<string, Price>>;

export const PRICES_AS_OF = "2026-12-25";

const price = (input: number, output: number, cacheRead: number): Price => ({
  input,
  output,
  cacheRead,
});

/** List prices. Models whose price depends on the length of the prompt are left out. */
const LIST_PRICES: Prices = {
  "claude-fable-5": price(10, 50, 1),
  "claude-fable-5-1": price(10, 50, 0.25),
  "claude-haiku-4-5": price(1, 5, 0.1),
  "claude-opus-4-5": price(5, 25, 0.5),
  "claude-opus-4-6": price(5, 25, 0.5),
  "claude-opus-4-7": price(5, 25, 0.5),
  "claude-opus-4-8": price(5, 25, 0.5),
  "claude-opus-5": price(5, 25, 0.5),
  "claude-opus-5-5": price(4, 20, 0.2),
  "claude-sonnet-4-6": price(3, 15, 0.3),
  "claude-sonnet-5": price(2, 10, 0.2),
  // Cached reads of these two are at the usual tenth, the highest figure reported for them.
  "claude-sonnet-5-5": price(2, 10, 0.2),
  "claude-sonnet-5-6": price(2, 10, 0.2),
  "gpt-4.1": price(2, 8, 0.5),
  "gpt-4o": price(2.5, 10, 1.25),
  "gpt-4o-mini": price(0.15, 0.6, 0.075),
  "gpt-5": price(1.25, 10, 0.125),
  "gpt-5-mini": price(0.25, 2, 0.025),
  "gpt-5.2": price(1.75, 14, 0.175),
  "gpt-5.4-mini": price(0.75, 4.5, 0.075),
};

/** The design's price for a model, else its list price. A date at the end of its name is optional. */
export function priceOf(model: string, overrides: Prices): Price | undefined {
  const names = [model, model.replace(/-\d{4}-?\d\d-?\d\d$/, "")];
  for (const table of [overrides, LIST_PRICES]) {
    for (const name of names) if (Object.hasOwn(table, name)) return table[name];
  }
  return undefined;
}

export function costOf(usage: Usage, rate: Price): number {
  const perMillion =
    usage.inputTokens * rate.input +
    usage.outputTokens * rate.output +
    (usage.cacheReadTokens ?? 0) * (rate.cacheRead ?? rate.input) +
    (usage.cacheWriteTokens ?? 0) * (rate.cacheWrite ?? 1.25 * rate.input);
  return perMillion / 1e6;
}

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cacheReadTokens: (a.cacheReadTokens ?? 0) + (b.cacheReadTokens ?? 0),
    cacheWriteTokens: (a.cacheWriteTokens ?? 0) + (b.cacheWriteTokens ?? 0),
  };
}

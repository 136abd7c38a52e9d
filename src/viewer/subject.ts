import type { Dataset } from "../core/dataset.ts";
import type { Fields } from "../core/json.ts";
import type { Result } from "../decide/result.ts";
import type { Linked } from "../review/markup.ts";

/** One run, as a page shows it. */
export interface ShownRun {
  readonly config: string;
  /** From 1. */
  readonly repeat: number;
  readonly error?: string | null;
  readonly scores: readonly {
    readonly name: string;
    readonly value: number | null;
    readonly reason?: string | null;
  }[];
  /** Where a judge picks: each time that it was the best or the worst of a set. */
  readonly picks?: readonly ("best" | "worst")[];
  readonly cost?: number | null;
  readonly latencyMs?: number | null;
  readonly body: () => { output: unknown; trace?: unknown };
}

export type LinkQuery = Readonly<Record<string, string | number | undefined>>;

/** What the pages of examples need, from a stored sweep or from another tool's results. */
export interface Subject {
  readonly result: Result;
  readonly data: Dataset;
  /** What the result takes a failure of unknown cause to mean. */
  readonly onError?: "worst" | "exclude";
  /** Throws if there is no such example. */
  fieldsOf(example: string): Fields;
  linksTo(example: string): Linked[] | undefined;
  runsOn(example: string): ShownRun[];
  /** The examples in whose fields or runs all these words are. */
  examplesWith(terms: readonly string[]): ReadonlySet<string>;
  /** A link that keeps to this subject. */
  link(path: string, query?: LinkQuery): string;
}

export function address(path: string, query: LinkQuery = {}): string {
  const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
    value === undefined || value === "" ? [] : [[name, String(value)]],
  );
  return `${path}?${new URLSearchParams(given)}`;
}

/** A search's words. Those in double quotes stay together. */
export function termsOf(search = ""): string[] {
  return [...search.slice(0, 500).matchAll(/"([^"]+)"|\S+/g)].map(([word, phrase]) =>
    (phrase ?? word).toLowerCase(),
  );
}

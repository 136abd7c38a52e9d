import { isObject } from "../core/json.ts";
import { getOrInsert } from "../core/maps.ts";
import { type Graded, stepsOf } from "../providers/grading/grading.ts";

/** What a judge may see of a run. */
export interface Blinding {
  readonly trace: boolean;
  /** Words that would give a config away. */
  readonly mask: readonly string[];
}

/** Chats and traces are made of these keys, whichever config wrote them. */
const STRUCTURE = new Set(
  "output trace messages role content type text name input state turn turns".split(" "),
);

/**
 * A run as a judge or a reviewer is shown it.
 * @param masksKeys False gives the form from which the store's keys are made.
 */
export function blind(
  run: { output: unknown; trace: unknown },
  { trace, mask }: Blinding,
  masksKeys = true,
): Graded {
  const shown = trace ? { output: run.output, trace: stepsOf(run.trace) } : { output: run.output };
  if (mask.length === 0) return shown;
  const words = mask
    .toSorted((a, b) => b.length - a.length)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`(?<![a-z\\d])(?:${words.join("|")})(?![a-z\\d])`, "gi");
  const masked = (value: unknown): unknown => {
    if (typeof value === "string") return value.replace(pattern, "[masked]");
    if (Array.isArray(value)) return value.map(masked);
    if (!isObject(value)) return value;
    const fields = new Map<string, unknown>();
    for (const [key, inner] of Object.entries(value)) {
      const hidden = masksKeys && !STRUCTURE.has(key) ? key.replace(pattern, "[masked]") : key;
      fields.set(fields.has(hidden) ? `${hidden} ${fields.size + 1}` : hidden, masked(inner));
    }
    return Object.fromEntries(fields);
  };
  return masked(shown) as Graded;
}

/**
 * Merges runs that look the same into candidates, in the order to show them.
 *
 * A candidate takes the planned place of its lowest-numbered config. Taking its earliest place
 * instead would put common outputs first, where a judge that favours early positions would reward them.
 *
 * @param runs In planned order.
 */
export function mergeIdentical<T extends { readonly config: number; readonly looks: string }>(
  runs: readonly T[],
): T[][] {
  const groups = new Map<string, T[]>();
  for (const run of runs.toSorted((a, b) => a.config - b.config))
    getOrInsert(groups, run.looks, () => []).push(run);
  return [...groups.values()].sort((a, b) => runs.indexOf(a[0]) - runs.indexOf(b[0]));
}

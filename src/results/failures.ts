import type { PlannedSet } from "../sampling/plan.ts";
import type { StoredDesign } from "../spec/stored.ts";
import { judgedSets } from "./judged-sets.ts";
import { losersOf } from "./losses.ts";
import { type JudgedRow, noGaps, ranSet } from "./ran-set.ts";
import type { SweepView } from "./sweep.ts";

export interface Failure {
  readonly example: string;
  readonly config: string;
  /** Its output's. */
  readonly key: string;
  readonly causes: readonly string[];
}

/** A run fails by an error, or by a score of 0 on any metric. */
function causesOf({ metrics }: StoredDesign, { output, scores }: JudgedRow): string[] {
  if (output.error !== null) return [output.error];
  return metrics.flatMap(({ name }, index) =>
    scores[index] === 0 ? [`It scored 0 on ${name}`] : [],
  );
}

/** The runs that failed, or that the judge put last. */
export function failuresOf(view: SweepView, sets: readonly PlannedSet[]): Failure[] {
  const found = new Map<string, Failure>();
  const add = (example: string, { key, config }: JudgedRow, causes: readonly string[]): void => {
    if (causes.length > 0 && !found.has(key))
      found.set(key, { example, config: view.design.configs[config].id, key, causes });
  };
  for (const set of sets)
    for (const row of ranSet(view, set, noGaps())?.rows ?? [])
      add(set.example, row, causesOf(view.design, row));
  for (const set of judgedSets(view, sets, noGaps()))
    for (const row of losersOf(set)) add(set.example, row, ["It came last"]);
  return [...found.values()];
}

/** What people made of a trace that failed. A review that picks it as best clears it. */
export function standingOf(
  view: SweepView,
  { key }: Failure,
): "unreviewed" | "confirmed" | "cleared" {
  const reviews = view.results.reviews(key);
  if (reviews.length === 0) return "unreviewed";
  return reviews.some(({ worst }) => worst !== null) ? "confirmed" : "cleared";
}

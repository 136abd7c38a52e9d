import type { PlannedSet } from "./plan.ts";

/** What a budget leaves for more sets. */
export interface Allowance {
  /** Limits, which no batch passes. */
  readonly runs?: number;
  readonly sets?: number;
  /** About how many sets the money will buy. The cap itself is kept where calls are made. */
  readonly affordable?: number;
}

const runKeys = ({ example, repeat, configs }: PlannedSet): string[] =>
  configs.map((config) => `${repeat} ${config} ${example}`);

/** The agent runs of a plan. Sets on one run of an example share them. */
export function runsOf(planned: readonly PlannedSet[]): number {
  return new Set(planned.flatMap(runKeys)).size;
}

/** As many of these sets, from the first, as the limits leave room for after `planned`. */
export function within(
  { runs, sets: most = Number.POSITIVE_INFINITY }: Allowance,
  planned: readonly PlannedSet[],
  sets: readonly PlannedSet[],
): readonly PlannedSet[] {
  const wanted = sets.slice(0, Math.max(0, most));
  if (runs === undefined) return wanted;
  const made = new Set(planned.flatMap(runKeys));
  const limit = made.size + Math.max(0, runs);
  const over = wanted.findIndex((set) => runKeys(set).some((key) => made.add(key).size > limit));
  return over < 0 ? wanted : wanted.slice(0, over);
}

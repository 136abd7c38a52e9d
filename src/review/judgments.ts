import { BEST, WORST } from "../core/dataset.ts";
import { type JudgedSet, judgmentsOf } from "../results/judged-sets.ts";
import { reviewsOf } from "../results/people/reviewed-sets.ts";
import { noGaps, type RanSet, ranSet } from "../results/ran-set.ts";
import type { Sweep } from "../results/sweep.ts";
import type { PlannedSet } from "../sampling/plan.ts";

/** What one judge or reviewer made of a set. */
export interface Picks extends Pick<JudgedSet, "judge" | "reason"> {
  /** The configs that came first and last; none in a tie. */
  readonly best: readonly number[];
  readonly worst: readonly number[];
  /** Where each config was shown, from 1. */
  readonly positions: ReadonlyMap<number, number | null>;
}

/** Everything that is stored about a set, short of its outputs. */
export interface Story extends RanSet {
  /** The chosen judges', then any reviewers'. */
  readonly judgments: readonly Picks[];
  /** Those of them that the fit uses. */
  readonly fitted: readonly Picks[];
  /** Whether a reviewer's best or worst is not the judge's, or another reviewer's. */
  readonly disputed: boolean;
}

export function storyOf(sweep: Sweep, planned: PlannedSet): Story | undefined {
  const gaps = noGaps();
  const set = ranSet(sweep, planned, gaps);
  if (!set) return undefined;
  const judged = [...judgmentsOf(sweep, set, gaps)].map(picksOf);
  const reviewed = reviewsOf(sweep, set).map(picksOf);
  const judgments = [...judged, ...reviewed];
  const overlap = (a: readonly number[], b: readonly number[]): boolean =>
    a.length + b.length === 0 || a.some((config) => b.includes(config));
  const disputed = reviewed.some((mine) =>
    judgments.some((other) => !overlap(mine.best, other.best) || !overlap(mine.worst, other.worst)),
  );
  return { ...set, judgments, fitted: sweep.design.people ? reviewed : judged, disputed };
}

/** What people made of a set, which need not be one of the plan's. */
export function reviewsOn(sweep: Sweep, planned: PlannedSet): Picks[] {
  const set = ranSet(sweep, planned, noGaps());
  return set ? reviewsOf(sweep, set).map(picksOf) : [];
}

function picksOf({ judge, reason, rows }: JudgedSet): Picks {
  const values = rows.map(({ value }) => value).filter((value) => !Number.isNaN(value));
  const isPicks = rows.some(({ position }) => position !== null);
  const [top, bottom] = isPicks ? [BEST, WORST] : [Math.max(...values), Math.min(...values)];
  const at = (wanted: number): number[] =>
    top === bottom ? [] : rows.filter((row) => row.value === wanted).map(({ config }) => config);
  return {
    judge,
    reason,
    best: at(top),
    worst: at(bottom),
    positions: new Map(rows.map(({ config, position }) => [config, position])),
  };
}

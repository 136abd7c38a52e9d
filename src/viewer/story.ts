import { BEST, WORST } from "../core/dataset.ts";
import type { PlannedSet } from "../design/plan.ts";
import { type JudgedSet, judgmentsOf, reviewsOf } from "../sweep/judged-sets.ts";
import { noGaps, type RanSet, ranSet } from "../sweep/ran-set.ts";
import type { SweepView } from "../sweep/view.ts";

/** What one judge or reviewer made of a set. */
export interface Opinion extends Pick<JudgedSet, "judge" | "reason"> {
  /** The configs that came first and last; none in a tie. */
  readonly best: readonly number[];
  readonly worst: readonly number[];
  /** Where each config was shown, from 1. */
  readonly slots: ReadonlyMap<number, number | null>;
}

/** Everything that is stored about a set, short of its outputs. */
export interface Story extends RanSet {
  /** The chosen judges', then any reviewers'. */
  readonly opinions: readonly Opinion[];
  /** Those of them that the fit uses. */
  readonly fitted: readonly Opinion[];
  /** Whether a reviewer's best or worst is not the judge's, or another reviewer's. */
  readonly disputed: boolean;
}

export function storyOf(view: SweepView, planned: PlannedSet): Story | undefined {
  const gaps = noGaps();
  const set = ranSet(view, planned, gaps);
  if (!set) return undefined;
  const judged = [...judgmentsOf(view, set, gaps)].map(opinionOf);
  const reviewed = reviewsOf(view, set).map(opinionOf);
  const opinions = [...judged, ...reviewed];
  const overlap = (a: readonly number[], b: readonly number[]): boolean =>
    a.length + b.length === 0 || a.some((config) => b.includes(config));
  const disputed = reviewed.some((mine) =>
    opinions.some((other) => !overlap(mine.best, other.best) || !overlap(mine.worst, other.worst)),
  );
  return { ...set, opinions, fitted: view.design.people ? reviewed : judged, disputed };
}

function opinionOf({ judge, reason, rows }: JudgedSet): Opinion {
  const values = rows.map(({ value }) => value).filter((value) => !Number.isNaN(value));
  const isPicks = rows.some(({ slot }) => slot !== null);
  const [top, bottom] = isPicks ? [BEST, WORST] : [Math.max(...values), Math.min(...values)];
  const at = (wanted: number): number[] =>
    top === bottom ? [] : rows.filter((row) => row.value === wanted).map(({ config }) => config);
  return {
    judge,
    reason,
    best: at(top),
    worst: at(bottom),
    slots: new Map(rows.map(({ config, slot }) => [config, slot])),
  };
}

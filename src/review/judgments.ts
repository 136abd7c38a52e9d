import { type JudgedSet, judgmentsOf } from "../results/judged-sets.ts";
import { reviewsOf } from "../results/people/reviewed-sets.ts";
import { noGaps, type RanSet, ranSet } from "../results/ran-set.ts";
import type { Sweep } from "../results/sweep.ts";
import type { PlannedSet } from "../sampling/plan.ts";

export const ENDS = ["best", "worst"] as const;
/** The configs that came first and last; none in a tie. */
type Ends = Readonly<Record<(typeof ENDS)[number], readonly number[]>>;

/** What one judge or reviewer made of a set's outputs. */
export interface Picks extends Ends, Pick<JudgedSet, "judge" | "reason"> {
  /** Where each config was shown, from 1. */
  readonly positions: ReadonlyMap<number, number | null>;
}

/** Everything that is stored about a set, short of its outputs. Its ends count a failed run as a loss. */
export interface Story extends RanSet, Ends {
  /** The chosen judges', then any reviewers'. */
  readonly judgments: readonly Picks[];
  /** Those of them that the fit uses. */
  readonly fitted: readonly Picks[];
  /** The configs whose runs failed, and those of them that have lost by it. */
  readonly failed: readonly number[];
  readonly forfeited: readonly number[];
}

export function storyOf(sweep: Sweep, planned: PlannedSet): Story | undefined {
  const gaps = noGaps();
  const set = ranSet(sweep, planned, gaps);
  if (!set) return undefined;
  const judged = [...judgmentsOf(sweep, set, gaps)].map(picksOf);
  const reviewed = reviewsOf(sweep, set).map(picksOf);
  const fitted = sweep.design.people ? reviewed : judged;

  const made = set.rows.flatMap(({ config, output }) => (output.status === "ok" ? config : []));
  const failures = set.rows.filter(({ output }) => output.status === "failed");
  const isExcused = sweep.design.analysis.onError === "exclude";
  const forfeited = failures.flatMap(({ config, output }) =>
    made.length > 0 && (output.cause === "agent" || !isExcused) ? config : [],
  );
  const [best, worst] = ENDS.map((end) => fitted.flatMap((picks) => picks[end]));
  // Outputs that are level with each other have still beaten the runs that failed.
  const isLevel = best.length === 0 && fitted.length > 0 && set.finished && set.unanswered === 0;
  return {
    ...set,
    judgments: [...judged, ...reviewed],
    fitted,
    failed: failures.map(({ config }) => config),
    forfeited,
    best:
      isLevel && forfeited.length > 0
        ? made.filter((config) => fitted[0].positions.has(config))
        : best,
    worst: [...worst, ...forfeited],
  };
}

export function picksOf({ judge, reason, rows, better }: JudgedSet): Picks {
  const made = rows.filter(({ value }) => !Number.isNaN(value));
  const heights = made.map(({ value, rank }) =>
    rank ? -rank : better === "lower" ? -value : value,
  );
  const [top, bottom] = [Math.max(...heights), Math.min(...heights)];
  const at = (height: number): number[] =>
    top === bottom
      ? []
      : made.flatMap(({ config }, row) => (heights[row] === height ? config : []));
  return {
    judge,
    reason,
    best: at(top),
    worst: at(bottom),
    positions: new Map(rows.map(({ config, position }) => [config, position])),
  };
}

// Where a person differs from the judge, or from another person.

import { type JudgedSet, judgmentsOf } from "../results/judged-sets.ts";
import { reviewsOf, showingOf } from "../results/people/reviewed-sets.ts";
import { noGaps } from "../results/ran-set.ts";
import type { Sweep } from "../results/sweep.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import { ENDS, type Picks, picksOf } from "./judgments.ts";

/** A set or a directed pair that people have reviewed. */
export interface Opinions {
  readonly planned: PlannedSet;
  /** The plan's sets that hold it. */
  readonly within: readonly PlannedSet[];
  readonly judged: readonly Picks[];
  readonly reviewed: readonly Picks[];
}

/** What a judgment of a larger set says of two of its outputs, if it gives their order. */
function onPair(set: JudgedSet, { configs }: PlannedSet): Picks[] {
  const rows = set.rows.filter(({ config }) => configs.includes(config));
  const picks = picksOf({ ...set, rows });
  // Picks say nothing of two outputs that were neither the best nor the worst.
  const isSaid = picks.best.length > 0 || set.tie || rows.every((row) => row.position === null);
  return rows.length === 2 && isSaid ? [picks] : [];
}

/** The directed pairs that people have reviewed, short of any that is itself one of these sets. */
export function reviewedPairs(sweep: Sweep, sets: readonly PlannedSet[]): Opinions[] {
  const pairs = new Set(sweep.results.reviews().flatMap((review) => review.directed ?? []));
  const examples = new Set(sets.map(({ example }) => example));
  return [...pairs].flatMap((directed) => {
    const planned: PlannedSet = JSON.parse(directed);
    const pair = examples.has(planned.example) && showingOf(sweep, planned);
    if (!pair) return [];
    const within = sets.filter(
      ({ example, repeat, configs }) =>
        example === planned.example &&
        repeat === planned.repeat &&
        planned.configs.every((config) => configs.includes(config)),
    );
    const showings = within.flatMap((set) => showingOf(sweep, set) ?? []);
    const reviewed = reviewsOf(sweep, pair.set).map(picksOf);
    if (reviewed.length === 0 || showings.some(({ lineup }) => lineup.key === pair.lineup.key))
      return [];
    const judged = showings
      .flatMap(({ set }) => [...judgmentsOf(sweep, set, noGaps())])
      .flatMap((set) => onPair(set, planned));
    return { planned, within, judged, reviewed };
  });
}

function reviewedSets(sweep: Sweep, sets: readonly PlannedSet[]): Opinions[] {
  return sets.flatMap((planned) => {
    const set = showingOf(sweep, planned)?.set;
    const reviewed = set ? reviewsOf(sweep, set).map(picksOf) : [];
    if (!set || reviewed.length === 0) return [];
    const judged = [...judgmentsOf(sweep, set, noGaps())].map(picksOf);
    return { planned, within: [planned], judged, reviewed };
  });
}

/** Two ties agree. Otherwise each end must have a config in common. */
function agree(ours: Picks, theirs: Picks): boolean {
  return ENDS.every(
    (end) =>
      ours[end].length + theirs[end].length === 0 ||
      ours[end].some((config) => theirs[end].includes(config)),
  );
}

export function disputesIn(sweep: Sweep): Opinions[] {
  const sets = sweep.sets();
  return [...reviewedSets(sweep, sets), ...reviewedPairs(sweep, sets)].filter(
    ({ judged, reviewed }) =>
      reviewed.some((mine) => [...judged, ...reviewed].some((other) => !agree(mine, other))),
  );
}

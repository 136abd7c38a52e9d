import { isSettled, problemOf } from "../calls/records.ts";
import { BEST, WORST } from "../core/dataset.ts";
import { seeded } from "../core/random.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import { PEOPLE } from "../spec/stored.ts";
import type { ReviewRow } from "../store/results.ts";
import { type Gaps, type JudgedRow, type RanSet, ranSet } from "./ran-set.ts";
import type { Lineup, Sweep } from "./sweep.ts";

/** One comparison, ready to be fitted or exported. */
export interface JudgedSet {
  readonly example: string;
  /** The name of the judge or reviewer, and of the pass if there are two. */
  readonly judge: string;
  /** The judge said so, or the outputs were identical. */
  readonly tie: boolean;
  readonly reason: string | null;
  readonly rows: readonly JudgedRow[];
}

/**
 * Reads the stored results of these sets, noting in `gaps` what is missing.
 * @param onRan Is given each set whose runs are stored, judged or not.
 */
export function* judgedSets(
  sweep: Sweep,
  sets: readonly PlannedSet[],
  gaps: Gaps,
  onRan?: (set: RanSet) => void,
): Generator<JudgedSet> {
  if (sweep.design.people) {
    yield* reviewedSets(sweep, sets, gaps, onRan);
    return;
  }
  for (const planned of sets) {
    const set = ranSet(sweep, planned, gaps);
    if (!set) continue;
    const judged = [...judgmentsOf(sweep, set, gaps)];
    onRan?.(set);
    yield* judged;
    if (set.finished) gaps.finishedSets++;
  }
}

/** What the design's judges, or its judging metric, made of a set. */
export function* judgmentsOf(sweep: Sweep, set: RanSet, gaps: Gaps): Generator<JudgedSet> {
  const { judgeMetric, metrics, judges } = sweep.design;
  if (judgeMetric !== null) {
    const column = metrics.findIndex(({ name }) => name === judgeMetric);
    const rows = set.rows.flatMap((row) => {
      const value = row.scores[column];
      if (row.output.status === "failed") return [row];
      return value === null ? [] : [{ ...row, value }];
    });
    if (rows.length > 0)
      yield { example: set.planned.example, judge: judgeMetric, tie: false, reason: null, rows };
  }
  for (const ballot of sweep.ballots(set.exampleFingerprint, set.members)) {
    const asked = ballot.candidates.length > 1;
    const hidesAny = ballot.candidates.some((group) =>
      group.some(({ output }) => output?.digest !== group[0].output?.digest),
    );
    if (hidesAny && ballot.judge + ballot.pass === 0) gaps.maskedAlike++;
    const judgment = asked ? sweep.results.judgments.get(ballot.key) : undefined;
    const isSilent = asked && (!judgment || judgment.failure !== null);
    set.asked += Number(asked);
    set.unanswered += Number(isSilent);
    if (asked && !isSettled(judgment)) set.finished = false;
    else if (judgment?.failure) gaps.noJudgments.push(problemOf(judgment) ?? "");
    if (set.rows.length === 0) continue;
    const name = `${judges[ballot.judge].name}${ballot.pass > 0 ? " (reversed)" : ""}`;
    if (!isSilent) yield withPicks(set, ballot, name, judgment);
    else if (set.rows.some(({ value }) => Number.isNaN(value))) {
      // A run that failed has lost, whatever became of the judge. One rival stands for them all.
      const [rivals] = ballot.candidates;
      const rows = set.rows.filter(
        ({ value, config }) => Number.isNaN(value) || rivals.some((own) => own.config === config),
      );
      yield withPicks({ ...set, rows }, { ...ballot, candidates: [rivals] }, name);
    }
  }
}

export function reviewsOf(
  sweep: Sweep,
  set: RanSet,
  lineup = sweep.lineup(set.exampleFingerprint, set.members),
): JudgedSet[] {
  const wanted = sweep.design.people?.reviewer;
  return sweep.results
    .reviews(lineup.key)
    .filter(({ reviewer }) => reviewer === (wanted ?? reviewer))
    .map((review) => withPicks(set, lineup, review.reviewer, review));
}

/** The order in which people are shown sets. It is random, so that any number of reviews is a fair sample. */
export function inReviewOrder(sets: readonly PlannedSet[]): PlannedSet[] {
  return sets
    .map((set) => ({ set, place: seeded("review", set.example, set.repeat, ...set.configs)() }))
    .sort((a, b) => a.place - b.place)
    .map(({ set }) => set);
}

/**
 * Sets that need no reviewer count only in the proportion that the others were reviewed. If all
 * of them counted beside a few reviews, their ties would pass for equality.
 */
function* reviewedSets(
  sweep: Sweep,
  sets: readonly PlannedSet[],
  gaps: Gaps,
  onRan?: (set: RanSet) => void,
): Generator<JudgedSet> {
  const unasked: JudgedSet[] = [];
  let [asked, reviews] = [0, 0];
  for (const planned of inReviewOrder(sets)) {
    const set = ranSet(sweep, planned, gaps);
    if (!set) continue;
    onRan?.(set);
    const lineup = sweep.lineup(set.exampleFingerprint, set.members);
    const needsReview = lineup.candidates.length > 1;
    const own = needsReview ? reviewsOf(sweep, set, lineup) : [];
    if (needsReview) asked++;
    else if (set.rows.length > 0) unasked.push(withPicks(set, lineup, PEOPLE));
    reviews += own.length;
    if (needsReview && own.length === 0) gaps.unreviewed++;
    else if (set.finished) gaps.finishedSets++;
    yield* own;
  }
  const count = Math.round(unasked.length * (asked === 0 ? 1 : reviews / asked));
  for (let index = 0; index < count; index++) yield unasked[index % unasked.length];
}

function withPicks(
  set: RanSet,
  { candidates }: Lineup,
  judge: string,
  judgment?: Omit<ReviewRow, "reviewer"> & { readonly ranking?: string | null },
): JudgedSet {
  const ranking: number[] | null = JSON.parse(judgment?.ranking ?? "null");
  return {
    example: set.planned.example,
    judge,
    tie: (judgment?.best ?? null) === null,
    reason: judgment?.reason ?? null,
    rows: set.rows.map((row) => {
      const position = candidates.findIndex((group) =>
        group.some(({ config }) => config === row.config),
      );
      if (position < 0) return row;
      return {
        ...row,
        position: position + 1,
        ...(ranking && { rank: ranking.indexOf(position) + 1 }),
        value: position === judgment?.best ? BEST : position === judgment?.worst ? WORST : 0,
      };
    }),
  };
}

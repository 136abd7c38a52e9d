import { BEST, FAILED, WORST } from "../core/dataset.ts";
import type { PlannedSet } from "../design/plan.ts";
import type { OutputHead } from "../store/results.ts";
import { problemOf } from "./records.ts";
import { type Ballot, isSettled, type Member, type SweepView } from "./view.ts";

export interface JudgedRow {
  readonly config: number;
  readonly output: OutputHead;
  /** As in a `Dataset`. */
  readonly value: number;
  /** From 1. Runs that were shown as one candidate share it. Null where no judge was shown the run. */
  readonly slot: number | null;
  /** Each of the design's metrics, in order. */
  readonly scores: readonly (number | null)[];
}

/** One comparison, ready to be fitted or exported. */
export interface JudgedSet {
  readonly example: string;
  /** The name of the judge, and of the pass if there are two. */
  readonly judge: string;
  /** The judge said so, or the outputs were identical. */
  readonly tie: boolean;
  readonly rows: readonly JudgedRow[];
}

/** What was asked for and did not come. */
export interface Gaps {
  finishedSets: number;
  /** Votes or scores that the fit has, and those that it lacks although their outputs are there. */
  answered: number;
  unanswered: number;
  /** What went wrong with each judgment, and with each score, that was given up on. */
  readonly noVotes: string[];
  readonly noScores: Map<string, string>;
  notRecorded: number;
  readonly noReference: Set<string>;
}

export function noGaps(): Gaps {
  return {
    finishedSets: 0,
    answered: 0,
    unanswered: 0,
    noVotes: [],
    noScores: new Map(),
    notRecorded: 0,
    noReference: new Set(),
  };
}

/** Reads the stored results of these sets, noting in `gaps` what is missing. */
export function* judgedSets(
  view: SweepView,
  sets: readonly PlannedSet[],
  gaps: Gaps,
): Generator<JudgedSet> {
  const { judgeMetric, metrics } = view.design;
  for (const set of sets) {
    const { example } = set;
    const examplePrint = view.examplePrint(example);
    if (examplePrint === undefined) {
      if (!view.reference(example)?.output) continue;
      gaps.noReference.add(example);
      gaps.finishedSets++;
      continue;
    }
    const members = view.members(set);
    if (!members.every(({ output }) => output)) continue;
    const progress = { finished: true };
    const rows = members.flatMap((member): JudgedRow[] => {
      const { config, output } = member;
      if (output?.status === "missing") gaps.notRecorded++;
      if (!output || output.status === "missing") return [];
      const scores =
        output.status === "ok"
          ? scoresOf(view, examplePrint, member, gaps, progress)
          : metrics.map(() => null);
      return [{ config, output, value: output.status === "ok" ? 0 : FAILED, slot: null, scores }];
    });

    if (judgeMetric !== null) {
      const column = metrics.findIndex(({ name }) => name === judgeMetric);
      const scored = rows.flatMap((row) => {
        if (row.output.status === "failed") return [row];
        const value = row.scores[column];
        gaps[value === null ? "unanswered" : "answered"]++;
        return value === null ? [] : [{ ...row, value }];
      });
      if (scored.length > 0) yield { example, judge: judgeMetric, tie: false, rows: scored };
    }
    for (const ballot of view.ballots(examplePrint, members)) {
      const judged = applyVote(view, ballot, rows, gaps, progress);
      if (judged && rows.length > 0) yield { example, ...judged };
    }
    if (progress.finished) gaps.finishedSets++;
  }
}

function applyVote(
  { design, results }: SweepView,
  { key, judge, pass, candidates }: Ballot,
  rows: readonly JudgedRow[],
  gaps: Gaps,
  progress: { finished: boolean },
): Omit<JudgedSet, "example"> | undefined {
  const asked = candidates.length > 1;
  const vote = asked ? results.judgment(key) : undefined;
  if (asked) gaps[vote && !vote.failure ? "answered" : "unanswered"]++;
  if (asked && !isSettled(vote)) progress.finished = false;
  else if (vote?.failure) gaps.noVotes.push(problemOf(vote) ?? "");
  if (asked && (!vote || vote.failure)) return undefined;
  return {
    judge: `${design.judges[judge].name}${pass > 0 ? " (reversed)" : ""}`,
    tie: (vote?.best ?? null) === null,
    rows: rows.map((row) => {
      const slot = candidates.findIndex((group) =>
        group.some(({ config }) => config === row.config),
      );
      if (slot < 0) return row;
      return {
        ...row,
        slot: slot + 1,
        value: slot === vote?.best ? BEST : slot === vote?.worst ? WORST : 0,
      };
    }),
  };
}

function scoresOf(
  view: SweepView,
  examplePrint: string,
  member: Member,
  gaps: Gaps,
  progress: { finished: boolean },
): (number | null)[] {
  const { metrics } = view.design;
  const figures = new Map([
    ["cost", member.output?.cost ?? null],
    ["latencyMs", member.output?.latencyMs ?? null],
  ]);
  for (const metric of metrics.filter(({ weights }) => !weights)) {
    const key = view.scoreKey(metric, examplePrint, member);
    const score = view.results.score(key);
    if (!isSettled(score)) progress.finished = false;
    else if (score?.failure) gaps.noScores.set(key, `${metric.name} (${problemOf(score)})`);
    figures.set(metric.name, score?.value ?? null);
  }
  return metrics.map(({ name, weights }) => {
    if (!weights) return figures.get(name) ?? null;
    const unknown = Object.keys(weights).find((part) => figures.get(part) === null);
    if (unknown === undefined)
      return Object.entries(weights).reduce(
        (sum, [part, weight]) => sum + weight * (figures.get(part) ?? 0),
        0,
      );
    if (progress.finished)
      gaps.noScores.set(`${name} ${member.key}`, `${name} (${unknown} is unknown)`);
    return null;
  });
}

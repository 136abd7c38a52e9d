// What each request of a log came to, and how many requests that result stands for where others have none.

import { tabulate } from "../../core/column.ts";
import { AGENT_FAILED, type Runs, UNMEASURED } from "../../core/runs.ts";
import type { Traffic } from "../../stats/doubly-robust.ts";
import type { AnalysisSettings } from "../settings.ts";

export interface Outcomes {
  /** With failures at the bottom. NaN where there is none. */
  readonly scores: Float64Array;
  /** How many requests each score stands for: with unexplained failures at the bottom, and with them left out. */
  readonly low: Float64Array;
  readonly high: Float64Array;
  /** 1 for a request with a score, 0 for one without, and NaN for one that failed. Absent if none is without. */
  readonly isRated: Float64Array | undefined;
}

export function outcomesOf(
  { status, score, unexplained }: Runs,
  traffic: Traffic,
  bottom: number,
  onError: AnalysisSettings["onError"],
): Outcomes {
  const count = status.length;
  const isUnexplained = (request: number): boolean =>
    unexplained !== undefined && !Number.isNaN(unexplained[request]);
  const isBlank = (request: number): boolean =>
    status[request] === UNMEASURED && isUnexplained(request);
  const isFailed = (request: number): boolean =>
    status[request] === AGENT_FAILED || (onError === "worst" && isBlank(request));
  const isDoubted = (request: number): boolean => isFailed(request) && isUnexplained(request);
  const scores = tabulate(count, (request) =>
    isFailed(request) ? bottom : (score?.[request] ?? Number.NaN),
  );
  const isRated = tabulate(count, (request) => {
    if (isBlank(request) && !isFailed(request)) return 0;
    return isFailed(request) || Number.isNaN(scores[request]) ? Number.NaN : 1;
  });
  // A failure is always seen, however seldom a success is rated, so it stands only for itself.
  const rated = makingUpFor(isRated, traffic);
  const low = tabulate(count, (request) => (isFailed(request) ? 1 : rated[request]));
  const high =
    onError !== "worst" && status.includes(AGENT_FAILED)
      ? tabulate(count, (request) => (isDoubted(request) ? 0 : low[request]))
      : low;
  return {
    scores,
    low: onError === "exclude" ? high : low,
    high,
    isRated: isRated.includes(0) ? isRated : undefined,
  };
}

/** For each request, how many its value stands for. It is 0 where the value is missing. */
export function standingFor(values: Float64Array, traffic: Traffic): Float64Array {
  const isKnown = tabulate(values.length, (request) => (Number.isNaN(values[request]) ? 0 : 1));
  return isKnown.includes(0) ? makingUpFor(isKnown, traffic) : isKnown;
}

/** A kind's own share of known values counts for half once it has this many. */
const SHRINKAGE = 5;

/** One over the share of each request's kind that is known, given 1 where a value is known and 0 where it is missing. */
function makingUpFor(isKnown: Float64Array, { kind, kinds }: Traffic): Float64Array {
  const [known, all] = [0, 0].map(() => new Float64Array(kinds));
  for (let request = 0; request < kind.length; request++) {
    if (Number.isNaN(isKnown[request])) continue;
    known[kind[request]] += isKnown[request];
    all[kind[request]]++;
  }
  const total = (counts: Float64Array): number => counts.reduce((sum, each) => sum + each, 0);
  const overall = total(all) / total(known);
  const ofKind = all.map((count, at) => (count + SHRINKAGE * overall) / (known[at] + SHRINKAGE));
  return tabulate(kind.length, (request) => (isKnown[request] ? ofKind[kind[request]] : 0));
}

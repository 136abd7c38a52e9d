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

/** Whether a request ended well and got no feedback. */
function isBlankIn({ status, unexplained }: Runs, request: number): boolean {
  return status[request] === UNMEASURED && !Number.isNaN(unexplained?.[request] ?? Number.NaN);
}

export function hasBlanks(runs: Runs): boolean {
  return runs.status.some((_, request) => isBlankIn(runs, request));
}

export function outcomesOf(
  runs: Runs,
  traffic: Traffic,
  bottom: number,
  onError: AnalysisSettings["onError"],
): Outcomes {
  const { status, score, unexplained, config } = runs;
  const count = status.length;
  const isUnexplained = (request: number): boolean =>
    unexplained !== undefined && !Number.isNaN(unexplained[request]);
  const isBlank = (request: number): boolean => isBlankIn(runs, request);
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
  // A failure is always seen, however seldom a success is rated, so it stands only for itself. If no success of
  // its config is rated, it stands for nothing, since the config would otherwise seem always to fail.
  const rated = makingUpFor(isRated, traffic, config);
  const [withBlanks, withRatings] = [0, 1].map(
    (state) => new Set(config.filter((_, request) => isRated[request] === state)),
  );
  const low = tabulate(count, (request) =>
    isFailed(request)
      ? Number(withRatings.has(config[request]) || !withBlanks.has(config[request]))
      : rated[request],
  );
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
export function standingFor(
  values: Float64Array,
  traffic: Traffic,
  config: Int32Array,
): Float64Array {
  const isKnown = tabulate(values.length, (request) => (Number.isNaN(values[request]) ? 0 : 1));
  return isKnown.includes(0) ? makingUpFor(isKnown, traffic, config) : isKnown;
}

/** A kind's own share of known values counts for half once it has this many. */
const SHRINKAGE = 5;

/**
 * One over the share that is known of the requests with the same kind and config.
 * @param isKnown 1 where a value is known, 0 where it is missing, and NaN where none is expected.
 */
function makingUpFor(
  isKnown: Float64Array,
  { kind, kinds }: Traffic,
  config: Int32Array,
): Float64Array {
  const counts: Record<"known" | "all", Float64Array>[] = [];
  for (let request = 0; request < kind.length; request++) {
    if (Number.isNaN(isKnown[request])) continue;
    counts[config[request]] ??= { known: new Float64Array(kinds), all: new Float64Array(kinds) };
    counts[config[request]].known[kind[request]] += isKnown[request];
    counts[config[request]].all[kind[request]]++;
  }
  const total = (values: Float64Array): number => values.reduce((sum, each) => sum + each, 0);
  const standsFor = counts.map(({ known, all }) => {
    const overall = total(all) / total(known);
    return all.map((count, at) => (count + SHRINKAGE * overall) / (known[at] + SHRINKAGE));
  });
  return tabulate(kind.length, (request) =>
    isKnown[request] ? standsFor[config[request]][kind[request]] : 0,
  );
}

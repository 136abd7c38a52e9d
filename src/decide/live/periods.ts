// A log may have been served by one policy after another, and a verdict on their mixture is about neither.

import { range, tabulate } from "../../core/column.ts";
import { counting, type Log, onRequests } from "../../core/log.ts";
import { getOrInsert } from "../../core/maps.ts";
import { most } from "../../core/order.ts";
import { dot } from "../../stats/dense.ts";
import { byCluster, trafficOf } from "../../stats/doubly-robust.ts";

/** The requests that the latest policy served. That is all of them where the log does not name its policies. */
export function underLatestPolicy(log: Log): Log {
  const isLatest = log.kinds.map(({ policy }) => policy === log.latestPolicy);
  if (!isLatest.includes(true) || !isLatest.includes(false)) return log;
  return onRequests(
    log,
    counting(log.kind.length).filter((request) => isLatest[log.kind[request]]),
  );
}

/** The requests on which a policy made one choice, on one route. */
interface Span {
  readonly choice: number;
  readonly first: number;
  last: number;
  count: number;
}

/** A choice has begun or ended if it was made so often, and this many more were due at its pace and never came. */
const [FEWEST, DUE] = [20, 200];
/** A stretch that is over, and was under this share of the log, may be an outage. */
const BRIEF = 0.01;

/** In a log that routes and does not name its policies, about where the policy changed, if it is seen to have. */
export function unnamedChange({ data, kind, kinds }: Log): number | undefined {
  if (kinds.some(({ policy }) => policy)) return undefined;
  const requests = kind.length;
  const byRoute = new Map<string, Span[]>();
  const ofKind = kinds.map(({ route = "" }) => getOrInsert(byRoute, route, () => []));
  for (let request = 0; request < requests; request++) {
    // With no record, a config that had a better than even chance was the policy's choice.
    const choice =
      kinds[kind[request]].policyChoice ??
      (data.weight[request] < 2 ? data.runs.config[request] : -1);
    if (choice < 0) continue;
    const ofRoute = ofKind[kind[request]];
    ofRoute[choice] ??= { choice, first: request, last: request, count: 0 };
    ofRoute[choice].last = request;
    ofRoute[choice].count++;
  }
  const spans = [...byRoute.values()].flat().filter(({ count }) => count >= FEWEST);
  const wasRouted = spans.some((a) =>
    spans.some((b) => a.choice !== b.choice && a.first < b.last && b.first < a.last),
  );
  const changes = spans.flatMap(({ first, last, count }) => {
    const isLong = (gap: number): boolean =>
      gap > BRIEF * requests && (gap * count) / (last - first) > DUE;
    if (isLong(requests - last)) return last - first > BRIEF * requests ? last : [];
    return isLong(first) ? first : [];
  });
  return wasRouted && changes.length > 0 ? changes.reduce((a, b) => Math.max(a, b)) : undefined;
}

/** A change in the split is looked for between each two of this many stretches of a log. */
const STRETCHES = 10;
/** How many standard errors beyond chance a config's share must move. */
const BEYOND_CHANCE = 5;
/** Rows that change their config less often than this are sorted, and their order says nothing of time. */
const INTERLEAVED = 0.01;

/**
 * In a log that is said to have one split throughout, about where the split changed. That matters only if the scores
 * moved too, since a config then has the credit for the time in which it served most.
 * @param tolerance How far that may move a config's score.
 */
export function changeOfSplit(
  { data, isOneSplit }: Log,
  scores: Float64Array,
  tolerance: number,
): number | undefined {
  const { config } = data.runs;
  if (!isOneSplit || isSorted(config, scores)) return undefined;
  const cuts = range(STRETCHES - 1).map((cut) =>
    Math.round(((cut + 1) * config.length) / STRETCHES),
  );
  const worst = most(
    cuts.flatMap((cut) => biasesAt(cut, data, scores).map((bias, moved) => ({ cut, moved, bias }))),
    ({ bias }) => bias,
  );
  if (!worst || worst.bias <= tolerance) return undefined;
  const { cut, moved } = worst;
  const share = config.filter((served) => served === moved).length / config.length;
  const shifts = byCluster(
    trafficOf(config, data.configs.length, data.cluster),
    tabulate(
      config.length,
      (request) =>
        (Number(config[request] === moved) - share) * (Number(request < cut) - cut / config.length),
    ),
  );
  const shift = shifts.reduce((sum, each) => sum + each, 0);
  return Math.abs(shift) > BEYOND_CHANCE * Math.sqrt(dot(shifts, shifts)) ? cut : undefined;
}

function isSorted(config: Int32Array, scores: Float64Array): boolean {
  const switches = config.filter((served, request) => served !== config[request - 1]).length;
  const known = scores.filter((score) => !Number.isNaN(score));
  return (
    switches < INTERLEAVED * config.length ||
    [1, -1].some((way) =>
      known.every((score, at) => at === 0 || way * (score - known[at - 1]) >= 0),
    )
  );
}

/** For each config, how unevenly its scores fall on the two sides of a cut, times how much the configs' scores moved there. */
function biasesAt(cut: number, { configs, runs }: Log["data"], scores: Float64Array): number[] {
  const tallies = configs.map(() => ({ all: 0, early: 0, sum: 0, earlySum: 0 }));
  for (let request = 0; request < scores.length; request++) {
    if (Number.isNaN(scores[request])) continue;
    const tally = tallies[runs.config[request]];
    tally.all++;
    tally.sum += scores[request];
    if (request >= cut) continue;
    tally.early++;
    tally.earlySum += scores[request];
  }
  const total = (value: (tally: (typeof tallies)[number]) => number): number =>
    tallies.reduce((sum, tally) => sum + (value(tally) || 0), 0);
  // The slope of the scores on being early, within each config.
  const drift =
    total(({ all, early, sum, earlySum }) => earlySum - (early * sum) / all) /
    total(({ all, early }) => early * (1 - early / all));
  const usual = total(({ early }) => early) / total(({ all }) => all);
  return tallies.map(({ all, early }) => Math.abs(drift * (early / all - usual)) || 0);
}

// A log may have been served by one policy after another, and a verdict on their mixture is about neither.

import { counting, type Log, onRequests } from "../../core/log.ts";
import { getOrInsert } from "../../core/maps.ts";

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

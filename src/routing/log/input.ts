// What routing learns from, when its source is a log of live traffic.

import { groupByKey, indexIn } from "../../core/column.ts";
import { InputError, READ_AS, requireConfig, type Warning } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { type Log, onRequests } from "../../core/log.ts";
import { onceEach } from "../../core/maps.ts";
import { formatCount, plural, quote } from "../../core/words.ts";
import { causeOf, changeIn, type Obstacle, prepared } from "../../decide/live/analyse.ts";
import { isThin } from "../../decide/live/figure.ts";
import { underLatestPolicy } from "../../decide/live/periods.ts";
import { LogGuardrails } from "../../decide/live/rules.ts";
import { Weighing } from "../../decide/live/weighing.ts";
import type { AnalysisSettings } from "../../decide/settings.ts";
import { USE_HOLDOUT } from "../../report/live/next-step.ts";
import { whyNoAnswer } from "../../report/live/words.ts";
import { segmentName } from "../../report/words/findings.ts";
import type { RoutingInput } from "../routing.ts";
import type { Logged } from "../split.ts";
import { biasIn, type Servers, serversIn } from "./servers.ts";
import { changeFrom } from "./serving.ts";
import { batchesOf, standIns } from "./stand-ins.ts";

/** About how many examples a log is averaged into, and the fewest groups of clusters that those come from. */
const [EXAMPLES, FEWEST_GROUPS] = [5000, 200];

/** The requests of one segment. */
interface Part extends Servers {
  readonly values: readonly string[];
  readonly log: Log;
  readonly weighing: Weighing;
}

/**
 * @param text Each request's text, when routing by that.
 * @throws InputError where the log cannot show which config is better, since the policy in use should then stay.
 */
export function inputFromLog(
  given: Log,
  settings: AnalysisSettings,
  by: readonly string[],
  text?: { readonly name: string; readonly values: readonly string[] },
): RoutingInput {
  const { log, scale, margin, weighing } = prepared(underLatestPolicy(given), settings);
  const earlier = given.kind.length - log.kind.length;
  const texts = (text?.values ?? []).filter(
    (_, request) => earlier === 0 || given.kinds[given.kind[request]].policy === given.latestPolicy,
  );
  const ids = log.data.configs.map(({ id }) => id);
  const retired = settings.retired.map((id) => requireConfig(id, ids, "--retired"));
  const rivals = [...ids.keys()].filter((config) => !retired.includes(config));
  refuseUnsound(weighing, rivals, settings, margin);
  const numbers = new Map<string, number>();
  const ofKind = log.kinds.map(({ segment }) => indexIn(numbers, JSON.stringify(segment)));
  const segment = log.kind.map((kind) => ofKind[kind]);
  refuseTooLarge(numbers.size, text ? segment.length : 0);
  const { start, order } = groupByKey(segment, numbers.size);
  const parts = [...numbers.values()].map((number): Part => {
    const part = onRequests(log, order.subarray(start[number], start[number + 1]));
    const values = part.kinds[0].segment;
    const own = new Weighing(part, settings, scale.range);
    return {
      values,
      log: part,
      weighing: own,
      ...serversIn(own, weighing, rivals, settings, margin),
    };
  });
  refuseUncompared(parts);

  const partOf = (values: readonly string[]): number => numbers.get(JSON.stringify(values)) ?? -1;
  const guardrailsOf = onceEach(
    (part: Weighing) => new LogGuardrails(part.log.data, settings, part.configs),
  );
  const groups = Math.max(FEWEST_GROUPS, Math.floor(EXAMPLES / parts.length));
  const batches = batchesOf(segment, log.data.cluster, text ? undefined : groups);
  const firsts = new Set(parts.flatMap(({ first }) => first));
  const isBarred = parts.some((part) =>
    part.inUse.some(
      (config) => retired.includes(config) || guardrailsOf(part.weighing).rulingOut(ids[config]),
    ),
  );
  const logged: Logged = {
    effective: Math.min(
      ...[...firsts].map((config) => weighing.configs[config].score.low.effective),
    ),
    requestsIn: (values) => parts[partOf(values)].log.kind.length,
    serversIn: (values) => parts[partOf(values)],
    guardrailsIn: (values) => guardrailsOf(values ? parts[partOf(values)].weighing : weighing),
    changeTo: (choices, goal) => {
      const ofBatch = batches.first.map((request) => choices.get(String(request)) ?? -1);
      const incumbent = { weighing, settings, margin, isBarred };
      return changeFrom(incumbent, (request) => ofBatch[batches.of[request]], goal);
    },
  };
  // A config that is only ever a fallback needs results too, or it would be dropped from the policy.
  const data = standIns(weighing, batches, (config, request) =>
    parts[segment[request]][firsts.has(config) ? "first" : "offered"].includes(config),
  );
  const { require, maxCostPerRun, maxLatencyMs, maxErrorRate, ...withoutRules } = settings;
  return {
    logged,
    warnings: [...aboutUnchanged(parts), ...aboutEarlier(earlier)],
    data: { ...data, runs: { ...data.runs, scale } },
    settings: { ...withoutRules, scoreMargin: margin },
    segmentation: { by, valuesOf: (request) => parts[segment[Number(request)]].values },
    text: text && { name: text.name, of: (request) => ({ value: texts[Number(request)] }) },
  };
}

const SETTLE_ERRORS =
  "Pass --on-error exclude to leave out the requests with no score, or --on-error worst to count them against their configs.";

const REMEDIES: Readonly<Partial<Record<Obstacle["about"], string>>> = {
  thin: "Keep logging. A larger holdout in the router gives an answer sooner.",
  overlap: `If it was down for a while, leave that time out of the log. If it is not meant to serve, name it with --retired. Otherwise ${USE_HOLDOUT}`,
  users: "To try it on them, leave out their sticky field.",
  feedback: SETTLE_ERRORS,
  errors: SETTLE_ERRORS,
};

/** The reason as a clause, and then the remedy. */
function explained(found: Obstacle, weighing: Weighing, values: readonly string[] = []): string {
  const obstacle = causeOf(found, weighing.configs);
  const where = values.length > 0 ? `in the segment ${quote(segmentName(values))}, ` : "";
  const remedy =
    REMEDIES[obstacle.about] ?? "Run fit with the same files and --probability to see what to do.";
  return `${where}${whyNoAnswer(obstacle, { log: weighing.log, weighing })}. ${remedy}`;
}

function noPolicy(why: string): InputError {
  return new InputError("no-policy", `No new policy yet: ${why}`);
}

function refuseUnsound(
  weighing: Weighing,
  rivals: readonly number[],
  settings: AnalysisSettings,
  margin: number,
): void {
  const refuse = (obstacle: Obstacle | undefined): void => {
    if (obstacle) throw noPolicy(explained(obstacle, weighing));
  };
  refuse(biasIn(weighing, rivals, settings, margin));
  refuse(changeIn(weighing, margin));
  for (const config of rivals) {
    const { score, isPartial } = weighing.configs[config];
    if (isThin(score)) refuse({ about: isPartial ? "overlap" : "thin", config });
  }
}

function refuseTooLarge(segments: number, texts: number): void {
  const limit =
    segments > LIMITS.segments
      ? `${formatCount(LIMITS.segments)} segments. Use fields with fewer values, or --text.`
      : texts > LIMITS.loggedTexts &&
        `${formatCount(LIMITS.loggedTexts)} requests for --text. Use the latest part of it, or a random sample of its users.`;
  if (limit) throw new InputError("too-large", `This log is over the limit of ${limit}`);
}

/** The segments that must stay as they are, the largest first. */
function blocked(parts: readonly Part[]): (Part & { readonly obstacle: Obstacle })[] {
  return parts
    .flatMap(({ obstacle, ...part }) => (obstacle ? { ...part, obstacle } : []))
    .sort((a, b) => b.log.kind.length - a.log.kind.length);
}

/** Refuses if no segment can change, or if one would have to be given a config by scores that may be biased. */
function refuseUncompared(parts: readonly Part[]): void {
  const isStuck = parts.every(({ obstacle, offered }) => obstacle || offered.length < 2);
  const cause = blocked(parts).find(
    ({ obstacle, first }) => isStuck || (obstacle.about !== "thin" && first.length > 1),
  );
  if (cause) throw noPolicy(explained(cause.obstacle, cause.weighing, cause.values));
  if (isStuck)
    throw noPolicy(
      `no two configs had a chance on the same requests. To learn one, ${USE_HOLDOUT}`,
    );
  const stranded = parts.find(({ offered }) => offered.length === 0);
  if (stranded)
    throw noPolicy(
      `only retired configs had a chance on the segment ${quote(segmentName(stranded.values))}. To learn one, ${USE_HOLDOUT}`,
    );
}

function aboutEarlier(requests: number): Warning[] {
  const message = `Read only the requests of the last policy in the log, and left out the ${formatCount(requests)} that other policies served.`;
  return requests > 0 ? [{ code: READ_AS, message }] : [];
}

function aboutUnchanged(parts: readonly Part[]): Warning[] {
  const unchanged = blocked(parts).filter(({ first, inUse }) =>
    first.every((config) => inUse.includes(config)),
  );
  if (unchanged.length === 0) return [];
  const [{ obstacle, weighing, values }] = unchanged;
  const message = `The log cannot tell which config is best for ${plural(unchanged.length, "segment")}, so no other config takes over there: ${explained(obstacle, weighing, values)}`;
  return [{ code: "segments-unchanged", message }];
}

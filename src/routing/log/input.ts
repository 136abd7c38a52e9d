// What routing learns from, when its source is a log of live traffic.

import { groupByKey, indexIn } from "../../core/column.ts";
import { InputError } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { type Log, onRequests } from "../../core/log.ts";
import { onceEach } from "../../core/maps.ts";
import { formatCount, quote } from "../../core/words.ts";
import { faultIn, type Obstacle, prepared } from "../../decide/live/analyse.ts";
import { isThin } from "../../decide/live/figure.ts";
import { LogGuardrails } from "../../decide/live/rules.ts";
import { Weighing } from "../../decide/live/weighing.ts";
import type { AnalysisSettings } from "../../decide/settings.ts";
import { USE_HOLDOUT } from "../../report/live/next-step.ts";
import { whyNoAnswer } from "../../report/live/words.ts";
import { segmentName } from "../../report/words/findings.ts";
import type { RoutingInput } from "../routing.ts";
import type { Logged } from "../split.ts";
import { batchesOf, standIns } from "./stand-ins.ts";

/** About how many examples a log is averaged into, and the fewest groups of clusters that those come from. */
const [EXAMPLES, FEWEST_GROUPS] = [5000, 200];

/** The requests of one segment. */
interface Part {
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
  const { log, scale, margin, weighing } = prepared(given, settings);
  refuseUnsound(weighing, settings, margin);
  const numbers = new Map<string, number>();
  const ofKind = log.kinds.map(({ segment }) => indexIn(numbers, JSON.stringify(segment)));
  const segment = log.kind.map((kind) => ofKind[kind]);
  refuseTooLarge(numbers.size, text ? segment.length : 0);
  const { start, order } = groupByKey(segment, numbers.size);
  const parts = [...numbers.values()].map((number): Part => {
    const part = onRequests(log, order.subarray(start[number], start[number + 1]));
    const values = part.kinds[0].segment;
    return { values, log: part, weighing: new Weighing(part, settings, scale.range) };
  });
  const servers = parts.map((part) => serversIn(part, weighing));
  refuseUncompared(parts, servers);

  const partOf = (values: readonly string[]): number => numbers.get(JSON.stringify(values)) ?? -1;
  const guardrailsOf = onceEach(
    (part: Weighing) => new LogGuardrails(part.log.data, settings, part.configs),
  );
  const logged: Logged = {
    effective: Math.min(
      ...[...new Set(servers.flat())].map((config) => weighing.configs[config].score.low.effective),
    ),
    requestsIn: (values) => parts[partOf(values)].log.kind.length,
    mayServe: (config, values) => servers[partOf(values)].includes(config),
    guardrailsIn: (values) => guardrailsOf(values ? parts[partOf(values)].weighing : weighing),
  };
  const groups = Math.max(FEWEST_GROUPS, Math.floor(EXAMPLES / parts.length));
  const batches = batchesOf(segment, log.data.cluster, text ? undefined : groups);
  const data = standIns(weighing, batches, (config, request) =>
    servers[segment[request]].includes(config),
  );
  const { require, maxCostPerRun, maxLatencyMs, maxErrorRate, ...withoutRules } = settings;
  return {
    logged,
    data: { ...data, runs: { ...data.runs, scale } },
    settings: { ...withoutRules, scoreMargin: margin },
    segmentation: { by, valuesOf: (request) => parts[segment[Number(request)]].values },
    text: text && { name: text.name, of: (request) => ({ value: text.values[Number(request)] }) },
  };
}

/** The configs that had a chance on all of a segment. In a small one, a config may well be missing by luck. */
function serversIn({ log, weighing }: Part, whole: Weighing): number[] {
  const isVouched = log.kinds.every(({ candidates }) => candidates);
  return whole.configs.flatMap((arm, config) => {
    const isKeptOut = weighing.configs[config].isPartial && (isVouched || arm.isPartial);
    return isKeptOut || isThin(arm.score) ? [] : config;
  });
}

function noPolicy(why: string, remedy: string): InputError {
  return new InputError("no-policy", `No policy yet: ${why}. ${remedy}`);
}

function refuseUnsound(weighing: Weighing, settings: AnalysisSettings, margin: number): void {
  const { log, configs } = weighing;
  const refuse = (obstacle: Obstacle, remedy: string): never => {
    throw noPolicy(whyNoAnswer(obstacle, { log, weighing }), remedy);
  };
  const fault = faultIn(log, settings, configs);
  if (fault && fault.about !== "direction")
    refuse(fault, "Run fit with the same files and --probability to see what to do.");
  for (const [config, { score }] of configs.entries()) {
    const width = score.range[1] - score.range[0];
    const lacks = score.gaps.some(
      ({ about, share, isShown }) => about === "feedback" && isShown && share * width > margin,
    );
    if (lacks || score.high.mean - score.low.mean > margin)
      refuse(
        { about: lacks ? "feedback" : "errors", config },
        "Pass --on-error exclude to leave out the requests with no score, or --on-error worst to count them against their configs.",
      );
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

function refuseUncompared(parts: readonly Part[], servers: readonly (readonly number[])[]): void {
  const remedy = `Keep logging if the log is short. Otherwise ${USE_HOLDOUT}`;
  if (servers.every((configs) => configs.length < 2))
    throw noPolicy("no two configs had a chance on the same requests, with enough scores", remedy);
  const stranded = parts.find((_, index) => servers[index].length === 0);
  if (stranded)
    throw noPolicy(
      `no config has scores that stand for all of the segment ${quote(segmentName(stranded.values))}`,
      remedy,
    );
}

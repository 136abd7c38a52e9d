// Which configs a log lets a policy send a segment to. Where `fit` would give no answer, a segment stays as it is.

import { most } from "../../core/order.ts";
import { faultIn, hasEstimate, type Obstacle, obstacleTo } from "../../decide/live/analyse.ts";
import { isThin } from "../../decide/live/figure.ts";
import type { Weighing } from "../../decide/live/weighing.ts";
import type { AnalysisSettings } from "../../decide/settings.ts";
import { inUseOn } from "./serving.ts";

export interface Servers {
  /** The configs that the policy in use sends the segment to. */
  readonly inUse: readonly number[];
  /** Those that had a chance on it, and so may be fallbacks. */
  readonly offered: readonly number[];
  /** Those that may be a request's first choice. */
  readonly first: readonly number[];
  /** Why the segment must stay as it is, if it must. */
  readonly obstacle: Obstacle | undefined;
}

/** What could bias the scores of these configs by more than the margin. */
export function biasIn(
  { log, configs }: Weighing,
  rivals: readonly number[],
  settings: AnalysisSettings,
  margin: number,
): Obstacle | undefined {
  const fault = faultIn(log, settings, configs);
  if (fault && fault.about !== "direction") return fault;
  for (const config of rivals) {
    const { gaps, range, high, low } = configs[config].score;
    const lacks = gaps.some(
      ({ about, share, isShown }) =>
        about === "feedback" && isShown && share * (range[1] - range[0]) > margin,
    );
    if (lacks || high.mean - low.mean > margin)
      return { about: lacks ? "feedback" : "errors", config };
  }
  return undefined;
}

/** @param rivals The configs that are not retired. */
export function serversIn(
  segment: Weighing,
  whole: Weighing,
  rivals: readonly number[],
  settings: AnalysisSettings,
  margin: number,
): Servers {
  const { log, configs: arms } = segment;
  const isVouched = log.kinds.every(({ candidates }) => candidates);
  // In a small segment, a config may well be missing by luck.
  const offered = rivals.filter((config) =>
    isVouched
      ? log.kinds.some(({ candidates }) => candidates?.includes(config))
      : log.data.runs.config.includes(config) ||
        !(arms[config].isPartial && whole.configs[config].isPartial),
  );
  const inUse = inUseOn(log);
  const staying = offered.filter((config) => inUse.includes(config));
  const scored = offered.filter((config) => !isThin(arms[config].score));
  const known = scored.filter((config) => hasEstimate(arms[config]));
  const leader = most(known, (config) => arms[config].score.low.mean);
  const thin = offered.filter((config) => !scored.includes(config));
  const lacking =
    thin.find((config) => staying.includes(config)) ??
    (known.every((config) => staying.includes(config)) && known.length < 2 ? thin[0] : undefined);
  const obstacle: Obstacle | undefined =
    offered.length < 2
      ? undefined
      : lacking === undefined
        ? (biasIn(segment, scored, settings, margin) ?? obstacleTo(leader, scored, arms, margin))
        : { about: "thin", config: lacking };
  const first = obstacle ? staying : known;
  return { inUse, offered, obstacle, first: first.length > 0 ? first : offered };
}

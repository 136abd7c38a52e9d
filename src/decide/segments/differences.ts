import { most } from "../../core/order.ts";
import { onExamples } from "../../core/subset.ts";
import { dunnett } from "../../stats/distributions.ts";
import { type Estimate, fitAlone } from "../../stats/shrinkage.ts";
import { errorOfDifference } from "../../stats/standard-errors/covariance.ts";
import { tally } from "../../stats/tally.ts";
import { sequentialBoundary } from "../boundary.ts";
import type { Evidence } from "../evidence.ts";
import { variantsOf } from "../readings/variants.ts";
import type { SegmentResult } from "../result.ts";
import { examplesLacking, MIN_EXAMPLES } from "../settings.ts";
import {
  type Partition,
  qualitiesInSegment,
  type SegmentEstimates,
  type Shrunk,
} from "./segments.ts";

export interface SegmentFacts extends Omit<SegmentResult, "summary" | "differs" | "configs"> {
  /** A config that this segment's own examples show to beat the overall leader. If there is one, `gap` is its lead. */
  readonly better: string | undefined;
  readonly configs: readonly (Shrunk &
    Omit<SegmentResult["configs"][number], "utility" | "se" | "score">)[];
}

export interface SegmentsFacts {
  readonly by: readonly string[];
  readonly isWithheld: boolean;
  /** The overall leader. */
  readonly leader: string;
  /** The standard deviation of a segment's qualities about the overall ones. */
  readonly departureSd: number;
  readonly list: readonly SegmentFacts[];
}

/** Each segment's qualities, and whether its own examples show a config to beat the overall leader. */
export function describeSegments(
  split: Partition,
  all: SegmentEstimates,
  isWithheld: boolean,
): SegmentsFacts {
  const { by, evidence, data, rivals } = split;
  const { settings, estimates } = evidence;
  const [leader] = rivals;
  const id = (config: number): string => data.configs[config].id;
  const pointwise = dunnett(Math.max(1, rivals.length - 1), (1 + settings.confidence) / 2);
  const tested = split.segments.filter(({ clusters }) => clusters >= MIN_EXAMPLES).length;
  const variants = variantsOf(data, estimates.scale.units.by === "wins");
  // The overall leader was chosen on the same data, so every pair of configs is allowed for.
  const level = 1 - (1 - settings.confidence) / (Math.max(1, tested) * rivals.length);
  const z =
    settings.boundary === "fixed"
      ? dunnett(Math.max(1, rivals.length - 1), level)
      : sequentialBoundary(rivals.length, level);
  const list = split.segments.map(({ values, examples, clusters, share }, index): SegmentFacts => {
    const { utility, tallies } = all.segments[index];
    const qualities = qualitiesInSegment(evidence, all.segments[index]);
    const isKnown = (config: number): boolean => examplesLacking(tallies[config]) === 0;
    const alone =
      !isWithheld && clusters >= MIN_EXAMPLES && isKnown(leader)
        ? fitAlone(onExamples(data, examples), estimates.model, estimates, utility)
        : undefined;
    const isAhead = (config: number, fit: Estimate): boolean =>
      fit.utility[config] - fit.utility[leader] >
      z * errorOfDifference(fit.covariance, config, leader);
    let ahead = rivals.filter((config) => alone && isKnown(config) && isAhead(config, alone));
    for (const variant of variants) {
      if (ahead.length === 0) break;
      const part = onExamples(variant.data, examples);
      const [fit, { configs }] = [fitAlone(part, estimates.model, estimates, utility), tally(part)];
      ahead = ahead.filter(
        (config) =>
          examplesLacking(configs[config]) + examplesLacking(configs[leader]) === 0 &&
          isAhead(config, fit),
      );
    }
    const better = most(ahead, (config) => utility[config]);
    const compared = better === undefined ? rivals.filter(isKnown) : [leader, better];
    const ranked = rivals.toSorted((a, b) => utility[b] - utility[a]);
    return {
      values,
      examples: examples.length,
      share,
      leader: id(ranked.find((config) => tallies[config].shown > 0) ?? leader),
      better: better === undefined ? undefined : id(better),
      gap: alone ? gapIn(alone, compared, pointwise, evidence) : null,
      configs: ranked.map((config) => {
        const { shown, meanCost, medianLatencyMs, errorRate } = tallies[config];
        return {
          id: id(config),
          ...qualities[config],
          shown,
          meanCost,
          medianLatencyMs,
          errorRate,
        };
      }),
    };
  });
  return {
    by,
    isWithheld,
    leader: id(leader),
    departureSd: estimates.scale.unit * all.departureSd,
    list,
  };
}

/** @param rivals The overall leader, and then the others. */
function gapIn(
  { utility, covariance }: Estimate,
  [leader, ...others]: readonly number[],
  z: number,
  { data, estimates }: Evidence,
): SegmentResult["gap"] {
  const rival = most(others, (config) => utility[config]);
  if (rival === undefined) return null;
  const error = z * errorOfDifference(covariance, rival, leader);
  const [estimate, lower, upper] = [0, -error, error].map((shift) =>
    estimates.scale.fromGap(utility[rival] - utility[leader] + shift),
  );
  return { rival: data.configs[rival].id, estimate, lower, upper };
}

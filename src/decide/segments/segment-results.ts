import { most } from "../../core/order.ts";
import { onExamples } from "../../core/subset.ts";
import { listOf, plural } from "../../core/words.ts";
import { dunnett } from "../../stats/distributions.ts";
import type { Estimate } from "../../stats/shrinkage.ts";
import { fitAlone } from "../../stats/shrinkage.ts";
import { errorOfDifference } from "../../stats/standard-errors/covariance.ts";
import { sequentialBoundary } from "../comparisons.ts";
import { gapInWords } from "../estimators/estimator.ts";
import type { Evidence } from "../evidence.ts";
import type { SegmentResult, Segments } from "../result.ts";
import { examplesLacking, MIN_EXAMPLES } from "../settings.ts";
import type { Partition, SegmentEstimates } from "./segments.ts";
import { inLogOdds, scoresIn, segmentName } from "./segments.ts";

/** Each segment's utilities, and whether its own examples show a config to beat the overall leader. */
export function describeSegments(
  split: Partition,
  all: SegmentEstimates,
  by: readonly string[],
  isWithheld: boolean,
): Segments {
  const { evidence, data, rivals } = split;
  const { settings, estimates } = evidence;
  const [leader] = rivals;
  const reported = inLogOdds(split, all);
  const pointwise = dunnett(Math.max(1, rivals.length - 1), (1 + settings.confidence) / 2);
  const tested = split.segments.filter(({ examples }) => examples.length >= MIN_EXAMPLES).length;
  // The overall leader was chosen on the same data, so every pair of configs is allowed for.
  const level = 1 - (1 - settings.confidence) / (Math.max(1, tested) * rivals.length);
  const z =
    settings.boundary === "fixed"
      ? dunnett(Math.max(1, rivals.length - 1), level)
      : sequentialBoundary(rivals.length, level);
  const list = split.segments.map(({ values, examples }, index): SegmentResult => {
    const { utility, tallies } = all.segments[index];
    const means = scoresIn(evidence, all.segments[index]);
    const isKnown = (config: number): boolean => examplesLacking(tallies[config]) === 0;
    const own =
      !isWithheld && examples.length >= MIN_EXAMPLES && isKnown(leader)
        ? fitAlone(onExamples(data, examples), estimates.model, estimates, utility)
        : undefined;
    const ahead = rivals.filter(
      (config) =>
        own &&
        isKnown(config) &&
        own.utility[config] - own.utility[leader] >
          z * errorOfDifference(own.covariance, config, leader),
    );
    const better = most(ahead, (config) => utility[config]);
    const ranked = rivals.toSorted((a, b) => utility[b] - utility[a]);
    const [leaderId, first] = [
      leader,
      ranked.find((config) => tallies[config].shown > 0) ?? leader,
    ].map((config) => data.configs[config].id);
    const absent = ranked
      .filter((config) => tallies[config].shown === 0)
      .map((config) => data.configs[config].id);
    const verdict =
      better !== undefined
        ? `${data.configs[better].id} beats ${leaderId} here, by about ${gapInWords(estimates.scale, utility[better] - utility[leader])}.`
        : first === leaderId
          ? "The overall leader leads here too."
          : "Not shown to differ.";
    return {
      values,
      examples: examples.length,
      share: examples.length / all.overall.examples,
      leader: first,
      differs: better !== undefined,
      summary: verdict + (absent.length > 0 ? ` Not observed: ${listOf(absent, 4)}.` : ""),
      gap: own ? gapIn(own, rivals.filter(isKnown), pointwise, evidence) : null,
      configs: ranked.map((config) => {
        const { shown, meanCost, medianLatencyMs, errorRate } = tallies[config];
        return {
          id: data.configs[config].id,
          utility: shown > 0 ? reported.segments[index].utility[config] : null,
          se: shown > 0 ? Math.sqrt(reported.segments[index].covariance.variance[config]) : null,
          score: means[config],
          ...{ shown, meanCost, medianLatencyMs, errorRate },
        };
      }),
    };
  });
  const differing = list.filter(({ differs }) => differs).map(({ values }) => segmentName(values));
  const overallId = data.configs[leader].id;
  const summary =
    differing.length > 0
      ? `Another config is shown to beat ${overallId} in ${differing.length} of ${plural(list.length, "segment")}: ${listOf(differing)}.`
      : `No segment is shown to have a better config than ${overallId}.`;
  return { by, summary, spread: reported.spread, list };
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

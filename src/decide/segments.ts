import { range } from "../core/column.ts";
import { type Dataset, exampleCount, exampleId } from "../core/dataset.ts";
import { InputError } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { most } from "../core/order.ts";
import { segmentText } from "../core/segment-text.ts";
import { onExamples } from "../core/subset.ts";
import { byCodeUnit, formatCount, listOf, plural } from "../core/words.ts";
import { dunnett } from "../stats/distributions.ts";
import { type Estimate, fitAlone, fitSegments } from "../stats/shrinkage.ts";
import { errorOfDifference } from "../stats/standard-errors/covariance.ts";
import { type ConfigTally, tally } from "../stats/tally.ts";
import { sequentialBoundary } from "./comparisons.ts";
import type { Evidence } from "./evidence.ts";
import { netPreference, points } from "./margin.ts";
import type { SegmentResult, Segments } from "./result.ts";
import { examplesLacking, MIN_EXAMPLES } from "./settings.ts";

/** Which segment each example is in. */
export interface Segmentation {
  /** The names of the fields. */
  readonly by: readonly string[];
  /** An example's values of them, from its id. */
  readonly valuesOf: (example: string) => readonly string[];
}

/** A dataset's examples, by segment. */
export interface Partition {
  readonly evidence: Evidence;
  /** The evidence's, with any bias that is being adjusted for as its offset. */
  readonly data: Dataset;
  /** The configs that may be chosen, best first. */
  readonly rivals: readonly number[];
  /** Largest first. */
  readonly segments: readonly {
    readonly values: readonly string[];
    readonly examples: readonly number[];
    /** Those that have runs, and no judgment. */
    readonly unjudged: readonly number[];
  }[];
}

/** What some examples say of one segment, or of all together. */
export interface SegmentEstimate extends Estimate {
  readonly examples: number;
  readonly tallies: readonly ConfigTally[];
}

export interface SegmentEstimates {
  readonly overall: SegmentEstimate;
  readonly spread: number;
  readonly segments: readonly SegmentEstimate[];
}

export function partition(evidence: Evidence, { valuesOf }: Segmentation): Partition {
  const { data, compared, retired } = evidence;
  const rivals = compared[0]?.filter((config) => !retired.has(config)) ?? [];
  if (compared.length !== 1 || rivals.length === 0)
    throw new InputError(
      "cannot-segment",
      "Segments need two or more configs, all compared with each other. Run fit without --segment to see what is missing.",
    );
  const found = new Map<
    string,
    { values: readonly string[]; examples: number[]; unjudged: number[] }
  >();
  for (const example of range(data.runs.start.length - 1)) {
    const values = valuesOf(exampleId(data, example)).map(segmentText);
    const key = JSON.stringify(values);
    const isJudged = example < exampleCount(data);
    if (isJudged && !found.has(key)) found.set(key, { values, examples: [], unjudged: [] });
    found.get(key)?.[isJudged ? "examples" : "unjudged"].push(example);
  }
  const size = data.configs.length;
  const limit =
    size > LIMITS.denseConfigs
      ? 0
      : Math.min(LIMITS.segments, Math.floor(LIMITS.segmentCells / size ** 2));
  if (found.size > limit)
    throw new InputError(
      "too-large",
      `There are ${plural(found.size, "segment")}, and with ${plural(size, "config")} the limit is ${formatCount(limit)}. Use fields with fewer values, or fewer configs.`,
    );
  const segments = [...found].sort(
    ([a, x], [b, y]) => y.examples.length - x.examples.length || byCodeUnit(a, b),
  );
  return {
    evidence,
    data: { ...data, offset: offsetOf(evidence) },
    rivals,
    segments: segments.map(([, segment]) => segment),
  };
}

function offsetOf({
  data: { value, details },
  utilities: {
    bias: { position, length },
  },
}: Evidence): Float64Array | undefined {
  if (!position?.adjusted && !length?.adjusted) return undefined;
  const slots = new Map(
    position?.adjusted ? position.slots.map(({ slot, estimate }) => [slot, estimate]) : [],
  );
  const slope = (length?.adjusted && length.perDoubling?.estimate) || 0;
  const lengths = details.length?.filter((own) => own > 0).sort();
  const typical = lengths?.[lengths.length >> 1] ?? 1;
  return value.map(
    (_, row) =>
      (slots.get(details.position?.[row] ?? 0) ?? 0) +
      slope * Math.log2((details.length?.[row] || typical) / typical),
  );
}

/** @param examples For each segment, those to learn from. Default: all of its own. */
export function estimateSegments(
  { evidence, data, segments: given }: Partition,
  examples: readonly (readonly number[])[] = given.map((segment) => segment.examples),
): SegmentEstimates {
  const { settings, utilities } = evidence;
  const own = examples.map((judged, index) => [...judged, ...given[index].unjudged]);
  const whole = onExamples(data, own.flat());
  const parts = own.map((part) => onExamples(data, part));
  const { overall, spread, segments } = fitSegments(
    whole,
    parts,
    settings,
    utilities,
    utilities.estimate,
  );
  const estimate = ({ utility, covariance }: Estimate, part: Dataset): SegmentEstimate => ({
    ...{ utility, covariance, examples: exampleCount(part) },
    tallies: tally(part, settings).configs,
  });
  return {
    overall: estimate(overall, whole),
    spread,
    segments: segments.map((own, index) => estimate(own, parts[index])),
  };
}

export function segmentName(values: readonly string[]): string {
  return values.map((value) => value || "(blank)").join(", ");
}

/** Each segment's utilities, and whether its own examples show a config to beat the overall leader. */
export function describeSegments(
  split: Partition,
  all: SegmentEstimates,
  by: readonly string[],
  isWithheld: boolean,
): Segments {
  const { evidence, data, rivals } = split;
  const { settings } = evidence;
  const [leader] = rivals;
  const tested = split.segments.filter(({ examples }) => examples.length >= MIN_EXAMPLES).length;
  // The overall leader was chosen on the same data, so every pair of configs is allowed for.
  const level = 1 - (1 - settings.confidence) / (Math.max(1, tested) * rivals.length);
  const z =
    settings.boundary === "fixed"
      ? dunnett(Math.max(1, rivals.length - 1), level)
      : sequentialBoundary(rivals.length, level);
  const list = split.segments.map(({ values, examples }, index): SegmentResult => {
    const { utility, covariance, tallies } = all.segments[index];
    const isKnown = (config: number): boolean => examplesLacking(tallies[config]) === 0;
    const own =
      !isWithheld && examples.length >= MIN_EXAMPLES && isKnown(leader)
        ? fitAlone(onExamples(data, examples), settings, evidence.utilities, utility)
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
        ? `${data.configs[better].id} beats ${leaderId} here, by about ${points(netPreference(utility[better] - utility[leader]))}.`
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
      configs: ranked.map((config) => {
        const { shown, meanCost, medianLatencyMs, errorRate } = tallies[config];
        return {
          id: data.configs[config].id,
          utility: shown > 0 ? utility[config] : null,
          se: shown > 0 ? Math.sqrt(covariance.variance[config]) : null,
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
  return { by, summary, spread: all.spread, list };
}

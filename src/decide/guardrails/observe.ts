// What one config's own runs say of one measurement, with no other config to compare it with.

import { clusterOf } from "../../core/clusters.ts";
import type { Dataset } from "../../core/dataset.ts";
import { AGENT_FAILED, forEachRun, SUCCEEDED, UNMEASURED } from "../../core/runs.ts";
import {
  boundOnMean,
  type MeanBound,
  meanOf,
  type Observations,
} from "../../stats/sample-bounds.ts";
import { scoreScaleOf } from "../../stats/scores/range.ts";
import { directionOf, ownScore } from "../direction.ts";
import type { Measurement } from "../measurements.ts";
import type { AnalysisSettings } from "../settings.ts";

/** The least and the most that a measurement can be. An end that nobody knows is infinite. */
type Ends = readonly [low: number, high: number];

/** Where values have no known end, it takes this many clusters to set any bound. */
const LEAST_TO_GUESS = 10;

/**
 * There, the cluster that has not been seen is taken to lie this many times as far out as the furthest that has.
 * The fewer there are, the less the furthest says. This is calibrated on lognormal costs.
 */
function beyondSeen(clusters: number): number {
  return 2 + 100 / clusters;
}

/** One measurement of every run, in its own units. */
export class Observer {
  readonly ends: Ends;
  /** For each config, its runs that count. The value is NaN where it should be known, and is not. */
  private readonly runs: { example: number; value: number; isDoubted: boolean }[][];
  /** The lowest and the highest value of a metric, over all the configs. */
  private readonly seen: Ends | undefined;
  /** More than the number of any cluster. */
  private readonly clusters: number;

  /** @param data As its source gave it, since a run that failed did fail, however that is read. */
  constructor(
    private readonly data: Dataset,
    settings: Pick<AnalysisSettings, "scoreRange" | "better" | "onError">,
    { kind, name }: Measurement,
  ) {
    const { runs } = data;
    const isScore = kind === "metric" && name === runs.scoreName;
    const values =
      kind === "errorRate"
        ? Float64Array.from(runs.status, (status) => Number(status === AGENT_FAILED))
        : kind !== "metric"
          ? runs[kind]
          : (runs.metrics?.get(name) ?? runs.score?.map((score) => ownScore(runs, score)));
    const { range, isBounded } = isScore
      ? scoreScaleOf(runs, settings.scoreRange)
      : scoreScaleOf({ ...runs, score: values, scoreRange: undefined, turnedIn: undefined });
    const [low, high] = range;
    const isOpen = !isBounded || kind === "cost" || kind === "latencyMs";
    this.ends = isOpen
      ? [low < 0 ? Number.NEGATIVE_INFINITY : 0, Number.POSITIVE_INFINITY]
      : [low, high];
    this.seen = kind === "metric" ? [low, high] : undefined;
    const bottom = directionOf(runs, settings) === "lower" ? high : low;

    this.clusters = (data.cluster?.reduce((a, b) => Math.max(a, b), 0) ?? runs.start.length) + 1;
    this.runs = data.configs.map(() => []);
    forEachRun(runs, (run, example) => {
      const value = values?.[run] ?? Number.NaN;
      const isExplained = Number.isNaN(runs.unexplained?.[run] ?? Number.NaN);
      const isOutage = runs.status[run] === UNMEASURED && isExplained;
      const isDoubted = kind === "metric" && !isExplained && runs.status[run] === SUCCEEDED;
      if (isDoubted && settings.onError === "exclude") return;
      const add = (counted: number): unknown =>
        data.weight?.[example] !== 0 &&
        this.runs[runs.config[run]].push({ example, value: counted, isDoubted });
      if (kind === "metric" && runs.status[run] === AGENT_FAILED) {
        // It has no output for another metric to look at, but it does count against the score.
        if (isScore) add(isExplained ? bottom : Number.NaN);
      } else if (isOutage && (kind === "errorRate" || Number.isNaN(value))) return;
      else if (kind !== "metric" || !Number.isNaN(value) || appliesTo(data, example, values))
        add(value);
    });
  }

  /**
   * A config's runs. Each example weighs the same, unless the data has weights, however often it was run.
   * @param unknownAs What stands in for a value that is unknown. Without it, such runs are left out.
   * @param onlySure Whether to leave out the scores that may stand for a grader's failure.
   */
  of(config: number, unknownAs = Number.NaN, onlySure = false): Observations {
    const kept = (this.runs[config] ?? []).filter(
      ({ value, isDoubted }) =>
        !(onlySure && isDoubted) && (!Number.isNaN(value) || !Number.isNaN(unknownAs)),
    );
    const [value, weight] = [0, 0].map(() => new Float64Array(kept.length));
    const cluster = new Int32Array(kept.length);
    // Each cluster's place among those that are met, counted from 1.
    const numbers = new Int32Array(this.clusters);
    let clusters = 0;
    // The runs are in the order of their examples.
    for (let from = 0, to = 0; from < kept.length; from = to) {
      const { example } = kept[from];
      while (to < kept.length && kept[to].example === example) to++;
      numbers[clusterOf(this.data, example)] ||= ++clusters;
      for (let run = from; run < to; run++) {
        value[run] = Number.isNaN(kept[run].value) ? unknownAs : kept[run].value;
        weight[run] = (this.data.weight?.[example] ?? 1) / (to - from);
        cluster[run] = numbers[clusterOf(this.data, example)] - 1;
      }
    }
    return { value, weight, cluster, clusters };
  }

  hasDoubts(config: number): boolean {
    return this.runs[config].some(({ isDoubted }) => isDoubted);
  }

  unknowns(config: number): number {
    return this.runs[config].filter(({ value }) => Number.isNaN(value)).length;
  }

  /** The highest value that we allow for, or for a negative `side` the lowest. */
  furthest(observed: Observations, side: number): number {
    const end = this.ends[side > 0 ? 1 : 0];
    if (this.ends.every(Number.isFinite) || observed.clusters < LEAST_TO_GUESS) return end;
    const mean = side * meanOf(observed);
    const own = observed.value.reduce((far, value) => Math.max(far, side * value), mean);
    const anyones = side * (this.seen?.[side > 0 ? 1 : 0] ?? side * own);
    return (
      side *
      Math.min(side * end, Math.max(anyones, mean + beyondSeen(observed.clusters) * (own - mean)))
    );
  }

  /** A bound on the mean, at `z` normal deviates above it, or below for a negative z. */
  bound(
    observed: Observations,
    z: number,
    unseen = this.furthest(observed, Math.sign(z)),
  ): MeanBound {
    if (Number.isFinite(unseen)) return boundOnMean(observed, z, unseen);
    return { mean: meanOf(observed), bound: unseen, guard: 0 };
  }
}

/** A metric that gave no run on an example a value does not apply there. One run alone cannot show that. */
function appliesTo({ runs }: Dataset, example: number, values: Float64Array | undefined): boolean {
  const all = values?.subarray(runs.start[example], runs.start[example + 1]) ?? [];
  return all.length < 2 || all.some((value) => !Number.isNaN(value));
}

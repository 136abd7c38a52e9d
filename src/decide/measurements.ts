import { max, mean, median, min, sum } from "simple-statistics";
import { clusterOf } from "../core/clusters.ts";
import { type Dataset, exampleId } from "../core/dataset.ts";
import { withFailuresRead } from "../core/failures.ts";
import { getOrInsert } from "../core/maps.ts";
import { AGENT_FAILED, forEachRun, type Runs } from "../core/runs.ts";
import { pairedLead } from "../stats/paired.ts";
import { scoreScaleOf } from "../stats/scores/range.ts";
import { rankShift } from "../stats/unpaired.ts";
import { type Direction, directionOf, isGoodThing, signOf } from "./direction.ts";
import { type AnalysisSettings, MIN_EXAMPLES } from "./settings.ts";

/** Something measured of each run. `name` is a metric's, or else the same as `kind`. */
export interface Measurement {
  readonly kind: "metric" | "cost" | "latencyMs" | "errorRate";
  readonly name: string;
  /** Set for a metric whose every value is 0 or 1, so that its mean is a share of the runs. */
  readonly isRate?: true;
}

/** How a measurement moved, over the examples on which both sides have it. Latency is a median, and the rest are means. */
export interface Change extends Measurement {
  readonly baseline: number;
  readonly candidate: number;
  readonly examples: number;
  /** The examples on which it got better, and worse. Both are 0 between samples of production, and for a metric whose direction is unknown. */
  readonly improved: number;
  readonly regressed: number;
  /** Null where the change is within noise, or too small to matter. `changed` is for a metric whose direction is unknown. */
  readonly shown: "better" | "worse" | "changed" | null;
}

/** One config's values of one measurement, by example. */
export type Series = ReadonlyMap<string, readonly number[]>;

export const ERROR_RATE: Measurement = { kind: "errorRate", name: "errorRate" };

export function metricNames({ metrics, score, scoreName }: Runs): string[] {
  return [...new Set([...(metrics?.keys() ?? []), ...(score ? [scoreName] : [])])];
}

export function metricIn({ metrics, score }: Runs, name: string): Measurement {
  const values = metrics?.get(name) ?? score;
  const isRate = values?.every((value) => value === 0 || value === 1 || Number.isNaN(value));
  return { kind: "metric", name, ...(isRate && { isRate }) };
}

type Settings = Pick<AnalysisSettings, "better" | "scoreRange" | "onError">;

/** The table of runs, read one config and one measurement at a time. */
export class Measurements {
  readonly list: readonly Measurement[];
  /** The name of what `scores` gives. */
  readonly scoreName: string;
  private readonly data: Dataset;
  /** Each config's runs, with the id of each one's example. */
  private readonly runsOf = new Map<string, [run: number, example: string][]>();

  private readonly numbers = new Map<string, number>();

  constructor(
    data: Dataset,
    private readonly settings: Settings = {},
  ) {
    const { config, scoreName } = data.runs;
    this.data = data;
    this.scoreName = scoreName;
    this.list = Measurements.listFor(data.runs);
    for (const { id } of data.configs) this.runsOf.set(id, []);
    forEachRun(data.runs, (run, example) => {
      const id = exampleId(data, example);
      this.runsOf.get(data.configs[config[run]].id)?.push([run, id]);
      this.numbers.set(id, example);
    });
  }

  static listFor(runs: Runs): Measurement[] {
    return [
      ...metricNames(runs).map((name) => metricIn(runs, name)),
      ...(["cost", "latencyMs"] as const).map((kind) => ({ kind, name: kind })),
      ERROR_RATE,
    ];
  }

  directionOf({ kind, name }: Measurement): Direction | undefined {
    if (kind !== "metric") return "lower";
    if (name === this.scoreName) return directionOf(this.data.runs, this.settings);
    return this.data.runs.directions?.get(name) ?? (isGoodThing(name) ? "higher" : undefined);
  }

  /** The cluster that an example is in, and its weight. */
  placeOf(id: string): { cluster: number; weight: number } {
    const example = this.numbers.get(id) ?? -1;
    return { cluster: clusterOf(this.data, example), weight: this.data.weight?.[example] ?? 1 };
  }

  of(config: string, { kind, name }: Measurement): Series {
    const { runs } = this.data;
    if (kind === "errorRate")
      return this.series(config, (run) => Number(runs.status[run] === AGENT_FAILED));
    const values = kind === "metric" ? (runs.metrics?.get(name) ?? runs.score) : runs[kind];
    if (kind !== "metric" || name !== this.scoreName || this.settings.onError !== "worst")
      return this.series(config, (run) => values?.[run]);
    const { status } = withFailuresRead(this.data, () => true).runs;
    const [low, high] = scoreScaleOf(runs, this.settings.scoreRange).range;
    const worst = directionOf(runs, this.settings) === "lower" ? high : low;
    return this.series(
      config,
      (run) => values && (status[run] === AGENT_FAILED ? worst : values[run]),
    );
  }

  /** Of the metric that judges, or else the first. */
  scores(config: string): Series {
    return this.series(config, (run) => this.data.runs.score?.[run]);
  }

  private series(config: string, measure: (run: number) => number | undefined): Series {
    const series = new Map<string, number[]>();
    for (const [run, example] of this.runsOf.get(config) ?? []) {
      const value = measure(run) ?? Number.NaN;
      if (Number.isFinite(value)) series.set(example, [...(series.get(example) ?? []), value]);
    }
    return series;
  }
}

/** A whole machine or provider can be a little slower or costlier on one day, on every example alike. */
export const LEAST_CHANGE = { metric: 0, errorRate: 0, cost: 0.1, latencyMs: 0.25 };
const LEAST_LATENCY_MS = 50;

/**
 * @param z How sure to be of a direction before calling it shown.
 * @param source Where `after` comes from.
 */
export function changeIn(
  measurement: Measurement,
  before: Series,
  after: Series,
  z: number,
  source: Measurements,
): Change[] {
  const pairs = [...before].flatMap(([example, values]) => {
    const others = after.get(example);
    if (!others) return [];
    const [old, now] = [mean([...values]), mean([...others])];
    const rise = Math.abs(now - old) <= 1e-9 * Math.abs(old) ? 0 : Math.sign(now - old);
    const all = [...values, ...others];
    return [{ old, now, rise, spread: max(all) - min(all), ...source.placeOf(example) }];
  });
  // Costs and times have long tails, so only their order counts. For the rest it is the mean that matters.
  const isByOrder = measurement.kind === "cost" || measurement.kind === "latencyMs";
  const widest = pairs.reduce((most, { spread }) => Math.max(most, spread), 0);
  const weight = sum(pairs.map((pair) => pair.weight));
  if (weight === 0) return [];
  const clusters = new Map<number, { rise: number; weight: number }>();
  for (const pair of pairs) {
    const cluster = getOrInsert(clusters, pair.cluster, () => ({ rise: 0, weight: 0 }));
    const size = isByOrder || pair.rise === 0 ? 1 : Math.abs(pair.now - pair.old) / widest;
    cluster.rise += pair.weight * pair.rise * size;
    cluster.weight += pair.weight;
  }
  const heaviest = [...clusters.values()].reduce((most, each) => Math.max(most, each.weight), 0);
  // As in the sign test, a tie says nothing of the direction.
  const { bound } = pairedLead([...clusters.values()].flatMap(({ rise }) => rise / heaviest || []));
  const levels = (["old", "now"] as const).map((side) =>
    measurement.kind === "latencyMs"
      ? median(pairs.map((pair) => pair[side]))
      : sum(pairs.map((pair) => pair.weight * pair[side])) / weight,
  );
  const better = source.directionOf(measurement);
  const count = (gain: number): number =>
    better ? pairs.filter(({ rise }) => signOf(better) * rise === gain).length : 0;
  const beyondNoise = bound(-z) > 0 ? 1 : bound(z) < 0 ? -1 : 0;
  return [
    {
      ...described(measurement, levels, beyondNoise, better),
      examples: pairs.length,
      improved: count(1),
      regressed: count(-1),
    },
  ];
}

/** The same for two samples of different requests, where nothing can be paired. */
export function shiftIn(
  measurement: Measurement,
  before: Series,
  after: Series,
  z: number,
  source: Measurements,
): Change[] {
  const [old, now] = [before, after].map((series) => [...series.values()].flat());
  if (Math.min(old.length, now.length) < MIN_EXAMPLES) return [];
  const shift = rankShift(old, now);
  const levels = [old, now].map((values) =>
    (measurement.kind === "latencyMs" ? median : mean)(values),
  );
  return [
    {
      ...described(
        measurement,
        levels,
        Math.abs(shift) > z ? Math.sign(shift) : 0,
        source.directionOf(measurement),
      ),
      examples: now.length,
      improved: 0,
      regressed: 0,
    },
  ];
}

/** From one config to another: example by example or, where few of their examples are the same, as two samples. */
export function changeBetween(
  source: Measurements,
  measurement: Measurement,
  ids: readonly [from: string, to: string],
  z: number,
): Change | undefined {
  const [before, after] = ids.map((id) => source.of(id, measurement));
  const paired = changeIn(measurement, before, after, z, source).at(0);
  if (2 * (paired?.examples ?? 0) >= Math.min(before.size, after.size)) return paired;
  const [old, now] = [before, after].map((series) => {
    const clusters = new Map<string, number[]>();
    for (const [example, values] of series)
      getOrInsert(clusters, String(source.placeOf(example).cluster), () => []).push(...values);
    return new Map([...clusters].map(([cluster, values]) => [cluster, [mean(values)]]));
  });
  return shiftIn(measurement, old, now, z, source).at(0) ?? paired;
}

/** @param beyondNoise 1 if it is shown to have risen, -1 if to have fallen, and 0 otherwise. */
function described(
  measurement: Measurement,
  [baseline, candidate]: readonly number[],
  beyondNoise: number,
  better: Direction | undefined,
): Omit<Change, "examples" | "improved" | "regressed"> {
  const { kind } = measurement;
  const least = Math.max(
    LEAST_CHANGE[kind] * Math.abs(baseline),
    kind === "latencyMs" ? LEAST_LATENCY_MS : 0,
  );
  const matters = beyondNoise * (candidate - baseline) > least;
  const how = better && (signOf(better) * beyondNoise > 0 ? "better" : "worse");
  return { ...measurement, baseline, candidate, shown: matters ? (how ?? "changed") : null };
}

import { mean, median } from "simple-statistics";
import { type Dataset, exampleCount } from "../core/dataset.ts";
import { fineDuration, formatScore, money, percent } from "../core/words.ts";
import { pairedLead } from "../stats/paired.ts";
import { rankShift } from "../stats/unpaired.ts";
import { MIN_EXAMPLES } from "./settings.ts";

/** Something measured of each run. `name` is a metric's, or else the same as `kind`. */
export interface Measurement {
  readonly kind: "metric" | "cost" | "latencyMs" | "errorRate";
  readonly name: string;
}

/** How a figure moved, over the examples on which both sides have it. Latency is a median, and the rest are means. */
export interface Change extends Measurement {
  readonly baseline: number;
  readonly candidate: number;
  readonly examples: number;
  /** The examples on which it got better, and worse. Both are 0 between samples of production. */
  readonly improved: number;
  readonly regressed: number;
  /** Null where the change is within noise, or too small to matter. */
  readonly shown: "better" | "worse" | null;
}

interface Run {
  readonly failed: boolean;
  readonly cost?: number | null;
  readonly latencyMs?: number | null;
  readonly scores: readonly (number | null | undefined)[];
}

/** One config's values of one figure, by example. */
export type Series = ReadonlyMap<string, readonly number[]>;

/** Each config's figures on each example. */
export class Measurements {
  readonly list: readonly Measurement[];
  private readonly series = new Map<string, Map<string, number[]>[]>();

  constructor(metrics: readonly string[]) {
    this.list = [
      ...metrics.map((name) => ({ kind: "metric", name }) as const),
      ...(["cost", "latencyMs", "errorRate"] as const).map((kind) => ({ kind, name: kind })),
    ];
  }

  add(config: string, example: string, { scores, cost, latencyMs, failed }: Run): void {
    const own = this.series.get(config) ?? this.list.map(() => new Map<string, number[]>());
    this.series.set(config, own);
    for (const [index, value] of [...scores, cost, latencyMs, Number(failed)].entries())
      if (Number.isFinite(value))
        own[index].set(example, [...(own[index].get(example) ?? []), Number(value)]);
  }

  /** Each metric's mean over a config's runs. */
  metricMeans(config: string): Record<string, number | null> {
    const metrics = this.list.filter(({ kind }) => kind === "metric");
    return Object.fromEntries(
      metrics.map((measurement) => {
        const values = [...this.of(config, measurement).values()].flat();
        return [measurement.name, values.length > 0 ? mean(values) : null];
      }),
    );
  }

  of(config: string, { kind, name }: Measurement): Series {
    const index = this.list.findIndex(
      (measurement) => measurement.kind === kind && measurement.name === name,
    );
    return this.series.get(config)?.[index] ?? new Map();
  }
}

export function figuresOf(data: Dataset, configs: readonly string[]): Measurements {
  const figures = new Measurements(["score"]);
  const { exampleStart, setStart, value, details } = data;
  const scores = data.outcome === "score" ? value : details.score;
  for (let example = 0; example < exampleCount(data); example++) {
    for (
      let row = setStart[exampleStart[example]];
      row < setStart[exampleStart[example + 1]];
      row++
    ) {
      const { id } = data.configs[data.config[row]];
      if (!configs.includes(id)) continue;
      figures.add(id, exampleId(data, example), {
        failed: Number.isNaN(value[row]),
        cost: details.cost?.[row],
        latencyMs: details.latencyMs?.[row],
        scores: [scores?.[row]],
      });
    }
  }
  return figures;
}

/** An example with no name of its own is known by its number. */
export function exampleId({ exampleIds }: Dataset, example: number): string {
  return exampleIds?.[example] ?? `#${example + 1}`;
}

/** A whole machine or provider can be a little slower or dearer on one day, on every example alike. */
const LEAST_CHANGE = { metric: 0, errorRate: 0, cost: 0.1, latencyMs: 0.25 };
const LEAST_LATENCY_MS = 50;

/** @param z How sure to be of a direction before calling it shown. */
export function changeIn(
  measurement: Measurement,
  before: Series,
  after: Series,
  z: number,
): Change[] {
  const pairs = [...before].flatMap(([example, values]) => {
    const others = after.get(example);
    return others ? [[mean([...values]), mean([...others])]] : [];
  });
  if (pairs.length === 0) return [];
  const direction = directionOf(measurement);
  const signs = pairs.map(([old, now]) =>
    Math.abs(now - old) <= 1e-9 * Math.abs(old) ? 0 : direction * Math.sign(now - old),
  );
  const { bound } = pairedLead(signs);
  const [old, now] = [0, 1].map((side) => pairs.map((pair) => pair[side]));
  const count = (wanted: number): number => signs.filter((sign) => sign === wanted).length;
  const beyondNoise = bound(-z) > 0 ? 1 : bound(z) < 0 ? -1 : 0;
  return [
    {
      ...levelsOf(measurement, old, now, beyondNoise),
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
): Change[] {
  const [old, now] = [before, after].map((series) => [...series.values()].flat());
  if (Math.min(old.length, now.length) < MIN_EXAMPLES) return [];
  const shift = directionOf(measurement) * rankShift(old, now);
  return [
    {
      ...levelsOf(measurement, old, now, Math.abs(shift) > z ? Math.sign(shift) : 0),
      examples: now.length,
      improved: 0,
      regressed: 0,
    },
  ];
}

function directionOf({ kind }: Measurement): number {
  return kind === "metric" ? 1 : -1;
}

/** @param beyondNoise 1 if it is shown to have got better, -1 if worse, and 0 otherwise. */
function levelsOf(
  measurement: Measurement,
  old: number[],
  now: number[],
  beyondNoise: number,
): Omit<Change, "examples" | "improved" | "regressed"> {
  const { kind } = measurement;
  const [baseline, candidate] = [old, now].map((values) =>
    (kind === "latencyMs" ? median : mean)(values),
  );
  const least = Math.max(
    LEAST_CHANGE[kind] * Math.abs(baseline),
    kind === "latencyMs" ? LEAST_LATENCY_MS : 0,
  );
  const matters = beyondNoise * directionOf(measurement) * (candidate - baseline) > least;
  return {
    ...measurement,
    baseline,
    candidate,
    shown: matters ? (beyondNoise > 0 ? "better" : "worse") : null,
  };
}

const KINDS = {
  metric: { title: "", format: formatScore },
  cost: { title: "mean cost", format: money },
  latencyMs: { title: "median latency", format: fineDuration },
  errorRate: { title: "failed runs", format: percent },
};

export function measurementTitle({ kind, name }: Measurement): string {
  return KINDS[kind].title || name;
}

export function formatMeasurement({ kind }: Measurement, value: number): string {
  return KINDS[kind].format(value);
}

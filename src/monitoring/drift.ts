import { mean } from "simple-statistics";
import type { Warning } from "../core/errors.ts";
import { plural } from "../core/words.ts";
import { changeIn, type Measurement, Measurements, shiftIn } from "../decide/measurements.ts";
import { gatherSweep } from "../results/gather.ts";
import { sweepsIn } from "../results/pool.ts";
import type { Sweep } from "../results/sweep.ts";
import { oneSidedZ } from "../stats/distributions.ts";
import { driftsIn, type Point } from "./course.ts";
import {
  type Drift,
  driftWarning,
  type HistoryEntry,
  type HistoryWarning,
} from "./history-entry.ts";

export interface Measured {
  readonly sweep: Sweep;
  readonly measurements: Measurements;
}

/** The chance of warning of drift in a label where nothing changed. */
export const FALSE_ALARMS = 0.05;
/** A pooled report names only the latest so many. */
const MOST_DRIFTS = 4;

/** Follows a design's labels, oldest first, and flags each drift once. */
export class DriftWatch {
  private readonly seen: (Measured & { flags: readonly HistoryWarning[] })[] = [];
  /** Slow drift shows only against the start: for each config and measurement, the first label, or that of its last drift. */
  private readonly starts = new Map<string, Measured>();

  constructor(
    /** By example, where that is unchanged too. Otherwise two labels are two samples. */
    private readonly isPaired: boolean,
  ) {}

  /** Tests each measurement whose metric is as it was, with Bonferroni's correction over all the tests. */
  next(now: Measured): Pick<HistoryEntry, "flags" | "notCompared"> {
    const { seen, starts, isPaired } = this;
    const previous = seen.at(-1);
    const shared = new Map<Measured, Set<string>>();
    const unchanged = (before: Measured): Set<string> => {
      shared.set(before, shared.get(before) ?? sharedExamples(before, now));
      return shared.get(before) ?? new Set();
    };
    const series = now.sweep.design.configs
      .filter(({ live }) => live)
      .flatMap(({ id: config }) =>
        now.measurements.list.map((measurement) => {
          const key = keyOf(config, measurement);
          const earlier = [...new Set([previous ?? [], starts.get(key) ?? []].flat())]
            .filter((before) => metricOf(before, measurement) === metricOf(now, measurement))
            .map((before) => ({
              since: before.sweep.label,
              old: new Map(
                [...before.measurements.of(config, measurement)].filter(
                  ([id]) => !isPaired || unchanged(before).has(id),
                ),
              ),
            }));
          return { key, config, measurement, earlier: earlier.filter(({ old }) => old.size > 0) };
        }),
      );
    const z = oneSidedZ(
      1 - FALSE_ALARMS / (2 * Math.max(1, series.flatMap(({ earlier }) => earlier).length)),
    );
    const compare = isPaired ? changeIn : shiftIn;
    const flags = series.flatMap(({ key, config, measurement, earlier }) => {
      const values = now.measurements.of(config, measurement);
      const found = earlier.flatMap(({ since, old }) =>
        compare(measurement, old, values, z, now.measurements).flatMap((change) =>
          driftWarning(since, config, change),
        ),
      );
      if (found.length > 0 || earlier.length === 0) starts.set(key, now);
      return found.slice(0, 1);
    });
    seen.push({ ...now, flags });
    if (!previous) return { flags };

    const [count, since] = [unchanged(previous).size, previous.sweep.label];
    const measured = now.measurements.list.filter((measurement) =>
      series.some(({ config }) => now.measurements.of(config, measurement).size > 0),
    );
    const whyNotCompared = (measurement: Measurement): string | undefined => {
      if (metricOf(previous, measurement) !== metricOf(now, measurement))
        return `the metric is not as it was in ${since}`;
      if (isPaired && 2 * count < now.sweep.design.examples.length)
        return `it shares ${count === 0 ? "no examples" : `only ${plural(count, "example")}`} with ${since}`;
      const isTested = series.some(
        (one) => one.measurement === measurement && one.earlier.length > 0,
      );
      return isTested ? undefined : `no config has ${measurement.name} in ${since} too`;
    };
    const notCompared = measured.flatMap((measurement) => {
      const reason = whyNotCompared(measurement);
      return reason ? [{ name: measurement.name, reason }] : [];
    });
    return { flags, notCompared };
  }

  /** What the flags so far amount to. */
  drifts(): Drift[] {
    const flagged = new Map(
      this.seen
        .flatMap(({ flags }) => flags)
        .flatMap(({ config = "", change }) =>
          change ? [[keyOf(config, change), { config, change }] as const] : [],
        ),
    );
    return [...flagged.values()].flatMap(({ config, change }) =>
      this.comparable(config, change).flatMap((points) => {
        const measured = this.seen.filter(({ sweep }) =>
          points.some((p) => p.label === sweep.label),
        );
        const { measurements } = measured[measured.length - 1];
        const { kind, name } = change;
        const isRate = measured.every((each) => measurementIn(each, change)?.isRate);
        const isCurrent = measured.at(-1) === this.seen.at(-1);
        const better = measurements.directionOf(change);
        const series = { config, kind, name, ...(isRate && { isRate }), better, isCurrent, points };
        return driftsIn(series, this.isPaired);
      }),
    );
  }

  /** A config's values of a measurement, in runs of labels that have the same metric and share examples. */
  private comparable(config: string, measurement: Measurement): Point[][] {
    const runs: { metric: string | undefined; points: Point[] }[] = [];
    for (const each of this.seen) {
      if (!measurementIn(each, measurement)) continue;
      const versions = versionsIn(each);
      const values = new Map(
        [...each.measurements.of(config, measurement)].map(([id, repeats]) => [
          `${id} ${versions.get(id)}`,
          mean([...repeats]),
        ]),
      );
      if (values.size === 0) continue;
      const { change } =
        each.flags.find(
          (flag) => flag.change && keyOf(flag.config, flag.change) === keyOf(config, measurement),
        ) ?? {};
      const flag = change ? Math.sign(change.candidate - change.baseline) : 0;
      const point = { label: each.sweep.label, values, flag };
      const [run, metric] = [runs.at(-1), metricOf(each, measurement)];
      const shares = (other: Point): boolean =>
        [...values.keys()].some((id) => other.values.has(id));
      if (run && run.metric === metric && (!this.isPaired || run.points.some(shares)))
        run.points.push(point);
      else runs.push({ metric, points: [point] });
    }
    return runs.map(({ points }) => points);
  }
}

function keyOf(config: string | undefined, { kind, name }: Measurement): string {
  return JSON.stringify([config, kind, name]);
}

function measurementIn({ measurements }: Measured, { kind, name }: Measurement) {
  return measurements.list.find((own) => own.kind === kind && own.name === name);
}

/** Says so if a config's metrics, cost, latency or errors have moved within the labels that are pooled. */
export function aboutDrift(pooled: Sweep): Warning[] {
  const [parts, watch] = [sweepsIn(pooled), new DriftWatch(true)];
  if (parts.length < 2) return [];
  const drifts = parts.flatMap((sweep) => {
    const measurements = new Measurements(gatherSweep(sweep).data, sweep.design.analysis);
    return watch
      .next({ sweep, measurements })
      .flags.map(({ message }) => `In ${sweep.label}, ${message}`);
  });
  const rest = drifts.length > MOST_DRIFTS ? " bestworst history lists the earlier ones." : "";
  const message = `The figures here are averages over the pooled labels, and some have moved. ${drifts.slice(-MOST_DRIFTS).join(" ")}${rest}`;
  return drifts.length > 0 ? [{ code: "drift", message }] : [];
}

function metricOf({ sweep }: Measured, { kind, name }: Measurement): string | undefined {
  return kind === "metric"
    ? sweep.design.metrics.find((metric) => metric.name === name)?.fingerprint
    : kind;
}

/** What each example was in a label, by its id. */
function versionsIn({ sweep }: Measured): Map<string, string> {
  return new Map(
    sweep.design.examples.map((row) => [row.id, row.inputFingerprint + row.expectedFingerprint]),
  );
}

function sharedExamples(...labels: readonly Measured[]): Set<string> {
  const [before, now] = labels.map(versionsIn);
  return new Set(
    [...now].flatMap(([id, fingerprint]) => (before.get(id) === fingerprint ? [id] : [])),
  );
}

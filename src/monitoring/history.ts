import type { Dataset } from "../core/dataset.ts";
import { Measurements } from "../decide/measurements.ts";
import type { Result } from "../decide/result.ts";
import { publish } from "../report/publish.ts";
import { analyseSweep } from "../results/analyse.ts";
import { gatherSweep } from "../results/gather.ts";
import { Sweep } from "../results/sweep.ts";
import { metricMeans, tallyRuns } from "../stats/tally.ts";
import type { LabelRecord } from "../store/label.ts";
import type { Store } from "../store/store.ts";
import { DriftWatch, type Measured } from "./drift.ts";
import type { HistoryEntry, HistoryWarning } from "./history-entry.ts";

interface Past extends Measured {
  readonly result: Result;
}

const RECENT = 12;
const DEFAULT_LAST = 30;

export function briefly(sweep: Sweep): Readonly<{ result: Result; data: Dataset }> {
  const { analysis, data } = analyseSweep(sweep, {}, { interactions: 0, prior: 2 });
  return { result: publish(analysis), data };
}

function measurementsIn({ design }: Sweep, data: Dataset): Measurements {
  return new Measurements(data, design.analysis);
}

function ratesIn({ list }: Measurements): string[] {
  return list.flatMap(({ name, isRate }) => (isRate ? name : []));
}

/** A config that leads only on unfit evidence is no winner. */
function leaderIn({ decision }: Result): string | null {
  return decision.withheld && !decision.recommend ? null : decision.leader;
}

/** The history up to a label; none if it is the first. */
export function recentSweeps(store: Store, label: string): HistoryEntry[] {
  const records = store.all("sweep");
  const upTo = records.slice(0, records.findIndex(({ row }) => row.label === label) + 1);
  return upTo.length > 1 ? newest(upTo, RECENT, true, sweepHistory) : [];
}

/** The newest sweeps and then the newest monitors, each oldest first. */
export function historyOf(store: Store, last = DEFAULT_LAST, analyse = briefly): HistoryEntry[] {
  return [
    ...newest(store.all("sweep"), last, true, (records, watch) =>
      sweepHistory(records, watch, analyse),
    ),
    ...newest(store.all("monitor"), last, false, monitorHistory),
  ];
}

function newest(
  records: readonly LabelRecord[],
  count: number,
  isPaired: boolean,
  read: typeof sweepHistory,
): HistoryEntry[] {
  const [earlier, watch] = [records.length - count, new DriftWatch(isPaired)];
  return read(records.slice(-count), watch).map((entry, index, all) => ({
    ...entry,
    ...(index === 0 && earlier > 0 && { earlier }),
    ...(index === all.length - 1 && { drifts: watch.drifts() }),
  }));
}

/** A design's sweeps, oldest first, each with how it differs from those before. */
function sweepHistory(
  records: readonly LabelRecord[],
  watch: DriftWatch,
  analyse = briefly,
): HistoryEntry[] {
  let previous: Past | undefined;
  return records.map((record) => {
    const { row } = record;
    const sweep = new Sweep(record);
    const analysed = analyse(sweep);
    const { decision, configs, fit, spend } = analysed.result;
    const now = {
      sweep,
      result: analysed.result,
      measurements: measurementsIn(sweep, analysed.data),
    };
    const drift = watch.next(now);
    const flags = [...(previous ? changesOf(previous, now) : []), ...drift.flags];
    previous = now;
    return {
      kind: "sweep",
      label: row.label,
      startedAt: new Date(row.createdAt).toISOString(),
      stopped: analysed.result.sweep?.stopped ?? row.stopped,
      examples: fit.examples,
      decision: {
        summary: decision.summary,
        deploy: decision.deploy,
        leader: leaderIn(analysed.result),
      },
      configs: configs.map(listed),
      rates: ratesIn(now.measurements),
      cost: spend?.cost ?? null,
      ...drift,
      flags,
    };
  });
}

function* changesOf(before: Past, now: Past): Generator<HistoryWarning> {
  const since = before.sweep.label;
  const [old, winner] = [before, now].map(
    ({ result }) => result.decision.deploy ?? leaderIn(result),
  );
  if (old !== null && winner !== null && old !== winner) {
    const verdict = now.result.configs.find(({ id }) => id === old)?.verdict ?? null;
    const fate =
      verdict === "prune"
        ? "is now proven to be behind it"
        : verdict === null
          ? "is no longer in the running"
          : "is not shown to be worse, so this may be noise";
    yield {
      code: "winner-changed",
      since,
      message: `The config in front is now ${winner}. ${old} ${fate}.`,
    };
  }
  if (before.result.sweep?.fingerprints.judge !== now.result.sweep?.fingerprints.judge)
    yield {
      code: "judge-changed",
      since,
      message: "The judge changed, so verdicts before and after answer different questions.",
    };
}

/** A design's monitors, oldest first. */
export function monitorHistory(
  records: readonly LabelRecord[],
  watch = new DriftWatch(false),
): HistoryEntry[] {
  return records.map((record) => {
    const { row } = record;
    const sweep = new Sweep(record);
    const { data } = gatherSweep(sweep);
    const measurements = measurementsIn(sweep, data);
    const drift = watch.next({ sweep, measurements });
    const metrics = metricMeans(data);
    const configs = tallyRuns(data)
      .map((tally, i) => ({
        ...tally,
        id: data.configs[i].id,
        verdict: null,
        metrics: metrics?.[i],
      }))
      .sort((a, b) => b.runs - a.runs);
    return {
      kind: "monitor",
      label: row.label,
      startedAt: new Date(row.createdAt).toISOString(),
      stopped: row.stopped,
      examples: sweep.plan.length,
      decision: null,
      ...drift,
      configs: configs.map(listed),
      rates: ratesIn(measurements),
      cost: record.ledger.spend().cost,
    } as const;
  });
}

type Listed = HistoryEntry["configs"][number];

function listed(config: Omit<Listed, "metrics"> & Partial<Listed>): Listed {
  const { id, verdict, metrics = {}, meanCost, medianLatencyMs, errorRate } = config;
  return { id, verdict, metrics, meanCost, medianLatencyMs, errorRate };
}

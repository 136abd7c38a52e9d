import { mean, median } from "simple-statistics";
import type { Result } from "../decide/result.ts";
import { analyseSweep } from "../results/analyse.ts";
import { figuresOfSweep } from "../results/gather.ts";
import { SweepView } from "../results/sweep.ts";
import type { Database } from "../store/database.ts";
import { Ledger } from "../store/ledger.ts";
import { Results } from "../store/results.ts";
import { type SweepRow, Sweeps } from "../store/sweeps.ts";
import { loadSweep } from "../sweep/stage.ts";
import { driftOf, type Measured } from "./drift.ts";
import type { HistoryEntry, HistoryWarning } from "./history-entry.ts";

interface Past extends Measured {
  readonly result: Result;
}

const RECENT = 12;

/** The history up to a label; none if it is the first. */
export function recentSweeps(db: Database, name: string, label: string): HistoryEntry[] {
  const rows = new Sweeps(db).all(name);
  const upTo = rows.slice(0, rows.findIndex((row) => row.label === label) + 1);
  return upTo.length > 1 ? sweepHistory(db, upTo.slice(-RECENT)) : [];
}

/** A design's sweeps, oldest first, each with how it differs from those before. */
export function sweepHistory(db: Database, rows: readonly SweepRow[]): HistoryEntry[] {
  let [first, previous]: (Past | undefined)[] = [];
  return rows.map((row) => {
    const sweep = loadSweep(db, row);
    const analysed = analyseSweep(db, sweep, row.stopped, {}, { interactions: 0, prior: 2 });
    const { decision, configs, fit, spend } = analysed.result;
    const now = { sweep, result: analysed.result, figures: figuresOfSweep(analysed) };
    // Slow drift shows only against the start.
    const flags =
      previous && first
        ? [...changesOf(previous, now), ...driftOf(new Set([previous, first]), now, true)]
        : [];
    first ??= now;
    previous = now;
    return {
      kind: "sweep",
      label: row.label,
      startedAt: new Date(row.createdAt).toISOString(),
      stopped: analysed.result.sweep?.stopped ?? row.stopped,
      examples: fit.examples,
      decision: { summary: decision.summary, deploy: decision.deploy, leader: decision.leader },
      configs: configs.map(
        ({ id, verdict, metrics = {}, meanCost, medianLatencyMs, errorRate }) => ({
          id,
          verdict,
          metrics,
          meanCost,
          medianLatencyMs,
          errorRate,
        }),
      ),
      cost: spend?.cost ?? null,
      flags,
    };
  });
}

function* changesOf(before: Past, now: Past): Generator<HistoryWarning> {
  const since = before.sweep.label;
  const [old, winner] = [before, now].map(
    ({ result: { decision } }) => decision.deploy ?? decision.leader,
  );
  if (old !== null && winner !== null && old !== winner) {
    const verdict = now.result.configs.find(({ id }) => id === old)?.verdict ?? null;
    const fate =
      verdict === "prune"
        ? "is now pruned"
        : verdict === null
          ? "is no longer in the running"
          : "is not shown to be worse, so this may be noise";
    yield {
      code: "winner-changed",
      since,
      message: `The winner is now ${winner}. ${old} ${fate}.`,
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
export function monitorHistory(db: Database, rows: readonly SweepRow[]): HistoryEntry[] {
  let [first, previous]: (Measured | undefined)[] = [];
  return rows.map((row) => {
    const sweep = loadSweep(db, row);
    const view = new SweepView(sweep, row.label, new Results(db, row.id));
    const now = { sweep, figures: figuresOfSweep({ view, sets: sweep.plan }) };
    const flags = previous && first ? driftOf(new Set([previous, first]), now, false) : [];
    first ??= now;
    previous = now;
    const configs = sweep.design.configs.map(({ id }) => {
      const [costs, latencies, errors] = (["cost", "latencyMs", "errorRate"] as const).map((kind) =>
        [...now.figures.of(id, { kind, name: kind }).values()].flat(),
      );
      const config = {
        id,
        verdict: null,
        metrics: now.figures.metricMeans(id),
        meanCost: costs.length > 0 ? mean(costs) : null,
        medianLatencyMs: latencies.length > 0 ? median(latencies) : null,
        errorRate: errors.length > 0 ? mean(errors) : null,
      };
      return { config, traces: errors.length };
    });
    return {
      ...{ kind: "monitor", label: row.label, startedAt: new Date(row.createdAt).toISOString() },
      ...{ stopped: row.stopped, examples: sweep.plan.length, decision: null, flags },
      configs: configs.sort((a, b) => b.traces - a.traces).map(({ config }) => config),
      cost: new Ledger(db, row.id).spend().cost,
    } as const;
  });
}

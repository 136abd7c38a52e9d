import { changeIn, type Figure, type Figures, type Series } from "../decide/figures.ts";
import { driftFlag, type Flag, type HistoryEntry } from "../decide/history-entry.ts";
import type { Result } from "../decide/result.ts";
import { oneSidedZ } from "../stats/distributions.ts";
import type { Database } from "../store/database.ts";
import { type SweepRow, Sweeps } from "../store/sweeps.ts";
import { analyseSweep } from "./analyse-sweep.ts";
import { figuresOfSweep } from "./gather.ts";
import { loadSweep, type SweepState } from "./stage.ts";

interface Past {
  readonly sweep: SweepState;
  readonly result: Result;
  readonly figures: Figures;
}

/** The chance of flagging drift in a label where nothing changed. */
const FALSE_ALARMS = 0.05;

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
        ? [...changesOf(previous, now), ...driftOf(new Set([previous, first]), now)]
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

function* changesOf(before: Past, now: Past): Generator<Flag> {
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

/** Paired by example, where the example and the metric are as they were. Bonferroni's correction covers all the tests. */
function driftOf(earlier: ReadonlySet<Past>, now: Past): Flag[] {
  const printsOf = ({ sweep }: Past): Map<string, string> =>
    new Map(sweep.examples.map((row) => [row.id, row.inputPrint + row.expectedPrint]));
  const metricOf = ({ sweep }: Past, { kind, name }: Figure): string | undefined =>
    kind === "metric"
      ? sweep.design.metrics.find((metric) => metric.name === name)?.fingerprint
      : kind;
  const present = printsOf(now);
  const tests = [...earlier].flatMap((before) => {
    const prints = printsOf(before);
    const unchanged = (series: Series): Series =>
      new Map([...series].filter(([id]) => prints.get(id) === present.get(id)));
    return now.result.configs.flatMap(({ id: config }) =>
      now.figures.list
        .filter((figure) => metricOf(before, figure) === metricOf(now, figure))
        .map((figure) => ({
          since: before.sweep.label,
          config,
          figure,
          old: unchanged(before.figures.of(config, figure)),
        }))
        .filter(({ old }) => old.size > 0),
    );
  });
  const z = oneSidedZ(1 - FALSE_ALARMS / (2 * Math.max(1, tests.length)));
  const flags = tests.flatMap(({ since, config, figure, old }) =>
    changeIn(figure, old, now.figures.of(config, figure), z).flatMap((change) =>
      driftFlag(since, config, change),
    ),
  );
  return flags.filter(
    (flag, index) =>
      !flags
        .slice(0, index)
        .some(({ config, change }) => config === flag.config && change?.name === flag.change?.name),
  );
}

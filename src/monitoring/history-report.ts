import { abbreviate, formatCount, listOf, money } from "../core/words.ts";
import { formatMeasurement, type Measurement, measurementTitle } from "../decide/measurements.ts";
import {
  type Block,
  column,
  type Document,
  type LineChart,
  note,
  numbers,
  withContent,
} from "../report/document.ts";
import type { HistoryEntry } from "./history-entry.ts";

type Measured = HistoryEntry["configs"][number];

const MOST_LINES = 6;
const MOST_FLAGS = 40;
const FIELDS = { cost: "meanCost", latencyMs: "medianLatencyMs", errorRate: "errorRate" } as const;

function valueIn(config: Measured | undefined, { kind, name }: Measurement): number | null {
  return (kind === "metric" ? config?.metrics[name] : config?.[FIELDS[kind]]) ?? null;
}

function winnerOf({ decision, configs }: HistoryEntry): Measured | undefined {
  return configs.find(({ id }) => id === (decision?.deploy ?? decision?.leader)) ?? configs[0];
}

export function historyOutline({
  name,
  entries,
}: {
  name: string;
  entries: readonly HistoryEntry[];
}): Document {
  const ofKind = (kind: HistoryEntry["kind"]): Block[] =>
    historyBlocks(entries.filter((entry) => entry.kind === kind));
  return {
    title: `History of ${name}`,
    sections: withContent([
      { heading: "Sweeps", blocks: ofKind("sweep") },
      { heading: "Production", blocks: ofKind("monitor") },
    ]),
  };
}

/** @param entries Of one kind. */
export function historyBlocks(entries: readonly HistoryEntry[]): Block[] {
  const latest = entries.at(-1);
  if (!latest) return [];
  const list: Measurement[] = [
    ...[...new Set(entries.flatMap(({ configs }) => Object.keys(configs[0]?.metrics ?? {})))].map(
      (name) => ({ kind: "metric", name }) as const,
    ),
    ...(["cost", "latencyMs", "errorRate"] as const).map((kind) => ({ kind, name: kind })),
  ];
  const labels = column("Label", entries, ({ label }) => label);
  const outcomeOf = ({ decision, stopped }: HistoryEntry): string =>
    decision?.deploy
      ? "deploy"
      : stopped === "finished"
        ? decision
          ? "leads"
          : "scored"
        : stopped;
  const flags = entries
    .flatMap(({ label, flags: own }) =>
      own.map(({ message }) => ({ text: `${label}: ${message}` })),
    )
    .slice(-MOST_FLAGS);
  const overview = [
    labels,
    column("Started (UTC)", entries, ({ startedAt }) => startedAt.slice(0, 16).replace("T", " ")),
    column("Outcome", entries, outcomeOf),
    column("Config", entries, (entry) => abbreviate(winnerOf(entry)?.id ?? "-", 36)),
    ...numbers("Examples", entries, (entry) => entry.examples, formatCount),
    ...numbers("Spent", entries, (entry) => entry.cost, money),
  ];
  const measures = list.flatMap((measurement) =>
    numbers(
      measurementTitle(measurement),
      entries,
      (entry) => valueIn(winnerOf(entry), measurement),
      (value) => formatMeasurement(measurement, value),
    ),
  );
  return [
    { columns: overview },
    ...flags,
    ...(latest.decision ? [note("The figures below are of each label's own winner.")] : []),
    { columns: [labels, ...measures] },
    ...(entries.length > 1
      ? [{ charts: list.flatMap((measurement) => chartOf(entries, measurement)) }]
      : []),
  ];
}

function chartOf(entries: readonly HistoryEntry[], measurement: Measurement): LineChart[] {
  const newestFirst = entries.toReversed();
  const ids = [
    ...new Set(
      [...newestFirst.map(winnerOf), ...newestFirst[0].configs].flatMap(
        (config) => config?.id ?? [],
      ),
    ),
  ].slice(0, MOST_LINES);
  const lines = ids.map((id) => ({
    name: id,
    values: entries.map(({ configs }) =>
      valueIn(
        configs.find((config) => config.id === id),
        measurement,
      ),
    ),
  }));
  if (!lines.some(({ values }) => values.some((value) => value))) return [];
  const drifted = entries.filter(({ flags }) =>
    flags.some(
      ({ change }) => change?.kind === measurement.kind && change.name === measurement.name,
    ),
  );
  return [
    {
      caption:
        drifted.length > 0
          ? `Drift beyond noise at ${listOf(drifted.map(({ label }) => label))}.`
          : "No drift beyond noise.",
      across: entries.map(({ label }) => label),
      y: {
        title: `Over time: ${measurementTitle(measurement)}`,
        format: (value) => formatMeasurement(measurement, value),
      },
      lines,
    },
  ];
}

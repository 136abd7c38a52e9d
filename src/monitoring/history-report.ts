import { formatCount, listOf, money, percent, plural, quote } from "../core/words.ts";
import type { Measurement } from "../decide/measurements.ts";
import {
  type Block,
  column,
  type Document,
  type LineChart,
  note,
  numbers,
  type Step,
  stepBlock,
  withContent,
} from "../report/document.ts";
import { formatMeasurement, measurementTitle } from "../report/words/measurements.ts";
import { FALSE_ALARMS } from "./drift.ts";
import type { HistoryEntry } from "./history-entry.ts";
import {
  basisOf,
  byKind,
  driftSentences,
  driftsOf,
  headlineOf,
  historyStep,
  nounFor,
} from "./history-words.ts";

type Measured = HistoryEntry["configs"][number];

const MOST = { lines: 6, drifts: 4, columns: 2 };
const FIELDS = { cost: "meanCost", latencyMs: "medianLatencyMs", errorRate: "errorRate" } as const;

function valueIn(config: Measured | undefined, { kind, name }: Measurement): number | null {
  return (kind === "metric" ? config?.metrics[name] : config?.[FIELDS[kind]]) ?? null;
}

function titleOf(measurement: Measurement): string {
  return measurement.kind === "metric" ? quote(measurement.name) : measurementTitle(measurement);
}

function winnerOf({ decision, configs }: HistoryEntry): Measured | undefined {
  return configs.find(({ id }) => id === (decision?.deploy ?? decision?.leader)) ?? configs[0];
}

function measurementsIn(entries: readonly HistoryEntry[]): Measurement[] {
  const namesIn = ({ configs }: HistoryEntry): string[] => Object.keys(configs[0]?.metrics ?? {});
  const metrics = [...new Set(entries.flatMap(namesIn))].map((name): Measurement => {
    const isRate = entries.every(
      (each) => each.rates.includes(name) || !namesIn(each).includes(name),
    );
    return { kind: "metric", name, ...(isRate && { isRate }) };
  });
  return [
    ...metrics,
    ...(["cost", "latencyMs", "errorRate"] as const).map((kind) => ({ kind, name: kind })),
  ].filter((each) => entries.some(({ configs }) => valueIn(configs[0], each) !== null));
}

export function historyOutline(history: {
  name: string;
  entries: readonly HistoryEntry[];
  nextStep?: Step;
}): Document {
  const { name, entries, nextStep = historyStep(entries) } = history;
  const kinds = byKind(entries);
  const headingOf = ([{ kind }]: HistoryEntry[]) => (kind === "sweep" ? "Sweeps" : "Production");
  return {
    title: `History of ${name}`,
    sections: withContent([
      { blocks: openingOf(entries) },
      ...kinds.map((all) => ({ heading: headingOf(all), blocks: recordOf(all) })),
      { blocks: [stepBlock(nextStep)] },
      ...kinds.map((all) => ({ heading: `${headingOf(all)} over time`, blocks: chartsOf(all) })),
      { heading: "Earlier and smaller changes", isFolded: true, blocks: restOf(entries) },
    ]),
  };
}

/** For the report of the latest of these sweeps, which has a next step of its own. */
export function historyBlocks(entries: readonly HistoryEntry[]): Block[] {
  return entries.length > 0
    ? [...openingOf(entries), ...recordOf(entries), ...chartsOf(entries)]
    : [];
}

function openingOf(entries: readonly HistoryEntry[]): Block[] {
  const kinds = byKind(entries);
  const drifts = driftsOf(entries);
  const more = drifts.length - MOST.drifts;
  const news = kinds.flatMap((all) => changesAt(all[all.length - 1]));
  const gaps = entries.flatMap(({ label, notCompared = [] }) =>
    notCompared.slice(0, 1).map(({ reason }) => `${label} (${reason})`),
  );

  const sure =
    drifts.length > 0
      ? `Each time that results are added, the chance of wrongly reporting a change is at most ${percent(FALSE_ALARMS)}.`
      : "A change that is small beside the noise from run to run could have been missed.";
  return [
    { text: headlineOf(entries), tone: "lead" },
    ...drifts.slice(0, MOST.drifts).map((drift) => ({ text: driftSentences(drift) })),
    ...(more > 0
      ? [note(`The full report and the JSON have ${plural(more, "more change")}.`)]
      : []),
    ...news.map((text) => ({ text })),
    ...kinds.map((all) => note(basisOf(all, measurementsIn(all).map(titleOf)))),
    ...(entries.length > 1 ? [note(sure)] : []),
    ...(gaps.length > 0 ? [note(`Not compared in full: ${listOf(gaps, 4)}.`)] : []),
  ];
}

/** A new winner, or a new judge. */
function changesAt({ label, flags }: HistoryEntry): string[] {
  return flags.flatMap(({ code, message }) => (code === "drift" ? [] : `${label}: ${message}`));
}

function restOf(entries: readonly HistoryEntry[]): Block[] {
  const earlier = byKind(entries).flatMap((all) => all.slice(0, -1).reverse().flatMap(changesAt));
  const items = [...driftsOf(entries).slice(MOST.drifts).map(driftSentences), ...earlier];
  return items.length > 0 ? [{ items }] : [];
}

function winnerInWords(entry: HistoryEntry): string {
  const { decision, stopped } = entry;
  if (decision?.deploy) return `${decision.deploy} (proven)`;
  if (stopped !== "finished") return "not finished";
  return decision?.leader ? `${decision.leader} (not proven)` : "no answer";
}

/** The figures of what drifted or, if nothing did, of the latest winner. @param entries Of one kind. */
function recordOf(entries: readonly HistoryEntry[]): Block[] {
  const latest = entries[entries.length - 1];
  const list = measurementsIn(entries);
  const drifted = new Map(
    driftsOf(entries).map((drift) => [`${drift.config} ${drift.name}`, drift]),
  );
  const followed =
    drifted.size > 0
      ? [...drifted.values()]
      : list.map((measurement) => ({ ...measurement, config: winnerOf(latest)?.id }));
  const figures = followed.slice(0, MOST.columns).flatMap((series) =>
    numbers(
      `${series.config}: ${titleOf(series)}`,
      entries,
      ({ configs }) =>
        valueIn(
          configs.find(({ id }) => id === series.config),
          series,
        ),
      (value) => formatMeasurement(series, value),
    ),
  );
  const hasRivals = entries.some(({ decision, configs }) => decision && configs.length > 1);
  const columns = [
    column("Name", entries, ({ label }) => label),
    column("Date (UTC)", entries, ({ startedAt }) => startedAt.slice(0, 10)),
    ...figures,
    ...(hasRivals ? [column("Top config", entries, winnerInWords)] : []),
    ...numbers(
      latest.decision ? "Examples" : "Traces",
      entries,
      (entry) => entry.examples,
      formatCount,
    ),
    ...numbers("Cost", entries, (entry) => entry.cost, money),
  ];
  const { earlier } = entries[0];
  return [
    { columns, isOverTime: true },
    ...(earlier
      ? [
          note(
            `To see the ${plural(earlier, `earlier ${nounFor(latest)}`)} too, pass --last ${earlier + entries.length} to history.`,
          ),
        ]
      : []),
  ];
}

function chartsOf(entries: readonly HistoryEntry[]): Block[] {
  const charts = measurementsIn(entries).flatMap((measurement) => chartOf(entries, measurement));
  return entries.length > 1 && charts.length > 0 ? [{ charts }] : [];
}

function chartOf(entries: readonly HistoryEntry[], measurement: Measurement): LineChart[] {
  const latest = entries[entries.length - 1];
  const labels = entries.map(({ label }) => label);
  const drifts = driftsOf(entries).filter(
    ({ kind, name }) => kind === measurement.kind && name === measurement.name,
  );
  const drifted = [...new Set(drifts.map(({ config }) => config))];
  const all = [
    ...new Set([...drifted, winnerOf(latest)?.id, ...latest.configs.map(({ id }) => id)]),
  ];
  const ids = all.filter((id) => id !== undefined).slice(0, MOST.lines);
  const lines = ids.map((id) => ({
    name: id,
    marked: drifts
      .filter(({ config }) => config === id)
      .flatMap(({ began }) =>
        [...labels.keys()].slice(labels.indexOf(began.earliest), labels.indexOf(began.latest) + 1),
      ),
    values: entries.map(({ configs }) =>
      valueIn(
        configs.find((config) => config.id === id),
        measurement,
      ),
    ),
  }));
  if (!lines.some(({ values }) => values.some((value) => value))) return [];
  const gaps = entries.flatMap(({ label, notCompared = [] }) =>
    notCompared.flatMap(({ name, reason }) =>
      name === measurement.name ? [`${label}, since ${reason}`] : [],
    ),
  );
  const title = titleOf(measurement);
  const sentences = [
    drifts.length > 0
      ? `There was a change in ${title} for ${listOf(drifted)}. Circles on the chart mark where it may have begun.`
      : gaps.length === 0 && `No change was found in ${title}.`,
    gaps.length > 0 && `Not compared at ${listOf(gaps, 3)}.`,
    all.length > ids.length &&
      `It shows ${ids.length} of ${all.length} configs, and the JSON has the rest.`,
  ];
  return [
    {
      caption: sentences.filter(Boolean).join(" "),
      across: labels,
      y: {
        title: `Over time: ${title}`,
        fromZero: measurement.kind !== "metric",
        format: (value) => formatMeasurement(measurement, value),
      },
      lines,
    },
  ];
}

import { getOrInsert } from "../core/maps.ts";
import {
  bothEnds,
  duration,
  errorPattern,
  formatCount,
  formatScore,
  listOf,
  money,
  percent,
  plural,
  shellWord,
} from "../core/words.ts";
import { type Block, column, type Document, numbers } from "../report/document.ts";
import { formatMeasurement, measurementTitle } from "../report/words/measurements.ts";
import type { HistoryEntry, HistoryWarning } from "./history-entry.ts";
import { scoreColumn } from "./log.ts";
import type { Monitored } from "./monitor.ts";
import type { MonitorOptions } from "./options.ts";
import type { Overall } from "./overall.ts";
import { UNNAMED } from "./traces.ts";

/** How the command was called, so that the next one can be printed whole. */
export interface Invocation extends MonitorOptions {
  readonly design: string;
  readonly traces: string;
}

const MOST_CAUSES = 8;

export function monitorOutline(result: Monitored, called: Invocation): Document {
  const { entry, overall } = result;
  const blocks: Block[] = [
    ...(entry && overall
      ? [
          { text: headline(result, overall), tone: "lead" } as const,
          { text: basis(result, entry, overall) },
          ...entry.flags.map((flag) => ({ text: driftSentence(flag, overall) })),
          ...figures(overall),
          ...failureBlocks(result),
        ]
      : [{ text: nothingNew(result), tone: "lead" } as const]),
    ...aboutConfigs(result),
    nextStep(result, called),
  ];
  return { title: "Production", sections: [{ blocks }] };
}

function nothingNew({ read, known }: Monitored): string {
  if (read === 0) return "Nothing to score yet: no request in the file has ended.";
  if (known === read)
    return "Nothing new to score, so nothing was spent: an earlier run has already scored every request in the file.";
  return known > 0
    ? `Nothing new to score: an earlier run has ${formatCount(known)} of the ${plural(read, "request")} in the file, and the rest are not in the sample.`
    : `Nothing to score: the sample took none of the ${plural(read, "request")} in the file.`;
}

function headline({ failures }: Monitored, { checked, failureRate }: Overall): string {
  if (checked === 0) return "No answer yet: no request has been scored.";
  const all = plural(checked, "production request");
  const found =
    failures.length === 0
      ? `No failure in ${all}.`
      : `${formatCount(failures.length)} of ${all} failed (${percent(failures.length / checked)}).`;
  return `${found} For traffic like this, the failure rate is probably between ${percent(failureRate.lower)} and ${percent(failureRate.upper)}.`;
}

function basis({ read, known, added }: Monitored, entry: HistoryEntry, overall: Overall): string {
  const names = overall.metrics.flatMap(({ name, better }) => (better === "higher" ? name : []));
  const unscored = entry.examples - overall.checked;
  return [
    `A request fails if it ends in an error${names.length > 0 ? `, or scores 0 on ${listOf(names, 6, "or")}` : ""}.`,
    added === read
      ? undefined
      : `The file has ${plural(read, "request")}: this run added ${formatCount(added)}${known > 0 ? `, and ${formatCount(known)} had been taken before` : ""}.`,
    unscored > 0
      ? `${plural(unscored, "more request has", "more requests have")} no score yet.`
      : undefined,
    entry.cost ? `Scoring cost ${money(entry.cost)}.` : undefined,
    `The scores are saved under the name ${entry.label}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function figures({ checked, errors, metrics, meanCost, medianLatencyMs }: Overall): Block[] {
  if (checked === 0) return [];
  const scores = metrics.map(({ name, mean, scored, isPassOrFail, better }) => {
    if (mean === null) return `${name}: no scores`;
    const figure = isPassOrFail ? percent(mean) : `${formatScore(mean)} on average`;
    return `${name}: ${figure}, over ${plural(scored, "answer")}${better === "lower" ? " (lower is better)" : ""}`;
  });
  const items = [
    ...scores,
    `Errors: ${formatCount(errors)} of ${plural(checked, "request")}`,
    ...(meanCost === null ? [] : [`Mean cost of a request: ${money(meanCost)}`]),
    ...(medianLatencyMs === null ? [] : [`Median latency: ${duration(medianLatencyMs)}`]),
  ];
  return [{ items }];
}

/** The causes, the commonest first. Errors that differ only in a number are one cause. */
function failureBlocks({ failures }: Monitored): Block[] {
  const byCause = new Map<string, { cause: string; example: string; count: number }>();
  for (const { causes, example } of failures) {
    const cause = causes.join("; ");
    const key = cause.startsWith("It scored") ? cause : errorPattern(cause);
    getOrInsert(byCause, key, () => ({ cause, example, count: 0 })).count++;
  }
  const shown = [...byCause.values()].sort((a, b) => b.count - a.count).slice(0, MOST_CAUSES);
  if (shown.length === 0) return [];
  const rest = byCause.size - shown.length;
  return [
    {
      columns: [
        column("Why a request failed", shown, ({ cause }) => bothEnds(cause, 44)),
        ...numbers("Requests", shown, ({ count }) => count, formatCount),
        column("One of them", shown, ({ example }) => example),
      ],
    },
    ...(rest > 0 ? [{ text: `The viewer and --json have ${plural(rest, "more cause")}.` }] : []),
  ];
}

function driftSentence(
  { message, since, config, change }: HistoryWarning,
  { metrics }: Overall,
): string {
  if (!change) return message;
  const isShare =
    change.kind === "metric" && metrics.some((one) => one.name === change.name && one.isPassOrFail);
  const [from, to] = [change.baseline, change.candidate].map((value) =>
    isShare ? percent(value) : formatMeasurement(change, value),
  );
  const moved = `${measurementTitle(change)} ${change.candidate < change.baseline ? "fell" : "rose"} from ${from} to ${to}`;
  const where = config === UNNAMED ? "" : ` among the requests that ${config} served`;
  return `Since ${since}, ${moved}${where}. That is more than chance would explain.`;
}

function aboutConfigs({ routing: { configs, hasProbabilities } }: Monitored): Block[] {
  if (configs.length < 2) return [];
  const remedy = hasProbabilities
    ? "The router's probabilities are in the traces, so fit can allow for that."
    : "If you want to compare them, have your service record each request's chance of getting its config, as docs/production.md shows.";
  return [
    {
      text: `These requests were served by the configs ${listOf(configs, 6)}. This does not say which is better, since one of them may have been sent the harder requests. ${remedy}`,
    },
  ];
}

function nextStep(result: Monitored, called: Invocation): Block {
  const { entry, overall, failures, routing, warnings, read } = result;
  const { design, traces, store, sample, out, encoding, maxCost } = called;
  const command = (words: readonly string[], flags: Record<string, unknown>): string =>
    [
      "bestworst",
      ...words,
      ...Object.entries(flags).flatMap(([flag, value]) =>
        value === undefined ? [] : [`--${flag}`, String(value)],
      ),
    ]
      .map(shellWord)
      .join(" ");
  const again = (flags: Record<string, unknown>): string =>
    command(["monitor", design, traces], {
      ...{ store, sample, out, encoding, label: entry?.label, "max-cost": maxCost },
      ...flags,
    });
  const stop = warnings.find(({ code }) => code.startsWith("stopped-"));
  if (stop?.code === "stopped-budget") {
    const cap = Math.max(1, Math.ceil(2 * (maxCost ?? entry?.cost ?? 0)));
    return { next: "Raise the cap, and score the rest.", command: again({ "max-cost": cap }) };
  }
  if (stop) return { next: "Score the rest.", command: again({}) };
  if (warnings.some(({ code }) => code === "no-score"))
    return {
      next: "Fix what stopped the metric, and score those requests again.",
      command: `${again({})} --retry-errors`,
    };
  if (routing.configs.length > 1 && routing.hasProbabilities) {
    if (out === undefined)
      return {
        next: "Write a log of these requests, to compare the configs from. Nothing is scored again.",
        command: again({ out: "requests.csv" }),
      };
    const { name, better } = result.compareBy;
    return {
      next: "Compare the configs over all the traffic.",
      command: command(["fit", out], {
        probability: "probability",
        score: scoreColumn(name),
        better,
      }),
    };
  }
  if (failures.length > 0)
    return {
      next: "Read the failures in the viewer's Production tab, and confirm or clear each.",
      command: command(["view", design], { store }),
    };
  if (!overall && result.known === 0 && read > 0)
    return { next: "Score all of them.", command: again({ sample: undefined }) };
  if (!overall && result.known > 0)
    return {
      next: "Run this again when you have new traces. To see what the earlier runs found:",
      command: command(["history", design], { store }),
    };
  return { next: "Run this again when you have new traces." };
}

// Columns that the terminal report and the full report share.

import { duration, formatCount, listOf, money, percent } from "../core/words.ts";
import type { ConfigResult, Result } from "../decide/result.ts";
import { twoSidedZ } from "../stats/distributions.ts";
import { type Column, column, numbers, type Table } from "./document.ts";
import { passRate, type QualityFormats } from "./units.ts";

/** The plain count that stands beside each fitted win rate. */
export function meetingsColumn(
  configs: readonly ConfigResult[],
  reference: string | undefined,
): Column[] {
  const cells = configs.map(({ id, meetings }) => {
    if (id === reference) return "";
    return meetings
      ? `${Math.round(100 * meetings.winRate)}% of ${formatCount(meetings.count)}`
      : "-";
  });
  return configs.some(({ meetings }) => meetings) ? [{ title: "Direct", cells }] : [];
}

export function measurementColumns(
  configs: readonly Pick<ConfigResult, "cost" | "latencyMs" | "errorRate">[],
): Column[] {
  return [
    ...numbers("Cost", configs, ({ cost }) => cost, money),
    ...numbers("Latency", configs, ({ latencyMs }) => latencyMs, duration),
    ...numbers("Errors", configs, ({ errorRate }) => errorRate, percent),
  ];
}

/** The plain average of the scores, unless it only repeats the estimates. */
export function plainAverages(
  title: string,
  configs: readonly ConfigResult[],
  { average }: QualityFormats,
): Column[] {
  const isRepeat = configs.every(
    ({ score, meanScore }) =>
      meanScore === null || (score !== null && average(score) === average(meanScore)),
  );
  return isRepeat ? [] : numbers(title, configs, ({ meanScore }) => meanScore, average);
}

const FAULT_RATES = [
  ["No score", "unmeasuredRate"],
  ["Empty", "emptyRate"],
  ["Refused", "refusalRate"],
  ["Cut off", "cutOffRate"],
] as const;

/** The share of runs with each fault that any config has. */
export function faultRates(configs: readonly ConfigResult[]): Column[] {
  return FAULT_RATES.filter(([, rate]) => configs.some((config) => config[rate])).flatMap(
    ([title, rate]) => numbers(title, configs, (config) => config[rate], percent),
  );
}

/** The most runs of one example that every config with repeats has; 0 if none has any. */
function repeatsOf(configs: readonly ConfigResult[]): number {
  const counts = new Set(configs.flatMap(({ passHatK }) => passHatK?.length ?? []));
  return counts.size > 0 ? Math.min(...counts) : 0;
}

/** pass^k at the largest k that the configs share. */
export function reliability(configs: readonly ConfigResult[]): Column[] {
  const k = repeatsOf(configs);
  return numbers(`pass^${k}`, configs, ({ passHatK }) => passHatK?.[k - 1], passRate);
}

export function reliabilitySentences({ configs, decision }: Result): string[] {
  const k = repeatsOf(configs);
  const each =
    configs.length === 1
      ? configs[0].passHatK
          ?.slice(0, 8)
          .map((chance, index) => `pass^${index + 1} is ${passRate(chance)}`)
      : undefined;
  return k > 0
    ? [
        `pass^${k} is the chance that ${k} runs of one example all pass${decision.better === "lower" ? ", with a score of 0" : ""}.${each ? ` Here ${listOf(each, 8)}.` : ""}`,
      ]
    : [];
}

export interface Effect {
  readonly name: string;
  readonly estimate: number | null;
  readonly se: number | null;
}

/** Effects on quality, each with its interval. */
export function effectTable(
  title: string,
  rows: readonly Effect[],
  { name, gap, error, gapTick }: QualityFormats,
  confidence: number,
): Table {
  const z = twoSidedZ(confidence);
  return {
    columns: [
      column(title, rows, (row) => row.name),
      ...numbers("Effect", rows, ({ estimate }) => estimate, gap),
      ...numbers("±", rows, ({ se }) => se && z * se, error),
    ],
    strips: {
      title: `Effect on ${name.toLowerCase()}, with its ${percent(confidence)} interval`,
      format: gapTick,
      after: 1,
      spans: rows.map(({ estimate: mid, se }) =>
        mid === null ? null : { low: mid - z * (se ?? 0), mid, high: mid + z * (se ?? 0) },
      ),
    },
  };
}

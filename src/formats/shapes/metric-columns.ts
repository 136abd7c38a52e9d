import type { ScoreNames } from "../../core/runs-builder.ts";
import { columnFor } from "../judgment-columns.ts";
import { listedMetrics, namedMetrics } from "../metrics.ts";
import { type ReadOptions, ROLES, type Role } from "../options.ts";
import { findColumn, isAdded, requireColumn, type Table } from "../table.ts";
import { NAMES, nameKey } from "./column-names.ts";
import { profilesOf } from "./profiles.ts";

/** A column of a long table that measures each run. It is guessed if nobody named it. */
export interface MetricColumn {
  readonly name: string;
  readonly column: number;
  readonly isGuessed: boolean;
}

const MOST_GUESSED = 20;

/** `export` writes each metric under this prefix, so that none is mistaken for a field of the examples. */
export const EXPORTED = "metric_";

/** The score goes by the name that a rule has for it, so that the rule is known to be about the score. */
export function scoreNames(
  { columns }: Table,
  score: number,
  metrics: readonly MetricColumn[],
): ScoreNames {
  return {
    score: metrics.find(({ column }) => column === score)?.name ?? columns[score],
    metrics: metrics.length > 0 ? metrics.map(({ name }) => name) : undefined,
  };
}

/** @param taken The columns that are the config's factors, or that describe the example. */
export function metricColumns(
  table: Table,
  options: ReadOptions,
  taken: readonly number[],
): MetricColumn[] {
  const named = namedMetrics(options).map((name) => {
    const exported = findColumn(table, EXPORTED + name);
    const flag = listedMetrics(options).has(name) ? "--metrics" : "--require";
    const column = exported >= 0 ? exported : requireColumn(table, name, flag);
    return { name, column, isGuessed: false };
  });
  if (options.metrics?.includes("none")) return named;
  const used = [
    ...taken,
    ...named.map(({ column }) => column),
    ...(Object.keys(ROLES) as Role[]).map((role) => columnFor(table, options, role)),
  ];
  const unused = table.columns.flatMap((name, column) =>
    used.includes(column) || isAdded(name) || /^(output|expected|input)$/i.test(name) ? [] : column,
  );
  const guessed = profilesOf({
    columns: unused.map((column) => table.columns[column]),
    sample: table.sample.map((row) => unused.map((column) => row[column])),
  }).filter(
    ({ name, kind }) =>
      ![NAMES.set, NAMES.factor].some((pattern) => pattern.test(nameKey(name))) &&
      (kind === "pass or fail" || (kind === "numbers" && !NAMES.measure.test(nameKey(name)))),
  );
  return [
    ...named,
    ...guessed
      .slice(0, MOST_GUESSED)
      .map(({ name }) => ({ name, column: table.columns.indexOf(name), isGuessed: true })),
  ];
}

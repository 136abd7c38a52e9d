// The tables of a result, each as Python makes a DataFrame of it.

import { type Dataset, exampleId } from "../core/dataset.ts";
import type { Fields } from "../core/json.ts";
import { forEachRun, STATUSES } from "../core/runs.ts";
import type { ConfigResult, Result } from "../decide/result.ts";
import { mainFigureOf } from "../report/units.ts";
import { type JudgedRow, noGaps, type RanSet } from "../results/ran-set.ts";
import { judgedSets } from "../results/read-sets.ts";
import type { Selection } from "../results/selection.ts";
import type { Sweep } from "../results/sweep.ts";
import { pythonName } from "./commands.ts";

/** Each column's name, and its cells. */
export type Columns = Readonly<Record<string, readonly unknown[]>>;

type Cell<Row> = (row: Row) => unknown;
type Named<Row> = Iterable<readonly [name: string, cell: Cell<Row>]>;

function columnsOf<Row>(rows: readonly Row[], cells: Named<Row>): Columns {
  return Object.fromEntries([...cells].map(([name, cell]) => [name, rows.map(cell)]));
}

/** These fields of each record. */
export function recordsTable<Row>(rows: readonly Row[], fields: (keyof Row & string)[]): Columns {
  return columnsOf(
    rows,
    fields.map((field) => [pythonName(field), (row) => row[field]]),
  );
}

/** Our own columns, with the factors after the config and the metrics at the end. A name that is taken gets a prefix. */
function withUsersColumns<Row>(
  own: Record<string, Cell<Row>>,
  factors: Named<Row>,
  metrics: Named<Row>,
): Named<Row> {
  const cells = new Map([["config", own.config]]);
  const add = (prefix: string, named: Named<Row>): void => {
    for (let [name, cell] of named) {
      while (cells.has(name) || Object.hasOwn(own, name)) name = `${prefix}_${name}`;
      cells.set(name, cell);
    }
  };
  add("factor", factors);
  for (const [name, cell] of Object.entries(own)) cells.set(name, cell);
  add("metric", metrics);
  return cells;
}

/** Each config's verdict, the figure that the report leads with, and whatever else was measured. */
export function configsTable(result: Result): Columns {
  const { configs, decision } = result;
  const figure = mainFigureOf(result);
  const name = decision.by === "score" ? "score" : "win_rate";
  const measured = (["cost", "latencyMs", "errorRate"] as const)
    .filter((field) => configs.some((config) => config[field] !== null))
    .map((field) => [pythonName(field), (config: ConfigResult) => config[field]]);
  const namesOf = (part: (config: ConfigResult) => Fields | undefined): Named<ConfigResult> =>
    [...new Set(configs.flatMap((config) => Object.keys(part(config) ?? {})))].map((name) => [
      name,
      (config) => part(config)?.[name],
    ]);
  const cells = withUsersColumns<ConfigResult>(
    {
      config: ({ id }) => id,
      verdict: ({ verdict }) => verdict,
      [name]: (config) => figure.of(config)?.mid,
      [`${name}_lower`]: (config) => figure.of(config)?.low,
      [`${name}_upper`]: (config) => figure.of(config)?.high,
      examples: ({ examples }) => examples,
      ...Object.fromEntries(measured),
    },
    namesOf(({ levels }) => levels),
    namesOf(({ metrics }) => metrics),
  );
  return columnsOf(configs, cells);
}

export function termsTable({ terms }: Result): Columns {
  return {
    ...recordsTable(terms, ["term", "significant"]),
    p_value: terms.map(({ adjustedPValue }) => adjustedPValue),
    ...recordsTable(terms, ["summary"]),
  };
}

/** The runs of a file of judgments, with whichever measures it has. */
export function runsInTable(data: Dataset): Columns {
  const { runs, configs, factors } = data;
  const examples: string[] = [];
  forEachRun(runs, (_, example) => examples.push(exampleId(data, example)));
  const measures = { score: runs.score, cost: runs.cost, latency_ms: runs.latencyMs };
  const numbers = (named: Iterable<[string, Float64Array | undefined]>): Named<number> =>
    [...named].flatMap(([name, values]) => (values ? [[name, (run) => values[run]] as const] : []));
  const cells = withUsersColumns<number>(
    {
      config: (run) => configs[runs.config[run]].id,
      example: (run) => examples[run],
      status: (run) => STATUSES[runs.status[run]],
      ...Object.fromEntries(numbers(Object.entries(measures))),
    },
    factors.map((factor) => [factor, (run) => configs[runs.config[run]].levels[factor]]),
    numbers(runs.metrics ?? []),
  );
  return columnsOf([...examples.keys()], cells);
}

/** The runs of a stored sweep, each once, with their outputs. */
export function runsInSweep(sweep: Sweep, selection: Selection): Columns {
  const { configs, factors, metrics } = sweep.design;
  type Run = JudgedRow & Pick<RanSet, "planned">;
  const runs = new Map<string, Run>();
  const note = ({ planned, rows, lost }: RanSet): void => {
    for (const row of [...rows, ...lost]) runs.set(`${row.config} ${row.key}`, { ...row, planned });
  };
  Array.from(judgedSets(sweep, sweep.sets(selection), noGaps(), note));
  const cells = withUsersColumns<Run>(
    {
      config: ({ config }) => configs[config].id,
      example: ({ planned }) => planned.example,
      repeat: ({ planned }) => planned.repeat + 1,
      output: ({ key }) => sweep.results.body(key).output,
      error: ({ output }) => output.error,
      cost: ({ output }) => output.cost,
      latency_ms: ({ output }) => output.latencyMs,
    },
    factors.map((factor) => [factor, ({ config }) => configs[config].levels[factor]]),
    metrics.map(({ name }, index) => [name, ({ scores }) => scores[index]]),
  );
  return columnsOf([...runs.values()], cells);
}

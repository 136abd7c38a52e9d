// The tables of a result, each as Python makes a DataFrame of it.

import type { CheckResult } from "../check/result.ts";
import type { Dataset } from "../core/dataset.ts";
import type { Fields } from "../core/json.ts";
import { forEachRun, STATUSES } from "../core/runs.ts";
import type { ConfigResult, Result } from "../decide/result.ts";
import type { GateResult } from "../gate/result.ts";
import type { Improvement } from "../improve/result.ts";
import { type JudgedRow, noGaps, type RanSet } from "../results/ran-set.ts";
import { judgedSets } from "../results/read-sets.ts";
import type { Selection } from "../results/selection.ts";
import type { Sweep } from "../results/sweep.ts";
import type { Routing } from "../routing/result.ts";
import { pythonName } from "./commands.ts";

/** Each column's name, and its cells. */
export type Columns = Readonly<Record<string, readonly unknown[]>>;

type Cell<Row> = (row: Row) => unknown;
type Named<Row> = Iterable<readonly [name: string, cell: Cell<Row>]>;

function columnsOf<Row>(rows: readonly Row[], cells: Named<Row>): Columns {
  return Object.fromEntries([...cells].map(([name, cell]) => [name, rows.map(cell)]));
}

/** These fields of each record. */
function recordsTable<Row>(rows: readonly Row[], fields: (keyof Row & string)[]): Columns {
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

/** A lead in net preference is the chance of a win less the chance of a loss. */
const winRate = (net?: number): number | null => (net === undefined ? null : (1 + net) / 2);

const QUALITY: Record<Result["decision"]["by"], Record<string, Cell<ConfigResult>>> = {
  score: {
    score: ({ score }) => score,
    score_lower: ({ scoreLower }) => scoreLower,
    score_upper: ({ scoreUpper }) => scoreUpper,
  },
  wins: {
    win_rate: ({ lead }) => winRate(lead?.estimate),
    win_rate_lower: ({ lead }) => winRate(lead?.lower),
    win_rate_upper: ({ lead }) => winRate(lead?.upper),
  },
};

/** Each config's verdict and quality, and whatever else was measured. */
export function configsTable({ configs, decision }: Result): Columns {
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
      ...QUALITY[decision.by],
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

export function changesTable(result: CheckResult): Columns {
  const changes = (["broken", "flaky", "improved"] as const).flatMap((change) =>
    result[change].map(({ before, after, ...example }) => ({
      ...example,
      change,
      before: before?.error ?? before?.output,
      after: after.error ?? after.output,
    })),
  );
  return recordsTable(changes, ["example", "config", "change", "input", "before", "after"]);
}

/** A lead is in the score's units by score, and else in net preference. */
export function pairsTable({ pairs }: GateResult): Columns {
  const leads = pairs.map(({ score, net, lower, upper }) => score ?? { lead: net, lower, upper });
  return {
    ...recordsTable(pairs, ["baseline", "candidate", "outcome", "examples"]),
    ...recordsTable(leads, ["lead", "lower", "upper"]),
  };
}

export function routesTable({ policy }: Routing): Columns {
  const routes = [...policy.routes, { ...policy.default, when: null, share: null }];
  return recordsTable(routes, ["when", "config", "fallbacks", "share"]);
}

export function proposalsTable({ proposals }: Improvement): Columns {
  return recordsTable(proposals, ["name", "parent", "value", "rejected", "examples"]);
}

/** The runs of a file of judgments, with whichever measures it has. */
export function runsInTable({ runs, configs, factors, exampleIds }: Dataset): Columns {
  const examples: number[] = [];
  forEachRun(runs, (_, example) => examples.push(example));
  const measures = { score: runs.score, cost: runs.cost, latency_ms: runs.latencyMs };
  const numbers = (named: Iterable<[string, Float64Array | undefined]>): Named<number> =>
    [...named].flatMap(([name, values]) => (values ? [[name, (run) => values[run]] as const] : []));
  const cells = withUsersColumns<number>(
    {
      config: (run) => configs[runs.config[run]].id,
      ...(exampleIds && { example: (run: number) => exampleIds[examples[run]] }),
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

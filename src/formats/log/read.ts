// Reads a log of live requests, and any files of feedback on them, joined by the request's id.

import { badOption, InputError, READ_AS, type Warning } from "../../core/errors.ts";
import type { Log } from "../../core/log.ts";
import { formatCount, listOf, plural, quote } from "../../core/words.ts";
import { withCosts } from "../judgments.ts";
import { listedMetrics, namedMetrics } from "../metrics.ts";
import { withPattern } from "../name-pattern.ts";
import { columnKey } from "../rows.ts";
import { filesOf } from "../sources.ts";
import type { Table, TableSource } from "../table.ts";
import { checkLogOptions, type LogOptions, probabilityColumn, requireNamed } from "./columns.ts";
import { openLog } from "./open.ts";
import { Requests } from "./requests.ts";
import { readRows, type Shared } from "./rows.ts";

export interface ReadLog {
  readonly log: Log;
  readonly warnings: readonly Warning[];
  readonly recordsErrors: boolean;
  /** Each request's cell in the column that `text` names. */
  readonly texts: readonly string[];
}

export async function readLog(
  typed: readonly TableSource[],
  options: LogOptions,
): Promise<ReadLog> {
  checkLogOptions(options);
  const shared: Shared = { requests: new Requests(namedMetrics(options)), warnings: [] };
  const { requests, warnings } = shared;

  const tables: Pick<Table, "columns" | "file">[] = [];
  for (const source of await filesOf(typed)) {
    const table = await openLog(source, options);
    await readRows(table, options, shared);
    tables.push({ columns: table.columns, file: table.file });
  }
  // Two files may spell one column in two ways.
  const byKey = new Map(
    tables.flatMap(({ columns }) => columns.map((name) => [columnKey(name), name])),
  );
  const all = { file: tables[0].file, columns: [...byKey.values()] };
  requireNamed(all, options);

  const { texts, data, ...kinds } = requests.build(options.factors ?? [], shared.score ?? "score");
  const unmatched = requests.unmatched();
  const fault = faultIn(data, unmatched, shared);
  if (fault) {
    const message = `${fault} The columns are ${listOf(all.columns.map(quote), 16)}.`;
    throw new InputError("no-judgments", message, all);
  }
  const ids = data.configs.map(({ id }) => id);
  const priced = options.costs ? withCosts(data, options.costs, ids) : data;
  const { configs, factors, runs } = options.pattern
    ? withPattern(priced, options.pattern)
    : priced;
  const better = listedMetrics(options).get(runs.scoreName);
  const log = {
    ...kinds,
    data: { ...data, configs, factors, runs: { ...runs, better } },
    hasChances: options.probability !== "none",
    clusteredBy: shared.cluster,
  };
  return {
    log: probabilityColumn(options) || !log.hasChances ? log : asRandom(log, options.probability),
    warnings: [...warnings, ...aboutJoin(requests, unmatched)],
    recordsErrors: shared.recordsErrors ?? false,
    texts,
  };
}

function faultIn(
  { runs }: Log["data"],
  unmatched: string[],
  { score }: Shared,
): string | undefined {
  if (runs.config.length === 0)
    return "No row has a config and its probability. Name those columns with --config and --probability.";
  if (runs.score?.some((value) => !Number.isNaN(value))) return undefined;
  if (unmatched.length > 0)
    return `No feedback matches a request: the log has no id such as ${quote(unmatched[0])}. Name the column of ids, which both files must have, with --example.`;
  return score === undefined
    ? "No column is known to hold the score. Name it with --score, and give any file of feedback after the log."
    : `No request has a value for ${quote(score)} yet. Give any file of feedback after the log.`;
}

function* aboutJoin({ repeats, retries }: Requests, unmatched: string[]): Generator<Warning> {
  const second =
    retries > 0 ? ` ${formatCount(retries)} of them gave it another config, and are left out.` : "";
  if (repeats > 0)
    yield {
      code: READ_AS,
      message: `Each request counts once, though ${plural(repeats, "row")} repeated the id of an earlier one.${second} If those are different requests, pass --example none.`,
    };
  if (unmatched.length > 0)
    yield {
      code: READ_AS,
      message: `Left out the feedback on ${plural(unmatched.length, "request")} that the log does not have, such as ${quote(unmatched[0])}.`,
    };
}

/** Every request had the same chances. With no figure for them, each config's is its share of the requests. */
function asRandom(log: Log, probability: string | number): Log {
  const { runs, configs, weight } = log.data;
  if (typeof probability === "number" && Math.abs(probability * configs.length - 1) > 0.02)
    throw badOption(
      `--probability ${probability} cannot be the chance of each of ${plural(configs.length, "config")}. If they were assigned at random in other shares, pass --probability random.`,
    );
  const counts = configs.map(() => 0);
  for (const config of runs.config) counts[config]++;
  const weights = counts.map((count) =>
    typeof probability === "number" ? configs.length : weight.length / count,
  );
  return {
    ...log,
    data: { ...log.data, weight: weight.map((_, request) => weights[runs.config[request]]) },
    kinds: log.kinds.map(({ segment }) => ({ segment, candidates: [...configs.keys()] })),
  };
}

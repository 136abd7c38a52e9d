// Reads a log of live requests, and any files of feedback on them, joined by the request's id.

import { statSync } from "node:fs";
import { badOption, InputError, READ_AS, type Warning } from "../../core/errors.ts";
import type { Log } from "../../core/log.ts";
import { formatCount, listOf, plural, quote, shellWord } from "../../core/words.ts";
import { withCosts } from "../judgments.ts";
import { listedMetrics, namedMetrics } from "../metrics.ts";
import { withPattern } from "../name-pattern.ts";
import { columnKey } from "../rows.ts";
import { filesOf } from "../sources.ts";
import type { Table, TableSource } from "../table.ts";
import { STDIN } from "../text.ts";
import { checkLogOptions, type LogOptions, probabilityColumn, requireNamed } from "./columns.ts";
import { openLog } from "./open.ts";
import { Requests } from "./requests.ts";
import { readRows, type Shared } from "./rows.ts";
import { Sample, type Sampled } from "./sample.ts";
import { stickyColumn } from "./sticky.ts";

/** What the last digit of a probability may stand for, if it was rounded. */
const LAST_PLACES = [0.01, 0.001, 0.0001];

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
  const sources = await filesOf(typed);
  let { shared, all } = await readFiles(sources, options);
  const sample = shared.sample.requests();
  const hasChances = options.probability !== "none";
  if (hasChances && !probabilityColumn(options)) refuseUnevenChances(sample);
  const sticky = hasChances && options.cluster === undefined ? stickyColumn(sample) : undefined;
  if (sticky !== undefined) {
    refusePipes(sources, sticky);
    ({ shared, all } = await readFiles(sources, options, sticky));
  }
  const { requests, warnings } = shared;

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
    hasChances,
    clusteredBy: shared.cluster,
  };
  return {
    log: withChances(log, options),
    warnings: [...warnings, ...aboutJoin(requests, unmatched)],
    recordsErrors: shared.recordsErrors ?? false,
    texts,
  };
}

/** @param sticky A column that groups the users. */
async function readFiles(
  sources: readonly TableSource[],
  options: LogOptions,
  sticky?: string,
): Promise<{ shared: Shared; all: Pick<Table, "columns" | "file"> }> {
  const requests = new Requests(namedMetrics(options));
  const shared: Shared = { requests, warnings: [], sample: new Sample(), sticky };
  const tables: Pick<Table, "columns" | "file">[] = [];
  for (const source of sources) {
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
  return { shared, all };
}

/** To call a router's choices random would give a confident answer that is wrong. */
function refuseUnevenChances(sample: readonly Sampled[]): void {
  const chances = sample.flatMap(({ names, cells }) => {
    const place = names.findIndex((name) => /^(probability|propensity)$/.test(columnKey(name)));
    return cells[place] ? { name: names[place], chance: cells[place] } : [];
  });
  const { name } = chances.find(({ chance }) => chance !== chances[0].chance) ?? {};
  if (name !== undefined)
    throw badOption(
      `The column ${quote(name)} says that the chances were not all alike. Pass --probability ${shellWord(name)}, or remove that column if it means something else.`,
    );
}

/** A sticky field is found only once the log has been read, and a pipe cannot be read again. */
function refusePipes(sources: readonly TableSource[], sticky: string): void {
  const isPipe = (source: TableSource): boolean =>
    typeof source === "string" && (source === STDIN || !statSync(source).isFile());
  if (sources.some(isPipe))
    throw badOption(
      `Requests with the same ${quote(sticky)} got the same config, so they should count together. Pass --cluster ${shellWord(sticky)}. If that column follows from the config, name the one that says who asked, or pass --cluster none.`,
    );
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

/** The log with the chances that the options give it, and with a note of how its own may have been rounded. */
function withChances(log: Log, options: LogOptions): Log {
  if (options.probability === "none") return log;
  if (!probabilityColumn(options)) return asRandom(log, options.probability);
  const { weight, configs } = log.data;
  if (weight.every((each) => each === weight[0]) && isEvenShare(1 / weight[0], configs.length))
    return { ...log, data: { ...log.data, weight: weight.map(() => configs.length) } };
  const rounding = LAST_PLACES.find((unit) =>
    weight.every((each) => Math.abs(1 / each / unit - Math.round(1 / each / unit)) < 1e-6),
  );
  return { ...log, rounding };
}

/** Whether a chance is one in so many, to two decimal places. */
function isEvenShare(chance: number, configs: number): boolean {
  return Math.abs(chance - 1 / configs) < LAST_PLACES[0] - 1e-9;
}

/** Every request had the same chances. With no figure for them, each config's is its share of the requests. */
function asRandom(log: Log, probability: string | number): Log {
  const { runs, configs, weight } = log.data;
  if (typeof probability === "number" && !isEvenShare(probability, configs.length))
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
    isOneSplit: true,
    kinds: log.kinds.map(({ segment }) => ({ segment, candidates: [...configs.keys()] })),
  };
}

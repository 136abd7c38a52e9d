// Reads a log of live requests, and any files of feedback on them, joined by the request's id.

import { badOption, InputError, READ_AS, type Warning } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import type { Log } from "../../core/log.ts";
import { segmentText } from "../../core/segment-text.ts";
import { formatCount, listOf, plural, quote } from "../../core/words.ts";
import { withCosts } from "../judgments.ts";
import { listedMetrics, namedMetrics } from "../metrics.ts";
import { withPattern } from "../name-pattern.ts";
import { NumberReader } from "../numbers.ts";
import { OutputTexts } from "../output-texts.ts";
import { Reading } from "../reading.ts";
import { cellName, cellText, isMissing, numberedName, type Row } from "../rows.ts";
import { failureIn, msPerUnit } from "../shapes/long-rows.ts";
import { EXPORTED } from "../shapes/metric-columns.ts";
import { withPaths } from "../shapes/reshape.ts";
import { filesOf } from "../sources.ts";
import { jsonLines } from "../syntax/json-rows.ts";
import {
  BadRow,
  findColumn,
  forEachRow,
  idIn,
  nameOf,
  type Opening,
  openTable,
  requireColumn,
  type Table,
  type TableSource,
} from "../table.ts";
import { extensionOf } from "../text.ts";
import {
  checkLogOptions,
  isLogHeader,
  type LogColumns,
  type LogOptions,
  logColumns,
  namedInLog,
  probabilityColumn,
} from "./columns.ts";
import { type Assignment, Requests } from "./requests.ts";
import { stickyColumn } from "./sticky.ts";

export interface ReadLog {
  readonly log: Log;
  readonly warnings: readonly Warning[];
  readonly recordsErrors: boolean;
  /** Each request's cell in the column that `text` names. */
  readonly texts: readonly string[];
}

/** What the files have in common, as they are read in turn. */
interface Shared {
  readonly requests: Requests;
  readonly warnings: Warning[];
  score?: string;
  cluster?: string;
  recordsErrors?: boolean;
}

export async function readLog(
  typed: readonly TableSource[],
  options: LogOptions,
): Promise<ReadLog> {
  checkLogOptions(options);
  const shared: Shared = { requests: new Requests(namedMetrics(options)), warnings: [] };
  const { requests, warnings } = shared;
  const named = namedInLog(options);
  const tables: Pick<Table, "columns" | "file">[] = [];
  for (const source of await filesOf(typed)) {
    const file = nameOf(source);
    const opening: Opening = { ...options, isHeader: isLogHeader(options) };
    const growing: Opening = { ...opening, readLog: (text) => jsonLines(file, wholeLines(text)) };
    const table = await withPaths(
      await openTable(source, /^(jsonl|ndjson)$/.test(extensionOf(file)) ? growing : opening),
      named.map(([name]) => name),
    );
    await readRows(table, options, shared);
    tables.push({ columns: table.columns, file: table.file });
  }
  const all = { file: tables[0].file, columns: [...new Set(tables.flatMap((t) => t.columns))] };
  for (const [name, flag] of named)
    if (
      tables.every(
        (table) =>
          findColumn(table, name, ...(flag.includes("--metrics") ? [EXPORTED + name] : [])) < 0,
      )
    )
      requireColumn(all, name, flag);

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

/** A log that is still being written may end in half a line, which is left for next time. */
async function* wholeLines(text: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = "";
  for await (const piece of text) {
    const end =
      piece.lastIndexOf("\n") + 1 || (rest.length > LIMITS.recordChars ? piece.length : 0);
    if (end > 0) yield rest + piece.slice(0, end);
    rest = (end > 0 ? "" : rest) + piece.slice(end);
  }
  if (rest.trimEnd().endsWith("}")) yield rest;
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

async function readRows(table: Table, options: LogOptions, shared: Shared): Promise<void> {
  const { factors, skipInvalid } = options;
  const reading = new Reading(
    { table, options: { factors, skipInvalid } },
    {},
    {},
    new OutputTexts(),
  );
  const first = logColumns(table, options, shared.score);
  const numbers = new NumberReader(
    table,
    [first.probability, first.score, first.cost, first.latency, ...first.metrics],
    options.decimal,
  );
  const needsChance = probabilityColumn(options) !== undefined;
  const guessed = options.cluster === undefined ? stickyColumn(table, first, numbers) : -1;
  let [at, width, isLog] = [first, 0, false];
  // A key of JSON that few rows have may first appear anywhere.
  const locate = (): void => {
    at = logColumns(table, options, shared.score);
    if (at.cluster < 0) at = { ...at, cluster: guessed };
    width = table.columns.length;
    isLog = (at.config >= 0 || at.factors.length > 0) && (at.probability >= 0 || !needsChance);
    shared.score ??= table.columns[at.score];
    shared.recordsErrors ||= at.error >= 0;
  };
  const missing = new Set(options.missing?.map((marker) => String(marker).toLowerCase()));
  const scoreIn = (row: Row): number => {
    if (at.score < 0) return Number.NaN;
    const text = cellText(row[at.score]).toLowerCase();
    if (text === "" || missing.has(text)) return Number.NaN;
    const score = THUMBS.get(text) ?? numbers.readScore(row, at.score);
    return missing.size > 0 && missing.has(String(score)) ? Number.NaN : score;
  };
  const milliseconds = msPerUnit(options);

  await forEachRow(
    table,
    (row) => {
      if (width !== table.columns.length) locate();
      const id = keyIn(row[at.example]);
      const assignment = isLog ? assignmentIn(row, at, reading, numbers) : undefined;
      if (!assignment && id === "")
        throw new BadRow(
          "This row has no config with its probability, so it can only be feedback, and it has no request's id. Name those columns with --config, --probability and --example.",
        );
      if (assignment?.cluster) shared.cluster ??= table.columns[at.cluster];
      const outcomes = [
        scoreIn(row),
        numbers.readAmount(row, at.cost),
        numbers.readAmount(row, at.latency) * milliseconds,
        ...at.metrics.map((column) => numbers.readScore(row, column)),
      ];
      shared.requests.add(id, assignment, outcomes, failureIn(table, row, at));
    },
    (problem, line) => reading.reject(problem, line),
  );
  reading.settle();
  shared.warnings.push(...reading.warnings);
}

const THUMBS = new Map([
  ["up", 1],
  ["down", 0],
]);

/** An id that is the same in two files, though one of them went through a spreadsheet or pandas. */
function keyIn(cell: unknown): string {
  const id = idIn(cell);
  if (isMissing(id)) return "";
  return id.endsWith(".0") ? numberedName(id) : id;
}

/** Undefined for a row of feedback, which has no config and no probability. */
function assignmentIn(
  row: Row,
  at: LogColumns,
  reading: Reading,
  numbers: NumberReader,
): Assignment | undefined {
  const levels = at.factors.map((column) => cellName(row[column]));
  const config =
    levels.length === 0 || levels.includes("")
      ? reading.configNamed(row[at.config])
      : reading.configWith(levels.join("/"), levels);
  const probability = numbers.read(row, at.probability);
  if (config < 0 && Number.isNaN(probability)) return undefined;
  if (config < 0) throw new BadRow("This request has no config. Fill it in on every request.");
  if (at.probability >= 0 && !(probability > 0 && probability <= 1))
    throw new BadRow(
      `Column ${quote(reading.table.columns[at.probability])} has ${quote(cellText(row[at.probability]))}. It must be the chance that the request had of getting its config: above 0, and at most 1.`,
    );
  return {
    config: reading.builder.configs[config],
    probability,
    cluster: keyIn(row[at.cluster]),
    segment: at.segment.map((column) => segmentText(cellName(row[column]))),
    policyChoice: cellName(row[at.policyChoice]),
    candidates: cellName(row[at.candidates]),
    route: cellText(row[at.route]),
    text: at.text < 0 ? undefined : cellText(row[at.text]),
  };
}

// Which column of a log, or of a file of feedback, plays each part.

import { badOption } from "../../core/errors.ts";
import { flagOf } from "../../core/options.ts";
import { namedMetrics } from "../metrics.ts";
import { type ReadOptions, ROLES } from "../options.ts";
import { cellName, cellText, columnKey } from "../rows.ts";
import { EXPORTED } from "../shapes/metric-columns.ts";
import { findColumn, requireColumn, type Table } from "../table.ts";
import { THE_ANSWER } from "../traces/plain-rows.ts";

export interface LogOptions extends ReadOptions {
  /** A column; or the one chance that every config had; or "random"; or "none". */
  readonly probability: string | number;
  readonly segment?: readonly string[];
  /** A column to carry along, as it is. */
  readonly text?: string;
}

/** Indices into a table's columns, or -1. */
export type LogColumns = Readonly<
  Record<
    keyof typeof USUAL | "policyChoice" | "policyHash" | "candidates" | "route" | "time",
    number
  >
> &
  Readonly<Record<"factors" | "segment" | "metrics", readonly number[]>>;

/** The names under which a column plays its part unasked, by the option that can name another. */
const USUAL = {
  example: ["request_id", ...ROLES.example, "id", "trace_id"],
  config: ROLES.config,
  probability: [],
  score: [...ROLES.score, "reward", "rating", "correct", "success", "feedback", "thumbs"],
  cost: ROLES.cost,
  latency: ROLES.latency,
  error: ROLES.error,
  errorCause: ROLES.errorCause,
  cluster: ["sticky", "user_id", "user", "session_id", "conversation_id"],
  text: [],
} as const;

const TIMES = ["timestamp", "time", "created_at", "start_time", "ts", "date"];
/** In seconds since 1970 this is 2001. A smaller number is a count or a duration. */
const EARLIEST = 1e9;

const USUAL_ROLES = Object.keys(USUAL) as (keyof typeof USUAL)[];

export function probabilityColumn({ probability }: LogOptions): string | undefined {
  return typeof probability === "string" && !/^(random|none)$/.test(probability)
    ? probability
    : undefined;
}

function namesFor(options: LogOptions, role: keyof typeof USUAL): readonly string[] {
  const named = role === "probability" ? probabilityColumn(options) : options[role];
  if (named === undefined) return USUAL[role];
  return named === "none" ? [] : [named];
}

/** The columns that the options name, each with its flag. */
export function namedInLog(options: LogOptions): (readonly [name: string, flag: string])[] {
  const roles = USUAL_ROLES.flatMap((role) =>
    options[role] === undefined
      ? []
      : namesFor(options, role).map((name) => [name, flagOf(role)] as const),
  );
  return [
    ...roles,
    ...(options.segment ?? []).map((name) => [name, "--segment"] as const),
    ...namedMetrics(options).map((name) => [name, "--metrics or --require"] as const),
  ];
}

/** @param all The columns of all the files. */
export function requireNamed(all: Pick<Table, "columns" | "file">, options: LogOptions): void {
  const exported = namedMetrics(options).filter((name) => findColumn(all, EXPORTED + name) >= 0);
  for (const [name, flag] of namedInLog(options))
    if (!exported.includes(name)) requireColumn(all, name, flag);
}

/** @param score The score's name, once an earlier file has settled it. */
export function logColumns(table: Table, options: LogOptions, score?: string): LogColumns {
  const each = (names: readonly string[] = []): number[] =>
    names.map((name) => findColumn(table, name));
  const find = (role: keyof typeof USUAL): number => findColumn(table, ...namesFor(options, role));
  const factors = each(options.factors);
  // These names may mean other things in a file that does not have the router's whole record.
  const [policyChoice, policyHash, ...record] = each([
    "policyChoice",
    "policyHash",
    "candidates",
    "route",
  ]);
  const [candidates, route] = record.map((column) => (policyChoice < 0 ? -1 : column));
  const roles = Object.fromEntries(USUAL_ROLES.map((role) => [role, find(role)]));
  const found: LogColumns = {
    ...(roles as Record<keyof typeof USUAL, number>),
    ...{ policyChoice, candidates, route, policyHash },
    time: policyHash < 0 ? -1 : timeColumn(table),
    ...(score !== undefined && { score: findColumn(table, score) }),
    factors: factors.includes(-1) ? [] : factors,
    segment: each(options.segment),
    metrics: namedMetrics(options).map((name) => findColumn(table, EXPORTED + name, name)),
  };
  // A router with no sticky field records a blank one, and then another column may still say who asked.
  const isBlank =
    options.cluster === undefined &&
    table.sample.every((row) => cellName(row[found.cluster]) === "");
  const other = isBlank ? findColumn(table, ...USUAL.cluster.slice(1)) : -1;
  return other < 0 ? found : { ...found, cluster: other };
}

/** A date's place in time, in any one unit. NaN for a text that is no date. */
export function momentIn(text: string): number {
  if (Number(text) >= EARLIEST) return Number(text);
  return /\d([-/])\w+\1\d|\d:\d\d/.test(text) ? Date.parse(text) : Number.NaN;
}

/** A column of dates that has a usual name, or else one that the rows are sorted by, which a user's birthday is not. */
function timeColumn(table: Table): number {
  const isDated = (column: number): boolean =>
    column >= 0 && table.sample.some((row) => momentIn(cellText(row[column])));
  const isSorted = (column: number): boolean => {
    const moments = table.sample.flatMap((row) => momentIn(cellText(row[column])) || []);
    // Requests may be logged a little out of turn, so only moments that are far apart are compared.
    const stride = Math.ceil(moments.length / 20);
    const marks = moments.filter((_, place) => place % stride === 0);
    const ways = marks.slice(1).map((moment, place) => Math.sign(moment - marks[place]));
    return 2 * moments.length > table.sample.length && ways.includes(1) !== ways.includes(-1);
  };
  const named = TIMES.map((name) => findColumn(table, name)).find(isDated);
  return named ?? table.columns.findIndex((_, column) => isSorted(column));
}

/** The columns that could have chosen the config. A segment, a time or a request's text could, and a result could not. */
export function spareColumns({ columns }: Table, at: LogColumns): number[] {
  const used = Object.values({ ...at, segment: [], time: -1, text: -1 }).flat();
  return columns.flatMap((name, column) =>
    used.includes(column) || THE_ANSWER.test(columnKey(name)) ? [] : column,
  );
}

/** Whether a row is the header of a log, or of its feedback. */
export function isLogHeader(options: LogOptions): (cells: readonly string[]) => boolean {
  const known = (["example", "config", "probability", "score"] as const).flatMap((role) =>
    namesFor(options, role).map(columnKey),
  );
  return (cells) => cells.filter((cell) => known.includes(columnKey(cell))).length > 1;
}

/** The options that describe comparisons, which a log has none of. */
const NOT_FOR_LOGS = [
  ...["set", "pick", "rank", "group", "position", "length", "count", "outputId", "configs"],
  ...["items", "winner", "winnerScale", "survey", "pickCodes", "picks", "configFromFile", "rows"],
  ...["model", "adjust", "rater", "period", "weight", "against", "people", "next", "basis", "drop"],
];

export function checkLogOptions(options: LogOptions & { readonly by?: string }): void {
  const [stray] =
    Object.entries(options).find(
      ([name, value]) =>
        value !== undefined && (NOT_FOR_LOGS.includes(name) || (name === "by" && value === "wins")),
    ) ?? [];
  if (stray === undefined) return;
  const remedy = stray === "drop" ? "Use --retired instead" : "Remove it";
  throw badOption(
    `${flagOf(stray)} does not apply to a log of live requests, which --probability says this is. ${remedy}.`,
  );
}

// Which column of a log, or of a file of feedback, plays each part.

import { badOption } from "../../core/errors.ts";
import { flagOf } from "../../core/options.ts";
import { namedMetrics } from "../metrics.ts";
import { type ReadOptions, ROLES } from "../options.ts";
import { cellName, columnKey } from "../rows.ts";
import { EXPORTED } from "../shapes/metric-columns.ts";
import { findColumn, requireColumn, type Table } from "../table.ts";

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
    time: policyHash < 0 ? -1 : findColumn(table, ...TIMES),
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

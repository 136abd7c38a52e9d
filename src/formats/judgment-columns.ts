import type { Outcome } from "../core/dataset.ts";
import { InputError } from "../core/errors.ts";
import { flagOf } from "../core/options.ts";
import { listOf, quote, shellWord } from "../core/words.ts";
import type { ReadOptions, Role } from "./options.ts";
import { ROLES } from "./options.ts";
import { cellText, columnKey } from "./rows.ts";
import { findColumn, requireColumn, type Table } from "./table.ts";

/** Column indices; -1 where there is none. */
export type Shape =
  | { readonly kind: "long"; readonly outcome: Outcome; readonly factors: readonly number[] }
  | {
      readonly kind: "wide";
      readonly items: readonly number[];
      readonly best: number;
      readonly worst: number;
    }
  | { readonly kind: "orderings"; readonly items: readonly number[] }
  | { readonly kind: "pairs"; readonly items: readonly number[]; readonly winner: number };

type Header = Pick<Table, "columns" | "file">;

const OUTCOMES = ["pick", "rank", "score"] as const;

/** The column for a role: the one named, else one with the role's name that has no other part. */
export function columnFor(header: Header, options: ReadOptions, role: Role): number {
  const named = options[role];
  if (named === "none" && findColumn(header, named) < 0) return -1;
  if (named !== undefined) return requireColumn(header, named, flagOf(role));
  const index = findColumn(header, ...ROLES[role]);
  return index >= 0 && namedColumns(options).includes(columnKey(header.columns[index]))
    ? -1
    : index;
}

function namedColumns(options: ReadOptions): string[] {
  const named = (Object.keys(ROLES) as Role[]).flatMap((role) => options[role] ?? []);
  return [...named, ...(options.factors ?? [])].map(columnKey);
}

/** Null when the columns make no known shape. Throws if an option names a missing column. */
export function shapeOf(header: Header, options: ReadOptions): Shape | null {
  const has = (role: Role): boolean => columnFor(header, options, role) >= 0;
  for (const role of Object.keys(ROLES) as Role[]) if (options[role]) has(role);
  const outcome = OUTCOMES.find((role) => options[role] && has(role)) ?? OUTCOMES.find(has);
  const factors = options.factors ?? [];
  const inName = has("config") && factors.every((name) => findColumn(header, name) < 0);
  if (outcome && (has("config") || factors.length > 0) && (has("example") || has("set"))) {
    const columns = inName ? [] : factors.map((name) => requireColumn(header, name, "--factors"));
    return { kind: "long", outcome, factors: columns };
  }
  const items = numbered(header, "item");
  const best = findColumn(header, "best", "best_item");
  const worst = findColumn(header, "worst", "worst_item");
  if (items.length > 1 && Math.max(best, worst) >= 0) return { kind: "wide", items, best, worst };
  const ranks = numbered(header, "rank");
  if (ranks.length > 1) return { kind: "orderings", items: ranks };
  const winner = findColumn(header, "winner");
  const sides = sidesOf(header);
  return sides && winner >= 0 ? { kind: "pairs", items: sides, winner } : null;
}

function sidesOf(header: Header): number[] | undefined {
  return [
    ["model_a", "model_b"],
    ["left", "right"],
  ]
    .map((names) => names.map((name) => findColumn(header, name)))
    .find((sides) => Math.min(...sides) >= 0);
}

export function isJudgmentsHeader(columns: readonly string[], options: ReadOptions): boolean {
  try {
    return shapeOf({ columns, file: "" }, options) !== null;
  } catch {
    return false;
  }
}

/** The columns `stem1`, `stem2` and so on, by number. */
function numbered(header: Header, stem: string): number[] {
  const pattern = new RegExp(`^${stem}(\\d+)$`);
  return header.columns
    .flatMap((name) => {
      const number = pattern.exec(columnKey(name))?.[1];
      return number === undefined
        ? []
        : [{ number: Number(number), index: findColumn(header, columnKey(name)) }];
    })
    .sort((a, b) => a.number - b.number)
    .map(({ index }) => index);
}

const LIKELY = {
  example: /^(.*id|task|prompt|question|query|case|testcase|sample|input|problem|respondent|race)$/,
  set: /^(run|block|repeat|trial|epoch|round|seed)$/,
  factors: /model|prompt$|tool|strategy|agent|variant|system|provider|method|name$|^item$/,
  score: /score|solved|correct|pass|accuracy|reward|rating|grade|success|value|result/,
} as const;

/** The columns whose names suggest that they could play this part. */
export function likelyColumns({ columns }: Header, part: keyof typeof LIKELY): string[] {
  return columns.filter((name) => LIKELY[part].test(columnKey(name)));
}

/** The error for a table of no known shape, with a best guess at the command that reads it. */
export function unknownShape(table: Table, options: ReadOptions): InputError {
  const sides = options.factors ? undefined : sidesOf(table)?.map((side) => table.columns[side]);
  if (sides) {
    const message = `These look like pairs, and no column is called "winner". Add one that holds ${sides.join(", ")} or tie.`;
    return new InputError("unknown-shape", message, { file: table.file });
  }
  const has = (role: Role): boolean => columnFor(table, options, role) >= 0;
  const flags = new Map<string, string>();
  for (const role of Object.keys(ROLES) as Role[])
    if (options[role]) flags.set(role, options[role]);
  if (options.factors) flags.set("factors", options.factors.join(","));
  const missing: string[] = [];
  const spare = (names: readonly string[]): string[] =>
    names.filter((name) => ![...flags.values()].some((value) => value.split(",").includes(name)));
  if (!has("config") && !options.factors) {
    missing.push("the config");
    flags.set("factors", spare(likelyColumns(table, "factors")).join(",") || "COLUMN");
  }
  if (!OUTCOMES.some(has)) {
    missing.push("the pick, rank or score");
    const [name = "COLUMN"] = spare(likelyColumns(table, "score"));
    const holdsPicks = table.sample.some((row) =>
      /^(best|-1)$/i.test(cellText(row[table.columns.indexOf(name)])),
    );
    flags.set(holdsPicks ? "pick" : "score", name);
  }
  if (!has("example") && !has("set")) {
    missing.push("the example");
    flags.set("example", spare(likelyColumns(table, "example"))[0] ?? "COLUMN");
    const [set] = spare(likelyColumns(table, "set"));
    if (set) flags.set("set", set);
  }
  const command = [table.file, ...[...flags].flatMap(([flag, value]) => [`--${flag}`, value])];
  return new InputError(
    "unknown-shape",
    `Cannot tell which column holds ${listOf(missing)}. The columns are ` +
      `${listOf(table.columns.map(quote), 30)}. With one row for each output, try:\n` +
      `  bestworst fit ${command.map(shellWord).join(" ")}\n` +
      "With one row for each comparison, name the columns item1, item2, ..., best and worst; or " +
      "rank1, rank2, ...; or model_a, model_b and winner.",
    { file: table.file },
  );
}

import { READ_AS, type Warning } from "../core/errors.ts";
import { abbreviate, bothEnds, plural } from "../core/words.ts";
import type { Summary, Unsettled, Verdict } from "../decide/result.ts";
import { byRemedy, isHarmless } from "./warnings.ts";
import { errorLines } from "./words/dependence.ts";

// What a report says, in no format. Every string is plain text, which each format escapes.

export interface Column {
  readonly title: string;
  readonly cells: readonly string[];
  /** Text, as opposed to numbers. */
  readonly left?: boolean;
  /** From 0 for the worst to 1 for the best, to shade the cells by. */
  readonly shades?: readonly (number | null)[];
  /** To mark the cells with. */
  readonly verdicts?: readonly (Verdict | null)[];
}

/** An estimate with its interval or, given `box`, a box plot. */
export interface Span {
  readonly low: number;
  readonly mid: number;
  readonly high: number;
  readonly box?: readonly [number, number];
  readonly verdict?: Verdict | null;
}

export interface Scale {
  /** Whether a line's axis starts at 0, so that a small change looks small. */
  readonly fromZero?: boolean;
  readonly title: string;
  readonly format: (value: number) => string;
}

/** A small chart for each row of a table, all on one axis. */
export interface Strips extends Scale {
  readonly spans: readonly (Span | null)[];
  /** How many columns come before it. */
  readonly after: number;
}

/** It holds every row. Each format shows as many as suit it, and says where the rest are. */
export interface Table {
  /** Whether its rows run from the earliest to the latest. A page then folds away the first ones. */
  readonly isOverTime?: boolean;
  readonly columns: readonly Column[];
  readonly strips?: Strips;
  /** The config that each row is about, for a format that can link to it. */
  readonly configs?: readonly string[];
}

export interface LineChart {
  readonly caption: string;
  readonly across: readonly string[];
  readonly y: Scale;
  readonly lines: readonly Line[];
}

interface Line {
  readonly name: string;
  readonly values: readonly (number | null)[];
  /** How far each value's interval reaches to either side. */
  readonly halfWidths?: readonly number[];
  /** The places in `across` to ring. */
  readonly marked?: readonly number[];
}

export interface FrontierChart {
  readonly caption: string;
  readonly x: Scale;
  readonly y: Scale;
  readonly points: readonly (Span & { readonly name: string; readonly x: number })[];
  /** Names, from the left. */
  readonly frontier: readonly string[];
  /** The point that is labelled first, and in bold. */
  readonly chosen?: string;
  /** A line to compare with, by its corners from the left. */
  readonly reference?: {
    readonly name: string;
    readonly ends: readonly (readonly [x: number, y: number])[];
  };
}

/** One place where two texts differ. Either side may be empty. */
export type Edit = Readonly<Record<"removed" | "added", string>>;

/** One example, with what each side did on it. A format with little room cuts those texts short. */
export interface SideBySide {
  readonly example: string;
  readonly input: string;
  readonly account: string;
  readonly sides: readonly (readonly [title: string, text: string])[];
}

export type Block =
  | { readonly text: string; readonly tone?: "lead" | "warning" | "note" | "subheading" | "state" }
  /** Short lines that belong to the text above them. */
  | { readonly items: readonly string[] }
  | { readonly next: string; readonly command?: string; readonly alternative?: string }
  | { readonly diff: readonly (string | Edit)[] }
  | SideBySide
  | { readonly fold: string; readonly blocks: readonly Block[] }
  | Table
  | { readonly charts: readonly (LineChart | FrontierChart)[] };

export interface Section {
  readonly heading?: string;
  /** Detail, which a page shows only when it is opened, and a terminal leaves out. */
  readonly isFolded?: boolean;
  /** Whether a wide page sets its charts beside its words. */
  readonly isOpening?: boolean;
  readonly blocks: readonly Block[];
}

export interface Document {
  readonly title: string;
  readonly sections: readonly Section[];
}

export function column<Row>(
  title: string,
  rows: readonly Row[],
  cell: (row: Row) => string,
): Column {
  return { title, cells: rows.map(cell), left: true };
}

/** A column of numbers, or none if no row has one. */
export function numbers<Row>(
  title: string,
  rows: readonly Row[],
  pick: (row: Row) => number | null | undefined,
  format: (value: number) => string,
): Column[] {
  const values = rows.map((row) => pick(row) ?? null);
  if (values.every((value) => value === null)) return [];
  return [{ title, cells: values.map((value) => (value === null ? "-" : format(value))) }];
}

export function note(text: string): Block {
  return { text, tone: "note" };
}

export function summaryBlocks({
  headline,
  explanation,
  dependsOn,
}: Omit<Summary, "summary"> & Pick<Unsettled, "dependsOn">): Block[] {
  const items = dependsOn?.withholds ? errorLines(dependsOn.errors) : [];
  return [
    { text: headline, tone: "lead" },
    ...(items.length > 0 ? [{ items }] : []),
    ...(explanation ? [{ text: explanation }] : []),
  ];
}

/** What to do next, with the command that does it if one can. */
export interface Step {
  readonly advice: string;
  readonly command?: string;
  readonly alternative?: string;
}

export function stepBlock({ advice, command, alternative }: Step): Block {
  return { next: advice, command, alternative };
}

/** The warnings but the one that the report opens with, if its answer depends on something. */
export function otherWarnings(
  warnings: readonly Warning[],
  dependsOn: Unsettled["dependsOn"],
): Warning[] {
  const opening = dependsOn?.withholds
    ? warnings.find(({ code }) => code === "depends-on")
    : undefined;
  return warnings.filter((warning) => warning !== opening);
}

export function warningBlocks(warnings: readonly Warning[]): Block[] {
  const merged = byRemedy(warnings);
  const notes = merged.filter(isHarmless).map(({ message }) => note(message));
  return [
    ...merged
      .filter((warning) => !isHarmless(warning))
      .map(
        ({ code, message }): Block => ({
          text: message,
          tone: code === READ_AS ? "note" : "warning",
        }),
      ),
    ...(notes.length > 0 ? [{ fold: "Notes that do not change the answer", blocks: notes }] : []),
  ];
}

/** For a format with little room: the example's title, and each side on one line. */
export function inBrief({ example, input, sides }: SideBySide) {
  const inLine = (text: string): string => text.replace(/\s+/g, " ").trim();
  return {
    title: input ? `${example}: "${bothEnds(inLine(input), 300)}"` : example,
    sides: sides.map(([title, text]) => [title, abbreviate(inLine(text), 400)]),
  };
}

export function withContent(sections: readonly Section[]): Section[] {
  return sections.filter(({ blocks }) => blocks.length > 0);
}

/** The first rows of a table, and for a longer one a sentence on the rest. */
export function firstRows(table: Table, most: number): { table: Table; rest?: string } {
  const { columns, strips } = table;
  const left = columns[0].cells.length - most;
  if (left <= 0) return { table };
  return {
    table: {
      ...table,
      columns: columns.map((whole) => ({ ...whole, cells: whole.cells.slice(0, most) })),
      strips: strips && { ...strips, spans: strips.spans.slice(0, most) },
    },
    rest: `${plural(left, "more row")} ${left === 1 ? "is" : "are"} left out here. The JSON has them all.`,
  };
}

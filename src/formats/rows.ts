import { most } from "../core/order.ts";
import { fromPrintable, printableCell } from "../core/plain-text.ts";

/** One row's cells, in the order of the table's columns. From CSV they are all text, and from a sheet text or numbers. */
export type Row = readonly unknown[];

export interface Batch {
  readonly rows: readonly Row[];
  /** The line on which each row starts. */
  readonly lines: readonly number[];
  /** Rows that could not be reshaped, and so are not among `rows`. */
  readonly faults?: readonly (readonly [problem: string, line: number])[];
}

/** Rows as a parser gives them. `columns` is filled by the first batch, and grows as JSON keys appear. */
export interface RowSource {
  readonly columns: readonly string[];
  /** Null where cells have types of their own, as in JSON and Parquet. A spreadsheet is given a tab. */
  readonly delimiter: string | null;
  readonly batches: AsyncGenerator<Batch>;
}

/** A column's name without regard to case, spaces, hyphens or underscores. */
export function columnKey(name: string): string {
  return name.toLowerCase().replace(/[\s_-]+/g, "");
}

export function cellText(cell: unknown): string {
  if (typeof cell === "string") return cell.trim();
  if (cell === undefined || cell === null) return "";
  return typeof cell === "object" ? JSON.stringify(cell) : String(cell);
}

/** A cell as the name of something, so that the ways of typing one name give one string. */
export function cellName(cell: unknown): string {
  const text = cellText(cell);
  // Most names are plain, and a large file has millions.
  if (!/[^ -&(-[\]-~]/.test(text)) return text;
  return fromPrintable(text)
    .replace(/^'(?='*[=+\-@])/, "")
    .normalize("NFC");
}

/** A name without the ".0" that pandas gives whole numbers beside a blank. */
export function numberedName(cell: unknown): string {
  return cellName(cell).replace(/^(\d+)\.0$/, "$1");
}

/** The same, without regard to case or spacing. */
export function looseName(cell: unknown): string {
  return numberedName(cell).toLowerCase().replace(/\s+/g, " ");
}

/** Text that a spreadsheet will not run as a formula, and that cannot drive a terminal. `cellName` reverses it. */
export function inert(text: string): string {
  return printableCell(/^'*[=+\-@\t\r]/.test(text) ? `'${text}` : text);
}

/** What statistical software and spreadsheets write for a missing value. */
export function isMissing(text: string): boolean {
  return /^(|na|n\/a|#n\/a|nan|null|none|-)$/i.test(text);
}

/** Undefined when the text is not a way of writing yes or no. */
export function yesOrNo(text: string): boolean | undefined {
  if (/^(true|yes|y|pass|passed|1)$/i.test(text)) return true;
  return /^(false|no|n|fail|failed|0)$/i.test(text) ? false : undefined;
}

/** Whether the text of an `error` column reports one. */
export function isError(text: string): boolean {
  return !isMissing(text) && !/^(false|no?|0+([.,]0*)?|\[\s*\]|\{\s*\}|ok|success)$/i.test(text);
}

/** What a spreadsheet calls a row that sums up the others. */
export const SUMMARY = /^((grand |sub-?)?totals?|sum|average|mean):?$/i;

/** The header is looked for among this many rows, which leaves room for a title and notes. */
export const HEADER_ROWS = 40;

/** The cells up to the last that is filled in. */
export function trimmed<Cell>(cells: readonly Cell[]): Cell[] {
  return cells.slice(0, cells.findLastIndex((cell) => cell !== "") + 1);
}

/** For a header that is not recognised: the first of the rows with the most cells. */
export function widest<Candidate extends { readonly cells: readonly string[] }>(
  rows: readonly Candidate[],
): Candidate | undefined {
  // R and pandas leave the first cell of a header blank.
  const width = ({ cells }: Candidate): number =>
    cells.filter((cell, index) => cell !== "" || (index === 0 && cells[1])).length;
  return most(rows, width);
}

/** A cell of a sheet or of Parquet, with only JSON's types. A whole number too long to keep becomes text. */
export function plainCell(cell: unknown): unknown {
  if (typeof cell === "bigint")
    return Number.isSafeInteger(Number(cell)) ? Number(cell) : String(cell);
  if (typeof cell !== "object" || cell === null) return Number.isNaN(cell) ? null : cell;
  if (cell instanceof Date) return cell.toJSON()?.replace("T00:00:00.000Z", "") ?? null;
  if (cell instanceof Uint8Array) return Buffer.from(cell).toString("base64");
  if (Array.isArray(cell)) return cell.map(plainCell);
  return Object.fromEntries(Object.entries(cell).map(([key, inner]) => [key, plainCell(inner)]));
}

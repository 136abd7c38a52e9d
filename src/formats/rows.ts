/** One row's cells, in the order of the table's columns. From CSV they are all text. */
export type Row = readonly unknown[];

export interface Batch {
  readonly rows: readonly Row[];
  /** The line on which each row starts. */
  readonly lines: readonly number[];
}

/** Rows as a parser gives them. `columns` is filled by the first batch, and grows as JSON keys appear. */
export interface RowSource {
  readonly columns: readonly string[];
  /** Null for JSON. */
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
  return cellText(cell)
    .replace(/^'(?='*[=+\-@])/, "")
    .normalize("NFC");
}

/** A name without regard to case, spacing, or the ".0" that pandas gives whole numbers beside a blank. */
export function looseName(cell: unknown): string {
  return cellName(cell)
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/^(\d+)\.0$/, "$1");
}

/** Text that a spreadsheet will not run as a formula. `cellName` reverses it. */
export function inert(text: string): string {
  return /^'*[=+\-@\t\r]/.test(text) ? `'${text}` : text;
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

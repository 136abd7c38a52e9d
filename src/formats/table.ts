import { badOption, InputError } from "../core/errors.ts";
import { hasLostDigits, LOST_DIGITS } from "../core/json.ts";
import { LIMITS } from "../core/limits.ts";
import { quote, suggest } from "../core/words.ts";
import { type Batch, cellName, cellText, columnKey, type Row, type RowSource } from "./rows.ts";
import { csvRows } from "./syntax/csv-rows.ts";
import { jsonLines, jsonList, objectRows, type Records } from "./syntax/json-rows.ts";
import { displayName, extensionOf, readText, readWholeText } from "./text.ts";

/** A path ("-" for standard input) to a file of rows, or the rows themselves. */
export type TableSource = string | readonly object[];

/** A table that is read once, as a stream. */
export interface Table extends RowSource {
  readonly file: string;
  /** The first rows, from which the file's conventions are decided. `batches` gives them again. */
  readonly sample: readonly Row[];
}

const OPENING_CHARS = 60_000;
const SAMPLE_ROWS = 5000;

export function nameOf(source: TableSource): string {
  return typeof source === "string" ? displayName(source) : "the rows given";
}

export interface Opening {
  readonly encoding?: string;
  readonly sheet?: string;
  /** Recognises the header, which tells it from a title. */
  readonly isHeader: (cells: readonly string[]) => boolean;
  /** The file that the rows came from, if they are given as a list. */
  readonly file?: string;
  /** Another reader of JSON, for a log that may still be being written. */
  readonly readLog?: (text: AsyncIterable<string>) => AsyncIterable<Records>;
  /** The least number of rows to read ahead. */
  readonly sampleRows?: number;
}

export async function openTable(source: TableSource, opening: Opening): Promise<Table> {
  const { file = nameOf(source) } = opening;
  const rows =
    typeof source === "string"
      ? await parseFile(source, opening)
      : objectRows(file, [source.map((row, index) => [row, index + 1] as const)]);
  return sampled({ ...rows, file }, opening.sampleRows);
}

/** The same rows, with at least so many of them in the sample. */
export async function sampled(source: Omit<Table, "sample">, size = SAMPLE_ROWS): Promise<Table> {
  const { seen, all } = await peek<Batch>(source.batches, size, (batch) => batch.rows.length);
  if (seen.every(({ rows, faults }) => rows.length === 0 && !faults?.length)) {
    const message = "There are no rows of data here. Check that it is the right file.";
    throw new InputError("empty-file", message, { file: source.file });
  }
  return { ...source, sample: seen.flatMap((batch) => batch.rows), batches: all };
}

export function isPrefLib(source: TableSource): boolean {
  return typeof source === "string" && /^[st]o[ci]$/.test(extensionOf(source));
}

async function parseFile(path: string, opening: Opening): Promise<RowSource> {
  const { encoding, sheet, isHeader, readLog } = opening;
  const [file, extension] = [displayName(path), extensionOf(path)];
  if (/^xls[xm]$/.test(extension))
    return (await import("./syntax/sheet-rows.ts")).sheetRows(path, sheet, isHeader);
  if (sheet !== undefined)
    throw badOption("Only an .xlsx file has sheets. Remove --sheet.", { file });
  if (extension === "parquet") return (await import("./syntax/parquet-rows.ts")).parquetRows(path);
  if (isPrefLib(path))
    return (await import("./syntax/preflib-rows.ts")).preflibRows(
      file,
      await readWholeText(path, encoding, LIMITS.exportBytes),
    );
  if (/^(xls|xlsb|ods|numbers|zip|zst|bz2|xz|feather|arrow|pkl|rds|sav|dta)$/.test(extension)) {
    const message = `A .${extension} file is not read. Unpack it, or save it as CSV, JSONL, .xlsx or Parquet.`;
    throw new InputError("bad-file", message, { file });
  }
  const { seen, all } = await peek(
    readText(path, encoding, undefined, readLog !== undefined),
    OPENING_CHARS,
    (piece) => piece.length,
  );
  const start = seen.join("");
  const first = /^[ct]sv$/.test(extension) ? "" : start.trimStart()[0];
  if (first === "[" || first === "{" || /^(jsonl?|ndjson)$/.test(extension))
    return objectRows(file, readLog?.(all) ?? (first === "[" ? jsonList : jsonLines)(file, all));
  return csvRows(file, start, all, isHeader);
}

/** Reads until `enough` has been seen. `all` then starts from the beginning. */
async function peek<T>(
  source: AsyncGenerator<T>,
  enough: number,
  sizeOf: (item: T) => number,
): Promise<{ seen: T[]; all: AsyncGenerator<T> }> {
  const seen: T[] = [];
  for (let size = 0; size < enough; ) {
    const next = await source.next();
    if (next.done) break;
    seen.push(next.value);
    size += sizeOf(next.value);
  }
  async function* all(): AsyncGenerator<T> {
    try {
      yield* seen;
      yield* source;
    } finally {
      await source.return(undefined);
    }
  }
  return { seen, all: all() };
}

/** The index of the column with the first of these names that there is, or -1. */
export function findColumn(
  table: Pick<Table, "columns" | "file">,
  ...names: readonly string[]
): number {
  for (const name of names) {
    const alike = table.columns.flatMap((column, i) =>
      columnKey(column) === columnKey(name) ? [i] : [],
    );
    const exact = alike.filter((i) => table.columns[i] === name);
    if (exact.length === 1 || alike.length === 1) return exact[0] ?? alike[0];
    if (alike.length === 0) continue;
    const message = `More than one column is called ${quote(name)}. Rename or remove all but one.`;
    throw new InputError("duplicate-column", message, { file: table.file });
  }
  return -1;
}

/** The columns that a reader may add to the user's. */
export const ADDED = { file: "(file)", winner: "(winner)", count: "(count)" };

export function isAdded(name: string): boolean {
  return Object.values(ADDED).includes(name);
}

/** The error for a file whose columns cannot be read in any known way. */
export function unknownShape(file: string, message: string): InputError {
  return new InputError("unknown-shape", message, { file });
}

/** The index of a column that the user named with `option`. */
export function requireColumn(
  table: Pick<Table, "columns" | "file">,
  name: string,
  option: string,
): number {
  const index = findColumn(table, name);
  if (index >= 0) return index;
  const usersColumns = table.columns.filter((column) => !isAdded(column));
  const message = `${option} names ${quote(name)}, which is not a column. ${suggest(name, usersColumns)}`;
  throw new InputError("unknown-column", message, { file: table.file });
}

/** Why a row cannot be used, and what to do. The reader adds the file and the line. */
export class BadRow {
  readonly problem: string;

  constructor(problem: string) {
    this.problem = problem;
  }
}

export function notACount({ columns }: Table, column: number): BadRow {
  return new BadRow(`Column ${quote(columns[column])} must hold a whole number of judgments.`);
}

/** A cell as an id. Two long numbers that JSON has rounded could be taken for one. */
export function idIn(cell: unknown): string {
  if (typeof cell === "number" && hasLostDigits(cell)) throw new BadRow(`An id ${LOST_DIGITS}`);
  return cellName(cell);
}

/** Cells past the last column mean that the others have shifted. */
export function checkWidth({ columns, delimiter }: Table, row: Row): void {
  if (
    row.length <= columns.length ||
    row.slice(columns.length).every((cell) => cellText(cell) === "")
  )
    return;
  throw new BadRow(
    `It has ${row.length} cells and the header has ${columns.length}. Put quotes around any cell ` +
      `that holds ${quote(delimiter ?? ",")}, or name every column in the header.`,
  );
}

/** Visits every row. The first `BadRow` stops the reading, unless `onBadRow` takes it. */
export async function forEachRow(
  table: Table,
  visit: (row: Row, line: number) => void,
  onBadRow?: (problem: string, line: number) => void,
): Promise<void> {
  const reject = (problem: string, line: number): void => {
    if (!onBadRow) throw new InputError("bad-row", problem, { file: table.file, line });
    onBadRow(problem, line);
  };
  for await (const { rows, lines, faults = [] } of table.batches) {
    for (const [problem, line] of faults) reject(problem, line);
    for (let i = 0; i < rows.length; i++) {
      try {
        checkWidth(table, rows[i]);
        visit(rows[i], lines[i]);
      } catch (error) {
        if (!(error instanceof BadRow)) throw error;
        reject(error.problem, lines[i]);
      }
    }
  }
}

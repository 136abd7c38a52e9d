import { InputError } from "../core/errors.ts";
import { quote, suggest } from "../core/words.ts";
import { type Batch, cellText, columnKey, type Row, type RowSource } from "./rows.ts";
import { csvRows } from "./syntax/csv-rows.ts";
import { jsonLines, jsonList, objectRows } from "./syntax/json-rows.ts";
import { displayName, readText } from "./text.ts";

/** A path ("-" for standard input) to CSV, TSV, JSONL or JSON, or the rows themselves. */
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

/** @param onUnfinished For a log that is still being written: see `jsonLines`. */
export async function openTable(
  source: TableSource,
  encoding: string | undefined,
  isHeader: (cells: readonly string[]) => boolean,
  file = nameOf(source),
  onUnfinished?: (line: number) => void,
): Promise<Table> {
  const rows =
    typeof source === "string"
      ? await parseFile(source, encoding, isHeader, onUnfinished)
      : objectRows(file, [source.map((row, index) => [row, index + 1] as const)]);
  const { seen, all } = await peek<Batch>(rows.batches, SAMPLE_ROWS, (batch) => batch.rows.length);
  const sample = seen.flatMap((batch) => batch.rows);
  if (sample.length === 0) {
    throw new InputError(
      "empty-file",
      "There are no rows of data here. Check that it is the right file.",
      { file },
    );
  }
  return { ...rows, file, sample, batches: all };
}

async function parseFile(
  path: string,
  encoding: string | undefined,
  isHeader: (cells: readonly string[]) => boolean,
  onUnfinished?: (line: number) => void,
): Promise<RowSource> {
  const file = displayName(path);
  const { seen, all } = await peek(
    readText(path, encoding, undefined, onUnfinished !== undefined),
    OPENING_CHARS,
    (piece) => piece.length,
  );
  const opening = seen.join("");
  const first = /\.[ct]sv$/i.test(path) ? "" : opening.trimStart()[0];
  if (first === "[") return objectRows(file, jsonList(file, all));
  if (first === "{" || /\.(jsonl?|ndjson)$/i.test(path))
    return objectRows(file, jsonLines(file, all, onUnfinished));
  return csvRows(file, opening, all, isHeader);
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

/** The index of a column that the user named with `option`. */
export function requireColumn(
  table: Pick<Table, "columns" | "file">,
  name: string,
  option: string,
): number {
  const index = findColumn(table, name);
  if (index >= 0) return index;
  const message = `${option} names ${quote(name)}, which is not a column. ${suggest(name, table.columns)}`;
  throw new InputError("unknown-column", message, { file: table.file });
}

/** Why a row cannot be used, and what to do. The reader adds the file and the line. */
export class BadRow {
  readonly problem: string;

  constructor(problem: string) {
    this.problem = problem;
  }
}

/** Cells past the last column mean that the others have shifted. */
function checkWidth({ columns, delimiter }: Table, row: Row): void {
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
  for await (const { rows, lines } of table.batches) {
    for (let i = 0; i < rows.length; i++) {
      try {
        checkWidth(table, rows[i]);
        visit(rows[i], lines[i]);
      } catch (error) {
        if (!(error instanceof BadRow)) throw error;
        if (!onBadRow)
          throw new InputError("bad-row", error.problem, { file: table.file, line: lines[i] });
        onBadRow(error.problem, lines[i]);
      }
    }
  }
}

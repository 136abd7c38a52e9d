import { InputError, messageOf } from "../../core/errors.ts";
import { isObject, isTooDeep, TOO_DEEP, tryParseJson } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";
import type { Batch, Row, RowSource } from "../rows.ts";

/** Values, each with the line that it starts on. */
export type Records = (readonly [value: unknown, line: number])[];

/** Rows of objects. Each new key becomes a column. */
export function objectRows(
  file: string,
  records: AsyncIterable<Records> | Iterable<Records>,
): RowSource {
  const columns: string[] = [];
  const index = new Map<string, number>();
  const toRow = (value: unknown, line: number): Row => {
    if (!isObject(value)) {
      const message =
        'Each record must be an object, such as {"id": "a", ...}, and this one is not.';
      throw new InputError("bad-json", message, { file, line });
    }
    if (isTooDeep(value))
      throw new InputError("too-large", `This record ${TOO_DEEP}`, { file, line });
    const row: unknown[] = [];
    for (const key of Object.keys(value)) {
      let column = index.get(key);
      if (column === undefined) {
        column = columns.push(key.trim()) - 1;
        index.set(key, column);
      }
      row[column] = value[key];
    }
    return row;
  };
  async function* batches(): AsyncGenerator<Batch> {
    for await (const batch of records) {
      yield {
        rows: batch.map(([value, line]) => toRow(value, line)),
        lines: batch.map(([, line]) => line),
      };
    }
  }
  return { columns, delimiter: null, batches: batches() };
}

/** One JSON value on each line. */
export async function* jsonLines(
  file: string,
  text: AsyncIterable<string>,
): AsyncGenerator<Records> {
  let line = 0;
  const parseLines = (lines: readonly string[]): Records => {
    const records: Records = [];
    try {
      for (const source of lines) {
        line++;
        if (source.trim() !== "") records.push([parsePythonJson(source), line]);
      }
    } catch (error) {
      const remedy = "Put one whole object on each line, or all the objects in one list.";
      const message = `Not valid JSON (${messageOf(error)}). ${remedy}`;
      throw new InputError("bad-json", message, { file, line });
    }
    return records;
  };
  let rest = "";
  for await (const piece of text) {
    const lines = piece.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    yield parseLines(lines);
    if (rest.length > LIMITS.recordChars) {
      const message = `This line is over the limit of ${LIMITS.recordChars / 1024 ** 2} MiB. Put one object on each line.`;
      throw new InputError("too-large", message, { file, line: line + 1 });
    }
  }
  yield parseLines([rest]);
}

/** The items of one JSON list, without holding the list. */
export async function* jsonList(
  file: string,
  text: AsyncIterable<string>,
): AsyncGenerator<Records> {
  const { JSONParser, TokenType } = await import("@streamparser/json");
  const parser = new JSONParser({ paths: ["$.*"], keepStack: false });
  let records: Records = [];
  let line = 1;
  let start: number | undefined;
  parser.onToken = ({ token }) => {
    if (token === TokenType.LEFT_BRACE) start ??= line;
  };
  parser.onValue = ({ value }) => {
    records.push([value, start ?? line]);
    start = undefined;
  };
  const fault = (cause: string): InputError =>
    new InputError("bad-json", `Not valid JSON: ${cause}.`, { file, line });
  for await (const piece of text) {
    for (const part of piece.split(/(?<=\n)/)) {
      try {
        parser.write(part);
      } catch {
        throw fault(
          "look here for a missing or extra comma, bracket or double quote, or a comment",
        );
      }
      if (part.endsWith("\n")) line++;
    }
    yield records;
    records = [];
  }
  if (!parser.isEnded) throw fault("the list is never closed. Check that the file is complete");
}

/** JSON in which a number may be NaN or Infinity, as Python writes it. Those become null. */
export function parsePythonJson(text: string): unknown {
  return (
    tryParseJson(text) ??
    JSON.parse(
      text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|NaN|-?Infinity/g, (token) =>
        token[0] === '"' ? token : "null",
      ),
    )
  );
}

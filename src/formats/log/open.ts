// Opens one file of a log, which may be very long, and may still be being written.

import { createReadStream, statSync } from "node:fs";
import { InputError } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { formatCount } from "../../core/words.ts";
import { withPaths } from "../shapes/reshape.ts";
import { jsonLines } from "../syntax/json-rows.ts";
import { nameOf, type Opening, openTable, type Table, type TableSource } from "../table.ts";
import { extensionOf } from "../text.ts";
import { isLogHeader, type LogOptions, namedInLog } from "./columns.ts";

export async function openLog(source: TableSource, options: LogOptions): Promise<Table> {
  const file = nameOf(source);
  if (typeof source === "string") await refuseTooLong(source);
  const opening: Opening = { ...options, isHeader: isLogHeader(options) };
  const growing: Opening = { ...opening, readLog: (text) => jsonLines(file, wholeLines(text)) };
  return withPaths(
    await openTable(source, /^(jsonl|ndjson)$/.test(extensionOf(file)) ? growing : opening),
    namedInLog(options).map(([name]) => name),
  );
}

/** Lines are counted far faster than rows are read. In CSV they are rows only until the first quote. */
async function refuseTooLong(file: string): Promise<void> {
  const isCsv = /\.[ct]sv$/i.test(file);
  if (!(isCsv || /\.(jsonl|ndjson)$/i.test(file)) || !statSync(file).isFile()) return;
  let lines = 0;
  for await (const chunk of createReadStream(file, { highWaterMark: 2 ** 20 })) {
    if (isCsv && chunk.includes('"')) return;
    for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++;
    if (lines <= LIMITS.requests + 1) continue;
    const message = `This is over the limit of ${formatCount(LIMITS.requests)} rows in a log. Fit the latest part of it, or a random sample of its users.`;
    throw new InputError("too-large", message, { file });
  }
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

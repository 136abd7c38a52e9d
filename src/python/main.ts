// The engine's side of the Python package: one command, in a process that Python starts. They talk
// in lines of JSON over its standard input and output, which no other process can reach.

import { createInterface } from "node:readline";
import { reserveStdout } from "../cli/output.ts";
import { InputError } from "../core/errors.ts";
import { type Fields, isObject, tryParseJson } from "../core/json.ts";
import { spellCommandsWith } from "../core/options.ts";
import { redact } from "../providers/secrets.ts";
import { reserveStdin } from "../providers/user-code/host-process.ts";
import { foreignFunction } from "../providers/user-code/module.ts";
import { ANSWERS, type Asked } from "./answers.ts";
import { type CommandName, optionsFrom, pythonCall } from "./commands.ts";
import { type Described, type Ended, PythonFunctions } from "./functions.ts";
import type { Columns } from "./tables.ts";

/** The first line from Python. Each later one is an interrupt, or the end of a function's call. */
interface Request extends Asked {
  readonly command: CommandName;
  /** The width of a terminal or a notebook, on which the line of progress can be redrawn. */
  readonly columns: number | null;
}
type Message = Request | Ended | { readonly interrupt: true };

/** A table is sent in pieces of so many rows, since all of a sweep's outputs may not fit in one string. */
const PIECE_ROWS = 500;

const write = process.stdout.write.bind(process.stdout);
const send = (message: Fields): void => void write(`${JSON.stringify(message)}\n`);
const functions = new PythonFunctions(send);

/** Puts rows and functions in place of the markers that stand for them. */
function revive(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(revive);
  if (!isObject(value)) return value;
  if ("$columns" in value) return rowsOf(value.$columns as Columns);
  if ("$function" in value) return foreignFunction(functions.codeOf(value.$function as Described));
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, revive(inner)]));
}

function rowsOf(table: Columns): Fields[] {
  const columns = Object.entries(table);
  return (columns[0]?.[1] ?? []).map((_, index) => {
    const row: Record<string, unknown> = {};
    for (const [name, cells] of columns) row[name] = cells[index];
    return row;
  });
}

function sendTable(table: string, columns: Columns): void {
  const named = Object.entries(columns);
  for (let from = 0; from === 0 || from < named[0][1].length; from += PIECE_ROWS) {
    const piece = named.map(([name, cells]) => [name, cells.slice(from, from + PIECE_ROWS)]);
    // Python parses the text only if the table is asked for.
    write(`${table} ${JSON.stringify(Object.fromEntries(piece))}\n`);
  }
}

async function perform({ command, source, options, isQuiet, columns }: Request): Promise<Fields> {
  Object.assign(process.stderr, { isTTY: columns !== null, columns });
  const { tables, ...answer } = await ANSWERS[command]({
    source: revive(source) as Asked["source"],
    options: optionsFrom(command, revive(options) as Fields),
    isQuiet,
  });
  for (const [name, table] of Object.entries(tables)) sendTable(name, table);
  return { answer };
}

function failure(error: unknown): Fields {
  if (error instanceof InputError) {
    const { code, message, file, line } = error;
    return { error: { code, message: redact(message), file, line } };
  }
  const detail = redact((error instanceof Error && error.stack) || String(error));
  const message = `bestworst stopped on an unexpected error. What was stored is safe.\n${detail}`;
  return { error: { code: "bug", message } };
}

/** An SDK may leave a timer or a socket open, so the process is ended, not left to end. */
function finish(last: Fields): void {
  send(last);
  write("", () => process.stderr.write("", () => process.exit(0)));
}

/** Tells `supervise`, if it is at work. Otherwise nothing paid for is at stake. */
function stop(signal: "SIGINT" | "SIGHUP"): void {
  if (!process.emit(signal, signal)) process.exit(0);
}

reserveStdin();
reserveStdout();
spellCommandsWith(pythonCall);
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
createInterface(process.stdin)
  .on("line", (line) => {
    // A line is cut short only if Python ends while writing it.
    const message = tryParseJson(line) as Message | undefined;
    if (!message) return;
    if ("interrupt" in message) stop("SIGINT");
    else if ("call" in message) functions.receive(message);
    else perform(message).catch(failure).then(finish);
  })
  .on("close", () => {
    stop("SIGHUP");
    functions.close();
  });

import { fstatSync, writeFileSync } from "node:fs";
import type { Place, Warning } from "../core/errors.ts";
import { printable } from "../core/plain-text.ts";
import type { Unsettled } from "../decide/result.ts";
import { redact } from "../providers/secrets.ts";
import { type Document, otherWarnings } from "../report/document.ts";
import type { ReportStyle } from "../report/terminal.ts";

export const EXIT = {
  done: 0,
  regression: 1,
  badInput: 2,
  unfinished: 3,
  bug: 70,
  interrupted: 130,
} as const;

const writeToStdout = process.stdout.write.bind(process.stdout);

/** Node's own stream to a file takes a short write for a whole one, as on a disk that fills up. */
function print(text: string): void {
  try {
    if (fstatSync(1).isFile()) writeFileSync(1, text);
    else writeToStdout(text, noteFailure);
  } catch (error) {
    noteFailure(error as Error);
  }
}

let failure: Error | undefined;

/** A reader such as `head` has seen enough. Any other fault has cut the output short. */
function noteFailure(error?: NodeJS.ErrnoException | null): void {
  if (error && !/^(EPIPE|ERR_STREAM_DESTROYED)$/.test(error.code ?? "")) failure ??= error;
}

/** From now on, whatever a user's module prints goes to stderr, and cannot corrupt the report. */
export function reserveStdout(): void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
}

let hasPrintedJson = false;

/** Under `--json`, standard output holds one document whatever happens. */
export function printJsonError(code: string, message: string, { file, line }: Place = {}): void {
  // A fault in the usage may come before the flag has been read.
  const args = process.argv.slice(2);
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  if (options.includes("--json") && !hasPrintedJson)
    printJson({ error: { code, message: redact(message), file, line } });
}

function printJson(document: unknown): void {
  hasPrintedJson = true;
  // JSON leaves these control characters as they are, and a terminal may act on them.
  print(
    `${JSON.stringify(document, null, 2).replace(/[\u007f-\u009f]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`)}\n`,
  );
}

/**
 * Prints a result as JSON or as text, and its warnings on stderr. They come before a report's last step.
 * @param main The style of the main report, which opens with the warning that holds up its answer.
 */
export async function printResult<Result extends object>(
  result: Result & { readonly warnings?: readonly Warning[] } & Partial<
      Pick<Unsettled, "dependsOn">
    >,
  json: boolean,
  format: (result: Result) => string | Document,
  main?: ReportStyle,
): Promise<void> {
  const { warnings = [] } = result;
  if (json && warnings.length === 0) return printJson(result);
  const { formatWarnings, toText } = await import("../report/text.ts");
  const shown = json ? undefined : format({ ...result, warnings: [] });
  const sections = typeof shown === "object" ? shown.sections : [];
  const step = sections.findLastIndex(({ blocks }) => blocks.some((block) => "next" in block));
  const end = step > 0 ? step : sections.length;
  if (shown === undefined) printJson(result);
  else print(typeof shown === "string" ? shown : toText(sections.slice(0, end)));
  const isMain = main !== undefined && sections.length > 0;
  const unsaid = isMain
    ? warnings.filter(({ effect }) => effect !== "withholds")
    : otherWarnings(warnings, (sections.length > 0 && result.dependsOn) || null);
  if (unsaid.length > 0)
    process.stderr.write(`\n${formatWarnings(unsaid, !isMain || main.details === true)}`);
  if (end < sections.length) print(`\n${toText(sections.slice(end))}`);
}

export function exitWhenFlushed(status: number): void {
  writeToStdout("", () => {
    const said = failure
      ? `Error: The output could not be written (${failure.message}). Check the free space, and run the command again. What was stored is safe.\n`
      : "";
    process.stderr.write(said, () => process.exit(failure ? status || EXIT.badInput : status));
  });
}

export function printWritten(...files: readonly (string | undefined)[]): void {
  for (const file of files) if (file) process.stderr.write(`Wrote ${printable(file)}\n`);
}

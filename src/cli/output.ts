import type { Result } from "../decide/result.ts";
import type { Document } from "../report/document.ts";
import { printable } from "../report/plain-text.ts";

export const EXIT = {
  done: 0,
  regression: 1,
  badInput: 2,
  unfinished: 3,
  bug: 70,
  interrupted: 130,
} as const;

const writeToStdout = process.stdout.write.bind(process.stdout);

export function print(text: string): void {
  writeToStdout(text);
}

/** From now on, whatever a user's module prints goes to stderr, and cannot corrupt the report. */
export function reserveStdout(): void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
}

export function printJson(document: unknown): void {
  // JSON leaves these control characters as they are, and a terminal may act on them.
  print(
    `${JSON.stringify(document, null, 2).replace(/[\u007f-\u009f]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`)}\n`,
  );
}

export async function printWarnings(result: Pick<Result, "warnings">): Promise<void> {
  if (result.warnings.length === 0) return;
  const { formatWarnings } = await import("../report/terminal.ts");
  process.stderr.write(`\n${formatWarnings(result)}`);
}

export async function printResult(result: Result, json: boolean | undefined): Promise<void> {
  if (json) printJson(result);
  else print((await import("../report/terminal.ts")).formatReport(result));
  await printWarnings(result);
}

export async function printDocument(
  result: Pick<Result, "warnings">,
  { sections }: Document,
  json: boolean | undefined,
): Promise<void> {
  if (json) printJson(result);
  else print((await import("../report/text.ts")).toText(sections));
  await printWarnings(result);
}

export function exitWhenFlushed(status: number): void {
  writeToStdout("", () => process.stderr.write("", () => process.exit(status)));
}

export function printWritten(...files: readonly (string | undefined)[]): void {
  for (const file of files) if (file) process.stderr.write(`Wrote ${printable(file)}\n`);
}

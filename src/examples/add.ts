// What the commands that add to the examples have in common.

import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { badOption, InputError, type Warning } from "../core/errors.ts";
import type { Example } from "../core/example.ts";
import type { Fields } from "../core/json.ts";
import { listOf, plural, quote, suggest } from "../core/words.ts";
import { openExamplesFile } from "../formats/append-examples.ts";
import { digest } from "../providers/fingerprint.ts";
import { redactor } from "../providers/secrets.ts";
import { loadDesign } from "../spec/load.ts";
import type { DesignSource } from "../spec/source.ts";
import { admit, type Imported } from "./import.ts";
import type { ImportOptions } from "./options.ts";

export interface ExamplesAdded extends Pick<Imported, "dropped" | "leftOut"> {
  readonly schemaVersion: 1;
  readonly file: string;
  /** The examples that were added or, in a dry run, would be. */
  readonly added: readonly Example[];
  /** The system prompt that most of the traces had. No example holds it. */
  readonly systemPrompt?: { readonly text: string; readonly file: string };
  readonly warnings: readonly Warning[];
}

export async function targetOf(source: DesignSource, { to }: ImportOptions): Promise<string> {
  if (to !== undefined) return to;
  const file = source.examplesFile(await source.settings());
  if (file) return file.path;
  throw badOption("This design's examples are not in a file. Name one to add to, with --to.");
}

export async function addTo(
  file: string,
  candidates: readonly Fields[],
  options: ImportOptions,
): Promise<ExamplesAdded> {
  const { group, dryRun } = options;
  const names = [...new Set(candidates.flatMap((fields) => Object.keys(fields)))];
  if (group !== undefined && candidates.length > 0 && !names.includes(group))
    throw new InputError(
      "unknown-column",
      `--group names ${quote(group)}, which no new example has. ${suggest(group, names)}`,
    );
  const { examples, prepare } = await openExamplesFile(file);
  const redact = redactor();
  const { added, dropped, leftOut, conflicts } = admit(
    examples,
    candidates.map((fields) => JSON.parse(redact(JSON.stringify(fields)))),
    options,
  );
  const { write, warnings } = prepare(added, group);
  if (!dryRun) write();
  const bare = examples.some(({ expected }) => expected !== undefined)
    ? added.filter(({ expected }) => expected === undefined).length
    : 0;
  const message = `No expected answer came with ${plural(bare, "new example")}. Write one for each before running a metric that needs it.`;
  return {
    schemaVersion: 1,
    file,
    added,
    dropped,
    leftOut,
    warnings: [
      ...warnings,
      ...(bare > 0 ? [{ code: "no-expected", message }] : []),
      ...aboutConflicts(conflicts),
    ],
  };
}

function aboutConflicts(conflicts: Imported["conflicts"]): Warning[] {
  const pairs = conflicts.map((pair) => `${quote(pair.id)} and ${quote(pair.with)}`);
  const message = `These examples have the same input, and differ in the answer that they expect: ${listOf(pairs, 4)}. Both are kept. If one is out of date, remove it.`;
  return pairs.length > 0 ? [{ code: "conflicting-answers", message }] : [];
}

/** Where to keep production's prompt, beside the examples. A file with another text in it is never written over. */
export function promptFile(examples: string, text: string): string {
  const usual = join(dirname(examples), "production-prompt.md");
  const isFree = !existsSync(usual) || readFileSync(usual, "utf8").trim() === text.trim();
  return isFree ? usual : usual.replace(/\.md$/, `-${digest(text).slice(0, 6)}.md`);
}

/** One example without its answer would stop the next run of a design whose metric needs it. */
export async function refuseUnanswered(
  source: DesignSource,
  candidates: readonly Fields[],
): Promise<void> {
  const bare = candidates.filter(({ expected }) => expected === undefined).length;
  const design = bare > 0 ? await loadDesign(source).catch(() => undefined) : undefined;
  const [name] = [...(design?.metrics ?? [])].find(([, { needsExpected }]) => needsExpected) ?? [];
  if (name !== undefined && !design?.settings.expectedFrom)
    throw new InputError(
      "no-expected",
      `The metric ${name} needs an expected answer, and ${bare} of these have none. Collect them in another file with --to, and write their answers there.`,
    );
}

// One example before and after a change, as the gate, the check and a search all show it.

import { forMetric } from "../core/episode.ts";
import { asText } from "../core/json.ts";
import { partsOf, textOf } from "../core/message.ts";
import { readChat, readMessages } from "../core/read-message.ts";
import { abbreviate, bothEnds, formatScore, listOf, plural } from "../core/words.ts";
import type { Block } from "../report/document.ts";

/** A run's output as text, or its error, and the names of the tools that it called. */
export interface ShownRun {
  readonly output: string | null;
  readonly error: string | null;
  readonly tools: readonly string[];
}

export interface BeforeAfter {
  readonly example: string;
  readonly input: string;
  readonly summary: string;
  /** A typical run of each side. Null where there is none to show. */
  readonly before: ShownRun | null;
  readonly after: ShownRun | null;
}

/** How many runs one side had of an example, and their mean. */
export interface Tally {
  readonly runs: number;
  readonly mean: number | null;
}

/** In characters. `alike` is how much of a long opening that both outputs share is shown. */
const MOST = { input: 1000, output: 2000, alike: 80 };

export function shownRun(
  body: { output: unknown; trace: unknown },
  error?: string | null,
): ShownRun {
  const { output = null, trace } = forMetric(body);
  const chat = readChat(output);
  const reply = chat?.findLast(({ role }) => role === "assistant");
  const calls = (readMessages(trace) ?? chat)?.flatMap((message) => partsOf(message, "tool-call"));
  return {
    output: output === null ? null : (reply && textOf(reply)) || asText(output),
    error: error ?? null,
    tools: calls?.map(({ name }) => name) ?? [],
  };
}

export function shownInput(input: string): string {
  return bothEnds(input, MOST.input);
}

/** @param did What a run that counts did, such as "passed". */
export function countSentence(did: string, before: Tally, after: Tally): string {
  const count = ({ runs, mean }: Tally): string => `${Math.round((mean ?? 0) * runs)} of ${runs}`;
  if (before.runs === 1 && after.runs === 1 && before.mean !== after.mean)
    return after.mean ? `It ${did} now, but not before.` : `It ${did} before, but not now.`;
  return `It ${did} ${count(before)} times before, and ${count(after)} now.`;
}

export function meanSentence(
  name: string,
  before: Tally,
  after: Tally,
  format = formatScore,
): string {
  const [old, now] = [before, after].map(
    ({ runs, mean }) => format(mean ?? 0) + (runs > 1 ? ` over ${plural(runs, "run")}` : ""),
  );
  return `Its "${name}" was ${old} before, and is ${now} now.`;
}

/** Each side's run in words. Two long outputs are shown from where they begin to differ. */
export function runsInWords({ before, after }: BeforeAfter): [title: string, text: string][] {
  const [old, now] = [before?.output ?? "", after?.output ?? ""];
  let alike = 0;
  while (alike < old.length && old[alike] === now[alike]) alike++;
  const start = old !== now && alike > 2 * MOST.alike ? alike - MOST.alike : 0;
  const inWords = ({ output, error, tools }: ShownRun): string => {
    const answer = (start > 0 ? "…" : "") + abbreviate((output ?? "").slice(start), MOST.output);
    const said = error ? `fails with "${bothEnds(error, MOST.output)}"` : `answers "${answer}"`;
    return tools.length > 0 ? `calls ${listOf(tools)}, and ${said}` : said;
  };
  return Object.entries({ Before: before, Now: after }).flatMap(([title, run]) =>
    run ? [[title, inWords(run)] as [string, string]] : [],
  );
}

export function beforeAfterBlock(change: BeforeAfter): Block {
  const { example, input, summary } = change;
  return { example, input: shownInput(input), account: summary, sides: runsInWords(change) };
}

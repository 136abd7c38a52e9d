// Traces in our own form: one row for each request, with "input" and "output", or with "messages".

import { asFields, defined, type Fields, isObject, omit } from "../../core/json.ts";
import { isChat, textOf } from "../../core/message.ts";
import { readMessage, unknownIn } from "../../core/read-message.ts";
import { fingerprint } from "../../providers/fingerprint.ts";
import { fieldsOf } from "../examples.ts";
import { NumberReader } from "../numbers.ts";
import { cellName, cellText, columnKey, isError, type Row } from "../rows.ts";
import { BadRow, findColumn, idIn, type Table } from "../table.ts";
import { parsed, splitAtQuestion, systemIn } from "./content.ts";
import { feedbackOf, metadataIn, type Score, textIn } from "./span.ts";
import type { Trace } from "./trace.ts";

/** These match a name as `columnKey` gives it. */
const ABOUT_THE_RUN = /^(output|trace|error|cost|latencyms|score|usage|config|messages)$/;
const FEEDBACK = /feedback|thumbs|^(scores|(user)?rating|reward|evaluations|annotations)$/;
export const THE_ANSWER =
  /^(outputs?|response|completion|observations|toolcalls|corrections?|score)$/;
/** The rest of what the router gives to log. */
const ROUTER_RECORD = [
  "probability",
  "policyChoice",
  "policyHash",
  "candidates",
  "route",
  "sticky",
];
/** A shorter answer, such as a label, may equal another field by chance. */
const TELLING_ANSWER = 20;

/** A record's fields without those that would tell an agent or a judge what production answered, or how that went. */
export function aboutTheRequest(record: Fields, output?: unknown): Fields {
  const isTelling = typeof output === "string" && output.length >= TELLING_ANSWER;
  const without = (fields: Fields, isTop: boolean): Fields =>
    Object.fromEntries(
      Object.entries(fields).flatMap(([name, value]) => {
        const key = columnKey(name);
        if (isTop && /^(id|input|expected)$/.test(key)) return [[name, value]];
        // A table has what was nested under names such as "scores.tone", or as JSON in a cell.
        const isResult = key
          .split(".")
          .some((part) => FEEDBACK.test(part) || THE_ANSWER.test(part));
        if (isResult || (isTop && ABOUT_THE_RUN.test(key))) return [];
        if (isTelling && value === output) return [];
        return [[name, within(value)]];
      }),
    );
  const within = (value: unknown): unknown => {
    if (isObject(value)) return without(value, false);
    const inner = parsed(value);
    if (!isObject(inner)) return value;
    const kept = JSON.stringify(without(inner, false));
    return kept === JSON.stringify(inner) ? value : kept;
  };
  return without(record, true);
}

/** Gives the function that reads each row of a table. */
export function plainRowReader(table: Table): (row: Row) => Trace {
  // These are looked up for each row, since a JSON key may first appear late in the file.
  const numericColumns = (): number[] =>
    ["cost", "latency_ms", "score"].map((name) => findColumn(table, name));
  const numbers = new NumberReader(table, numericColumns());
  const known = (value: number): number | null => (Number.isNaN(value) ? null : value);
  const identify = identifier();
  return (row) => {
    const all = fieldsOf(table, row);
    const byKey = new Map(Object.entries(all).map(([name, value]) => [columnKey(name), value]));
    const listed = splitChat(byKey.get("messages"));
    const given = splitChat(chatInInput(all.input));
    const input = given.input ?? all.input ?? listed.input;
    if (input === undefined)
      throw new BadRow(
        'This trace has no "input", or "messages" with one from the user. Add it, or remove the line.',
      );
    const chat = listed.input === undefined && given.input !== undefined ? given : listed;
    const [cost, latency, score] = numericColumns();
    const error = cellText(byKey.get("error"));
    const output = byKey.get("output") ?? chat.output;
    const recorded = known(numbers.readScore(row, score)) ?? undefined;
    const about = omit(aboutTheRequest(all, output), ["attachments"]);
    const isRouted = byKey.has("config") && "probability" in all;
    const fields = defined({
      ...omit(about, isRouted ? ROUTER_RECORD : []),
      id: idIn(all.id) || undefined,
      input,
    });
    const metadata = {
      ...metadataIn(about.metadata),
      ...metadataIn(omit(about, ["id", "input", "expected", "metadata"])),
    };
    return {
      ...identify(all),
      fields,
      system: given.system ?? listed.system,
      served: { model: textIn(metadata.model), provider: textIn(metadata.provider) },
      config: cellName(byKey.get("config")) || undefined,
      metadata,
      output,
      trace: byKey.get("trace") ?? chat.trace,
      error: isError(error) ? error : undefined,
      calls: [],
      cost: known(numbers.readAmount(row, cost)),
      latencyMs: known(numbers.readAmount(row, latency)),
      score: recorded,
      feedback: feedbackOf([["score", recorded], ...Object.entries(all).flatMap(scoresIn)]),
      unknown: chat.unknown,
    };
  };
}

/**
 * A row's fingerprint covers all of it, apart from feedback, which may be added to a row with an id later.
 * Without an id, a repeated row is the same question asked again.
 */
function identifier(): (all: Fields) => Pick<Trace, "fingerprint" | "formerly"> {
  const seen = new Map<string, number>();
  return (all) => {
    const hasId = cellName(all.id) !== "";
    const late = Object.keys(all).filter((name) => hasId && FEEDBACK.test(columnKey(name)));
    const content = fingerprint(omit(all, late));
    const occurrence = hasId ? 0 : (seen.get(content) ?? 0);
    seen.set(content, occurrence + 1);
    // An earlier release covered the feedback too, and rounded the long numbers that are now read as text.
    const text = JSON.stringify(all);
    const rounded = text.replace(/(?<=[:,[])"(-?[1-9]\d{15,})"(?!:)/g, "$1");
    const forms = [
      ...(late.length > 0 ? [all] : []),
      ...(rounded === text ? [] : [JSON.parse(rounded)]),
    ];
    return {
      fingerprint: fingerprint(content, occurrence),
      formerly: forms.map((form) => fingerprint(fingerprint(form), occurrence)),
    };
  };
}

/** An input that is a chat, or the request to a model that holds one. Any other object is the agent's to read. */
function chatInInput(input: unknown): unknown {
  const value = parsed(input);
  const { messages, model } = asFields(value);
  const chat = model || Object.keys(asFields(value)).length === 1 ? messages : value;
  return isChat(chat) ? chat : undefined;
}

function scoresIn([name, value]: readonly [string, unknown]): Score[] {
  if (!FEEDBACK.test(columnKey(name))) return [];
  if (isObject(value)) return Object.entries(value);
  if (!Array.isArray(value)) return [[name, value]];
  return value.map(asFields).map((one) => [cellText(one.name ?? one.key), one.value ?? one.score]);
}

/** A chat up to the user's last turn, the reply to that, and the steps on the way if there were any. */
function splitChat(
  cell: unknown,
): Pick<Trace, "output" | "trace" | "system" | "unknown"> & { input?: unknown } {
  const written = parsed(cell);
  const turns: unknown[] = Array.isArray(written) ? written : [];
  const messages = turns.map(readMessage);
  const [asked, answer] = splitAtQuestion(messages);
  const reply = answer.findLast(({ role }) => role === "assistant");
  const hasSteps = answer.some(
    ({ parts, unknown = [] }) =>
      unknown.length > 0 || parts.some(({ type }) => type.startsWith("tool-")),
  );
  // A structured reply is no kind of part, and is the output as it stands.
  const { content } = asFields(reply?.original);
  const isStructured = reply?.parts.length === 0 && isObject(content);
  return {
    input: asked.length > 0 ? turns.slice(0, asked.length) : undefined,
    system: systemIn(asked),
    output: isStructured ? content : reply && textOf(reply),
    trace: hasSteps ? turns.slice(asked.length) : undefined,
    unknown: unknownIn(messages.filter((message) => !(isStructured && message === reply))),
  };
}

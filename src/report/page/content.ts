// An agent's work as a person reads it: chats as turns, tool calls as steps, Markdown rendered, and JSON by field.

import { html, raw } from "hono/html";
import MarkdownIt from "markdown-it";
import { asText, type Fields, isObject, omit, tryParseJson } from "../../core/json.ts";
import { isChat, type Part } from "../../core/message.ts";
import { readMessage } from "../../core/read-message.ts";
import { abbreviate } from "../../core/words.ts";
import { digitsOf } from "./marks.ts";
import { type Html, typed } from "./markup.ts";

// Tags, links and images stay as they were typed, so nothing runs and nothing is loaded.
const markdown = new MarkdownIt({ html: false, breaks: true }).disable([
  "link",
  "image",
  "autolink",
  "reference",
  "code",
]);

markdown.renderer.rules.table_open = () => '<div class="scroll" tabindex="0"><table>';
markdown.renderer.rules.table_close = () => "</table></div>";

/** Other text, such as a table set with spaces, is shown as it is. */
const MARKDOWN =
  /^#{1,6} \S|^```|\*\*\S[^\n]{0,200}\*\*|^ *([-*]|1\.) .+\n+ *([-*]|2\.) |^\|.+\|\n\|[-:| ]+$/m;
const MOST = { rendered: 100_000, unscrolled: 1500, depth: 3, fields: 40 };

/** A value, with its raw text a click away if that differs. */
export function contentHtml(value: unknown): Html {
  const rendered = renderedOf(value, 0);
  return rendered
    ? html`<div class="content">${rendered}<details class="raw"><summary>Raw</summary>${verbatim(value)}</details></div>`
    : verbatim(value);
}

function verbatim(value: unknown): Html {
  const text = asText(value, 2);
  const isLong = text.length > MOST.unscrolled || text.split("\n", 40).length === 40;
  // A parser drops the first line break of a pre.
  return html`<pre${isLong && html` class="long" tabindex="0"`}>\n${text}</pre>`;
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(\d[\d.eE+-]*)/g;

/** The object or list that a text holds, or else the value itself. JSON stays text if reading it would round a number. */
export function parsed(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  const read = tryParseJson(value);
  const isExact = ([, number]: RegExpMatchArray): boolean =>
    !number || digitsOf(number) === digitsOf(Number(number).toExponential());
  return read !== undefined && [...value.matchAll(STRING_OR_NUMBER)].every(isExact) ? read : value;
}

function renderedOf(given: unknown, depth: number): Html | undefined {
  const value = parsed(given);
  if (typeof value === "string")
    return value.length < MOST.rendered && !value.startsWith("--- ") && MARKDOWN.test(value)
      ? html`<div class="prose" dir="auto">${raw(markdown.render(value))}</div>`
      : undefined;
  if (isChat(value)) return html`<div class="chat">${value.map(turnHtml)}</div>`;
  if (depth === MOST.depth) return undefined;
  if (Array.isArray(value))
    return value.length > 0 &&
      value.every((step) => isObject(step) && typeof step.type === "string")
      ? html`${value.map((step: Fields) => stepHtml([step.type, step.name].filter(Boolean).join(": "), asText(step.input ?? step.text ?? step.output), inner(omit(step, ["type", "name", "turn"]), depth)))}`
      : undefined;
  const entries = isObject(value) ? Object.entries(value) : [];
  if (entries.length === 0 || entries.length > MOST.fields) return undefined;
  return html`<dl>${entries.map(([name, field]) => html`<div><dt>${typed(name)}</dt><dd>${inner(field, depth)}</dd></div>`)}</dl>`;
}

function inner(value: unknown, depth = 0): Html {
  const text = asText(value);
  return (
    renderedOf(value, depth + 1) ??
    (text.length > MOST.unscrolled || text.startsWith("--- ")
      ? verbatim(value)
      : html`<div class="said" dir="auto">${text}</div>`)
  );
}

function stepHtml(title: string, gist: string, body: Html): Html {
  return html`<details class="step"><summary><b>${typed(title)}</b> <bdi>${abbreviate(gist.replace(/\s+/g, " "), 80)}</bdi></summary>${body}</details>`;
}

function turnHtml(turn: Fields): Html {
  const { role, parts, unread = [] } = readMessage(turn);
  const body = html`${parts.map(partHtml)}${(unread.length > 0 || parts.length === 0) && stepHtml(unread.join(", ") || "Content", "", verbatim(turn))}`;
  if (role === "system" || role === "developer")
    return stepHtml("System prompt", asText(turn.content), body);
  const isSpoken = parts.length === 0 || parts.some(({ type }) => type === "text");
  return isSpoken
    ? html`<div class="turn" data-role="${role}"><div class="role">${role}</div>${body}</div>`
    : body;
}

function partHtml(part: Part): Html {
  if (part.type === "text") return inner(part.text);
  if (part.type === "reasoning") return stepHtml("Thinking", part.text, inner(part.text));
  if (part.type === "tool-call")
    return stepHtml(`Calls ${part.name}`, asText(part.input), inner(part.input));
  if (part.type === "tool-result")
    return stepHtml(part.failed ? "Tool error" : "Result", part.text, inner(part.text));
  return html`<div class="said">An attached file</div>`;
}

/** A conversation with the steps of each turn before its reply, and at its end the state. */
export function episodeHtml(
  messages: readonly Fields[],
  trace: unknown,
  turns: number,
  state: unknown,
): Html {
  const steps = [trace]
    .flat()
    .filter(isObject)
    .filter((step) => step.type !== "model" || step.reasoning);
  const replies = messages.filter(({ role }) => role === "assistant").slice(-turns);
  const turnsHtml = messages.map((message) => {
    const ofTurn = steps.filter(({ turn }) => turn === replies.indexOf(message) + 1);
    return html`${ofTurn.length > 0 && inner(ofTurn)}${turnHtml(message)}`;
  });
  return html`<div class="content"><div class="chat">${turnsHtml}${state !== undefined && stepHtml("End state", asText(state), inner(state))}</div><details class="raw"><summary>Raw</summary>${verbatim({ messages, trace })}</details></div>`;
}

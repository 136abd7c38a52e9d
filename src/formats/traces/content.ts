// Finds the request and the answer in whatever a tracing tool recorded as an input or an output.

import { asFields, asText, type Fields, isObject, isTooDeep } from "../../core/json.ts";
import { isFromUser, type Message, partsOf, textOf } from "../../core/message.ts";
import { readMessage } from "../../core/read-message.ts";
import { parseExactJson } from "../syntax/json-objects.ts";

/** A value out of the JSON text that holds it. Langfuse wraps some twice. */
export function parsed(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*([[{]|"[[{])/.test(value)) return value;
  try {
    const inner = parseExactJson(value);
    return isTooDeep(inner) ? value : parsed(inner);
  } catch {
    return value;
  }
}

/** Whether a value says anything. OpenInference writes a marker in place of what it hides. */
export function isFilled(value: unknown): boolean {
  if (typeof value === "object") return value !== null && Object.values(value).some(isFilled);
  return value !== undefined && value !== "" && value !== "__REDACTED__";
}

export function isSystem({ role }: Message): boolean {
  return role === "system" || role === "developer";
}

export function systemIn(messages: readonly Message[]): string | undefined {
  return messages.filter(isSystem).map(textOf).join("\n\n") || undefined;
}

/** The messages up to the user's last turn, and those after it. */
export function splitAtQuestion(messages: readonly Message[]): [Message[], Message[]] {
  const asked = messages.findLastIndex(isFromUser) + 1;
  return [messages.slice(0, asked), messages.slice(asked)];
}

/** The keys under which the APIs and frameworks keep a request's or a reply's messages. */
const LISTS = ["messages", "contents", "input", "prompt", "output"];
/** Those under which they keep alternative replies, of which the first is the one that is used. */
const CHOICES = ["choices", "candidates", "generations"];

/** The messages that a value holds. There are none if it is plain text or data. */
export function messagesIn(written: unknown): Message[] {
  const value = parsed(written);
  if (Array.isArray(value)) {
    // LangChain sends a batch of chats.
    const isBatch = Array.isArray(value[0]) && typeof value[0][0] === "object";
    const turns: unknown[] = isBatch ? value[0] : value;
    const messages = turns.map(readMessage);
    return messages.some((message, at) => isTurn(turns[at], message)) ? messages : [];
  }
  if (!isObject(value)) return [];
  const [choice] = CHOICES.flatMap((key) => (Array.isArray(value[key]) ? value[key].flat() : []));
  if (isObject(choice))
    return [readMessage(choice.message || choice.content ? choice : { role: "ai", ...choice })];
  for (const key of LISTS) {
    const messages = typeof value[key] === "object" ? messagesIn(value[key]) : [];
    if (messages.length > 0) return messages;
  }
  const hasCalls = "tool_calls" in value || "toolCalls" in value;
  const message = readMessage(hasCalls && !value.type ? { role: "ai", ...value } : value);
  return hasCalls || isTurn(value, message) ? [message] : [];
}

/** Data may look like a part of a message, as `{ text }` does, or have a field called "role". */
function isTurn(written: unknown, { role, parts, unread = [], unknown = [] }: Message): boolean {
  const { type, role: named, content } = asFields(written);
  const isBarePart = isObject(written) && !type && !named && !isObject(content);
  const hasContent = parts.length > 0 || unread.length > unknown.length;
  return !isBarePart && hasContent && /^(user|assistant|system|developer|tool)$/.test(role);
}

/** The chat that was sent, with any system prompt that stands beside it as its first turn. */
export function chatIn(written: unknown, instructions?: unknown): Message[] {
  const value = parsed(written);
  const fields = asFields(value);
  const given =
    parsed(instructions) ??
    fields.system ??
    fields.instructions ??
    fields.system_instruction ??
    asFields(fields.config).system_instruction;
  const listed = messagesIn(value);
  const said = [fields.prompt, fields.input].find((text) => typeof text === "string");
  const chat =
    listed.length > 0 || !given || !said
      ? [...listed, ...transcriptIn(fields.prompts)]
      : [readMessage({ role: "user", content: said })];
  if (!isFilled(given) || chat.some(isSystem)) return chat;
  return [readMessage({ role: "system", content: asFields(given).parts ?? given }), ...chat];
}

/** LangChain may record a chat as one text, with a speaker's name before each turn. */
function transcriptIn(prompts: unknown): Message[] {
  if (!Array.isArray(prompts) || typeof prompts[0] !== "string") return [];
  const [before, ...pieces] = prompts[0].split(/(?:^|\n)(System|Human|AI|Tool): /);
  if (before !== "") return [readMessage({ role: "user", content: prompts[0] })];
  return pieces.flatMap((piece, at) =>
    at % 2 === 0 ? [readMessage({ role: piece.toLowerCase(), content: pieces[at + 1] })] : [],
  );
}

/** What was asked, as an example's input: a chat up to the user's last turn, or else text or data. */
export function requestIn(written: unknown, instructions?: unknown): unknown {
  const value = parsed(written);
  const chat = chatIn(value, instructions);
  const [asked] = splitAtQuestion(chat);
  if (asked.length > 0) return asked.some(saysSomething) ? asked.flatMap(asChatTurns) : undefined;
  if (!chat.every(isSystem) || messagesIn(value).length > 0 || !isFilled(value)) return undefined;
  // A function's only argument is the request itself.
  const inner = typeof value === "object" ? Object.values(value ?? {}).filter(isFilled) : [];
  return inner.length === 1 && typeof inner[0] !== "number" ? requestIn(inner[0]) : value;
}

function saysSomething(turn: Message): boolean {
  return isFromUser(turn) && (isFilled(textOf(turn)) || Boolean(turn.unread?.length));
}

/** A turn as Chat Completions writes it, without the ids, token counts and model names that tools add. */
function asChatTurns(message: Message): unknown[] {
  if (message.unread?.length) return [message.original];
  const results = partsOf(message, "tool-result").map(({ id, text }) => ({
    role: "tool",
    tool_call_id: id,
    content: text,
  }));
  const calls = partsOf(message, "tool-call").map(({ id, name, input }) => ({
    id,
    type: "function",
    function: { name, arguments: asText(input ?? {}) },
  }));
  const content = textOf(message);
  const role = isSystem(message) ? "system" : message.role;
  const turn: Fields = { role, content, ...(calls.length > 0 && { tool_calls: calls }) };
  if (calls.length > 0) return [turn, ...results];
  return content === "" ? results : [...results, turn];
}

const ANSWER_KEY = /^(answer|output|output_text|final_output|result|response|text|content)$/;

/**
 * The answer in an output: the last reply's text, or the calls that it ended with, or else text or data.
 * @param said The model's last words, which show where in a chain's state the answer is.
 */
export function answerIn(written: unknown, said?: unknown): unknown {
  const value = parsed(written);
  const messages = messagesIn(value);
  if (messages.length > 0) {
    const reply = splitAtQuestion(messages)[1].findLast(({ role }) => role === "assistant");
    const calls = reply ? partsOf(reply, "tool-call") : [];
    const text = reply && textOf(reply);
    if (!text && calls.length > 0) return calls.map(({ name, input }) => ({ name, input }));
    return text === "" || isFilled(text) ? text : undefined;
  }
  if (!isFilled(value)) return undefined;
  const entries = Object.entries(asFields(value));
  const inner = entries.find(
    ([key, field]) => ANSWER_KEY.test(key) && (entries.length === 1 || field === said),
  );
  return inner && written !== said ? answerIn(inner[1], said) : value;
}

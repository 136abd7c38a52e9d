import { asText, defined, type Fields } from "../../core/json.ts";
import { getOrInsert } from "../../core/maps.ts";
import { type Message, partsOf, type ToolCall, type ToolResult } from "../../core/message.ts";
import { answerIn, chatIn, messagesIn, parsed, splitAtQuestion } from "./content.ts";
import type { Layout } from "./layout.ts";
import type { Span } from "./span.ts";

/** The messages that came after the user's last turn. */
function stepsIn(messages: readonly Message[]): Message[] {
  return splitAtQuestion(messages)[1];
}

/**
 * Each call to a tool once, as one of our own steps. A call can be recorded in a model's reply, in every later
 * prompt, and in a span of its own. The replies come first, and a span adds a call only if no reply has it.
 * A message with a part of unknown shape is kept as it is, since that part may be a call too.
 */
export function toolSteps(
  { calls, tools }: Layout,
  asked: Span,
): { steps: unknown[]; messages: Message[] } {
  const replies = calls.map(({ output }) => stepsIn(messagesIn(output)));
  const outer = stepsIn(messagesIn(asked.output));
  const prompts = calls.map(({ input }) => stepsIn(chatIn(input)));
  const hasReplies = replies.some((reply) => reply.length > 0);
  const turns = hasReplies ? [prompts[0], ...replies] : [prompts.at(-1) ?? [], outer];
  const take = spanTaker(tools);
  const steps = turns.flatMap((messages, at) => {
    // A result is in the next prompt, unless a tool made the next call to a model.
    const results = [outer, prompts.at(-1) ?? [], prompts[at] ?? [], messages]
      .flat()
      .flatMap((message) => partsOf(message, "tool-result"));
    return messages.flatMap((message) =>
      message.unknown?.length
        ? [message.original]
        : partsOf(message, "tool-call").map((call) =>
            stepOf(
              call,
              take.spanOf(call),
              results.findLast(({ id }) => id === call.id),
            ),
          ),
    );
  });
  const unasked = take
    .rest()
    .map((span) => stepOf({ name: span.name ?? "", input: parsed(span.input) }, span));
  return { steps: [...steps, ...unasked], messages: turns.flat() };
}

/** Hands each tool's span to one call: by the call's id where the span has it, and else by the tool's name. */
function spanTaker(tools: readonly Span[]): {
  spanOf: (call: ToolCall) => Span | undefined;
  rest: () => Span[];
} {
  const left = new Set(tools);
  const byKey = new Map<string, Span[]>();
  for (const span of tools.toReversed())
    for (const key of [`id ${span.callId}`, `name ${span.name}`])
      getOrInsert(byKey, key, () => []).push(span);
  const next = (key: string): Span | undefined => {
    const spans = byKey.get(key) ?? [];
    for (let span = spans.pop(); span; span = spans.pop()) if (left.delete(span)) return span;
    return undefined;
  };
  return {
    spanOf: ({ id, name }) => next(`id ${id}`) ?? next(`name ${name}`),
    rest: () => [...left],
  };
}

function stepOf(
  { name, input }: Pick<ToolCall, "name" | "input">,
  span?: Span,
  sent?: ToolResult,
): Fields {
  const result =
    sent ?? messagesIn(span?.output).flatMap((turn) => partsOf(turn, "tool-result"))[0];
  const given = result?.text ?? answerIn(span?.output);
  const error = span?.error ?? (result?.failed ? result.text : undefined);
  const output = error !== undefined || given === undefined ? undefined : asText(given);
  return defined({ type: "tool", name, input, output, error });
}

// Without a span around it, each call of one request is exported as a trace of its own. This puts them together.

import { getOrInsert } from "../../core/maps.ts";
import { type Message, partsOf } from "../../core/message.ts";
import { gistOf } from "../../core/read-message.ts";
import { chatIn, messagesIn, splitAtQuestion } from "./content.ts";
import { type Layout, layOut } from "./layout.ts";
import type { Span } from "./span.ts";

interface Piece {
  readonly spans: readonly Span[];
  readonly layout: Layout;
}

/** The spans of each request, of which the first names it. The requests are in the order that they began. */
export function joinPieces(traces: Iterable<readonly Span[]>): Piece[] {
  const startOf = ({ layout }: Piece): number => layout.asked[0]?.start ?? 0;
  const pieces = [...traces]
    .map((spans) => ({ spans, layout: layOut(spans) }))
    .sort((a, b) => startOf(a) - startOf(b) || a.layout.calls.length - b.layout.calls.length);
  const requests: Piece[][] = [];
  /** The requests that wait for something, under the question and what they wait for. */
  const waiting = new Map<string, Piece[][]>();
  for (const piece of pieces) {
    const { asked, calls, replies } = piece.layout;
    const [first] = asked;
    if (!first) {
      requests.push([piece]);
      continue;
    }
    const question = gistOf({ input: first.request });
    const queue = (need: string): Piece[][] =>
      getOrInsert(waiting, `${need} ${question}`, () => []);
    const [, steps] = replies.length > 0 ? splitAtQuestion(chatIn(replies[0].input)) : [[], []];
    const answered = lastCallId(steps);
    const earlier =
      answered !== undefined
        ? queue(`result ${answered}`).pop()
        : first.kind === "model"
          ? takeWrapper(queue("call"), first)
          : undefined;
    const request = earlier ?? [];
    if (!earlier) requests.push(request);
    request.push(piece);
    const open = lastCallId(messagesIn(replies.at(-1)?.output));
    if (open !== undefined) queue(`result ${open}`).push(request);
    if (calls.length === 0 && first.model !== undefined) queue("call").push(request);
  }
  return requests.map((joined) => {
    if (joined.length === 1) return joined[0];
    const spans = joined.flatMap((piece) => piece.spans);
    return { spans, layout: layOut(spans) };
  });
}

function lastCallId(messages: readonly Message[]): string | undefined {
  return messages.flatMap((message) => partsOf(message, "tool-call")).at(-1)?.id;
}

/** A wrapper, such as the AI SDK's, that has no call inside it and lasted all through this one. */
function takeWrapper(wrappers: Piece[][], { end = Number.NaN }: Span): Piece[] | undefined {
  const wrapper = wrappers.pop();
  return end <= (wrapper?.[0].layout.asked[0].end ?? Number.NaN) ? wrapper : undefined;
}

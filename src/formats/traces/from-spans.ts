// Gathers the spans of an export, in whatever order they come, and makes a trace of each request.

import { asFields, defined, type Fields } from "../../core/json.ts";
import { getOrInsert } from "../../core/maps.ts";
import { partsOf, textOf } from "../../core/message.ts";
import { gistOf, readChat, unknownIn } from "../../core/read-message.ts";
import { fingerprint } from "../../providers/fingerprint.ts";
import { addUsage } from "../../providers/pricing/usage.ts";
import {
  answerIn,
  chatIn,
  messagesIn,
  parsed,
  requestIn,
  splitAtQuestion,
  systemIn,
} from "./content.ts";
import { joinPieces } from "./joining.ts";
import type { Layout } from "./layout.ts";
import { openTelemetrySpans } from "./opentelemetry.ts";
import { langfuseSpans, langSmithSpans } from "./platforms.ts";
import { feedbackOf, objectsIn, type Span, textIn } from "./span.ts";
import { toolSteps } from "./tool-steps.ts";
import type { ModelCall, Trace } from "./trace.ts";

/** A record with one of these is a row in our own form, whatever else it has. */
const OUR_OWN = ["expected", "config", "latency_ms", "messages"];
/** The keys under which an API's reply or a dump keeps its list of records. */
const LISTS = ["data", "spans", "runs", "traces", "observations"];

/** The spans in one record of an export. Undefined if no tracing tool wrote it. */
export function spansIn(record: Fields): Span[] | undefined {
  if (OUR_OWN.some((key) => key in record)) return undefined;
  const spans = langfuseSpans(record) ?? langSmithSpans(record);
  if (spans || "input" in record) return spans;
  const inside = LISTS.flatMap((key) => objectsIn(record[key])).map(spansIn);
  return inside.some(Boolean) ? inside.flatMap((list) => list ?? []) : openTelemetrySpans(record);
}

/** Why a trace gives no request. */
export type Skipped = "no-text" | "no-model" | "unfinished";

export class SpanCollector {
  private readonly traces = new Map<string, Map<string, Span>>();
  private readonly scoreNames = new Set<string>();

  get size(): number {
    return this.traces.size;
  }

  /** A span that comes again is the same span, and may have more in it. */
  add(span: Span): void {
    const id = span.id ?? fingerprint(span);
    const spans = getOrInsert(this.traces, span.trace ?? id, () => new Map());
    const earlier = spans.get(id);
    spans.set(id, earlier ? { ...earlier, ...defined(span) } : span);
    for (const [name] of span.scores ?? []) this.scoreNames.add(name);
  }

  *finish(): Generator<Trace | Skipped> {
    // With several kinds of feedback, none is the score.
    const [scoreName] = this.scoreNames.size === 1 ? this.scoreNames : [];
    const all = [...this.traces.values()].map((spans) => [...spans.values()]);
    for (const { spans, layout } of joinPieces(all)) yield traceOf(spans, layout, scoreName);
  }
}

/** An id at least this long was drawn at random. A shorter one may be used again for another request. */
const UNIQUE_ID = 16;

function traceOf(spans: readonly Span[], layout: Layout, scoreName?: string): Trace | Skipped {
  const { calls, replies } = layout;
  // The last span to hold a request is the one that answered it. Those before it prepared the way.
  const asked = layout.asked.at(-1);
  if (!asked) return replies.length > 0 ? "no-text" : "no-model";
  const last = replies.at(-1);
  const output = outputOf(asked, last);
  const error =
    asked.error ??
    (output === undefined ? layout.spans.findLast((span) => span.error)?.error : undefined);
  if (error === undefined && isUnfinished(layout, asked)) return "unfinished";
  if (error === undefined && output === undefined) return "no-text";

  const answering = replies.findLast((call) => answerIn(call.output) === output) ?? last ?? asked;
  const { steps, messages } = toolSteps(layout, asked);
  const [first] = spans;
  const id =
    first.trace ??
    first.id ??
    fingerprint(first.start, first.input, first.output).slice(0, UNIQUE_ID);
  // What an outer span says wins.
  const metadata = Object.fromEntries(
    layout.spans.toReversed().flatMap((span) => Object.entries(span.metadata ?? {})),
  );
  const feedback = feedbackOf(spans.flatMap(({ scores = [] }) => scores));
  const { start, latencyMs } = timesOf([...layout.asked, ...calls]);
  return {
    fingerprint: fingerprint("exported", id, id.length < UNIQUE_ID && asked.request),
    formerly: spans.flatMap(({ formerFingerprint }) => formerFingerprint ?? []),
    fields: { id, input: withHistory(asked.request, replies[0]) },
    system: systemOf(asked) ?? systemOf(answering),
    served: callOf(answering.model === undefined ? asked : answering),
    config: textIn(metadata.config),
    metadata: { ...defined({ time: start && new Date(start).toJSON() }), ...metadata },
    output: error === undefined ? output : undefined,
    // With no call recorded, nothing says that no tool was used.
    trace: steps.length > 0 || calls.length > 0 ? steps : undefined,
    error,
    ...spendOf(layout),
    latencyMs,
    score: scoreName === undefined ? undefined : feedback[scoreName],
    feedback,
    unknown: unknownIn([...chatIn(asked.request), ...messages]),
  };
}

/** An application's span may hold only the user's latest words, which make no sense without the turns before them. */
function withHistory(request: unknown, firstCall?: Span): unknown {
  const said = readChat(request);
  if (said?.some(({ role }) => role === "assistant")) return request;
  const [sent] = splitAtQuestion(chatIn(firstCall?.input));
  const continues =
    sent.some(({ role }) => role === "assistant") &&
    textOf(sent[sent.length - 1]) === gistOf({ input: request });
  return continues ? requestIn(firstCall?.input, firstCall?.system) : request;
}

function outputOf(asked: Span, last?: Span): unknown {
  const said = answerIn(last?.output);
  return answerIn(asked.output, said) ?? said;
}

/** A span is exported when it ends. So a call for a tool, whose outer span is not there yet, is half of a request. */
function isUnfinished({ spans, replies }: Layout, asked: Span): boolean {
  if (asked.kind !== "model" || asked.parent === undefined) return false;
  const [reply] = messagesIn(replies.at(-1)?.output).slice(-1);
  const isWaiting = reply !== undefined && partsOf(reply, "tool-call").length > 0;
  return isWaiting && !spans.some(({ id }) => id === asked.parent);
}

/** The Responses API repeats the instructions in its reply, which may be the only place that has them. */
function systemOf({ input, system, output }: Span): string | undefined {
  const { object, instructions } = asFields(parsed(output));
  return systemIn(chatIn(input, system ?? (object === "response" ? instructions : undefined)));
}

function callOf({ model, provider, usage, cost }: Span): ModelCall {
  return { model, provider, usage, cost };
}

/** The sums over the calls. A total on an outer span is used only where some call lacks its own figure. */
function spendOf({ spans, calls }: Layout): Pick<Trace, "calls" | "usage" | "cost"> {
  const paid = calls.filter(({ error, usage }) => error === undefined || usage).map(callOf);
  const outer = spans.filter(({ kind }) => kind === "other");
  const total = <Figure>(
    figureOf: (call: ModelCall) => Figure | undefined,
    add: (a: Figure, b: Figure) => Figure,
  ): Figure | undefined => {
    const figures = paid.map(figureOf).filter((figure): figure is Figure => figure !== undefined);
    if (figures.length > 0 && figures.length === paid.length) return figures.reduce(add);
    return outer.map(figureOf).find((figure) => figure !== undefined);
  };
  const cost = total(
    (call) => call.cost,
    (a, b) => a + b,
  );
  // With no call recorded inside it, a span that counts a model's tokens is all that there is to price.
  const whole = outer.find(({ model, usage }) => model && usage);
  return {
    calls: paid.length === 0 && whole ? [callOf(whole)] : paid,
    usage: total((call) => call.usage, addUsage),
    cost: cost ?? null,
  };
}

function timesOf(spans: readonly Span[]): { start?: number; latencyMs: number | null } {
  let [first, last] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const { start = first, end = last } of spans)
    [first, last] = [Math.min(first, start), Math.max(last, end)];
  return {
    start: Number.isFinite(first) ? first : undefined,
    latencyMs: last >= first ? Math.round(last - first) : null,
  };
}

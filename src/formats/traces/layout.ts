// Which of a trace's spans holds the request, and which stand for calls to models and tools.

import { defined } from "../../core/json.ts";
import { getOrInsert } from "../../core/maps.ts";
import { promptTokens } from "../../providers/pricing/usage.ts";
import { requestIn } from "./content.ts";
import type { Span } from "./span.ts";

export interface Layout {
  /** All of them, with each one before those inside it. */
  readonly spans: readonly Span[];
  /** The outermost spans that hold a request, in the order that they ended. Each has the error of any span around it. */
  readonly asked: readonly (Span & { readonly request: unknown })[];
  /** One span for each call to a model, in the order that they began. */
  readonly calls: readonly Span[];
  /** Those of `calls` that could have given the answer: the ones that no tool or helper made. */
  readonly replies: readonly Span[];
  readonly tools: readonly Span[];
}

/** A span, and what the spans around it mean for it. */
interface Placed {
  readonly span: Span;
  readonly isAside: boolean;
  readonly isAsked: boolean;
  readonly error?: string;
  /** The nearest model's or tool's span around it. */
  readonly within?: Placed;
  /** How many spans of its own kind record the same work in more detail. */
  repeats: number;
}

export function layOut(all: readonly Span[]): Layout {
  const ids = new Set(all.map(({ id }) => id));
  const children = new Map<string | undefined, Span[]>();
  for (const span of withUnnamedCalls(all).toSorted(byStart)) {
    const parent = ids.has(span.parent) && span.parent !== span.id ? span.parent : undefined;
    getOrInsert(children, parent, () => []).push(span);
  }
  const placed: Placed[] = [];
  const asked: Layout["asked"][number][] = [];
  const place = (span: Span, above?: Placed): void => {
    if (span.kind === "evaluator") return;
    const isAside = above?.isAside || span.kind === "tool" || span.kind === "helper";
    const request = isAside || above?.isAsked ? undefined : requestIn(span.input, span.system);
    const error = span.error ?? above?.error;
    if (request !== undefined) asked.push({ ...span, request, error });
    const within = above && /^(model|tool)$/.test(above.span.kind) ? above : above?.within;
    if (within && isRepeat(span, within.span)) within.repeats++;
    const isAsked = Boolean(above?.isAsked) || request !== undefined;
    placed.push({ span, isAside, isAsked, error, within, repeats: 0 });
  };
  for (const root of children.get(undefined) ?? []) place(root);
  // The list grows as it is read.
  for (const above of placed) {
    const { id } = above.span;
    for (const child of (id !== undefined && children.get(id)) || []) place(child, above);
    children.delete(id);
  }

  const innermost = (kind: Span["kind"]): Placed[] =>
    placed
      .filter(({ span, repeats }) => span.kind === kind && repeats === 0)
      .map((one) => ({ ...one, span: filledIn(one) }))
      .sort((a, b) => byStart(a.span, b.span));
  const calls = innermost("model").filter(
    (call, at, list) => at === 0 || !isSameCall(list[at - 1], call),
  );
  return {
    spans: placed.map(({ span }) => span),
    asked: asked.sort((a, b) => (a.end ?? 0) - (b.end ?? 0)),
    calls: calls.map(({ span }) => span),
    replies: calls.filter(({ isAside }) => !isAside).map(({ span }) => span),
    tools: innermost("tool").map(({ span }) => span),
  };
}

/**
 * A span that spent something, and has nothing inside it that did, is a call to a model, whatever its kind is called.
 * The outermost span is left as it is, since its calls may have been exported apart from it.
 */
function withUnnamedCalls(spans: readonly Span[]): Span[] {
  const parentOf = new Map(spans.map(({ id, parent }) => [id, parent]));
  const totals = new Set<string>();
  for (const { kind, usage, cost, parent } of spans)
    if (kind === "model" || usage || cost)
      for (let id = parent; id !== undefined && !totals.has(id); id = parentOf.get(id))
        totals.add(id);
  const counted = new Set(
    spans.flatMap((span) => (span.kind === "model" || span.model ? tokensOf(span) : [])),
  );
  return spans.map((span) => {
    const { kind, id = "", parent, model, usage, cost } = span;
    if (kind !== "other" || parent === undefined || totals.has(id) || !(usage || cost)) return span;
    // A step that only hands on a model's reply hands on its counts too.
    return model === undefined && counted.has(tokensOf(span)) ? span : { ...span, kind: "model" };
  });
}

function tokensOf({ usage }: Span): string {
  return usage ? `${promptTokens(usage)} ${usage.outputTokens}` : "";
}

function byStart(a: Span, b: Span): number {
  return (a.start ?? 0) - (b.start ?? 0);
}

/** A framework and the client under it may each record a call, one inside the other. */
function isRepeat(inner: Span, outer: Span): boolean {
  return inner.kind === outer.kind && (inner.kind === "model" || inner.name === outer.name);
}

/** A span, with whatever only the spans that repeat it have recorded. */
function filledIn({ span, within }: Placed): Span {
  let filled = span;
  for (let outer = within; outer?.repeats === 1 && isRepeat(span, outer.span); outer = outer.within)
    filled = { ...outer.span, ...defined(filled) };
  return filled;
}

/** Two instrumentations that do not know of each other record a call side by side, each under its own name. */
function isSameCall({ span: outer, isAside }: Placed, { span: inner, ...place }: Placed): boolean {
  return (
    place.isAside === isAside &&
    outer.name !== inner.name &&
    (inner.end ?? Number.NaN) <= (outer.end ?? Number.NaN) &&
    outer.usage !== undefined &&
    tokensOf(inner) === tokensOf(outer)
  );
}

// OpenTelemetry's spans, in any of its envelopes. attributes.ts reads what they say.

import { asFields, defined, type Fields, isObject } from "../../core/json.ts";
import { readAttributes } from "./attributes.ts";
import { objectsIn, type Score, type Span, textIn, timeIn } from "./span.ts";

/** The spans of an OTLP document, or a span as an SDK or Jaeger writes it. Undefined for anything else. */
export function openTelemetrySpans(record: Fields): Span[] | undefined {
  const resources = record.resourceSpans ?? record.resource_spans ?? record.batches;
  if (Array.isArray(resources))
    return objectsIn(resources)
      .flatMap((resource) =>
        objectsIn(
          resource.scopeSpans ?? resource.scope_spans ?? resource.instrumentationLibrarySpans,
        ),
      )
      .flatMap((scope) => objectsIn(scope.spans).map(readSpan));
  // A collector may write every signal to one file.
  if (record.resourceLogs || record.resourceMetrics) return [];
  const isSpan = record.operationName ? record.spanID : record.name && record.attributes;
  return isSpan ? [readSpan(record)] : undefined;
}

function readSpan(span: Fields): Span {
  const context = asFields(span.spanContext ?? span._spanContext ?? span.context);
  const ids = { ...span, ...context };
  const above = asFields(span.parentSpanContext ?? span.parent ?? objectsIn(span.references)[0]);
  const events = objectsIn(span.events).map((event) => attributesIn(event.attributes));
  // The messages may be on an event, under the names that they would have on the span.
  const attributes: Fields = Object.assign(
    {},
    ...events,
    attributesIn(span.attributes ?? span.tags),
  );
  const read = readAttributes(attributes);
  const start = timeIn(
    span.startTimeUnixNano ??
      span.start_time_unix_nano ??
      span.startTime ??
      span.start_time ??
      span.timestamp,
  );
  const end = timeIn(
    span.endTimeUnixNano ?? span.end_time_unix_nano ?? span.endTime ?? span.end_time,
  );
  return {
    name: textIn(span.name ?? span.operationName),
    trace: idIn(ids.traceId ?? ids.trace_id ?? ids.traceID),
    id: idIn(ids.spanId ?? ids.span_id ?? ids.spanID ?? ids.id),
    parent: idIn(
      (span.parentSpanId ?? span.parent_span_id ?? span.parent_id ?? span.parentId) ||
        (above.spanId ?? above.span_id ?? above.spanID),
    ),
    start,
    // Where a span has a duration in place of an end, it is in microseconds.
    end: end ?? (start && typeof span.duration === "number" ? start + span.duration / 1e3 : start),
    error: errorIn(span, attributes),
    ...defined(read),
    kind: read.kind,
    scores: [...(read.scores ?? []), ...events.flatMap(evaluationIn)],
  };
}

/** An id in hex, as tracing tools show it, whether it is written so or in base64. */
function idIn(written: unknown): string | undefined {
  const id = textIn(written)?.replace(/^0x/, "");
  const isBase64 = id !== undefined && /^([\w+/]{11}=|[\w+/]{22}==)$/.test(id);
  return isBase64 ? Buffer.from(id, "base64").toString("hex") : id;
}

function errorIn(span: Fields, attributes: Fields): string | undefined {
  const { code, status_code, message, description } = asFields(span.status);
  const status = code ?? status_code ?? span.status_code ?? attributes["otel.status_code"];
  if (!/^2$|error$/i.test(String(status)) && !attributes["error.type"]) return undefined;
  return (
    textIn(message ?? description ?? span.status_message) ??
    textIn(attributes["exception.message"] ?? attributes["error.type"]) ??
    "The span's status is an error"
  );
}

function evaluationIn(event: Fields): Score[] {
  const name = textIn(event["gen_ai.evaluation.name"]);
  const score = event["gen_ai.evaluation.score.value"] ?? event["gen_ai.evaluation.score.label"];
  return name ? [[name, score]] : [];
}

/** Attributes that are a map already, or OTLP's list of keys and typed values. */
function attributesIn(written: unknown): Fields {
  if (!Array.isArray(written)) return asFields(written);
  return Object.fromEntries(objectsIn(written).map(({ key, value }) => [key, untyped(value)]));
}

function untyped(value: unknown): unknown {
  if (!isObject(value)) return value;
  const [[type, inner] = [""]] = Object.entries(value);
  if (type.startsWith("array")) return objectsIn(asFields(inner).values).map(untyped);
  return type.startsWith("kvlist") ? attributesIn(asFields(inner).values) : inner;
}

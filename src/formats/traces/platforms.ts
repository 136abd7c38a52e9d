// The records that Langfuse and LangSmith export.

import { asFields, defined, type Fields, isObject } from "../../core/json.ts";
import { fingerprint } from "../../providers/fingerprint.ts";
import { readUsage, type Usage } from "../../providers/pricing/usage.ts";
import { parsed } from "./content.ts";
import {
  kindOf,
  metadataIn,
  numberIn,
  objectsIn,
  type Span,
  textIn,
  timeIn,
  usageOf,
} from "./span.ts";

/** A trace's download, or one trace, observation or score. Undefined for anything else. */
export function langfuseSpans(record: Fields): Span[] | undefined {
  const { trace, observations, traceId, timestamp, projectId, htmlPath } = record;
  if (isObject(trace) && Array.isArray(observations)) return langfuseTrace(trace, observations);
  if (traceId && record.type && record.startTime) return [readObservation(record)];
  if (traceId && record.name && "value" in record) return [readScore(record)];
  const isTrace =
    timestamp &&
    (observations || htmlPath || ((projectId || "bookmarked" in record) && "tags" in record));
  return record.id && isTrace ? langfuseTrace(record) : undefined;
}

/** The trace is the span that holds all the others. A download lists the observations twice, in brief and in full. */
function langfuseTrace(trace: Fields, inFull?: unknown): Span[] {
  const traceId = textIn(trace.id);
  // An observation may have the same id as its trace.
  const id = `trace ${traceId}`;
  const observations = [trace.observations, inFull]
    .flatMap(objectsIn)
    .map((observation) => readObservation({ ...observation, traceId }))
    .map((span) => ({ ...span, parent: span.parent ?? id }));
  const scores = objectsIn(trace.scores).map((score) => readScore({ ...score, traceId }));
  const noted = metadataIn(trace.metadata);
  const [start, seconds] = [timeIn(trace.timestamp), numberIn(trace.latency)];
  const lastEnd = observations.reduce((latest, { end = 0 }) => Math.max(latest, end), 0);
  const filled = Object.entries(trace).filter(([, value]) => value !== null);
  const root: Span = {
    trace: traceId,
    id,
    kind: "other",
    start,
    end: lastEnd || (start && seconds !== undefined ? start + 1000 * seconds : undefined),
    input: trace.input,
    output: trace.output,
    model: textIn(noted.model),
    cost: numberIn(trace.totalCost) || undefined,
    metadata: { ...whoAsked(trace), ...defined({ name: textIn(trace.name) }), ...noted },
    formerFingerprint: fingerprint(fingerprint(Object.fromEntries(filled)), 0),
  };
  return [root, ...observations, ...scores];
}

function whoAsked({ userId, sessionId }: Fields): Fields {
  return defined({ user: textIn(userId), session: textIn(sessionId) });
}

function readObservation(observation: Fields): Span {
  const { level, statusMessage, totalCost, calculatedTotalCost, costDetails } = observation;
  const noted = metadataIn(observation.metadata);
  return {
    trace: textIn(observation.traceId),
    id: textIn(observation.id),
    parent: textIn(observation.parentObservationId),
    kind: kindOf(observation.type),
    name: textIn(observation.name),
    start: timeIn(observation.startTime),
    end: timeIn(observation.endTime),
    input: observation.input ?? undefined,
    output: observation.output ?? undefined,
    model: textIn(observation.model ?? observation.providedModelName),
    provider: textIn(noted.ls_provider),
    usage: langfuseUsage(asFields(parsed(observation.usageDetails ?? observation.usage))),
    cost:
      numberIn(totalCost ?? calculatedTotalCost ?? asFields(parsed(costDetails)).total) ||
      undefined,
    error: level === "ERROR" ? (textIn(statusMessage) ?? "The level is ERROR") : undefined,
    metadata: { ...whoAsked(observation), ...noted },
  };
}

function readScore({ traceId, id, name, value, stringValue, dataType }: Fields): Span {
  return {
    trace: textIn(traceId),
    id: textIn(id),
    kind: "evaluator",
    // A category's value is only its number in a list.
    scores: [[textIn(name) ?? "", dataType === "CATEGORICAL" ? stringValue : value]],
  };
}

/** Langfuse counts each token under one key, such as "input", "input_cache_read" or "output_reasoning". */
export function langfuseUsage(details: Fields): Usage | undefined {
  if (!("input" in details)) return readUsage(details) ?? undefined;
  const sum = (keys: RegExp): number =>
    Object.entries(details).reduce(
      (total, [key, count]) => total + (keys.test(key) ? (numberIn(count) ?? 0) : 0),
      0,
    );
  const reply = sum(/^output(_|$)/);
  const prompt = Math.max(sum(/^total$/) - reply, sum(/^input$/));
  return usageOf(prompt, reply, sum(/cache_read|cached/), sum(/cache_(creation|write)/));
}

/** A run with those inside it, or one piece of feedback. Undefined for anything else. */
export function langSmithSpans(run: Fields): Span[] | undefined {
  const trace = textIn(run.trace_id ?? run.run_id ?? run.id);
  if (run.run_id && typeof run.key === "string")
    return [{ trace, id: textIn(run.id), kind: "evaluator", scores: [[run.key, run.score]] }];
  if (!run.run_type || !run.id) return undefined;
  const inside = objectsIn(run.child_runs).flatMap(
    (child) => langSmithSpans({ ...child, trace_id: trace, parent_run_id: run.id }) ?? [],
  );
  return [{ ...readRun(run), trace }, ...inside];
}

function readRun(run: Fields): Span {
  const extra = asFields(parsed(run.extra));
  const noted = metadataIn(extra.metadata);
  const settings = asFields(extra.invocation_params);
  const session = noted.thread_id ?? noted.session_id ?? noted.conversation_id;
  return {
    id: textIn(run.id),
    parent: textIn(run.parent_run_id),
    kind: kindOf(run.run_type),
    name: textIn(run.name),
    start: timeIn(run.start_time),
    end: timeIn(run.end_time),
    input: run.inputs,
    output: run.outputs,
    callId: textIn(extra.tool_call_id),
    model: textIn(noted.ls_model_name ?? settings.model ?? settings.model_name),
    provider: textIn(noted.ls_provider),
    usage:
      usageInReply(asFields(parsed(run.outputs))) ??
      usageOf(run.prompt_tokens, run.completion_tokens),
    cost: numberIn(run.total_cost) || undefined,
    error: textIn(run.error),
    scores: Object.entries(asFields(parsed(run.feedback_stats))).map(([name, stats]) => [
      name,
      asFields(stats).avg,
    ]),
    metadata: { ...defined({ user: noted.user_id, session }), ...noted },
  };
}

function usageInReply(outputs: Fields): Usage | undefined {
  const message = asFields(asFields([outputs.generations].flat(2)[0]).message);
  const counts = asFields(
    asFields(message.kwargs ?? message).usage_metadata ?? outputs.usage_metadata,
  );
  const { cache_read, cache_creation } = asFields(counts.input_token_details);
  return (
    usageOf(counts.input_tokens, counts.output_tokens, cache_read, cache_creation) ??
    readUsage(outputs.usage ?? asFields(outputs.llm_output).token_usage) ??
    undefined
  );
}

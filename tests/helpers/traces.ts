import { forEachTrace } from "../../src/formats/traces/read.ts";
import { promptTokens } from "../../src/providers/pricing/usage.ts";

export async function readTraces(source) {
  const traces = [];
  const warnings = await forEachTrace(source, undefined, (trace) => traces.push(trace));
  return { traces, warnings };
}

/** What a person would check a trace by. `tokens` are those sent and those received. */
export const seen = ({ fields, output, error, trace, usage }) => ({
  request: fields.input,
  answer: output ?? { error },
  tools: trace?.map(({ name, input, output }) => [name, input, output]),
  tokens: usage && [promptTokens(usage), usage.outputTokens],
});

export const user = (content) => ({ role: "user", content });
export const system = (content) => ({ role: "system", content });
export const assistant = (content) => ({ role: "assistant", content });

/** A span as the JavaScript SDK holds it. Its times are in seconds, on one afternoon. */
export const span = (trace, id, parent, [start, end], attributes, more = {}) => ({
  name: id,
  spanContext: { traceId: trace, spanId: id },
  parentSpanId: parent,
  startTime: [1_800_000_000 + start, 0],
  endTime: [1_800_000_000 + end, 0],
  attributes,
  ...more,
});

/** The attributes of a model's call under the GenAI conventions. It used 100 tokens and gave 10. */
export const chatCall = (messages, reply, more = {}) => ({
  "gen_ai.operation.name": "chat",
  "gen_ai.provider.name": "openai",
  "gen_ai.request.model": "gpt-4o-mini",
  "gen_ai.input.messages": JSON.stringify(messages),
  "gen_ai.output.messages": JSON.stringify([reply]),
  "gen_ai.usage.input_tokens": 100,
  "gen_ai.usage.output_tokens": 10,
  ...more,
});

/** Spans as one OTLP document. */
export const otlp = (spans) => ({
  resourceSpans: [
    {
      scopeSpans: [
        {
          spans: spans.map(({ spanContext, startTime, endTime, attributes, ...rest }) => ({
            ...rest,
            ...spanContext,
            startTimeUnixNano: `${startTime[0]}000000000`,
            endTimeUnixNano: `${endTime[0]}000000000`,
            attributes: Object.entries(attributes).map(([key, value]) => ({
              key,
              value: typeof value === "string" ? { stringValue: value } : { doubleValue: value },
            })),
          })),
        },
      ],
    },
  ],
});

export const jsonLines = (records) => records.map((one) => `${JSON.stringify(one)}\n`).join("");

// Simulated traces of an agent with one tool: an outer span, two calls to a model, and the tool's span.

import { appendFileSync, mkdtempSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { range } from "../../src/core/column.ts";
import { LIMITS } from "../../src/core/limits.ts";
import { seeded } from "../../src/core/random.ts";
import { formatCount } from "../../src/core/words.ts";
import { CLI, type Line, type Measured, measure, memory, time, times } from "./process.ts";

const [FEW, MANY] = [3000, 30_000];
const DESIGN = {
  factors: { config: ["a", "b"] },
  examples: [{ input: "Hello" }],
  runner: { command: ["true"] },
  judge: { metric: "length" },
};

function spansOf(request: number): object[] {
  const random = seeded("traces", request);
  const words = (count: number): string =>
    range(count)
      .map(() => random().toString(36).slice(2, 8))
      .join(" ");
  const turn = (role: string, part: object): object => ({ role, parts: [part] });
  const id = `call_${request}`;
  const asked = [
    turn("system", { type: "text", content: "You help with orders." }),
    turn("user", { type: "text", content: words(15) }),
  ];
  const call = turn("assistant", { type: "tool_call", id, name: "find", arguments: { request } });
  const result = turn("tool", { type: "tool_call_response", id, response: words(20) });
  const chat = (input: object[], output: object): Record<string, string> => ({
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "gpt-4o-mini",
    "gen_ai.input.messages": JSON.stringify(input),
    "gen_ai.output.messages": JSON.stringify([output]),
    "gen_ai.usage.input_tokens": "300",
    "gen_ai.usage.output_tokens": "40",
  });
  return [
    chat(asked, call),
    { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find" },
    chat([...asked, call, result], turn("assistant", { type: "text", content: words(40) })),
    { "http.route": "/chat" },
  ].map((attributes, step) => ({
    name: "step",
    traceId: request.toString(16).padStart(32, "0"),
    spanId: `${step}`.padStart(16, "0"),
    parentSpanId: step < 3 ? "3".padStart(16, "0") : "",
    startTimeUnixNano: `${1_800_000_000 + 5 * request + (step % 3)}000000000`,
    endTimeUnixNano: `${1_800_000_001 + 5 * request + step}000000000`,
    attributes: Object.entries(attributes).map(([key, stringValue]) => ({
      key,
      value: { stringValue },
    })),
  }));
}

/** OTLP documents of a hundred requests each, one on each line, as a collector writes them. */
function writeTraces(path: string, count: number): string {
  for (const batch of range(count / 100)) {
    const spans = range(100).flatMap((at) => spansOf(100 * batch + at));
    appendFileSync(path, `${JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] })}\n`);
  }
  return path;
}

/** Each command in a folder of its own, so that nothing is stored already. */
export function* traceBenchmarks(parent: string): Generator<Line> {
  const run = (command: readonly string[]): Measured => {
    const dir = mkdtempSync(join(parent, "traces-"));
    writeFileSync(join(dir, "design.json"), JSON.stringify(DESIGN));
    const measured = measure(command, dir);
    if (!measured) throw new Error("bestworst itself did not run. Build it first.");
    return measured;
  };
  const files = [FEW, MANY].map((count) => writeTraces(join(parent, `${count}.jsonl`), count));
  const size = `${Math.round(statSync(files[1]).size / 1e6)} MB`;
  for (const [name, words] of Object.entries({
    monitor: ["monitor", "design.json", "--out", "log.csv"],
    "examples add": ["examples", "add", "design.json", "--to", "new.jsonl"],
    "init --from": ["init", "new", "--from"],
  })) {
    const [few, many] = files.map((file) => run([...CLI, ...words, file]));
    yield [
      `${name}, ${formatCount(MANY)} traces (${size})`,
      time(many.seconds),
      `${formatCount(FEW)}: ${time(few.seconds)}`,
      times(many.seconds / few.seconds),
      `${memory(many)}; ${times(many.cpuSeconds / few.cpuSeconds)} the CPU time`,
    ];
  }

  truncateSync(files[1], LIMITS.exportBytes + 1);
  const tooMany = join(parent, "too-many.jsonl");
  const bare = (id: number): string => `{"name":"step","traceId":"${id}","attributes":{}}\n`;
  writeFileSync(
    tooMany,
    range(LIMITS.traces + 1)
      .map(bare)
      .join(""),
  );
  for (const [name, file] of [
    ["An export over the limit on size", files[1]],
    ["One trace over the limit on traces", tooMany],
  ]) {
    const refused = 'if "$@" 2>&1; then exit 1; fi';
    const { seconds, stdout } = run(["sh", "-c", refused, "sh", ...CLI, "init", "--from", file]);
    yield [name, time(seconds), "", "", stdout.includes("the limit of") ? "refused" : stdout];
  }
}

// The log that `monitor --out` writes: one row for each request, which `fit --probability` and `route` read.

import { stringify } from "csv-stringify/sync";
import { asText, defined, type Fields } from "../core/json.ts";
import { gistOf } from "../core/read-message.ts";
import { ROLES } from "../formats/options.ts";
import { columnKey, inert, isError } from "../formats/rows.ts";
import type { Trace } from "../formats/traces/trace.ts";
import { redactor } from "../providers/secrets.ts";
import { noGaps, ranSet } from "../results/ran-set.ts";
import { Sweep } from "../results/sweep.ts";
import type { Store } from "../store/store.ts";
import { idOf, UNNAMED } from "./traces.ts";

/** A request as the log has it, but for the scores that are in the store. */
export interface Logged {
  /** The store has it under one of these, if it has it. */
  readonly fingerprints: readonly string[];
  readonly row: Fields;
}

/** Columns that `fit` gives a meaning, which a field of the same name must not take. */
const MEANT = new Set([...Object.values(ROLES).flat(), "id", "input"].map(columnKey));
/** What frameworks note for themselves. */
const BOOKKEEPING = /^(ls_|langgraph_|checkpoint_)/;

/** The column for a metric's scores. */
export function scoreColumn(metric: string): string {
  return `metric_${metric}`;
}

export function logged(trace: Trace): Logged {
  const { fingerprint, formerly, config = UNNAMED, metadata, feedback, error } = trace;
  const noted = Object.entries(metadata).filter(
    ([name]) => name === "probability" || !(MEANT.has(columnKey(name)) || BOOKKEEPING.test(name)),
  );
  const given = Object.entries(feedback).map(([name, score]) => [`feedback_${name}`, score]);
  const row = defined({
    id: idOf(trace),
    config,
    ...Object.fromEntries([...noted, ...given]),
    cost: trace.cost,
    latency_ms: trace.latencyMs,
    error: error === undefined || isError(error) ? error : `Failed: ${error}`,
    input: gistOf(trace.fields),
  });
  return { fingerprints: [fingerprint, ...formerly], row };
}

/** Each stored trace's scores by its fingerprint. Those from before a metric was edited are on another scale, and are left out. */
function storedScores(store: Store): Map<string, Fields> {
  const scores = new Map<string, Fields>();
  const latest = new Map<string, string>();
  for (const record of store.all("monitor").toReversed()) {
    const sweep = new Sweep(record);
    const { metrics, examples } = sweep.design;
    for (const { name, fingerprint } of metrics) latest.set(name, latest.get(name) ?? fingerprint);
    const fingerprints = new Map(examples.map((row) => [row.id, row.inputFingerprint]));
    for (const set of sweep.plan) {
      const [run] = ranSet(sweep, set, noGaps())?.rows ?? [];
      const columns = metrics.flatMap(({ name, fingerprint }, at) =>
        latest.get(name) === fingerprint ? [[scoreColumn(name), run?.scores[at] ?? null]] : [],
      );
      scores.set(fingerprints.get(set.example) ?? "", Object.fromEntries(columns));
    }
  }
  return scores;
}

export function logText(
  store: Store,
  requests: readonly Logged[],
  format: "csv" | "jsonl",
): string[] {
  const [scores, redact] = [storedScores(store), redactor()];
  const lines = requests.map(({ fingerprints, row }) =>
    redact(JSON.stringify({ ...row, ...fingerprints.map((one) => scores.get(one)).find(Boolean) })),
  );
  if (format === "jsonl") return lines.map((line) => `${line}\n`);
  const rows: Fields[] = lines.map((line) => JSON.parse(line));
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const cellOf = (cell: unknown): string =>
    typeof cell === "string" ? inert(cell) : asText(cell ?? "");
  return [
    stringify(
      [columns, ...rows.map((row) => columns.map((name) => row[name]))].map((cells) =>
        cells.map(cellOf),
      ),
    ),
  ];
}

import type { Controls } from "../calls/controls.ts";
import { aboutEnding } from "../calls/ending.ts";
import { READ_AS, type Warning } from "../core/errors.ts";
import { listOf, plural } from "../core/words.ts";
import { BadRow, type TableSource } from "../formats/table.ts";
import { forEachTrace } from "../formats/traces/read.ts";
import type { Trace } from "../formats/traces/trace.ts";
import { type Failure, failuresOf } from "../results/failures.ts";
import { noGaps, ranSet } from "../results/ran-set.ts";
import { Sweep } from "../results/sweep.ts";
import { aboutGaps } from "../results/warnings.ts";
import type { LoadedDesign } from "../spec/load.ts";
import type { Store } from "../store/store.ts";
import { grade } from "../sweep/execute.ts";
import { costReader } from "./costs.ts";
import { monitorHistory } from "./history.ts";
import type { HistoryEntry } from "./history-entry.ts";
import { type Logged, logged } from "./log.ts";
import type { MonitorOptions } from "./options.ts";
import { type Overall, overallOf } from "./overall.ts";
import { placeOf, storedTraces, storeTraces, UNNAMED } from "./traces.ts";

export interface Monitored {
  readonly schemaVersion: 1;
  readonly name: string;
  /** The traces in the file, those of the sample that were stored before, and those added now. */
  readonly read: number;
  readonly known: number;
  readonly added: number;
  /** The label as `history` lists it. Null if it has no traces. Its configs served different requests, so their figures do not compare them. */
  readonly entry: HistoryEntry | null;
  readonly overall: Overall | null;
  /** The configs that the file names, and whether every request has the probability with which it got its own. */
  readonly routing: { readonly configs: readonly string[]; readonly hasProbabilities: boolean };
  /** The metric that the design's verdicts rest on, or else its first. */
  readonly compareBy: Pick<Overall["metrics"][number], "name" | "better">;
  /** The label's traces with an error, or a score of 0. */
  readonly failures: readonly Omit<Failure, "key">[];
  readonly warnings: readonly Warning[];
}

interface Sample extends Pick<Monitored, "read" | "routing" | "warnings"> {
  readonly traces: readonly Trace[];
  /** Every request, in the sample or not, if a log is to be written. */
  readonly log: readonly Logged[];
}

export async function sampleTraces(
  traces: TableSource,
  { sampling, settings }: LoadedDesign,
  { sample = 1, encoding, out }: MonitorOptions,
): Promise<Sample> {
  const [sampled, log] = [new Map<string, Trace>(), new Map<string, Logged>()];
  const costOf = costReader(settings.prices);
  const configs = new Set<string>();
  let [read, priced, hasProbabilities] = [0, 0, true];
  const warnings = await forEachTrace(traces, encoding, (recorded) => {
    const { output, error, config = UNNAMED, metadata, fingerprint } = recorded;
    if (output === undefined && error === undefined)
      throw new BadRow('This trace has neither "output" nor "error". Add one, or remove the line.');
    read++;
    configs.add(config);
    hasProbabilities &&= metadata.probability !== undefined;
    const isSampled = placeOf(fingerprint, sampling.seed) < sample;
    if (!isSampled && out === undefined) return;
    const trace = { ...recorded, cost: costOf(recorded) };
    if (trace.cost !== recorded.cost) priced++;
    if (isSampled) sampled.set(fingerprint, trace);
    if (out !== undefined) log.set(fingerprint, logged(trace));
  });
  const message = `The cost of ${plural(priced, "request")} in production is an estimate from the tokens and the model's price, since the traces record no cost.`;
  return {
    read,
    routing: { configs: [...configs].sort(), hasProbabilities },
    traces: [...sampled.values()],
    log: [...log.values()],
    warnings: [...warnings, ...(priced > 0 ? [{ code: READ_AS, message }] : [])],
  };
}

function mainMetric(store: Store, { settings, metrics }: LoadedDesign): Monitored["compareBy"] {
  const [latest] = store.all("monitor").slice(-1);
  const names = latest
    ? new Sweep(latest).design.metrics.map(({ name }) => name)
    : [...metrics.keys()];
  const name = names.find((one) => one === settings.judge.metric) ?? names[0];
  const decided = name === settings.judge.metric ? settings.decision?.better : undefined;
  return { name, better: decided ?? settings.metrics[name]?.better ?? "higher" };
}

/** The report gives no figure for a config, but the JSON does. */
function aboutConfounding({ configs }: HistoryEntry): Warning[] {
  const message = `${listOf(configs.map(({ id }) => id))} served different requests, so their plain averages in the JSON and the history do not show which is better. The figures for all the traffic are not affected.`;
  return configs.length > 1 ? [{ code: "configs-not-comparable", message }] : [];
}

/** Stores the traces that no label has yet, and scores all of this label's. */
export async function scoreTraces(
  store: Store,
  loaded: LoadedDesign,
  label: string,
  { read, routing, traces, warnings: aboutFile }: Sample,
  controls: Controls,
): Promise<Monitored> {
  // In one transaction, so that two monitors cannot both take a trace.
  const { known, stored } = store.atomically(() => {
    const taken = storedTraces(store);
    const isKnown = ({ fingerprint, formerly }: Trace): boolean =>
      [fingerprint, ...formerly].some((one) => taken.has(one));
    const fresh = traces.filter((trace) => !isKnown(trace));
    const isDue = fresh.length > 0 || store.find("monitor", label);
    return {
      known: traces.filter(isKnown),
      stored: isDue ? storeTraces(store, loaded, label, fresh) : undefined,
    };
  });
  const added = traces.length - known.length;
  const counts = {
    schemaVersion: 1,
    name: store.name,
    read,
    known: known.length,
    added,
    routing,
    compareBy: mainMetric(store, loaded),
  } as const;
  const unnamed = known.filter(({ fields }) => fields.id === undefined).length;
  const message = `Took ${plural(unnamed, "trace")} without an id to be ones stored before, since they read the same. If they are new requests, give each trace an id or a time.`;
  const warnings = [...aboutFile, ...(unnamed > 0 ? [{ code: "no-trace-ids", message }] : [])];
  if (!stored) return { ...counts, entry: null, overall: null, failures: [], warnings };

  // In a seeded order, so that what a budget leaves scored is a fair sample.
  const { sweep } = stored.context;
  const places = new Map(
    sweep.design.examples.map((row) => [
      row.id,
      placeOf(row.inputFingerprint, loaded.sampling.seed),
    ]),
  );
  const sets = sweep.plan.toSorted(
    (a, b) => (places.get(a.example) ?? 0) - (places.get(b.example) ?? 0),
  );
  const ending = await grade(stored.context, sets, controls);

  const gaps = noGaps();
  const scored = sets.filter((set) => ranSet(sweep, set, gaps)?.finished).length;
  const records = store.all("monitor");
  const place = records.findIndex(({ row }) => row.label === label);
  const resume = `Label ${label} has ${plural(sets.length - scored, "trace")} left; pass --label ${label} to finish it on another day.`;
  const entry =
    monitorHistory(records.filter((_, index) => [0, place - 1, place].includes(index))).at(-1) ??
    null;
  const failures = failuresOf(sweep).map(({ key: _, ...failure }) => failure);
  return {
    ...counts,
    entry,
    overall: overallOf(sweep, new Set(failures.map(({ example }) => example))),
    failures,
    warnings: [
      ...aboutEnding(ending, controls.maxCost, scored, sets.length, "trace").map((stop) => ({
        ...stop,
        message: `${stop.message} ${resume}`,
      })),
      ...warnings,
      ...stored.warnings,
      ...aboutGaps(gaps, 0),
      ...(entry ? aboutConfounding(entry) : []),
    ],
  };
}

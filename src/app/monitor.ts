import { z } from "zod";
import { InputError, type Warning } from "../core/errors.ts";
import { plural } from "../core/words.ts";
import type { TableSource } from "../formats/table.ts";
import { forEachTrace, type Trace } from "../formats/traces.ts";
import { monitorHistory } from "../monitoring/history.ts";
import type { HistoryEntry } from "../monitoring/history-entry.ts";
import { placeOf, storedTraces, storeTraces } from "../monitoring/traces.ts";
import { redactor } from "../providers/secrets.ts";
import { type Failure, failuresOf } from "../results/failures.ts";
import { noGaps, ranSet } from "../results/ran-set.ts";
import { SweepView } from "../results/sweep.ts";
import { aboutGaps } from "../results/warnings.ts";
import { loadDesign } from "../spec/load.ts";
import type { Design } from "../spec/schema.ts";
import { DesignSource } from "../spec/source.ts";
import { Ledger } from "../store/ledger.ts";
import { whileLocked } from "../store/lock.ts";
import { Results } from "../store/results.ts";
import { Sweeps } from "../store/sweeps.ts";
import { type Controls, execute } from "../sweep/execute.ts";
import { checkOptions, controlOptions, flag, text } from "./options.ts";
import { aboutEnding, openGraders, requirePrices, workRootOf } from "./paying.ts";
import { storePath, withStore } from "./stored.ts";

export interface MonitorOptions extends Controls {
  /** Default: today's date, in UTC. */
  readonly label?: string;
  readonly store?: string;
  /** The share of traces to score, drawn by the design's seed. Default: 1. */
  readonly sample?: number;
  /** Ask again where a metric gave no score. */
  readonly retryErrors?: boolean;
  readonly encoding?: string;
}

export interface Monitored {
  readonly schemaVersion: 1;
  readonly name: string;
  /** The traces in the file, those of the sample that were stored before, and those added now. */
  readonly read: number;
  readonly known: number;
  readonly added: number;
  /** The label as `history` lists it. Null if it has no traces. */
  readonly entry: HistoryEntry | null;
  /** The label's traces with an error, or a score of 0. */
  readonly failures: readonly Omit<Failure, "key">[];
  readonly warnings: readonly Warning[];
}

/**
 * Scores a sample of recorded traffic with the design's metrics. No trace is scored twice.
 * @throws InputError
 */
export async function monitor(
  design: string | Design,
  traces: TableSource,
  options: MonitorOptions = {},
): Promise<Monitored> {
  checkOptions(
    {
      label: text,
      store: text,
      encoding: text,
      retryErrors: flag,
      sample: z.number().gt(0).max(1).optional(),
      ...controlOptions,
    },
    options,
  );
  const source = await DesignSource.open(design);
  const given = await loadDesign(source, options.encoding);
  const {
    label = new Date().toISOString().slice(0, 10),
    sample = 1,
    maxCost = given.settings.budget?.maxCost,
  } = options;
  const {
    name,
    sampling: { seed },
  } = given;
  requirePrices([...given.metrics.values()], maxCost);
  const sampled = new Map<string, Trace>();
  let read = 0;
  await forEachTrace(traces, options.encoding, (trace) => {
    read++;
    if (trace.output === undefined && trace.error === undefined)
      throw new InputError(
        "bad-row",
        'This trace has neither "output" nor "error". Add one, or remove the line.',
        { file: typeof traces === "string" ? traces : "the rows given", line: trace.line },
      );
    if (placeOf(trace.fingerprint, seed) < sample) sampled.set(trace.fingerprint, trace);
  });

  const file = storePath(source, options);
  return withStore(file, (db) =>
    whileLocked(file, name, [label], async () => {
      const monitors = new Sweeps(db, "monitor");
      const redact = redactor();
      // In one transaction, so that two monitors cannot both take a trace.
      const { counts, watch, doubts } = db.atomically(() => {
        const stored = storedTraces(db, name);
        const fresh = [...sampled.values()].filter(({ fingerprint }) => !stored.has(fingerprint));
        const unnamed = [...sampled.values()].filter(
          ({ fingerprint, fields }) => stored.has(fingerprint) && fields.id === undefined,
        ).length;
        const message = `Took ${plural(unnamed, "trace")} without an id to be ones stored before, since they read the same. If they are new requests, give each trace an id or a time.`;
        return {
          doubts: unnamed > 0 ? [{ code: "no-trace-ids", message }] : [],
          counts: {
            schemaVersion: 1,
            name,
            read,
            known: sampled.size - fresh.length,
            added: fresh.length,
          } as const,
          watch:
            fresh.length > 0 || monitors.find(name, label)
              ? storeTraces(db, given, label, fresh, redact)
              : undefined,
        };
      });
      if (!watch) return { ...counts, entry: null, failures: [], warnings: doubts };

      const { experiment, sweep } = watch;
      const view = new SweepView(sweep, label, new Results(db, sweep.id));
      if (options.retryErrors) view.results.forgetFailures("answers");
      // In a seeded order, so that what a budget leaves scored is a fair sample.
      const places = new Map(
        sweep.examples.map((row) => [row.id, placeOf(row.inputFingerprint, seed)]),
      );
      const sets = sweep.plan.toSorted(
        (a, b) => (places.get(a.example) ?? 0) - (places.get(b.example) ?? 0),
      );
      const context = {
        experiment,
        view,
        ledger: new Ledger(db, sweep.id),
        redact,
        workRoot: workRootOf(file),
      };
      await openGraders(context, sets);
      const ending = await execute(context, sets, { ...options, maxCost });
      monitors.end(sweep.id, ending.stopped);

      const gaps = noGaps();
      const scored = sets.filter((set) => ranSet(view, set, gaps)?.finished).length;
      const rows = monitors.all(name);
      const place = rows.findIndex(({ id }) => id === sweep.id);
      const resume = `Label ${label} has ${plural(sets.length - scored, "trace")} left; pass --label ${label} to finish it on another day.`;
      return {
        ...counts,
        entry:
          monitorHistory(
            db,
            rows.filter((_, index) => [0, place - 1, place].includes(index)),
          ).at(-1) ?? null,
        failures: failuresOf(view, sweep.plan).map(({ key: _, ...failure }) => failure),
        warnings: [
          ...aboutEnding(ending, maxCost, scored, sets.length, "trace").map((stop) => ({
            ...stop,
            message: `${stop.message} ${resume}`,
          })),
          ...doubts,
          ...watch.warnings,
          ...aboutGaps(gaps, 0),
        ],
      };
    }),
  );
}

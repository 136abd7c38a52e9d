import { setImmediate } from "node:timers/promises";
import { Batches } from "../calls/batches.ts";
import { Budget } from "../calls/budget.ts";
import { Caller } from "../calls/caller.ts";
import { type Executor, performHere } from "../calls/executor.ts";
import { StopController } from "../calls/stop-controller.ts";
import type { Stopped } from "../decide/result.ts";
import type { NextBatch } from "../sampling/adaptive.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import type { SweepContext } from "./context.ts";
import { SetWorker } from "./set-worker.ts";

export interface Progress {
  /** Sets complete, of those planned. */
  readonly done: number;
  readonly total: number;
  /** The label's dollars so far, as counted towards the budget. */
  readonly cost: number;
  /** Adaptive sweeps only: the configs that were not pruned at the last look, best first. */
  readonly contenders?: readonly string[];
  /** Something to tell the user now. */
  readonly message?: string;
}

export interface Controls {
  /** The cap on the label's total cost, in dollars. */
  readonly maxCost?: number;
  /** The most calls in flight at once. */
  readonly concurrency?: number;
  /** Stops the sweep once the calls in flight have been stored. */
  readonly signal?: AbortSignal;
  /** After `signal`, gives up on the calls in flight too. */
  readonly abandonSignal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

export interface Ending {
  readonly stopped: Stopped;
  readonly note?: string;
}

/**
 * Does what these sets lack, until they are complete or something stops the sweep.
 * @param steer Given all the sets so far, each time that they are complete, adds more.
 */
export async function execute(
  given: Omit<SweepContext, "budget" | "stop" | "caller" | "notify"> & {
    readonly executor?: Executor;
  },
  planned: readonly PlannedSet[],
  controls: Controls & { readonly retryErrors?: boolean },
  steer?: (sets: readonly PlannedSet[]) => NextBatch,
): Promise<Ending> {
  const { settings } = given.experiment;
  const { concurrency = settings.concurrency, signal, onProgress } = controls;
  const executor: Executor = given.executor ?? { perform: performHere };
  const stop = new StopController();
  const budget = new Budget(controls.maxCost, given.ledger);
  const sets = [...planned];
  const complete = new Set<PlannedSet>();
  let step: NextBatch | undefined;
  const notify = (message?: string): void =>
    onProgress?.({
      done: complete.size,
      total: sets.length,
      cost: budget.spent,
      contenders: steer && (step?.contenders ?? []),
      message,
    });
  const caller = new Caller(
    {
      concurrency,
      executor,
      retry: settings.retry,
      redact: given.redact,
      notify,
      abandon: controls.abandonSignal,
    },
    given.ledger,
    budget,
    stop,
  );
  executor.begin?.({
    stop,
    notify,
    resize: (calls) => caller.resize(controls.concurrency ?? calls),
    count: (dollars) => budget.count(dollars),
  });
  // What got stuck before goes last, so that it cannot keep the rest from being done.
  const stuck = given.ledger.stuckExamples();
  const context: SweepContext = { ...given, budget, stop, caller, notify };
  const batches = new Batches(context);
  const worker = new SetWorker(context, batches);

  const finish = async (set: PlannedSet): Promise<void> => {
    if (await worker.finish(set)) complete.add(set);
    notify();
  };
  const pass = async (): Promise<void> => {
    const started = new Set<Promise<unknown>>();
    for (const set of sets.toSorted(
      (a, b) => Number(stuck.has(a.example)) - Number(stuck.has(b.example)),
    )) {
      if (complete.has(set)) continue;
      await caller.room();
      if (stop.stopped) break;
      const finishing: Promise<unknown> = finish(set)
        .catch((error: unknown) => stop.fail(error))
        .finally(() => started.delete(finishing));
      started.add(finishing);
      await setImmediate(); // Calls that never wait would otherwise starve timers and signals.
    }
    await Promise.all(started);
  };
  const grow = (): boolean => {
    if (!steer || stop.halted || complete.size < sets.length) return false;
    step = steer(sets);
    sets.push(...step.sets);
    notify();
    return step.sets.length > 0;
  };
  const stopHeeding = stop.heed(signal);
  try {
    await batches.collect(controls.retryErrors);
    do {
      do {
        stop.release();
        await pass();
      } while (await batches.flush());
    } while (grow());
  } finally {
    stopHeeding();
    caller.close();
  }
  if (stop.error) throw stop.error.thrown;
  if (steer ? step?.sets.length === 0 : complete.size === sets.length)
    return { stopped: step?.decided ? "decided" : "finished" };
  return stop.stopped
    ? { stopped: stop.stopped, note: stop.note }
    : { stopped: "provider", note: caller.gaveUp };
}

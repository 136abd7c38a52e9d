import { duration } from "../core/words.ts";
import type { MetricTask } from "../metrics/metric.ts";
import type { Call, CallContext } from "../providers/call.ts";
import type { GradingTask } from "../providers/grading.ts";
import type { RunTask } from "../runners/runner.ts";
import type { CallSource } from "../store/ledger.ts";
import type { CallSession } from "./session.ts";

type Task = RunTask | GradingTask | MetricTask;

/** A call, with the task that it was made from. */
export type Prepared<T> = Call<T> & { readonly task: Task };

export function prepared<Own extends Task, T>(
  plugin: { readonly prepare: (task: Own) => Call<T> },
  task: Own,
): Prepared<T> {
  return Object.assign(plugin.prepare(task), { task }); // A copy would freeze its estimate.
}

/** One attempt at a call. */
export interface Job<T> {
  /** Its row in the ledger. */
  readonly attempt: number;
  /** The key of what it produces. */
  readonly key: string;
  readonly source: CallSource;
  readonly call: Prepared<T>;
  readonly timeoutMs: number;
  /** Aborting it gives the call up. */
  readonly controller: AbortController;
  readonly charge: (dollars: number) => void;
  readonly reserved?: CallContext["reserved"];
}

export type Ended<T> = ({ readonly value: T } | { readonly thrown: unknown }) & {
  readonly elapsedMs: number;
};

/** Where calls are made. Recording, budgeting and retrying them is the `Caller`'s job. */
export interface Executor {
  /** Called before the first call. `resize` says how many calls can be made at once. */
  readonly begin?: (session: CallSession, resize: (calls: number) => void) => void;
  /** An earlier process's attempt at this work that may still be answered. It is given only once. */
  readonly adopt?: (key: string) => { readonly id: number; readonly reserved: number } | undefined;
  readonly perform: <T>(job: Job<T>) => Promise<Ended<T>>;
  /** Told once an attempt's end is in the store. */
  readonly committed?: (attempt: number) => void;
}

export class Timeout extends Error {}

/** Makes a call in this process. It ends at the timeout even if the call ignores its signal. */
export async function performHere<T>({
  call,
  timeoutMs,
  controller,
  charge,
  reserved,
}: Pick<Job<T>, "timeoutMs" | "controller" | "charge" | "reserved"> & {
  readonly call: Call<T>;
}): Promise<Ended<T>> {
  const { signal } = controller;
  const started = performance.now();
  const timer = setTimeout(
    () => controller.abort(new Timeout(`Timed out after ${duration(timeoutMs)}.`)),
    timeoutMs,
  );
  try {
    const value = await new Promise<T>((answer, fail) => {
      signal.onabort = () => fail(signal.reason);
      call.invoke({ signal, charge, reserved }).then(answer, fail);
    });
    return { value, elapsedMs: performance.now() - started };
  } catch (thrown) {
    return { thrown, elapsedMs: performance.now() - started };
  } finally {
    clearTimeout(timer);
  }
}

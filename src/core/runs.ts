import { gather } from "./column.ts";

/**
 * How a run ended. It is `failed` if the agent did, which counts against its config. It is
 * `unmeasured` if the grader, the judge or a provider did, which is no evidence either way.
 */
export const STATUSES = ["succeeded", "failed", "unmeasured"] as const;
export type Status = (typeof STATUSES)[number];

export const SUCCEEDED = STATUSES.indexOf("succeeded");
export const AGENT_FAILED = STATUSES.indexOf("failed");
export const UNMEASURED = STATUSES.indexOf("unmeasured");

/**
 * Why a run ended in an error, as recorded by whoever saw it end. `agent` is the config's own doing,
 * such as passing its time limit. `outage` is the fault of a provider, a simulated user or a sandbox.
 * Anything else is `unknown`: an exception, an exit status, or an error in someone else's file.
 */
export type Cause = "agent" | "outage" | "unknown";

/** What may be wrong with an output, whatever the judge made of it. */
export const DEFECTS = ["none", "empty", "refused", "cut off"] as const;
export type Defect = (typeof DEFECTS)[number];

/**
 * What may be known of a run, beside its named metrics. `defect` is an index into `DEFECTS`, and
 * `output` is the same for equal outputs. Both are unknown where the source has no outputs, or
 * where an output is the expected answer. `line` is where the run is in its file. `unexplained` is an
 * index into `Runs.messages`, for a run that failed or got no score when nobody knows whose fault that was.
 */
export const MEASURES = [
  "score",
  "cost",
  "latencyMs",
  "defect",
  "output",
  "line",
  "unexplained",
] as const;
export type Measure = (typeof MEASURES)[number];

/** One run of one config on one example, as a source gives it. */
export interface Run
  extends Readonly<Partial<Record<Exclude<Measure, "unexplained">, number | null>>> {
  readonly status: Status;
  /**
   * What went wrong, if its cause is unknown: the error of a `failed` run, or why an `unmeasured` one
   * has no score, which may be blank, or why the score of one that `succeeded` is in doubt. A verdict must hold whether or not such a run counts against its config.
   */
  readonly unexplained?: string;
  /** In the order of the source's metrics. */
  readonly metrics?: readonly (number | null | undefined)[];
}

/**
 * The table of runs, from which every figure about runs is taken. A run is in it once, however many
 * judgments it is part of, and also if it is part of none. Several runs of one config on one
 * example are its repeats. A measure is NaN where it is unknown, and absent if no run has it.
 */
export interface Runs extends Readonly<Partial<Record<Measure, Float64Array>>> {
  /** Example e has runs `start[e]` up to `start[e + 1]`. */
  readonly start: Int32Array;
  /** For each run, an index into the dataset's configs, and one into `STATUSES`. */
  readonly config: Int32Array;
  readonly status: Int32Array;
  /** What `score` is called: it is the metric that judges, or else the first. */
  readonly scoreName: string;
  /** The lowest and the highest that `score` can be, where the source knows. */
  readonly scoreRange?: readonly number[];
  /** Which way `score` points, where the source knows. */
  readonly better?: "higher" | "lower";
  /** Set once the analysis has turned the scores over, so that higher is better: the scale that they had, and keep. */
  readonly turnedIn?: Readonly<{
    range: readonly number[];
    isPassFail: boolean;
    isBounded: boolean;
  }>;
  /** Set where the scores are estimates, which may lie beyond the ends of their scale. */
  readonly scale?: Runs["turnedIn"];
  /** The first of each kind of unexplained failure. Messages that differ only in their numbers are of one kind. */
  readonly messages?: readonly string[];
  /** Absent for a source that has only the one score. */
  readonly metrics?: ReadonlyMap<string, Float64Array>;
  /** Which way each metric points, for those of which the source knows it. */
  readonly directions?: ReadonlyMap<string, "higher" | "lower">;
}

/** The runs at these indices, which are in the order of their examples. */
export function takeRuns(runs: Omit<Runs, "start">, indices: Int32Array, start: Int32Array): Runs {
  const taken = (values?: Float64Array): Float64Array | undefined =>
    values && gather(values, indices);
  return {
    ...runs,
    ...Object.fromEntries(MEASURES.map((name) => [name, taken(runs[name])])),
    start,
    config: indices.map((run) => runs.config[run]),
    status: indices.map((run) => runs.status[run]),

    metrics:
      runs.metrics &&
      new Map([...runs.metrics].map(([name, values]) => [name, gather(values, indices)])),
  };
}

/** Calls `visit` with each run, and the number of its example. */
export function forEachRun({ start }: Runs, visit: (run: number, example: number) => void): void {
  for (let example = 0; example < start.length - 1; example++)
    for (let run = start[example]; run < start[example + 1]; run++) visit(run, example);
}

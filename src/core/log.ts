// A log of live traffic: each request was served by one config, and no two configs met on any of them.

import { gather, gatherIntegers, indexIn } from "./column.ts";
import type { Dataset } from "./dataset.ts";
import { type Runs, takeRuns } from "./runs.ts";

/** What was known of some requests before any config was drawn for them. Configs are indices into the log's. */
export interface RequestKind {
  readonly segment: readonly string[];
  /** What the policy would have chosen with no draw, and the configs that had a chance, where the log says. */
  readonly policyChoice?: number;
  readonly candidates?: readonly number[];
  /** The router's names for the policy that served them, and for the route that they took. */
  readonly policy?: string;
  readonly route?: string;
}

export interface Log {
  /**
   * Each request is an example with one run, and there are no sets. Its weight is one over the chance that it had of
   * getting its config. Clusters are numbered from 0.
   */
  readonly data: Dataset & Required<Pick<Dataset, "cluster" | "weight">>;
  /** For each request, an index into `kinds`. */
  readonly kind: Int32Array;
  readonly kinds: readonly RequestKind[];
  /** False where nobody has said how the configs were assigned. Every weight is then 1. */
  readonly hasChances: boolean;
  /** True where we have only the user's word that every request had the same chances. */
  readonly isOneSplit?: boolean;
  /** What the last digit of the probabilities stands for, if they have so few that they may have been rounded. */
  readonly rounding?: number;
  /** The column that gave the clusters, if one did. */
  readonly clusteredBy?: string;
  /** The `policy` of the latest request: by its time if the log has times, and otherwise by its row. */
  readonly latestPolicy?: string;
}

/** The numbers from 0 up to `length`. */
export function counting(length: number): Int32Array {
  return new Int32Array(length).map((_, index) => index);
}

/** A dataset of runs that each stand alone. */
export function requestsOnly(
  names: Pick<Dataset, "configs" | "factors">,
  runs: Omit<Runs, "start">,
  { cluster, weight }: Pick<Log["data"], "cluster" | "weight">,
): Log["data"] {
  return {
    outcome: "score",
    configs: names.configs,
    factors: names.factors,
    exampleIds: null,
    runs: { ...runs, start: counting(runs.config.length + 1) },
    exampleStart: Int32Array.of(0),
    setStart: Int32Array.of(0),
    config: new Int32Array(),
    value: new Float64Array(),
    details: {},
    cluster,
    weight,
  };
}

/** The part of a log that is these requests. */
export function onRequests(log: Log, requests: Int32Array): Log {
  const { data } = log;
  const [clusters, kinds] = [new Map<number, number>(), new Map<number, number>()];
  const kind = gatherIntegers(log.kind, requests).map((number) => indexIn(kinds, number));
  return {
    ...log,
    kind,
    kinds: [...kinds.keys()].map((number) => log.kinds[number]),
    data: requestsOnly(data, takeRuns(data.runs, requests, data.runs.start), {
      cluster: requests.map((request) => indexIn(clusters, data.cluster[request])),
      weight: gather(data.weight, requests),
    }),
  };
}

/** Two configs may share a request now and then, as when one was tried after the other had failed. */
const MOST_SHARED = 0.05;

/** Scores that were read as judgments, as a log with no chances. Undefined unless hardly any two configs met. */
export function asLog(data: Dataset): Log | undefined {
  const { start, config } = data.runs;
  const examples = start.length - 1;
  if (data.outcome !== "score" || data.configs.length < 2) return undefined;
  let shared = 0;
  for (let example = 0; example < examples; example++)
    for (let run = start[example] + 1; run < start[example + 1]; run++)
      if (config[run] !== config[start[example]]) {
        shared++;
        break;
      }
  if (shared > MOST_SHARED * examples) return undefined;
  return {
    data: requestsOnly(data, data.runs, {
      cluster: counting(config.length),
      weight: new Float64Array(config.length).fill(1),
    }),
    kind: new Int32Array(config.length),
    kinds: [{ segment: [] }],
    hasChances: false,
  };
}

import type { Guardrails } from "../decide/guardrails/guardrails.ts";
import type { Partition } from "../decide/segments/segments.ts";

/** What a log knows beside the stand-in results that are made from it. A segment is named by its values. */
export interface Logged {
  /** The fewest independent requests that any config's scores are worth. */
  readonly effective: number;
  readonly requestsIn: (segment: readonly string[]) => number;
  readonly mayServe: (config: number, segment: readonly string[]) => boolean;
  /** The rules, on the real requests of one segment or of all. */
  readonly guardrailsIn: (segment?: readonly string[]) => Guardrails;
}

/** The examples that a policy is learnt from, by segment. */
export interface Split extends Partition {
  readonly logged?: Logged;
}

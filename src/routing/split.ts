import type { Guardrails } from "../decide/guardrails/guardrails.ts";
import type { Partition } from "../decide/segments/segments.ts";
import type { Preference } from "../decide/settings.ts";
import type { Change } from "./result.ts";

/** What a log knows beside the stand-in results that are made from it. A segment is named by its values. */
export interface Logged {
  /** The fewest independent requests that any config's scores are worth. */
  readonly effective: number;
  readonly requestsIn: (segment: readonly string[]) => number;
  /** The configs that may be a segment's first choice, and those that may be its fallbacks. */
  readonly serversIn: (
    segment: readonly string[],
  ) => Record<"first" | "offered", readonly number[]>;
  /** How a new policy compares with the one in use, given the config that it has for each example's id. */
  readonly changeTo: (choices: ReadonlyMap<string, number>, goal: Preference | number) => Change;
  /** The rules, on the real requests of one segment or of all. */
  readonly guardrailsIn: (segment?: readonly string[]) => Guardrails;
}

/** The examples that a policy is learnt from, by segment. */
export interface Split extends Partition {
  readonly logged?: Logged;
}

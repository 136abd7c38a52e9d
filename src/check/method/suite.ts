// What a check has stored so far. The method sees nothing else, so a simulation can drive it too.

import type { Cause } from "../../core/runs.ts";
import type { Rule } from "../../decide/guardrails/rule.ts";

export interface Run {
  /** Where its output is stored. */
  readonly key: string;
  /** Whose fault it is that the run gave no result. `grader` means that it lacks a score that is needed. */
  readonly failure?: Cause | "grader";
  /** What the failure said. */
  readonly problem?: string;
  /** One for each of the suite's metrics. */
  readonly scores: readonly (number | null)[];
  readonly cost: number | null;
  readonly latencyMs: number | null;
}

/** A run of each side. */
export interface Pair {
  /** Absent where a stored label has no run of the example. */
  readonly baseline?: Run;
  readonly candidate: Run;
  /** Where a judge picks: from 1 if it preferred the candidate to -1 if the baseline, or null if it gave no answer. */
  readonly pick?: number | null;
}

/** One example, for one of the configs that are checked. */
export interface Case {
  readonly example: string;
  readonly config: string;
  readonly mustPass: boolean;
  /** The baseline's runs from before this check. The first pair uses the first of them. */
  readonly history: readonly Run[];
  /** In the order in which they were run. */
  readonly pairs: readonly Pair[];
}

export interface SuiteMetric {
  readonly name: string;
  /** Absent where only a rule watches the metric. */
  readonly better?: "higher" | "lower";
  readonly range?: readonly number[];
  /** The fall that is too small to matter, if the user has set one. */
  readonly margin?: number;
}

export interface Suite {
  readonly cases: readonly Case[];
  /** The first is the one that judges, if any does. */
  readonly metrics: readonly SuiteMetric[];
  readonly hasPicks: boolean;
  /** Whether more runs may fail. One that does still has the worst score, and loses its pair. */
  readonly acceptsErrors?: boolean;
  readonly rules: readonly Rule[];
  /** A stored baseline cannot be run again, so each pair takes the next run of its history, in a circle. */
  readonly isBaselineStored: boolean;
  /** Whether the user has said to leave out the runs that got no grade. */
  readonly excludesUngraded?: boolean;
  readonly confidence: number;
}

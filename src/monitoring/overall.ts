import { mean, median } from "simple-statistics";
import { noGaps, ranSet } from "../results/ran-set.ts";
import type { Sweep } from "../results/sweep.ts";
import { directionOfMetric } from "../spec/stored.ts";
import { betaQuantile } from "../stats/distributions.ts";

/** A label's traffic as a whole, whichever config served it. */
export interface Overall {
  /** The requests that have been scored, or that ended in an error. */
  readonly checked: number;
  /** Those that ended in an error. */
  readonly errors: number;
  /** Clopper and Pearson's 95% interval for the share that fail, which takes requests to be independent. */
  readonly failureRate: { readonly lower: number; readonly upper: number };
  readonly metrics: readonly {
    readonly name: string;
    readonly better: "higher" | "lower";
    readonly scored: number;
    readonly mean: number | null;
    /** Whether every score is 0 or 1. */
    readonly isPassOrFail: boolean;
  }[];
  readonly meanCost: number | null;
  readonly medianLatencyMs: number | null;
}

export function overallOf(sweep: Sweep, failed: ReadonlySet<string>): Overall {
  const runs = sweep.plan.flatMap((set) => {
    const [run] = ranSet(sweep, set, noGaps())?.rows ?? [];
    // A request on which every metric broke down has not passed.
    const isChecked = failed.has(set.example) || run?.scores.some((score) => score !== null);
    return run && isChecked ? [run] : [];
  });
  const known = (values: readonly (number | null)[]): number[] =>
    values.filter((value) => value !== null);
  const costs = known(runs.map(({ output }) => output.cost));
  const latencies = known(runs.map(({ output }) => output.latencyMs));
  const [failures, passes] = [failed.size, runs.length - failed.size];
  return {
    checked: runs.length,
    errors: runs.filter(({ output }) => output.error !== null).length,
    failureRate: {
      lower: failures > 0 ? betaQuantile(0.025, failures, passes + 1) : 0,
      upper: passes > 0 ? betaQuantile(0.975, failures + 1, passes) : 1,
    },
    metrics: sweep.design.metrics.map(({ name }, at) => {
      const scores = known(runs.map((run) => run.scores[at]));
      return {
        name,
        better: directionOfMetric(sweep.design, name),
        scored: scores.length,
        mean: scores.length > 0 ? mean(scores) : null,
        isPassOrFail: scores.every((score) => score === 0 || score === 1),
      };
    }),
    meanCost: costs.length > 0 ? mean(costs) : null,
    medianLatencyMs: latencies.length > 0 ? median(latencies) : null,
  };
}

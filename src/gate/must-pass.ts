import { mean } from "simple-statistics";
import type { Measurements } from "../decide/measurements.ts";
import { ERROR_RATE } from "../decide/measurements.ts";
import type { Difference } from "./difference.ts";
import type { GatePair } from "./result.ts";

interface Sides {
  readonly baseline: string;
  readonly candidate: string;
  readonly measurements: Measurements;
  /** The metric that says whether an output passes. */
  readonly metric: string;
}

/**
 * A candidate fails an example if a run of it failed, or scored 0, or if it scored below the
 * baseline. Only where nothing is scored does losing to the baseline before the judge count.
 */
export function checkMustPass(
  examples: readonly string[],
  { baseline, candidate, measurements, metric }: Sides,
  { byExample }: Difference,
): GatePair["mustPass"] {
  const [theirs, ours] = [baseline, candidate].map((config) => measurements.scores(config));
  const errors = measurements.of(candidate, ERROR_RATE);
  const shown = (score: number): string => String(Number(score.toPrecision(3)));
  const check = (example: string): Omit<GatePair["mustPass"][number], "example"> => {
    const [old, now, lead] = [theirs.get(example), ours.get(example), byExample.get(example)];
    if (!errors.has(example))
      return { outcome: "unchecked", reason: "The candidate has no run on it as it now is." };
    if (errors.get(example)?.includes(1))
      return { outcome: "fail", reason: "The candidate's run failed." };
    if (theirs.size + ours.size === 0) {
      if (lead === undefined)
        return {
          outcome: "unchecked",
          reason:
            "It has no score, and the judge gave no order of the two. Add a metric, or run the baseline on it.",
        };
      return lead < 0
        ? { outcome: "fail", reason: "The judge preferred the baseline." }
        : { outcome: "pass", reason: "The judge did not prefer the baseline." };
    }
    if (!now) return { outcome: "unchecked", reason: `The candidate has no ${metric} on it.` };
    const [before, after] = [old && mean([...old]), mean([...now])];
    if (before !== undefined && after < before - 1e-9)
      return {
        outcome: "fail",
        reason: `Its ${metric} fell from ${shown(before)} to ${shown(after)}.`,
      };
    return now.includes(0)
      ? { outcome: "fail", reason: `Its ${metric} is 0.` }
      : { outcome: "pass", reason: `Its ${metric} is ${shown(after)}.` };
  };
  return examples.map((example) => ({ example, ...check(example) }));
}

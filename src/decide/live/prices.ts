// What each way of serving would cost, and how long it would take, over all the traffic.

import { weightedQuantiles } from "../../stats/run-weights.ts";
import type { Preference } from "../settings.ts";
import { isNotablyCheaper } from "../verdicts.ts";
import { limitOn } from "./figure.ts";
import type { Arm, Weighing } from "./weighing.ts";

/** An arm with its mean cost and its median latency. Each is null where it cannot be told. */
export type Priced = Arm & Readonly<Record<"cost" | "latencyMs", number | null>>;

/** The mean of an arm's values over all the traffic. */
export function meanOf(arm: Arm, weighing: Weighing, values?: Float64Array): number | null {
  const mean = values && !arm.isPartial ? weighing.measure(arm, values).low.mean : Number.NaN;
  // The digits that only rounding leaves would make one flat price differ from itself.
  return Number.isNaN(mean) ? null : Number(mean.toPrecision(10));
}

export function priced(arm: Arm, weighing: Weighing): Priced {
  const { cost, latencyMs } = weighing.log.data.runs;
  const timed: Record<"values" | "weights", number[]> = { values: [], weights: [] };
  if (latencyMs && !arm.isPartial)
    arm.weights().forEach((weight, request) => {
      if (weight === 0 || Number.isNaN(latencyMs[request])) return;
      timed.values.push(latencyMs[request]);
      timed.weights.push(weight);
    });
  return {
    ...arm,
    cost: meanOf(arm, weighing, cost),
    latencyMs: weightedQuantiles(timed, [0.5]).at(0) ?? null,
  };
}

/** Whether `arm` seems to cost notably less than `other`, or to be notably faster. */
export function seemsCheaper(arm: Priced, other: Priced, prefer: Preference): boolean {
  const [ours, theirs] = [arm, other].map((each) =>
    prefer === "latency" ? each.latencyMs : each.cost,
  );
  return (
    prefer !== "quality" &&
    ours !== null &&
    theirs !== null &&
    isNotablyCheaper(ours, theirs, prefer)
  );
}

/** Whether that is beyond noise too. To be faster is to have fewer requests that take as long as the other's median. */
export function isShownCheaper(
  arm: Priced,
  other: Priced,
  prefer: Preference,
  z: number,
  weighing: Weighing,
): boolean {
  if (!seemsCheaper(arm, other, prefer)) return false;
  const { cost, latencyMs } = weighing.log.data.runs;
  const median = other.latencyMs ?? 0;
  const values =
    prefer === "latency"
      ? latencyMs?.map((ms) => (Number.isNaN(ms) ? ms : Number(ms >= median)))
      : cost;
  if (!values) return false;
  return limitOn(weighing.measure(arm, values), weighing.measure(other, values), z).value < 0;
}

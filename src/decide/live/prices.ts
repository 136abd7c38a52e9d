// What each way of serving would cost, and how long it would take, over all the traffic.

import { onceEach } from "../../core/maps.ts";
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
  return {
    ...arm,
    cost: meanOf(arm, weighing, cost),
    latencyMs: latencyMs && !arm.isPartial ? medianOf(latencyMs, arm.weights) : null,
  };
}

/** The distinct values in order, and each request's place among them, which is -1 where it has none. All the arms share this. */
const ranked = onceEach((values: Float64Array) => {
  const all = values.filter((value) => !Number.isNaN(value)).sort();
  const sorted = all.filter((value, place) => value !== all[place - 1]);
  const places = new Int32Array(values.length).map((_, request) => {
    let [low, high] = [0, sorted.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sorted[middle] >= values[request]) high = middle;
      else low = middle + 1;
    }
    return Number.isNaN(values[request]) ? -1 : low;
  });
  return { sorted, places };
});

/** The lowest value with half the weight at or under it. */
function medianOf(values: Float64Array, weights: Float64Array): number | null {
  const { sorted, places } = ranked(values);
  const upTo = new Float64Array(sorted.length);
  for (let request = 0; request < values.length; request++)
    if (places[request] >= 0) upTo[places[request]] += weights[request];
  for (let place = 1; place < upTo.length; place++) upTo[place] += upTo[place - 1];
  const half = (upTo.at(-1) ?? 0) / 2;
  return half > 0 ? sorted[upTo.findIndex((weight) => weight >= half)] : null;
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

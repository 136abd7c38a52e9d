// Bounds on the mean, or a percentile, of what one config does. Nothing here compares two configs.

import { betaQuantile, normalCdf } from "./distributions.ts";
import { guardedHalfWidth } from "./gaffke.ts";

/** One value for each run. Clusters are numbered from 0, and the runs of one cluster share their luck. */
export interface Observations {
  readonly value: Float64Array;
  readonly weight: Float64Array;
  readonly cluster: Int32Array;
  readonly clusters: number;
}

export interface MeanBound {
  readonly mean: number;
  readonly bound: number;
  /** The part of the gap between the two that only allows for what has not been seen. */
  readonly guard: number;
}

export function meanOf({ value, weight }: Observations): number {
  let [total, weights] = [0, 0];
  for (let run = 0; run < value.length; run++) {
    total += weight[run] * value[run];
    weights += weight[run];
  }
  return total / weights;
}

/**
 * A one-sided bound on the mean. Where the clusters weigh alike and each is 0 or 1, it is Clopper and
 * Pearson's (1934) exact bound. Otherwise it is Gaffke's, which is the same bound for any values.
 * @param z Normal deviates: positive for an upper bound, and negative for a lower one.
 * @param unseen The furthest value, on that side, that a cluster not yet seen may have.
 */
export function boundOnMean(observed: Observations, z: number, unseen: number): MeanBound {
  const [totals, weights] = [0, 0].map(() => new Float64Array(observed.clusters));
  for (let run = 0; run < observed.value.length; run++) {
    totals[observed.cluster[run]] += observed.weight[run] * observed.value[run];
    weights[observed.cluster[run]] += observed.weight[run];
  }
  const [side, mean] = [Math.sign(z), meanOf(observed)];
  const allWeight = weights.reduce((sum, weight) => sum + weight, 0);
  const sums = { variance: 0, third: 0 };
  let [squaredShares, isCount] = [0, unseen === (side > 0 ? 1 : 0)];
  for (let cluster = 0; cluster < weights.length; cluster++) {
    const weight = weights[cluster];
    const error = (side * (totals[cluster] - weight * mean)) / allWeight;
    sums.variance += error ** 2;
    sums.third += error * error * error;
    squaredShares += (weight / allWeight) ** 2;
    isCount &&=
      Math.abs(weight / weights[0] - 1) < 1e-9 &&
      (totals[cluster] === 0 || totals[cluster] === weight);
  }
  // Kish's effective number of clusters.
  const n = isCount ? observed.clusters : 1 / squaredShares;
  const room = Math.max(0, side * (unseen - mean));
  const halfWidth = isCount
    ? exactHalfWidth(Math.round(n * (1 - room)), n, Math.abs(z))
    : Math.min(room, guardedHalfWidth(sums, room / (n + 1), Math.abs(z), n));
  const guard = Math.max(0, halfWidth - Math.abs(z) * Math.sqrt(sums.variance));
  return { mean, bound: mean + side * halfWidth, guard };
}

/** How far Clopper and Pearson's upper bound lies above the share `count / n`. */
function exactHalfWidth(count: number, n: number, z: number): number {
  return count === n ? 0 : betaQuantile(normalCdf(z), count + 1, n - count) - count / n;
}

/** The same runs, with 1 for each whose value passes the test and 0 for the others. */
export function sharePassing(
  observed: Observations,
  passes: (value: number) => boolean,
): Observations {
  return { ...observed, value: observed.value.map((value) => Number(passes(value))) };
}

/**
 * The lowest value that has at least `share` of the runs at or under it, or for a `z` other than 0, a
 * one-sided bound on that. With one run to a cluster, the bound is the usual order statistic.
 * It is infinite where there are too few runs to give one.
 */
export function percentileOf(observed: Observations, share: number, z = 0): number {
  const sorted = new Float64Array(observed.value.length + 2);
  sorted.set([Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY]);
  sorted.set(observed.value, 2);
  sorted.sort();
  // The percentile is surely under a value once the share under that value is surely large enough.
  const isEnough = (limit: number): boolean => {
    const under = sharePassing(observed, (value) => value <= limit);
    const found = z === 0 ? meanOf(under) : boundOnMean(under, -z, z > 0 ? 0 : 1).bound;
    return found >= share - 1e-12;
  };
  let [low, high] = [0, sorted.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isEnough(sorted[middle])) high = middle;
    else low = middle + 1;
  }
  return sorted[low];
}

// The mean that some way of serving requests would have had over all of them, from the requests that it did serve.
// docs/methods.md has the method, under "Live traffic".

import { dot } from "./dense.ts";
import { normalCdf } from "./distributions.ts";
import type { Cumulants } from "./gaffke.ts";

/** How requests are grouped: by what they are like, and by the luck that they share. Both are numbered from 0. */
export interface Traffic {
  readonly kind: Int32Array;
  readonly kinds: number;
  readonly cluster: Int32Array;
  /** How many requests each cluster has. */
  readonly sizes: Float64Array;
}

export function trafficOf(kind: Int32Array, kinds: number, cluster: Int32Array): Traffic {
  let clusters = 0;
  for (let request = 0; request < cluster.length; request++)
    clusters = Math.max(clusters, cluster[request] + 1);
  const sizes = new Float64Array(clusters);
  for (let request = 0; request < cluster.length; request++) sizes[cluster[request]]++;
  return { kind, kinds, cluster, sizes };
}

export function byCluster({ cluster, sizes }: Traffic, weight: Float64Array): Float64Array {
  const totals = new Float64Array(sizes.length);
  for (let request = 0; request < weight.length; request++)
    totals[cluster[request]] += weight[request];
  return totals;
}

interface Evenness {
  /** Kish's effective number of clusters. */
  readonly effective: number;
  /**
   * How much more than 1 / `effective` of the weight is in each of the clusters that make most of the variance.
   * It is 0 where all weigh alike, and large where a great many light clusters hide how few the heavy ones are.
   */
  readonly heaviness: number;
}

function evennessOf(weights: Float64Array): Evenness {
  let [sum, squares, cubes] = [0, 0, 0];
  for (let cluster = 0; cluster < weights.length; cluster++) {
    const weight = weights[cluster];
    sum += weight;
    squares += weight * weight;
    cubes += weight * weight * weight;
  }
  return {
    effective: sum ** 2 / squares || 0,
    heaviness: cubes / (sum * squares) - squares / sum ** 2 || 0,
  };
}

export interface RobustMean extends Evenness {
  /** NaN if no request has any weight. */
  readonly mean: number;
  /** Of one request's value. */
  readonly standardDeviation: number;
  /** Each cluster's share of the error in `mean`. */
  readonly errors: Float32Array;

  /** What is expected of each kind of request. */
  readonly controls: Float64Array;
}

/** A kind's own mean counts for half when it rests on this many clusters, and the overall mean makes up the rest. */
const SHRINKAGE = 20;

/**
 * The doubly robust estimate (Robins, Rotnitzky and Zhao 1994), with normalised weights:
 * the mean over all requests of their kind's control, plus Σ weight × (value - control) / Σ weight.
 * It is consistent whatever the controls are, and they only take out noise. O(requests).
 * @param weight 0 for a request that says nothing, whose value is then not read.
 */
export function doublyRobust(
  traffic: Traffic,
  weight: Float64Array,
  value: Float64Array,
): RobustMean {
  const { kind, cluster } = traffic;
  const count = kind.length;
  const clusterWeights = byCluster(traffic, weight);
  const controls = controlsOf(traffic, weight, value, clusterWeights);
  let [expected, total, surprise] = [0, 0, 0];
  for (let request = 0; request < count; request++) {
    expected += controls[kind[request]] / count;
    if (weight[request] === 0) continue;
    total += weight[request];
    surprise += weight[request] * (value[request] - controls[kind[request]]);
  }
  const correction = surprise / total;
  const mean = expected + correction;
  const errors = new Float32Array(clusterWeights.length);
  let squares = 0;
  for (let request = 0; request < count; request++) {
    const control = controls[kind[request]];
    errors[cluster[request]] += (control - expected) / count;
    if (weight[request] === 0) continue;
    errors[cluster[request]] += (weight[request] * (value[request] - control - correction)) / total;
    squares += weight[request] * (value[request] - mean) ** 2;
  }
  return {
    mean,
    errors,
    controls,
    standardDeviation: Math.sqrt(squares / total),
    ...evennessOf(clusterWeights),
  };
}

/** A control that followed a few clusters closely would hide their noise, so it is shrunk by how few they are. */
function controlsOf(
  { kind, kinds, cluster }: Traffic,
  weight: Float64Array,
  value: Float64Array,
  clusterWeights: Float64Array,
): Float64Array {
  const [weights, sums, squares] = [0, 0, 0].map(() => new Float64Array(kinds));
  for (let request = 0; request < kind.length; request++) {
    if (weight[request] === 0) continue;
    const at = kind[request];
    // This sums the clusters' squared weights, or a little more where a cluster has requests of other kinds too.
    squares[at] += weight[request] * clusterWeights[cluster[request]];
    weights[at] += weight[request];
    sums[at] += weight[request] * value[request];
  }
  const total = (values: Float64Array): number => values.reduce((sum, each) => sum + each, 0);
  const overall = total(sums) / total(weights);
  return weights.map((ofKind, at) => {
    if (ofKind === 0) return overall;
    const effective = ofKind ** 2 / squares[at];
    return overall + (effective / (effective + SHRINKAGE)) * (sums[at] / ofKind - overall);
  });
}

/** The plain mean of some weights, with its clustered error, and the effective number of clusters that have any. */
export function meanWeight(
  weight: Float64Array,
  traffic: Traffic,
): Record<"mean" | "error" | "effective", number> {
  const [totals, { sizes }] = [byCluster(traffic, weight), traffic];
  const total = totals.reduce((sum, each) => sum + each, 0);
  const mean = total / weight.length;
  const squares =
    dot(totals, totals) - 2 * mean * dot(totals, sizes) + mean ** 2 * dot(sizes, sizes);
  return {
    mean,
    error: Math.sqrt(Math.max(0, squares)) / weight.length,
    effective: evennessOf(totals).effective,
  };
}

/** Of the error in one mean, or in its gap from another over the same traffic. */
export function cumulantsOf(a: RobustMean, b?: RobustMean): Cumulants {
  let [variance, third] = [0, 0];
  for (let cluster = 0; cluster < a.errors.length; cluster++) {
    const error = a.errors[cluster] - (b ? b.errors[cluster] : 0);
    variance += error * error;
    third += error * error * error;
  }
  return { variance, third };
}

/** The boundary is near its narrowest from a few times this many clusters to a few hundred times. */
const TUNED_TO = 100;

/**
 * The critical value that holds at every look at once, in place of the one-sided `z` for a single look. It is
 * Robbins's (1970) normal mixture, as in Waudby-Smith and others' (2024) asymptotic confidence sequence:
 * √((1 + 1/t) × ln((1 + t) / α²)), where t grows with the evidence and α is twice the tail beyond `z`.
 * @example atEveryLook(1.96, 800) // 3.04
 */
export function atEveryLook(z: number, clusters: number): number {
  const [t, alpha] = [clusters / TUNED_TO, 2 * normalCdf(-Math.abs(z))];
  return Math.sqrt((1 + 1 / t) * Math.log((1 + t) / alpha ** 2));
}

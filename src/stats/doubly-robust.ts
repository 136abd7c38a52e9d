// The mean that some way of serving requests would have had over all of them, from the requests that it did serve.
// docs/methods.md has the method, under "Live traffic".

import { groupByKey } from "../core/column.ts";
import { normalCdf } from "./distributions.ts";
import type { Cumulants } from "./gaffke.ts";

/** How requests are grouped: by what they are like, and by the luck that they share. Both are numbered from 0. */
export interface Traffic {
  readonly kind: Int32Array;
  readonly kinds: number;
  readonly cluster: Int32Array;
  readonly clusters: number;
  /** The requests, with those of one cluster next to each other. */
  readonly order: Int32Array;
}

export function trafficOf(kind: Int32Array, kinds: number, cluster: Int32Array): Traffic {
  const clusters = 1 + cluster.reduce((most, number) => Math.max(most, number), 0);
  return { kind, kinds, cluster, clusters, order: groupByKey(cluster, clusters).order };
}

export interface RobustMean {
  /** NaN if no request has any weight. */
  readonly mean: number;
  /** Of one request's value. */
  readonly standardDeviation: number;
  /** Each cluster's share of the error in `mean`. */
  readonly errors: Float32Array;
  /** Kish's effective number of clusters. */
  readonly effective: number;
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
  const { kind, cluster, clusters } = traffic;
  const count = kind.length;
  const controls = controlsOf(traffic, weight, value);
  const clusterWeights = new Float64Array(clusters);
  let [expected, total, surprise] = [0, 0, 0];
  for (let request = 0; request < count; request++) {
    expected += controls[kind[request]] / count;
    if (weight[request] === 0) continue;
    total += weight[request];
    surprise += weight[request] * (value[request] - controls[kind[request]]);
    clusterWeights[cluster[request]] += weight[request];
  }
  const correction = surprise / total;
  const mean = expected + correction;
  const errors = new Float32Array(clusters);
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
    effective: total ** 2 / clusterWeights.reduce((sum, each) => sum + each ** 2, 0) || 0,
  };
}

/** A control that followed a few clusters closely would hide their noise, so it is shrunk by how few they are. */
function controlsOf(
  { kind, kinds, cluster, order }: Traffic,
  weight: Float64Array,
  value: Float64Array,
): Float64Array {
  const [weights, sums, squares, inCluster] = [0, 0, 0, 0].map(() => new Float64Array(kinds));
  const lastCluster = new Int32Array(kinds).fill(-1);
  for (let place = 0; place < order.length; place++) {
    const request = order[place];
    if (weight[request] === 0) continue;
    const at = kind[request];
    if (lastCluster[at] !== cluster[request]) inCluster[at] = 0;
    lastCluster[at] = cluster[request];
    // The sum over clusters of their squared weights, as each one's weight grows.
    squares[at] += weight[request] * (2 * inCluster[at] + weight[request]);
    inCluster[at] += weight[request];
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

import { type Dataset, exampleCount } from "../core/dataset.ts";
import { invertSymmetric, plusDiagonal, sandwichOf } from "./dense.ts";
import type { Model } from "./model.ts";
import { centre, dot, type Space } from "./space.ts";
import { type Covariance, dense } from "./standard-errors/covariance.ts";
import type { Curvature } from "./standard-errors/curvature-sum.ts";

export interface Estimate {
  readonly utility: Float64Array;
  readonly covariance: Covariance;
}

export interface SegmentFit {
  readonly overall: Estimate;
  /** The SD of a segment's utilities about the overall ones. At 0, all segments have those. */
  readonly spread: number;
  readonly segments: readonly Estimate[];
}

const TOLERANCE = 1e-4;
const MAX_STEPS = 50;
/** The precision of a prior too wide to matter, which keeps a part of the data estimable. */
const VAGUE = 0.01;

export interface Mode {
  readonly utility: Float64Array;
  readonly curvature: Curvature;
  /** Of the information plus the prior's. */
  readonly inverse: Float64Array;
}

/** The posterior mode under a normal prior about `mean`, by Newton's method with bounded steps. */
function modeOf(
  data: Dataset,
  model: Model,
  mean: Float64Array,
  precision: number,
  start = mean,
): Mode {
  const size = mean.length;
  let utility = start;
  for (let step = 1; ; step++) {
    const at = utility;
    const curvature = model.curvatureAt(data, at);
    const inverse = invertSymmetric(plusDiagonal(curvature.information, size, precision), size);
    if (!inverse) throw new Error("An information matrix with a prior added is singular.");
    const slope = curvature.gradient.map((own, i) => own - precision * (at[i] - mean[i]));
    const move = slope.map((_, i) => dot(slope, inverse.subarray(i * size)));
    const longest = Math.max(...move.map(Math.abs));
    utility = at.map((u, i) => u + move[i] / Math.max(1, longest));
    if (longest < TOLERANCE || step === MAX_STEPS) return { utility, curvature, inverse };
  }
}

/** A fit that borrows from no other data, with guarded sandwich errors. */
export function fitAlone(
  data: Dataset,
  model: Model,
  space: Space,
  start: Float64Array,
): Estimate & Mode {
  const size = start.length;
  const precision = Math.max(VAGUE, model.precision);
  const mode = modeOf(data, model, new Float64Array(size), precision, start);
  const meat = plusDiagonal(mode.curvature.meat, size, model.guard);
  return {
    ...mode,
    covariance: dense(centred(sandwichOf(mode.inverse, meat, size)(0), size, space), size),
  };
}

/**
 * Each segment's utilities are the overall ones plus a normal departure, whose variance is
 * estimated from the segments themselves (empirical Bayes).
 * @param parts `whole`, split by segment.
 * @param start Utilities near the overall ones.
 */
export function fitSegments(
  whole: Dataset,
  parts: readonly Dataset[],
  model: Model,
  space: Space,
  start: Float64Array,
): SegmentFit {
  const size = start.length;
  const overall = fitAlone(whole, model, space, start);
  const variance = departureVariance(
    parts.map((part) => ({
      ...model.curvatureAt(part, overall.utility),
      share: exampleCount(part) / exampleCount(whole),
    })),
  );
  if (!(variance > 0)) return { overall, spread: 0, segments: parts.map(() => overall) };

  // Ties make the likelihood understate what an example says, and shared outputs overstate it.
  const { meat, information } = overall.curvature;
  const dispersion = (trace(meat, size) + size) / (trace(information, size) + size);
  const precision = dispersion / variance;
  const shared = Float64Array.from(overall.covariance.matrix?.to1DArray() ?? []);
  const segments = parts.map((part) => {
    const { utility, inverse } = modeOf(part, model, overall.utility, precision);
    const borrowed = sandwichOf(inverse, shared, size)(0);
    const total = inverse.map((own, i) => dispersion * own + precision ** 2 * borrowed[i]);
    return { utility, covariance: dense(centred(total, size, space), size) };
  });
  return { overall, spread: Math.sqrt(variance), segments };
}

/**
 * By moments. At the overall fit, a segment's squared gradient is expected to exceed the sum of
 * its examples' own by the variance times tr(H²), each less what fitting the overall took.
 */
function departureVariance(parts: readonly (Curvature & { readonly share: number })[]): number {
  const concentration = parts.reduce((sum, { share }) => sum + share ** 2, 0);
  let [excess, scale] = [0, 0];
  for (const { gradient, meat, information, size, share } of parts) {
    if (share === 0) continue;
    excess += (dot(gradient, gradient) - (1 - share) * trace(meat, size)) / share;
    scale += (dot(information, information) * (1 - 2 * share + concentration)) / share;
  }
  return scale > 1e-9 ? Math.min(4, excess / scale) : 0;
}

function trace(matrix: Float64Array, size: number): number {
  let sum = 0;
  for (let i = 0; i < size; i++) sum += matrix[i * (size + 1)];
  return sum;
}

/** The covariance of the utilities less their group's mean. */
function centred(matrix: Float64Array, size: number, { groups }: Space): Float64Array {
  const byRows = (values: Float64Array): Float64Array => {
    for (let i = 0; i < size; i++) centre(values.subarray(i * size, (i + 1) * size), groups);
    return values.map((_, cell) => values[(cell % size) * size + Math.floor(cell / size)]);
  };
  return byRows(byRows(matrix));
}

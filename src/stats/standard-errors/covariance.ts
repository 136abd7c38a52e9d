import { CholeskyDecomposition, Matrix } from "ml-matrix";
import { invertSymmetric, plusDiagonal, sandwichOf } from "../dense.ts";
import { waldPValue } from "../distributions.ts";
import { type FitSettings, priorPrecision } from "../settings.ts";
import { centre, type Space } from "../space.ts";
import type { Curvature } from "./curvature-sum.ts";

/** The covariance of a parameter vector. Without `matrix`, the parameters count as independent. */
export interface Covariance {
  readonly variance: Float64Array;
  readonly matrix: Matrix | null;
}

export interface Uncertainty {
  /** From the likelihood alone, as if every set were independent. */
  readonly model: Covariance;
  /** What the settings ask for. */
  readonly reported: Covariance;
  /** The same, but guarded even without a prior. Every verdict and test uses this one. */
  readonly guarded: Covariance;
}

export function errorOfDifference({ variance, matrix }: Covariance, i: number, j: number): number {
  const shared = matrix ? 2 * matrix.get(i, j) : 0;
  return Math.sqrt(Math.max(0, variance[i] + variance[j] - shared));
}

/** The Cholesky factor of a matrix that is symmetric up to rounding; null if it is singular. */
export function factorise(matrix: Matrix): CholeskyDecomposition | null {
  const factor = new CholeskyDecomposition(matrix.transpose().add(matrix).div(2));
  return factor.isPositiveDefinite() ? factor : null;
}

/** The flat inverse, within `space`, of the information plus the prior's; null if it has none. */
export function inverseInformation(
  { information, size }: Curvature,
  space: Space,
  precision: number,
): Float64Array | null {
  const matrix = plusDiagonal(information, size, precision);
  if (space.basis) {
    const across = space.basis.transpose();
    const factor = factorise(across.mmul(Matrix.from1DArray(size, size, matrix)).mmul(space.basis));
    return factor && Float64Array.from(space.basis.mmul(factor.solve(across)).to1DArray());
  }
  // The data say nothing of a group's mean. Pinning it makes the matrix invertible, and centring
  // the inverse takes the pin out again.
  for (const group of space.groups) {
    for (const i of group) for (const j of group) matrix[i * size + j] += 1;
  }
  const inverse = invertSymmetric(matrix, size);
  for (let i = 0; inverse && i < size; i++)
    centre(inverse.subarray(i * size, (i + 1) * size), space.groups);
  return inverse;
}

/**
 * Sandwich errors, clustered by example. The guard adds one example's worth of surprise to each
 * parameter, so that a run of ties or a config seldom shown cannot pass for precision. Under a
 * prior tighter than SD 1 it adds the prior's precision, so that the prior cannot either.
 * Null when the information is singular.
 */
export function uncertainty(
  curvature: Curvature,
  space: Space,
  settings: FitSettings,
): Uncertainty | null {
  const precision = priorPrecision(settings);
  const { size, meat } = curvature;
  let model: Covariance;
  let sandwich: (guard: number) => Covariance;
  if (curvature.dense) {
    const bread = inverseInformation(curvature, space, precision);
    if (!bread) return null;
    model = dense(bread, size);
    const guarding = sandwichOf(bread, meat, size);
    sandwich = (guard) => dense(guarding(guard), size);
  } else {
    const bread = curvature.information.map((own) => 1 / (own + precision));
    model = { variance: bread, matrix: null };
    sandwich = (guard) => ({
      variance: bread.map((b, i) => b * b * (meat[i] + guard)),
      matrix: null,
    });
  }
  if (settings.errors === "model") return { model, reported: model, guarded: model };
  const guarded = sandwich(Math.max(1, precision));
  return { model, reported: settings.prior === "none" ? sandwich(0) : guarded, guarded };
}

export function dense(flat: Float64Array, size: number): Covariance {
  const matrix = Matrix.from1DArray(size, size, flat);
  return { variance: Float64Array.from(matrix.diag(), (own) => Math.max(0, own)), matrix };
}

/**
 * Tests that `contrasts` · `estimate` is zero.
 * @param contrasts One independent contrast a row.
 * @param clusters How many examples the covariance was estimated from; null if from the model.
 */
export function waldTest(
  contrasts: Matrix,
  estimate: ArrayLike<number>,
  covariance: Matrix,
  clusters: number | null,
): number | null {
  const value = contrasts.mmul(Matrix.columnVector(Array.from(estimate)));
  const factor = factorise(contrasts.mmul(covariance).mmul(contrasts.transpose()));
  return factor && waldPValue(value.dot(factor.solve(value)), contrasts.rows, clusters);
}

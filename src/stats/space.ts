import type { Matrix } from "ml-matrix";

/** The values that a parameter vector may take. */
export interface Space {
  /** Lists of parameters known only relative to each other. Each list sums to zero. */
  readonly groups: readonly (readonly number[])[];
  /** Orthonormal columns that span the space, when it is narrower than `groups` alone makes it. */
  readonly basis?: Matrix;
}

/** Subtracts each group's mean, in place. */
export function centre(values: Float64Array, groups: Space["groups"]): Float64Array {
  for (const group of groups) {
    let sum = 0;
    for (const i of group) sum += values[i];
    for (const i of group) values[i] -= sum / group.length;
  }
  return values;
}

export function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

/** What is left of `vector` outside the span of the orthonormal vectors `basis`. */
export function residual(vector: Float64Array, basis: readonly Float64Array[]): Float64Array {
  const rest = vector.slice();
  for (const axis of basis) {
    const along = dot(rest, axis);
    for (let i = 0; i < rest.length; i++) rest[i] -= along * axis[i];
  }
  return rest;
}

/**
 * Orthonormal vectors for what `vectors` add to the span of the orthonormal `basis`, by
 * Gram-Schmidt. Meant for codings of factors, whose entries are near 1 in size or exactly 0.
 */
export function extendBasis(
  vectors: readonly Float64Array[],
  basis: readonly Float64Array[] = [],
): Float64Array[] {
  const all = [...basis];
  for (const vector of vectors) {
    const rest = residual(vector, all);
    const norm = Math.sqrt(dot(rest, rest));
    if (norm > 1e-6) all.push(rest.map((value) => value / norm));
  }
  return all.slice(basis.length);
}

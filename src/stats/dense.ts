// The two cubic operations of every fit, on flat symmetric matrices. In a fresh process ml-matrix
// takes longer over them than the whole of MM does, and an adaptive sweep refits after each batch.

/** The lower factor L of a symmetric matrix L·L'; null unless it is positive definite. */
export function cholesky(matrix: Float64Array, size: number): Float64Array | null {
  const lower = new Float64Array(size * size);
  for (let i = 0; i < size; i++) {
    for (let j = 0; j <= i; j++) {
      const rest = matrix[i * size + j] - dotOf(lower, i * size, lower, j * size, j);
      if (i === j && !(rest > 0)) return null;
      lower[i * size + j] = i === j ? Math.sqrt(rest) : rest / lower[j * size + j];
    }
  }
  return lower;
}

/** A square matrix times a vector. */
export function times(matrix: Float64Array, vector: Float64Array): Float64Array {
  const { length } = vector;
  const product = new Float64Array(length);
  for (let i = 0; i < length; i++) product[i] = dotOf(matrix, i * length, vector, 0, length);
  return product;
}

/** The inverse of a symmetric matrix, by Cholesky's method; null unless it is positive definite. */
export function invertSymmetric(matrix: Float64Array, size: number): Float64Array | null {
  const lower = cholesky(matrix, size);
  return lower && inverseFrom(lower, size);
}

/** The inverse of the matrix that has this Cholesky factor. */
export function inverseFrom(lower: Float64Array, size: number): Float64Array {
  // Row j of `upper` is column j of the factor's inverse.
  const upper = new Float64Array(size * size);
  for (let j = 0; j < size; j++) {
    for (let i = j; i < size; i++) {
      const known = dotOf(lower, i * size + j, upper, j * size + j, i - j);
      upper[j * size + i] = (Number(i === j) - known) / lower[i * size + i];
    }
  }
  return symmetric(size, (i, j) => dotOf(upper, i * size + i, upper, j * size + i, size - i));
}

/** For symmetric matrices: a function from g to bread · (meat + g·I) · bread. */
export function sandwichOf(
  bread: Float64Array,
  meat: Float64Array,
  size: number,
): (guard: number) => Float64Array {
  const half = new Float64Array(size * size);
  for (let i = 0; i < size; i++) {
    for (let j = 0; j < size; j++)
      half[i * size + j] = dotOf(bread, i * size, meat, j * size, size);
  }
  return (guard) => {
    const left = half.slice();
    for (let cell = 0; cell < left.length; cell++) left[cell] += guard * bread[cell];
    return symmetric(size, (i, j) => dotOf(left, i * size, bread, j * size, size));
  };
}

/** A copy with `amount` added along the diagonal. */
export function plusDiagonal(matrix: Float64Array, size: number, amount: number): Float64Array {
  const sum = matrix.slice();
  for (let i = 0; i < size; i++) sum[i * (size + 1)] += amount;
  return sum;
}

/** @param entry Called only for j ≤ i. */
function symmetric(size: number, entry: (i: number, j: number) => number): Float64Array {
  const matrix = new Float64Array(size * size);
  for (let i = 0; i < size; i++) {
    for (let j = 0; j <= i; j++) {
      matrix[i * size + j] = entry(i, j);
      matrix[j * size + i] = matrix[i * size + j];
    }
  }
  return matrix;
}

function dotOf(
  a: Float64Array,
  fromA: number,
  b: Float64Array,
  fromB: number,
  length: number,
): number {
  // Two sums, so that each addition need not wait for the last.
  let even = length & 1 ? a[fromA + length - 1] * b[fromB + length - 1] : 0;
  let odd = 0;
  for (let i = fromA, j = fromB, end = fromA + length - 1; i < end; i += 2, j += 2) {
    even += a[i] * b[j];
    odd += a[i + 1] * b[j + 1];
  }
  return even + odd;
}

// Linear models of how outcomes depend on the request, with a prediction for each example from models that never saw it.

import { range } from "../../core/column.ts";
import { invertSymmetric, plusDiagonal, times } from "../../stats/dense.ts";
import { compacted, Ridge } from "../../stats/ridge.ts";
import { meanOf } from "../random-mixes.ts";
import type { Requests } from "./requests.ts";

/** The heavy one finds a faint effect of the topic, and the light one a strong effect of a few words. */
const PENALTIES = [10, 0.5];

export interface Linear {
  readonly bias: number;
  /** One for each column of the requests' matrix. */
  readonly weights: Float64Array;
  readonly perLogLength: number;
  readonly perLength: number;
}

export interface Learnt extends Linear {
  readonly heldOut: Float64Array;
}

/** For each target, the mean of the folds' models. Each is a blend of two ridge regressions and the length. */
export function learn(
  { matrix: whole, fold, folds, length }: Requests,
  targets: readonly Float64Array[],
): Learnt[] {
  const { matrix, used } = compacted(whole);
  const count = fold.length;
  const means = targets.map(meanOf);
  const varying = range(targets.length).filter((target) =>
    targets[target].some((value) => Math.abs(value - means[target]) > 1e-9 * Math.abs(value)),
  );
  const width = varying.length;
  const centred = new Float64Array(count * width).map(
    (_, at) => targets[varying[at % width]][Math.floor(at / width)] - means[varying[at % width]],
  );
  const [held, rest] = [true, false].map((isHeld) =>
    range(folds).map((number) =>
      Int32Array.from(range(count).filter((row) => (fold[row] === number) === isHeld)),
    ),
  );
  const ridge = new Ridge(matrix, width);
  const fits = PENALTIES.map((penalty) => {
    const predicted = new Float64Array(centred.length);
    const weights = rest.map((rows, number) => {
      const found = ridge.fit(centred, rows, penalty);
      ridge.predict(found, held[number], predicted);
      return Float32Array.from(found);
    });
    return { predicted, weights };
  });
  const lengths = [length.map((units) => Math.log(1 + units)), length];
  const typical = lengths.map(meanOf);

  return targets.map((target, index) => {
    const place = varying.indexOf(index);
    const [heldOut, weights, slopes] = [
      new Float64Array(count).fill(means[index]),
      new Float64Array(matrix.columns),
      [0, 0],
    ];
    const parts = [
      ...fits.map(({ predicted }) => heldOut.map((_, row) => predicted[row * width + place])),
      ...lengths.map((values, which) => values.map((value) => value - typical[which])),
    ];
    for (const number of place < 0 ? [] : range(folds)) {
      const shares = blend(
        parts,
        target.map((value) => value - means[index]),
        rest[number],
      );
      for (const row of held[number])
        for (const [part, share] of shares.entries()) heldOut[row] += share * parts[part][row];
      for (const [part, fit] of fits.entries())
        for (let column = 0; column < weights.length; column++)
          weights[column] += (shares[part] * fit.weights[number][column * width + place]) / folds;
      for (const which of [0, 1]) slopes[which] += shares[fits.length + which] / folds;
    }
    const centre = weights.reduce((sum, weight, column) => sum + weight * ridge.means[column], 0);
    const bias = means[index] - centre - slopes[0] * typical[0] - slopes[1] * typical[1];
    const all = new Float64Array(whole.columns);
    for (const [at, column] of used.entries()) all[column] = weights[at];
    return { heldOut, weights: all, bias, perLogLength: slopes[0], perLength: slopes[1] };
  });
}

/**
 * Least squares of a target on its predictors, shrunk by as much as they seem to be noise. A ridge
 * regression gets no negative share, which would turn a fold's bad luck into a gain.
 */
function blend(parts: readonly Float64Array[], target: Float64Array, rows: Int32Array): number[] {
  const product = (a: Float64Array, b: Float64Array): number =>
    rows.reduce((sum, row) => sum + a[row] * b[row], 0);
  const [norms, total] = [
    parts.map((part) => Math.sqrt(product(part, part))),
    product(target, target),
  ];
  for (
    let used = range(parts.length).filter((part) => norms[part] > 1e-9);
    used.length > 0 && total > 0;
  ) {
    const size = used.length;
    const gram = Float64Array.from(
      used.flatMap((a) => used.map((b) => product(parts[a], parts[b]) / (norms[a] * norms[b]))),
    );
    const moments = Float64Array.from(used, (part) => product(parts[part], target) / norms[part]);
    const solve = (penalty: number): Float64Array =>
      times(
        invertSymmetric(plusDiagonal(gram, size, penalty), size) ?? new Float64Array(size * size),
        moments,
      );
    const explained = solve(1e-6).reduce((sum, share, at) => sum + share * moments[at], 0) / total;
    const noise = (size * Math.max(0, 1 - explained)) / rows.length;
    const shares = solve(1e-6 + noise / Math.max(explained - noise, noise / 10));
    const negative = used.filter((part, at) => part < PENALTIES.length && shares[at] < 0);
    if (negative.length === 0)
      return parts.map((_, part) =>
        used.includes(part) ? shares[used.indexOf(part)] / norms[part] : 0,
      );
    used = used.filter((part) => !negative.includes(part));
  }
  return parts.map(() => 0);
}

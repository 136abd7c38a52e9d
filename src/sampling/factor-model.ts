import { range } from "../core/column.ts";
import type { Config } from "../core/dataset.ts";
import { invertSymmetric } from "../stats/dense.ts";
import { priorCovariance } from "../stats/posterior.ts";
import { dot } from "../stats/space.ts";

// A factorial model with shrunken effects, written as the covariance between two configs'
// utilities. That form needs no coding of terms, and copes with any subset of a grid. It chooses
// what to run, and never bears on a verdict.

/** The assumed SD of a level's effect, of a two-way cell's, and of a config's own. */
const SD = { level: 0.4, cell: 0.2, own: 0.15 };
/** The variance of the unknown overall mean. */
const BASELINE = 4;

function covariance(a: Config, b: Config): number {
  return BASELINE + priorCovariance(a, b, SD);
}

/**
 * A D-efficient fraction, which maximises the determinant of the information on the factorial
 * model: a greedy start, then Fedorov's exchanges.
 * @returns Indices into `grid`.
 */
export function efficientFraction(grid: readonly Config[], size: number): number[] {
  const chosen = greedyFraction(grid, size);
  const count = chosen.length;
  const links = grid.map((config) => Float64Array.from(chosen, (i) => covariance(config, grid[i])));
  for (let swaps = 0; swaps < count; swaps++) {
    const inverse = invertSymmetric(Float64Array.from(chosen.flatMap((i) => [...links[i]])), count);
    if (!inverse) break;
    const rows = range(count).map((place) => inverse.subarray(place * count, (place + 1) * count));
    let best = { ratio: 1 + 1e-6, place: -1, config: -1 };
    for (const [config, link] of links.entries()) {
      const weights = rows.map((row) => dot(link, row));
      const unexplained = covariance(grid[config], grid[config]) - dot(weights, link);
      for (const [place, weight] of weights.entries()) {
        const ratio = unexplained * rows[place][place] + weight ** 2;
        if (ratio > best.ratio + 1e-9) best = { ratio, place, config };
      }
    }
    if (best.place < 0) break;
    chosen[best.place] = best.config;
    for (const [i, link] of links.entries())
      link[best.place] = covariance(grid[i], grid[best.config]);
  }
  return chosen;
}

/** Each next config is the one that those before it predict least well. */
function greedyFraction(grid: readonly Config[], size: number): number[] {
  const unexplained = grid.map((config) => covariance(config, config));
  const factors = grid.map((): number[] => []);
  const chosen: number[] = [];
  while (chosen.length < Math.min(size, grid.length)) {
    const next = range(grid.length).reduce((best, i) =>
      unexplained[i] > unexplained[best] + 1e-9 ? i : best,
    );
    const pivot = [...factors[next]];
    const scale = Math.sqrt(unexplained[next]);
    for (const [i, config] of grid.entries()) {
      const loading = (covariance(config, grid[next]) - dot(pivot, factors[i])) / scale;
      factors[i].push(loading);
      unexplained[i] -= loading ** 2;
    }
    chosen.push(next);
  }
  return chosen;
}

export interface Observed {
  readonly config: Config;
  readonly utility: number;
  readonly variance: number;
}

export interface Belief {
  readonly mean: number;
  readonly sd: number;
}

/** What the configs that were run imply of any config, run or not. */
export function factorBeliefs(observed: readonly Observed[]): (config: Config) => Belief {
  const size = observed.length;
  const joint = Float64Array.from(
    observed.flatMap((a, i) =>
      observed.map((b, j) => covariance(a.config, b.config) + (i === j ? a.variance : 0)),
    ),
  );
  const inverse = invertSymmetric(joint, size) ?? new Float64Array(size * size);
  const times = (vector: readonly number[]): number[] =>
    range(size).map((i) => dot(vector, inverse.subarray(i * size)));
  const weights = times(observed.map(({ utility }) => utility));
  return (config) => {
    const links = observed.map((other) => covariance(config, other.config));
    return {
      mean: dot(links, weights),
      get sd(): number {
        return Math.sqrt(Math.max(0, covariance(config, config) - dot(links, times(links))));
      },
    };
  };
}

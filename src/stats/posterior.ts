// What to believe of each config's quality, pooling over its factors. It chooses what to run and what to
// recommend, and never bears on a verdict.

import type { Config } from "../core/dataset.ts";
import { normal, type Random } from "../core/random.ts";
import { cholesky, inverseFrom, times } from "./dense.ts";
import { dot } from "./space.ts";

/** The log-likelihood `shift`·u - u'·`information`·u / 2 of the qualities u, which are on the scale of log-odds. */
export interface Likelihood {
  readonly information: Float64Array;
  readonly shift: Float64Array;
}

/** The SD of a level's effect, of a two-way cell's, and of a config's own. */
export interface Prior {
  readonly level: number;
  readonly cell: number;
  readonly own: number;
}

interface Weighted extends Prior {
  readonly weight: number;
  /** Whether, as likely as not, some one config departs from its factors by far more. */
  readonly hasOutlier?: boolean;
}

/** From strongly factorial to not at all, and then for configs that differ very little or very much. */
const FACTORIAL: readonly Weighted[] = [
  { level: 0.6, cell: 0.1, own: 0.1, weight: 0.2, hasOutlier: true },
  { level: 0.3, cell: 0.3, own: 0.15, weight: 0.2, hasOutlier: true },
  { level: 0.3, cell: 0.15, own: 0.4, weight: 0.2 },
  { level: 0, cell: 0, own: 0.7, weight: 0.2 },
  { level: 0.12, cell: 0.06, own: 0.12, weight: 0.1 },
  { level: 0.9, cell: 0.5, own: 1.2, weight: 0.1 },
];
const PLAIN: readonly Weighted[] = [
  { level: 0, cell: 0, own: 0.25, weight: 0.25, hasOutlier: true },
  { level: 0, cell: 0, own: 0.7, weight: 0.5 },
  { level: 0, cell: 0, own: 2, weight: 0.25 },
];
const CENTRAL: Prior = { level: 0.4, cell: 0.2, own: 0.3 };
const OUTLIER = { chance: 0.5, sd: 1.2 };
const NEGLIGIBLE = 0.002;

export function priorCovariance(a: Config, b: Config, { level, cell, own }: Prior): number {
  let shared = 0;
  for (const factor in a.levels) shared += Number(a.levels[factor] === b.levels[factor]);
  return (
    shared * level ** 2 + ((shared * (shared - 1)) / 2) * cell ** 2 + (a.id === b.id ? own ** 2 : 0)
  );
}

interface Factored {
  readonly inverse: Float64Array;
  readonly logDeterminant: number;
}

function factored(matrix: Float64Array, size: number): Factored {
  const lower = cholesky(matrix, size);
  if (!lower) throw new Error("A covariance matrix is not positive definite.");
  let logDeterminant = 0;
  for (let i = 0; i < size; i++) logDeterminant += 2 * Math.log(lower[i * (size + 1)]);
  return { inverse: inverseFrom(lower, size), logDeterminant };
}

/** Each prior over the configs that it was last asked about, since a sweep asks after every batch. */
const latest = new Map<Prior, { configs: readonly Config[]; factored: Factored }>();

function priorOver(configs: readonly Config[], prior: Prior): Factored {
  const { length } = configs;
  const last = latest.get(prior);
  if (
    last?.configs.length === length &&
    last.configs.every((own, i) => own.levels === configs[i].levels && own.id === configs[i].id)
  )
    return last.factored;
  const matrix = new Float64Array(length * length);
  for (let i = 0; i < length; i++)
    for (let j = 0; j <= i; j++)
      matrix[i * length + j] = priorCovariance(configs[i], configs[j], prior);
  const result = factored(matrix, length);
  latest.set(prior, { configs, factored: result });
  return result;
}

interface Normal {
  readonly mean: Float64Array;
  readonly covariance: Float64Array;
  readonly logEvidence: number;
}

function update(prior: Factored, { information, shift }: Likelihood): Normal {
  const precision = prior.inverse.slice();
  for (let cell = 0; cell < precision.length; cell++) precision[cell] += information[cell];
  const { inverse: covariance, logDeterminant } = factored(precision, shift.length);
  const mean = times(covariance, shift);
  const spread = prior.logDeterminant + logDeterminant;
  return { mean, covariance, logEvidence: (dot(shift, mean) - spread) / 2 };
}

/** The posterior mean under one middling prior, as a point to expand the likelihood about. */
export function centralMeanOver(
  configs: readonly Config[],
): (likelihood: Likelihood) => Float64Array {
  const prior = priorOver(configs, CENTRAL);
  return (likelihood) => update(prior, likelihood).mean;
}

/** One normal posterior, perhaps with one config's departure added. */
interface Component {
  readonly logWeight: number;
  readonly base: Normal & { root?: Float64Array | null };
  /** The departure's posterior, and how every config moves with it. */
  readonly outlier?: { readonly mean: number; readonly sd: number; readonly along: Float64Array };
}

/** A departure of config i is one more normal parameter, so its posterior and its evidence have closed forms. */
function withOutliers(base: Normal, logWeight: number, likelihood: Likelihood): Component[] {
  const { sd } = OUTLIER;
  const { information, shift } = likelihood;
  const { length } = shift;
  const outliers = Array.from(shift, (_, i): Component => {
    const row = information.subarray(i * length, (i + 1) * length);
    const absorbed = times(base.covariance, row);
    const precision = Math.max(0, row[i] - dot(row, absorbed)) + 1 / sd ** 2;
    const residual = shift[i] - dot(row, base.mean);
    const logFactor = (residual ** 2 / precision - Math.log(precision * sd ** 2)) / 2;
    return {
      ...{ base, logWeight: logWeight + Math.log(OUTLIER.chance / length) + logFactor },
      outlier: {
        ...{ mean: residual / precision, sd: 1 / Math.sqrt(precision) },
        along: absorbed.map((share, j) => Number(j === i) - share),
      },
    };
  });
  return [{ base, logWeight: logWeight + Math.log(1 - OUTLIER.chance) }, ...outliers];
}

/**
 * The posterior under all the priors, each weighed by its evidence. O(n³) for n configs.
 * @returns A function that draws every config's quality, in O(n²). Only their differences mean anything.
 */
export function posteriorOver(
  configs: readonly Config[],
  likelihood: Likelihood,
): (random: Random) => Float64Array {
  const { length } = configs;
  const hasFactors = Object.keys(configs[0].levels).length > 1;
  const all = (hasFactors ? FACTORIAL : PLAIN).flatMap((prior): Component[] => {
    const base = update(priorOver(configs, prior), likelihood);
    const logWeight = Math.log(prior.weight) + base.logEvidence;
    return prior.hasOutlier ? withOutliers(base, logWeight, likelihood) : [{ base, logWeight }];
  });
  const top = Math.max(...all.map(({ logWeight }) => logWeight));
  const parts = all
    .map((part) => ({ ...part, weight: Math.exp(part.logWeight - top) }))
    .filter(({ weight }) => weight > NEGLIGIBLE / length);
  const total = parts.reduce((sum, { weight }) => sum + weight, 0);

  const noise = new Float64Array(length);
  return (random) => {
    let [left, index] = [random() * total, 0];
    while (index < parts.length - 1 && left >= parts[index].weight) left -= parts[index++].weight;
    const { base, outlier } = parts[index];
    base.root ??= cholesky(base.covariance, length);
    for (let i = 0; i < length; i++) noise[i] = normal(random);
    const departure = outlier ? outlier.mean + outlier.sd * normal(random) : 0;
    const drawn = base.root ? times(base.root, noise) : new Float64Array(length);
    for (let i = 0; i < length; i++)
      drawn[i] += base.mean[i] + departure * (outlier?.along[i] ?? 0);
    return drawn;
  };
}

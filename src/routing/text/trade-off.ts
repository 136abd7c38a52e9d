// The family of policies that send each request to the config with the most quality less some rate times its price.

import type { Interval } from "../../decide/result.ts";
import { twoSidedT } from "../../stats/distributions.ts";
import { DEPENDENCE } from "../held-out.ts";
import { type Figures, meanOf, type RandomMixes } from "../random-mixes.ts";
import type { Requests } from "./requests.ts";

export interface Options {
  /** Held-out predictions, which choose. */
  readonly quality: Figures;
  readonly price: Figures;
  /** For each example, the configs that may serve it. A blank request has only its route's own. */
  readonly eligible: readonly (readonly number[])[];
}

export function choicesAt({ quality, price, eligible }: Options, rate: number): number[] {
  return eligible.map((configs, example) => {
    let [best, most] = [configs[0], Number.NEGATIVE_INFINITY];
    for (const config of configs) {
      const score = quality[config][example] - rate * price[config][example];
      if (score > most) [best, most] = [config, score];
    }
    return best;
  });
}

export function taken(figures: Figures, choices: readonly number[]): Float64Array {
  return Float64Array.from(choices, (config, example) => figures[config][example]);
}

export function meanUnder(figures: Figures, choices: readonly number[]): number {
  return meanOf(taken(figures, choices));
}

/** The lowest rate at which the mean of `paid` is within a budget. */
export function rateFor(options: Options, paid: Figures, budget: number): number {
  const isWithin = (rate: number): boolean =>
    meanUnder(paid, choicesAt(options, rate)) <= budget * (1 + 1e-9);
  if (isWithin(0)) return 0;
  const typical = Math.log(Math.max(...paid.map(meanOf)));
  let [low, high] = [-typical - 15, -typical + 15];
  for (let halving = 0; halving < 24; halving++) {
    const middle = (low + high) / 2;
    [low, high] = isWithin(Math.exp(middle)) ? [low, middle] : [middle, high];
  }
  return Math.exp(high);
}

/** On each example, what these choices gain over the best random mix that costs no more. */
export function gainsOver(
  mixes: RandomMixes,
  choices: readonly number[],
  quality: Figures,
  paid: Figures,
): Float64Array {
  const { parts, slope } = mixes.at(meanUnder(paid, choices));
  const lead = (figures: Figures, example: number): number =>
    parts.reduce(
      (left, { config, share }) => left - share * figures[config][example],
      figures[choices[example]][example],
    );
  // The mix moves with the policy's own price. That term sums to 0, and takes its noise into account.
  return Float64Array.from(
    choices,
    (_, example) => lead(quality, example) - slope * lead(paid, example),
  );
}

/**
 * The mean of held-out scores, with near-duplicates counted together.
 * @param weights Those that the scores have been multiplied by.
 */
export function intervalOf(
  scores: Float64Array,
  weights: Float64Array,
  { group, groups }: Requests,
  confidence: number,
): Interval {
  const [estimate, sums] = [meanOf(scores), new Float64Array(groups)];
  for (const [example, score] of scores.entries())
    sums[group[example]] += score - weights[example] * estimate;
  const variance =
    (DEPENDENCE * groups * sums.reduce((sum, total) => sum + total ** 2, 0)) /
    ((groups - 1) * scores.length ** 2);
  const halfWidth = twoSidedT(confidence, groups - 1) * Math.sqrt(variance);
  return { estimate, lower: estimate - halfWidth, upper: estimate + halfWidth };
}

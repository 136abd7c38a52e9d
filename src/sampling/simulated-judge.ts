import { BEST, WORST } from "../core/dataset.ts";
import type { Random } from "../core/random.ts";

function draw(weights: readonly number[], random: Random): number {
  let left = random() * weights.reduce((sum, weight) => sum + weight, 0);
  for (const [index, weight] of weights.entries()) {
    left -= weight;
    if (left < 0) return index;
  }
  return weights.findLastIndex((weight) => weight > 0);
}

/** A simulated judge's picks among candidates of these utilities, under the sequential model. */
export function simulatePicks(utilities: readonly number[], random: Random): number[] {
  if (utilities.length < 2) return utilities.map(() => 0);
  const best = draw(utilities.map(Math.exp), random);
  const worst = draw(
    utilities.map((u, index) => (index === best ? 0 : Math.exp(-u))),
    random,
  );
  return utilities.map((_, index) => (index === best ? BEST : index === worst ? WORST : 0));
}

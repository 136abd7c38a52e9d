import type { Outcome } from "../core/dataset.ts";
import { LIMITS } from "../core/limits.ts";

/**
 * At these utilities, the Fisher information that a set is expected to give on each pair's gap: from
 * the order of its scores, or from a best pick and then a worst.
 */
export function expectedInformation(
  utility: Float64Array,
  outcome: Outcome,
): (set: readonly number[], pairs: Float64Array) => void {
  const worth = utility.map(Math.exp);
  const leaves = new Float64Array(LIMITS.pickSetSize);
  return (set, pairs) => {
    const count = set.length;
    let worths = 0;
    let inverses = 0;
    for (let i = 0; i < count; i++) {
      worths += worth[set[i]];
      inverses += 1 / worth[set[i]];
    }
    // Each config's chance of being best, over the square of the worst pick's denominator if it is.
    let left = 0;
    for (let i = 0; i < count; i++) {
      const rest = inverses - 1 / worth[set[i]];
      leaves[i] = worth[set[i]] / (worths * rest * rest);
      left += leaves[i];
    }
    for (let i = 0, pair = 0; i < count; i++) {
      for (let j = 0; j < i; j++) {
        const both = worth[set[i]] * worth[set[j]];
        const either = worth[set[i]] + worth[set[j]];
        pairs[pair++] =
          outcome === "score"
            ? both / (either * either * (count - 1))
            : both / (worths * worths) + (left - leaves[i] - leaves[j]) / both;
      }
    }
  };
}

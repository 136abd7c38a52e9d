import { type Covariance, errorOfDifference, type Uncertainty } from "../stats/covariance.ts";
import { dunnett } from "../stats/distributions.ts";
import type { DecisionSettings } from "./settings.ts";

/** The boundary that survives repeated looks at 95% confidence; see docs/methods.md. */
const SEQUENTIAL_Z = 2.9;

/** How one config stands against one rival, on the utility scale. */
export interface Comparison {
  readonly rival: number;
  /** The rival's estimated lead. */
  readonly behind: number;
  /** The rival is shown to lead by no more than `atMost`, and by no less than `atLeast`. */
  readonly atMost: number;
  readonly atLeast: number;
}

/**
 * Hsu's multiple comparison with the best. Whichever config is truly best, every bound that has it
 * on the favoured side holds at once with the stated confidence. A wrong deploy and a pruned best
 * both need one of those bounds to fail, which is the promise.
 *
 * @param rivals Configs of one connected group.
 * @returns A function from one of them to its comparisons with the others.
 */
export function compareWithBest(
  rivals: readonly number[],
  utility: Float64Array,
  errors: Uncertainty,
  settings: DecisionSettings,
): (config: number) => Comparison[] {
  const critical = new Float64Array(utility.length);
  for (const [config, correlation] of sharedCorrelations(rivals, errors.model)) {
    const fixed = dunnett(Math.max(1, rivals.length - 1), settings.confidence, correlation);
    critical[config] =
      settings.boundary === "fixed" ? fixed : sequential(fixed, rivals.length, settings.confidence);
  }
  return (config) =>
    rivals
      .filter((rival) => rival !== config)
      .map((rival) => {
        const behind = utility[rival] - utility[config];
        const se = errorOfDifference(errors.guarded, config, rival);
        return {
          rival,
          behind,
          atMost: behind + critical[rival] * se,
          atLeast: behind - critical[config] * se,
        };
      });
}

/** At other confidences the boundary moves as Dunnett's value does. */
function sequential(fixed: number, configs: number, confidence: number): number {
  const comparisons = Math.max(1, configs - 1);
  const shift = dunnett(comparisons, confidence) - dunnett(comparisons, 0.95);
  return Math.max(fixed, SEQUENTIAL_Z + shift);
}

/**
 * For each config, the typical correlation among the others' differences from it. It is one half
 * in a balanced design, and lower for a config that was shown far more than the rest (a baseline
 * in every pair, say), where the usual Dunnett value would be too small.
 */
function sharedCorrelations(
  rivals: readonly number[],
  { matrix }: Covariance,
): Map<number, number> {
  const count = rivals.length;
  if (!matrix || count < 3) return new Map(rivals.map((config) => [config, 0.5]));
  const rowSums = rivals.map((i) => rivals.reduce((sum, j) => sum + matrix.get(i, j), 0));
  const total = rowSums.reduce((sum, row) => sum + row, 0);
  const trace = rivals.reduce((sum, i) => sum + matrix.get(i, i), 0);
  return new Map(
    rivals.map((config, index) => {
      const own = matrix.get(config, config);
      const variances = trace - 2 * rowSums[index] + count * own;
      const everything = total - 2 * count * rowSums[index] + count * count * own;
      const mean = (everything - variances) / ((count - 2) * variances);
      return [config, Math.min(0.5, Math.max(0, Math.round(mean * 10) / 10))];
    }),
  );
}

import { dunnett } from "../stats/distributions.ts";
import {
  type Covariance,
  errorOfDifference,
  type Uncertainty,
} from "../stats/standard-errors/covariance.ts";
import type { ConfigTally } from "../stats/tally.ts";
import { type DecisionSettings, examplesLacking } from "./settings.ts";

/** The boundary that survives repeated looks at 95% confidence; see docs/methods.md. */
const SEQUENTIAL_Z = 3.05;

export interface Estimates {
  readonly utility: Float64Array;
  readonly errors: Uncertainty;
}

/** A limit on a rival's lead, which lies `halfWidth` beyond an estimate of it. */
export interface Bound {
  readonly value: number;
  readonly halfWidth: number;
}

/** How one config stands against one rival, on the utility scale. */
export interface RivalLead {
  readonly rival: number;
  /** The rival's estimated lead. */
  readonly behind: number;
  /** The rival is shown to lead by no more than `atMost`, and by no less than `atLeast`. */
  readonly atMost: Bound;
  readonly atLeast: Bound;
}

/**
 * Hsu's multiple comparison with the best. Whichever config is truly best, every bound that has it
 * on the favoured side holds at once with the stated confidence. A wrong deploy and a pruned best
 * both need one of those bounds to fail, which is the promise.
 *
 * @param rivals Configs of one connected group.
 * @param fits The main fit, then any others. Each bound is the loosest that any of them gives.
 * @returns A function from one of the rivals to its comparisons with the others.
 */
export function compareWithBest(
  rivals: readonly number[],
  fits: readonly Estimates[],
  tallies: readonly ConfigTally[],
  settings: DecisionSettings,
): (config: number) => RivalLead[] {
  const [main] = fits;
  const floor =
    settings.boundary === "fixed" ? 0 : sequentialBoundary(rivals.length, settings.confidence);
  const critical = new Float64Array(main.utility.length);
  for (const [config, correlation] of sharedCorrelations(rivals, main.errors.model)) {
    critical[config] = Math.max(
      floor,
      dunnett(Math.max(1, rivals.length - 1), settings.confidence, correlation),
    );
  }
  const bound = (config: number, rival: number, side: 1 | -1): Bound => {
    if (examplesLacking(tallies[config]) + examplesLacking(tallies[rival]) > 0)
      return { value: side * Number.POSITIVE_INFINITY, halfWidth: Number.POSITIVE_INFINITY };
    // Errors from few examples are noisy. That shows when many rivals may each prune a config, so
    // there the critical value is widened as Student's t would widen it.
    const df = tallies[config].examples + tallies[rival].examples;
    const z =
      side === 1
        ? critical[rival]
        : critical[config] * (1 + (critical[config] ** 2 + 1) / (4 * df));
    let loosest = { value: -side * Number.POSITIVE_INFINITY, halfWidth: 0 };
    for (const { utility, errors } of fits) {
      const halfWidth = z * errorOfDifference(errors.guarded, config, rival);
      const value = utility[rival] - utility[config] + side * halfWidth;
      if (side * value > side * loosest.value) loosest = { value, halfWidth };
    }
    return loosest;
  };
  return (config) =>
    rivals
      .filter((rival) => rival !== config)
      .map((rival) => ({
        rival,
        behind: main.utility[rival] - main.utility[config],
        atMost: bound(config, rival, 1),
        atLeast: bound(config, rival, -1),
      }));
}

/** The critical value for repeated looks. At other confidences it moves as Dunnett's value does. */
export function sequentialBoundary(configs: number, confidence: number): number {
  const comparisons = Math.max(1, configs - 1);
  const fixed = dunnett(comparisons, confidence);
  return Math.max(fixed, SEQUENTIAL_Z + fixed - dunnett(comparisons, 0.95));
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

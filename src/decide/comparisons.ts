import { most } from "../core/order.ts";
import { dunnett } from "../stats/distributions.ts";
import type { Covariance, Uncertainty } from "../stats/standard-errors/covariance.ts";
import { sequentialBoundary } from "./boundary.ts";
import type { Bound, Scale } from "./estimators/estimator.ts";
import { boundOn, type Grounds } from "./evidence.ts";

/** How one config stands against one rival, as a gap between their estimates. */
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
 * @returns A function from one of the rivals to its comparisons with the others.
 */
export function compareWithBest(
  rivals: readonly number[],
  evidence: Grounds,
  { model }: Uncertainty,
): (config: number) => RivalLead[] {
  const {
    settings,
    counts,
    estimates: { estimate },
  } = evidence;
  const floor =
    settings.boundary === "fixed" ? 0 : sequentialBoundary(rivals.length, settings.confidence);
  const critical = new Float64Array(estimate.length);
  for (const [config, correlation] of sharedCorrelations(rivals, model)) {
    critical[config] = Math.max(
      floor,
      dunnett(Math.max(1, rivals.length - 1), settings.confidence, correlation),
    );
  }
  // Standard errors from few examples are noisy. That shows when many rivals may each prune a
  // config, so there the critical value is widened as Student's t would widen it.
  const widened = (config: number, rival: number): number => {
    const df = counts.configs[config].examples + counts.configs[rival].examples;
    return critical[config] * (1 + (critical[config] ** 2 + 1) / (4 * df));
  };

  return (config) =>
    rivals
      .filter((rival) => rival !== config)
      .map((rival) => ({
        rival,
        behind: estimate[rival] - estimate[config],
        atMost: boundOn(evidence, rival, config, critical[rival]),
        atLeast: boundOn(evidence, rival, config, -widened(config, rival)),
      }));
}

/** The rival that could be furthest ahead of a config. */
export function strongestRival(
  evidence: Grounds,
  config: number,
  rivals: readonly number[],
): RivalLead | undefined {
  const { uncertainty } = evidence.estimates;
  const leads = uncertainty ? compareWithBest(rivals, evidence, uncertainty)(config) : [];
  return most(leads, ({ atMost }) => atMost.value);
}

/** The most by which that rival could lead, in the margin's units. */
export function lossBound({ fromGap, widest }: Scale, rival: RivalLead | undefined): number | null {
  return rival ? Math.min(widest, fromGap(Math.max(0, rival.atMost.value))) : null;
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
      const variance = matrix.get(config, config);
      const variances = trace - 2 * rowSums[index] + count * variance;
      const everything = total - 2 * count * rowSums[index] + count * count * variance;
      const mean = (everything - variances) / ((count - 2) * variances);
      return [config, Math.min(0.5, Math.max(0, Math.round(mean * 10) / 10))];
    }),
  );
}

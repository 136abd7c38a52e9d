import { mean, sum } from "simple-statistics";

/** An estimate of a net preference, P(win) - P(lose), with its one-sided bounds. */
interface PairedLead {
  readonly estimate: number;
  /** The bound that lies `z` normal deviates away: above for a positive z, below for a negative. */
  readonly bound: (z: number) => number;
}

/**
 * The mean of independent values in [-1, 1], one for each example.
 *
 * The bounds are Gaffke's (2005): a quantile of the Bayesian bootstrap with one more value added at
 * the extreme, here by a Cornish-Fisher expansion. For values of two kinds that is Clopper and
 * Pearson's bound, so neither a run of ties nor a clean sweep makes it collapse.
 */
export function pairedLead(values: readonly number[]): PairedLead {
  return {
    estimate: values.length > 0 ? mean([...values]) : 0,
    bound: (z) => {
      const side = z < 0 ? -1 : 1;
      const all = [...values, side];
      const count = all.length;
      const centre = mean(all);
      const [second, third] = [2, 3].map(
        (power) => sum(all.map((value) => (value - centre) ** power)) / count,
      );
      if (second < 1e-12) return side;
      const spread = Math.sqrt(second / (count + 1));
      const skew = (2 * third * Math.sqrt(count + 1)) / (second ** 1.5 * (count + 2));
      const halfWidth = Math.max(Math.abs(z) / 2, Math.abs(z) + (side * skew * (z * z - 1)) / 6);
      return Math.max(-1, Math.min(1, centre + side * halfWidth * spread));
    },
  };
}

import type { Dataset } from "../../core/dataset.ts";
import type { Uncertainty } from "../../stats/standard-errors/covariance.ts";
import type { Tally } from "../../stats/tally.ts";
import type { AnalysisSettings } from "../settings.ts";
import type { EvidenceWarning } from "../withholding.ts";

/** How the gap between two estimates is put to a user: in the units of the margin. */
export interface Scale {
  readonly fromGap: (gap: number) => number;
  readonly toGap: (amount: number) => number;
  /** An amount in words, such as "10 points". */
  readonly words: (amount: number) => string;
}

/** A limit on a gap, which lies `halfWidth` beyond an estimate of it. */
export interface Bound {
  readonly value: number;
  readonly halfWidth: number;
}

/** What an estimator makes of a dataset. Verdicts, the gate and the sampler know nothing else of it. */
export interface Estimates {
  readonly scale: Scale;
  /** The difference too small to matter, in the scale's units. */
  readonly margin: number;
  /** One for each config. Higher is better, and only gaps within a group mean anything. */
  readonly estimate: Float64Array;
  /** The configs that were compared with each other, directly or through others. */
  readonly groups: readonly (readonly number[])[];
  /** Of `estimate`. Null when the fit failed, and then a warning withholds the verdicts. */
  readonly uncertainty: Uncertainty | null;
  /** The limit on `a`'s lead over `b` that is `z` normal deviates above it, or below for a negative z. */
  readonly bound: (a: number, b: number, z: number) => Bound;
  /**
   * What one more set would tell: the expected information on the gap of each pair in it. It fills
   * in `pairs` in the order (1, 0), (2, 0), (2, 1), (3, 0) and so on.
   */
  readonly information: (set: readonly number[], pairs: Float64Array) => void;
  readonly warnings: readonly EvidenceWarning[];
}

/** A candidate's lead over a baseline, in the scale's units. */
export interface Lead extends Pick<Estimates, "scale" | "margin"> {
  readonly estimate: number;
  /** As for `Estimates`. */
  readonly bound: (z: number) => number;
}

/** Two configs alone, set against each other example by example. */
export interface Pairing {
  /** The examples that both were run on. */
  readonly examples: number;
  /** The candidate's lead on each example where it is known. */
  readonly byExample: ReadonlyMap<string, number>;
  /** Undefined where those examples are no fair sample, and the lead must come from `fit`. */
  readonly lead: Lead | undefined;
}

/** One way of turning a dataset into estimates. */
export interface Estimator<Own extends Estimates = Estimates> {
  readonly fit: (data: Dataset, settings: AnalysisSettings, counts: Tally) => Own;
  /** @param baseline With `candidate`, an index into `data.configs`. */
  readonly pair: (
    data: Dataset,
    settings: AnalysisSettings,
    baseline: number,
    candidate: number,
  ) => Pairing;
}

/** The bound where nothing is known. */
export function unbounded(z: number): Bound {
  return { value: Math.sign(z) * Number.POSITIVE_INFINITY, halfWidth: Number.POSITIVE_INFINITY };
}

export function gapInWords({ words, fromGap }: Scale, gap: number): string {
  return words(fromGap(gap));
}

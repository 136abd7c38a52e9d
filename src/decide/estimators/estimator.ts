import { sampleStandardDeviation } from "simple-statistics";
import type { Dataset } from "../../core/dataset.ts";
import type { Fitter, UtilityFit } from "../../stats/fit.ts";
import type { Model } from "../../stats/model.ts";
import { pairedLead } from "../../stats/paired.ts";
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
  /** The part of `halfWidth` that only allows for what has not been seen. It falls faster than the rest. */
  readonly guard: number;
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
  /** The examples that compare anything, and those that each config is compared on. */
  readonly examples: number;
  readonly examplesOf: ArrayLike<number>;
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
  /** For factor terms: the fit behind `estimate`, and a way to fit it again within a smaller space. */
  readonly perConfig: UtilityFit;
  readonly fit: Fitter;
  /** For segments. */
  readonly model: Model;
}

/** A candidate's lead over a baseline, in the scale's units. */
export interface Lead extends Pick<Estimates, "scale" | "margin"> {
  readonly estimate: number;
  /** As for `Estimates`. */
  readonly bound: (z: number) => Bound;
}

/** Two configs alone, set against each other example by example. */
export interface Pairing {
  /** The examples that both were run on. */
  readonly examples: number;
  /** The candidate's lead on each example where it is known, from -1 to 1, and what a lead of 1 is in the scale's units. */
  readonly unit: number;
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
  return {
    value: Math.sign(z) * Number.POSITIVE_INFINITY,
    halfWidth: Number.POSITIVE_INFINITY,
    guard: 0,
  };
}

export function gapInWords({ words, fromGap }: Scale, gap: number): string {
  return words(fromGap(gap));
}

/** The mean of one lead for each example, each from -1 to 1, in `unit`s. */
export function leadOver(leads: readonly number[], unit: number): Pick<Lead, "estimate" | "bound"> {
  const { estimate, bound } = pairedLead(leads);
  const error =
    leads.length > 1 ? sampleStandardDeviation([...leads]) / Math.sqrt(leads.length) : 1;
  return {
    estimate: unit * estimate,
    bound: (z) => {
      const halfWidth = Math.abs(bound(z) - estimate);
      const guard = Math.max(0, halfWidth - Math.abs(z) * error);
      return { value: unit * bound(z), halfWidth: unit * halfWidth, guard: unit * guard };
    },
  };
}

// One config against one rule.

import {
  boundOnMean,
  meanOf,
  type Observations,
  percentileOf,
  sharePassing,
} from "../../stats/sample-bounds.ts";
import { criticalValue, evidenceToFit } from "../boundary.ts";
import type { Measurement } from "../measurements.ts";
import type { Requirement } from "../result.ts";
import type { AnalysisSettings } from "../settings.ts";
import type { Observer } from "./observe.ts";
import { keeps, type Rule } from "./rule.ts";

/** How one config stands against one rule. A figure that cannot be told is NaN, and a bound that cannot is infinite. */
export interface RuleCheck extends Pick<Requirement, "status"> {
  readonly rule: Rule;
  readonly measurement: Measurement;
  readonly estimate: number;
  readonly lower: number;
  readonly upper: number;
  /** Whether the bound, and not just the estimate, is on the wrong side of the limit. */
  readonly isShownBroken: boolean;
  /** Whether the limit is at the end of the scale, so that the rule means "never seen". */
  readonly isNever: boolean;
  /** How many configs the bound allows for. */
  readonly contenders: number;
  /** The runs that have a value, those of them that are past the limit, and those whose value is unknown. */
  readonly runs: number;
  readonly past: number;
  readonly unknowns: number;
  /** The independent examples behind it, and how many times as many would settle it if the estimate held. */
  readonly examples: number;
  readonly evidenceNeeded: number;
}

export const UNMEASURED = {
  status: "unproven",
  estimate: Number.NaN,
  lower: Number.NEGATIVE_INFINITY,
  upper: Number.POSITIVE_INFINITY,
  isShownBroken: false,
  isNever: false,
  contenders: 1,
  runs: 0,
  past: 0,
  unknowns: 0,
  examples: 0,
  evidenceNeeded: Number.POSITIVE_INFINITY,
} as const;

/**
 * The critical value for meeting a rule. Under repeated looks, half the allowance for error goes to a record
 * that is wholly clean. Looking often does not flatter that, since it passes or fails once, at one known length.
 */
export function criticalToMeet(
  settings: AnalysisSettings,
  contenders: number,
  isClean: boolean,
): number {
  if (settings.boundary === "fixed") return criticalValue(settings, contenders);
  return criticalValue(isClean ? { ...settings, boundary: "fixed" } : settings, 2 * contenders);
}

/** @param tests The contenders share the allowance for wrongly meeting a rule, and the rules share that for wrongly pruning. */
export function checkRule(
  rule: Rule,
  observer: Observer,
  config: number,
  settings: AnalysisSettings,
  tests: Readonly<Record<"contenders" | "rules", number>>,
): Omit<RuleCheck, "rule" | "measurement"> {
  const { side, limit, percentile } = rule;
  const known = observer.of(config);
  if (known.clusters === 0) return UNMEASURED;
  const [goodEnd, badEnd] = side > 0 ? observer.ends : observer.ends.toReversed();

  // A rule is met only if it would be with every unknown value at the bad end, and broken only if it is without them.
  const unseen = observer.furthest(known, side);
  const unknowns = settings.onError === "exclude" ? 0 : observer.unknowns(config);
  const standIn = percentile === undefined ? unseen : badEnd;
  const atWorst = unknowns > 0 ? observer.of(config, standIn) : known;
  const observed = settings.onError === "worst" && Number.isFinite(standIn) ? atWorst : known;
  // Nor is it broken by scores that may stand for a grader's failure.
  const sure =
    settings.onError === "worst" || !observer.hasDoubts(config)
      ? observed
      : observer.of(config, Number.NaN, true);

  const past = observed.value.filter((value) => !keeps(rule, value)).length;
  const isNever = percentile === undefined && !rule.isStrict && limit === goodEnd;
  const isClean = atWorst.value.every((value) =>
    percentile === undefined ? value === goodEnd : keeps(rule, value),
  );
  const contenders = isNever ? 1 : tests.contenders;
  const toMeet =
    side *
    criticalToMeet(isNever ? { ...settings, boundary: "fixed" } : settings, contenders, isClean);
  const toBreak = -side * criticalValue(settings, tests.rules);
  const figureOf = (sample: Observations, z: number, furthest?: number): number =>
    percentile === undefined
      ? observer.bound(sample, z, furthest).bound
      : percentileOf(sample, percentile, z);
  const estimateOf = (sample: Observations): number =>
    percentile === undefined ? meanOf(sample) : percentileOf(sample, percentile);
  const estimate = estimateOf(observed);
  const worst = figureOf(atWorst, toMeet, unseen);
  const best = sure.clusters > 0 ? figureOf(sure, toBreak) : goodEnd;

  const isBroken = [observed, sure].every((sample) =>
    isNever
      ? sample.value.some((value) => !keeps(rule, value))
      : sample.clusters > 0 && !keeps(rule, estimateOf(sample)),
  );
  const isMet = isNever ? unknowns + past === 0 : Number.isFinite(worst) && keeps(rule, worst);
  return {
    estimate,
    lower: side > 0 ? best : worst,
    upper: side > 0 ? worst : best,
    status: isBroken ? "broken" : isMet ? "met" : "unproven",
    isShownBroken: isBroken && (isNever || (Number.isFinite(best) && !keeps(rule, best))),
    isNever,
    contenders,
    runs: observed.value.length,
    past,
    unknowns,
    examples: observed.clusters,
    evidenceNeeded: isBroken
      ? growthToSettle(rule, observer, observed, toBreak)
      : growthToSettle(rule, observer, atWorst, toMeet, unseen),
  };
}

/** How many times the evidence would bring the bound at `z` to the limit, if the estimate held. */
function growthToSettle(
  { side, limit, percentile }: Rule,
  observer: Observer,
  sample: Observations,
  z: number,
  furthest?: number,
): number {
  // A percentile is under a limit when few enough runs are above it, and that share is a mean like any other.
  const above = sharePassing(sample, (value) => (side > 0 ? value > limit : value >= limit));
  const { mean, bound, guard } =
    percentile === undefined
      ? observer.bound(sample, z, furthest)
      : boundOnMean(above, z, z > 0 ? 1 : 0);
  // With too few examples for any bound, twice as many is a guess that the next look can correct.
  if (!Number.isFinite(bound)) return Number.isFinite(mean) ? 2 : Number.POSITIVE_INFINITY;
  const room = Math.sign(z) * ((percentile === undefined ? limit : 1 - percentile) - mean);
  return evidenceToFit({ value: bound, halfWidth: Math.abs(bound - mean), guard }, room);
}

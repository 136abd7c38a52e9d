import { range } from "../core/column.ts";
import { isAtMost } from "../core/order.ts";
import type { Interval } from "../decide/result.ts";
import type { SegmentEstimate } from "../decide/segments/segments.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import { twoSidedZ } from "../stats/distributions.ts";
import { errorOfDifference } from "../stats/standard-errors/covariance.ts";
import type { Goal } from "./assignment.ts";
import { HeldOut, type Rival } from "./held-out.ts";
import {
  allowedLoss,
  asGain,
  budgetAbove,
  byExample,
  type Found,
  mixingOf,
  type Problem,
} from "./problem.ts";

const CURVE_POINTS = 8;

/**
 * Gives each segment a config, and measures that on held-out examples against the single one. Under a
 * budget it is measured against random mixing, since any way to spend more would beat the single one.
 */
export function bySegments(problem: Problem): Found {
  const { split, assigner, goal, single, isPriced, isForced, withheld, isDoubted } = problem;
  const { evidence } = split;
  const { all } = assigner;
  const { settings } = evidence;
  const { unit } = evidence.estimates.scale;
  const [assigned, singles] = [assigner.assign(goal), assigner.singles(goal)];
  const costs = isPriced ? assigner.efficient().map(({ cost }) => cost) : [];
  const rangeOf = (budget: number): [cost: number, next: number] => {
    const place = Math.max(
      0,
      costs.findLastIndex((cost) => isAtMost(cost, budget)),
    );
    return [costs[place], costs[place + 1] ?? 2 * costs[place] + 1];
  };
  // A range of budgets buys the same mix. Its gain is measured in the middle of that range, where
  // the folds, whose costs differ a little, are likeliest to choose that mix too.
  const steady = (at: Goal): Goal =>
    typeof at === "number" ? (rangeOf(at)[0] + rangeOf(at)[1]) / 2 : at;
  const isThrifty = goal === "cost" || goal === "latency";
  const heldOut = withheld ? undefined : new HeldOut(split, assigner, goal);
  const lead = isThrifty ? 0 : possibleLead(single, singles, all.overall, settings);
  const mixes = typeof goal === "number" ? assigner.randomMixes() : undefined;
  const gainOf = (at: Goal, rival: Rival = mixes ? "mix" : "single"): Interval | null => {
    if (!heldOut) return null;
    // A policy that sends everything to the single config needs no guard against unseen examples.
    const isRouting = assigner.assign(at).some((config) => config !== single);
    const examples = isRouting ? evidence.counts.examples : Number.POSITIVE_INFINITY;
    return asGain(widened(heldOut.gain(steady(at), rival), lead), examples, evidence);
  };
  const gain = gainOf(goal);
  const overSingle = mixes ? gainOf(goal, "single") : gain;
  const saving = isPriced ? (heldOut?.saving(steady(goal), "cost") ?? null) : null;
  const timeSaving =
    goal === "latency" ? (heldOut?.saving(steady(goal), "latencyMs") ?? null) : null;
  const saves = isThrifty && ((timeSaving ?? saving)?.lower ?? 0) > 0;
  const bar = saves ? -allowedLoss(evidence) : 0;
  const helps =
    gain !== null && gain.lower > bar && (overSingle?.estimate ?? 0) > bar && !isDoubted;
  const routed = isForced || (helps && assigned.some((config) => config !== single));

  const served = routed ? assigned : assigned.map(() => single);

  const steps = isPriced
    ? range(CURVE_POINTS).map(
        (step) => costs[0] + ((costs[costs.length - 1] - costs[0]) * step) / (CURVE_POINTS - 1),
      )
    : [];
  const policyCost = typeof goal === "number" ? rangeOf(goal)[0] : undefined;
  const charted = new Set(steps.map((budget) => rangeOf(budget)[0]));
  if (policyCost !== undefined) charted.add(policyCost);
  const curve = [...charted]
    .sort((a, b) => a - b)
    .flatMap((meanCost) => {
      const found = gainOf(meanCost);
      const budget = budgetAbove(...rangeOf(meanCost));
      if (!found) return [];
      const ofMix = mixes && mixes.at(meanCost).quality - mixes.corners[0].quality;
      const height = ofMix === undefined ? {} : { lead: unit * ofMix + found.estimate };
      return { meanCost, budget, isPolicy: meanCost === policyCost, gain: found, ...height };
    });
  return {
    routed,
    served,
    bar,
    choices: byExample(split, assigned),
    heldOutChoices: heldOut?.choices(steady(goal)) ?? byExample(split, assigned),
    meanCost: assigner.meanCost(served),
    gain,
    overSingle,
    mixing: mixes ? mixingOf(split, mixes.corners) : [],
    saving,
    timeSaving,
    curve,
  };
}

/** How far the best single config could be ahead of the one that seems best. */
function possibleLead(
  single: number,
  singles: readonly number[],
  { utility, covariance }: SegmentEstimate,
  { confidence }: AnalysisSettings,
): number {
  const z = twoSidedZ(confidence);
  return Math.max(
    0,
    ...singles.map(
      (rival) =>
        utility[rival] - utility[single] + z * errorOfDifference(covariance, rival, single),
    ),
  );
}

function widened({ estimate, lower, upper }: Interval, lead: number): Interval {
  return { estimate, lower: estimate - Math.hypot(estimate - lower, lead), upper };
}

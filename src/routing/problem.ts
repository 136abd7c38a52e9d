import { type Dataset, exampleCount } from "../core/dataset.ts";
import { money } from "../core/words.ts";
import type { Evidence } from "../decide/evidence.ts";
import type { Interval } from "../decide/result.ts";
import type { Partition } from "../decide/segments/segments.ts";
import type { Finding } from "../decide/withholding.ts";
import { twoSidedZ } from "../stats/distributions.ts";
import type { Assigner, Goal } from "./assignment.ts";
import type { TextModel } from "./policy.ts";
import type { Corner } from "./random-mixes.ts";
import type { CurvePoint, Routing } from "./result.ts";
import type { Split } from "./split.ts";

/** What routing by segments and routing by text both start from. */
export interface Problem {
  readonly split: Split;
  readonly assigner: Assigner;
  readonly goal: Goal;
  /** The one config that the goal would choose. */
  readonly single: number;
  readonly isPriced: boolean;
  /** Whether no one config can serve every segment. */
  readonly isForced: boolean;
  readonly withheld: Finding | undefined;
  /** Whether another reading fails to show that routing helps, so that the policy may not route. */
  readonly isDoubted: boolean;
}

/** What either way of routing found. Gains are differences in quality. */
export interface Found
  extends Pick<Routing, "routed" | "meanCost" | "saving" | "timeSaving" | "text" | "mixing"> {
  readonly gain: Interval | null;
  /** The lead over the single config, which is `gain` unless that is over a random mix. */
  readonly overSingle: Interval | null;
  readonly curve: readonly (Omit<CurvePoint, "gain" | "scoreGain"> & { readonly gain: Interval })[];
  /** The figure that the gain had to be shown to exceed. */
  readonly bar: number;
  /** The config that routing gives each example, whether or not the policy routes. */
  readonly choices: readonly number[];
  /** The same, by a policy that was learnt without that example. */
  readonly heldOutChoices: readonly number[];
  /** Each segment's config. */
  readonly served: readonly number[];
  /** By text: how many different requests there are, if they are too few to learn from. */
  readonly fewRequests?: number;
  /** By text, whether or not the policy routes: the model, and what each segment adds to its scores. */
  readonly model?: TextModel;
  readonly offsets?: readonly number[][];
}

/** The configs that the best random mixes are made of, with each one's lead over the cheapest. */
export function mixingOf(
  { data, evidence }: Partition,
  corners: readonly Corner[],
): Found["mixing"] {
  return corners.map(({ config, price, quality }) => ({
    id: data.configs[config].id,
    meanCost: price,
    lead: evidence.estimates.scale.unit * (quality - corners[0].quality),
  }));
}

/** A short figure that is no less than a cost and is under `limit`, so that passing it back as a budget buys the same. */
export function budgetAbove(cost: number, limit = Number.POSITIVE_INFINITY): number {
  for (let scale = 10 ** (money(cost).split(".")[1]?.length ?? 0); scale < 1e15; scale *= 10) {
    const budget = Math.ceil(cost * scale * (1 - 1e-12)) / scale;
    if (budget < limit) return budget;
  }
  return cost;
}

/** A mean gap between estimates over so many examples, as a difference in quality, with the estimator's guard. */
export function asGain(
  { estimate, lower, upper }: Interval,
  examples: number,
  { estimates: { scale, guarded }, settings }: Evidence,
): Interval {
  const z = twoSidedZ(settings.confidence);
  return {
    estimate: scale.unit * estimate,
    lower: scale.unit * (estimate - guarded(estimate - lower, examples, z)),
    upper: scale.unit * (estimate + guarded(upper - estimate, examples, z)),
  };
}

/**
 * What to multiply one example's gradient by, for it to stand for all of these examples. Under weights,
 * a fit of wins counts an example the same however many sets it has.
 */
export function leverageIn(
  { data: { weight, exampleStart }, evidence }: Partition,
  examples: readonly number[],
): (example: number) => number {
  if (!weight || evidence.estimates.scale.units.by === "score") return () => examples.length;
  const setsOn = (example: number): number => exampleStart[example + 1] - exampleStart[example];
  const sets = examples.reduce((sum, example) => sum + setsOn(example), 0);
  return (example) => sets / setsOn(example);
}

/** For each example, its weight over the mean one. */
export function relativeWeights(data: Dataset): Float64Array {
  const weights =
    data.weight?.slice(0, exampleCount(data)) ?? new Float64Array(exampleCount(data)).fill(1);
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.map((weight) => (weight * weights.length) / total);
}

/** Each example's config, given each segment's. */
export function byExample({ data, segments }: Partition, assigned: readonly number[]): number[] {
  const choices = Array<number>(exampleCount(data));
  for (const [index, { examples }] of segments.entries())
    for (const example of examples) choices[example] = assigned[index];
  return choices;
}

/** The margin as a difference in quality. */
export function allowedLoss({ estimates: { scale, margin } }: Evidence): number {
  return scale.unit * scale.toGap(margin);
}

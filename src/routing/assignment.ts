import { sum } from "simple-statistics";
import { isAtMost, most } from "../core/order.ts";
import {
  estimateSegments,
  type SegmentEstimate,
  type SegmentEstimates,
} from "../decide/segments/segments.ts";
import type { Preference } from "../decide/settings.ts";
import { oneSidedZ } from "../stats/distributions.ts";
import { errorOfDifference } from "../stats/standard-errors/covariance.ts";
import { efficientMixes, type Mix } from "./mix.ts";
import { RandomMixes } from "./random-mixes.ts";
import { SegmentRules } from "./rules.ts";
import type { Split } from "./split.ts";

/** The best config; the cheapest or fastest that is as good; or the best mix within this mean cost. */
export type Goal = Preference | number;

/** If chance would put a config on this many of a segment's examples, and it is on none, it was kept out on purpose. */
const DUE = 5;

/** Chooses a config for each segment, from what one set of examples says. */
export class Assigner {
  readonly all: SegmentEstimates;
  readonly rules: SegmentRules;
  private readonly shares: readonly number[];
  private mixes: readonly Mix[] | undefined;
  private random: RandomMixes | undefined;

  /** @param examples For each segment, those to learn from. Default: all that it has. */
  constructor(
    private readonly split: Split,
    examples: readonly (readonly number[])[] = split.segments.map((segment) => segment.examples),
  ) {
    this.all = estimateSegments(split, examples);
    this.rules = new SegmentRules(split, examples);
    this.shares = split.segments.map(({ share }) => share);
  }

  /** A segment's own measurement, or the overall one where it has none. */
  measurement(
    { tallies }: SegmentEstimate,
    config: number,
    measure: "cost" | "latencyMs",
  ): number | null {
    return tallies[config][measure] ?? this.all.overall.tallies[config][measure];
  }

  /**
   * The configs that break no rule and may serve a segment, best first. If one is shown to keep every rule
   * over all the traffic, those that are not shown to are left out.
   * @param role A log may know too little of a config to put it `first`, though it can be `offered` as a fallback.
   */
  eligible(estimate: SegmentEstimate, role: "first" | "offered" = "first"): number[] {
    const { overall, segments } = this.all;
    const segment = estimate === overall ? undefined : segments.indexOf(estimate);
    const { utility, tallies, examples } = estimate;
    const { logged } = this.split;
    const isKeptOut = (config: number): boolean =>
      logged
        ? segment !== undefined &&
          !logged.serversIn(this.split.segments[segment].values)[role].includes(config)
        : tallies[config].shown === 0 &&
          (examples * overall.tallies[config].examples) / (overall.examples - examples) >= DUE;
    const allowed = this.split.rivals
      .filter((config) => !isKeptOut(config) && !this.rules.barring(config, segment))
      .sort((a, b) => utility[b] - utility[a]);
    return allowed.some((config) => !this.rules.doubting(config))
      ? allowed.filter((config) => !this.rules.doubting(config, segment))
      : allowed;
  }

  /** The configs that could serve all the traffic by themselves, best first. */
  singles(goal: Goal): number[] {
    const everywhere = this.all.segments.map((estimate) => this.eligible(estimate));
    return this.eligible(this.all.overall).filter(
      (config) =>
        everywhere.every((eligible) => eligible.includes(config)) &&
        (typeof goal !== "number" ||
          isAtMost(this.meanCost(this.shares.map(() => config)) ?? 0, goal)),
    );
  }

  /** The config for all the traffic or, if none can serve it all, the one for unseen segments. */
  single(goal: Goal): number {
    const singles = this.singles(goal);
    return singles.length > 0 ? this.pick(this.all.overall, singles, goal) : this.forUnseen(goal);
  }

  /** Under a budget it is the best config within it, or else the cheapest. */
  forUnseen(goal: Goal): number {
    const { overall } = this.all;
    const options = this.optionsIn(overall);
    if (typeof goal !== "number") return this.pick(overall, options, goal);
    const costOf = (config: number): number => overall.tallies[config].cost ?? 0;
    return (
      options.find((config) => isAtMost(costOf(config), goal)) ??
      options.toSorted((a, b) => costOf(a) - costOf(b))[0]
    );
  }

  /** @param configs Best first. */
  private pick(estimate: SegmentEstimate, configs: readonly number[], goal: Goal): number {
    if (goal !== "cost" && goal !== "latency") return configs[0];
    const {
      settings,
      estimates: { margin, scale },
    } = this.split.evidence;
    const { utility, covariance } = estimate;
    const z = oneSidedZ(settings.confidence);
    const close = configs.filter(
      (config, place) =>
        place === 0 ||
        configs.every(
          (rival) =>
            utility[rival] - utility[config] + z * errorOfDifference(covariance, rival, config) <=
            scale.toGap(margin),
        ),
    );
    const measure = goal === "cost" ? "cost" : "latencyMs";
    return (
      most(
        close,
        (config) =>
          -Math.log(this.measurement(estimate, config, measure) ?? Number.POSITIVE_INFINITY),
      ) ?? configs[0]
    );
  }

  /** One config for each segment. Where no mix is within a budget, it is the cheapest. */
  assign(goal: Goal): number[] {
    const options = this.options();
    if (typeof goal !== "number")
      return this.all.segments.map((estimate, index) => this.pick(estimate, options[index], goal));
    const mixes = this.efficient();
    const mix = mixes.findLast(({ cost }) => isAtMost(cost, goal)) ?? mixes[0];
    return mix.choices().map((choice, index) => options[index][choice]);
  }

  efficient(): readonly Mix[] {
    this.mixes ??= efficientMixes(
      this.options().map((configs, index) => {
        const [estimate, share] = [this.all.segments[index], this.shares[index]];
        return configs.map((config) => ({
          cost: share * (this.measurement(estimate, config, "cost") ?? Number.POSITIVE_INFINITY),
          utility: share * estimate.utility[config],
        }));
      }),
    );
    return this.mixes;
  }

  /** The best that can be had at each cost by drawing configs at random, without a look at the request. */
  randomMixes(): RandomMixes {
    if (this.random) return this.random;
    const singles = this.singles("quality");
    const each = (figure: (config: number) => number): Float64Array[] =>
      this.split.data.configs.map((_, config) => Float64Array.of(figure(config)));
    this.random = new RandomMixes(
      singles.length > 0 ? singles : this.split.rivals,
      each((config) =>
        sum(this.all.segments.map(({ utility }, at) => this.shares[at] * utility[config])),
      ),
      each((config) => this.meanCost(this.shares.map(() => config)) ?? 0),
    );
    return this.random;
  }

  /** For each request; null if a cost is unknown. */
  meanCost(assigned: readonly number[]): number | null {
    const cost = assigned.reduce(
      (sum, config, index) =>
        sum +
        this.shares[index] *
          (this.measurement(this.all.segments[index], config, "cost") ?? Number.NaN),
      0,
    );
    return Number.isNaN(cost) ? null : cost;
  }

  /** Part of the data can leave a segment with nothing that keeps the rules, though all of it does not. */
  private optionsIn(estimate: SegmentEstimate): readonly number[] {
    const eligible = this.eligible(estimate);
    return eligible.length > 0 ? eligible : this.split.rivals;
  }

  private options(): (readonly number[])[] {
    return this.all.segments.map((estimate) => this.optionsIn(estimate));
  }
}

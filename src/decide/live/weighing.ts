// What a log says of each way to serve its requests: by one config alone, or by the policy.

import { tabulate } from "../../core/column.ts";
import type { Log } from "../../core/log.ts";
import { onceEach } from "../../core/maps.ts";
import { twoSidedZ } from "../../stats/distributions.ts";
import { cumulantsOf, doublyRobust, type Traffic, trafficOf } from "../../stats/doubly-robust.ts";
import type { ScoreRange } from "../../stats/scores/range.ts";
import type { AnalysisSettings } from "../settings.ts";
import { criticalAt, type Figure, type Gap, isThin, limitOn } from "./figure.ts";
import { type Outcomes, outcomesOf, standingFor } from "./outcomes.ts";
import { type Overlap, overlapOf, sharesWithNoChance } from "./overlap.ts";

/** One way to serve all the requests. */
export interface Arm extends Overlap {
  /** For each request, how many it stands for. It is 0 where this arm would have served another config. */
  readonly weights: Float64Array;
  readonly score: Figure;
  /** The share of its requests that would have a score, among those that did not fail. */
  readonly feedback: number;
}

/** An arm before its feedback is set beside the other configs'. `rate` is absent where no feedback is missing. */
type Parts = Omit<Arm, "feedback"> & { readonly rate: Figure | undefined };

export class Weighing {
  readonly traffic: Traffic;
  readonly outcomes: Outcomes;
  readonly configs: readonly Arm[];
  /** The rate of feedback of the config that most surely has the highest. */
  private readonly mostRated: Figure | undefined;
  private readonly z: number;

  /** How many requests each of some values stands for, and the range of those values and 0. */
  readonly about = onceEach((values: Float64Array) => ({
    standsFor: standingFor(values, this.traffic, this.log.data.runs.config),
    range: [Math.min, Math.max].map((pick) =>
      values.reduce((end, value) => pick(end, value || 0), 0),
    ),
  }));

  /** @param log With scores for which higher is better. */
  constructor(
    readonly log: Log,
    private readonly settings: Pick<AnalysisSettings, "confidence" | "boundary" | "onError">,
    private readonly range: ScoreRange,
  ) {
    const { runs, configs, cluster } = log.data;
    this.traffic = trafficOf(log.kind, log.kinds.length, cluster);
    this.outcomes = outcomesOf(runs, this.traffic, range[0], settings.onError);
    this.z = twoSidedZ(settings.confidence);
    const noChance = sharesWithNoChance(log, this.traffic);
    const parts = configs.map((_, config) =>
      this.partsOf(this.weightsUnder(log.kinds.map(() => config)), noChance[config]),
    );
    const atLeast = (rate: Figure): number => rate.low.mean - errorOf(rate);
    this.mostRated = parts
      .flatMap(({ isPartial, rate }) => (isPartial || !rate || isThin(rate) ? [] : rate))
      .sort((a, b) => atLeast(b) - atLeast(a))
      .at(0);
    this.configs = parts.map((part) => this.armOf(part));
  }

  /** The requests as they were served, draws and all. */
  served(): Arm {
    return this.armOf(this.partsOf(new Float64Array(this.log.kind.length).fill(1), 0));
  }

  /** The policy's own choices, with no draws. Undefined unless the log says what those were. */
  ownChoices(): Arm | undefined {
    const choices = this.log.kinds.map(({ policyChoice = -1 }) => policyChoice);
    return choices.includes(-1)
      ? undefined
      : this.armOf(this.partsOf(this.weightsUnder(choices), 0));
  }

  /** Any other way to serve the requests. `noChance` is the share of them on which its choice had no chance. */
  under(weights: Float64Array, noChance: number): Arm {
    return this.armOf(this.partsOf(weights, noChance));
  }

  /** An arm's mean of something else that was measured. */
  measure({ weights, gaps }: Arm, values: Float64Array): Figure {
    const { standsFor, range } = this.about(values);
    return { ...this.figureOf(weights, standsFor, values, range), gaps };
  }

  /** @param choices A config for each kind of request. */
  private weightsUnder(choices: readonly number[]): Float64Array {
    const { kind, data } = this.log;
    const { config } = data.runs;
    const weights = data.weight.slice();
    for (let request = 0; request < kind.length; request++)
      if (config[request] !== choices[kind[request]]) weights[request] = 0;
    return weights;
  }

  private figureOf(
    weights: Float64Array,
    standsFor: Float64Array,
    values: Float64Array,
    range: ScoreRange,
  ): Figure {
    const low = doublyRobust(this.traffic, times(weights, standsFor), values);
    return { low, high: low, range, gaps: [], boundary: this.settings.boundary };
  }

  private partsOf(weights: Float64Array, noChance: number): Parts {
    const { scores, low, high, isRated } = this.outcomes;
    const score = this.figureOf(weights, low, scores, this.range);
    const leftOut = high === low ? score : this.figureOf(weights, high, scores, this.range);
    const didNotFail = isRated && tabulate(isRated.length, (at) => Number(isRated[at] >= 0));
    const critical = (clusters: number): number =>
      criticalAt(this.settings.boundary, this.z, clusters);
    const isVouched = this.log.kinds.every(({ candidates }) => candidates);
    return {
      ...overlapOf(weights, this.traffic, {
        noChance,
        isVouched,
        critical,
        rounding: this.log.rounding,
      }),
      weights,
      score: { ...score, high: leftOut.low },
      rate: didNotFail && this.figureOf(weights, didNotFail, isRated, [0, 1]),
    };
  }

  private armOf({ rate, score, ...arm }: Parts): Arm {
    const gaps = [...arm.gaps, ...this.lackOfFeedback(rate)];
    const feedback = rate ? Math.max(0, Math.min(1, rate.low.mean)) : 1;
    return { ...arm, feedback, score: { ...score, gaps } };
  }

  /**
   * Feedback that every config lacks alike is taken to be like the rest. What one config lacks beyond that may be
   * anything. Once that is shown, as much again of its missing feedback is doubted too.
   */
  private lackOfFeedback(rate: Figure | undefined): Gap[] {
    const { mostRated, settings, z } = this;
    if (!rate || !mostRated || settings.onError) return [];
    const [ours, most] = [rate.low.mean, mostRated.low.mean];
    if (!(ours < most)) return [];
    const isShown = limitOn(mostRated, rate, -z).value > 0;
    const share = isShown
      ? Math.min(1 - ours, 2 * (1 - ours / most))
      : Math.max(0, (most - errorOf(mostRated) - ours) / most);
    return [{ about: "feedback", share, isShown }];
  }
}

function errorOf({ low }: Figure): number {
  return Math.sqrt(cumulantsOf(low).variance);
}

export function times(a: Float64Array, b: Float64Array): Float64Array {
  const product = new Float64Array(a.length);
  for (let index = 0; index < a.length; index++) product[index] = a[index] * b[index];
  return product;
}

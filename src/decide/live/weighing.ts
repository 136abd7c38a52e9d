// What a log says of each way to serve its requests: by one config alone, or by the policy.

import type { Log } from "../../core/log.ts";
import { AGENT_FAILED, UNMEASURED } from "../../core/runs.ts";
import { twoSidedZ } from "../../stats/distributions.ts";
import {
  cumulantsOf,
  doublyRobust,
  type RobustMean,
  type Traffic,
  trafficOf,
} from "../../stats/doubly-robust.ts";
import type { ScoreRange } from "../../stats/scores/range.ts";
import type { AnalysisSettings } from "../settings.ts";
import { criticalAt, type Figure, type Gap, intervalOn, isThin, limitOn } from "./figure.ts";
import { type Overlap, overlapOf, sharesWithNoChance } from "./overlap.ts";

/** One way to serve all the requests. */
export interface Arm extends Overlap {
  /** For each request, how many it stands for. It is 0 where this arm would have served another config. */
  readonly weights: () => Float64Array;
  readonly requests: number;
  readonly score: Figure;
  /** The share of its requests that would have a score, among those that did not fail. */
  readonly feedback: number;
}

type Settings = Pick<AnalysisSettings, "confidence" | "boundary" | "onError">;

/** A kind's own rate of feedback counts for half once it would have this many values. */
const SHRINKAGE = 5;

export class Weighing {
  readonly traffic: Traffic;
  readonly configs: readonly Arm[];
  private readonly z: number;
  /** Each request's score, with failures at the bottom. */
  readonly scores: Float64Array;
  /** For each request, how many its score stands for: with unexplained failures at the bottom, and left out. */
  readonly standsFor: readonly [low: Float64Array, high: Float64Array];
  /** 1 for a request with a score, and 0 for one without. NaN for one that failed. */
  private readonly isRated: Float64Array;
  /** The rate of feedback of the config that most surely has the highest. */
  private readonly mostRated: Figure | undefined;

  /** @param log With scores for which higher is better. */
  constructor(
    readonly log: Log,
    private readonly settings: Settings,
    private readonly range: ScoreRange,
  ) {
    const { runs, configs, cluster, weight } = log.data;
    this.traffic = trafficOf(log.kind, log.kinds.length, cluster);
    this.z = twoSidedZ(settings.confidence);
    const isUnexplained = (request: number): boolean =>
      !Number.isNaN(runs.unexplained?.[request] ?? Number.NaN);
    const isBlank = (request: number): boolean =>
      runs.status[request] === UNMEASURED && isUnexplained(request);
    const isFailed = (request: number): boolean =>
      runs.status[request] === AGENT_FAILED || (settings.onError === "worst" && isBlank(request));
    this.scores = weight.map((_, request) =>
      isFailed(request) ? range[0] : (runs.score?.[request] ?? Number.NaN),
    );
    this.isRated = this.scores.map((score, request) => {
      if (isFailed(request)) return Number.NaN;
      return isBlank(request) ? 0 : score * 0 + 1;
    });
    // A failure is always seen, however seldom a success is rated, so it stands only for itself.
    const rated = this.makingUpFor(this.isRated);
    const low = rated.map((count, request) => (isFailed(request) ? 1 : count));
    const isDoubted = (request: number): boolean => isFailed(request) && isUnexplained(request);
    const high =
      settings.onError !== "worst" && low.some((_, request) => isDoubted(request))
        ? low.map((count, request) => (isDoubted(request) ? 0 : count))
        : low;
    this.standsFor = [settings.onError === "exclude" ? high : low, high];

    const weightsOf = (config: number) => (): Float64Array =>
      weight.map((each, request) => (runs.config[request] === config ? each : 0));
    const noChance = sharesWithNoChance(log, this.traffic);
    const parts = configs.map((_, config) => this.partsOf(weightsOf(config), noChance[config]));
    const atLeast = ({ low: rate }: Figure): number => rate.mean - errorOf(rate);
    this.mostRated = parts
      .flatMap(({ isPartial, rate }) => (isPartial || !rate || isThin(rate) ? [] : rate))
      .sort((a, b) => atLeast(b) - atLeast(a))
      .at(0);
    this.configs = parts.map((part) => this.armOf(part));
  }

  /** The requests as they were served, draws and all. */
  served(): Arm {
    return this.armOf(this.partsOf(() => this.scores.map(() => 1), 0));
  }

  /** The policy's own choices, with no draws. Undefined unless the log says what those were. */
  ownChoices(): Arm | undefined {
    const { data, kind, kinds } = this.log;
    if (kinds.some(({ policyChoice }) => policyChoice === undefined)) return undefined;
    const weights = (): Float64Array =>
      data.weight.map((each, request) =>
        data.runs.config[request] === kinds[kind[request]].policyChoice ? each : 0,
      );
    return this.armOf(this.partsOf(weights, 0));
  }

  /** An arm's mean of something else that was measured. Its range is that of the values seen, and 0. */
  measure({ weights, score }: Arm, values: Float64Array): Figure {
    const standsFor = this.standingFor(values);
    const range = [Math.min, Math.max].map((pick) =>
      values.reduce((end, value) => pick(end, value || 0), 0),
    );
    const gaps = score.gaps.filter(({ about }) => about === "overlap");
    return { ...this.figureOf(times(weights(), standsFor), values, range), gaps };
  }

  /** For each request, how many its value stands for. It is 0 where the value is missing. */
  standingFor(values: Float64Array): Float64Array {
    return this.makingUpFor(values.map((value) => Number(!Number.isNaN(value))));
  }

  private figureOf(weights: Float64Array, values: Float64Array, range: ScoreRange): Figure {
    const low = doublyRobust(this.traffic, weights, values);
    return { low, high: low, range, gaps: [], boundary: this.settings.boundary };
  }

  /** For each request, how many of its kind it stands for, given 1 where a value is known and 0 where it is missing. */
  private makingUpFor(isKnown: Float64Array): Float64Array {
    const { kind, kinds } = this.traffic;
    const [known, all] = [0, 0].map(() => new Float64Array(kinds));
    for (let request = 0; request < kind.length; request++) {
      if (Number.isNaN(isKnown[request])) continue;
      known[kind[request]] += isKnown[request];
      all[kind[request]]++;
    }
    const total = (counts: Float64Array): number => counts.reduce((sum, each) => sum + each, 0);
    const overall = total(all) / total(known);
    return isKnown.map((each, request) =>
      each ? (all[kind[request]] + SHRINKAGE * overall) / (known[kind[request]] + SHRINKAGE) : 0,
    );
  }

  private partsOf(weights: Arm["weights"], noChance: number): Parts {
    const own = weights();
    const ones = own.map(() => 1);
    const mass = doublyRobust(this.traffic, ones, own);
    const [low, high] = this.standsFor;
    const score = this.figureOf(times(own, low), this.scores, this.range);
    const answered = own.map((each, request) => (this.isRated[request] >= 0 ? each : 0));
    const rate = this.figureOf(answered, this.isRated, [0, 1]);
    const critical = criticalAt(this.settings.boundary, this.z, Math.max(1, rate.low.effective));
    const isVouched = this.log.kinds.every(({ candidates }) => candidates);
    return {
      ...overlapOf({ mass: mass.mean, error: errorOf(mass), critical, noChance, isVouched }),
      weights,
      requests: own.reduce((count, each) => count + Number(each > 0), 0),
      score:
        high === low
          ? score
          : { ...score, high: doublyRobust(this.traffic, times(own, high), this.scores) },
      rate: this.isRated.includes(0) ? rate : undefined,
    };
  }

  private armOf({ rate, score, ...arm }: Parts): Arm {
    const gaps = [...arm.gaps, ...this.lackOfFeedback(rate)];
    const feedback = rate ? intervalOn(rate, undefined, this.z).estimate : 1;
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
      : Math.max(0, (most - errorOf(mostRated.low) - ours) / most);
    return [{ about: "feedback", share, isShown }];
  }
}

/** An arm before its feedback is set beside the other configs'. `rate` is absent where no feedback is missing. */
type Parts = Omit<Arm, "feedback"> & { readonly rate: Figure | undefined };

function errorOf(mean: RobustMean): number {
  return Math.sqrt(cumulantsOf(mean).variance);
}

function times(a: Float64Array, b: Float64Array): Float64Array {
  return a.map((each, index) => each * b[index]);
}

import { clusterOf } from "../core/clusters.ts";
import { range } from "../core/column.ts";
import { exampleCount, exampleId } from "../core/dataset.ts";
import { getOrInsert } from "../core/maps.ts";
import { seeded } from "../core/random.ts";
import { onExamples } from "../core/subset.ts";
import type { Interval } from "../decide/result.ts";
import { dot, invertSymmetric, plusDiagonal } from "../stats/dense.ts";
import { twoSidedT } from "../stats/distributions.ts";
import { Assigner, type Goal } from "./assignment.ts";
import { leverageIn } from "./problem.ts";
import type { RandomMix } from "./random-mixes.ts";
import type { Split } from "./split.ts";

const FOLDS = 10;
/**
 * Each example is scored by a policy that the others chose, and helps to choose theirs. Where the
 * choice is a close one, that up to doubles the variance that independent scores would have.
 */
export const DEPENDENCE = 2;
/** Keeps the inverse of a thin segment's information finite. */
const RIDGE = 0.25;

interface Fold {
  /** Learnt from the other folds, as is the single config to compare with. */
  readonly assigner: Assigner;
  readonly single: number;
  /** By segment: its own examples, and the other folds'. */
  readonly held: readonly (readonly number[])[];
  readonly rest: readonly (readonly number[])[];
}

/** What a policy is measured against: the single config, or the best random mix at the policy's own cost. */
export type Rival = "single" | "mix";

/** A gap between two ways to serve a request, as a weight on each config. */
type Contrast = readonly { readonly config: number; readonly share: number }[];

function rivalTo(
  assigned: readonly number[],
  { assigner, single }: Pick<Fold, "assigner" | "single">,
  rival: Rival,
): Pick<RandomMix, "parts" | "slope"> {
  return rival === "mix"
    ? assigner.randomMixes().at(assigner.meanCost(assigned) ?? 0)
    : { parts: [{ config: single, share: 1 }], slope: 0 };
}

function contrastOf(chosen: number, { parts }: Pick<RandomMix, "parts">): Contrast {
  if (parts.length === 1 && parts[0].config === chosen) return [];
  return [
    { config: chosen, share: 1 },
    ...parts.map(({ config, share }) => ({ config, share: -share })),
  ];
}

/** Scores ways of routing, each example under a policy that was learnt without it, shrinkage included. */
export class HeldOut {
  private readonly folds: readonly Fold[];
  private readonly whole: Omit<Fold, "held" | "rest">;
  /** Each example's gradient, at the estimates of the other folds. */
  private readonly gradients = new Map<number, Float64Array>();
  /** For each segment, the inverse of its information. */
  private readonly inverses: readonly Float64Array[];

  /** @param goal What the single config is chosen by. */
  constructor(
    private readonly split: Split,
    whole: Assigner,
    private readonly goal: Goal,
  ) {
    const { all } = whole;
    this.whole = { assigner: whole, single: whole.single(goal) };
    const { data, segments } = split;

    const size = data.configs.length;
    this.inverses = segments.map(({ examples }, index) => {
      const { information } = split.evidence.estimates.model.curvatureAt(
        onExamples(data, examples),
        all.segments[index].utility,
      );
      return invertSymmetric(plusDiagonal(information, size, RIDGE), size) ?? information;
    });
    const shuffled = segments.flatMap(({ examples }) =>
      examples
        .map((example) => ({ example, place: seeded("fold", exampleId(data, example))() }))
        .sort((a, b) => a.place - b.place),
    );
    // A cluster stays together, since a policy that had seen part of it would know the luck of the rest.
    const folds = new Map<number, number>();
    const foldOf = new Map(
      shuffled.map(({ example }) => [
        example,
        getOrInsert(folds, clusterOf(data, example), () => folds.size % FOLDS),
      ]),
    );
    this.folds = range(FOLDS).map((fold) => {
      const [held, rest] = [true, false].map((isHeld) =>
        segments.map(({ examples }) =>
          examples.filter((example) => (foldOf.get(example) === fold) === isHeld),
        ),
      );
      const assigner = new Assigner(split, rest);
      return { assigner, single: assigner.single(goal), held, rest };
    });
  }

  /**
   * The traffic-weighted gap between routing and its rival. An example's score is the gap that the
   * other folds estimate, plus the correction that one Newton step on this example would make.
   */
  gain(goal: Goal, rival: Rival): Interval {
    const { data, evidence } = this.split;
    const size = data.configs.length;
    const leverages = this.split.segments.map(({ examples }) => leverageIn(this.split, examples));
    return this.mean(goal, rival, this.drift(goal, rival), (example, segment, gap, fold, slope) => {
      const { utility } = fold.assigner.all.segments[segment];
      const gradient = getOrInsert(
        this.gradients,
        example,
        () => evidence.estimates.model.curvatureAt(onExamples(data, [example]), utility).gradient,
      );
      const qualityOf = (config: number): number =>
        utility[config] +
        leverages[segment](example) * dot(gradient, this.inverses[segment].subarray(config * size));
      // A policy that costs more than the other folds expected is owed a dearer mix.
      const dearer = slope && slope * this.spent(example, segment, gap, fold, "cost");
      return gap.reduce((sum, { config, share }) => sum + share * qualityOf(config), -dearer);
    });
  }

  /** Each example's config, under the policy of the other folds. */
  choices(goal: Goal): number[] {
    const choices = Array<number>(exampleCount(this.split.data));
    for (const fold of this.folds)
      for (const [segment, config] of this.chosenBy(fold, goal).entries())
        for (const example of fold.held[segment]) choices[example] = config;
    return choices;
  }

  /** A policy has no route for a segment that it has never seen, unless a log tells it what is in use there. */
  private chosenBy({ assigner, rest }: Fold, goal: Goal): number[] {
    return assigner
      .assign(goal)
      .map((config, segment) =>
        rest[segment].length > 0 || this.split.logged ? config : assigner.forUnseen(this.goal),
      );
  }

  /** The mean cost, or latency, of a request under a single config less that under routing. */
  saving(goal: Goal, detail: "cost" | "latencyMs"): Interval {
    return this.mean(
      goal,
      "single",
      0,
      (example, segment, gap, fold) => -this.spent(example, segment, gap, fold, detail),
    );
  }

  /** A gap in cost or latency as the other folds expect it, corrected by this example's runs. */
  private spent(
    example: number,
    segment: number,
    gap: Contrast,
    { assigner }: Fold,
    detail: "cost" | "latencyMs",
  ): number {
    const { runs } = this.split.data;
    const { examples, tallies } = this.whole.assigner.all.segments[segment];
    return gap.reduce((sum, { config, share }) => {
      const expected = assigner.measurement(assigner.all.segments[segment], config, detail) ?? 0;
      let amount = expected;
      for (let run = runs.start[example]; run < runs.start[example + 1]; run++) {
        const surprise = (runs[detail]?.[run] ?? Number.NaN) - expected;
        if (runs.config[run] === config && !Number.isNaN(surprise))
          amount += (surprise * examples) / tallies[config].runs;
      }
      return sum + share * amount;
    }, 0);
  }

  /** The folds score their own policies, not the one that is delivered. This is the mean square of the difference. */
  private drift(goal: Goal, rival: Rival): number {
    const { all } = this.whole.assigner;
    const policies = [this.whole, ...this.folds].map((fold, index) => {
      const assigned = fold.assigner.assign(goal);
      return {
        assigned,
        other: rivalTo(assigned, fold, rival),
        weight: index === 0 ? 1 : -1 / FOLDS,
      };
    });
    let [mean, variance] = [0, 0];
    for (const [segment, { utility, covariance, examples }] of all.segments.entries()) {
      if (examples < 2) continue;
      const { share } = this.split.segments[segment];
      const terms = policies.flatMap(({ assigned, other, weight }) =>
        contrastOf(assigned[segment], other).map((term) => ({
          config: term.config,
          weight: weight * share * term.share,
        })),
      );
      for (const { config, weight } of terms) {
        mean += weight * utility[config];
        for (const other of terms)
          variance += weight * other.weight * (covariance.matrix?.get(config, other.config) ?? 0);
      }
    }
    return mean ** 2 + Math.max(0, variance);
  }

  private mean(
    goal: Goal,
    rival: Rival,
    drift: number,
    score: (example: number, segment: number, gap: Contrast, fold: Fold, slope: number) => number,
  ): Interval {
    const { data } = this.split;
    const clusters = new Map<number, { sum: number; weight: number }>();
    let [sum, weight] = [0, 0];
    for (const fold of this.folds) {
      const chosen = this.chosenBy(fold, goal);
      const other = rivalTo(chosen, fold, rival);
      for (const [segment, config] of chosen.entries()) {
        const gap = contrastOf(config, other);
        for (const example of fold.held[segment]) {
          const counts = data.weight?.[example] ?? 1;
          const gain =
            gap.length === 0 || counts === 0
              ? 0
              : counts * score(example, segment, gap, fold, other.slope);
          const cluster = getOrInsert(clusters, clusterOf(data, example), () => ({
            sum: 0,
            weight: 0,
          }));
          [cluster.sum, cluster.weight] = [cluster.sum + gain, cluster.weight + counts];
          [sum, weight] = [sum + gain, weight + counts];
        }
      }
    }
    const [estimate, count] = [sum / weight, clusters.size];
    let squares = 0;
    for (const cluster of clusters.values())
      squares += (cluster.sum - estimate * cluster.weight) ** 2;
    const variance = (DEPENDENCE * count * squares) / ((count - 1) * weight ** 2);
    // Each segment's information comes from its own examples, and is rough when they are few.
    const perSegment = Math.max(3, count / this.split.segments.length);
    const halfWidth =
      twoSidedT(this.split.evidence.settings.confidence, perSegment) * Math.sqrt(variance + drift);
    return { estimate, lower: estimate - halfWidth, upper: estimate + halfWidth };
  }
}

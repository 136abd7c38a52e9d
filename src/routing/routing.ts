import { range } from "../core/column.ts";
import type { Dataset } from "../core/dataset.ts";
import type { Fields } from "../core/json.ts";
import { isAtMost } from "../core/order.ts";
import { withChecks } from "../decide/checks/check.ts";
import { decide } from "../decide/decide.ts";
import type { Estimates } from "../decide/estimators/estimator.ts";
import type { Scores } from "../decide/estimators/score.ts";
import { gatherEvidence } from "../decide/evidence.ts";
import { describeSegments } from "../decide/segments/segment-results.ts";
import type { SegmentEstimates } from "../decide/segments/segments.ts";
import {
  estimateSegments,
  inLogOdds,
  type Partition,
  partition,
  type Segmentation,
  type SegmentEstimate,
  scoresIn,
} from "../decide/segments/segments.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import type { EvidenceWarning } from "../decide/withholding.ts";
import { twoSidedZ } from "../stats/distributions.ts";
import { guardedHalfWidth } from "../stats/scores/gaffke.ts";
import { errorOfDifference } from "../stats/standard-errors/covariance.ts";
import { chanceOfBest } from "../stats/standard-errors/ranks.ts";
import { Assigner, type Goal } from "./assignment.ts";
import { aboutBorrowing, checkFeasible } from "./checks.ts";
import { HeldOut, type Interval } from "./held-out.ts";
import { POLICY_VERSION, type Policy, type Route } from "./policy.ts";
import { type Routing, summarise } from "./result.ts";

export interface RoutingInput {
  readonly data: Dataset;
  readonly settings: AnalysisSettings;
  readonly segmentation: Segmentation;
  readonly maxMeanCost?: number;
  /** Whether a sweep chose which configs to run on each example. */
  readonly isPlanned?: boolean;
  readonly warnings?: readonly EvidenceWarning[];
  /** Factor to level name to value. Without it, a level's value is its name. */
  readonly factors?: Readonly<Record<string, Fields>>;
}

const CURVE_POINTS = 8;

/** Learns a policy, and routes by it only if that helps on examples that it was not learnt from. */
export function decideRouting(input: RoutingInput): Routing {
  const { data, settings, segmentation, maxMeanCost } = input;
  const evidence = gatherEvidence(data, settings);
  // A segment may go to any config, so a warning about one is a warning about the policy.
  const general = withChecks(data, settings, input.warnings ?? [], input).map((warning) => ({
    ...warning,
    flatters: undefined,
  }));
  const { warnings, withheld } = decide(evidence, general);
  const split = partition(evidence, segmentation);
  const assigner = new Assigner(split, estimateSegments(split));
  const { all } = assigner;
  const goal: Goal = maxMeanCost ?? settings.prefer ?? "quality";
  const isPriced = checkFeasible(split, assigner, goal);

  const assigned = assigner.assign(goal);
  const singles = assigner.singles(goal);
  const isForced = singles.length === 0;
  const single = assigner.single(goal);
  const isThrifty = goal === "cost" || goal === "latency";
  const heldOut = withheld ? undefined : new HeldOut(split, assigner, goal);
  const { scores, estimates } = evidence;
  const reported = inLogOdds(split, all);
  const gainsOn = (
    own: Estimates,
    { overall }: SegmentEstimates,
  ): ((at: Goal) => Interval | null) => {
    const gainAt = heldOut?.gainOn(own);
    const lead = isThrifty ? 0 : possibleLead(single, singles, overall, settings);
    return (at) => (gainAt ? widened(gainAt(at), lead) : null);
  };
  const gainOf = gainsOn(evidence.utilities, reported);
  const gainInUnits = scores && gainsOn(scores, all);
  const scoreGainOf = (at: Goal): Interval | null => {
    const own = gainInUnits?.(at);
    const moved = assigner
      .assign(at)
      .reduce((sum, config, i) => sum + (config === single ? 0 : all.segments[i].examples), 0);
    return own && scores
      ? inScoreUnits(
          own,
          scores,
          moved > 0 ? all.overall.examples : Number.POSITIVE_INFINITY,
          settings,
        )
      : null;
  };
  const [gain, scoreGain] = [gainOf(goal), scoreGainOf(goal)];
  const saving = isPriced ? (heldOut?.saving(goal, "cost") ?? null) : null;
  const timeSaving = goal === "latency" ? (heldOut?.saving(goal, "latencyMs") ?? null) : null;
  const saves = isThrifty && ((timeSaving ?? saving)?.lower ?? 0) > 0;
  const allowed = scores?.margin ?? estimates.scale.toGap(estimates.margin);
  const helps = ((scoreGain ?? gain)?.lower ?? Number.NEGATIVE_INFINITY) > (saves ? -allowed : 0);
  const routed = isForced || (helps && assigned.some((config) => config !== single));

  const served = routed ? assigned : assigned.map(() => single);
  const anywhere = assigner.eligible(all.overall);

  const verdicts = {
    routed,
    goal: typeof goal === "number" ? "budget" : goal,
    maxMeanCost: maxMeanCost ?? null,
    confidence: settings.confidence,
    by: scores ? "score" : "wins",
    margin: (scores?.isPassFail ? scores : evidence.utilities).margin,
    scoreMargin: scores?.margin ?? null,
    passFail: scores?.isPassFail ?? null,
    single: {
      id: data.configs[single].id,
      meanCost: assigner.meanCost(assigned.map(() => single)),
    },
    meanCost: assigner.meanCost(served),
    gain,
    scoreGain,
    saving,
    timeSaving,
  } as const;
  const summary = summarise(verdicts, { isForced, withheld, by: segmentation.by });
  const routeTo = (
    segment: number | undefined,
    config: number,
    eligible: readonly number[],
  ): Route => {
    const [own, logOdds] = [all, reported].map((one) =>
      segment === undefined ? one.overall : one.segments[segment],
    );
    return describeRoute(split, own, logOdds, config, eligible);
  };
  const policy: Policy = {
    format: "bestworst-policy",
    version: POLICY_VERSION,
    summary,
    segment: [...segmentation.by],
    configs: split.rivals.map((config) => {
      const { id, levels } = data.configs[config];
      const values = Object.entries(levels).map(([factor, level]) => [
        factor,
        input.factors ? input.factors[factor][level] : level,
      ]);
      return { id, levels, values: Object.fromEntries(values) };
    }),
    default: routeTo(undefined, routed ? assigner.forUnseen(goal) : single, anywhere),
    // Without routing, a segment is listed only to keep from it a fallback that may not serve it.
    routes: all.segments.flatMap((estimate, index) => {
      const eligible = assigner.eligible(estimate);
      if (!routed && anywhere.every((config) => eligible.includes(config))) return [];
      const when = [...split.segments[index].values];
      return [
        {
          when,
          share: estimate.examples / all.overall.examples,
          ...routeTo(index, served[index], eligible),
        },
      ];
    }),
  };
  return {
    schemaVersion: 1,
    summary,
    ...verdicts,
    curve: (isPriced ? budgetsOf(assigner) : []).flatMap((meanCost) => {
      const own = gainOf(meanCost);
      return own ? [{ meanCost, gain: own, scoreGain: scoreGainOf(meanCost) }] : [];
    }),
    segments: describeSegments(split, all, segmentation.by, withheld !== undefined),
    policy,
    warnings: [
      ...warnings.map(({ code, message }) => ({ code, message })),
      ...aboutBorrowing(split, assigner, served),
    ],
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

/** With room for one more example, on which routing and the single config are the whole range apart. */
function inScoreUnits(
  { estimate, lower, upper }: Interval,
  { unit, range: [low, high] }: Scores,
  examples: number,
  { confidence }: AnalysisSettings,
): Interval {
  const z = twoSidedZ(confidence);
  const guarded = (halfWidth: number): number =>
    guardedHalfWidth(
      { variance: ((unit * halfWidth) / z) ** 2, third: 0 },
      (high - low) / (examples + 1),
      z,
    );
  const gain = unit * estimate;
  return {
    estimate: gain,
    lower: gain - guarded(estimate - lower),
    upper: gain + guarded(upper - estimate),
  };
}

function budgetsOf(assigner: Assigner): number[] {
  const costs = assigner.efficient().map(({ cost }) => cost);
  const span = costs[costs.length - 1] - costs[0];
  const steps = range(CURVE_POINTS).map((step) => costs[0] + (span * step) / (CURVE_POINTS - 1));
  return [
    ...new Set(steps.map((budget) => costs.findLast((cost) => isAtMost(cost, budget)) ?? budget)),
  ];
}

function describeRoute(
  { data, rivals, evidence }: Partition,
  segment: SegmentEstimate,
  logOdds: SegmentEstimate,
  config: number,
  eligible: readonly number[],
): Route {
  const { utility, covariance, tallies } = segment;
  const means = scoresIn(evidence, segment);
  const idOf = (own: number): string => data.configs[own].id;
  const pBest = chanceOfBest(eligible.length > 0 ? eligible : [config], utility, covariance);
  return {
    config: idOf(config),
    fallbacks: eligible.filter((other) => other !== config).map(idOf),
    estimates: rivals
      .toSorted((a, b) => utility[b] - utility[a])
      .map((own) => ({
        id: idOf(own),
        utility: tallies[own].shown > 0 ? logOdds.utility[own] : null,
        se: tallies[own].shown > 0 ? Math.sqrt(logOdds.covariance.variance[own]) : null,
        ...(evidence.scores && { score: means[own] }),
        pBest: pBest?.get(own) ?? 0,
        meanCost: tallies[own].meanCost,
      })),
  };
}

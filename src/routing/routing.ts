import { range } from "../core/column.ts";
import type { Dataset } from "../core/dataset.ts";
import { InputError, type Warning } from "../core/errors.ts";
import type { Fields } from "../core/json.ts";
import { isAtMost } from "../core/order.ts";
import { listOf, money, quote } from "../core/words.ts";
import { decide } from "../decide/decide.ts";
import { gatherEvidence } from "../decide/evidence.ts";
import { utilityGap } from "../decide/margin.ts";
import {
  describeSegments,
  estimateSegments,
  type Partition,
  partition,
  type Segmentation,
  type SegmentEstimate,
  segmentName,
} from "../decide/segments.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import type { EvidenceWarning } from "../decide/withholding.ts";
import { twoSidedZ } from "../stats/distributions.ts";
import { errorOfDifference } from "../stats/standard-errors/covariance.ts";
import { chanceOfBest } from "../stats/standard-errors/ranks.ts";
import type { ConfigTally } from "../stats/tally.ts";
import { Assigner, type Goal } from "./assignment.ts";
import { HeldOut, type Interval } from "./held-out.ts";
import { POLICY_VERSION, type Policy, type Route } from "./policy.ts";
import { type Routing, summarise } from "./result.ts";

export interface RoutingInput {
  readonly data: Dataset;
  readonly settings: AnalysisSettings;
  readonly segmentation: Segmentation;
  readonly maxMeanCost?: number;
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
  const general = input.warnings?.map((warning) => ({ ...warning, flatters: undefined }));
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
  const lead = isThrifty ? 0 : possibleLead(single, singles, all.overall, settings);
  const gainOf = (own: Goal): Interval | null =>
    heldOut ? widened(heldOut.gain(own), lead) : null;
  const gain = gainOf(goal);
  const saving = isPriced ? (heldOut?.saving(goal, "cost") ?? null) : null;
  const timeSaving = goal === "latency" ? (heldOut?.saving(goal, "latencyMs") ?? null) : null;
  const saves = isThrifty && ((timeSaving ?? saving)?.lower ?? 0) > 0;
  const helps = gain !== null && gain.lower > (saves ? -utilityGap(evidence.utilities.margin) : 0);
  const routed = isForced || (helps && assigned.some((config) => config !== single));

  const served = routed ? assigned : assigned.map(() => single);
  const anywhere = assigner.eligible(all.overall);

  const verdicts = {
    routed,
    goal: typeof goal === "number" ? "budget" : goal,
    maxMeanCost: maxMeanCost ?? null,
    confidence: settings.confidence,
    margin: evidence.utilities.margin,
    single: {
      id: data.configs[single].id,
      meanCost: assigner.meanCost(assigned.map(() => single)),
    },
    meanCost: assigner.meanCost(served),
    gain,
    saving,
    timeSaving,
  } as const;
  const summary = summarise(verdicts, { isForced, withheld, by: segmentation.by });
  const routeTo = (estimate: SegmentEstimate, config: number, eligible: readonly number[]): Route =>
    describeRoute(split, estimate, config, eligible);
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
    default: routeTo(all.overall, routed ? assigner.forUnseen(goal) : single, anywhere),
    // Without routing, a segment is listed only to keep from it a fallback that may not serve it.
    routes: all.segments.flatMap((estimate, index) => {
      const eligible = assigner.eligible(estimate);
      if (!routed && anywhere.every((config) => eligible.includes(config))) return [];
      const when = [...split.segments[index].values];
      return [
        {
          when,
          share: estimate.examples / all.overall.examples,
          ...routeTo(estimate, served[index], eligible),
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
      return own ? [{ meanCost, gain: own }] : [];
    }),
    segments: describeSegments(split, all, segmentation.by, withheld !== undefined),
    policy,
    warnings: [
      ...warnings.map(({ code, message }) => ({ code, message })),
      ...aboutBorrowing(split, assigner, served),
    ],
  };
}

/** Refuses a goal or limits that nothing can meet, and says whether every cost is known. */
function checkFeasible(
  { rivals, data, segments }: Partition,
  assigner: Assigner,
  goal: Goal,
): boolean {
  const { overall } = assigner.all;
  const lacking = (measure: "meanCost" | "medianLatencyMs"): string[] =>
    rivals.flatMap((config) =>
      overall.tallies[config][measure] === null ? [data.configs[config].id] : [],
    );
  const unknown =
    goal === "quality" ? [] : lacking(goal === "latency" ? "medianLatencyMs" : "meanCost");
  if (unknown.length > 0)
    throw new InputError(
      "unknown-cost",
      `The ${goal === "latency" ? "latency" : "cost"} of ${listOf(unknown)} is not recorded. Record it, or route with --prefer quality and no budget.`,
    );
  const stranded = assigner.all.segments.findIndex(
    (estimate) => assigner.eligible(estimate).length === 0,
  );
  if (stranded >= 0)
    throw new InputError(
      "nothing-within-limits",
      `No config is known to be within the limits in segment ${quote(segmentName(segments[stranded].values))}. Relax them.`,
    );
  const least = typeof goal === "number" ? assigner.efficient()[0].cost : 0;
  if (typeof goal === "number" && !isAtMost(least, goal))
    throw new InputError(
      "budget-too-low",
      `The cheapest mix costs ${money(least)} a request. Raise --max-mean-cost above that.`,
    );
  return lacking("meanCost").length === 0;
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

function budgetsOf(assigner: Assigner): number[] {
  const costs = assigner.efficient().map(({ cost }) => cost);
  const span = costs[costs.length - 1] - costs[0];
  const steps = range(CURVE_POINTS).map((step) => costs[0] + (span * step) / (CURVE_POINTS - 1));
  return [
    ...new Set(steps.map((budget) => costs.findLast((cost) => isAtMost(cost, budget)) ?? budget)),
  ];
}

function describeRoute(
  { data, rivals }: Partition,
  { utility, covariance, tallies }: SegmentEstimate,
  config: number,
  eligible: readonly number[],
): Route {
  const idOf = (own: number): string => data.configs[own].id;
  const pBest = chanceOfBest(eligible.length > 0 ? eligible : [config], utility, covariance);
  return {
    config: idOf(config),
    fallbacks: eligible.filter((other) => other !== config).map(idOf),
    estimates: rivals
      .toSorted((a, b) => utility[b] - utility[a])
      .map((own) => ({
        id: idOf(own),
        utility: tallies[own].shown > 0 ? utility[own] : null,
        se: tallies[own].shown > 0 ? Math.sqrt(covariance.variance[own]) : null,
        pBest: pBest?.get(own) ?? 0,
        meanCost: tallies[own].meanCost,
      })),
  };
}

/** Where the policy rests on other segments' figures, or on none. */
function* aboutBorrowing(
  { segments }: Partition,
  assigner: Assigner,
  served: readonly number[],
): Generator<Warning> {
  const { all } = assigner;
  const where = (holds: (own: ConfigTally, overall: ConfigTally) => boolean): string =>
    listOf(
      segments.flatMap(({ values }, index) =>
        holds(all.segments[index].tallies[served[index]], all.overall.tallies[served[index]])
          ? [segmentName(values)]
          : [],
      ),
    );
  const unobserved = where(({ shown }) => shown === 0);
  if (unobserved)
    yield {
      code: "not-observed",
      message: `These small segments go to a config that was not observed there, on the strength of the others: ${unobserved}.`,
    };
  const unpriced = where(
    (own, overall) => own.shown > 0 && own.meanCost === null && overall.meanCost !== null,
  );
  if (unpriced)
    yield {
      code: "cost-borrowed",
      message: `No cost is recorded for the chosen config in ${unpriced}, so its cost elsewhere stands in.`,
    };
  if (assigner.eligible(all.overall).length === 0)
    yield {
      code: "default-outside-limits",
      message:
        "No config is within the limits over all the traffic, so the one for unseen segments may break them.",
    };
}

import { range } from "../core/column.ts";
import type { Dataset } from "../core/dataset.ts";
import type { Warning } from "../core/errors.ts";
import { twoSidedZ } from "../stats/distributions.ts";
import { chanceOfBest, rankIntervals } from "../stats/standard-errors/ranks.ts";
import type { ConfigTally } from "../stats/tally.ts";
import { metricMeans } from "../stats/tally.ts";
import { withChecks } from "./checks/check.ts";
import { frontier, spreadOf } from "./costs.ts";
import { decide } from "./decide.ts";
import type { Scores } from "./estimators/score.ts";
import { comparedIn, type Evidence, gatherEvidence } from "./evidence.ts";
import { explainFactors } from "./explanation.ts";
import { type Levers, nextStep } from "./next-step.ts";
import { moreExamples, reasonFor } from "./reasons.ts";
import { recommend } from "./recommend.ts";
import type { ConfigResult, Result, Segments } from "./result.ts";
import { describeSegments } from "./segment-results.ts";
import { estimateSegments, partition, type Segmentation } from "./segments.ts";
import type { AnalysisSettings } from "./settings.ts";
import { describeDecision } from "./summary.ts";
import type { FullDecision } from "./verdicts.ts";
import type { EvidenceWarning } from "./withholding.ts";

/** The head-to-head matrix covers this many of the best configs. */
const HEAD_TO_HEAD = 64;

/** What the source of a dataset knows beside its rows. */
export interface Provenance {
  /** Whether the dataset lists every config worth predicting, as a sweep's does. */
  readonly wholeGrid?: boolean;
  readonly warnings?: readonly EvidenceWarning[];
  readonly segmentation?: Segmentation;
  readonly levers: Levers;
}

/** Everything that can be said of a dataset. */
export function analyse(
  data: Dataset,
  settings: AnalysisSettings,
  { wholeGrid = false, warnings = [], segmentation, levers }: Provenance,
): Result {
  const evidence = gatherEvidence(data, settings);
  const decision = decide(evidence, withChecks(data, settings, warnings, { isPlanned: wholeGrid }));
  const { counts } = evidence;
  const { perConfig, bias } = evidence.utilities;
  const { warnings: termWarnings, ...explanation } = explainFactors(evidence, decision, wholeGrid);
  const costFrontier = frontier(evidence, "meanCost");
  const recommendation = recommend(evidence, decision);
  const configs = describeConfigs(
    evidence,
    decision,
    costFrontier,
    recommendation?.config ?? decision.leaders.at(0),
  );
  const ids = (indices: readonly number[]): string[] => indices.map((i) => data.configs[i].id);
  return {
    schemaVersion: 1,
    fit: {
      model: modelName(evidence),
      converged: perConfig.converged,
      iterations: perConfig.iterations,
      logLikelihood: perConfig.logLikelihood,
      judgments: counts.judgments,
      examples: counts.examples,
      decisiveShare: counts.decisiveShare,
    },
    configs,
    ...explanation,
    decision: {
      ...describeDecision(evidence, decision, recommendation),
      nextStep: nextStep(evidence, decision, recommendation, levers),
    },
    frontier: { cost: ids(costFrontier), latency: ids(frontier(evidence, "medianLatencyMs")) },
    spread: { cost: spreadOf(data, "cost"), latency: spreadOf(data, "latencyMs") },
    headToHead: headToHead(evidence),
    bias,
    agreement: [],
    ...(segmentation && { segments: segmentsOf(evidence, decision, segmentation) }),
    warnings: [
      ...decision.warnings.map(({ code, message }) => ({ code, message })),
      ...aboutDecision(evidence, decision, configs),
      ...termWarnings,
    ],
  };
}

function segmentsOf(
  evidence: Evidence,
  { withheld }: FullDecision,
  segmentation: Segmentation,
): Segments {
  const split = partition(evidence, segmentation);
  return describeSegments(split, estimateSegments(split), segmentation.by, withheld !== undefined);
}

function modelName({ data, counts, settings }: Evidence): Result["fit"]["model"] {
  if (data.outcome === "score") return "scores";
  if (counts.largestSet === 2) return "bradley-terry";
  return data.outcome === "rank" ? "plackett-luce" : settings.model;
}

function describeConfigs(
  evidence: Evidence,
  decision: FullDecision,
  costFrontier: readonly number[],
  reference: number | undefined,
): ConfigResult[] {
  const { data, counts, compared, settings } = evidence;
  const { estimates, utilities, scores } = evidence;
  const { estimate: utility, uncertainty } = utilities;
  const z = twoSidedZ(settings.confidence);
  // Across groups that were never compared, there are no ranks and no best.
  const whole = compared.length === 1 ? estimates.uncertainty?.guarded : undefined;
  const ranks = whole && rankIntervals(compared[0], estimates.estimate, whole, settings.confidence);
  const pBest = whole && chanceOfBest(compared[0], estimates.estimate, whole);
  const metrics = metricMeans(data);
  const estimated = new Set(compared.flat());
  const hasUtility = new Set(comparedIn(utilities, data).flat());
  const order = [...estimated, ...range(data.configs.length).filter((i) => !estimated.has(i))];

  return order.map((i) => {
    const { shown, examples, best, worst, meanScore, meanCost, medianLatencyMs, errorRate } =
      counts.configs[i];
    const u = hasUtility.has(i) ? utility[i] : null;
    const se = u !== null && uncertainty ? Math.sqrt(uncertainty.reported.variance[i]) : null;
    return {
      ...data.configs[i],
      utility: u,
      se,
      lower: u === null || se === null ? null : u - z * se,
      upper: u === null || se === null ? null : u + z * se,
      lead: leadOver(reference, i, evidence),
      rankLower: ranks?.get(i)?.lower ?? null,
      rankUpper: ranks?.get(i)?.upper ?? null,
      pBest: pBest?.get(i) ?? null,
      ...{ shown, examples, best, worst, meanScore, meanCost, medianLatencyMs, errorRate },
      verdict: decision.verdicts.get(i)?.verdict ?? null,
      reason: reasonFor(i, evidence, decision, costFrontier),
      moreExamples: moreExamples(i, evidence, decision),
      ...describeScore(i, estimated.has(i) ? scores : undefined, settings),
      ...describeRates(counts.configs[i]),
      ...(metrics && { metrics: metrics[i] }),
    };
  });
}

function leadOver(
  reference: number | undefined,
  config: number,
  { estimates, compared, settings, scores }: Evidence,
): ConfigResult["lead"] {
  const group = compared.find((own) => own.includes(config));
  if (reference === undefined || !group?.includes(reference)) return null;
  if (config === reference) return { estimate: 0, lower: 0, upper: 0 };
  const { estimate, bound, scale } = estimates;
  const whole = scores ? scores.range[1] - scores.range[0] : 1;
  const [lower, upper] = [-1, 1].map((side) => {
    const { value } = bound(config, reference, side * twoSidedZ(settings.confidence));
    return Math.max(-whole, Math.min(whole, scale.fromGap(value)));
  });
  return { estimate: scale.fromGap(estimate[config] - estimate[reference]), lower, upper };
}

function describeScore(
  config: number,
  scores: Scores | undefined,
  { confidence, prior }: AnalysisSettings,
): Pick<ConfigResult, "score" | "scoreLead" | "scoreSe" | "scoreLower" | "scoreUpper"> {
  if (!scores)
    return { score: null, scoreLead: null, scoreSe: null, scoreLower: null, scoreUpper: null };
  const { estimate, uncertainty, unit, mean, halfWidth } = scores;
  const [scoreLower, scoreUpper] = [-1, 1].map((side) => {
    const { guarded, plain } = halfWidth(config, undefined, side * twoSidedZ(confidence));
    return unit * (estimate[config] + side * (prior === "none" ? plain : guarded));
  });
  const scoreSe = uncertainty && unit * Math.sqrt(uncertainty.reported.variance[config]);
  return {
    score: mean[config],
    scoreLead: unit * estimate[config],
    scoreSe,
    scoreLower,
    scoreUpper,
  };
}

function describeRates({
  runs,
  unmeasured,
  defects,
}: ConfigTally): Pick<ConfigResult, "unmeasuredRate" | "emptyRate" | "refusalRate" | "cutOffRate"> {
  const checked = defects.reduce((sum, count) => sum + count);
  const [, emptyRate, refusalRate, cutOffRate] = defects.map((count) =>
    checked > 0 ? count / checked : null,
  );
  return {
    unmeasuredRate: runs > 0 ? unmeasured / runs : null,
    emptyRate,
    refusalRate,
    cutOffRate,
  };
}

function headToHead({ data, compared, utilities }: Evidence): Result["headToHead"] {
  const { estimate: utility, groups } = utilities;
  const top = compared
    .flat()
    .slice(0, HEAD_TO_HEAD)
    .map((config) => ({ config, group: groups.findIndex((group) => group.includes(config)) }));
  return {
    configs: top.map(({ config }) => data.configs[config].id),
    probability: top.map((a) =>
      top.map((b) =>
        a.group === b.group ? 1 / (1 + Math.exp(utility[b.config] - utility[a.config])) : null,
      ),
    ),
  };
}

function* aboutDecision(
  { settings, counts, compared, scores }: Evidence,
  decision: FullDecision,
  configs: readonly ConfigResult[],
): Generator<Warning> {
  const measurement = settings.prefer === "latency" ? "medianLatencyMs" : "meanCost";
  const someKnown = configs.some((config) => config[measurement] !== null);
  const wanted = settings.prefer ?? (someKnown ? "cost" : "quality");
  if (wanted !== decision.prefer && decision.leaders.length > 0) {
    yield {
      code: "preference-unknown",
      message: `The ${wanted} of ${someKnown ? "some configs" : "the configs"} is unknown, so the choice is by quality.`,
    };
  }
  if (scores && !scores.isPassFail && settings.margin !== "auto") {
    const message =
      "--margin is a share of wins, so it has no part in verdicts by score. --score-margin sets theirs.";
    yield { code: "margin-unused", message };
  }
  const differs =
    configs.some((config) => (config.rankLower ?? 1) > 1) ||
    [...decision.verdicts.values()].some(
      (verdict) => "by" in verdict || ("trails" in verdict && verdict.trails),
    );
  if (!differs && !decision.withheld && compared.length === 1 && counts.decisiveShare >= 0.5) {
    yield {
      code: "no-signal",
      message:
        "No config is shown to differ from another. Either they are about equal, or the judge " +
        "cannot tell them apart, or the examples are too few. Read some of its picks to see which.",
    };
  }
}

// The result that users get from a log of live traffic. It has the fields of any other, and `live` beside them.

import { tabulate } from "../../core/column.ts";
import type { Warning } from "../../core/errors.ts";
import { AGENT_FAILED, UNMEASURED } from "../../core/runs.ts";
import { directionOf, ownScore } from "../../decide/direction.ts";
import { hasEstimate, type LiveAnalysis } from "../../decide/live/analyse.ts";
import { intervalOn, isThin } from "../../decide/live/figure.ts";
import type { Served } from "../../decide/live/policy.ts";
import { meanOf } from "../../decide/live/prices.ts";
import type { Arm } from "../../decide/live/weighing.ts";
import { unchecked } from "../../decide/people/check.ts";
import type {
  ConfigChange,
  ConfigResult,
  Decision,
  Interval,
  Live,
  PolicyValue,
  Result,
  Verdict,
} from "../../decide/result.ts";
import { twoSidedZ } from "../../stats/distributions.ts";
import { publishRequirement } from "../words/rules.ts";
import { liveStep, type Reruns } from "./next-step.ts";
import { aboutRounding, liveSummary, reasonFor, whyNoAnswer } from "./words.ts";

/** No two configs met on a request, so nothing that rests on meetings can be told. */
const UNMET = {
  ...{ utility: null, se: null, lower: null, upper: null, meetings: null, best: 0, worst: 0 },
  ...{ scoreLead: null, scoreSe: null, scoreLeadLower: null, scoreLeadUpper: null },
  ...{ rankLower: null, rankUpper: null, pBest: null, moreExamples: null },
  ...{ emptyRate: null, refusalRate: null, cutOffRate: null },
};

export function publishLive(
  analysis: LiveAnalysis,
  warnings: readonly Warning[],
  reruns: Reruns,
): Result {
  const { log, grounds, weighing } = analysis;
  const clusters = weighing.traffic.sizes.length;
  const configs = grounds.compared[0].map((config) => publishConfig(config, analysis));
  const live = liveOf(analysis);
  return {
    schemaVersion: 1,
    fit: {
      ...{ model: "scores", converged: true, iterations: 1, logLikelihood: 0, decisiveShare: 1 },
      judgments: live.scored,
      examples: clusters,
      allExamples: log.kind.length,
      clusters: clusters < log.kind.length ? clusters : null,
    },
    configs,
    decision: decisionOf(analysis, configs, live, reruns),
    live,
    ...{ terms: [], factorial: null, predictions: [], measures: [], agreement: [] },
    frontier: { cost: [], latency: [] },
    spread: { cost: [], latency: [] },
    headToHead: { configs: [], probability: [], meetings: null },
    bias: { position: null, length: null },
    warnings: [...warnings, ...aboutRounding(analysis)],
  };
}

/** An arm's mean score, in the score's own units. */
function scoreOf({ score }: Arm, { log, settings }: LiveAnalysis): Interval {
  const found = intervalOn(score, undefined, twoSidedZ(settings.confidence));
  const [estimate, ...ends] = [found.estimate, found.lower, found.upper].map((value) =>
    ownScore(log.data.runs, value),
  );
  return { estimate, lower: Math.min(...ends), upper: Math.max(...ends) };
}

function leadOf(config: number, over: number | undefined, analysis: LiveAnalysis): Interval | null {
  const { arms, settings } = analysis;
  if (over === undefined || ![config, over].every((each) => hasEstimate(arms[each]))) return null;
  if (config === over) return { estimate: 0, lower: 0, upper: 0 };
  return intervalOn(arms[config].score, arms[over].score, twoSidedZ(settings.confidence));
}

function publishConfig(config: number, analysis: LiveAnalysis): ConfigResult {
  const { log, arms, weighing, grounds, decision, bet, leader } = analysis;
  const { runs, configs } = log.data;
  const arm = arms[config];
  const score = analysis.isWeighed && hasEstimate(arm) ? scoreOf(arm, analysis) : undefined;
  const plainMean = (values: ArrayLike<number> | undefined): number | null => {
    let [sum, count] = [0, 0];
    for (let request = 0; values && request < values.length; request++)
      if (runs.config[request] === config && !Number.isNaN(values[request])) {
        sum += values[request];
        count++;
      }
    return count > 0 ? sum / count : null;
  };
  const having = (status: number): Float64Array =>
    tabulate(runs.status.length, (request) => Number(runs.status[request] === status));
  const meanScore = plainMean(runs.score);
  const checks = grounds.guardrails.of(configs[config].id, decision.contenders);
  const metrics = [...(runs.metrics ?? [])].map(([name, values]) => [
    name,
    meanOf(arm, weighing, values),
  ]);
  return {
    ...configs[config],
    ...UNMET,
    verdict: decision.verdicts.get(config)?.verdict ?? null,
    reason: reasonFor(config, analysis),
    score: score?.estimate ?? null,
    scoreLower: score?.lower ?? null,
    scoreUpper: score?.upper ?? null,
    lead: leadOf(config, bet?.config ?? leader, analysis),
    shown: runs.config.filter((served) => served === config).length,
    examples: Math.round(arm.score.low.effective),
    meanScore: meanScore === null ? null : ownScore(runs, meanScore),
    meanCost: plainMean(runs.cost),
    cost: arm.cost,
    medianLatencyMs: arm.latencyMs,
    latencyMs: arm.latencyMs,
    errorRate: runs.status.includes(AGENT_FAILED) ? meanOf(arm, weighing, having(AGENT_FAILED)) : 0,
    unmeasuredRate: plainMean(having(UNMEASURED)),
    ...(checks.length > 0 && { requirements: checks.map(publishRequirement) }),
    ...(metrics.length > 0 && { metrics: Object.fromEntries(metrics) }),
  };
}

function liveOf(analysis: LiveAnalysis): Live {
  const { log, arms, grounds, weighing, policy, obstacle } = analysis;
  const { configs } = log.data;
  const valueFor = ({ arm, gain }: Served): PolicyValue => ({
    mean: isThin(arm.score) ? null : scoreOf(arm, analysis),
    gain: gain ? { ...gain, over: configs[gain.over].id } : null,
    cost: arm.cost,
    latencyMs: arm.latencyMs,
  });
  const { standing } = policy;
  const proven = standing === "better" || standing === "cheaper" || standing === "needless";
  const advice = standing === "needless" || standing === "behind" ? "replace" : "keep";
  return {
    requests: log.kind.length,
    scored: weighing.outcomes.scores.reduce(
      (count, score) => count + Number(!Number.isNaN(score)),
      0,
    ),
    cluster: log.clusteredBy ?? null,
    ...valueFor(policy.served),
    own: policy.own && analysis.isWeighed ? valueFor(policy.own) : null,
    advice: standing && (proven || !obstacle) ? advice : null,
    proven,
    requirements: policy.checks.map(publishRequirement),
    configs: grounds.compared[0].map((config) => ({
      id: configs[config].id,
      unseen: analysis.isWeighed ? arms[config].unseen : null,
      feedback: Number.isNaN(arms[config].feedback) ? null : arms[config].feedback,
    })),
  };
}

function decisionOf(
  analysis: LiveAnalysis,
  configs: readonly ConfigResult[],
  live: Live,
  reruns: Reruns,
): Decision {
  const { log, settings, grounds, decision, obstacle, bet, leader } = analysis;
  const { scale, margin } = grounds.estimates;
  const idOf = (config: number | null | undefined): string | null =>
    log.data.configs[config ?? -1]?.id ?? null;
  const withVerdict = (wanted: Verdict): string[] =>
    configs.flatMap(({ id, verdict }) => (verdict === wanted ? id : []));
  const withheld = obstacle ? whyNoAnswer(obstacle, analysis) : null;
  const about = obstacle && DEPENDS_ON[obstacle.about];
  const change = changeOf(analysis);
  return {
    ...liveSummary(analysis, live, configs),
    withheld,
    dependsOn: about ? { ...about, withholds: true, answers: [], errors: [] } : null,
    ...scale.units,
    better: directionOf(log.data.runs, settings) ?? null,
    margin: margin / scale.widest || 0,
    scoreMargin: margin,
    confidence: settings.confidence,
    prefer: decision.prefer,
    boundary: settings.boundary,
    deploy: idOf(decision.deploy),
    recommend: bet
      ? {
          id: log.data.configs[bet.config].id,
          expectedLoss: bet.expectedLoss,
          worstLoss: bet.worstLoss,
        }
      : null,
    leader: idOf(leader),
    reserve: withVerdict("reserve"),
    prune: withVerdict("prune"),
    testNext: withVerdict("test-next"),
    ...{ alternatives: [], cheaper: [], naive: [], drawbacks: [] },
    ...{ leaderRisk: null, leaderScoreRisk: null, basis: "judge", check: unchecked(null) },
    ...(change && { change }),
    nextStep: liveStep(analysis, live, reruns),
  };
}

const DEPENDS_ON: Partial<Record<string, { about: "failures" | "direction"; subject: string }>> = {
  errors: { about: "failures", subject: "the requests that ended in an error" },
  feedback: { about: "failures", subject: "the feedback that is missing" },
  direction: { about: "direction", subject: "whether a higher or a lower score is better" },
};

function changeOf(analysis: LiveAnalysis): ConfigChange | undefined {
  const { log, arms, switching, leader } = analysis;
  if (!switching) return undefined;
  const { from, answer } = switching;
  const to = leader === undefined ? null : switching.to;
  const differenceIn = (measure: "cost" | "latencyMs"): ConfigChange["cost"] => {
    const [before, after] = [arms[from][measure], to === null ? null : arms[to][measure]];
    return before === null || after === null
      ? null
      : { estimate: after - before, from: before, to: after };
  };
  return {
    from: log.data.configs[from].id,
    to: to === null ? null : log.data.configs[to].id,
    answer,
    quality: to === null ? null : leadOf(to, from, analysis),
    cost: differenceIn("cost"),
    latency: differenceIn("latencyMs"),
    changes: [],
  };
}

// The verdicts from a log of live traffic. They are the usual ones, from bounds that may be looked at every day.

import { range } from "../../core/column.ts";
import { badOption, requireConfig } from "../../core/errors.ts";
import type { Log } from "../../core/log.ts";
import { most } from "../../core/order.ts";
import { diagonal } from "../../stats/dense.ts";
import { normalCdf, normalDensity, twoSidedZ } from "../../stats/distributions.ts";
import { cumulantsOf } from "../../stats/doubly-robust.ts";
import { type ScoreScale, scoreScaleOf } from "../../stats/scores/range.ts";
import { covarianceFrom } from "../../stats/standard-errors/covariance.ts";
import { lossBound, strongestRival } from "../comparisons.ts";
import { lacksDirection, oriented } from "../direction.ts";
import { givenMargin, scaleOf } from "../estimators/score.ts";
import type { Grounds } from "../evidence.ts";
import type { Recommended } from "../result.ts";
import type { AnalysisSettings } from "../settings.ts";
import { type Switch, switchOn } from "../switching.ts";
import { decideVerdicts } from "../verdicts.ts";
import { type Figure, furthest, type Gap, isThin, limitOn } from "./figure.ts";
import { hasBlanks } from "./outcomes.ts";
import { loggedFallback } from "./overlap.ts";
import { changeOfSplit, underLatestPolicy, unnamedChange } from "./periods.ts";
import { judgePolicy, type PolicyFacts } from "./policy.ts";
import { isShownCheaper, type Priced, priced } from "./prices.ts";
import { LogGuardrails } from "./rules.ts";
import { type Arm, Weighing } from "./weighing.ts";

/** Why a log gives no answer. `config` is the one that it is about. */
export type Obstacle =
  | { readonly about: "chances" | "direction" | "one-config" }
  | { readonly about: "changed" | "split"; readonly request: number }
  | {
      readonly about:
        | "miscounted"
        | "rounded"
        | "fallback"
        | "usage"
        | "thin"
        | "errors"
        | Gap["about"];
      readonly config: number;
    };

/** What a log says, as facts. Higher scores are better throughout. */
export interface LiveAnalysis {
  /** The requests of the latest policy. `earlier` counts those of any others, which are left out. */
  readonly log: Log;
  readonly earlier: number;
  /** False where the chances are unknown or wrong, so that there are only plain averages. */
  readonly isWeighed: boolean;
  readonly settings: AnalysisSettings;
  readonly weighing: Weighing;
  readonly arms: readonly Priced[];
  readonly grounds: Grounds;
  readonly decision: ReturnType<typeof decideVerdicts>;
  /** The best config that has an estimate and breaks no rule. */
  readonly leader: number | undefined;
  /** The config to use alone if one must decide today. */
  readonly bet: (Omit<Recommended, "id"> & { readonly config: number }) | undefined;
  /** What keeps any config from being deployed, and is no mere want of precision. */
  readonly obstacle: Obstacle | undefined;
  readonly switching: Switch | undefined;
  readonly policy: PolicyFacts;
}

/** The `auto` margin is the lesser of these shares, so that it stays small beside a rate that is itself small. */
const AUTO_MARGIN = { ofRange: 0.02, ofDeviation: 0.05 };

/** The log with its scores turned so that higher is better, their scale, and the margin. */
export function prepared(
  given: Log,
  settings: AnalysisSettings,
): { log: Log; scale: ScoreScale; margin: number; weighing: Weighing } {
  const log = { ...given, data: { ...given.data, runs: oriented(given.data, settings).runs } };
  const scale = scoreScaleOf(log.data.runs, settings.scoreRange);
  if (settings.onError === "worst") refuseUnstatedWorst(log, settings, scale);
  const weighing = new Weighing(log, settings, scale.range);
  const margin = givenMargin(settings, scale) ?? autoMargin(weighing.outcomes.scores, scale);
  return { log, scale, weighing, margin };
}

/** Most requests may have no feedback, so one stray score must not settle what they are all worth. */
function refuseUnstatedWorst(
  { data: { runs } }: Log,
  { scoreRange = runs.scoreRange }: AnalysisSettings,
  { range, isBounded }: ScoreScale,
): void {
  const worst = range[runs.turnedIn ? 1 : 0];
  if ((scoreRange ?? (isBounded ? range : [0])).includes(worst) || !hasBlanks(runs)) return;
  throw badOption(
    `--on-error worst would give every request with no feedback a score of ${worst}, which is only the worst that happens to be in the log. Fill in what such a request is worth, such as 0 for no purchase. If it really is the worst possible score, give the whole range with --score-range.`,
  );
}

function autoMargin(scores: Float64Array, { range: [low, high] }: ScoreScale): number {
  const known = scores.filter((score) => !Number.isNaN(score));
  const meanOf = (value: (score: number) => number): number =>
    known.reduce((sum, score) => sum + value(score), 0) / known.length;
  const mean = meanOf((score) => score);
  const deviation = meanOf((score) => Math.abs(score - mean)) || 0;
  return Math.min(AUTO_MARGIN.ofRange * (high - low), AUTO_MARGIN.ofDeviation * deviation);
}

export function analyseLog(given: Log, settings: AnalysisSettings): LiveAnalysis {
  const { log, scale, margin, weighing } = prepared(underLatestPolicy(given), settings);
  const earlier = given.kind.length - log.kind.length;
  const ids = log.data.configs.map(({ id }) => id);
  if (settings.current !== undefined) requireConfig(settings.current, ids, "--current");
  const arms = weighing.configs.map((arm) => priced(arm, weighing));
  const estimate = Float64Array.from(arms, ({ score }) => score.low.mean || 0);
  const variances = Float64Array.from(arms, ({ score }) => cumulantsOf(score.low).variance || 0);
  const covariance = covarianceFrom(diagonal(variances), arms.length);
  const fault = faultIn(log, settings, arms) ?? changeIn(weighing, margin);
  const isWeighed =
    log.hasChances &&
    fault?.about !== "fallback" &&
    fault?.about !== "split" &&
    arms.every(({ excess }) => excess === undefined);
  const grounds: Grounds = {
    data: log.data,
    // Each bound allows for repeated looks by itself, so the verdicts ask only for that of a single look.
    settings: { ...settings, boundary: "fixed" },
    retired: new Set(settings.retired.map((id) => requireConfig(id, ids, "--retired"))),
    guardrails: new LogGuardrails(log.data, settings, isWeighed ? arms : []),
    compared: [
      range(arms.length).sort(
        (a, b) =>
          Number(hasEstimate(arms[b])) - Number(hasEstimate(arms[a])) || estimate[b] - estimate[a],
      ),
    ],
    counts: {
      configs: arms.map(({ score, cost, latencyMs }) => {
        const examples = isThin(score) ? 0 : score.low.effective;
        return { examples, shown: examples, cost, latencyMs };
      }),
    },
    estimates: {
      estimate,
      margin,
      scale: scaleOf(scale, 1),
      uncertainty: { model: covariance, reported: covariance, guarded: covariance },
      bound: (a, b, z) => limitOn(arms[a].score, arms[b].score, z),
    },
  };

  const decision = decideVerdicts(grounds, fault !== undefined);
  const rivals = [...decision.verdicts.keys()].filter(
    (config) => !grounds.guardrails.rulingOut(ids[config]),
  );
  const leader = decision.leaders.find((config) => !fault && hasEstimate(arms[config]));
  const found =
    fault ?? (decision.deploy === null ? obstacleTo(leader, rivals, arms, margin) : undefined);
  const obstacle = found && causeOf(found, arms);
  const chosen = obstacle ? undefined : (decision.deploy ?? leader);
  const analysis = {
    ...{ log, earlier, isWeighed, settings, weighing, arms, grounds, decision, leader, obstacle },
    bet: chosen === undefined ? undefined : betOn(chosen, rivals, arms, grounds),
    switching: switchOn(
      grounds,
      { ...decision, isWithheld: fault !== undefined },
      (from, to, z) => isShownCheaper(arms[to], arms[from], decision.prefer, z, weighing),
      chosen,
    ),
  };
  const z = twoSidedZ(settings.confidence);
  return { ...analysis, policy: judgePolicy(analysis, fault ? [] : rivals, z) };
}

export function hasEstimate({ isPartial, score }: Arm): boolean {
  return !isPartial && !isThin(score);
}

/** Probabilities that were rounded make a config seem to have had too many requests, or too few. */
export function causeOf(obstacle: Obstacle, arms: readonly Arm[]): Obstacle {
  const isMiscount = obstacle.about === "miscounted" || obstacle.about === "overlap";
  return isMiscount && arms[obstacle.config].isRounded
    ? { ...obstacle, about: "rounded" }
    : obstacle;
}

/** What makes every comparison unsound. */
export function faultIn(
  log: Log,
  settings: AnalysisSettings,
  arms: readonly Arm[],
): Obstacle | undefined {
  if (!log.hasChances) return { about: "chances" };
  if (arms.length < 2) return { about: "one-config" };
  const fallback = loggedFallback(log);
  if (fallback !== undefined) return { about: "fallback", config: fallback };
  const config = arms.findIndex(({ excess }) => excess !== undefined);
  if (config >= 0) return { about: arms[config].isUsedMore ? "usage" : "miscounted", config };
  return lacksDirection(log.data, settings) ? { about: "direction" } : undefined;
}

/** The share of the margin by which a change in the split may move a config's score. */
const HARMLESS = 0.25;

/** A change in how the requests were served that the log does not own to. */
export function changeIn({ log, outcomes }: Weighing, margin: number): Obstacle | undefined {
  const ofSplit = changeOfSplit(log, outcomes.scores, HARMLESS * margin);
  if (ofSplit !== undefined) return { about: "split", request: ofSplit };
  const request = unnamedChange(log);
  return request === undefined ? undefined : { about: "changed", request };
}

/** The largest unknown that could put a rival more than the margin ahead of the leader, however long the log grew. */
export function obstacleTo(
  leader: number | undefined,
  rivals: readonly number[],
  arms: readonly Arm[],
  margin: number,
): Obstacle | undefined {
  const partial = rivals.find((config) => arms[config].isPartial);
  const thin = rivals.find((config) => isThin(arms[config].score));
  const lacking: Obstacle | undefined =
    partial !== undefined && (leader === undefined || isThin(arms[partial].score))
      ? { about: "overlap", config: partial }
      : thin === undefined
        ? undefined
        : { about: "thin", config: thin };
  if (lacking || leader === undefined) return lacking;
  const shownIn = ({ gaps }: Figure): Gap[] => gaps.filter(({ isShown }) => isShown);
  const edge = (config: number, side: number): number =>
    furthest(arms[config].score, side, shownIn(arms[config].score));
  const threats = rivals.filter(
    (rival) => rival !== leader && edge(rival, 1) - edge(leader, -1) > margin,
  );
  const unknowns = (threats.length > 0 ? [leader, ...threats] : []).flatMap((config) => {
    const { score } = arms[config];
    const errors = (score.high.mean - score.low.mean) / (score.range[1] - score.range[0]);
    return [...shownIn(score), { about: "errors", share: errors } as const].map(
      ({ about, share }) => ({ about, share, config }),
    );
  });
  return most(unknowns, ({ share }) => share);
}

function betOn(
  config: number,
  rivals: readonly number[],
  arms: readonly Arm[],
  grounds: Grounds,
): LiveAnalysis["bet"] {
  const worstLoss =
    lossBound(grounds.estimates.scale, strongestRival(grounds, config, rivals)) ?? 0;
  // The mean of the part of each rival's lead that is above 0. Their sum is at least the loss against the best.
  const losses = rivals.map((rival) => {
    const [theirs, ours] = [arms[rival].score.low, arms[config].score.low];
    const [lead, error] = [theirs.mean - ours.mean, Math.sqrt(cumulantsOf(theirs, ours).variance)];
    return lead * normalCdf(lead / error) + error * normalDensity(lead / error) || 0;
  });
  const expectedLoss = losses.reduce((sum, loss) => sum + loss, 0);
  return { config, worstLoss, expectedLoss: Math.min(worstLoss, expectedLoss) };
}

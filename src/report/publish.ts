import type { Analysis } from "../decide/analyse.ts";
import type { ConfigFacts } from "../decide/configs.ts";
import type { ConfigResult, Result } from "../decide/result.ts";
import { isDependence } from "../decide/settling.ts";
import {
  effectFields,
  ifByScore,
  ifByWins,
  predictionFields,
  qualityFields,
  scaleFields,
  unitsOf,
} from "./fields.ts";
import { publishSegments } from "./segments.ts";
import { adviceToSettle, publishDependence } from "./words/dependence.ts";
import { warningOf, whyWithheld } from "./words/findings.ts";
import { adviceFor } from "./words/next-step.ts";
import { reasonFor } from "./words/reasons.ts";
import { publishRequirement } from "./words/rules.ts";
import { summarise } from "./words/summary.ts";
import { TERM_WITHHELD, termClause } from "./words/terms.ts";

/** The result that users get: the facts of an analysis under their published names, with their sentences. */
export function publish(analysis: Analysis): Result {
  const { evidence, decision, configs, choice, step, factors, segments, wins } = analysis;
  const { fit, basis, check, change, drawbacks, frontier, measures, spread, agreement } = analysis;
  const { agreementChange, sweep, spend, losses, raters } = analysis;
  const units = unitsOf(evidence);
  const dependence = decision.findings.find(isDependence);
  const { risk, ...chosen } = choice;
  const { kind, amount, cost, command } = step;
  const terms = factors.terms.map((term) => ({
    ...term,
    effects: term.effects.map((effect) => effectFields(units, effect)),
  }));
  return {
    schemaVersion: 1,
    fit,
    configs: configs.map((config) => publishConfig(config, analysis)),
    terms: terms.map((term) => ({
      ...term,
      summary: decision.withheld ? TERM_WITHHELD : `${termClause(term, terms, units)}.`,
    })),
    factorial: factors.factorial && {
      ...factors.factorial,
      logLikelihood: ifByWins(units, factors.factorial.logLikelihood),
    },
    predictions: factors.predictions.map((prediction) => predictionFields(units, prediction)),
    decision: {
      ...summarise(analysis),
      withheld: decision.withheld ? whyWithheld(decision.withheld) : null,
      dependsOn: dependence ? publishDependence(dependence) : null,
      ...scaleFields(evidence),
      prefer: decision.prefer,
      boundary: evidence.settings.boundary,
      ...chosen,
      leaderRisk: wins.leaderRisk,
      leaderScoreRisk: ifByScore(units, risk),
      basis,
      check,
      ...(change && { change }),
      drawbacks,
      nextStep: {
        kind,
        proven: choice.deploy !== null,
        amount,
        cost,
        ...(step.because === "depends"
          ? adviceToSettle(step.dependence, step.isSweep)
          : { advice: adviceFor(step, analysis) }),
        command,
      },
    },
    frontier,
    measures,
    spread,
    headToHead: wins.headToHead,
    bias: wins.bias,
    agreement,
    ...(agreementChange && { agreementChange }),
    ...(raters && { raters }),
    ...(segments && { segments: publishSegments(segments, units) }),
    ...(sweep && { sweep, spend, losses }),
    warnings: analysis.warnings.map((found) =>
      found === decision.withheld ? { ...warningOf(found), effect: "withholds" } : warningOf(found),
    ),
  };
}

/** The order of these fields is that of the columns in the CSV report, which programs may rely on. */
function publishConfig(config: ConfigFacts, analysis: Analysis): ConfigResult {
  const { id, levels, index, quality, bounds, meetings, moreExamples, cost, latencyMs, ...facts } =
    config;
  const { unmeasuredRate, emptyRate, refusalRate, cutOffRate, checks, ...measured } = facts;
  const units = unitsOf(analysis.evidence);
  const { utility, se, lower, upper, scoreLeadLower, scoreLeadUpper, ...scores } = qualityFields(
    units,
    config,
    analysis.wins.utilities.get(index),
  );
  const rates = { unmeasuredRate, emptyRate, refusalRate, cutOffRate };
  const reason = reasonFor(config, analysis);
  return {
    id,
    levels,
    utility,
    se,
    lower,
    upper,
    ...measured,
    meanScore: units.own(measured.meanScore),
    reason,
    moreExamples,
    ...scores,
    ...rates,
    cost,
    latencyMs,
    scoreLeadLower,
    scoreLeadUpper,
    meetings,
    ...(checks.length > 0 && { requirements: checks.map(publishRequirement) }),
  };
}

import { isDependence, type Rerun } from "../decide/settling.ts";
import { gainFields, scaleFields, shrunkFields, unitsOf } from "../report/fields.ts";
import { publishSegments } from "../report/segments.ts";
import { publishUnsettled } from "../report/words/dependence.ts";
import { warningOf, whyWithheld } from "../report/words/findings.ts";
import { publishRequirement } from "../report/words/rules.ts";
import { summaryOf } from "../report/words/summary.ts";
import { POLICY_VERSION, type Route } from "./policy.ts";
import type { Routing } from "./result.ts";
import type { RouteFacts, RoutingFacts } from "./routing.ts";
import { routingSentences, stepAfter } from "./words.ts";

/**
 * Routing's facts under their published names, with their sentences and the policy.
 * @param out The file that the policy is written to, if there is one.
 */
export function publishRouting(facts: RoutingFacts, rerun: Rerun, out?: string): Routing {
  const { split, routed, goal, single, meanCost, saving, timeSaving, text } = facts;
  const units = unitsOf(split.evidence);
  const summary = summaryOf(routingSentences(facts));
  const dependence = facts.findings.find(isDependence);
  const { dependsOn, nextStep } = publishUnsettled(
    dependence,
    rerun,
    split.evidence.settings.adjust,
  );
  const isOfFailures = dependsOn?.about === "failures";
  const model = routed ? facts.model : undefined;
  const estimatesOf = ({ estimates }: RouteFacts): Route["estimates"] =>
    estimates.map(({ quality, se, ...rest }) => ({
      ...rest,
      ...shrunkFields(units, { quality, se }),
    }));
  return {
    schemaVersion: 1,
    ...summary,
    withheld: facts.withheld ? whyWithheld(facts.withheld) : null,
    dependsOn,
    nextStep: (dependsOn?.withholds && nextStep) || stepAfter(facts, rerun, out),
    routed,
    goal: typeof goal === "number" ? "budget" : goal,
    maxMeanCost: typeof goal === "number" ? goal : null,
    ...scaleFields(split.evidence),
    single,
    meanCost,
    ...gainFields(units, facts.gain),
    overSingle: facts.overSingle,
    change: facts.change,
    saving,
    timeSaving,
    mixing: facts.mixing,
    basis: {
      examples: facts.segments.list.reduce((sum, { examples }) => sum + examples, 0),
      isLog: split.logged !== undefined,
      score: units.by === "score" ? split.data.runs.scoreName : null,
    },
    curve: facts.curve.map((point) => ({ ...point, ...gainFields(units, point.gain) })),
    ...(text && { text }),
    unproven: facts.unproven.map(({ id, segment = null, check }) => ({
      id,
      segment,
      ...publishRequirement(check),
    })),
    segments: publishSegments(facts.segments, units),
    policy: {
      format: "bestworst-policy",
      version: model ? POLICY_VERSION : 1,
      summary: summary.summary,
      segment: [...split.by],
      configs: facts.configs,
      default: { ...facts.otherwise, estimates: estimatesOf(facts.otherwise) },
      routes: facts.routes.map((route) => ({ ...route, estimates: estimatesOf(route) })),
      ...(model && { text: model }),
    },
    // The report opens with all that there is to say of what its answer depends on.
    warnings: facts.findings.map((found) =>
      facts.withheld === dependence &&
      (found === dependence || (isOfFailures && found.code === "failed-runs"))
        ? { ...warningOf(found), effect: "withholds" }
        : warningOf(found),
    ),
  };
}

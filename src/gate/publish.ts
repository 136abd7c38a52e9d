import { listOf, plural } from "../core/words.ts";
import { isAboutDirection } from "../decide/settling.ts";
import { eachWay, publishUnsettled } from "../report/words/dependence.ts";
import { warningOf } from "../report/words/findings.ts";
import { publishRequirement } from "../report/words/rules.ts";
import { summaryOf } from "../report/words/summary.ts";
import { type BeforeAfter, shownInput } from "./before-after.ts";
import type { GateFacts } from "./gate.ts";
import { FIRST_EXAMPLES, type Invocation, nextStepOf } from "./next-step.ts";
import { nameInOptions } from "./other-metrics.ts";
import type { PairFacts } from "./pair.ts";
import type { GatePair, GateResult, LevelPair } from "./result.ts";
import { lossSentence, mustPassReason, pairSentences } from "./words.ts";
import {
  beforeAndAfter,
  type ExampleSource,
  type Worsening,
  worseOn,
  worseOnScore,
} from "./worse-examples.ts";

/** The pairs share so many examples with their outputs, which keeps a report to the size of a comment. */
const MOST_SHOWN = 24;

/**
 * The gate's facts under their published names, with their sentences.
 * @param judges Who made the picks, where that is known.
 */
export function publishGate(
  facts: GateFacts,
  invocation: Invocation,
  source: ExampleSource,
  judges: readonly string[] = [],
): Omit<GateResult, "passed"> {
  const { outcome } = facts;
  const { confidence, adjust } = facts.settings;
  const within = facts.twins?.map(({ lead, allExamples: examples, ...sides }): LevelPair => {
    const shown = lead.lower > 0 ? "better" : lead.upper < 0 ? "worse" : null;
    return { ...sides, ...lead, examples, shown };
  });
  const pairs = facts.pairs.map((pair) => publishPair(pair, facts, source));
  const place = pairs.findIndex((pair) => pair.outcome === outcome);
  const first = facts.pairs[place];
  const alike = pairs.filter((pair) => pair.outcome === outcome).length;
  const [headline, ...rest] = pairSentences(first, confidence);
  const { dependsOn, nextStep } = publishUnsettled(first.dependence, invocation, adjust);
  const showable = pairs[place].beforeAndAfter.filter(({ after }) => after).length;
  const listed = pairs.flatMap(({ improved, regressed, mustPass }) => [
    ...improved,
    ...regressed,
    ...mustPass.map(({ example }) => example),
  ]);
  const inputs = [...new Set(listed)].map((id) => [id, shownInput(source.inputOf(id))]);
  const { runs, outcome: judged } = first.data;
  return {
    schemaVersion: 1,
    outcome,
    ...summaryOf([
      headline,
      ...rest,
      ...(first.dependence ? eachWay(first.dependence) : []),
      pairs.length > 1 &&
        (alike === pairs.length
          ? `All ${alike} configs have this outcome.`
          : `${pairs.length} configs were compared, and ${alike} of them ${alike === 1 ? "has" : "have"} this outcome.`),
      within && aboutPairs(within, first),
    ]),
    confidence,
    by: first.difference.scale.units.by,
    better: first.difference.better,
    scoredBy: judged === "score" ? runs.scoreName : null,
    judges,
    dependsOn,
    nextStep: nextStep ?? nextStepOf(first, showable, invocation),
    pairs,
    ...(within && { within }),
    inputs: Object.fromEntries(inputs.filter(([, input]) => input !== "")),
    warnings: facts.findings.map(warningOf),
  };
}

/** What a level's answer is made of, and the pairs that go clearly against it. */
function aboutPairs(
  within: readonly LevelPair[],
  { lead, conclusion, dependence }: PairFacts,
): string {
  const contrary = within
    .filter(({ shown }) =>
      shown === "better" ? lead.estimate < 0 : shown && conclusion.because !== "worse",
    )
    .map(({ baseline, candidate, shown }) => `${candidate} is clearly ${shown} than ${baseline}`);
  const over = `That is over ${plural(within.length, "pair")} of configs that differ in nothing else.`;
  return contrary.length > 0 && within.length > 1 && !isAboutDirection(dependence)
    ? `${over} But ${listOf(contrary)}.`
    : over;
}

/** Where another metric decides the outcome, it is that one's examples that need reading. */
function worseningOf(pair: PairFacts): Worsening {
  const { conclusion, data, difference, mustPass, broken, dependence } = pair;
  if (conclusion.because === "loss" && conclusion.outcome === "regression") {
    const { loss } = conclusion;
    return worseOn(data, pair, loss, loss.candidate < loss.baseline ? "higher" : "lower");
  }
  if (conclusion.because === "rule" && conclusion.outcome === "regression") {
    const { measurement, rule } = conclusion.check;
    if (measurement.kind === "cost" || measurement.kind === "latencyMs")
      return { examples: [], sign: 1 };
    return worseOn(data, pair, measurement, rule.side > 0 ? "lower" : "higher");
  }
  const worse = worseOnScore(data, difference);
  const failed = mustPass.flatMap(({ outcome, example }) => (outcome === "fail" ? example : []));
  const rest = isAboutDirection(dependence) ? [] : worse.examples;
  return { ...worse, examples: [...new Set([...failed, ...broken, ...rest])] };
}

function examplesToShow(pair: PairFacts, facts: GateFacts, source: ExampleSource): BeforeAfter[] {
  const { twins, pairs } = facts;
  const failed = pair.mustPass.filter(({ outcome }) => outcome === "fail");
  const most = Math.max(FIRST_EXAMPLES, Math.floor(MOST_SHOWN / pairs.length));
  const worsening = worseningOf(pair);
  const first = { ...worsening, examples: worsening.examples.slice(0, most) };
  return beforeAndAfter(first, source, pair.data, pair, twins).map((shown) => {
    const check = failed.find(({ example }) => example === shown.example);
    return check ? { ...shown, summary: `It must pass. ${mustPassReason(check)}` } : shown;
  });
}

function publishPair(pair: PairFacts, facts: GateFacts, source: ExampleSource): GatePair {
  const { baseline, candidate, moreExamples, changes } = pair;
  const { method, examples, allExamples, clusters, byExample, means, margin, scale } =
    pair.difference;
  const { scoreRange: range, passFail } = scale.units;
  const { estimate: lead, lower, upper } = pair.lead;
  const { estimate: net, ...inWins } = pair.inWins;
  const listed = (sign: number): string[] =>
    isAboutDirection(pair.dependence)
      ? []
      : [...byExample].flatMap(([id, gain]) => (Math.sign(gain) === sign ? [id] : []));
  return {
    baseline,
    candidate,
    outcome: pair.conclusion.outcome,
    summary: summaryOf(pairSentences(pair, facts.settings.confidence)).summary,
    net,
    ...inWins,
    method,
    score:
      means && range
        ? { ...means, lead, lower, upper, margin, range, passFail: passFail === true }
        : null,
    examples,
    allExamples,
    clusters,
    moreExamples,
    improved: listed(1),
    regressed: listed(-1),
    broken: pair.broken,
    beforeAndAfter: examplesToShow(pair, facts, source),
    mustPass: pair.mustPass.map((check) => ({
      example: check.example,
      outcome: check.outcome,
      reason: mustPassReason(check),
    })),
    requirements: pair.rules.map(publishRequirement),
    changes,
    losses: pair.losses.map((loss) => ({
      name: nameInOptions(loss),
      isCertain: loss.because === "worse",
      reason: lossSentence(loss),
    })),
  };
}

// The answer, in one of three states: proven, a best bet, or no answer.

import { listOf, percent, plural } from "../../core/words.ts";
import type { Analysis } from "../../decide/analyse.ts";
import { idsOf } from "../../decide/evidence.ts";
import type { Recommended, Summary } from "../../decide/result.ts";
import { isDependence } from "../../decide/settling.ts";
import { unitsOf } from "../fields.ts";
import { formatsOf, leadInWords, winShare } from "../units.ts";
import { eachWay } from "./dependence.ts";
import { whyWithheld } from "./findings.ts";
import { formatMeasurement, measurementTitle } from "./measurements.ts";
import { checkSentences, conditionOf } from "./people.ts";
import { ruleClause } from "./rules.ts";
import { bargainSentences, provenSentence, rivalsSentence, switchSentences } from "./switching.ts";

/** A headline, and then the sentences that explain it. One that does not apply is false or empty. */
export type Sentences = readonly [headline: string, ...rest: (string | false | undefined)[]];

export function summaryOf([headline, ...rest]: Sentences): Summary {
  const explanation = rest.filter(Boolean).join(" ");
  return { summary: explanation ? `${headline} ${explanation}` : headline, headline, explanation };
}

export function summarise(analysis: Analysis): Summary {
  const { check, basis, sweep } = analysis;
  const whose = checkSentences(check, basis, sweep?.judgeModels ?? []);
  const [headline, ...rest] = conclusionOf(analysis);
  // A reader who is given only the headline must still hear of a drawback.
  const whole = [headline, ...drawbackSentences(analysis)].join(" ");
  return summaryOf([whole, ...rest, ...whose]);
}

function conclusionOf(analysis: Analysis): Sentences {
  const { data, settings, guardrails } = analysis.evidence;
  const { verdicts, withheld, leaders, findings } = analysis.decision;
  const { deploy, leader, recommend, testNext } = analysis.choice;
  if (data.configs.length === 1) return aboutLoneConfig(analysis);
  if (verdicts.size === 0)
    return settings.basis === "people"
      ? ["No answer yet: people have not compared any two configs."]
      : ["No answer yet: no two configs have been compared."];
  if (isDependence(withheld))
    return [`No answer yet: ${whyWithheld(withheld)}.`, ...eachWay(withheld)];
  if (withheld) return withoutProof(whyWithheld(withheld), analysis);
  if (leaders.length === 0) {
    const [{ id }] = analysis.configs.filter(({ verdict }) => verdict !== null);
    const check = guardrails.broken(id);
    return [
      `Deploy nothing: every config ${testNext.length > 0 ? "breaks, or seems to break," : "breaks"} a rule.`,
      check && `The best on quality, ${id}, ${ruleClause(check)}.`,
    ];
  }
  const { switching, change } = analysis;
  if (switching && change) {
    const advised = change.answer === "switch" ? change.to : deploy === change.from ? deploy : null;
    return [
      ...switchSentences(switching, change, analysis),
      ...(advised === null ? [] : ruleSentences(advised, analysis)),
    ];
  }
  if (leader === null)
    return withoutProof(
      `${listOf(idsOf(data, leaders), 4)} each lead a group of configs, and the groups were never compared with each other`,
      analysis,
    );
  if (deploy !== null)
    return [
      `Deploy ${deploy}${conditionOf(analysis, analysis.warnings)}. ${provenSentence(settings.confidence)}`,
      standingSentence(deploy, analysis),
      ...proofSentences(analysis),
      ...ruleSentences(deploy, analysis),
    ];
  if (!recommend) {
    const obstacle = findings.some(({ withhold }) => withhold)
      ? "a warning casts doubt on its results"
      : "it was never measured for one of your rules";
    return [`No answer yet: ${leader} is ahead, but ${obstacle}.`];
  }
  return [
    `The best bet is ${recommend.id}. This is not proven${analysis.step.kind === "ship" ? ", but the risk is probably small enough to stop testing" : ""}.`,
    standingSentence(recommend.id, analysis),
    riskSentence(recommend, analysis),
    ...ruleSentences(recommend.id, analysis),
    aboutGuard(analysis),
  ];
}

function aboutLoneConfig({ evidence }: Analysis): Sentences {
  const [{ runs, failed, meanScore }] = evidence.counts.configs;
  const units = unitsOf(evidence);
  const { name, average } = formatsOf(units);
  const mean = units.own(meanScore);
  const failures = failed > 0 ? `, of which ${failed} failed` : "";
  const figure = name === "Pass rate" ? "pass rate" : "mean score";
  const score = mean === null ? "" : `, and a ${figure} of ${average(mean)}`;
  return [
    `There is nothing to choose between, since ${evidence.data.configs[0].id} is the only config.`,
    `It has ${plural(runs, "run")}${failures}${score}.`,
  ];
}

/** The answer where something rules out a proof. There may still be a best bet. */
function withoutProof(why: string, analysis: Analysis): Sentences {
  const { recommend } = analysis.choice;
  if (!recommend) return [`No answer yet: ${why}.`];
  return [
    `The best bet is ${recommend.id}. This is not proven, because ${why}.`,
    riskSentence(recommend, analysis),
  ];
}

/** How a config does beside the best of the others. */
function standingSentence(
  id: string,
  { evidence, decision, configs }: Analysis,
): string | undefined {
  const chosen = configs.find((config) => config.id === id);
  const rival = configs.find(
    (config) =>
      config !== chosen &&
      decision.verdicts.has(config.index) &&
      !evidence.guardrails.broken(config.id),
  );
  if (!chosen || !rival) return undefined;
  const isLimited = configs.some((config) => evidence.guardrails.broken(config.id));
  const other = `the best of the others${isLimited ? " that may keep your rules" : ""}, ${rival.id}`;
  const units = unitsOf(evidence);
  if (units.by === "wins")
    return rival.lead
      ? `It wins about ${winShare(-rival.lead.estimate)} of its head-to-heads against ${other}.`
      : undefined;
  const { name, level } = formatsOf(units);
  const [ours, theirs] = [chosen, rival].map(({ index }) =>
    level(units.own(evidence.estimates.quality[index]) ?? 0),
  );
  return name === "Pass rate"
    ? `It passes ${ours} of the time, and ${other}, passes ${theirs}.`
    : `It scores ${ours}, and ${other}, scores ${theirs}.${units.better === "lower" ? " Lower is better." : ""}`;
}

/** What exactly a deploy verdict proves, and why it went to this config. */
function proofSentences(analysis: Analysis): (string | undefined)[] {
  const { evidence, decision, choice } = analysis;
  const { data, retired } = evidence;
  const { verdicts, leaderThreat, prefer } = decision;
  if (!leaderThreat) return ["It is the only config left in the running."];
  const isLimited = [...verdicts.values()].some(({ because }) => because === "rule-broken");
  const isPartial = verdicts.size + retired.size < data.configs.length;
  const which = isLimited ? " that may keep your rules" : isPartial ? " that was compared" : "";

  const verdict = verdicts.get(decision.deploy ?? -1);
  const trails = verdict?.because === "close" ? verdict.trails : undefined;
  const edge = { cost: "costs the least", latency: "is the fastest", quality: "comes first" }[
    prefer
  ];
  return [
    rivalsSentence(which, analysis),
    trails && `${data.configs[trails.rival].id} is slightly better.`,
    choice.reserve.length > 0
      ? `Of the configs that are proven good enough, ${choice.deploy} ${edge}.`
      : undefined,
    ...bargainSentences(analysis),
  ];
}

/** What taking the best bet may cost in quality. */
function riskSentence(
  { id, worstLoss }: Recommended,
  { evidence, configs }: Analysis,
): string | undefined {
  const { scale } = evidence.estimates;
  // A config can be clearly the best on quality, and still be held up by a rule.
  if (worstLoss <= 0) return undefined;
  if (worstLoss >= scale.widest)
    return "There is too little evidence to rule out that another config is much better.";
  const most =
    scale.units.by === "wins"
      ? `win up to ${winShare(worstLoss)} of its head-to-heads against ${id}`
      : `be up to ${leadInWords(scale.units, worstLoss)} better`;
  const shown = Math.max(...configs.map(({ lead }) => lead?.upper ?? 0));
  const why =
    worstLoss > 1.1 * shown
      ? " That goes beyond the table's intervals, since it allows for luck in all the rivals at once."
      : "";
  return `At worst, with ${percent(evidence.settings.confidence)} confidence, another config could really ${most}.${why}`;
}

function drawbackSentences({ drawbacks }: Analysis): string[] {
  if (drawbacks.length === 0) return [];
  const each = drawbacks.map((drawback) => {
    const [ours, theirs] = [drawback.value, drawback.rivalValue].map((value) =>
      formatMeasurement(drawback, value),
    );
    return `${measurementTitle(drawback)} (${ours}, against ${theirs} for ${drawback.rival})`;
  });
  return [`But ${drawbacks[0].id} is clearly worse on ${listOf(each, 3)}.`];
}

/** How the rules bear on the config that is advised, and on the best one that they rule out. */
function ruleSentences(id: string, { evidence, decision, configs, drawbacks }: Analysis): string[] {
  const { guardrails } = evidence;
  const unsettled = guardrails
    .of(id, decision.contenders)
    .filter(({ status, isNever }) => status !== "met" || isNever)
    .map((check) => `${id} ${ruleClause(check)}.`);
  const ahead = configs.slice(
    0,
    configs.findIndex((config) => config.id === id),
  );
  const barred = ahead.flatMap((config) => {
    const check = config.verdict && guardrails.broken(config.id);
    return check
      ? [`${config.id} does at least as well on quality, but ${ruleClause(check)}.`]
      : [];
  });
  const advice =
    drawbacks.length > 0 ? ["If another metric matters too, set a rule on it with --require."] : [];
  return [...unsettled, ...barred.slice(0, 1), ...advice];
}

function aboutGuard({ configs, decision, choice: { leader, risk } }: Analysis): string | undefined {
  const config = configs.find(({ id }) => id === leader);
  const verdict = config && decision.verdicts.get(config.index);
  return config && risk !== null && verdict?.because === "open" && verdict.onlyGuarded
    ? guardSentence(config.examples, config.moreExamples, risk)
    : undefined;
}

/** Says that only the chance of a rare failure stands in the way, and what would settle it. */
export function guardSentence(examples: number, more: number | null, risk: number): string {
  const step = 10 ** (Math.floor(Math.log10(risk)) - 1);
  const margin = Number(((Math.floor(risk / step) + 1) * step).toPrecision(2));
  const accept = `accepting a wider gap with --score-margin ${margin}`;
  const cure =
    more === null
      ? `It would take ${accept}`
      : `It would take about ${plural(more, "more example")}, or ${accept}`;
  return `All that is left open is a rare failure, which ${plural(examples, "example is", "examples are")} too few to rule out. ${cure}.`;
}

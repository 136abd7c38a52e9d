// What routing found, in sentences: proven, a best bet, or no answer. And the one thing to do next.

import { duration, listOf, money, percent, plural, quote } from "../core/words.ts";
import { boundOn } from "../decide/evidence.ts";
import { netPreference } from "../decide/margin.ts";
import type { Interval } from "../decide/result.ts";
import { isDependence, type Rerun } from "../decide/settling.ts";
import { unitsOf } from "../report/fields.ts";
import { leadAgainst } from "../report/live/words.ts";
import { formatsOf, leadInWords } from "../report/units.ts";
import { eachWay } from "../report/words/dependence.ts";
import { segmentName, whyWithheld } from "../report/words/findings.ts";
import { ruleClause } from "../report/words/rules.ts";
import type { Sentences } from "../report/words/summary.ts";
import { provenSentence } from "../report/words/switching.ts";
import { twoSidedZ } from "../stats/distributions.ts";
import { allowedLoss } from "./problem.ts";
import type { Routing } from "./result.ts";
import type { RoutingFacts } from "./routing.ts";

/** Dollars, with more digits where the usual ones would round. */
export function exactly(dollars: number): string {
  return Number(money(dollars).slice(1)) === dollars ? money(dollars) : `$${dollars}`;
}

/** How often a config with this lead in utility wins a head-to-head. */
export function winsAt(lead: number): number {
  return (1 + netPreference(lead)) / 2;
}

export function routingSentences(facts: RoutingFacts): Sentences {
  return [
    ...conclusionOf(facts),
    aboutChange(facts),
    aboutBudget(facts),
    aboutUnproven(facts),
    aboutPassedOver(facts),
  ];
}

function conclusionOf(facts: RoutingFacts): Sentences {
  const { split, routed, goal, single, gain, overSingle, textField, withheld } = facts;
  const { settings, estimates } = split.evidence;
  const fields = listOf([...(textField === undefined ? [] : [textField]), ...split.by]);
  const forced = `no one config ${split.logged ? "is known to suit" : "can serve"} every segment and keep your rules`;
  const meanwhile = routed
    ? `If you write a policy before that is settled, it routes by ${fields}, since ${forced}.`
    : `Do not serve a policy yet, since until this is settled it would send everything to ${single.id}.`;
  if (withheld)
    return [
      `No answer yet: ${whyWithheld(withheld)}.`,
      ...(isDependence(withheld) ? eachWay(withheld) : []),
      meanwhile,
    ];
  if (facts.isForced)
    return [`The best bet is to route by ${fields}, since ${forced}. This is not proven.`];
  if (!gain || !overSingle)
    return [`No answer yet: there are only ${facts.fewRequests} different requests.`, meanwhile];

  const isOverMix = facts.mixing.length > 1 || (textField !== undefined && goal === "latency");
  const mix = `choosing configs at random for the same ${goal === "latency" ? "latency" : "cost"}`;
  const alone = `using ${single.id} for everything`;
  const overMix = isOverMix && gain.estimate !== overSingle.estimate && leadOf(gain, mix, facts);
  const overAlone = leadOf(overSingle, alone, facts);
  const atRandom = randomSplit(facts);
  if (!routed)
    return [
      `The best bet is to ${atRandom?.advice ?? `use ${single.id} for everything`}. Routing by ${fields} is not shown to help.`,
      atRandom?.worth,
      gain.estimate !== 0 && `As for routing by ${fields}, it ${overMix || overAlone}.`,
      gain.estimate > 0 && "That lead could be luck, so we advise the simpler choice.",
    ];
  const proven = provenSentence(settings.confidence);
  const margin = leadInWords(estimates.scale.units, estimates.margin);
  const isThrifty = goal === "cost" || goal === "latency";
  return isThrifty && !(overSingle.lower > 0)
    ? [
        `Route by ${fields}: it is ${goal === "cost" ? "cheaper" : "faster"} than ${single.id}, and worse by no more than ${margin}. ${proven}`,
        `Routing ${overAlone}.`,
        aboutScores(facts),
        aboutPrices(facts),
      ]
    : [
        `Route by ${fields}: it beats ${overMix ? mix : alone}. ${proven}`,
        `Routing ${overMix || overAlone}.`,
        overMix && `It ${overAlone}.`,
        aboutScores(facts),
        aboutPrices(facts),
      ];
}

/** Words that can follow "Routing". */
function leadOf(lead: Interval, rival: string, { split }: RoutingFacts): string {
  const { units } = split.evidence.estimates.scale;
  if (units.by === "score") return `scores ${leadAgainst(units, lead, rival)}`;
  const [wins, least, most] = [lead.estimate, lead.lower, lead.upper].map(winsAt).map(percent);
  return `wins about ${wins} of its head-to-heads against ${rival}. The true figure is probably from ${least} to ${most}`;
}

function aboutScores({ split, single, otherwise, overSingle }: RoutingFacts): string | false {
  const units = unitsOf(split.evidence);
  const alone = otherwise.estimates.find(({ id }) => id === single.id)?.quality;
  if (units.by !== "score" || typeof alone !== "number" || !overSingle) return false;
  const level = (quality: number): string => formatsOf(units).level(units.own(quality) ?? 0);
  return `That is about ${level(alone + overSingle.estimate)} with routing, and ${level(alone)} with ${single.id} alone.`;
}

function aboutChange({ change, split, goal }: RoutingFacts): string | false {
  if (!change) return false;
  if (change.because === "same")
    return "You are serving this policy already, so nothing needs to change.";
  const lead = `The new policy scores ${leadAgainst(split.evidence.estimates.scale.units, change.lead, "what you are serving now")}.`;
  if (change.because === "cheaper")
    return `${lead} It is proven to be ${goal === "cost" ? "cheaper" : "faster"} than that.`;
  return change.because === "not-allowed"
    ? `${lead} What you are serving cannot stay, since it breaks a rule, is over the budget or uses a retired config.`
    : lead;
}

function aboutPrices({ meanCost, single, timeSaving }: RoutingFacts): string | false {
  const sentences = [
    meanCost !== null &&
      single.meanCost !== null &&
      `It costs ${money(meanCost)} a request, and ${single.id} costs ${money(single.meanCost)}.`,
    timeSaving && timeSaving.lower > 0 && `It saves ${duration(timeSaving.estimate)} a request.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** Where routing does not help, the rest of a budget may still buy a share of a better config. */
function randomSplit({
  split,
  goal,
  routed,
  mixing,
  single,
  gain,
}: RoutingFacts): { advice: string; worth: string } | undefined {
  if (typeof goal !== "number" || routed || !gain) return undefined;
  const [cheap, dear] = [single.meanCost ?? 0, mixing.find(({ meanCost }) => meanCost > goal)];
  const share = dear ? Math.floor((100 * (goal - cheap)) / (dear.meanCost - cheap)) / 100 : 0;
  if (!dear || share <= 0) return undefined;
  const { evidence, data } = split;
  const [a, b] = [dear, single].map(({ id }) => data.configs.findIndex((one) => one.id === id));
  const z = twoSidedZ(evidence.settings.confidence);
  const [lower, estimate, upper] = [-z, 0, z].map(
    (at) => share * evidence.estimates.scale.unit * boundOn(evidence, a, b, at).value,
  );
  const { units } = evidence.estimates.scale;
  const isKnown = units.by === "score" && !split.logged && Number.isFinite(lower - upper);
  const lead = isKnown
    ? ` It scores ${leadAgainst(units, { estimate, lower, upper }, `${single.id} alone`)}.`
    : "";
  return {
    advice: `send a random ${percent(share)} of the requests to ${dear.id}, and the rest to ${single.id}`,
    worth: `The random split costs ${money(cheap + share * (dear.meanCost - cheap))} a request, against ${money(cheap)} for ${single.id} alone.${lead}`,
  };
}

function aboutBudget({ goal, routed, otherwise }: RoutingFacts): string | false {
  if (typeof goal !== "number") return false;
  const [best] = otherwise.estimates;
  const tooDear =
    best.meanCost !== null && best.meanCost > goal
      ? ` The best single config is ${best.id}, but at ${money(best.meanCost)} it is too dear to serve every request.`
      : "";
  return routed
    ? `Routing stays within the budget of ${exactly(goal)}.${tooDear}`
    : `The budget is ${exactly(goal)} a request.${tooDear}`;
}

function aboutUnproven({ unproven }: RoutingFacts): string | false {
  if (unproven.length === 0) return false;
  const [{ id, segment, check }, ...others] = unproven;
  const where = segment ? `for ${quote(segmentName(segment))}, ` : "";
  const more =
    others.length > 0 ? ` The same goes for ${plural(others.length, "more check")} of a rule.` : "";
  return `Take care: ${where}${id} ${ruleClause(check)}.${more}`;
}

function aboutPassedOver({ passedOver }: RoutingFacts): string | false {
  return (
    passedOver !== undefined &&
    `${passedOver.id} does better, but is left out, because it ${ruleClause(passedOver.check)}.`
  );
}

/** @param out The file that the policy is written to, if there is one. */
export function stepAfter(
  facts: RoutingFacts,
  { again }: Rerun,
  out?: string,
): Routing["nextStep"] {
  const { routed, gain, single } = facts;
  if (!gain && !routed)
    return {
      advice: "Add examples, mend what any warning names, and run this again.",
      command: again(),
    };
  const alternative = otherWay(facts);
  const step = (advice: string, command = ""): Routing["nextStep"] => ({
    advice,
    command,
    ...(alternative && { alternative }),
  });
  if (facts.change?.because === "same") return step("Keep what you are serving, and keep logging.");
  const atRandom = randomSplit(facts);
  if (atRandom)
    return step(
      `In your own code, ${atRandom.advice}. Do not use --out for this, since the policy that it writes cannot split at random, and would send everything to ${single.id}.`,
    );
  if (out !== undefined)
    return step(
      `Serve ${out} with createRouter(policy, { holdout: 0.05 }), and log each choice's record. The holdout sends 1 request in 20 to a config drawn at random, so that the log can show whether the policy helps in production.`,
    );
  return routed
    ? step("Write the policy to a file.", again({ out: "routing-policy.json" }))
    : step(`Use ${single.id} for every request.`);
}

function otherWay({ split, routed, gain, overSingle }: RoutingFacts): string | undefined {
  const { evidence, logged } = split;
  const margin = evidence.estimates.scale.units.by === "score" ? "--score-margin" : "--margin";
  if (routed && overSingle && overSingle.estimate < 0)
    return `If routing gives up more quality than you like, pass a smaller ${margin}.`;
  if (!routed && gain && gain.upper > allowedLoss(evidence))
    return `${logged ? "A longer log" : "More examples"} could still show a gain from routing.`;
  return undefined;
}

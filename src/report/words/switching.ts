import { duration, listOf, money, percent, plural } from "../../core/words.ts";
import type { Analysis } from "../../decide/analyse.ts";
import type { ConfigChange } from "../../decide/result.ts";
import type { Switch } from "../../decide/switching.ts";
import { unitsOf } from "../fields.ts";
import { formatsOf, leadInWords, winShare } from "../units.ts";
import { formatMeasurement, measurementTitle } from "./measurements.ts";
import { ruleClause } from "./rules.ts";

/** A saving that is smaller is not worth a reader's attention. */
export const NOTABLE_SAVING = 0.1;

const WHY_NOT_YET =
  "That looks like a clear lead, but a proof needs more. It has to allow for all the rivals at once, and a config that costs more has to be well ahead.";

export function provenSentence(confidence: number): string {
  return `This is proven, with ${percent(confidence)} confidence.`;
}

/** What a deploy verdict proves. `which` narrows down the other configs, and may be empty. */
function tieSentence(which: string, margin: string): string {
  return `If any other config${which} is better, it is by no more than ${margin}, which counts as a tie.`;
}

/** What is proven of the config that is deployed, beside all the others. */
export function rivalsSentence(which: string, { evidence, decision, choice }: Analysis): string {
  const { scale, margin } = evidence.estimates;
  const isBest = choice.deploy === choice.leader && (decision.leaderThreat?.atMost.value ?? 0) < 0;
  return isBest
    ? `${choice.deploy} is better than every other config${which}.`
    : tieSentence(which, leadInWords(scale.units, margin));
}

/** The likeliest undecided config that would save money, and what it would take to settle it. */
export function bargainSentences({ choice: { cheaper }, configs }: Analysis): string[] {
  const bargain = cheaper.find(({ saving }) => saving >= NOTABLE_SAVING) ?? cheaper.at(0);
  if (!bargain) return [];
  const more = configs.find(({ id }) => id === bargain.id)?.moreExamples;
  const examples = more ? `about ${plural(more, "more example")}` : "more examples";
  return [
    `${bargain.id} is ${percent(bargain.saving)} cheaper, but it is not yet proven to be close enough in quality. If that saving matters, you can try to settle it later, with ${examples}.`,
  ];
}

/** The answer to "should we switch?", and then what it rests on. */
export function switchSentences(
  switching: Switch,
  change: ConfigChange,
  analysis: Analysis,
): [string, ...string[]] {
  const { from, to } = change;
  const { evidence, choice, decision } = analysis;
  const proven = provenSentence(evidence.settings.confidence);
  const margin = leadInWords(evidence.estimates.scale.units, evidence.estimates.margin);
  const saving = decision.prefer === "latency" ? "faster" : "cheaper";
  if (switching.answer === "switch") {
    const broken = evidence.guardrails.rulingOut(from);
    const why = {
      better: `${to} is better.`,
      cheaper: `${to} is ${saving}, and ${from} does not beat it by more than ${margin}.`,
      "breaks-rule": `${to} keeps your rules, and ${from} ${broken && ruleClause(broken)}.`,
    }[switching.because];
    const bet = choice.recommend?.id ?? to;
    const rest =
      choice.deploy === to
        ? rivalsSentence("", analysis)
        : `A third config${bet === to ? "" : `, such as ${bet},`} may turn out to be better still.`;
    return [
      `Switch from ${from} to ${to}. ${proven}`,
      why,
      ...differences(switching, change, analysis),
      rest,
    ];
  }
  if (switching.answer === "stay") {
    const which = evidence.guardrails.rules.length > 0 ? " that may keep your rules" : "";
    return [
      `Stay with ${from}. ${proven}`,
      to === null ? "No other config is left in the running." : rivalsSentence(which, analysis),
      ...bargainSentences(analysis),
    ];
  }
  const unmet = [from, to].flatMap((id) => {
    const check = id === null ? undefined : evidence.guardrails.unmet(id, decision.contenders);
    return check && (id === to || check.status === "broken") ? [`${id} ${ruleClause(check)}.`] : [];
  });
  const looksClear = unmet.length === 0 && (change.quality?.lower ?? 0) > 0;
  const safe =
    choice.deploy === null
      ? []
      : [`${choice.deploy} is proven to be a safe choice, but not yet to be worth a switch.`];
  return [
    `No answer yet: it is too early to say whether to switch from ${from}.`,
    ...(to === null ? [] : [`The strongest challenger is ${to}.`]),
    ...differences(switching, change, analysis),
    ...unmet,
    ...(looksClear ? [WHY_NOT_YET] : []),
    ...safe,
  ];
}

/** What the challenger would gain and lose. */
function differences(
  switching: Switch,
  { from, quality, cost, latency, changes }: ConfigChange,
  { evidence }: Analysis,
): string[] {
  if (switching.to === null || !quality) return [];
  const units = unitsOf(evidence);
  const { name, level } = formatsOf(units);
  const [before, after] = [switching.from, switching.to].map((config) =>
    level(units.own(evidence.estimates.quality[config]) ?? 0),
  );

  const gain = (lead: number): string =>
    `${leadInWords(units, Math.abs(lead))} ${lead < 0 ? "worse" : "better"}`;
  const spread =
    quality.lower > 0
      ? `gain is between ${leadInWords(units, quality.lower)} and ${leadInWords(units, quality.upper)}`
      : `change is between ${gain(quality.lower)} and ${gain(quality.upper)}`;
  const main =
    units.by === "wins"
      ? `It wins about ${winShare(quality.estimate)} of its head-to-heads against ${from}, and the true figure is between ${winShare(quality.lower)} and ${winShare(quality.upper)}.`
      : `The ${name.toLowerCase()} would go from ${before} to ${after}, and the true ${spread}.`;
  const moved = (title: string, sides: ConfigChange["cost"], format: (value: number) => string) =>
    sides && format(sides.from) !== format(sides.to)
      ? [`${title} from ${format(sides.from)} to ${format(sides.to)}`]
      : [];
  const others = [
    ...moved("the cost of a run", cost, money),
    ...moved("the median latency", latency, duration),
    ...changes.flatMap((change) =>
      change.shown && (change.kind === "metric" || change.kind === "errorRate")
        ? `${measurementTitle(change)} from ${formatMeasurement(change, change.baseline)} to ${formatMeasurement(change, change.candidate)}`
        : [],
    ),
  ];
  return [
    main,
    ...(others.length > 0
      ? [`Comparing like with like, a switch would also take ${listOf(others, 8)}.`]
      : []),
  ];
}

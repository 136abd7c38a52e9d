// The gate's answer for one pair, in sentences.

import { listOf, percent, plural, quote } from "../core/words.ts";
import type { Change } from "../decide/measurements.ts";
import type { Interval } from "../decide/result.ts";
import { formatsOf, leadInWords, winShare } from "../report/units.ts";
import { whyWithheld } from "../report/words/findings.ts";
import { formatMeasurement, measurementTitle } from "../report/words/measurements.ts";
import { ruleClause } from "../report/words/rules.ts";
import type { Sentences } from "../report/words/summary.ts";
import { provenSentence } from "../report/words/switching.ts";
import type { Difference, Sides } from "./difference.ts";
import type { MustPassCheck } from "./must-pass.ts";
import type { Loss } from "./other-metrics.ts";
import type { PairFacts } from "./pair.ts";

const OPENINGS = {
  pass: "Pass",
  regression: "Regression",
  unfinished: "No answer yet",
  undecided: "No answer yet",
};

/** Whatever decides the outcome, nothing else that is wrong goes unsaid. */
export function pairSentences(pair: PairFacts, confidence: number): Sentences {
  const { baseline, candidate, conclusion, difference, lead, losses, broken } = pair;
  const { outcome, because } = conclusion;
  const isProven =
    ["worse", "better", "close"].includes(because) ||
    (because === "loss" && outcome === "regression");
  const headline = [
    `${OPENINGS[outcome]}: ${reasonFor(pair)}.`,
    isProven && provenSentence(confidence),
    pair.isWorse && because !== "worse" && `It is also worse than ${baseline} overall.`,
  ];
  if (because === "withheld") return [headline.filter(Boolean).join(" ")];
  const named = because === "rule" ? conclusion.check.rule.text : undefined;
  const prices = pair.changes.filter(
    ({ kind, shown }) => shown === "worse" && (kind === "cost" || kind === "latencyMs"),
  );
  return [
    headline.filter(Boolean).join(" "),
    ...losses.map(lossSentence),
    ...pair.rules
      .filter(({ status, rule }) => status === "broken" && rule.text !== named)
      .map((check) => `${candidate} also ${ruleClause(check)}.`),
    ...(pair.isFit ? standingSentences(difference, lead, pair, pair.data.runs.scoreName) : []),
    conclusion.because === "open" && whyOpen(pair, conclusion.onlyGuarded),
    ...prices.map(changeSentence),
    prices.length > 0 &&
      outcome === "pass" &&
      "This did not count towards the pass, since you have set no rule on it.",
    broken.length > 0 &&
      `${outcome === "regression" ? "Their" : "Whatever holds on average, their"} repeated runs show that ${plural(broken.length, "example")} broke: ${listOf(broken)}.`,
  ];
}

function reasonFor({ baseline, candidate, conclusion, difference }: PairFacts): string {
  const { scale, margin } = difference;
  switch (conclusion.because) {
    case "must-pass": {
      const { examples, outcome } = conclusion;
      const did = outcome === "regression" ? "fails" : "could not be checked on";
      return `${candidate} ${did} ${plural(examples.length, "example")} that it must pass (${listOf(examples)})`;
    }
    case "withheld":
      return whyWithheld(conclusion.finding);
    case "rule":
      return `${conclusion.id} ${ruleClause(conclusion.check)}`;
    case "loss": {
      const { kind, name } = conclusion.loss;
      const is = conclusion.outcome === "regression" ? "is" : "may be";
      return `${candidate} ${is} worse than ${baseline} on ${kind === "metric" ? quote(name) : "errors"}`;
    }
    case "worse":
    case "better":
      return `${candidate} is ${conclusion.because} than ${baseline}`;
    case "close":
      return scale.units.by === "wins"
        ? `${candidate} is about as good as ${baseline}, and wins at least ${winShare(-margin)} of their head-to-heads`
        : `${candidate} is as good as ${baseline}, to within ${leadInWords(scale.units, margin)}`;
    case "open":
      return `there are too few examples to tell whether ${candidate} is as good as ${baseline}`;
  }
}

function whyOpen({ difference: { scale, margin }, lead }: PairFacts, onlyGuarded: boolean): string {
  const needed =
    scale.units.by === "wins"
      ? `win at least ${winShare(-margin)}`
      : `be no more than ${leadInWords(scale.units, margin)} worse`;
  const rare = onlyGuarded
    ? " It falls short of that only because a rare failure might not show up in this many examples."
    : "";
  const many =
    lead.upper < 0 ? " With several things tested at once, it is not proven worse either." : "";
  return `To pass, it must be proven to ${needed}.${rare}${many}`;
}

/** Each side's figure, and how far the real difference may be from that. */
export function standingSentences(
  { scale: { units }, means, better }: Difference,
  { estimate, lower, upper }: Interval,
  { baseline, candidate }: Sides,
  score: string,
): string[] {
  if (units.by === "wins" || !means)
    return [
      `It wins ${winShare(estimate)} of its head-to-heads against ${baseline}, with a tie as half a win.`,
      `Allowing for luck, that is between ${winShare(lower)} and ${winShare(upper)}.`,
    ];
  const { name, level } = formatsOf({ ...units, better });
  const [old, now] = [level(means.baseline), level(means.candidate)];
  const [near, far] = (estimate < 0 ? [upper, lower] : [lower, upper]).map((end) => ({
    size: leadInWords(units, Math.abs(end)),
    way: end < 0 ? "worse" : "better",
  }));
  const from = near.way === far.way ? near.size : `${near.size} ${near.way}`;
  return [
    `The ${name === "Pass rate" ? "pass rate on" : "mean of"} ${quote(score)} is ${now} for ${candidate}, and ${old} for ${baseline}.${better === "lower" ? " Lower is better." : ""}`,
    `Allowing for luck, ${candidate} is between ${from} and ${far.size} ${far.way} on ${quote(score)}.`,
  ];
}

export function changeSentence(change: Change): string {
  const { baseline, candidate, kind, name } = change;
  const subjects: Partial<Record<typeof kind, string>> = {
    metric: `metric ${quote(name)}`,
    errorRate: "share of runs that fail",
    cost: "cost per run",
  };
  const [from, to] = [baseline, candidate].map((level) => formatMeasurement(change, level));
  return `The ${subjects[kind] ?? measurementTitle(change)} ${candidate < baseline ? "fell" : "rose"} from ${from} to ${to}.`;
}

export function lossSentence(loss: Loss): string {
  return loss.because === "blank"
    ? `The share of runs with no value of ${quote(loss.name)} rose from ${percent(loss.baseline)} to ${percent(loss.candidate)}.`
    : changeSentence(loss);
}

export function mustPassReason(check: MustPassCheck): string {
  const shown = (score: number): number => Number(score.toPrecision(3));
  switch (check.because) {
    case "not-run":
      return "The candidate has no run on it as it now is.";
    case "not-judged":
      return "It has no score, and the judge gave no order of the two. Add a metric, or run the baseline on it.";
    case "not-scored":
      return `The candidate has no ${quote(check.metric)} on it.`;
    case "unexplained":
      return "A run on it failed, or got no score, for a reason that may not be its config's fault.";
    case "no-direction":
      return `Nothing says whether a higher or a lower ${quote(check.metric)} is better.`;
    case "run-failed":
      return "The candidate's run failed.";
    case "lost":
      return "The judge preferred the baseline.";
    case "did-not-lose":
      return "The judge did not prefer the baseline.";
    case "worsened":
      return `Its ${quote(check.metric)} ${check.score < check.before ? "fell" : "rose"} from ${shown(check.before)} to ${shown(check.score)}.`;
    case "scored":
      return `Its ${quote(check.metric)} is ${shown(check.score)}.`;
  }
}

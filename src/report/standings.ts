// The table of configs that every form of the main report opens with, and the words that explain it.

import { duration, formatCount, listOf, money, percent, plural } from "../core/words.ts";
import type { ConfigResult, Result } from "../decide/result.ts";
import { faultRates, reliability, reliabilitySentences } from "./columns.ts";
import { type Column, column, numbers } from "./document.ts";
import { formatsOf, leadWithInterval, mainFigureOf } from "./units.ts";
import { measurementTitle } from "./words/measurements.ts";

/** A name that is longer is left out of a column's title, since the note under the table has it. */
const NAME_IN_TITLE = 24;

/** What some of the words in the verdict column mean. The others explain themselves. */
const MEANINGS: Readonly<Record<string, string>> = {
  prune: "proven worse than another config",
  "good enough": "proven to tie with the best",
  "test next": "not settled yet",
  fallback: "worse, but kept in case the best bet breaks a rule",
};

/** A config's verdict as a report shows it. It never contradicts the answer at the top, or the next step. */
export function statusOf(
  { id, verdict, lead }: ConfigResult,
  { decision, configs }: Result,
): string {
  const { change, recommend, nextStep, withheld } = decision;
  if (change?.answer === "switch" && id === change.to) return "switch to it";
  if (verdict === "deploy" && change) return change.answer === "stay" ? "keep" : "good enough";
  if (verdict === "reserve") return "good enough";
  if (verdict !== "test-next") return verdict ?? "-";
  if (id === recommend?.id && (!change || withheld)) return "best bet";
  const bet = configs.find((config) => config.id === recommend?.id);
  if (bet && !withheld && worstOfRules(bet) !== "met" && (lead?.upper ?? 0) < 0) return "fallback";
  return nextStep.kind === "ship" || nextStep.kind === "fix" ? "undecided" : "test next";
}

/** Each config's name, verdict and quality. */
export function standingColumns(result: Result, configs: readonly ConfigResult[]): Column[] {
  const { decision } = result;
  const { name, of, level, reference = "" } = mainFigureOf(result);
  const isByScore = decision.by === "score";
  const rival = reference.length > NAME_IN_TITLE ? "the choice" : reference;
  const leads = configs.map(({ id, lead }) => {
    if (id === reference) return "";
    return lead ? leadWithInterval(decision, lead) : "-";
  });
  return [
    column("Config", configs, ({ id }) => (id === decision.change?.from ? `${id} (current)` : id)),
    column("Verdict", configs, (config) => statusOf(config, result)),
    ...(isByScore ? numbers(name, configs, (config) => of(config)?.mid, level) : []),
    ...(hasLeads(result)
      ? [{ title: `${isByScore ? "Against" : "Wins against"} ${rival}`, cells: leads }]
      : []),
  ];
}

export function hasLeads(result: Result): boolean {
  const { reference } = mainFigureOf(result);
  return result.configs.some(({ id, lead }) => lead && id !== reference);
}

export function worstOfRules({ requirements = [] }: Pick<ConfigResult, "requirements">): string {
  const statuses = new Set(requirements.map(({ status }) => status));
  return statuses.has("broken") ? "broken" : statuses.has("unproven") ? "unproven" : "met";
}

/** What else is known of each config, with the most needed first. A figure that no config has gets no column. */
export function costAndRuleColumns(result: Result, configs: readonly ConfigResult[]): Column[] {
  const slowest = result.measures.find(({ kind }) => kind === "latencyMs");
  const slowestOf = new Map(slowest?.configs.map(({ id, estimate }) => [id, estimate]));

  return [
    ...(configs[0]?.requirements ? [column("Your rules", configs, worstOfRules)] : []),
    ...numbers("Cost per run", configs, ({ cost }) => cost, money),
    // The median is what decides when speed is preferred. Otherwise the slow runs say more.
    ...(result.decision.prefer === "latency" || !slowest
      ? numbers("Median latency", configs, ({ latencyMs }) => latencyMs, duration)
      : numbers("p95 latency", configs, ({ id }) => slowestOf.get(id), duration)),
    ...(configs.some(({ errorRate }) => errorRate)
      ? numbers("Failed", configs, ({ errorRate }) => errorRate, percent)
      : []),
    ...faultRates(configs),
    ...reliability(configs),
  ];
}

/** Why a config has not been pruned, although its whole interval is on the losing side. */
function whyStillOpen(result: Result): string | false {
  const isBehind = result.configs.some(
    (config) =>
      config.verdict === "test-next" &&
      (config.lead?.upper ?? 0) < 0 &&
      statusOf(config, result) !== "fallback",
  );
  if (!isBehind) return false;
  return result.decision.withheld
    ? "No config is pruned until a proof is possible."
    : "Some that look worse are not pruned yet, since among several configs such a gap can be luck.";
}

/** How the table counts the errors that the answer depends on, and what a config scores without them. */
function aboutErrors({ configs, decision }: Result): string[] {
  if (decision.dependsOn?.about !== "failures") return [];
  const { level } = formatsOf(decision);
  const without = configs.flatMap(({ id, score, meanScore, errorRate }) =>
    errorRate &&
    score !== null &&
    meanScore !== null &&
    Math.abs(meanScore - score) > (decision.scoreMargin ?? 0)
      ? [`${level(meanScore)} for ${id}`]
      : [],
  );
  return [
    "Each config's own figure counts any errors against it, and leaves out any missing scores. The intervals allow for counting those runs either way.",
    ...(without.length > 0
      ? [`The average of only the runs that got a score is ${listOf(without, 3)}.`]
      : []),
  ];
}

/** How to read the table. */
export function standingNotes(result: Result): string[] {
  const { configs, decision, measures } = result;
  const { reference } = mainFigureOf(result);
  const level = percent(decision.confidence);
  const statuses = new Set(configs.map((config) => statusOf(config, result)));
  const meanings = Object.entries(MEANINGS).flatMap(([status, meaning]) => {
    const rules = status === "prune" && configs[0]?.requirements ? ", or to break a rule" : "";
    return statuses.has(status) ? [`"${status}" means ${meaning}${rules}`] : [];
  });
  const leads =
    decision.by === "wins"
      ? `Each win rate is against ${reference}, with its ${level} interval. 50% is a tie.`
      : `Each config is compared with ${reference}${decision.passFail ? " in percentage points" : ""}, with a ${level} interval. Below 0 is worse.`;
  return [
    hasLeads(result) && leads,
    meanings.length > 0 && `The verdict ${meanings.join(", and ")}.`,
    whyStillOpen(result),
    ...aboutErrors(result),
    decision.dependsOn?.about === "direction" && "The highest score is at the top.",
    ...measures.map(
      ({ runs, unknown, ...measure }) =>
        unknown > 0 &&
        measure.kind !== "errorRate" &&
        `The ${measure.kind === "metric" ? `metric ${measurementTitle(measure)}` : measure.kind === "cost" ? "cost" : "latency"} is known for only ${formatCount(runs)} of ${plural(runs + unknown, "run")}, so its figures leave out the rest.`,
    ),
    ...reliabilitySentences(result),
  ].filter((sentence) => sentence !== false);
}

import { formatCount, listOf, money, percent, plural } from "../../core/words.ts";
import { winRate } from "../../decide/choice.ts";
import type { ConfigResult, Result, Stopped } from "../../decide/result.ts";
import { formatsOf, leadInWords, sampleInWords } from "../units.ts";
import { NOTABLE_SAVING } from "./switching.ts";

// Wording that the terminal report and the full report share.

const MOST_ALTERNATIVES = 4;

/** The configs that save something, for the least loss of quality. The table says how large that loss is. */
export function alternativeSentences({ decision }: Result): string[] {
  const { alternatives, prefer, recommend } = decision;
  const notable = alternatives.filter(({ saving }) => saving >= NOTABLE_SAVING);
  if (notable.length === 0) return [];
  // The cheapest is always worth a look.
  const shown = notable.filter((_, i) => i < MOST_ALTERNATIVES - 1 || i === notable.length - 1);
  const [aim, less] = prefer === "latency" ? ["wait less", "faster"] : ["spend less", "cheaper"];
  const each = shown.map(({ id, saving }) => `${id} (${percent(saving)} ${less})`);
  const left = notable.length - shown.length;
  const rest = left > 0 ? ` The JSON lists ${formatCount(left)} more.` : "";
  return [
    `To ${aim} than with ${recommend?.id}, at the risk to quality that the table shows, look at ${listOf(each, MOST_ALTERNATIVES, "or")}.${rest}`,
  ];
}

/** What the answer rests on, and what it cost. */
export function basisSentences(result: Result, isRunning = false): string {
  const { fit, decision, sweep } = result;
  const { basis, check, by } = decision;
  // The summary names people, and any model that judged.
  const isNamed = basis === "people" ? check.votes > 0 : sweep?.judgeModels.length;
  const spent = spendSentences(result, isRunning);
  if (result.configs.length === 1) return spent.join(" ");
  const what = by === "score" ? "the scores" : plural(fit.judgments, "judgment");
  const source = sweep
    ? `${sampleInWords(fit)}${isNamed || !sweep.judgedBy ? "" : `, judged by ${sweep.judgedBy}`}`
    : `${what} in the file, on ${sampleInWords(fit)}`;
  const ties = fit.identical
    ? [
        `That is ${plural(fit.picks ?? 0, "pick")}, and ${plural(fit.identical, "tie")} between identical outputs.`,
      ]
    : [];
  return [`This rests on ${source}.`, ...ties, ...spent].join(" ");
}

/** How the figures were worked out, for a reader who asks for the details. */
export function methodSentences({ configs, decision }: Result): string[] {
  if (configs.length === 1) return [];
  const { margin, scoreMargin, scoreRange, passFail, boundary } = decision;
  const differs = (adjusted: number | null, plain: number | null): boolean =>
    adjusted !== null && plain !== null && Math.abs(adjusted - plain) > 0.01 * plain;
  const adjusted = [
    configs.some(({ cost, meanCost }) => differs(cost, meanCost)) && "cost",
    configs.some(({ latencyMs, medianLatencyMs }) => differs(latencyMs, medianLatencyMs)) &&
      "median latency",
  ].filter((name) => name !== false);
  const [low, high] = scoreRange?.map((end) => Number(end.toPrecision(6))) ?? [];
  return [
    `The margin, which is the largest gap that counts as a tie, is ${leadInWords(decision, scoreMargin ?? margin)}.`,
    scoreRange &&
      `The scores are ${passFail ? `${low} or ${high}` : `from ${low} to ${high}`}. Configs are compared example by example, so none gains by drawing easier examples.`,

    configs.some(({ meetings }) => meetings) &&
      'Win rates are fitted from all the judgments. "Direct" counts only the judgments that put those two configs in order.',
    adjusted.length > 0 &&
      `Each config's ${listOf(adjusted)} ${adjusted.length > 1 ? "are" : "is"} adjusted for the examples that it drew.`,
    boundary === "sequential" &&
      "The verdicts stay valid however often you look as the data grows.",
  ].filter((sentence) => typeof sentence === "string");
}

/** Where the choice is not the one that a reader would make from the averages. */
export function naiveSentences({ configs, decision }: Result): string[] {
  const byId = (id: string | null): ConfigResult | undefined =>
    configs.find((config) => config.id === id);
  const choice = byId(decision.recommend?.id ?? decision.leader);
  const isPooled = choice && !decision.deploy && decision.leader && decision.leader !== choice.id;
  const pooled = `The best bet is not the top row, ${decision.leader}, because it also weighs how sure each result is, and how similar configs did.`;
  const naive = decision.naive.flatMap(({ by, id }) => {
    const other = byId(id);
    // The summary has already said why a config that breaks a rule was passed over.
    if (!choice || !other || other.requirements?.some(({ status }) => status === "broken"))
      return [];
    const [theirs, ours] = [other, choice].map((config) =>
      by === "meanScore"
        ? formatsOf(decision).average(config.meanScore ?? Number.NaN)
        : percent(winRate(config) ?? 0),
    );
    const measure = by === "meanScore" ? "average score" : "how often each was picked as best";
    return `Ranking by ${measure} would have chosen ${id} (${theirs} against ${ours}).`;
  });
  return isPooled ? [pooled] : naive;
}

/** The configs in order of verdict, with those that share a reason together. */
export function reasonGroups({ configs, decision }: Result): ConfigResult[][] {
  const byId = new Map(configs.map((config) => [config.id, config]));
  const order = [decision.deploy ?? [], decision.reserve, decision.testNext, decision.prune].flat();
  const groups = new Map<string, ConfigResult[]>();
  for (const config of [
    ...order.flatMap((id) => byId.get(id) ?? []),
    ...configs.filter((c) => !c.verdict),
  ]) {
    const group = groups.get(config.reason);
    if (group) group.push(config);
    else groups.set(config.reason, [config]);
  }
  return [...groups.values()];
}

function spendSentences({ sweep, spend }: Result, isRunning: boolean): string[] {
  if (!sweep || !spend) return [];
  const { runs, judgeCalls, cost, unpriced, unanswered, possiblyBilled } = spend;
  const calls = `${plural(runs, "run")}${judgeCalls > 0 ? ` and ${plural(judgeCalls, "judge call")}` : ""}`;
  const price =
    cost === null
      ? "with no cost recorded"
      : `and cost ${money(cost)}${unpriced > 0 ? `, not counting ${plural(unpriced, "call")} of unknown cost` : ""}`;
  const labels = sweep.pooled?.labels ?? [sweep.label];
  return [
    labels.length > 1 && `It pools the ${labelsInWords(labels)}.`,
    `${labels.length === 1 && sweep.label !== "default" ? `The ${labelsInWords(labels)}` : "It"} took ${calls}, ${price}.`,
    sweep.stopped === "decided" && "It stopped as soon as it had an answer.",
    unanswered > 0 &&
      !isRunning &&
      `${plural(unanswered, "call")} never answered and may have been billed${possiblyBilled > 0 ? ` (about ${money(possiblyBilled)})` : ""}.`,
  ].filter((sentence) => sentence !== false);
}

/** @param labels Oldest first. */
export function labelsInWords(labels: readonly string[]): string {
  if (labels.length > 3) return `${labels.length} sweeps from ${labels[0]} to ${labels.at(-1)}`;
  return `${labels.length > 1 ? "sweeps" : "sweep"} ${listOf(labels)}`;
}

const STOPPED: Readonly<Partial<Record<Stopped, string>>> = {
  review: "Waiting for people's reviews",
  budget: "Stopped at its budget",
  provider: "Stopped by a provider's faults",
  failing: "Stopped because its calls kept failing",
  interrupted: "Interrupted",
  unfinished: "Not finished, and not running",
};

/** For a sweep that has not reached its end: its state, progress, spend and contenders. */
export function stateSentence(
  { sweep, spend, decision }: Result,
  isRunning = false,
): string | undefined {
  const state = isRunning ? "Running" : sweep && STOPPED[sweep.stopped];
  if (!state || !sweep || !spend) return undefined;
  const contenders = [decision.deploy ?? [], decision.reserve, decision.testNext].flat();
  return (
    `${state}: ${formatCount(sweep.finishedSets)} of ${plural(sweep.plannedSets, "comparison")} done, in ${plural(spend.runs, "run")}` +
    `${spend.cost === null ? "" : ` and for ${money(spend.cost)}`}.${contenders.length > 0 ? ` Still in the running: ${listOf(contenders, 5)}.` : ""}`
  );
}

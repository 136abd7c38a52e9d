import { formatCount, listOf, money, percent, plural, quote } from "../core/words.ts";
import { aboutUnset } from "../providers/secrets.ts";
import type { PowerAnalysis } from "../sampling/power.ts";
import type { ImprovementPlan, Plan } from "../sweep/forecast.ts";
import { column, numbers } from "./document.ts";
import { paragraph, table } from "./layout.ts";
import { leadInWords, winShare } from "./units.ts";

function formatImprovementPlan(plan: ImprovementPlan): string {
  const { factor, tuning, heldOut, confirming, isSplitMade, earlier, proposals, runs, cost } = plan;
  const lines = [
    `Improving ${factor} has ${plural(tuning, "tuning example")} and ${formatCount(heldOut)} held out${isSplitMade ? ", by a split that it would make" : ""}.`,
    `To do: up to ${plural(proposals, "proposal")}, and then a confirmation on ${plural(confirming, "example")}. That is about ${plural(runs, "run")}${cost === null ? ", whose cost is not known beforehand" : ` and ${money(cost)}`}. With money to spare, close races get more runs.`,
  ];
  if (earlier > 0)
    lines.push(
      `These examples have had ${plural(earlier, "confirmation")}, and each one halves the error rate of the next.`,
    );
  return `${lines.flatMap((line) => paragraph(line)).join("\n")}\n`;
}

function aboutCompleting(configs: readonly string[]): string {
  return configs.length > 0
    ? `Completing the examples of ${listOf(configs)}.`
    : "No config that could change the answer has examples left to complete.";
}

export function formatPlan(plan: Plan): string {
  if (plan.improvement) return formatImprovementPlan(plan.improvement);
  const { runs, judgeCalls, metricCalls, cost, unpricedCalls, spent, maxCost } = plan;
  const calls = [
    runs > 0 && plural(runs, "run"),
    Boolean(plan.turnCalls) && `up to ${plural(plan.turnCalls ?? 0, "call")} for their later turns`,
    judgeCalls > 0 &&
      `${runs > 0 && !plan.completing?.length ? "up to " : ""}${plural(judgeCalls, "judge call")}`,
    metricCalls > 0 && plural(metricCalls, "metric call"),
  ].filter((part) => part !== false);
  const price =
    cost === null
      ? "Their cost is not known beforehand."
      : `Estimated cost: ${money(cost)}${unpricedCalls > 0 ? `, and ${plural(unpricedCalls, "call")} of unknown cost` : ""}.`;
  const { completing } = plan;
  const isAdaptive = plan.strategy === "adaptive" && !completing;
  const toDo = isAdaptive
    ? "It stops once it can decide. Going through every example would take"
    : completing?.length
      ? "It stops once it can decide. At most:"
      : "To do:";
  const short =
    !isAdaptive && !completing?.length && maxCost !== null && spent + (cost ?? 0) > maxCost
      ? ", so expect it to stop before the end"
      : "";
  const lines = [
    `This covers ${plural(plan.configs, "config")} and ${plural(plan.examples, "example")} of ${quote(plan.name)}${isAdaptive || plan.configs < 3 ? "" : `, in ${plural(plan.sets, "comparison")} of a few configs each`}.${plan.label === "default" ? "" : ` Its results are stored as ${quote(plan.label)}.`}`,
    ...plan.changes,
    ...(completing ? [aboutCompleting(completing)] : []),
    calls.length > 0 ? `${toDo} ${listOf(calls)}. ${price}` : "No call is needed.",
  ];
  if (plan.helperCalls > 0)
    lines.push(
      `Then the helper labels any new reasons of the judge's, in up to ${plural(plan.helperCalls, "call")}.`,
    );
  if (maxCost !== null && calls.length > 0)
    lines.push(`The budget is ${money(maxCost)}, of which ${money(spent)} is spent${short}.`);
  if (calls.length > 0 && (plan.maxRuns ?? plan.maxJudgeCalls) !== null) {
    const limits = [
      plan.maxRuns !== null && plural(plan.maxRuns, "run"),
      plan.maxJudgeCalls !== null && plural(plan.maxJudgeCalls, "judge call"),
    ];
    lines.push(`The budget limits it to ${listOf(limits.filter((limit) => limit !== false))}.`);
  }
  if (unpricedCalls > 0 && plan.unpricedModels.length > 0)
    lines.push(
      `No price is known for ${listOf(plan.unpricedModels.map(quote))}. Give one under prices in the design.`,
    );
  if (plan.missingVariables.length > 0) lines.push(aboutUnset(plan.missingVariables));
  if (plan.tasks) {
    const faulty = plan.tasks.flatMap(({ id, problem }) =>
      problem === null ? [] : [`${id}: ${problem}`],
    );
    lines.push(
      `Checked ${plural(plan.tasks.length, "task")}. ${faulty.length === 0 ? "In each, the reference solution passes and doing nothing fails." : `${faulty.length} cannot be relied on:`}`,
      ...faulty,
    );
  }
  const prospects = plan.prospects ? describePower(plan.prospects, plan) : [];
  return `${[...lines.flatMap((line) => paragraph(line)), ...prospects].join("\n")}\n`;
}

/** Below this chance of a decision, `run` warns before it spends. */
const UNLIKELY = 0.25;

function describePower(
  { effect, trials, chance, expectedLoss, isInScores, best, alternatives }: PowerAnalysis,
  { strategy }: Plan,
): string[] {
  const lossWords = (loss: number): string =>
    isInScores
      ? `by about ${leadInWords({ passFail: false }, loss)}`
      : `in about ${winShare(loss)} of head-to-heads`;
  const premise =
    effect === null
      ? "If the configs are as the results so far suggest"
      : `If one config beats the rest by ${leadInWords({ passFail: null }, effect)}`;
  const sentence =
    `${premise}, the chance of a proven answer is about ${percent(chance)} (${plural(trials, "simulated sweep")}).` +
    (expectedLoss === null
      ? ""
      : ` Proven or not, expect the very best config to beat the recommended one ${lossWords(expectedLoss)}${isInScores ? "" : ", where 50% would be a tie"}.`);
  const choice =
    best?.strategy === strategy
      ? `For the examples and the budget that you have, ${strategy} sampling should give the best choice, with or without a proof. The table shows the chance of a proof with other numbers of examples. Balanced sampling tries all the configs equally, and adaptive sampling spends on those that look best.`
      : best &&
        `For these examples and this budget, sampling.strategy: ${best.strategy} does better, with a chance of ${percent(best.chance)}${best.expectedLoss === null ? "" : `, and a choice that the best config beats ${lossWords(best.expectedLoss)},`} from ${plural(best.runs, "run")}.`;
  const advice =
    alternatives.length === 0 ? " bestworst plan shows how many examples it would take." : "";
  const lead = chance < UNLIKELY ? paragraph(sentence + advice, "Warning: ") : paragraph(sentence);
  if (alternatives.length === 0) return chance < UNLIKELY ? lead : [];
  const rows = alternatives;
  return [
    ...lead,
    ...(choice ? paragraph(choice) : []),
    "",
    ...table([
      column("strategy", rows, (row) => row.strategy),
      ...numbers("compared at once", rows, (row) => row.setSize, String),
      ...numbers("examples", rows, (row) => row.examples, formatCount),
      ...numbers("chance", rows, (row) => row.chance, percent),
      ...numbers("comparisons", rows, (row) => row.judgeCalls, formatCount),
      ...numbers("runs", rows, (row) => row.runs, formatCount),
      ...numbers("cost", rows, (row) => row.cost, money),
    ]),
  ];
}

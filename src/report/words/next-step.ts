import { formatCount, listOf, money, plural } from "../../core/words.ts";
import type { Analysis } from "../../decide/analyse.ts";
import type { RuleNeed } from "../../decide/recommendation/evidence-needed.ts";
import type { Step } from "../../decide/recommendation/next-step.ts";
import type { Decision } from "../../decide/result.ts";
import { MIN_EXAMPLES } from "../../decide/settings.ts";
import { conditionOf } from "./people.ts";

const priced = (cost: number | null): string => (cost ? `, for about ${money(cost)},` : "");

/** Without a deploy verdict this is advice, and must not read as a proof. */
export function stopSentence(
  { recommend, deploy, change }: Pick<Decision, "recommend" | "deploy" | "change">,
  condition: string,
): string {
  if (change?.answer === "switch") return `Switch to ${change.to}.`;
  if (change?.answer === "stay") return `Stay with ${change.from}.`;
  return deploy === null
    ? `You can stop testing and use ${recommend?.id}. A proof would take more examples, and would probably change little.`
    : `Deploy ${deploy}${condition}.`;
}

/** What to do next, in words that lead up to the step's command. */
export function adviceFor(step: Exclude<Step, { because: "depends" }>, analysis: Analysis): string {
  const { choice, change, check, basis, sweep, fit } = analysis;
  const { amount } = step;
  const settles = change
    ? "will probably show whether to switch"
    : "will probably make the choice clear enough to stop testing";
  switch (step.because) {
    case "clear":
      return `${stopSentence({ ...choice, change }, conditionOf(analysis, analysis.warnings))} To write a report that you can pass on:`;
    case "sets-left":
      return `Have people review the ${plural(amount, "comparison that is", "comparisons that are")} left:`;
    case "calls-failing":
      return "Fix what makes the calls fail, and then try them again:";
    case "groups-apart":
      return "Compare some configs from different groups, and add those judgments to the file. Then run:";
    case "faulty":
      return "Fix the problem that this report opens with, since more results of the same kind would not help. Then run:";

    case "none-within-limits":
      return "Add a config that can keep your rules, or loosen them, and check that each is being measured. Then run:";
    case "overruled":
      return "Go by people's votes, or mend the judge. For their verdict:";
    case "all-voted":
      return "People have voted on every comparison in the judge's file. Add comparisons on new examples to that file, and then run:";
    case "votes-needed": {
      const first = check.votes === 0 ? `a first ${MIN_EXAMPLES} or more votes` : "more votes";
      const votes = amount ? `about ${formatCount(amount)} more votes` : first;
      const aim = amount ? ", which will probably settle which config they prefer" : "";
      const why = basis === "judge" ? ", to check the judge before you deploy" : aim;
      const short = step.mayRunOut
        ? " The stored outputs may not be enough for that many, and if they run out you will be asked to add examples."
        : "";
      const where = sweep
        ? "The viewer gives them the comparisons that matter most"
        : "This writes the comparisons that matter most, as rows for them to fill in";
      return `Ask people for ${votes}${why}. A vote picks the best and the worst of a few outputs.${short} ${where}:`;
    }
    case "rule-unknown": {
      const { id, check } = step.rule;
      const cure = step.isSweep
        ? "Fix the cause, and try those again:"
        : "Fill those in or, if that was no fault of the config's, leave them out:";
      const runs =
        check.runs === 0
          ? "none of its runs gave a"
          : `${formatCount(check.unknowns)} of its runs gave no`;
      return `Your rule "${check.rule.text}" cannot be proven for ${id}, since ${runs} value for it. ${cure}`;
    }
    case "unrun":
      return howToComplete(step);
    case "few-examples": {
      const what =
        fit.clusters === null
          ? plural(amount, "more example")
          : `${plural(amount, "more cluster")} of examples`;
      const price = step.cost ? ` (about ${money(step.cost)}, at the cost per example so far)` : "";
      const more = what + price;
      const forecast = step.isEnough
        ? `About ${more} ${settles}.`
        : `Another ${more} will show more, but may not settle it.`;
      return ruleAlone(step, analysis) ?? `${aboutRule(step.rule)}${forecast} ${howToAdd(step)}`;
    }
    case "noisy": {
      const [cause, more] =
        step.setting === "repeats"
          ? [
              "Results vary a lot from one run to the next",
              `${plural(amount, "more run")} of each example`,
            ]
          : [
              "The judge's picks vary a lot",
              `${plural(amount, "more judgment")} of each example's stored outputs`,
            ];
      const limits = step.hasCallLimits ? ", raise the limits under budget," : "";
      return `${cause}, so ${more}${priced(step.cost)} ${settles}. In the design, set sampling.${step.setting} to ${step.to}${limits} and run:`;
    }
  }
}

/** The step for a file in which only a rule stands between one config and a proof. */
function ruleAlone(
  { rule, sweep, amount, cost }: Step & { because: "few-examples" },
  { configs, decision, change, fit }: Analysis,
): string | undefined {
  const config = configs.find(({ id }) => id === rule?.id);
  const isAll = config && decision.verdicts.get(config.index)?.because === "rule-open";
  if (!isAll || !rule?.isClean || sweep || change || fit.clusters !== null) return undefined;
  const price = config.cost ? ` (about ${money(amount * config.cost)})` : "";
  const inAll = cost ? `, for about ${money(cost)} in all` : "";
  return `Run ${rule.id} on ${plural(amount, "more example")}${price}. If none goes against "${rule.check.rule.text}", that proves your rule. To keep a fallback ready, you could also run the others${inAll}. To list which configs those are:`;
}

/** Sentences on what a rule takes, with a space after them. */
function aboutRule(need: RuleNeed | undefined): string {
  if (!need) return "";
  const { id, check, examples, isClean } = need;
  const rule = `your rule "${check.rule.text}"`;
  const has = `it has been run on ${formatCount(check.examples)}`;
  if (examples === null)
    return `${id} is so near the limit of ${rule} that it may never be settled. `;
  if (check.status === "broken")
    return `Showing that ${id} breaks ${rule} takes about ${plural(examples, "example")}, and ${has}. `;
  const needed = isClean
    ? `${plural(examples, "example")} with no failure`
    : `about ${plural(examples, "example")}`;
  return `Proving ${rule} for ${id} takes ${needed}, and ${has}. `;
}

function howToComplete({ quote, rule, hasCallLimits }: Step & { because: "unrun" }): string {
  const { configs, runs, judgeCalls, rejudged, cost } = quote;
  const who = configs.length > 3 ? `the ${configs.length} leading configs` : listOf(configs);
  const they = configs.length > 1 ? "they have" : "it has";
  const calls = [
    ...(runs > 0 ? [plural(runs, "run")] : []),
    ...(judgeCalls > 0 ? [plural(judgeCalls, "judge call")] : []),
  ];
  const price = calls.length
    ? `at most ${listOf(calls)}${cost ? `, about ${money(cost)}` : ""}`
    : "no call is needed";
  const what =
    runs > 0
      ? `Run ${who} on the examples that ${they} not seen (${price})`
      : `Compare the stored outputs of ${who} that have not been compared yet (${price})`;
  const start =
    runs > 0 && rejudged > 0 ? ". Outputs that are already stored are compared first" : "";
  const limits = hasCallLimits ? ". Raise the limits under budget to allow for that" : "";
  return `${aboutRule(rule)}${what}${start}${limits}:`;
}

function howToAdd({ amount, sweep }: Step & { because: "few-examples" }): string {
  if (!sweep) return "To list the configs to run on each new one:";
  const { examplesLeft, hasCallLimits } = sweep;
  if (examplesLeft >= amount)
    return hasCallLimits
      ? "Raise the limits under budget in the design, and then run:"
      : "The design already has them, so run:";
  const what =
    examplesLeft > 0
      ? `${formatCount(Math.ceil(amount - examplesLeft))} to the design's unused examples`
      : "them to the design's examples";
  return `Add ${what}${hasCallLimits ? " and raise the limits under budget" : ""}, and then run:`;
}

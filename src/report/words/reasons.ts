import { percent, plural } from "../../core/words.ts";
import type { Analysis } from "../../decide/analyse.ts";
import type { ConfigFacts } from "../../decide/configs.ts";
import { leadInWords } from "../units.ts";
import { whyWithheld } from "./findings.ts";
import { ruleClause } from "./rules.ts";

/** The sentence that explains a config's verdict. */
export function reasonFor(config: ConfigFacts, { evidence, decision, frontier }: Analysis): string {
  const { data, counts, estimates, guardrails } = evidence;
  const { units, fromGap } = estimates.scale;
  const verdict = decision.verdicts.get(config.index);
  const margin = leadInWords(units, estimates.margin);
  const gapInWords = (gap: number): string => leadInWords(units, fromGap(gap));
  const id = (index: number): string => data.configs[index].id;
  if (!verdict) {
    if (evidence.retired.has(config.index))
      return "No longer in the design; its judgments stay in the fit.";
    return counts.configs[config.index].runs === 0
      ? "Not run yet."
      : "Never compared with another config.";
  }
  switch (verdict.because) {
    case "withheld":
      return `No verdict yet: ${decision.withheld && whyWithheld(decision.withheld)}.`;
    case "thin":
      return `It was run on only ${plural(config.examples, "example")}, which is too few to judge it by.`;
    case "apart":
      return `No config of its own group beats it by more than ${margin}, but it was never compared with the others.`;
    case "rule-open":
      return verdict.check.status === "broken"
        ? `It ${ruleClause(verdict.check)}.`
        : `No config beats it by more than ${margin}, but it ${ruleClause(verdict.check)}.`;
    case "rule-broken":
      return `It ${ruleClause(verdict.check)}.`;
    case "far-behind":
    case "behind": {
      const price = { cost: ", which costs no more", latency: ", which is no slower", quality: "" };
      const how = verdict.because === "behind" ? price[decision.prefer] : ` by more than ${margin}`;
      const { rival, behind } = verdict.by;
      const worse = `Worse than ${id(rival)}${how}.`;
      const [ours, theirs] = [config.cost, counts.configs[rival].cost];
      if (!frontier.cost.includes(config.id) || ours === null || theirs === null || ours >= theirs)
        return worse;
      return `${worse} It is ${percent(1 - ours / theirs)} cheaper, and loses by about ${gapInWords(behind)}.`;
    }
    case "close": {
      const edge = { cost: "costs least", latency: "is the fastest", quality: "is the best" }[
        decision.prefer
      ];
      const first =
        verdict.verdict === "deploy" || decision.deploy === null ? "it" : id(decision.deploy);
      const isAlone = [...decision.verdicts.values()].every(
        ({ verdict: other }) => other !== "reserve",
      );
      const chosen = `No config beats it by more than ${margin}. ${isAlone ? "No other config is proven that close." : `Of the configs proven that close, ${first} ${edge}.`}`;
      const { trails } = verdict;
      if (!trails) return chosen;
      return `${chosen} It is slightly worse than ${id(trails.rival)}, by about ${gapInWords(trails.behind)}.`;
    }
    case "open": {
      const rival = id(verdict.threat.rival);
      if (decision.verdicts.get(verdict.threat.rival)?.because === "thin") {
        return `Too close to call against ${rival}, which has been seen on too few examples.`;
      }
      const unmet = guardrails.unmet(rival, decision.contenders);
      if (unmet && verdict.threat.atLeast.value > 0)
        return `Worse than ${rival}, but that config ${ruleClause(unmet)}.`;
      return decision.leaders.includes(config.index)
        ? `It is ahead, but ${rival} could still beat it by more than ${margin}.`
        : `It is behind ${decision.leaders.length === 1 ? id(decision.leaders[0]) : rival} so far, but is not ruled out.`;
    }
  }
}

import { type Warning, withRemedy } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { formatCount, formatP, listOf, percent, plural } from "../../core/words.ts";
import type { Fact } from "../../decide/facts.ts";
import { netPreference } from "../../decide/margin.ts";
import { MIN_EXAMPLES } from "../../decide/settings.ts";
import { type EvidenceWarning, type Finding, finding } from "../../decide/withholding.ts";
import { leadInWords, sampleInWords } from "../units.ts";
import { describeDependence, describeDrift } from "./dependence.ts";
import { describeFault } from "./faults.ts";

/** A message and, if the finding can withhold a verdict, a clause that says why. */
type Words = string | readonly [message: string, withhold: string];

type Worded = Pick<EvidenceWarning, "message" | "remedy" | "withhold">;

export function warningOf(found: Finding): Warning {
  const { message, remedy } = wordsOf(found);
  return {
    code: found.code,
    message,
    ...(remedy && { remedy }),
    ...(cannotChangeAnswer(found) && { effect: "none" }),
  };
}

const BY_WINS = "To count only which score is higher, pass --by wins.";
const MORE_TERMS = "This affects only what is said of the factors, and no verdict.";

const ABOUT_TERMS = ["too-many-terms", "inseparable-terms", "factorial-misfit"];

const SHARED_REMEDIES: Readonly<Record<string, string | undefined>> = {
  "margin-unused": BY_WINS,
  "adjust-unused": BY_WINS,
  ...Object.fromEntries(ABOUT_TERMS.map((code) => [code, MORE_TERMS])),
};

/** Only what is known to be harmless is folded away. */
function cannotChangeAnswer(found: Finding): boolean {
  if ("message" in found) return found.effect === "none";
  if ("accepted" in found || found.withhold) return false;
  if (found.code === "length-bias")
    return found.isAdjusted || (found.withoutIt?.isSame === true && !found.withoutIt.losesProof);
  // A verdict has to hold with and without the judge's liking for a position.
  return [...ABOUT_TERMS, "position-bias", "rests-on-prior", "split-made"].includes(found.code);
}

/** The clause that follows "No answer yet:". */
export function whyWithheld(found: Finding): string {
  const { message, withhold = message } = wordsOf(found);
  return withhold;
}

export function segmentName(values: readonly string[]): string {
  return values.map((value) => value || "(blank)").join(", ");
}

function wordsOf(found: Finding): Worded {
  if ("message" in found) return found;
  if ("accepted" in found)
    return { message: `As you have accepted, ${whyWithheld(found.accepted)}.` };
  const words = describe(found);
  if (typeof words === "object" && "message" in words) return words;
  const [message, withhold] = typeof words === "string" ? [words] : words;
  const remedy = SHARED_REMEDIES[found.code];
  return { ...(remedy ? withRemedy(found.code, message, remedy) : { message }), withhold };
}

function aboutLength({
  perDoubling,
  isAdjusted,
  withoutIt,
}: Extract<Fact, { code: "length-bias" }>): string {
  const liking = `${perDoubling > 0 ? "Longer" : "Shorter"} answers tend to be picked.`;
  if (isAdjusted) return `${liking} The results are corrected for that.`;
  const see = "To see the results with length taken out, run bestworst fit with --adjust length.";
  if (!withoutIt) return `${liking} That is a bias only if they are not really better. ${see}`;
  const { choice, isSame, losesProof } = withoutIt;
  if (isSame && !losesProof) return `${liking} The answer is the same with length taken out.`;
  const outcome = isSame
    ? `${choice} is still the best bet, but is no longer proven`
    : `the choice is ${choice === null ? "open" : `${choice} instead`}`;
  return `${liking} If length should not count, ${outcome}. ${see} If such answers really are better, --accept length-bias removes this warning.`;
}

function describe(fact: Fact): Words | Worded {
  switch (fact.code) {
    case "all-failed":
      return ["No run gave an output, so nothing tells the configs apart.", "every run failed"];
    case "few-examples":
      if (fact.allExamples > fact.examples)
        return [
          `This has ${sampleInWords(fact)}. ${fact.clusters === null ? "A few heavy examples outweigh the rest" : "The examples of a cluster share their luck"}, so that counts as only ${fact.examples}, and it takes ${MIN_EXAMPLES} to deploy or prune.`,
          `a proof takes at least ${MIN_EXAMPLES} independent examples, and this has ${sampleInWords(fact)}`,
        ];
      return [
        `Nothing can be proven from ${plural(fact.examples, "example")}. That takes at least ${MIN_EXAMPLES} different examples, and more judgments of the same ones do not count.`,
        `a proof takes at least ${MIN_EXAMPLES} examples, and this has ${fact.examples}`,
      ];
    case "unclustered-errors":
      return "--errors model counts several judgments of one example as independent, which can make the intervals too narrow and void the stated confidence.";
    case "lead-drift":
      return describeDrift(fact);
    case "disconnected": {
      const groups = fact.groups.map((group) => `{${listOf(group, 4)}}`);
      return `The configs form ${groups.length} groups that were never compared with each other: ${listOf(groups)}. Figures can be compared only within a group. Add judgments that mix the groups.`;
    }
    case "not-compared":
      return `These configs were never compared with another, so any of them may be the best: ${listOf(fact.ids)}.`;
    case "not-reviewed": {
      const why = `people have not compared ${listOf(fact.ids, 3)} with the rest`;
      return [
        `People's verdict must cover every config, since the judge may be wrong about any, and ${why}.`,
        why,
      ];
    }
    case "no-signal":
      return "These results do not yet separate any two configs. The configs may be about equal, or there may be too few examples, or the differences may be hard to spot. To see which, read a few of the outputs.";

    case "margin-unused":
      return "--margin is a share of wins, so it has no part in verdicts by score. Set their margin with --score-margin.";
    case "adjust-unused":
      return [
        "--adjust works on wins, so it takes nothing out of mean scores. Remove it, or compare by wins.",
        "--adjust needs --by wins, since these are scores",
      ];
    case "too-many-configs":
      return [
        `Mean scores can be compared for at most ${LIMITS.denseConfigs} configs. These are plain averages, which favour a config that drew easy examples. Fit a shortlist, or pass --by wins for a ranking that allows for the examples.`,
        `mean scores can be compared for at most ${LIMITS.denseConfigs} configs`,
      ];
    case "approximate-errors":
      return [
        `With more than ${LIMITS.denseConfigs} configs, errors are approximate and can be too small, so there is no deploy, prune or factorial fit. For those, fit a shortlist.`,
        `errors are only approximate above ${LIMITS.denseConfigs} configs`,
      ];
    case "preference-unknown":
      return `The ${fact.wanted} of ${fact.isPartlyKnown ? "some configs" : "the configs"} is unknown, so the choice is by quality.`;

    case "not-converged":
      return [
        `The fit did not converge in ${plural(fact.iterations, "pass", "passes")}, so its utilities are not to be relied on. A tighter prior, such as --prior 1, usually cures it.`,
        "the fit did not converge",
      ];
    case "rests-on-prior":
      return `These configs won every time, or lost every time: ${listOf(fact.ids, 8)}. It is clear which way the gap goes, but it may be larger than is shown.`;
    case "too-many-terms":
      return `${fact.factors} factors make too many terms to fit. Lower --interactions.`;
    case "inseparable-terms":
      return `The configs that were run cannot separate ${listOf(fact.terms)} from the other terms. Run the missing combinations of levels to measure them.`;
    case "factorial-misfit":
      return `The configs differ in ways that these terms do not explain (${formatP(fact.pValue)}), so read the effects and predictions as rough, or raise --interactions.`;

    case "position-bias":
      if ("end" in fact)
        return [
          `The position alone explains ${percent(fact.explained)} of the ${fact.end} picks, so they may say nothing about the outputs. Check the judge, and shuffle what it is shown. If the order in a file is not the order that the judge saw, pass --position none.`,
          "the position that an output was shown in explains nearly every pick",
        ];
      return `The judge favours position ${fact.slots[0]} over position ${fact.slots[1]} by ${leadInWords({ passFail: null }, netPreference(fact.gap))}. ${fact.isAdjusted ? "The results are corrected for that." : "The verdicts hold with or without that. To take it out of the figures too, pass --adjust position."}`;
    case "position-confounded":
      return [
        "Configs kept to their own positions, so a judge's liking for a position cannot be told apart from a better config, or adjusted for. Shuffle the order in which outputs are shown.",
        "position and config cannot be told apart",
      ];
    case "length-bias":
      return aboutLength(fact);
    case "length-confounded":
      return [
        "Each config keeps to its own length of output, so a judge's liking for length cannot be told apart from a better config, or adjusted for.",
        "length and config cannot be told apart",
      ];
    case "depends-on":
      return describeDependence(fact);
    case "overruled":
      return [
        `People's votes overrule the judge, so its verdicts are not given. ${fact.option === "basis" ? "--basis people gives theirs." : "Pass --judge people to go by their votes."}`,
        "people's votes overrule the judge",
      ];

    case "both-failed": {
      const why = `both sides failed on ${formatCount(fact.failed)} of ${plural(fact.examples, "example")}`;
      return [`The gate cannot tell, since ${why}. Fix the cause, and run them again.`, why];
    }
    case "gain-not-held-out": {
      const [tuned, fresh] = fact.gains.map((gain) => leadInWords(fact.units, gain));
      return `${fact.id} gains ${tuned} on the tuning examples, and ${fresh} on the ${formatCount(fact.heldOut)} held out. The gain may not carry over; --split compares on one split alone.`;
    }
    case "split-made":
      return `Your examples name no split, so ${fact.tuning} were used for the search, and ${fact.heldOut} were kept back for the final test.`;
    case "untried-configs":
      return `The budget did not reach ${listOf(fact.ids)}, so one of those may be better than anything here. Run a sweep first, or search again with a new --label and a higher --max-cost.`;
    case "longer-outputs":
      return `The new text's outputs are ${percent(fact.growth)} longer, and judges often favour length. The judge that steered the search also confirmed it, so read some outputs in bestworst view before you ship.`;

    case "not-observed":
      return `These small segments go to a config that was not observed there, on the strength of the others: ${listOf(fact.segments.map(segmentName))}.`;
    case "cost-borrowed":
      return `No cost is recorded for the chosen config in ${listOf(fact.segments.map(segmentName))}, so its cost elsewhere stands in.`;
    case "default-outside-limits":
      return "No config keeps your rules over all the traffic, so the one for unseen segments may break them.";
    case "lone-examples":
      return `${fact.examples} examples are alone in their segments, so most new requests would match no route and get the default. To route on what a field says, name it with --text.`;

    default:
      return finding(fact.code, describeFault(fact));
  }
}

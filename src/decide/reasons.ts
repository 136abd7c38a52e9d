import { duration, money, percent, plural } from "../core/words.ts";
import { gapInWords } from "./estimators/estimator.ts";
import type { Evidence } from "./evidence.ts";
import { examplesLacking, MIN_EXAMPLES } from "./settings.ts";
import type { FullDecision } from "./verdicts.ts";
import { LIMITED, type Limit, unmeasuredLimit } from "./verdicts.ts";

/** Past this, "more examples" is no advice: the gap is about the size of the margin. */
const MOST_EXAMPLES_WORTH_NAMING = 1_000_000;

const LIMIT_WORDS: Record<Limit, { name: string; format: (measurement: number) => string }> = {
  maxCostPerRun: { name: "mean cost", format: money },
  maxLatencyMs: { name: "median latency", format: duration },
  maxErrorRate: { name: "error rate", format: percent },
};

/** About how many more examples would settle a config's verdict, to two significant digits. */
export function moreExamples(
  config: number,
  evidence: Evidence,
  decision: FullDecision,
): number | null {
  const verdict = decision.verdicts.get(config);
  const { examples } = evidence.counts;
  if (verdict?.because === "withheld" && examples < MIN_EXAMPLES) return MIN_EXAMPLES - examples;
  if (verdict?.because === "thin") return examplesLacking(evidence.counts.configs[config]);
  if (verdict?.because !== "open") return null;
  const more = Math.max(1, Math.ceil(examples * (verdict.evidenceNeeded - 1)));
  return more <= MOST_EXAMPLES_WORTH_NAMING ? Number(more.toPrecision(2)) : null;
}

/** The sentence that explains a config's verdict. */
export function reasonFor(
  config: number,
  evidence: Evidence,
  decision: FullDecision,
  costFrontier: readonly number[],
): string {
  const { data, counts, settings } = evidence;
  const verdict = decision.verdicts.get(config);
  const margin = evidence.estimates.scale.words(evidence.estimates.margin);
  const id = (index: number): string => data.configs[index].id;
  if (!verdict) {
    if (evidence.retired.has(config))
      return "No longer in the design; its judgments stay in the fit.";
    return counts.configs[config].runs === 0
      ? "Not run yet."
      : "Never compared with another config.";
  }
  switch (verdict.because) {
    case "withheld":
      return `No verdict yet: ${decision.withheld}.`;
    case "thin":
      return `Seen on only ${plural(counts.configs[config].examples, "example")}, too few to show anything of it.`;
    case "apart":
      return `No config of its own group beats it by more than ${margin}, but it was never compared with the others.`;
    case "unmeasured":
      return `No config beats it by more than ${margin}, but its ${LIMIT_WORDS[verdict.limit].name} has a limit and is unknown.`;
    case "limit": {
      const { name, format } = LIMIT_WORDS[verdict.limit];
      const measurement = counts.configs[config][LIMITED[verdict.limit]] ?? 0;
      return `Its ${name}, ${format(measurement)}, is over the limit of ${format(settings[verdict.limit] ?? 0)}.`;
    }
    case "far-behind":
    case "behind": {
      const price = { cost: ", which costs no more", latency: ", which is no slower", quality: "" };
      const how = verdict.because === "behind" ? price[decision.prefer] : ` by more than ${margin}`;
      const { rival, behind } = verdict.by;
      return `Worse than ${id(rival)}${how}.${costFrontier.includes(config) ? tradeOff(config, rival, behind, evidence) : ""}`;
    }
    case "close": {
      const edge = { cost: "costs least", latency: "is the fastest", quality: "is the best" }[
        decision.prefer
      ];
      const first =
        verdict.verdict === "deploy" || decision.deploy === null ? "it" : id(decision.deploy);
      const chosen = `No config beats it by more than ${margin}. Of the configs proven that close, ${first} ${edge}.`;
      const { trails } = verdict;
      if (!trails) return chosen;
      return `${chosen} It is slightly worse than ${id(trails.rival)}, by about ${gapInWords(evidence.estimates.scale, trails.behind)}.`;
    }
    case "open": {
      const rival = id(verdict.threat.rival);
      if (decision.verdicts.get(verdict.threat.rival)?.because === "thin") {
        return `Too close to call against ${rival}, which has been seen on too few examples.`;
      }
      const unknown = unmeasuredLimit(counts.configs[verdict.threat.rival], settings);
      if (unknown && moreExamples(config, evidence, decision) === null) {
        return `Too close to call against ${rival}, whose ${LIMIT_WORDS[unknown].name} has a limit and is unknown.`;
      }
      return decision.leaders.includes(config)
        ? `Leads, but ${rival} could still beat it by more than ${margin}.`
        : `Trails ${decision.leaders.length === 1 ? id(decision.leaders[0]) : rival} so far, but is not ruled out.`;
    }
  }
}

function tradeOff(config: number, rival: number, behind: number, evidence: Evidence): string {
  const [own, theirs] = [config, rival].map((i) => evidence.counts.configs[i].meanCost);
  if (own === null || theirs === null || own >= theirs) return "";
  return ` A trade-off: ${percent(1 - own / theirs)} cheaper, for about ${gapInWords(evidence.estimates.scale, behind)}.`;
}

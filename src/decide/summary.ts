import { isAtMost, most } from "../core/order.ts";
import { formatScore, listOf, percent, plural } from "../core/words.ts";
import type { ConfigTally } from "../stats/tally.ts";
import type { Evidence } from "./evidence.ts";
import type { Decision, Verdict } from "./result.ts";
import type { FullDecision } from "./verdicts.ts";

/** The summary names the likeliest undecided config that saves this much, if any does. */
const NOTABLE_SAVING = 0.1;

export function winRate({ best, shown }: Pick<ConfigTally, "best" | "shown">): number | null {
  return shown > 0 ? best / shown : null;
}

export function describeDecision(evidence: Evidence, decision: FullDecision): Decision {
  const { data, counts, settings } = evidence;
  const id = (config: number): string => data.configs[config].id;
  const withVerdict = (verdict: Verdict): number[] =>
    evidence.compared.flat().filter((config) => decision.verdicts.get(config)?.verdict === verdict);
  const leader = decision.leaders.length === 1 ? decision.leaders[0] : null;
  const choice = decision.deploy ?? leader;

  // The config that is fewest errors behind its strongest rival is likeliest to change the choice.
  const lag = (config: number): number => {
    const verdict = decision.verdicts.get(config);
    if (verdict?.because !== "open" || config === leader) return Number.NEGATIVE_INFINITY;
    return Math.round((1e6 * verdict.threat.behind) / verdict.threat.atMost.halfWidth);
  };
  const testNext = withVerdict("test-next").sort((a, b) =>
    lag(a) === lag(b) ? 0 : lag(a) - lag(b),
  );
  const chosenCost = choice === null || decision.withheld ? null : counts.configs[choice].meanCost;
  const cheaper = testNext.flatMap((config) => {
    const cost = counts.configs[config].meanCost;
    if (chosenCost === null || cost === null || isAtMost(chosenCost, cost)) return [];
    return [{ id: id(config), saving: 1 - cost / chosenCost }];
  });

  const facts = {
    margin: evidence.estimates.margin,
    confidence: settings.confidence,
    prefer: decision.prefer,
    boundary: settings.boundary,
    deploy: decision.deploy === null ? null : id(decision.deploy),
    leader: leader === null ? null : id(leader),
    leaderRisk: decision.leaderThreat
      ? evidence.estimates.scale.fromGap(Math.max(0, decision.leaderThreat.atMost.value))
      : null,
    reserve: withVerdict("reserve").map(id),
    prune: withVerdict("prune").map(id),
    testNext: testNext.map(id),
    cheaper,
    naive: choice === null ? [] : naiveChoices(choice, evidence, decision),
  };
  return { summary: summarise(facts, evidence, decision), ...facts };
}

function naiveChoices(
  choice: number,
  { data, counts }: Evidence,
  decision: FullDecision,
): Decision["naive"] {
  const measures = { meanScore: (tally: ConfigTally) => tally.meanScore, winRate };
  return (["meanScore", "winRate"] as const).flatMap((by) => {
    const measure = (config: number): number => measures[by](counts.configs[config]) ?? -Infinity;
    const top = most([choice, ...decision.verdicts.keys()], measure) ?? choice;
    return top === choice ? [] : [{ by, id: data.configs[top].id }];
  });
}

function summarise(
  facts: Omit<Decision, "summary">,
  evidence: Evidence,
  decision: FullDecision,
): string {
  const { deploy, leader, leaderRisk, cheaper } = facts;
  const { words } = evidence.estimates.scale;
  const id = (config: number): string => evidence.data.configs[config].id;
  if (evidence.data.configs.length === 1) return describeOnly(id(0), evidence.counts.configs[0]);
  if (decision.verdicts.size === 0) return "No decision: no two configs have been compared.";
  if (decision.withheld) {
    return `No decision: ${decision.withheld}${leader === null ? "" : ` (${leader} leads so far)`}.`;
  }
  if (decision.leaders.length === 0) return "Deploy nothing: every config is outside the limits.";
  if (leader === null) {
    const leaders = listOf(decision.leaders.map(id));
    return `Deploy nothing yet: ${leaders} lead groups that were never compared with each other.`;
  }
  const bargain = cheaper.find((config) => config.saving >= NOTABLE_SAVING) ?? cheaper.at(0);
  const saving = bargain
    ? `; ${bargain.id} is ${percent(bargain.saving)} cheaper and still undecided`
    : "";
  if (deploy !== null) {
    if (!decision.leaderThreat)
      return `Deploy ${deploy}: it is the only config left in the running.`;
    const verdict = decision.deploy === null ? undefined : decision.verdicts.get(decision.deploy);
    const trails = verdict?.because === "close" ? verdict.trails : undefined;
    return (
      `Deploy ${deploy}: with ${percent(facts.confidence)} confidence ${scope(evidence, decision)} is better ` +
      `by more than about ${words(facts.margin)}` +
      `${trails ? `, though ${id(trails.rival)} is slightly better` : ""}${saving}.`
    );
  }
  if (leaderRisk === null || !decision.leaderThreat || leaderRisk < facts.margin) {
    return `Deploy nothing yet: ${leader} leads, but is not known to be within the limits.`;
  }
  const { rival, atMost } = decision.leaderThreat;
  if (atMost.value === Number.POSITIVE_INFINITY) {
    const thin = decision.verdicts.get(rival)?.because === "thin" ? id(rival) : "it";
    return `Deploy nothing yet: ${leader} leads, but ${thin} has been seen on too few examples.`;
  }
  return (
    `Deploy nothing yet: ${leader} leads, but shipping it today risks losing up to about ` +
    `${words(leaderRisk)} to ${id(rival)}${saving}.`
  );
}

function describeOnly(id: string, { runs, failed, meanScore }: ConfigTally): string {
  const failures = failed > 0 ? `, of which ${failed} failed` : "";
  const score = meanScore === null ? "" : `, and a mean score of ${formatScore(meanScore)}`;
  return `No verdict, since ${id} is the only config. It has ${plural(runs, "run")}${failures}${score}.`;
}

/** Which configs a deploy speaks of, as the subject of "is better". */
function scope({ data, retired }: Evidence, { verdicts }: FullDecision): string {
  const limited = [...verdicts.values()].some(({ because }) => because === "limit")
    ? " within the limits"
    : "";
  if (verdicts.size + retired.size < data.configs.length)
    return `none of the ${verdicts.size} configs compared${limited}`;
  return `no config${limited || (retired.size > 0 ? " in the running" : " tested")}`;
}

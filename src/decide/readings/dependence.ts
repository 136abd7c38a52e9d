// When the readings disagree, says what the verdict depends on. When they agree, there is nothing to say.

import type { Dataset } from "../../core/dataset.ts";
import { unexplainedIn } from "../../core/failures.ts";
import { SUCCEEDED } from "../../core/runs.ts";
import { valuesByConfig, weightedMean } from "../../stats/run-weights.ts";
import { tallyRuns } from "../../stats/tally.ts";
import { sampleRuns } from "../checks/rows.ts";
import type { Reading } from "../estimators/estimator.ts";
import { type Evidence, idsOf } from "../evidence.ts";
import type { Answer, Dependence, Failures, Unknown } from "../facts.ts";
import { decideVerdicts, type FullDecision } from "../verdicts.ts";

/** The unexplained failures, by their message, with the commonest first. */
export function failuresIn(data: Dataset): Failures[] {
  const tallies = tallyRuns(data);
  const { cost, status } = data.runs;
  const ofSuccesses = cost?.map((each, run) => (status[run] === SUCCEEDED ? each : Number.NaN));
  const costs = valuesByConfig(data, ofSuccesses).map(weightedMean);
  return unexplainedIn(data).map(({ kind, message, isError, isScored, runs }) => ({
    kind,
    message,
    isError,
    isScored,
    shares: runs.flatMap((count, i) =>
      count > 0 ? [{ id: data.configs[i].id, count, of: tallies[i].runs, cost: costs[i] }] : [],
    ),
    runs: sampleRuns(data, (run) => data.runs.unexplained?.[run] === kind),
  }));
}

/** Whether another reading moves a lead by more than the margin, and by over half its size. NaN is no lead at all. */
export function isMoved(lead: number, other: number, margin: number): boolean {
  return !(Math.abs(lead - other) <= Math.max(margin, Math.abs(lead) / 2));
}

/** A reading, with the verdicts that it would give if it were the only one. */
interface View extends Reading {
  readonly outcome: Outcome;
}

type Outcome = ReturnType<typeof decideVerdicts>;

/** What a verdict says of one rival: that it leads by less than the margin, or by enough to prune. */
interface Claim {
  readonly verdict: "deploy" | "prune";
  readonly config: number;
  readonly rival: number;
}

/** A claim that one reading makes, and another does not. */
interface Dispute extends Claim {
  readonly sure: View;
  readonly doubter: View;
}

/** The readings' bounds are compared at this many standard errors. */
const ERRORS = 2;
/** Taking shuffled positions out widens a bound by less than this factor. */
const SHUFFLED = 1.25;

/** The unknown that keeps a config from being deployed or pruned, if one does. */
export function dependenceOf(evidence: Evidence, decision: FullDecision): Dependence | undefined {
  if (decision.withheld || decision.deploy !== null || evidence.readings.length < 2)
    return undefined;
  const margin = evidence.estimates.scale.toGap(evidence.estimates.margin);
  const [main, ...others] = evidence.readings.map(
    (reading): View => ({ ...reading, outcome: aloneIn(reading, evidence) }),
  );
  const found = others.flatMap((other): Dependence[] => {
    const { unknown } = other;
    const disputes = [...disputesOf(main, other, evidence), ...disputesOf(other, main, evidence)]
      .filter(({ config, verdict }) => decision.verdicts.get(config)?.verdict !== verdict)
      .filter((dispute) => !isChanceOfPositions(dispute, unknown, decision));
    const isDecisive =
      isOvertaken(main, other, margin) || disputes.some((dispute) => losesItsLead(dispute, margin));
    if (!isDecisive && !disputes.some((dispute) => isFarLooser(dispute, margin))) return [];
    const kin =
      unknown.about === "drift"
        ? [other]
        : others.filter((view) => isSameUnknown(view.unknown, unknown));
    const answers = [
      answerOf(main.outcome, evidence, undefined),
      ...kin.map((view) => answerOf(view.outcome, evidence, view.unknown)),
    ];
    return [{ unknown, answers, isDecisive }];
  });
  // Of several drifts, the last says how things stand now.
  const decisive = found.filter(({ isDecisive }) => isDecisive);
  return decisive.findLast(({ unknown }) => unknown.about === "drift") ?? decisive[0] ?? found[0];
}

function disputesOf(sure: View, doubter: View, evidence: Evidence): Dispute[] {
  return claimsOf(sure.outcome, evidence)
    .filter((claim) => !agreesWith(doubter.outcome, claim))
    .map((claim) => ({ ...claim, sure, doubter }));
}

/** Whether the config that one reading would deploy is far lower in the other's estimate. More data would not mend that. */
function losesItsLead({ verdict, config, rival, sure, doubter }: Dispute, margin: number): boolean {
  const [claimed, doubted] = [sure, doubter].map(({ gap }) => gap(config, rival));
  return verdict === "deploy" && !(doubted > claimed) && isMoved(claimed, doubted, margin);
}

/** Whether the leader on average has been passed in the latest periods. It is then no best bet, even with no verdict at stake. */
function isOvertaken(main: View, latest: View, margin: number): boolean {
  const [[was], [is]] = [main.outcome.leaders, latest.outcome.leaders];
  return latest.unknown.about === "drift" && was !== is && latest.gap(is, was) > margin;
}

/** Whether the doubter's bound is looser by more than the margin. A verdict that it only just misses is nothing to report. */
function isFarLooser({ verdict, config, rival, sure, doubter }: Dispute, margin: number): boolean {
  const side = verdict === "deploy" ? 1 : -1;
  const [claimed, doubted] = [sure, doubter].map(
    ({ bound }) => side * bound(rival, config, side * ERRORS).value,
  );
  return !(doubted - claimed <= margin);
}

/** Where the order was shuffled and no bias was found, only chance sets the fit with positions apart. */
function isChanceOfPositions(
  { config, rival, sure, doubter }: Dispute,
  unknown: Unknown,
  { findings }: FullDecision,
): boolean {
  if (unknown.about !== "position" || unknown.isConfounded) return false;
  const [claimed, doubted] = [sure, doubter].map(
    ({ bound }) => bound(rival, config, ERRORS).halfWidth,
  );
  return doubted < SHUFFLED * claimed && !findings.some(({ code }) => code === "position-bias");
}

function isSameUnknown(a: Unknown, b: Unknown): boolean {
  return a.about === b.about && (!("column" in a && "column" in b) || a.column === b.column);
}

function aloneIn({ gap, bound }: Reading, evidence: Evidence): Outcome {
  const compared = evidence.compared.map((group) =>
    group.toSorted((a, b) => gap(b, group[0]) - gap(a, group[0]) || 0),
  );
  return decideVerdicts(
    { ...evidence, compared, estimates: { ...evidence.estimates, bound } },
    false,
  );
}

/** Deploying is a claim about every rival that may keep the rules, and pruning is about one. */
function claimsOf({ verdicts, deploy }: Outcome, { compared }: Evidence): Claim[] {
  return compared.flat().flatMap((config) => {
    const verdict = verdicts.get(config);
    if (!verdict || verdict.because === "rule-broken" || config === deploy) return [];
    const claims: Claim[] = [];
    if (deploy !== null) claims.push({ verdict: "deploy", config: deploy, rival: config });
    if ("by" in verdict) claims.push({ verdict: "prune", config, rival: verdict.by.rival });
    return claims;
  });
}

/** A config that is in reserve is as good as one that is deployed. */
function agreesWith({ verdicts }: Outcome, { verdict, config }: Claim): boolean {
  const other = verdicts.get(config);
  return verdict === "deploy" ? other?.because === "close" : other?.verdict === "prune";
}

function answerOf(
  { leaders, deploy, verdicts }: Outcome,
  { data }: Evidence,
  unknown: Unknown | undefined,
): Answer {
  const pruned = [...verdicts].flatMap(([config, { verdict }]) =>
    verdict === "prune" ? [config] : [],
  );
  return {
    unknown,
    leader: leaders.length === 1 ? data.configs[leaders[0]].id : null,
    deploy: deploy === null ? null : data.configs[deploy].id,
    pruned: idsOf(data, pruned),
  };
}

import type { Warning } from "../core/errors.ts";
import { getOrInsert } from "../core/maps.ts";
import { bothEnds, listOf, plural } from "../core/words.ts";
import { keeps } from "../decide/guardrails/rule.ts";
import { hasEnded } from "../decide/result.ts";
import { stepToResume } from "../gate/next-step.ts";
import type { Step } from "../report/document.ts";
import { provenSentence } from "../report/words/switching.ts";
import { exampleChange, meanChange, suiteChange } from "./changes.ts";
import type { Measure } from "./method/measures.ts";
import { figuresOf, type Suspect } from "./method/review.ts";
import type { Case, Pair, Run } from "./method/suite.ts";
import { differs, type Screened, type Verdict } from "./method/suspects.ts";
import type { CheckResult, ExampleChange } from "./result.ts";
import type { CheckFacts } from "./run.ts";

/** A stored label needs about this many runs of an example to show that it used to pass. */
const ENOUGH_REPEATS = 5;
/** An example is listed once, under the first of these verdicts that it has on any measure. */
const WORST_FIRST: readonly Verdict[] = ["broken", "unproven", "open", "flaky"];

/** The command that runs the same check, with some more options. */
type Again = (more?: object) => string;

function changesOf(facts: CheckFacts, found: readonly Omit<Suspect, "verdict">[]): ExampleChange[] {
  const measures = new Map<Screened, Measure[]>();
  for (const { screened, watch } of found)
    getOrInsert(measures, screened, () => []).push(watch.measure);
  return [...measures].map(([screened, own]) => exampleChange(facts, screened, own));
}

function listed(facts: CheckFacts, verdict: Verdict): ExampleChange[] {
  const { suspects } = facts.found;
  const worse = WORST_FIRST.slice(0, WORST_FIRST.indexOf(verdict));
  const taken = new Set(suspects.flatMap((s) => (worse.includes(s.verdict) ? s.screened : [])));
  const own = suspects.filter((each) => each.verdict === verdict && !taken.has(each.screened));
  return changesOf(facts, own);
}

function improvedIn(facts: CheckFacts): ExampleChange[] {
  const suspected = new Set(facts.found.suspects.map(({ screened }) => screened));
  const better = facts.found.watches
    .filter(({ measure }) => !measure.rule)
    .flatMap((watch) => watch.cases.map((screened) => ({ watch, screened })))
    .filter(
      ({ watch, screened }) => !suspected.has(screened) && differs(watch.measure, screened, -1),
    );
  return changesOf(facts, better);
}

function whyStuck({ pairs }: Case): string {
  const last = pairs.findLast(({ baseline, candidate }) => baseline?.failure || candidate.failure);
  if (!last) return "The judge gave no answer.";
  const { baseline, candidate } = last;
  const alone = `The ${candidate.failure ? "candidate" : "baseline"} gave no result`;
  const what = baseline?.failure && candidate.failure ? "Neither side gave a result" : alone;
  return `${what}: ${bothEnds(candidate.problem ?? baseline?.problem ?? "", 300)}`;
}

function unsettledIn(facts: CheckFacts): CheckResult["unsettled"] {
  const { stuck, wanted } = facts.found;
  const about = ({ example, config }: Case, summary: string) => ({ example, config, summary });
  return [
    ...stuck.map((each) => about(each, whyStuck(each))),
    ...listed(facts, "unproven"),
    ...wanted.map((each) => about(each, "Some runs are still to be made.")),
  ];
}

function headline(
  { found, ending }: CheckFacts,
  { broken, losses, examples, unsettled, confidence }: Omit<CheckResult, "summary">,
): string {
  const all = plural(examples.length, "example");
  const count = (items: readonly { example: string }[]): number =>
    new Set(items.map(({ example }) => example)).size;
  const proven = provenSentence(confidence);
  if (broken.length > 0) return `This change broke ${count(broken)} of ${all}. ${proven}`;
  if (losses.length > 0) return `This change did worse across the ${all} as a whole. ${proven}`;
  if (found.outcome === "pass") return `Pass: no break was found in ${all}.`;
  if (ending.stopped === "budget") return "No answer yet: the check ran out of budget.";
  if (!hasEnded(ending.stopped)) return "No answer yet: the check stopped before its end.";
  if (found.stuck.length > 0 || unsettled.length === 0)
    return `No answer yet: ${count(found.stuck) || "all"} of ${all} could not be checked, because of failed calls that may not be the change's fault.`;
  return `No answer yet: ${count(unsettled)} of ${all} did worse in nearly every run, but the baseline's stored runs are too few to rule out luck.`;
}

function nextStepOf({ found, ending, maxCost, baseline }: CheckFacts, again: Again): Step {
  if (found.outcome === "pass") return { advice: "Go ahead with the change." };
  if (found.outcome === "regression") {
    const what = found.losses.length > 0 ? "what made it worse" : "what broke";
    return { advice: `Hold the change back. Fix ${what}, and check again:`, command: again() };
  }
  const resuming = stepToResume(ending.stopped, maxCost, again);
  if (resuming) return resuming;
  if (found.stuck.length === 0 && found.suspects.some(({ verdict }) => verdict === "unproven"))
    return {
      advice:
        "Check against the old code itself, by naming its commit with --base in place of --baseline-label.",
      alternative: `Or set sampling.repeats to ${ENOUGH_REPEATS} or more, run the sweep "${baseline.name}" again on the old code, and repeat this check.`,
    };
  const copy =
    baseline.kind === "commit"
      ? " The baseline runs in a copy of its commit, which has no build output and no new files."
      : "";
  return {
    advice: `Fix the cause of the failures.${copy} Then make the failed calls again:`,
    command: again({ retryErrors: true }),
    alternative: "If these failures are the agent's own, pass --on-error worst.",
  };
}

function* aboutEvidence({ found, suite }: CheckFacts): Generator<Warning> {
  for (const watch of found.watches) {
    const { rule } = watch.measure;
    if (!rule || found.wanted.length > 0) continue;
    const { baseline, candidate } = figuresOf(watch);
    if (keeps(rule, candidate) || (keeps(rule, baseline) && found.outcome !== "pass")) continue;
    const message = Number.isNaN(candidate)
      ? `No run of ${watch.config} gave a figure for your rule "${rule.text}", so it is not checked.`
      : `In these runs ${watch.config} breaks your rule "${rule.text}", but ${keeps(rule, baseline) ? "it is within noise of the baseline" : "so does the baseline"}.`;
    yield { code: "rule-not-kept", message };
  }
  const ungraded = suite.cases
    .filter(({ pairs }) => pairs.some(({ candidate }) => candidate.failure === "grader"))
    .map(({ example }) => example);
  if (ungraded.length > 0 && found.outcome === "pass") {
    const message = `On ${listOf([...new Set(ungraded)])}, a run of the candidate gave nothing that could be graded, and was made again.`;
    yield { code: "left-out", message };
  }
  const excluded = suite.excluded.map(({ example }) => example);
  if (excluded.length > 0)
    yield { code: "left-out", message: `Left out ${listOf(excluded)}, whose runs kept failing.` };
}

/** The last sign of a baseline that reached the new code by a way that we do not know. */
function aboutSameOutputs({ baseline, suite, sweep, found }: CheckFacts): Warning[] {
  if (baseline.kind !== "commit" || found.outcome !== "pass") return [];
  const digestOf = (run?: Run): unknown => run && sweep.results.head(run.key)?.digest;
  const isSame = ({ baseline, candidate }: Pair): boolean =>
    digestOf(baseline) === digestOf(candidate);
  const message = `Every output is the same as at ${baseline.name}. If the change should have altered some, the baseline may have reached the new code, as through a server or a copy outside the repository.`;
  return suite.cases.every(({ pairs }) => pairs.every(isSame))
    ? [{ code: "same-outputs", message }]
    : [];
}

export function publishCheck(facts: CheckFacts, again: Again): CheckResult {
  const { sweep, baseline, suite, found } = facts;
  const judging = found.watches.filter(
    (watch) =>
      watch.measure === found.watches[0].measure &&
      watch.measure.kind !== "mustPass" &&
      watch.cases.some(({ first }) => first.baseline),
  );
  const result = {
    schemaVersion: 1,
    name: sweep.design.name,
    label: sweep.label,
    outcome: found.outcome,
    confidence: suite.confidence,
    baseline: { kind: baseline.kind, name: baseline.name, commit: baseline.commit },
    configs: baseline.pairs.map(({ candidate }) => candidate.id),
    examples: [...new Set([...suite.cases, ...suite.excluded].map(({ example }) => example))],
    scoredBy: sweep.design.judgeMetric,
    judges: sweep.design.judges.map(({ name }) => name),
    broken: listed(facts, "broken"),
    flaky: listed(facts, "flaky"),
    improved: improvedIn(facts),
    unsettled: unsettledIn(facts),
    losses: found.losses.map((watch) => suiteChange(facts, watch)),
    means: judging.map((watch) => meanChange(facts, watch)),
    nextStep: nextStepOf(facts, again),
    spend: sweep.record.ledger.spend(),
    warnings: [...facts.warnings, ...aboutEvidence(facts), ...aboutSameOutputs(facts)],
  } as const;
  return { ...result, summary: headline(facts, result) };
}

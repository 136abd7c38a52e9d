// Says what happened to one example, or to the suite's mean, on one measure.

import { mean } from "simple-statistics";
import { gistOf } from "../core/read-message.ts";
import { fineDuration, formatScore, money, percent, plural } from "../core/words.ts";
import { countSentence, meanSentence, shownRun } from "../gate/before-after.ts";
import { oneSidedZ } from "../stats/distributions.ts";
import { pairedLead } from "../stats/paired.ts";
import { leadsIn, pairsUpTo } from "./method/broad-loss.ts";
import { figureOver, leadOf, type Measure } from "./method/measures.ts";
import type { Watch } from "./method/review.ts";
import type { Pair, Run } from "./method/suite.ts";
import type { Screened } from "./method/suspects.ts";
import type { CheckResult, ExampleChange, SideRuns, SuiteChange } from "./result.ts";
import type { CheckFacts } from "./run.ts";

function formatOf({ rule, isPassFail }: Measure): (figure: number) => string {
  if (isPassFail || rule?.name === "errors") return percent;
  if (rule?.name === "cost") return money;
  return rule?.name === "latency" ? fineDuration : formatScore;
}

/** @param end 0 to show the worst run, and -1 the best. */
function sideOf({ sweep }: CheckFacts, measure: Measure, all: readonly Run[], end: 0 | -1) {
  const distinct = [...new Map(all.map((run) => [run.key, run])).values()];
  const runs = distinct.filter((run) => !Number.isNaN(measure.figure(run)));
  const shown = runs.toSorted((a, b) => measure.value(a) - measure.value(b)).at(end) ?? all[0];

  return {
    runs: runs.length || distinct.length,
    mean: runs.length > 0 ? mean(runs.map(measure.figure)) : null,
    ...shownRun(sweep.results.body(shown.key), shown.problem),
  } satisfies SideRuns;
}

function exampleSentence(
  measure: Measure,
  pairs: readonly Pair[],
  { before, after }: Pick<ExampleChange, "before" | "after">,
): string {
  const { kind, name, rule } = measure;
  if (kind === "mustPass")
    return `It must pass, and it passed ${Math.round((after.mean ?? 0) * after.runs)} of ${after.runs} times.`;
  if (kind === "picks") {
    const [lost, won] = [-1, 1].map((way) =>
      pairs.filter((pair) => way * leadOf(measure, pair) > 0),
    );
    return `In ${plural(pairs.length, "comparison")}, the judge preferred the old output ${plural(lost.length, "time")} and the new one ${plural(won.length, "time")}.`;
  }
  const old = before ?? { runs: 0, mean: null };
  const did = kind === "errors" ? "ran without an error" : `passed "${name}"`;
  if (measure.isPassFail) return countSentence(did, old, after);
  const breach = rule ? ` The suite now breaks your rule "${name}".` : "";
  return meanSentence(rule?.name ?? name, old, after, formatOf(measure)) + breach;
}

/** @param measures Those on which it changed. A crash explains the others, so it comes first. */
export function exampleChange(
  facts: CheckFacts,
  { subject, first, retests }: Screened,
  measures: readonly Measure[],
): ExampleChange {
  const ordered = measures.toSorted(
    (a, b) => Number(b.kind === "errors") - Number(a.kind === "errors"),
  );
  const [measure] = ordered;
  const pairs = [first, ...retests.map(({ pair }) => pair)];
  const stored = facts.suite.isBaselineStored ? subject.history : [];
  const old = [...pairs.flatMap(({ baseline }) => baseline ?? []), ...stored];
  const now = pairs.map(({ candidate }) => candidate);
  const sides = {
    before: old.length > 0 ? sideOf(facts, measure, old, -1) : null,
    after: sideOf(facts, measure, now, 0),
  };
  return {
    example: subject.example,
    config: subject.config,
    input: gistOf(facts.sweep.record.exampleFields(subject.example)),
    measures: ordered.map(({ name }) => name),
    summary: exampleSentence(measure, pairs, sides),
    ...sides,
  };
}

/** Only the passes that every example had are used, since the suspects' retests are no fair sample. */
function fairPairs({ suite, found }: CheckFacts, { cases }: Watch): Pair[][] {
  return cases
    .filter(({ first }) => first.baseline)
    .map((each) => pairsUpTo(each, found.passes, suite));
}

export function suiteChange(facts: CheckFacts, watch: Watch): SuiteChange {
  const { config, measure } = watch;
  const { kind, name } = measure;
  const byCase = fairPairs(facts, watch);
  if (kind === "picks") {
    const rate = (1 + pairedLead(leadsIn(measure, byCase)).estimate) / 2;
    const summary = `The new outputs won ${percent(rate)} of the comparisons, with a tie as half a win.`;
    return { config, measure: name, baseline: 1 - rate, candidate: rate, summary };
  }
  const [baseline, candidate] = (["baseline", "candidate"] as const).map((side) =>
    figureOver(measure, side, byCase),
  );
  let subject = `The overall ${measure.isPassFail ? "pass rate on" : "mean of"} "${name}"`;
  if (kind === "errors") subject = "The share of runs without an error";
  if (kind === "rule") subject = `The figure for your rule "${name}"`;
  const [from, to] = [baseline, candidate].map(formatOf(measure));
  const went = from === to ? `stayed at ${to}` : `went from ${from} to ${to}`;
  const summary = `${subject} ${went}.`;
  return { config, measure: name, baseline, candidate, summary };
}

/** The suite's mean, with a lower bound on its change. A pass also says that bound. */
export function meanChange(facts: CheckFacts, watch: Watch): CheckResult["means"][number] {
  const { measure } = watch;
  const change = suiteChange(facts, watch);
  const leads = leadsIn(measure, fairPairs(facts, watch));
  const sizes = [...leads, change.baseline, change.candidate].map(Math.abs);
  const widest = measure.ends
    ? measure.ends[1] - measure.ends[0]
    : sizes.reduce((most, size) => Math.max(most, size), Number.MIN_VALUE);
  const lower = pairedLead(leads.map((lead) => lead / widest)).bound(
    -oneSidedZ(facts.suite.confidence),
  );
  const isPicks = measure.kind === "picks";
  const possibleLoss = Math.max(0, -lower * widest) / (isPicks ? 2 : 1);
  if (facts.found.outcome !== "pass") return { ...change, possibleLoss };
  const size = measure.isPassFail
    ? plural(Math.ceil(100 * possibleLoss), "point")
    : formatScore(possibleLoss);
  const caveat = isPicks
    ? `That rate could really be as low as ${percent(0.5 - possibleLoss)} without this check noticing.`
    : `With this few examples, it could still really be up to ${size} worse overall.`;
  const summary = `${change.summary} ${possibleLoss > 0 ? caveat : "That rules out a loss on average."}`;
  return { ...change, possibleLoss, summary };
}

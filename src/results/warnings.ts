import type { Dataset } from "../core/dataset.ts";
import { withRemedy } from "../core/errors.ts";
import { aboutFailures } from "../core/failure-log.ts";
import { bothEnds, listOf, plural, quote } from "../core/words.ts";
import type { LeftOut, Result } from "../decide/result.ts";
import { type AnalysisSettings, MIN_EXAMPLES } from "../decide/settings.ts";
import { type EvidenceWarning, finding } from "../decide/withholding.ts";
import type { LabelRecord } from "../store/label.ts";
import type { SweepData } from "./dataset.ts";
import type { Pool } from "./pool.ts";
import type { Gaps } from "./ran-set.ts";

const RETRY = "To try those calls again, run the sweep with --retry-errors.";

export function* aboutUnlisted(count: number): Generator<EvidenceWarning> {
  if (count === 0) return;
  const message = `The sweep did not run ${plural(count, "config")} of the grid. They are not listed, and no verdict covers them.`;
  yield { code: "not-compared", message };
}

function whyLeftOut(because: LeftOut["because"], names: readonly string[], latest: string): string {
  const named = `${names.length > 1 ? `${because}s` : because} ${listOf(names.map(quote), 4)}`;
  const judgeAgain =
    "Running an earlier label again judges its stored outputs as the design now says.";
  switch (because) {
    case "runner":
      return `the runner is not the one that ${latest} has.`;
    case "judge":
      return `the judge is not the one that ${latest} has. ${judgeAgain}`;
    case "metric":
      return `${latest} has a new or edited ${named}. ${judgeAgain}`;
    case "example":
    case "config":
      return `${latest} has edited or removed the ${named}.`;
    case "unfinished":
      return "their sets were never finished. Running a label again carries it on.";
    case "shared":
      return "a later label replays the same recorded outputs, which count once.";
  }
}

/** One warning for each reason, however many labels it is true of. */
export function* aboutLeftOut({ leftOut, label: latest }: Pool): Generator<EvidenceWarning> {
  for (const cause of new Set(leftOut.map(({ because }) => because))) {
    const all = leftOut.filter(({ because }) => because === cause);
    const runs = all.reduce((total, each) => total + each.runs, 0);
    const labels = listOf(
      all.map(({ label }) => label),
      4,
    );
    const names = [...new Set(all.flatMap((each) => each.names))];
    const message = `Left out ${plural(runs, "run")} of ${labels}, because ${whyLeftOut(cause, names, latest)}`;
    yield { code: "not-pooled", message };
  }
}

export function* aboutStalePicks({ stalePicks }: Gaps): Generator<EvidenceWarning> {
  if (stalePicks === 0) return;
  const message = `Left out ${plural(stalePicks, "review")} by people, of outputs or examples that have changed since. Undoing the edit brings them back.`;
  yield { code: "stale-reviews", message };
}

export function* aboutGaps(gaps: Gaps, unusableReplies: number): Generator<EvidenceWarning> {
  const { noJudgments, noScores, notRecorded, noReference } = gaps;

  if (noJudgments.length > 0) {
    const kinds = noJudgments.map((problem) => problem.split(":")[0]);
    const counts = [...new Set(kinds)].map(
      (kind) => `${kinds.filter((other) => other === kind).length} ${kind}`,
    );
    const fact = `The judge gave no judgment on ${plural(noJudgments.length, "set")} (${listOf(counts)}), which count against no config. The first was ${bothEnds(noJudgments[0], 200)}`;
    yield withRemedy("no-vote", fact, RETRY);
  }
  if (unusableReplies > noJudgments.length) {
    const message = `${plural(unusableReplies, "reply", "replies")} of the judge could not be used. Any cost is counted.`;
    yield { code: "unusable-replies", message, effect: "none" };
  }
  if (noScores.size > 0) {
    const [first] = noScores.values();
    const fact = `${plural(noScores.size, "score")} could not be taken, the first for ${bothEnds(first, 600)}.`;
    yield withRemedy("no-score", fact, RETRY);
  }
  if (gaps.doubtfulMetrics.size > 0) {
    const message = `Some stored scores of ${listOf([...gaps.doubtfulMetrics])} are 1 from an earlier release, which gave that to any program that printed a log line beside its score. If yours does, set the metric's version to a new value and run again. That scores the stored outputs, and runs no agent.`;
    yield { code: "old-command-scores", message };
  }
  if (gaps.maskedAlike > 0) {
    const message = `In ${plural(gaps.maskedAlike, "set")}, outputs that differ only in masked words counted as equal. If those words are part of the answer, remove mask.`;
    yield { code: "masked-alike", message };
  }
  if (gaps.unreviewed > 0) {
    const message = `People have yet to review ${plural(gaps.unreviewed, "comparison")}. They do that in the Review tab of bestworst view.`;
    yield { code: "awaiting-review", message };
  }
  if (notRecorded > 0) {
    const message = `Left out ${plural(notRecorded, "run")} that the replayed table does not have.`;
    yield { code: "not-recorded", message };
  }
  if (noReference.size > 0) {
    const fact = `Left out ${plural(noReference.size, "example")} on which the expectedFrom config failed.`;
    yield withRemedy("no-reference", fact, RETRY);
  }
}

/** The evidence checks withhold the verdicts where every score is 0. The metric may have said why. */
export function* aboutZeros(
  { outcome, value }: Dataset,
  { whyZero }: Gaps,
): Generator<EvidenceWarning> {
  if (outcome === "score" && whyZero && !value.some(Boolean))
    yield {
      code: "metric-reason",
      message: `The metric's first reason for a 0: ${bothEnds(whyZero, 400)}`,
    };
}

/** Copies of one input under several ids would pass for that many independent examples. */
export function* aboutRepeatedExamples(record: LabelRecord): Generator<EvidenceWarning> {
  const { examples, distinct, copies } = record.repeatedInputs();
  if (examples < MIN_EXAMPLES || 3 * distinct > 2 * examples) return;
  yield finding("repeated-examples", {
    fact: `the ${plural(examples, "example")} hold only ${plural(distinct, "different input")}`,
    detail: `${listOf(copies.map(quote), 3)} are the same. Copies count as independent, which makes the intervals too narrow. Keep one of each, and set sampling.repeats to run them more often.`,
  });
}

/** A model may well have no use for its tools in fewer runs than this. */
const RUNS_WITHOUT_TOOLS = 5;

/** A server can drop a request's tools and answer as usual, so that they seem to make no difference. */
function* aboutUnusedTools(toolCalls: SweepData["toolCalls"]): Generator<EvidenceWarning> {
  const ids = [...toolCalls].flatMap(([id, calls]) =>
    calls.length >= RUNS_WITHOUT_TOOLS && !calls.some(Boolean) ? id : [],
  );
  if (ids.length === 0) return;
  const message = `${listOf(ids, 4)} gave every answer without calling a tool, though tools were offered. Check that the model can use them. If its chat template has no place for tools, a server such as llama.cpp leaves them out and reports no error.`;
  yield { code: "unused-tools", message };
}

export function* aboutErrors(
  { failures, truncated, thinking, oldChats, toolCalls, design: { settings } }: SweepData,
  { onError }: AnalysisSettings,
): Generator<EvidenceWarning> {
  if (thinking.size > 0)
    yield finding("stored-thinking", {
      fact: `some outputs of ${listOf([...thinking], 4)} were graded with their thinking`,
      detail:
        "An earlier release stored the text in <think> tags as part of the answer, so they cannot be compared with outputs that leave it out. For a fair comparison, run again under a new --label.",
      concerns: [...thinking],
    });
  if (oldChats.size > 0)
    yield finding("stored-chats", {
      fact: `in some runs of ${listOf([...oldChats], 4)}, the agent may not have been sent what the user said`,
      detail:
        "An earlier release dropped the last message of a model that played the user, and sent some chats as JSON in place of turns. For a fair comparison, run again under a new --label.",
      concerns: [...oldChats],
    });
  if (truncated.length > 0) {
    const message = `${plural(truncated.length, "output")} of ${listOf([...new Set(truncated)])} stopped at maxTokens, and ${truncated.length === 1 ? "was judged as it was" : "were judged as they were"}.`;
    yield { code: "truncated-outputs", message };
  }
  yield* aboutUnusedTools(toolCalls);
  const mayBeCheck = failures.some(
    ({ cause, message }) => cause === "grader" && message.includes("Exit status 1: "),
  );
  const advice = mayBeCheck
    ? 'A grader that exits with 1 after writing to standard error may have crashed. If it means a failed check, have it print {"score": 0}.'
    : undefined;
  for (const warning of aboutFailures(failures, onError, advice))
    yield settings.runner?.replay === undefined
      ? withRemedy(warning.code, warning.message, RETRY)
      : warning;
}

export function* aboutAgreement(agreements: Result["agreement"] = []): Generator<EvidenceWarning> {
  for (const { judges, upper } of agreements) {
    if (upper === null || upper >= 0) continue;
    const message = `${listOf(judges)} agree less than chance would have them, so their judgments cancel and can pass for equality. Read some picks of each.`;
    yield { code: "judges-disagree", message };
  }
}

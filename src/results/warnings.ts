import type { Dataset } from "../core/dataset.ts";
import { abbreviate, listOf, percent, plural } from "../core/words.ts";
import { aboutMissingScores } from "../decide/missing-scores.ts";
import type { Result } from "../decide/result.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import type { EvidenceWarning } from "../decide/withholding.ts";
import type { Gaps } from "./ran-set.ts";

/**
 * Past this share of missing judgments or scores there is no verdict. Sets of identical outputs need
 * no judge, so a judge that is failing leaves mostly ties, which would pass for equality.
 */
const MOST_UNANSWERED = 0.25;

export function* aboutUnlisted(count: number): Generator<EvidenceWarning> {
  if (count === 0) return;
  const message = `The sweep did not run ${plural(count, "config")} of the grid. They are not listed, and no verdict covers them.`;
  yield { code: "not-compared", message };
}

export function* aboutGaps(gaps: Gaps, unusableReplies: number): Generator<EvidenceWarning> {
  const { answered, unanswered, noJudgments, noScores, notRecorded, noReference } = gaps;
  const retry = "--retry-errors asks again.";
  if (noJudgments.length > 0) {
    const kinds = noJudgments.map((problem) => problem.split(":")[0]);
    const counts = [...new Set(kinds)].map(
      (kind) => `${kinds.filter((other) => other === kind).length} ${kind}`,
    );
    yield {
      code: "no-vote",
      message: `The judge gave no judgment on ${plural(noJudgments.length, "set")} (${listOf(counts)}), which count against no config. The first was ${abbreviate(noJudgments[0], 200)}\n${retry}`,
    };
  }
  if (unusableReplies > noJudgments.length) {
    const message = `${plural(unusableReplies, "reply", "replies")} of the judge could not be used. Any cost is counted.`;
    yield { code: "unusable-replies", message };
  }
  if (noScores.size > 0) {
    const [first] = noScores.values();
    yield {
      code: "no-score",
      message: `${plural(noScores.size, "score")} could not be taken, the first for ${abbreviate(first, 200)}. ${retry}`,
    };
  }
  if (unanswered > MOST_UNANSWERED * (answered + unanswered)) {
    const share = percent(unanswered / (answered + unanswered));
    yield {
      code: "too-few-votes",
      message: `The judge has not answered for ${share} of what it is to judge, so the rest may not be typical.`,
      withhold: `the judge has not answered for ${share} of what it is to judge`,
    };
  }
  if (gaps.maskedAlike > 0) {
    const message = `In ${plural(gaps.maskedAlike, "set")}, outputs that differ only in masked words counted as equal. If those words are part of the answer, remove mask.`;
    yield { code: "masked-alike", message };
  }
  if (gaps.unreviewed > 0) {
    const message = `People have yet to review ${plural(gaps.unreviewed, "set")}. To review, run bestworst view on the design.`;
    yield { code: "awaiting-review", message };
  }
  if (notRecorded > 0) {
    yield {
      code: "not-recorded",
      message: `Left out ${plural(notRecorded, "run")} that the replayed table does not have.`,
    };
  }
  if (noReference.size > 0) {
    yield {
      code: "no-reference",
      message: `Left out ${plural(noReference.size, "example")} on which the expectedFrom config failed. ${retry}`,
    };
  }
}

/** Signs that the judging metric is broken. More runs would not cure it, so they do not prolong an adaptive sweep. */
export function* aboutMetric(
  data: Dataset,
  { whyZero }: Gaps,
  retired: readonly string[],
): Generator<EvidenceWarning> {
  const { outcome, value } = data;
  yield* aboutMissingScores(
    data,
    "If such outputs are failures, have the metric score them 0. If not, --retry-errors asks again.",
    retired,
  );
  // Outputs that all tie at 0 would pass for equality.
  if (outcome !== "score" || !value.includes(0) || value.some(Boolean)) return;
  yield {
    code: "all-zero",
    message:
      "Every output scored 0, so no config works, or the metric is broken. Check it against a few outputs." +
      (whyZero ? ` Its first reason: ${abbreviate(whyZero, 400)}` : ""),
    withhold: "every output scored 0",
  };
}

export function* aboutErrors(
  errors: ReadonlyMap<string, number>,
  truncated: readonly string[],
  { onError }: AnalysisSettings,
): Generator<EvidenceWarning> {
  if (truncated.length > 0) {
    const message = `${plural(truncated.length, "output")} of ${listOf([...new Set(truncated)])} stopped at maxTokens, and were judged as they were.`;
    yield { code: "truncated-outputs", message };
  }
  const [commonest] = [...errors].sort((a, b) => b[1] - a[1]);
  if (!commonest) return;
  const total = [...errors.values()].reduce((a, b) => a + b);
  const effect = onError === "worst" ? "lost to the runs that succeeded" : "were left out";
  yield {
    code: "failed-runs",
    message: `${plural(total, "run")} failed, and ${effect}. The commonest error: ${abbreviate(commonest[0], 300)}`,
  };
}

export function* aboutAgreement(agreements: Result["agreement"] = []): Generator<EvidenceWarning> {
  for (const { judges, upper } of agreements) {
    if (upper === null || upper >= 0) continue;
    const message = `${listOf(judges)} agree less than chance would have them, so their judgments cancel and can pass for equality. Read some picks of each.`;
    yield { code: "judges-disagree", message };
  }
}

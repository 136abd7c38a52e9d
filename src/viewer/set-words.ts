import { isSettled, problemOf } from "../calls/records.ts";
import type { Sweep } from "../results/sweep.ts";
import type { Story } from "../review/judgments.ts";

export function aboutFailures({ design }: Sweep, story: Story | undefined): string {
  if (!story?.forfeited.length) return "";
  const { forfeited, failed, rows } = story;
  if (forfeited.length < failed.length)
    return "A failure counts as a loss only where it is known to be the config's fault.";
  const isUnexplained = rows.some(
    ({ output }) => output.status === "failed" && output.cause !== "agent",
  );
  const counted =
    forfeited.length === 1
      ? "The run that failed counts as a loss"
      : `The ${forfeited.length} runs that failed count as losses`;
  return isUnexplained && !design.analysis.onError
    ? `${counted} here. Where nothing says whose fault a failure was, a verdict must also hold with it left out.`
    : `${counted}.`;
}

/** What happened to a set that has no best output. */
export function whyNoPick(sweep: Sweep, story: Story | undefined): string {
  if (!story) return "Its runs are not all done yet.";
  const { rows, lost, members, exampleFingerprint, fitted } = story;
  const made = rows.filter(({ output }) => output.status === "ok");
  if (made.length === 0)
    return rows.length === 0 && lost.length > 0
      ? "Every run was cut short by an outage, which counts against no config."
      : "Every run failed.";
  if (made.length === 1)
    return rows.length + lost.length > 1
      ? "Every run but one failed, so there was nothing to compare."
      : "It has only one run.";
  const { judgeMetric, people } = sweep.design;
  const outputs = made.length < rows.length ? "The runs that did not fail" : "The outputs";
  if (judgeMetric !== null) {
    const column = sweep.design.metrics.findIndex(({ name }) => name === judgeMetric);
    if (made.every(({ scores }) => scores[column] !== null))
      return `${outputs} have the same score on "${judgeMetric}".`;
    return story.finished
      ? `The metric "${judgeMetric}" gave some of them no score.`
      : "It is waiting for its scores.";
  }
  if (sweep.lineup(exampleFingerprint, members).candidates.length < 2)
    return `${outputs} ${sweep.design.blinding.mask.length > 0 ? "look the same once names are masked" : "are identical"}.`;
  if (people) return fitted.length > 0 ? "People called it a tie." : "It is waiting for a review.";
  const stored = sweep
    .ballots(exampleFingerprint, members)
    .map(({ key }) => sweep.results.judgments.get(key));
  const failure = stored.find((row) => row?.failure);
  if (failure) return `The judge failed (${problemOf(failure)}).`;
  return stored.every(isSettled) ? "The judge called it a tie." : "It is waiting for the judge.";
}

// An edited judge is compared with the last one that ran in full. An edit that was only tried is never the one to beat.

import { judgeFingerprint, type StoredDesign } from "../../spec/stored.ts";
import { noGaps } from "../ran-set.ts";
import { judgedSets } from "../read-sets.ts";
import { Sweep } from "../sweep.ts";

/** The same sweep, as its former judge saw it. */
export function underFormerJudge({ record, design, plan }: Sweep): Sweep {
  return new Sweep(record, { ...design, ranks: undefined, ...design.formerJudge }, plan);
}

function finishedSets(sweep: Sweep): number {
  const gaps = noGaps();
  for (const _ of judgedSets(sweep, sweep.sets(), gaps));
  return gaps.finishedSets;
}

function lastInFull(sweep: Sweep): StoredDesign["formerJudge"] {
  const { formerJudge, isJudgeOnTrial, people, judges, passes, ranks, judgeMetric, metrics } =
    sweep.design;
  // A run that was limited or stopped has judged fewer sets than the judge before it.
  const isPartial =
    formerJudge && (isJudgeOnTrial || finishedSets(sweep) < finishedSets(underFormerJudge(sweep)));
  return people || isPartial ? formerJudge : { judges, passes, ranks, judgeMetric, metrics };
}

/**
 * A design that is about to run, with the judge to compare its own with.
 * @param before The label as it last ran.
 * @param isTrial Whether only the reviewed sets are to be judged.
 */
export function withFormerJudge(
  design: StoredDesign,
  before: Sweep | undefined,
  isTrial = false,
): StoredDesign {
  if (!before) return design;
  const isSame = (other: StoredDesign): boolean =>
    judgeFingerprint(other) === judgeFingerprint(design);
  if (isSame(before.design)) {
    const { formerJudge, isJudgeOnTrial } = before.design;
    return { ...design, formerJudge, isJudgeOnTrial: isJudgeOnTrial && isTrial };
  }
  const formerJudge = lastInFull(before);
  const isUndone = isSame({ ...design, ...formerJudge });
  return isUndone ? design : { ...design, formerJudge, isJudgeOnTrial: isTrial };
}

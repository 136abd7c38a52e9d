import { analyse } from "../decide/analyse.ts";
import { hasEnded, type Result, type Stopped } from "../decide/result.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import type { StoredDesign } from "../spec/stored.ts";
import { fingerprintsOf, PEOPLE } from "../spec/stored.ts";
import { agreement } from "../stats/bias/agreement.ts";
import { SweepData } from "./dataset.ts";
import { type Gathered, gatherSweep } from "./gather.ts";
import type { JudgedSet } from "./judged-sets.ts";
import { leversOf, type Named } from "./levers.ts";
import { LossBook } from "./losses.ts";
import { segmentationOf } from "./segmentation.ts";
import type { Selection } from "./selection.ts";
import type { Sweep } from "./sweep.ts";
import { aboutAgreement } from "./warnings.ts";

/**
 * Analyses what the store holds of a sweep.
 * @param stopped How its last run ended.
 */
export function analyseSweep(
  sweep: Sweep,
  { limit, segment, ...named }: Selection & Named & { readonly segment?: readonly string[] } = {},
  overrides: Partial<AnalysisSettings> = {},
  stopped = sweep.record.row.stopped,
): Gathered & { result: Result; losses: LossBook } {
  const { design, label, results, record } = sweep;
  const { split } = named;
  const isReviewed = results.reviewers().length > 0;
  const byJudge = new Map<string, SweepData>();
  const hasSeveralJudges = isReviewed || design.judges.length * design.passes > 1;
  const losses = new LossBook(design);
  const visit = (set: JudgedSet): void => {
    losses.add(set);
    if (!hasSeveralJudges) return;
    const own =
      byJudge.get(set.judge) ?? new SweepData(sweep, { ...design.analysis, ...overrides });
    byJudge.set(set.judge, own);
    own.add(set);
  };
  const gathered = gatherSweep(sweep, { split, limit, overrides, visit });
  const { data, settings, warnings, sets, gaps } = gathered;
  const state = stateOf(design, gathered, stopped);
  const result = analyse(data, settings, {
    levers: leversOf(sweep, gathered, state, named, overrides),
    wholeGrid: true,
    warnings,
    segmentation: segment && segmentationOf(sweep, segment),
  });
  const judges = [...byJudge].map(([name, own]) => ({ name, data: own.dataset() }));
  if (isReviewed && !design.people)
    judges.push({ name: PEOPLE, data: gatherSweep(sweep.judgedBy(PEOPLE), { split, limit }).data });
  const agreements = judges.flatMap((first, index) =>
    judges.slice(index + 1).flatMap((second) => {
      const found = agreement(first.data, second.data, settings.confidence);
      return found ? [{ judges: [first.name, second.name] as const, ...found }] : [];
    }),
  );
  return {
    ...gathered,
    losses,
    result: {
      ...result,
      agreement: agreements,
      warnings: [...result.warnings, ...aboutAgreement(agreements)],
      losses: losses.losses(
        result.configs.map((config) => config.id),
        results,
      ),
      sweep: {
        name: design.name,
        label,
        stopped: state,
        plannedSets: sets.length,
        finishedSets: gaps.finishedSets,
        sampling: design.sampling,
        fingerprints: fingerprintsOf(design),
      },
      spend: record.ledger.spend(),
    },
  };
}

/** The last run may have been of other examples than these, or under another judge. */
function stateOf(design: StoredDesign, { sets, gaps }: Gathered, stopped: Stopped): Stopped {
  if (gaps.finishedSets === sets.length)
    return design.sampling.strategy === "adaptive" ? stopped : "finished";
  if (!hasEnded(stopped)) return stopped;
  return gaps.unreviewed > 0 ? "review" : "unfinished";
}

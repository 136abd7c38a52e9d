import { analyse } from "../decide/analyse.ts";
import { hasEnded, type Result, type Stopped } from "../decide/result.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import { asJudgedBy, fingerprintsOf, PEOPLE } from "../spec/stored.ts";
import { agreement } from "../stats/bias/agreement.ts";
import type { Database } from "../store/database.ts";
import { Ledger } from "../store/ledger.ts";
import { Results } from "../store/results.ts";
import type { Selection, SweepState } from "../sweep/stage.ts";
import { SweepData } from "./dataset.ts";
import { type Gathered, gatherSweep } from "./gather.ts";
import type { JudgedSet } from "./judged-sets.ts";
import { LossBook } from "./losses.ts";
import { segmentationOf } from "./segmentation.ts";
import { aboutAgreement } from "./warnings.ts";

/**
 * Analyses what the store holds of a sweep.
 * @param stopped How its last run ended.
 */
export function analyseSweep(
  db: Database,
  sweep: SweepState,
  stopped: Stopped,
  { split, limit, segment }: Selection & { readonly segment?: readonly string[] },
  overrides: Partial<AnalysisSettings>,
): Gathered & { result: Result; losses: LossBook } {
  const { design, id, label } = sweep;
  const isReviewed = new Results(db, id).reviewers().length > 0;
  const byJudge = new Map<string, SweepData>();
  const hasSeveralJudges = isReviewed || design.judges.length * design.passes > 1;
  const losses = new LossBook(design);
  const visit = (set: JudgedSet): void => {
    losses.add(set);
    if (!hasSeveralJudges) return;
    const own = byJudge.get(set.judge) ?? new SweepData(design);
    byJudge.set(set.judge, own);
    own.add(set);
  };
  const gathered = gatherSweep(db, sweep, {
    split,
    limit,
    overrides,
    visit,
  });
  if (isReviewed && !design.people)
    byJudge.set(
      PEOPLE,
      gatherSweep(db, { ...sweep, design: asJudgedBy(design, PEOPLE, []) }, { split, limit }).all,
    );

  const { all, data, settings, warnings, sets, gaps } = gathered;
  const result = analyse(data, settings, {
    wholeGrid: true,
    warnings,
    segmentation: segment && segmentationOf(db, sweep, segment),
  });
  const judges = [...byJudge].map(([name, own]) => ({ name, data: own.dataset() }));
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
      configs: result.configs.map((config) => ({ ...config, metrics: all.metricMeans(config.id) })),
      agreement: agreements,
      warnings: [...result.warnings, ...aboutAgreement(agreements)],
      losses: losses.losses(
        result.configs.map((config) => config.id),
        gathered.view.results,
      ),
      sweep: {
        name: design.name,
        label,
        stopped: standing(gathered, stopped),
        plannedSets: sets.length,
        finishedSets: gaps.finishedSets,
        sampling: design.sampling,
        fingerprints: fingerprintsOf(sweep),
      },
      spend: new Ledger(db, id).spend(),
    },
  };
}

/** The last run may have been of other examples than these, or under another judge. */
function standing({ view, sets, gaps }: Gathered, stopped: Stopped): Stopped {
  if (gaps.finishedSets === sets.length)
    return view.design.sampling.strategy === "adaptive" ? stopped : "finished";
  if (!hasEnded(stopped)) return stopped;
  return gaps.unreviewed > 0 ? "review" : "unfinished";
}

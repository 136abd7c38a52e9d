import { LIMITS } from "../core/limits.ts";
import { analyse } from "../decide/analyse.ts";
import { hasEnded, type Result, type Stopped } from "../decide/result.ts";
import { type AnalysisSettings, DEFAULT_SETTINGS } from "../decide/settings.ts";
import { agreement } from "../stats/agreement.ts";
import type { Database } from "../store/database.ts";
import { Ledger } from "../store/ledger.ts";
import { Results } from "../store/results.ts";
import { Sweeps } from "../store/sweeps.ts";
import { judgedSets } from "./judged-sets.ts";
import { noGaps } from "./ran-set.ts";
import { asJudgedBy, fingerprintsOf, PEOPLE } from "./resolved.ts";
import { type Selection, type SweepState, select } from "./stage.ts";
import { aboutErrors, aboutGaps, aboutUnlisted } from "./sweep-cautions.ts";
import { SweepData } from "./sweep-data.ts";
import { SweepView } from "./view.ts";

/**
 * Analyses what the store holds of a sweep.
 * @param stopped How its last run ended.
 */
export function analyseSweep(
  db: Database,
  sweep: SweepState,
  stopped: Stopped,
  selection: Selection,
  overrides: Partial<AnalysisSettings>,
): { result: Result; settings: AnalysisSettings } {
  const { design, id, label } = sweep;
  const view = new SweepView(sweep, label, new Results(db, id));
  const sets = view.inScope(sweep.plan, select(sweep.examples, selection));
  const gaps = noGaps();
  const isAdaptive = design.sampling.strategy === "adaptive";
  const live = design.configs.filter((config) => config.live).length;
  // Listing the configs that were never run would take a large grid past the limit for verdicts.
  const all = new SweepData(design, isAdaptive && live > LIMITS.denseConfigs ? "run" : "grid");
  const byJudge = new Map<string, SweepData>();
  const isReviewed = view.results.reviewers().length > 0;
  const errors = new Map<string, number>();
  const truncated: string[] = [];
  for (const set of judgedSets(view, sets, gaps)) {
    all.add(set);
    for (const { config, output } of set.rows)
      if (output.usage?.includes('"truncated":true')) truncated.push(design.configs[config].id);
    for (const { output } of set.rows)
      if (output.error) errors.set(output.error, (errors.get(output.error) ?? 0) + 1);
    if (design.judges.length * design.passes < 2 && !isReviewed) continue;
    const own = byJudge.get(set.judge) ?? new SweepData(design);
    byJudge.set(set.judge, own);
    own.add(set);
  }

  if (isReviewed && !design.people) {
    const theirs = asJudgedBy(design, PEOPLE, []);
    const people = new SweepData(theirs);
    for (const set of judgedSets(
      new SweepView({ ...sweep, design: theirs }, label, view.results),
      sets,
      noGaps(),
    ))
      people.add(set);
    byJudge.set(PEOPLE, people);
  }

  const finished = gaps.finishedSets === sets.length;
  const isRepeatedLook =
    isAdaptive ||
    !finished ||
    new Sweeps(db).hasGrownSinceLook(id, selection.split, gaps.finishedSets);
  const settings: AnalysisSettings = {
    ...DEFAULT_SETTINGS,
    ...design.analysis,
    boundary: isRepeatedLook ? "sequential" : "fixed",
    ...overrides,
    retired: [...all.retired(), ...(overrides.retired ?? [])],
  };
  const ledger = new Ledger(db, id);
  const data = all.dataset();
  const cautions = [
    ...aboutUnlisted(live + all.retired().length - data.configs.length),
    ...aboutGaps(gaps, ledger.unusableReplies()),
    ...aboutErrors(errors, truncated, settings),
  ];
  const result = analyse(data, settings, { wholeGrid: true, cautions });
  const judges = [...byJudge].map(([name, own]) => ({ name, data: own.dataset() }));
  return {
    settings,
    result: {
      ...result,
      configs: result.configs.map((config) => ({ ...config, metrics: all.metricMeans(config.id) })),
      agreement: judges.flatMap((first, index) =>
        judges.slice(index + 1).flatMap((second) => {
          const found = agreement(first.data, second.data, settings.confidence);
          return found ? [{ judges: [first.name, second.name] as const, ...found }] : [];
        }),
      ),
      sweep: {
        name: design.name,
        label,
        stopped: finished
          ? isAdaptive
            ? stopped
            : "finished"
          : hasEnded(stopped)
            ? gaps.unreviewed > 0
              ? "review"
              : "unfinished"
            : stopped,
        plannedSets: sets.length,
        finishedSets: gaps.finishedSets,
        sampling: design.sampling,
        fingerprints: fingerprintsOf(sweep),
      },
      spend: ledger.spend(),
    },
  };
}

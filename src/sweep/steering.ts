import type { AnalysisSettings } from "../decide/settings.ts";
import { SweepData } from "../results/dataset.ts";
import { judgedSets } from "../results/judged-sets.ts";
import { noGaps } from "../results/ran-set.ts";
import type { SweepView } from "../results/sweep.ts";
import { aboutGaps } from "../results/warnings.ts";
import { type NextBatch, nextBatch } from "../sampling/adaptive.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import { unitsInOrder } from "../sampling/units.ts";
import type { Database } from "../store/database.ts";
import { Ledger } from "../store/ledger.ts";
import { Sweeps } from "../store/sweeps.ts";

interface Steered {
  readonly db: Database;
  readonly id: number;
  readonly view: SweepView;
  /** The ids of the examples that it may use. */
  readonly examples: readonly string[];
  readonly settings: AnalysisSettings;
}

/**
 * Chooses an adaptive sweep's batches. It looks only when every planned set is complete, and stores
 * each batch before it is run, so a sweep that is killed and resumed makes the same choices.
 */
export function steerer({
  db,
  id,
  view,
  examples,
  settings,
}: Steered): (planned: readonly PlannedSet[]) => NextBatch {
  const { design } = view;
  const sweeps = new Sweeps(db);
  const units = unitsInOrder(examples, design.sampling.repeats, design.sampling.seed);
  const gathered = new SweepData(design, "run");
  const gaps = noGaps();
  let setsRead = 0;
  // Once steered, the label's data is a repeated look under any later strategy too.
  sweeps.recordLook(id, undefined, 0);

  return (planned) => {
    for (const set of judgedSets(view, planned.slice(setsRead), gaps)) gathered.add(set);
    setsRead = planned.length;
    if (gaps.unreviewed > 0) return { sets: [], decided: false, contenders: [], deploy: null };
    const data = gathered.dataset();
    const retired = [...gathered.retired(), ...settings.retired];
    const perCall = new Ledger(db, id).meanJudgeCost();
    const step = nextBatch({
      sampling: design.sampling,
      grid: new Map(
        [...design.configs.entries()].filter(
          ([, config]) => config.live && !retired.includes(config.id),
        ),
      ),
      units,
      planned,
      data,
      settings: {
        ...settings,
        boundary: "sequential",
        // Without a prior, one undefeated config would stop the sweep with an error.
        prior: settings.prior === "none" ? 2 : settings.prior,
        retired: retired.filter((name) => data.configs.some((config) => config.id === name)),
      },
      warnings: [...aboutGaps(gaps, 0)],
      judgeCost: perCall && perCall * design.judges.length * design.passes,
    });
    sweeps.addSets(id, step.sets);
    return step;
  };
}

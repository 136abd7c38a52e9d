import type { Dataset } from "../core/dataset.ts";
import { LIMITS } from "../core/limits.ts";
import { Measurements } from "../decide/measurements.ts";
import { type AnalysisSettings, DEFAULT_SETTINGS } from "../decide/settings.ts";
import type { EvidenceWarning } from "../decide/warnings.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import type { Database } from "../store/database.ts";
import { Ledger } from "../store/ledger.ts";
import { Results } from "../store/results.ts";
import { Sweeps } from "../store/sweeps.ts";
import { type Selection, type SweepState, select } from "../sweep/stage.ts";
import { SweepData } from "./dataset.ts";
import { type JudgedSet, judgedSets } from "./judged-sets.ts";
import { type Gaps, noGaps, ranSet } from "./ran-set.ts";
import { SweepView } from "./sweep.ts";
import { aboutErrors, aboutGaps, aboutMetric, aboutUnlisted } from "./warnings.ts";

/** What the store holds of a sweep, ready for any analysis. */
export interface Gathered {
  readonly view: SweepView;
  readonly sets: readonly PlannedSet[];
  readonly all: SweepData;
  readonly data: Dataset;
  readonly gaps: Gaps;
  readonly settings: AnalysisSettings;
  readonly warnings: readonly EvidenceWarning[];
}

interface Gathering extends Selection {
  readonly overrides?: Partial<AnalysisSettings>;
  readonly view?: SweepView;
  readonly visit?: (set: JudgedSet) => void;
}

export function gatherSweep(db: Database, sweep: SweepState, options: Gathering): Gathered {
  const { design, id } = sweep;
  const { overrides = {}, view = new SweepView(sweep, sweep.label, new Results(db, id)) } = options;
  const sets = view.inScope(sweep.plan, select(sweep.examples, options));
  const gaps = noGaps();
  const isAdaptive = design.sampling.strategy === "adaptive";
  const live = design.configs.filter((config) => config.live).length;
  // Listing the configs that were never run would take a large grid past the limit for verdicts.
  const all = new SweepData(design, isAdaptive && live > LIMITS.denseConfigs ? "run" : "grid");
  const errors = new Map<string, number>();
  const truncated: string[] = [];
  for (const set of judgedSets(view, sets, gaps)) {
    all.add(set);
    options.visit?.(set);
    for (const { config, output } of set.rows) {
      if (output.usage?.includes('"truncated":true')) truncated.push(design.configs[config].id);
      if (output.error) errors.set(output.error, (errors.get(output.error) ?? 0) + 1);
    }
  }

  const isRepeatedLook =
    isAdaptive ||
    gaps.finishedSets < sets.length ||
    new Sweeps(db).hasGrownSinceLook(id, options.split, gaps.finishedSets);
  const settings: AnalysisSettings = {
    ...DEFAULT_SETTINGS,
    ...design.analysis,
    boundary: isRepeatedLook ? "sequential" : "fixed",
    ...overrides,
    retired: [...all.retired(), ...(overrides.retired ?? [])],
  };
  const data = all.dataset();
  const warnings = [
    ...aboutUnlisted(live + all.retired().length - data.configs.length),
    ...aboutGaps(gaps, design.people ? 0 : new Ledger(db, id).unusableReplies()),
    ...aboutMetric(data, gaps),
    ...aboutErrors(errors, truncated, settings),
  ];
  return { view, sets, all, data, gaps, settings, warnings };
}

/** The metrics, cost, latency and failures of these sets' runs, judged or not, each run counted once. */
export function figuresOfSweep({ view, sets }: Pick<Gathered, "view" | "sets">): Measurements {
  const { configs, metrics } = view.design;
  const figures = new Measurements(metrics.map(({ name }) => name));
  const counted = new Set<string>();
  for (const set of sets) {
    for (const { key, config, output, scores } of ranSet(view, set, noGaps())?.rows ?? []) {
      if (counted.has(`${config} ${key}`)) continue;
      counted.add(`${config} ${key}`);
      figures.add(configs[config].id, set.example, {
        ...output,
        failed: output.status === "failed",
        scores,
      });
    }
  }
  return figures;
}

import type { Dataset } from "../core/dataset.ts";
import { requireConfig } from "../core/errors.ts";
import { byCodeUnit } from "../core/words.ts";
import { type Tally, tally } from "../stats/tally.ts";
import type { Bound, Estimates, Estimator } from "./estimators/estimator.ts";
import { unbounded } from "./estimators/estimator.ts";
import type { Utilities } from "./estimators/wins.ts";
import { byWins } from "./estimators/wins.ts";
import type { AnalysisSettings } from "./settings.ts";
import { examplesLacking } from "./settings.ts";

/** What the data says, before anything is decided. */
export interface Evidence {
  readonly data: Dataset;
  readonly settings: AnalysisSettings;
  readonly counts: Tally;
  /** What verdicts rest on. */
  readonly estimates: Estimates;
  /** The fit in log-odds, which a result always reports. */
  readonly utilities: Utilities;
  /** The groups of two or more configs, each best first. No other config has an estimate. */
  readonly compared: readonly (readonly number[])[];
  readonly retired: ReadonlySet<number>;
}

export function estimatorFor(_data: Dataset, _settings: AnalysisSettings): Estimator {
  return byWins;
}

export function gatherEvidence(data: Dataset, settings: AnalysisSettings): Evidence {
  const ids = data.configs.map((config) => config.id);
  const retired = settings.retired.map((id) => requireConfig(id, ids, "--retired"));

  const counts = tally(data, settings);
  const utilities = byWins.fit(data, settings, counts);
  const estimator = estimatorFor(data, settings);
  const estimates = estimator === byWins ? utilities : estimator.fit(data, settings, counts);

  // Estimates that differ only by rounding are equal, and then the id decides.
  const rounded = estimates.estimate.map((own) => Math.round(own * 1e7));
  const compared = estimates.groups
    .filter((group) => group.length > 1)
    .map((group) =>
      group.toSorted((a, b) => rounded[b] - rounded[a] || byCodeUnit(ids[a], ids[b])),
    );
  return { data, settings, counts, estimates, utilities, compared, retired: new Set(retired) };
}

/** The estimator's bound on `a`'s lead over `b`, unless one was seen too seldom to show anything. */
export function boundOn({ counts, estimates }: Evidence, a: number, b: number, z: number): Bound {
  const isThin = examplesLacking(counts.configs[a]) + examplesLacking(counts.configs[b]) > 0;
  return isThin ? unbounded(z) : estimates.bound(a, b, z);
}

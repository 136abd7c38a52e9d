import type { Dataset } from "../core/dataset.ts";
import { badOption, requireConfig } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { byCodeUnit } from "../core/words.ts";
import { scoreScaleOf } from "../stats/scores/range.ts";
import { type Tally, tally } from "../stats/tally.ts";
import type { Bound, Estimates, Estimator } from "./estimators/estimator.ts";
import { unbounded } from "./estimators/estimator.ts";
import type { Scores } from "./estimators/score.ts";
import { byScore } from "./estimators/score.ts";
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
  /** Those estimates, if they are by score. */
  readonly scores: Scores | undefined;
  /** The fit in log-odds, which a result always reports. By score, it is made when first asked for. */
  readonly utilities: Utilities;
  /** The groups of two or more configs, each best first. No other config has an estimate. */
  readonly compared: readonly (readonly number[])[];
  readonly retired: ReadonlySet<number>;
}

export function estimatorFor(data: Dataset, settings: AnalysisSettings): Estimator {
  const { by, margin, scoreMargin, scoreRange, adjust } = settings;
  if (data.outcome !== "score" && (by === "score" || scoreMargin !== undefined))
    throw badOption(
      `--by score and --score-margin are for scores, and these are ${data.outcome}s. Remove that setting, or name a score: a file's column with --score, or a sweep's metric with --judge.`,
    );
  if (data.outcome !== "score" || by === "wins" || data.configs.length > LIMITS.denseConfigs)
    return byWins;
  if (by === "score" && adjust.length > 0)
    throw badOption(
      "--adjust works on wins, and not on mean scores. Remove it, or pass --by wins.",
    );
  const speaksOfWins =
    adjust.length > 0 ||
    (margin !== "auto" &&
      scoreMargin === undefined &&
      !scoreScaleOf(data.runs, scoreRange).isPassFail);
  return by === undefined && speaksOfWins ? byWins : byScore;
}

export function gatherEvidence(data: Dataset, settings: AnalysisSettings): Evidence {
  const ids = data.configs.map((config) => config.id);
  const retired = settings.retired.map((id) => requireConfig(id, ids, "--retired"));

  const tallied = tally(data, settings);
  const estimator = estimatorFor(data, settings);
  const scores = estimator === byScore ? byScore.fit(data, settings, tallied) : undefined;
  let utilities = estimator === byWins ? byWins.fit(data, settings, tallied) : undefined;
  const estimates = scores ?? utilities ?? estimator.fit(data, settings, tallied);
  const configs = tallied.configs.map((own, i) => ({ ...own, examples: estimates.examplesOf[i] }));
  return {
    ...{ data, settings, estimates, scores, retired: new Set(retired) },
    counts: { ...tallied, configs, examples: estimates.examples },
    compared: comparedIn(estimates, data),
    get utilities(): Utilities {
      utilities ??= byWins.fit(data, settings, tallied);
      return utilities;
    },
  };
}

/** The groups of two or more configs, each best first. */
export function comparedIn({ estimate, groups }: Estimates, { configs }: Dataset): number[][] {
  // Estimates that differ only by rounding are equal, and then the id decides.
  const rounded = estimate.map((own) => Math.round(own * 1e7));
  return groups
    .filter((group) => group.length > 1)
    .map((group) =>
      group.toSorted((a, b) => rounded[b] - rounded[a] || byCodeUnit(configs[a].id, configs[b].id)),
    );
}

/** The estimator's bound on `a`'s lead over `b`, unless one was seen too seldom to show anything. */
export function boundOn({ counts, estimates }: Evidence, a: number, b: number, z: number): Bound {
  const isThin = examplesLacking(counts.configs[a]) + examplesLacking(counts.configs[b]) > 0;
  return isThin ? unbounded(z) : estimates.bound(a, b, z);
}

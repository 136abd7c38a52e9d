import type { Dataset } from "../core/dataset.ts";
import { InputError } from "../core/errors.ts";
import { byCodeUnit, quote, suggest } from "../core/words.ts";
import { examineJudge, type JudgeBias } from "../stats/bias.ts";
import { type Fitter, prepareFit, type UtilityFit } from "../stats/fit.ts";
import type { Connectivity } from "../stats/graph.ts";
import { type Tally, tally } from "../stats/tally.ts";
import { autoMargin } from "./margin.ts";
import type { AnalysisSettings } from "./settings.ts";

/** What the data says, before anything is decided. */
export interface Evidence extends Connectivity {
  readonly data: Dataset;
  readonly settings: AnalysisSettings;
  readonly counts: Tally;
  readonly fit: Fitter;
  readonly perConfig: UtilityFit;
  readonly bias: JudgeBias;
  /** The groups of two or more configs, each best first. No other config has a utility. */
  readonly compared: readonly (readonly number[])[];
  readonly retired: ReadonlySet<number>;
  /** In net preference. */
  readonly margin: number;
}

export function gatherEvidence(data: Dataset, settings: AnalysisSettings): Evidence {
  const ids = data.configs.map((config) => config.id);
  const retired = settings.retired.map((id) => {
    if (ids.includes(id)) return ids.indexOf(id);
    throw new InputError(
      "unknown-config",
      `--retired names ${quote(id)}, which is no config here. ${suggest(id, ids)}`,
    );
  });
  const counts = tally(data, settings);
  const { groups, unbounded, fit: plainFit } = prepareFit(data, settings);
  const plain = plainFit();
  const adjust = counts.judgments > 0 ? settings.adjust : [];
  const { bias, fit: adjustedFit } = examineJudge(data, settings, adjust, groups, plain);
  const perConfig = adjustedFit?.() ?? plain;
  // Utilities that differ only by rounding are equal, and then the id decides.
  const rounded = perConfig.utility.map((u) => Math.round(u * 1e7));
  const compared = groups
    .filter((group) => group.length > 1)
    .map((group) =>
      group.toSorted((a, b) => rounded[b] - rounded[a] || byCodeUnit(ids[a], ids[b])),
    );
  return {
    data,
    settings,
    counts,
    groups,
    unbounded,
    fit: adjustedFit ?? plainFit,
    perConfig,
    bias,
    compared,
    retired: new Set(retired),
    margin: settings.margin === "auto" ? autoMargin(counts.decisiveShare) : settings.margin,
  };
}

import type { Dataset } from "../core/dataset.ts";
import { InputError } from "../core/errors.ts";
import { byCodeUnit, quote, suggest } from "../core/words.ts";
import { examineJudge, type JudgeBias } from "../stats/bias/bias.ts";
import { type Fitter, prepareFit, type UtilityFit } from "../stats/fit.ts";
import type { Connectivity } from "../stats/graph.ts";
import type { FitSettings } from "../stats/settings.ts";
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
  /** Other defensible fits of the same data. Nothing counts as shown unless they show it too. */
  readonly sensitivityFits: readonly UtilityFit[];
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
  const {
    bias,
    fit: adjustedFit,
    fitWithPositions,
  } = examineJudge(data, settings, adjust, groups, plain);
  const perConfig = adjustedFit?.() ?? plain;
  const refit = (changes: Partial<FitSettings>): UtilityFit => {
    const changed = { ...settings, ...changes };
    const again = prepareFit(data, changed).fit();
    return (adjustedFit && examineJudge(data, changed, adjust, groups, again).fit?.()) ?? again;
  };
  // A failure's lost pairs weigh less than a best pick, which flatters a brilliant but flaky config.
  const hasForfeits =
    data.outcome !== "score" &&
    settings.onError === "worst" &&
    counts.configs.some(({ errorRate }) => errorRate);
  // A tight prior pulls every gap inside the margin, whatever the data says.
  const hasTightPrior = settings.prior !== "none" && settings.prior < 1;
  const sensitivityFits = [
    ...(fitWithPositions ? [fitWithPositions()] : []),
    ...(hasForfeits ? [refit({ heavyForfeits: true })] : []),
    ...(hasTightPrior ? [refit({ prior: 1 })] : []),
  ];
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
    sensitivityFits,
    bias,
    compared,
    retired: new Set(retired),
    margin: settings.margin === "auto" ? autoMargin(counts.decisiveShare) : settings.margin,
  };
}

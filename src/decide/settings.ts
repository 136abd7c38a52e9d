import type { SampleColumns } from "../core/sample-columns.ts";
import type { ScoreRange } from "../stats/scores/range.ts";
import type { Bias, FitSettings } from "../stats/settings.ts";

export const PREFERENCES = ["cost", "latency", "quality"] as const;
export type Preference = (typeof PREFERENCES)[number];

export interface DecisionSettings {
  /** One minus the chance of a wrong deploy, and of pruning the best. */
  readonly confidence: number;
  /** The difference not worth caring about, as P(win) - P(lose) head to head. */
  readonly margin: number | "auto";
  /** What scores are compared by. Default: `score`. */
  readonly by?: "score" | "wins";
  /** The margin under `by: score`, and the lowest and highest possible score, in the score's units. */
  readonly scoreMargin?: number | "auto";
  readonly scoreRange?: ScoreRange;
  /** Which way the score points. Default: as its source says, or its name. */
  readonly better?: "higher" | "lower";
  /** Codes of the evidence checks whose findings are known, and withhold nothing. */
  readonly accept?: readonly string[];
  /** How to choose among configs that are good enough. Default: cost if known, else quality. */
  readonly prefer?: Preference;
  /** Whose verdict to give. Default: the judge's, unless people overrule it. */
  readonly basis?: "judge" | "people";
  /** `sequential` when the data has been analysed before and then added to. */
  readonly boundary: "fixed" | "sequential";
  /** The id of the config that is in production. */
  readonly current?: string;
  /** Rules that a config must keep, such as "no_pii >= 0.97". */
  readonly require?: readonly string[];
  /** Short for rules on the mean cost, the median latency and the share of runs that fail. */
  readonly maxCostPerRun?: number;
  readonly maxLatencyMs?: number;
  readonly maxErrorRate?: number;
}

export interface AnalysisSettings
  extends Omit<FitSettings, "heavyForfeits">,
    DecisionSettings,
    SampleColumns {
  /** The highest order of factor term: 1 for main effects only, 0 for no factorial fit. */
  readonly interactions: number;
  /** Biases of the judge to take out of the utilities. */
  readonly adjust: readonly Bias[];
  /** What a failure of unknown cause means. By default, a verdict must hold either way. */
  readonly onError?: "worst" | "exclude";
  /** Scores that stand for no score. */
  readonly missing?: readonly (number | string)[];
  /** Ids of configs whose judgments stay in the fit, but which get no verdict. */
  readonly retired: readonly string[];
}

export const DEFAULT_SETTINGS: AnalysisSettings = {
  model: "auto",
  prior: 2,
  errors: "cluster",
  interactions: 2,
  adjust: [],
  retired: [],
  confidence: 0.95,
  margin: "auto",
  boundary: "fixed",
};

/** With fewer examples than this, clustered errors are too rough to deploy or prune on. */
export const MIN_EXAMPLES = 20;

export const FEWEST_EXAMPLES = 5;

/**
 * How many more different examples a config needs before any bound on it is trusted. Its standard error
 * comes from how the examples vary. Five do when each is judged once; with repeats, it takes ten.
 */
export function examplesLacking({ examples, shown }: { examples: number; shown: number }): number {
  return Math.max(0, (shown >= 2 * examples ? 2 : 1) * FEWEST_EXAMPLES - examples);
}

/** The findings of the evidence checks, any of which a user may accept. */
export const FINDINGS = [
  "too-few-votes",
  "uneven-scores",
  "missing-examples",
  "at-floor",
  "all-zero",
  "constant-scores",
  "off-scale",
  "empty-outputs",
  "refused-outputs",
  "truncated-outputs",
  "constant-outputs",
  "identical-outputs",
  "unused-counts",
  "repeated-examples",
  "untested-judge",
  "differing-inputs",
  "stored-thinking",
  "stored-chats",
  "length-bias",
] as const;

/** The settings that still hold where picks take the place of scores. */
export function forPicks<Settings extends Partial<AnalysisSettings>>(
  settings: Settings,
): Omit<Settings, "by" | "scoreMargin" | "scoreRange" | "better"> {
  const { by: _, scoreMargin: __, scoreRange: ___, better: ____, ...rest } = settings;
  return rest;
}

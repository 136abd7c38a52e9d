import { mean } from "simple-statistics";
import type { Dataset } from "../../core/dataset.ts";
import { endOfJudged, exampleId } from "../../core/dataset.ts";
import { cellsOfScores } from "../../stats/scores/cells.ts";
import type { ScoreFit } from "../../stats/scores/fit.ts";
import { fitScores, RUN_NOISE } from "../../stats/scores/fit.ts";
import type { ScoreScale } from "../../stats/scores/range.ts";
import { scoreScaleOf } from "../../stats/scores/range.ts";
import { scoreGapInWords } from "../margin.ts";
import type { AnalysisSettings } from "../settings.ts";
import type { Estimates, Estimator, Pairing, Scale } from "./estimator.ts";
import { leadOver } from "./estimator.ts";

export interface Scores
  extends Estimates,
    ScoreScale,
    Pick<ScoreFit, "mean" | "unit" | "halfWidth"> {}

/** Compares mean scores, with each example's own level removed. */
export const byScore: Estimator<Scores> = { fit: estimateScores, pair: pairByScore };

/** The `auto` margin is this share of the typical difference between two configs, and at least this share of the range. */
const AUTO_MARGIN = { ofDifference: 0.1, ofRange: 0.02 };

function estimateScores(data: Dataset, settings: AnalysisSettings): Scores {
  const own = scoreScaleOf(data.runs, settings.scoreRange);
  const fit = fitScores(data, { ...settings, ...own });
  const { utility: estimate, uncertainty } = fit.perConfig;
  return {
    ...fit,
    ...own,
    scale: scaleOf(own, fit.unit),
    margin: marginOf(settings, own, () => typicalDifference(data, own, settings)),
    estimate,
    uncertainty,
    bound: (a, b, z) => {
      const { guarded: halfWidth, plain } = fit.halfWidth(a, b, z);
      const value = estimate[a] - estimate[b] + Math.sign(z) * halfWidth;
      return { value, halfWidth, guard: Math.max(0, halfWidth - plain) };
    },
    information: ({ length }, pairs) => {
      pairs.fill(1 / (length * RUN_NOISE), 0, (length * (length - 1)) / 2);
    },
    warnings: [],
  };
}

function pairByScore(
  data: Dataset,
  settings: AnalysisSettings,
  baseline: number,
  candidate: number,
): Pairing {
  const own = scoreScaleOf(data.runs, settings.scoreRange);
  const unit = own.range[1] - own.range[0];
  const both = meansOnSharedExamples(data, own, settings, baseline, candidate);
  const byExample = new Map(
    [...both].map(([id, [theirs, ours]]) => [
      id,
      Math.abs(ours - theirs) < 1e-12 * unit ? 0 : (ours - theirs) / unit,
    ]),
  );
  const leads = [...byExample.values()];
  const margin = marginOf(
    settings,
    own,
    () => unit * (leads.length > 0 ? mean(leads.map(Math.abs)) : 0),
  );
  const lead = { ...leadOver(leads, unit), scale: scaleOf(own, 1), margin };
  return { examples: byExample.size, byExample, unit, lead };
}

/** By example, the baseline's mean score and the candidate's. */
export function meansOnSharedExamples(
  data: Dataset,
  { range: [low] }: ScoreScale,
  { onError }: AnalysisSettings,
  ...configs: [baseline: number, candidate: number]
): Map<string, number[]> {
  const { start, example, config, sum, runs } = cellsOfScores(
    data,
    onError === "worst" ? low : Number.NaN,
  );
  const shared = new Map<string, number[]>();
  for (const [index, number] of example.entries()) {
    const present = config.subarray(start[index], start[index + 1]);
    const cells = configs.map((wanted) => present.indexOf(wanted));
    if (cells.includes(-1)) continue;
    shared.set(
      exampleId(data, number),
      cells.map((cell) => sum[start[index] + cell] / runs[start[index] + cell]),
    );
  }
  return shared;
}

function scaleOf({ isPassFail }: ScoreScale, unit: number): Scale {
  return {
    fromGap: (gap) => gap * unit,
    toGap: (amount) => amount / unit,
    words: (amount) => scoreGapInWords(amount, isPassFail),
  };
}

function marginOf(
  { scoreMargin, margin }: AnalysisSettings,
  own: ScoreScale,
  typical: () => number,
): number {
  // A lead in pass rate is a net preference, so there the two margins are one.
  const given = scoreMargin ?? (own.isPassFail ? margin : "auto");
  if (given !== "auto") return given;
  return Math.max(
    AUTO_MARGIN.ofRange * (own.range[1] - own.range[0]),
    AUTO_MARGIN.ofDifference * typical(),
  );
}

/** The mean absolute difference between two scores of one set. */
export function typicalDifference(
  { setStart, value }: Dataset,
  { range: [low] }: ScoreScale,
  { onError }: AnalysisSettings,
): number {
  let [total, pairs] = [0, 0];
  for (let set = 0; set < setStart.length - 1; set++) {
    const from = setStart[set];
    const to =
      onError === "worst" ? setStart[set + 1] : endOfJudged(value, from, setStart[set + 1]);
    // The rows are in falling order, so each is above all that follow it and below all before.
    for (let row = from; row < to; row++)
      total += (Number.isNaN(value[row]) ? low : value[row]) * (to - 1 - row - (row - from));
    pairs += ((to - from) * (to - from - 1)) / 2;
  }
  return pairs > 0 ? total / pairs : 0;
}

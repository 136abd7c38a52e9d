import { mean } from "simple-statistics";
import { range } from "../../core/column.ts";
import type { Dataset } from "../../core/dataset.ts";
import { LIMITS } from "../../core/limits.ts";
import { guardedHalfWidth } from "../../stats/gaffke.ts";
import { cellsOfScores } from "../../stats/scores/cells.ts";
import { fitScores, RUN_NOISE } from "../../stats/scores/fit.ts";
import { type ScoreScale, scoreScaleOf } from "../../stats/scores/range.ts";
import type { ConfigTally, Tally } from "../../stats/tally.ts";
import type { AnalysisSettings } from "../settings.ts";
import {
  byCluster,
  byExampleId,
  type Estimates,
  type Estimator,
  leadOver,
  type Pairing,
  type Scale,
  unbounded,
} from "./estimator.ts";

/** Compares mean scores, with each example's own level removed. */
export const byScore: Estimator = { fit: estimateScores, pair: pairByScore };

/** The `auto` margin is this share of the typical difference between two configs, and at least this share of a known range. */
const AUTO_MARGIN = { ofDifference: 0.1, ofRange: 0.02 };

function estimateScores(data: Dataset, settings: AnalysisSettings, counts: Tally): Estimates {
  const scores = scoreScaleOf(data.runs, settings.scoreRange);
  const [low, high] = scores.range;
  const margin = marginOf(settings, scores, () => typicalDifference(data, low));
  if (data.configs.length > LIMITS.denseConfigs) return plainAverages(counts, scores, margin);
  const fit = fitScores(data, { ...settings, ...scores });
  const { unit, groups, examples, examplesOf, perConfig, model } = fit;
  const { utility: estimate, uncertainty } = perConfig;
  return {
    margin,
    estimate,
    uncertainty,
    groups,
    examples,
    examplesOf,
    perConfig,
    model,
    scale: scaleOf(scores, unit),
    quality: fit.mean,
    fit: fit.fit,
    findings: [],
    readings: () => [],
    bound: (a, b, z) => {
      const { guarded: halfWidth, plain } = fit.halfWidth(a, b, z);
      const value = estimate[a] - estimate[b] + Math.sign(z) * halfWidth;
      return { value, halfWidth, guard: Math.max(0, halfWidth - plain) };
    },
    halfWidth: (config, z) =>
      fit.halfWidth(config, undefined, z)[settings.prior === "none" ? "plain" : "guarded"],
    information,
    averageOn: (tallies, effects) => {
      let [sum, runs] = [0, 0];
      for (const [config, tally] of tallies.entries()) {
        const { total, count } = totalScore(tally, low);
        sum += total - count * unit * effects[config];
        runs += count;
      }
      return sum / runs;
    },
    // On the example that has not been seen, the two sides are the whole range apart.
    guarded: (halfWidth, seen, z) =>
      guardedHalfWidth(
        { variance: (halfWidth / z) ** 2, third: 0 },
        (high - low) / unit / (seen + 1),
        z,
        seen,
      ),
  };
}

/** The sum of a config's scores, and how many there are. A failed run scores `low`. */
function totalScore(
  { meanScore, weightOf: { scored, failed } }: ConfigTally,
  low: number,
): { total: number; count: number } {
  return { total: scored * (meanScore ?? 0) + failed * low, count: scored + failed };
}

function information({ length }: readonly number[], pairs: Float64Array): void {
  pairs.fill(1 / (length * RUN_NOISE), 0, (length * (length - 1)) / 2);
}

/** Too many configs to fit are listed by their plain averages. These have no errors, so nothing is decided. */
function plainAverages(counts: Tally, scores: ScoreScale, margin: number): Estimates {
  const quality = Float64Array.from(counts.configs, (tally) => {
    const { total, count } = totalScore(tally, scores.range[0]);
    return total / count;
  });
  const scored = range(quality.length).filter((config) => !Number.isNaN(quality[config]));
  const average = scored.reduce((sum, config) => sum + quality[config] / scored.length, 0);
  const estimate = quality.map((score) => score - average || 0);
  const unfitted = (): never => {
    throw new Error("Plain averages have no fit behind them.");
  };
  return {
    margin,
    quality,
    estimate,
    information,
    scale: scaleOf(scores, 1),
    uncertainty: null,
    groups: [
      scored,
      ...range(quality.length).flatMap((i) => (Number.isNaN(quality[i]) ? [[i]] : [])),
    ],
    examples: counts.examples,
    examplesOf: counts.configs.map(({ examples }) => examples),
    findings: [{ code: "too-many-configs", withhold: true }],
    bound: (_, __, z) => unbounded(z),
    readings: () => [],
    halfWidth: unfitted,
    fit: unfitted,
    averageOn: unfitted,
    guarded: unfitted,
    model: { curvatureAt: unfitted, precision: 0, guard: 0 },
  };
}

function pairByScore(
  data: Dataset,
  settings: AnalysisSettings,
  baseline: number,
  candidate: number,
): Pairing {
  const scores = scoreScaleOf(data.runs, settings.scoreRange);
  const scale = scaleOf(scores, 1);
  const { widest } = scale;
  const { start, example, config, mean: scoreOf } = cellsOfScores(data, scores.range[0]);
  const byExample = new Map<number, number>();
  const [before, after]: number[][] = [[], []];
  for (const [index, number] of example.entries()) {
    const present = config.subarray(start[index], start[index + 1]);
    const cells = [baseline, candidate].map((wanted) => present.indexOf(wanted));
    if (cells.includes(-1)) continue;
    const [theirs, ours] = cells.map((cell) => scoreOf[start[index] + cell]);
    const lead = (ours - theirs) / widest;
    byExample.set(number, Math.abs(lead) < 1e-12 ? 0 : lead);
    before.push(theirs);
    after.push(ours);
  }
  const leads = byCluster(data, byExample);
  const hasAny = leads.length > 0;
  const margin = marginOf(settings, scores, () =>
    hasAny ? widest * mean([...byExample.values()].map(Math.abs)) : 0,
  );
  return {
    examples: leads.length,
    byExample: byExampleId(data, byExample),
    means: hasAny ? { baseline: mean(before), candidate: mean(after) } : undefined,
    lead: { ...leadOver(leads, widest), scale, margin },
  };
}

export function scaleOf({ range: scoreRange, isPassFail }: ScoreScale, unit: number): Scale {
  return {
    units: { by: "score", scoreRange, passFail: isPassFail },
    unit,
    widest: scoreRange[1] - scoreRange[0],
    fromGap: (gap) => gap * unit,
    toGap: (lead) => lead / unit,
  };
}

/** The margin that the settings give, in the score's units. */
export function givenMargin(
  { scoreMargin, margin }: AnalysisSettings,
  { isPassFail }: ScoreScale,
): number | undefined {
  // A lead in pass rate is a net preference, so there the two margins are one.
  const given = scoreMargin ?? (isPassFail ? margin : "auto");
  return given === "auto" ? undefined : given;
}

function marginOf(settings: AnalysisSettings, scale: ScoreScale, typical: () => number): number {
  const given = givenMargin(settings, scale);
  if (given !== undefined) return given;
  const [{ isBounded }, [low, high]] = [scale, scale.range];
  // The largest score seen grows with the data, so a margin taken from it would hide any loss in the end.
  const least = isBounded ? AUTO_MARGIN.ofRange * (high - low) : 0;
  return Math.max(least, AUTO_MARGIN.ofDifference * typical());
}

/** The mean absolute difference between two scores of one set. An example's sets count as one, however often it was run. */
function typicalDifference(
  { exampleStart, setStart, value, weight }: Dataset,
  low: number,
): number {
  let [total, pairs] = [0, 0];
  for (let example = 0; example < exampleStart.length - 1; example++) {
    const share = (weight?.[example] ?? 1) / (exampleStart[example + 1] - exampleStart[example]);
    for (let set = exampleStart[example]; set < exampleStart[example + 1]; set++) {
      const from = setStart[set];
      const to = setStart[set + 1];
      // The rows are in falling order, so each is above all that follow it and below all before.
      for (let row = from; row < to; row++)
        total +=
          share * (Number.isNaN(value[row]) ? low : value[row]) * (to - 1 - row - (row - from));
      pairs += (share * (to - from) * (to - from - 1)) / 2;
    }
  }
  return pairs > 0 ? total / pairs : 0;
}

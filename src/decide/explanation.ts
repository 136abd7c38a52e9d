import type { Warning } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { formatP, listOf } from "../core/words.ts";
import { holm } from "../stats/distributions.ts";
import { cellsOf, type Levels } from "../stats/factors/coding.ts";
import { type FactorialFit, type FactorTerm, fitFactorial } from "../stats/factors/factorial.ts";
import type { Estimates } from "./estimators/estimator.ts";
import type { Evidence } from "./evidence.ts";
import type { EffectResult, Prediction, Result, TermResult } from "./result.ts";
import { examplesLacking } from "./settings.ts";
import { winRate } from "./summary.ts";
import { summariseTerm } from "./term-words.ts";
import type { FullDecision } from "./verdicts.ts";

export type Explanation = Pick<Result, "terms" | "factorial" | "predictions" | "warnings">;

const NOTHING: Explanation = { terms: [], factorial: null, predictions: [], warnings: [] };

/**
 * Which factors and interactions matter, from the factorial fit. It never bears on a verdict.
 * @param wholeGrid Whether the dataset lists every config worth predicting, run or not.
 */
export function explainFactors(
  evidence: Evidence,
  { withheld }: FullDecision,
  wholeGrid: boolean,
): Explanation {
  const { data, settings, counts, estimates, scores } = evidence;
  const fitOf = (own: Estimates): ReturnType<typeof fitFactorial> =>
    own.uncertainty?.guarded.matrix
      ? fitFactorial({
          ...own,
          data,
          interactions: settings.interactions,
          clusters: settings.errors === "cluster" ? counts.examples : null,
        })
      : null;
  const fit = fitOf(estimates);
  if (fit === null) return NOTHING;
  if (fit === "too-large") {
    const message = `${data.factors.length} factors make too many terms to fit. Lower --interactions.`;
    return { ...NOTHING, warnings: [{ code: "too-many-terms", message }] };
  }

  const again = scores ? fitOf(evidence.utilities) : fit;
  const inLogOdds = again === "too-large" ? null : again;
  const alpha = 1 - settings.confidence;
  const adjusted = holm(fit.terms.map((term) => term.pValue));
  const described = fit.terms.map((term, index): Omit<TermResult, "summary"> => {
    const factors = term.factors.map((factor) => factor.name);
    return {
      term: factors.join(":"),
      factors,
      df: term.df,
      pValue: term.pValue,
      adjustedPValue: adjusted[index],
      significant: !withheld && !hasThinCell(term, evidence) && (adjusted[index] ?? 1) < alpha,
      effects: effectsOf(term, inLogOdds?.terms[index], evidence),
    };
  });
  return {
    terms: described.map((term) => ({ ...term, summary: summariseTerm(term, described, scores) })),
    factorial: { logLikelihood: inLogOdds?.logLikelihood ?? 0, lackOfFit: fit.lackOfFit },
    predictions: predictionsOf(fit, inLogOdds, evidence, wholeGrid),
    warnings: [...warningsAbout(fit, alpha)],
  };
}

/** Whether one of a term's cells rests on too few examples for its error to be trusted. */
function hasThinCell({ factors }: FactorTerm, { data, counts }: Evidence): boolean {
  const cells = new Map<string, { examples: number; shown: number }>();
  for (const [index, { levels }] of data.configs.entries()) {
    const key = JSON.stringify(factors.map(({ name }) => levels[name]));
    const { examples = 0, shown = 0 } = cells.get(key) ?? {};
    cells.set(key, {
      examples: examples + counts.configs[index].examples,
      shown: shown + counts.configs[index].shown,
    });
  }
  return [...cells.values()].some((cell) => cell.examples > 0 && examplesLacking(cell) > 0);
}

function effectsOf(
  term: FactorTerm,
  inLogOdds: FactorTerm | undefined,
  { data, counts, scores }: Evidence,
): EffectResult[] {
  return cellsOf(term.factors).map((levels, cell) => {
    const sum = { shown: 0, best: 0, scored: 0, score: 0 };
    for (const [index, config] of data.configs.entries()) {
      if (!term.factors.every(({ name }) => config.levels[name] === levels[name])) continue;
      const { shown, best, scored, meanScore } = counts.configs[index];
      sum.shown += shown;
      sum.best += best;
      sum.scored += scored;
      sum.score += scored * (meanScore ?? 0);
    }
    return {
      levels,
      estimate: inLogOdds?.effects?.[cell]?.estimate ?? null,
      se: inLogOdds?.effects?.[cell]?.se ?? null,
      score: scores && term.effects ? scores.unit * term.effects[cell].estimate : null,
      scoreSe: scores && term.effects ? scores.unit * term.effects[cell].se : null,
      meanScore: sum.scored > 0 ? sum.score / sum.scored : null,
      winRate: winRate(sum),
    };
  });
}

function predictionsOf(
  fit: FactorialFit,
  inLogOdds: FactorialFit | null,
  evidence: Evidence,
  wholeGrid: boolean,
): Prediction[] {
  const { data, compared, retired, scores } = evidence;
  const utilityOf = inLogOdds?.predict;
  const { predict, factors } = fit;
  const gridSize = factors.reduce((size, factor) => size * factor.levels.length, 1);
  if (!predict || !utilityOf || (!wholeGrid && gridSize > LIMITS.gridConfigs)) return [];
  const idOf = (levels: Levels): string => data.factors.map((name) => levels[name]).join("/");
  const known = new Set(
    [...compared[0], ...retired].map((config) => idOf(data.configs[config].levels)),
  );
  const sample = data.configs[compared[0][0]].levels;
  const grid = wholeGrid
    ? data.configs.map((config) => config.levels)
    : cellsOf(factors).map((cell) => ({ ...sample, ...cell }));
  const wasRun = (name: string, level: string): boolean =>
    (factors.find((factor) => factor.name === name)?.levels ?? [sample[name]]).includes(level);
  return grid
    .filter(
      (levels) =>
        !known.has(idOf(levels)) && data.factors.every((name) => wasRun(name, levels[name])),
    )
    .map((levels) => {
      const [{ estimate, se }, own] = [utilityOf(levels), predict(levels)];
      const [leader] = compared[0];
      const score = scores
        ? scores.mean[leader] + scores.unit * (own.estimate - scores.estimate[leader])
        : null;
      return {
        id: idOf(levels),
        levels,
        utility: estimate,
        se,
        score,
        scoreSe: scores ? scores.unit * own.se : null,
      };
    })
    .sort((a, b) => (b.score ?? b.utility) - (a.score ?? a.utility));
}

function* warningsAbout({ terms, lackOfFit }: FactorialFit, alpha: number): Generator<Warning> {
  const inseparable = terms
    .filter((term) => term.effects === null)
    .map((term) => term.factors.map((factor) => factor.name).join(":"));
  if (inseparable.length > 0) {
    yield {
      code: "inseparable-terms",
      message:
        `The configs that were run cannot separate ${listOf(inseparable)} from the other terms. ` +
        "Run the missing combinations of levels to measure them.",
    };
  }
  if (lackOfFit.pValue !== null && lackOfFit.pValue < alpha) {
    yield {
      code: "factorial-misfit",
      message:
        `The configs differ in ways that these terms do not explain (${formatP(lackOfFit.pValue)}), ` +
        "so read effects and predictions as rough, or raise --interactions. Verdicts are unaffected.",
    };
  }
}

import { formatP, listOf, percent } from "../core/words.ts";
import type { Result, TermResult } from "../decide/result.ts";
import { effectOf } from "../decide/term-words.ts";
import { twoSidedZ } from "../stats/distributions.ts";
import { type Block, column, type LineChart, note, numbers } from "./document.ts";
import { unitsOf } from "./units.ts";

const MOST_LEVELS = 250;
const MOST_PREDICTIONS = 5;

export function termSentence({ summary, adjustedPValue }: TermResult): string {
  return `${summary.slice(0, -1)} (${formatP(adjustedPValue ?? 1)}).`;
}

export function unclearSentences(terms: readonly TermResult[]): string[] {
  const unclear = terms.filter((term) => !term.significant && term.df > 0).map((term) => term.term);
  return unclear.length > 0 ? [`No clear effect: ${listOf(unclear, 12)}.`] : [];
}

export function predictionSentences({ predictions, decision }: Result, most: number): string[] {
  const { level, error } = unitsOf(decision);
  const best = predictions
    .slice(0, most)
    .map(
      ({ id, utility, se, score, scoreSe }) =>
        `${id} ${level(score ?? utility)} (error ${error(scoreSe ?? se)})`,
    );
  return best.length > 0 ? [`Not run, and only predicted from the factors: ${listOf(best)}.`] : [];
}

/** Each level of each factor, best first within its factor. */
export function levelRows(
  terms: readonly TermResult[],
): (TermResult["effects"][number] & { name: string })[] {
  return terms
    .filter((term) => term.factors.length === 1)
    .flatMap(({ term, effects }) =>
      effects
        .toSorted((a, b) => (effectOf(b) ?? 0) - (effectOf(a) ?? 0))
        .map((effect) => ({ name: `${term}: ${effect.levels[term]}`, ...effect })),
    );
}

export function factorBlocks(result: Result): Block[] {
  const { terms, decision } = result;
  if (terms.length === 0) return [];
  const real = terms.filter((term) => term.significant);
  const rows = levelRows(terms).slice(0, MOST_LEVELS);
  const z = twoSidedZ(decision.confidence);
  const units = unitsOf(decision);
  const pairs = real.filter((term) => term.factors.length === 2);
  return [
    ...real.filter((term) => !pairs.includes(term)).map((term) => ({ text: termSentence(term) })),
    {
      columns: [
        column("Level", rows, ({ name }) => name),
        ...numbers("Effect", rows, effectOf, units.gap),
        ...numbers(
          "±",
          rows,
          (row) => row.scoreSe ?? row.se,
          (se) => units.error(z * se),
        ),
        ...numbers(
          decision.passFail ? "Pass rate" : "Mean score",
          rows,
          (row) => row.meanScore,
          units.average,
        ),
        ...(decision.by === "score" ? [] : numbers("Best", rows, (row) => row.winRate, percent)),
      ],
      strips: {
        title: `Effect on ${units.name.toLowerCase()}, with its ${percent(decision.confidence)} interval`,
        format: units.gapTick,
        after: 1,
        spans: rows.map((row) => {
          const [mid, reach] = [effectOf(row), z * (row.scoreSe ?? row.se ?? 0)];
          return mid === null ? null : { low: mid - reach, mid, high: mid + reach };
        }),
      },
    },
    ...(pairs.length > 0 ? [{ charts: pairs.map((term) => interactionChart(term, result)) }] : []),
    ...[...unclearSentences(terms), ...predictionSentences(result, MOST_PREDICTIONS)].map(note),
  ];
}

/** The fitted quality of each cell of two factors. Lines that are not parallel are the interaction. */
function interactionChart(term: TermResult, { terms, configs, decision }: Result): LineChart {
  const { name: quality, levelTick } = unitsOf(decision);
  const average = (configs[0].score ?? 0) - (configs[0].scoreLead ?? 0);
  const levelsOf = (factor: string): string[] => [
    ...new Set(term.effects.map(({ levels }) => levels[factor])),
  ];
  const [drawn, across] = term.factors.toSorted((a, b) => levelsOf(a).length - levelsOf(b).length);
  const parts = terms.filter(({ factors }) => factors.every((name) => term.factors.includes(name)));
  const qualityAt = (cell: Readonly<Record<string, string>>): number | null => {
    const sum = parts.reduce(
      (total, { factors, effects }) =>
        total +
        (effectOf(
          effects.find(({ levels }) => factors.every((name) => levels[name] === cell[name])),
        ) ?? Number.NaN),
      average,
    );
    return Number.isNaN(sum) ? null : sum;
  };
  return {
    caption: termSentence(term),
    across: levelsOf(across),
    y: { title: `${quality}, by ${across}`, format: levelTick },
    lines: levelsOf(drawn).map((level) => ({
      name: `${drawn}: ${level}`,
      values: levelsOf(across).map((other) => qualityAt({ [drawn]: level, [across]: other })),
    })),
  };
}

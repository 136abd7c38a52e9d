import { formatP, formatScore, listOf, percent, signed } from "../core/words.ts";
import type { Result, TermResult } from "../decide/result.ts";
import { twoSidedZ } from "../stats/distributions.ts";
import { type Block, column, type LineChart, note, numbers } from "./document.ts";

const MOST_LEVELS = 250;
const MOST_PREDICTIONS = 5;

export function termSentence({ summary, adjustedPValue }: TermResult): string {
  return `${summary.slice(0, -1)} (${formatP(adjustedPValue ?? 1)}).`;
}

export function unclearSentences(terms: readonly TermResult[]): string[] {
  const unclear = terms.filter((term) => !term.significant && term.df > 0).map((term) => term.term);
  return unclear.length > 0 ? [`No clear effect: ${listOf(unclear, 12)}.`] : [];
}

export function predictionSentences({ predictions }: Result, most: number): string[] {
  const best = predictions
    .slice(0, most)
    .map(({ id, utility, se }) => `${id} ${signed(utility)} (error ${se.toFixed(2)})`);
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
        .toSorted((a, b) => (b.estimate ?? 0) - (a.estimate ?? 0))
        .map((effect) => ({ name: `${term}: ${effect.levels[term]}`, ...effect })),
    );
}

export function factorBlocks(result: Result): Block[] {
  const { terms, decision } = result;
  if (terms.length === 0) return [];
  const real = terms.filter((term) => term.significant);
  const rows = levelRows(terms).slice(0, MOST_LEVELS);
  const z = twoSidedZ(decision.confidence);
  const pairs = real.filter((term) => term.factors.length === 2);
  return [
    ...real.filter((term) => !pairs.includes(term)).map((term) => ({ text: termSentence(term) })),
    {
      columns: [
        column("Level", rows, ({ name }) => name),
        ...numbers("Effect", rows, (row) => row.estimate, signed),
        ...numbers(
          "±",
          rows,
          (row) => row.se,
          (se) => (z * se).toFixed(2),
        ),
        ...numbers("Mean score", rows, (row) => row.meanScore, formatScore),
        ...numbers("Best", rows, (row) => row.winRate, percent),
      ],
      strips: {
        title: `Effect on utility, with its ${percent(decision.confidence)} interval`,
        format: String,
        after: 1,
        spans: rows.map(({ estimate: mid, se }) =>
          mid === null ? null : { low: mid - z * (se ?? 0), mid, high: mid + z * (se ?? 0) },
        ),
      },
    },
    ...(pairs.length > 0 ? [{ charts: pairs.map((term) => interactionChart(term, terms)) }] : []),
    ...[...unclearSentences(terms), ...predictionSentences(result, MOST_PREDICTIONS)].map(note),
  ];
}

/** The fitted utility of each cell of two factors. Lines that are not parallel are the interaction. */
function interactionChart(term: TermResult, terms: readonly TermResult[]): LineChart {
  const levelsOf = (factor: string): string[] => [
    ...new Set(term.effects.map(({ levels }) => levels[factor])),
  ];
  const [drawn, across] = term.factors.toSorted((a, b) => levelsOf(a).length - levelsOf(b).length);
  const parts = terms.filter(({ factors }) => factors.every((name) => term.factors.includes(name)));
  const utilityAt = (cell: Readonly<Record<string, string>>): number | null => {
    const sum = parts.reduce(
      (total, { factors, effects }) =>
        total +
        (effects.find(({ levels }) => factors.every((name) => levels[name] === cell[name]))
          ?.estimate ?? Number.NaN),
      0,
    );
    return Number.isNaN(sum) ? null : sum;
  };
  return {
    caption: termSentence(term),
    across: levelsOf(across),
    y: { title: `Utility, by ${across}`, format: String },
    lines: levelsOf(drawn).map((level) => ({
      name: `${drawn}: ${level}`,
      values: levelsOf(across).map((other) => utilityAt({ [drawn]: level, [across]: other })),
    })),
  };
}

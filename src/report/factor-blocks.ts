import { formatP, listOf, percent, plural } from "../core/words.ts";
import type { EffectResult, Result, TermResult } from "../decide/result.ts";
import { twoSidedZ } from "../stats/distributions.ts";
import { type Effect, effectTable } from "./columns.ts";
import { type Block, type Column, column, type LineChart, note, numbers } from "./document.ts";
import { averageBeside, errorOf, figureOf, upwardsIn } from "./fields.ts";
import { formatsOf, qualityAxis } from "./units.ts";
import { TERM_WITHHELD, termClause } from "./words/terms.ts";

/** An interaction with more levels is left to the grid. */
const CHARTED_LEVELS = { lines: 6, across: 12 };
const MOST_PREDICTIONS = 3;
const MOST_TERMS_IN_TERMINAL = 3;

type LevelRow = Effect & Pick<EffectResult, "meanScore" | "winRate">;

function termSentence(term: TermResult, { terms, decision }: Result): string {
  return `${termClause(term, terms, decision)}.`;
}

function unclearSentences({ terms }: Result): string[] {
  const unclear = terms.filter((term) => !term.significant && term.df > 0);
  const factors = unclear.flatMap((term) => (term.factors.length === 1 ? term.term : []));
  return factors.length > 0
    ? [
        `No clear effect was found for the choice of ${listOf(factors, 12, "or")}${factors.length > 1 ? ", each taken alone" : ""}.`,
      ]
    : [];
}

function predictionSentences({ predictions }: Result): string[] {
  const ids = predictions.slice(0, MOST_PREDICTIONS).map(({ id }) => id);
  return ids.length > 0
    ? [
        `Of the configs that were not run, the most promising ${ids.length > 1 ? "are" : "is"} ${listOf(ids)}. That is only a prediction from the levels.`,
      ]
    : [];
}

/** Each level of each factor, best first within its factor, or in the order of their values if it is numeric. */
function levelRows(terms: readonly TermResult[], { decision }: Result): LevelRow[] {
  return terms
    .filter((term) => term.factors.length === 1)
    .flatMap(({ term, effects, values }) =>
      effects
        .map((effect) => ({
          ...effect,
          name: `${term}: ${effect.levels[term]}`,
          estimate: figureOf(effect),
          se: errorOf(effect),
        }))
        .sort((a, b) =>
          values ? 0 : upwardsIn(decision) * ((b.estimate ?? 0) - (a.estimate ?? 0)),
        ),
    );
}

/** The plain averages that stand beside the levels' effects. */
function averages(rows: readonly LevelRow[], { decision }: Result): Column[] {
  const title = decision.passFail ? formatsOf(decision).name : "Mean score";
  return [
    ...numbers(title, rows, (row) => row.meanScore, formatsOf(decision).average),
    ...(decision.by === "score"
      ? []
      : numbers("Picked as best", rows, (row) => row.winRate, percent)),
  ];
}

/** For the terminal: which factors and interactions matter. Unless all are asked for, it has the clearest few. */
export function factorSummary(result: Result, isWhole: boolean): Block[] {
  const { terms, decision } = result;
  if (decision.withheld) return [];
  const real = terms.filter((term) => term.significant);
  const clearest = real
    .toSorted((a, b) => (a.pValue ?? 1) - (b.pValue ?? 1))
    .slice(0, isWhole ? undefined : MOST_TERMS_IN_TERMINAL);
  const left = real.length - clearest.length;
  const items = [
    ...real.filter((term) => clearest.includes(term)).map((term) => termSentence(term, result)),
    ...(left > 0 ? [`--details shows ${plural(left, "more effect")}.`] : []),
    ...unclearSentences(result),
    ...predictionSentences(result),
  ];
  return items.length > 0 ? [{ items }] : [];
}

/** Each level's effect, each term's test, and the configs that are only predicted. */
export function levelBlocks(result: Result): Block[] {
  const { terms, predictions, decision } = result;
  if (terms.length === 0) return [];
  const rows = levelRows(terms, result);
  const formats = formatsOf(decision);
  const effects = effectTable("Level", rows, formats, decision.confidence);
  const tests = [
    column("Factor or interaction", terms, ({ term }) => term),
    ...numbers("Test", terms, ({ adjustedPValue }) => adjustedPValue, formatP),
  ];
  const predicted = [
    column("Not run", predictions, ({ id }) => id),
    ...numbers(`Predicted ${formats.name.toLowerCase()}`, predictions, figureOf, formats.level),
    ...numbers("Standard error", predictions, errorOf, formats.error),
  ];
  return [
    { ...effects, columns: [...effects.columns, ...averages(rows, result)] },
    ...reconciling(result).map(note),
    ...(decision.withheld ? [] : [{ columns: tests }]),
    ...(predictions.length > 0 ? [{ columns: predicted }] : []),
  ];
}

export function factorBlocks(result: Result): Block[] {
  const { terms, decision } = result;
  if (terms.length === 0 || (decision.withheld && !decision.recommend)) return [];
  const real = terms.filter((term) => term.significant);
  const isCharted = ({ lines, across }: LineChart): boolean =>
    lines.length <= CHARTED_LEVELS.lines && across.length <= CHARTED_LEVELS.across;
  const charts = [
    ...terms.flatMap((term) => trendChart(term, result)),
    ...real
      .flatMap((term) => (term.factors.length === 2 ? [interactionChart(term, result)] : []))
      .filter(isCharted),
  ];
  return [
    ...real
      .map((term) => termSentence(term, result))
      .flatMap((text) => (charts.some(({ caption }) => caption === text) ? [] : [{ text }])),
    ...(decision.withheld ? [TERM_WITHHELD] : unclearSentences(result)).map((text) => ({ text })),
    ...(charts.length > 0 ? [{ charts }] : []),
    ...predictionSentences(result).map(note),
    { fold: "Each level", blocks: levelBlocks(result) },
  ];
}

/** Why "No clear effect" can stand beside a figure that seems to say otherwise. */
function reconciling(result: Result): string[] {
  const { terms, decision } = result;
  if (decision.withheld) return [];
  const z = twoSidedZ(decision.confidence);
  const unclear = terms.filter((term) => !term.significant);
  const isApart = levelRows(unclear, result).some(
    (row) => Math.abs(row.estimate ?? 0) > z * (row.se ?? Number.POSITIVE_INFINITY),
  );
  const sentences: string[] = [];
  if (isApart)
    sentences.push(
      "A level's interval can leave out 0 although its factor has no clear effect. The interval looks at one level alone, while the test allows for having looked at every factor.",
    );
  if (decision.deploy && unclear.length === terms.length)
    sentences.push(
      "A config can be deployed although no factor has a clear effect, since that verdict only says that no other config is much better.",
    );
  return sentences;
}

/** The fitted quality at each level of a numeric factor, with the interval of its effect. */
function trendChart(term: TermResult, result: Result): LineChart[] {
  const { configs, decision } = result;
  const { term: factor, effects, values = [] } = term;
  if (!term.trend || decision.withheld || figureOf(effects[0]) === null) return [];
  const { title, format, of } = qualityAxis(decision);
  const qualities = effects.map(
    (effect) => averageBeside(configs[0], decision) + (figureOf(effect) ?? 0),
  );
  const z = twoSidedZ(decision.confidence);
  return [
    {
      caption: termSentence(term, result),
      across: effects.map(({ levels: { [factor]: level } }, i) =>
        Number(level) === values[i] ? level : `${level} (${values[i]})`,
      ),
      y: { title: `${title}, by ${factor}`, format },
      lines: [
        {
          name: factor,
          values: qualities.map(of),
          halfWidths: effects.map((effect, i) => {
            const reach = z * (errorOf(effect) ?? 0);
            return (of(qualities[i] + reach) - of(qualities[i] - reach)) / 2;
          }),
        },
      ],
    },
  ];
}

/** The fitted quality of each cell of two factors. Lines that are not parallel are the interaction. */
function interactionChart(term: TermResult, result: Result): LineChart {
  const { terms, configs, decision } = result;
  const { title, format, of } = qualityAxis(decision);
  const average = averageBeside(configs[0], decision);
  const levelsOf = (factor: string): string[] => [
    ...new Set(term.effects.map(({ levels }) => levels[factor])),
  ];
  const isNumeric = (factor: string): number =>
    Number(terms.some((other) => other.term === factor && other.trend));
  const [drawn, across] = term.factors.toSorted(
    (a, b) => isNumeric(a) - isNumeric(b) || levelsOf(a).length - levelsOf(b).length,
  );
  const parts = terms.filter(({ factors }) => factors.every((name) => term.factors.includes(name)));
  const qualityAt = (cell: Readonly<Record<string, string>>): number | null => {
    const sum = parts.reduce(
      (total, { factors, effects }) =>
        total +
        (figureOf(
          effects.find(({ levels }) => factors.every((name) => levels[name] === cell[name])),
        ) ?? Number.NaN),
      average,
    );
    return Number.isNaN(sum) ? null : of(sum);
  };
  return {
    caption: termSentence(term, result),
    across: levelsOf(across),
    y: { title: `${title}, by ${across}`, format },
    lines: levelsOf(drawn).map((level) => ({
      name: `${drawn}: ${level}`,
      values: levelsOf(across).map((other) => qualityAt({ [drawn]: level, [across]: other })),
    })),
  };
}

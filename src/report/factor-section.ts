import { listOf, percent, signed } from "../core/words.ts";
import { formatP } from "../decide/cautions.ts";
import type { Result, TermResult } from "../decide/result.ts";
import { formatScore } from "./config-table.ts";
import { paragraph, type TextColumn, table } from "./layout.ts";

const MOST_LEVELS = 40;
const MOST_PREDICTIONS = 3;

/** Which factors and interactions matter, and each level's effect beside its plain averages. */
export function factorSection({ terms, predictions }: Result): string[] {
  if (terms.length === 0) return [];
  const real = terms.filter((term) => term.significant);
  const unclear = terms.filter((term) => !term.significant && term.df > 0).map((term) => term.term);
  const lines = real.flatMap(({ summary, adjustedPValue }) =>
    paragraph(`${summary.slice(0, -1)} (${formatP(adjustedPValue ?? 1)}).`, "  "),
  );
  if (unclear.length > 0)
    lines.push(...paragraph(`No clear effect: ${listOf(unclear, 12)}.`, "  "));
  lines.push("", ...levelTable(terms.filter((term) => term.factors.length === 1)));
  if (predictions.length > 0) {
    const best = predictions
      .slice(0, MOST_PREDICTIONS)
      .map(({ id, utility, se }) => `${id} ${signed(utility)} (error ${se.toFixed(2)})`);
    lines.push(
      "",
      ...paragraph(`Not run, and only predicted from the factors: ${listOf(best)}.`, "  "),
    );
  }
  return ["What matters", ...lines];
}

function levelTable(mains: readonly TermResult[]): string[] {
  const rows = mains
    .flatMap(({ term, effects }) =>
      effects
        .toSorted((a, b) => (b.estimate ?? 0) - (a.estimate ?? 0))
        .map((effect) => ({ name: `${term}: ${effect.levels[term]}`, ...effect })),
    )
    .slice(0, MOST_LEVELS);
  const column = (
    title: string,
    values: readonly (number | null)[],
    format: (value: number) => string,
  ): TextColumn[] =>
    values.every((value) => value === null)
      ? []
      : [{ title, cells: values.map((value) => (value === null ? "-" : format(value))) }];
  return table(
    [
      { title: "level", cells: rows.map((row) => row.name), left: true },
      ...column(
        "effect",
        rows.map((row) => row.estimate),
        signed,
      ),
      ...column(
        "std. error",
        rows.map((row) => row.se),
        (se) => se.toFixed(2),
      ),
      ...column(
        "mean score",
        rows.map((row) => row.meanScore),
        formatScore,
      ),
      ...column(
        "came first",
        rows.map((row) => row.winRate),
        percent,
      ),
    ],
    2,
    "  ",
  );
}

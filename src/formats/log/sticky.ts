// Finds a sticky field that nobody named. Left unnoticed, one would make a few users look like many requests.

import type { NumberReader } from "../numbers.ts";
import { cellText, type Row } from "../rows.ts";
import { BadRow, type Table } from "../table.ts";
import type { LogColumns } from "./columns.ts";

/** These follow from the config, and do not choose it. */
const RESULTS = /tokens|length|cost|latency|duration|output|answer|response/i;
/** A column with fewer values than this for each config may be the config under another name. */
const FEWEST_VALUES = 4;
/** How many standard errors beyond chance a column's values must keep their configs. */
const BEYOND_CHANCE = 3.5;

/** The unused column whose values most surely keep their configs in the first rows, or -1. */
export function stickyColumn(table: Table, at: LogColumns, numbers: NumberReader): number {
  const configOf = (row: Row): string =>
    [at.config, ...at.factors].map((column) => cellText(row[column])).join("");
  const requests = new Map(table.sample.map((row) => [cellText(row[at.example]) || row, row]));
  const rows = [...requests.values()].filter(configOf);
  const configs = new Set(rows.map(configOf)).size;
  const weightOf = (row: Row): number => {
    try {
      return 1 / numbers.read(row, at.probability) || configs;
    } catch (error) {
      if (error instanceof BadRow) return 1;
      throw error;
    }
  };
  // If each request is drawn by itself, its weight where it repeats an earlier config, and else 0, has a mean of 1.
  const stickiness = (column: number): number => {
    const earlier = new Map<string, string>();
    let [excess, squares] = [0, 0];
    for (const row of rows) {
      const value = cellText(row[column]);
      const before = earlier.get(value);
      if (value !== "") earlier.set(value, configOf(row));
      if (before === undefined) continue;
      const surprise = (before === configOf(row) ? weightOf(row) : 0) - 1;
      [excess, squares] = [excess + surprise, squares + surprise ** 2];
    }
    return earlier.size < FEWEST_VALUES * configs ? 0 : excess / Math.sqrt(squares);
  };
  const used = Object.values(at).flat();
  let [best, highest] = [-1, BEYOND_CHANCE];
  for (const [column, name] of table.columns.entries()) {
    const found = used.includes(column) || RESULTS.test(name) ? 0 : stickiness(column);
    if (found > highest) [best, highest] = [column, found];
  }
  return best;
}

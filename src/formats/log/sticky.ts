// Finds a sticky field that nobody named. Left unnoticed, one would make a few users look like many requests, or a
// few tenants like many users.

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
/** The share of a user's requests that may belong to another group than the one before did. */
const STRAYS = 0.1;

type Reader = (row: Row) => string;

/** The widest unused column whose values keep their configs from one user to the next in the first rows, or -1. */
export function stickyColumn(table: Table, at: LogColumns, numbers: NumberReader): number {
  const cellOf =
    (column: number): Reader =>
    (row) =>
      cellText(row[column]);
  const configOf: Reader = (row) =>
    [at.config, ...at.factors].map((column) => cellText(row[column])).join("");
  const rows = oneForEach(table.sample.filter(configOf), cellOf(at.example));
  const served = new Map<string, number>();
  for (const row of rows) served.set(configOf(row), (served.get(configOf(row)) ?? 0) + 1);
  const weightOf = (row: Row): number => {
    try {
      return (
        1 / numbers.read(row, at.probability) || rows.length / (served.get(configOf(row)) ?? 1)
      );
    } catch (error) {
      if (error instanceof BadRow) return 1;
      throw error;
    }
  };
  // If each row is drawn by itself, its weight where it repeats an earlier config, and else 0, has a mean of 1.
  const stickiness = (among: readonly Row[], read: Reader): number => {
    if (new Set(among.map(read).filter(Boolean)).size < FEWEST_VALUES * served.size) return 0;
    let [excess, squares] = [0, 0];
    for (const [before, row] of repeatsIn(among, read)) {
      const surprise = (configOf(before) === configOf(row) ? weightOf(row) : 0) - 1;
      [excess, squares] = [excess + surprise, squares + surprise ** 2];
    }
    return excess / Math.sqrt(squares);
  };
  const used = Object.values({ ...at, time: -1 }).flat();
  const widest = (cluster: number): number => {
    const [users, returns] = [oneForEach(rows, cellOf(cluster)), repeatsIn(rows, cellOf(cluster))];
    const changesIn = (read: Reader): number =>
      returns.filter(([before, row]) => read(before) !== read(row)).length;
    // A field that chooses the config cannot keep changing while a user's config does not.
    const mostChanges = STRAYS * returns.length + served.size * changesIn(configOf);
    let [best, highest] = [-1, BEYOND_CHANCE];
    for (const [column, name] of table.columns.entries()) {
      if (used.includes(column) || RESULTS.test(name)) continue;
      const found = stickiness(users, cellOf(column));
      if (found > highest && changesIn(cellOf(column)) <= mostChanges)
        [best, highest] = [column, found];
    }
    if (best < 0) return best;
    used.push(best);
    const wider = widest(best);
    return wider < 0 ? best : wider;
  };
  return widest(at.cluster);
}

/** One row for each value, and every row that has none. */
function oneForEach(rows: readonly Row[], read: Reader): Row[] {
  return [...new Map(rows.map((row) => [read(row) || row, row])).values()];
}

/** Each row whose value was seen before, after the last row that had it. */
function repeatsIn(rows: readonly Row[], read: Reader): [before: Row, row: Row][] {
  const earlier = new Map<string, Row>();
  return rows.flatMap((row): [Row, Row][] => {
    const value = read(row);
    const before = earlier.get(value);
    if (value !== "") earlier.set(value, row);
    return before ? [[before, row]] : [];
  });
}

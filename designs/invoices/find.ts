// Two ways to find the text that a label refers to.
import { distance } from "fastest-levenshtein";

export type Matcher = (text: string, label: string) => boolean;
/** Every piece of text that may be the label's value, in reading order. */
export type Finder = (lines: string[], label: string, matches: Matcher) => string[];

const plain = (text: string): string => text.toLowerCase().replace(/:$/, "");

export const MATCHERS: Record<string, Matcher> = {
  exact: (text, label) => plain(text) === label,
  fuzzy: (text, label) => distance(plain(text), label) <= Math.ceil(label.length / 5),
};

/** The words after the label on its own line. Spacing does not matter, and tables defeat it. */
const onLine: Finder = (lines, label, matches) => {
  const width = label.split(" ").length;
  return lines.flatMap((line) => {
    const words = line.trim().split(/\s+/);
    return words.flatMap((_, at) =>
      matches(words.slice(at, at + width).join(" "), label)
        ? [words.slice(at + width).join(" ")]
        : [],
    );
  });
};

/** The cell to the right of the label's, and the one below. Cells end at a colon or a wide gap. */
const inColumns: Finder = (lines, label, matches) => {
  const rows = lines.map((line) => [...line.matchAll(/[^\s:]+(?: [^\s:]+)*/g)]);
  return rows.flatMap((cells, row) =>
    cells.flatMap((cell, column) => {
      if (!matches(cell[0], label)) return [];
      const below = rows[row + 1]?.find((other) => other.index === cell.index);
      return [cells[column + 1], below].flatMap((found) => (found ? [found[0]] : []));
    }),
  );
};

export const FINDERS: Record<string, Finder> = { lines: onLine, columns: inColumns };

import { quote } from "../core/words.ts";
import { cellText, isMissing, type Row, yesOrNo } from "./rows.ts";
import { BadRow, type Table } from "./table.ts";

export type DecimalMark = "point" | "comma";

const WRITTEN: Record<DecimalMark, RegExp> = {
  point: /^[+-]?(\d+|[1-9]\d{0,2}(,\d{3})+)?(\.\d*)?(e[+-]?\d+)?$/i,
  comma: /^[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)?(,\d*)?(e[+-]?\d+)?$/i,
};

/** The number that the text is under one decimal mark, or NaN. */
function valueUnder(mark: DecimalMark, text: string): number {
  const bare = text
    .replace("\u2212", "-")
    .replace(/(?<=\d)[\s'’](?=\d{3}(\D|$))/g, "")
    .replace(/^([+-]?)[$€£]\s*|\s*[$€£%]$/g, "$1");
  if (!WRITTEN[mark].test(bare) || bare === "") return Number.NaN;
  const plain =
    mark === "point" ? bare.replaceAll(",", "") : bare.replaceAll(".", "").replace(",", ".");
  return Number(plain) / (text.endsWith("%") ? 100 : 1);
}

/** The mark that the text proves, if it reads as a number under only one. */
function markOf(text: string): DecimalMark | undefined {
  const [point, comma] = [valueUnder("point", text), valueUnder("comma", text)].map(Number.isNaN);
  if (point === comma) return undefined;
  return comma ? "point" : "comma";
}

/**
 * Reads a table's numbers with one decimal mark, settled by the first number that proves it.
 * Until then, 1,234 is refused as ambiguous, and so is 1.234 where cells end in semicolons.
 */
export class NumberReader {
  private readonly table: Table;
  private mark: DecimalMark | undefined;
  /** For each column, whether it holds percentages, once a number has shown it. */
  private readonly inPercent: (boolean | undefined)[] = [];

  constructor(table: Table, columns: readonly number[], mark?: DecimalMark) {
    this.table = table;
    this.mark = mark;
    for (const row of table.sample) {
      for (const column of columns) {
        const cell = row[column];
        if (typeof cell === "string" && /[.,]/.test(cell)) this.mark ??= markOf(cell.trim());
      }
    }
  }

  /** NaN when the cell is blank, or `column` is -1. */
  read(row: Row, column: number): number {
    if (column < 0) return Number.NaN;
    const cell = row[column];
    const value = this.numberIn(cell, column);
    const isPercent = typeof cell === "string" && cell.includes("%");
    // 0.5 beside 50% is on the same scale, and 50 is not.
    if (!isPercent && !(Math.abs(value) > 1)) return value;
    this.inPercent[column] ??= isPercent;
    if (this.inPercent[column] === isPercent) return value;
    throw new BadRow(
      `Column ${quote(this.table.columns[column])} mixes percentages with plain numbers over 1, as ` +
        `${quote(cellText(cell))} shows. Write % on all of them, or on none.`,
    );
  }

  private numberIn(cell: unknown, column: number): number {
    if (typeof cell === "number" && Math.abs(cell) !== Number.POSITIVE_INFINITY) return cell;
    const text = cellText(cell);
    if ((this.mark === "point" ? /^-?\d+(\.\d+)?$/ : /^-?\d+$/).test(text)) return Number(text);
    if (isMissing(text)) return Number.NaN;
    this.mark ??= markOf(text);
    const value = valueUnder(this.mark ?? "point", text);
    const subject = `${quote(text)} in column ${quote(this.table.columns[column])}`;
    if (!Number.isFinite(value)) {
      const hint = markOf(text) ? ` with a decimal ${this.mark}, as the others are` : "";
      throw new BadRow(`${subject} is not a number${hint}. Correct it, or leave the cell blank.`);
    }
    const mayBeThousands = text.includes(",") || this.table.delimiter === ";";
    if (this.mark === undefined && mayBeThousands && value !== valueUnder("comma", text)) {
      throw new BadRow(
        `${subject} could be a decimal or thousands. Pass --decimal point or comma.`,
      );
    }
    return value;
  }

  /** A number that may also be written as pass or fail. */
  readScore(row: Row, column: number): number {
    const passed = column < 0 ? undefined : yesOrNo(cellText(row[column]));
    return passed === undefined ? this.read(row, column) : Number(passed);
  }

  /** A cost, a time or a length. */
  readAmount(row: Row, column: number): number {
    const amount = this.read(row, column);
    if (!(amount < 0)) return amount;
    const name = quote(this.table.columns[column]);
    throw new BadRow(
      `Column ${name} cannot be negative (${amount}). Leave the cell blank if it is unknown.`,
    );
  }
}

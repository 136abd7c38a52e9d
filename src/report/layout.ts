import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { printable } from "../core/plain-text.ts";
import type { Column } from "./document.ts";

export const WIDTH = 100;

/** A paragraph within the width. `lead` starts its first line, and the others line up after it. */
export function paragraph(text: string, lead = ""): string[] {
  return wrapAnsi(printable(text), WIDTH - lead.length, { hard: true })
    .split("\n")
    .map((line, index) => (index === 0 ? lead : " ".repeat(lead.length)) + line);
}

export function columnWidth({ title, cells }: Column): number {
  return Math.max(...[title, ...cells].map((cell) => stringWidth(printable(cell))));
}

/**
 * Lines of a table whose first column holds names. A name too long for the room that the other
 * columns leave gets a line to itself, since a name cut short may not tell two configs apart.
 */
export function table(columns: readonly Column[], gap = 2, indent = ""): string[] {
  const widths = columns.map(columnWidth);
  const others = widths.slice(1).reduce((sum, width) => sum + width + gap, 0);
  if (indent.length + widths[0] + others > WIDTH) {
    const room = WIDTH - indent.length - others;
    const fitting = columns[0].cells.filter((cell) => stringWidth(printable(cell)) <= room);
    widths[0] = Math.max(2, columnWidth({ title: columns[0].title, cells: fitting }));
  }
  const line = (cells: readonly string[]): string[] => {
    const overflows = stringWidth(printable(cells[0])) > widths[0];
    const padded = cells.map((cell, i) => {
      const text = i === 0 && overflows ? "" : printable(cell);
      const padding = " ".repeat(Math.max(0, widths[i] - stringWidth(text)));
      return columns[i].left ? text + padding : padding + text;
    });
    const row = (indent + padded.join(" ".repeat(gap))).trimEnd();
    return overflows ? [...paragraph(cells[0], indent), row] : [row];
  };
  return [
    ...line(columns.map((column) => column.title)),
    ...columns[0].cells.flatMap((_, row) => line(columns.map((column) => column.cells[row]))),
  ];
}

const NAME_ROOM = 24;

/** A table too wide for the terminal goes on below, with its first column again. */
export function wideTable([first, ...others]: readonly Column[]): string[] {
  const groups: Column[][] = [[]];
  for (const column of others) {
    const used = [...(groups.at(-1) ?? []), column].reduce(
      (sum, member) => sum + columnWidth(member) + 2,
      0,
    );
    if (used > WIDTH - Math.min(NAME_ROOM, columnWidth(first)) && groups.at(-1)?.length)
      groups.push([]);
    groups.at(-1)?.push(column);
  }
  return groups.flatMap((group, place) => [
    ...(place > 0 ? [""] : []),
    ...table([first, ...group]),
  ]);
}

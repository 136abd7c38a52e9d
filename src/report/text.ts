import type { Block, Column, Section } from "./document.ts";
import { columnWidth, paragraph, table, WIDTH } from "./layout.ts";

const NAME_ROOM = 24;

function linesOf(block: Block): string[] {
  if ("charts" in block) return [];
  if ("text" in block)
    return paragraph(block.text.replaceAll("\n", " "), block.tone === "warning" ? "Warning: " : "");
  // A table too wide for the terminal goes on below, with its first column again.
  const [first, ...others] = block.columns;
  const groups: Column[][] = [[]];
  for (const column of others) {
    const used = [...(groups.at(-1) ?? []), column].reduce(
      (sum, own) => sum + columnWidth(own) + 2,
      0,
    );
    if (used > WIDTH - Math.min(NAME_ROOM, columnWidth(first)) && groups.at(-1)?.length)
      groups.push([]);
    groups.at(-1)?.push(column);
  }
  return groups.flatMap((group) => table([first, ...group]));
}

/** Sections as plain text for a terminal, without their charts. */
export function toText(sections: readonly Section[]): string {
  const parts = sections.flatMap(({ heading, blocks }) => {
    const [first = [], ...others] = blocks.map(linesOf).filter((lines) => lines.length > 0);
    return [[...(heading && first.length > 0 ? paragraph(heading) : []), ...first], ...others];
  });
  return parts
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join("\n")}\n`)
    .join("\n");
}

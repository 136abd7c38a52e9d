import { READ_AS, type Warning } from "../core/errors.ts";
import { printable } from "../core/plain-text.ts";
import { plural } from "../core/words.ts";
import { type Block, type Edit, firstRows, inBrief, type Section } from "./document.ts";
import { paragraph, wideTable } from "./layout.ts";
import { byRemedy, isHarmless } from "./warnings.ts";

const MOST_ROWS = 100;

/** For a terminal. Those that cannot change the answer are only counted, unless `details` is set. */
export function formatWarnings(warnings: readonly Warning[], details = true): string {
  const harmless = warnings.filter(isHarmless);
  const lines = byRemedy(warnings.filter((warning) => details || !isHarmless(warning))).flatMap(
    (warning) => {
      const text = warning.message.replaceAll("\n", " ");
      if (warning.code === READ_AS) return paragraph(text, "Note: ");
      return paragraph(`${text} [${warning.code}]`, isHarmless(warning) ? "Note: " : "Warning: ");
    },
  );
  if (!details && harmless.length > 0)
    lines.push(
      `--details shows ${plural(harmless.length, "note that does", "notes that do")} not change the answer.`,
    );
  return lines.map((line) => `${line}\n`).join("");
}

function diffLines(parts: readonly (string | Edit)[]): string[] {
  const marked = parts.map((part) =>
    typeof part === "string"
      ? part
      : (part.removed && `[-${part.removed}-]`) + (part.added && `{+${part.added}+}`),
  );
  const lines = marked.join("").trimEnd().split("\n");
  return [
    "(Removed words are marked [-like this-], and added words {+like this+}.)",
    ...lines.flatMap((line) => paragraph(line, "  ")),
  ];
}

function linesOf(block: Block): string[] {
  if ("charts" in block) return [];
  if ("text" in block)
    return paragraph(block.text.replaceAll("\n", " "), block.tone === "warning" ? "Warning: " : "");
  if ("items" in block) return block.items.flatMap((item) => paragraph(item, "  "));
  if ("diff" in block) return diffLines(block.diff);
  if ("sides" in block) {
    const { title, sides } = inBrief(block);
    return [
      ...[title, block.account].flatMap((text) => paragraph(text)),
      ...sides.flatMap(([side, text]) => paragraph(text, `  ${side}:`.padEnd(10))),
    ];
  }
  if ("fold" in block) return [...paragraph(block.fold), ...block.blocks.flatMap(linesOf)];
  if ("next" in block)
    return [
      ...paragraph(`Next: ${block.next}`),
      // A command is never wrapped, so that it can be copied.
      ...(block.command ? [`  ${printable(block.command)}`] : []),
      ...(block.alternative ? paragraph(block.alternative) : []),
    ];
  const { table, rest } = firstRows(block, MOST_ROWS);
  return [...wideTable(table.columns), ...(rest ? [rest] : [])];
}

/** Whether a block goes on from the one above it, with no blank line between them. */
function carriesOn(block: Block, above: Block | undefined): boolean {
  if (!above || "items" in block) return true;
  return (
    "text" in block &&
    (block.tone === "note" || "items" in above || ("text" in above && above.tone === "lead"))
  );
}

/** Sections as plain text for a terminal, without their charts and their folded detail. */
export function toText(sections: readonly Section[]): string {
  return sections
    .filter(({ isFolded }) => !isFolded)
    .map(({ heading, blocks }) => ({ heading, shown: blocks.filter((b) => !("charts" in b)) }))
    .filter(({ shown }) => shown.length > 0)
    .map(({ heading, shown }) => [
      ...(heading ? paragraph(heading) : []),
      ...shown.flatMap((block, place) => [
        ...(carriesOn(block, shown[place - 1]) ? [] : [""]),
        ...linesOf(block),
      ]),
    ])
    .map((lines) => `${lines.join("\n")}\n`)
    .join("\n");
}

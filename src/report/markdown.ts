import { printable } from "../core/plain-text.ts";
import { type Block, type Document, type Edit, firstRows, inBrief } from "./document.ts";

/** Text that Markdown shows as typed: no markup, table cell, link, formula, emoji or list comes of it. */
function literal(text: string): string {
  return printable(text.replaceAll("\n", " "))
    .replace(/[\\`*_[\]<>|~&$#@!]|:(?=\S)|(?<=www)\./gi, "\\$&")
    .replace(
      /^\s*([-+=]|\d+[.)](?= |$))/,
      (start) => `${start.slice(0, -1).trimStart()}\\${start.at(-1)}`,
    );
}

const TONES = {
  lead: ["**", "**"],
  warning: ["> **Warning:** ", ""],
  note: ["", ""],
  state: ["> ", ""],
  subheading: ["### ", ""],
};

const MOST_ROWS = 100;

function editOf(part: string | Edit): string {
  const lines = (text: string): string =>
    text
      .split("\n")
      .map((line) => line.replace(/[^ ].*/s, literal))
      .join("<br>");
  if (typeof part === "string") return lines(part);
  const { removed, added } = part;
  return (removed && `<del>${lines(removed)}</del>`) + (added && `<ins>${lines(added)}</ins>`);
}

function markdownOf(block: Block): string {
  if ("charts" in block) return block.charts.map(({ caption }) => literal(caption)).join("\n\n");
  if ("text" in block) return TONES[block.tone ?? "note"].join(literal(block.text).trim());
  if ("items" in block) return block.items.map((item) => `- ${literal(item)}`).join("\n");
  if ("diff" in block) return `> ${block.diff.map(editOf).join("").trimStart()}`;
  if ("sides" in block) {
    const { title, sides } = inBrief(block);
    const columns = sides.map(([side, text]) => ({ title: side, cells: [text], left: true }));
    const table = columns.length > 0 ? [markdownOf({ columns })] : [];
    return [`### ${literal(title)}`, literal(block.account), ...table].join("\n\n");
  }
  if ("fold" in block)
    return [`### ${literal(block.fold)}`, ...block.blocks.map(markdownOf)].join("\n\n");
  if ("next" in block)
    return `**Next:** ${literal(block.next)}${block.command ? `\n\n    ${printable(block.command)}` : ""}${block.alternative ? `\n\n${literal(block.alternative)}` : ""}`;
  const {
    table: { columns },
    rest,
  } = firstRows(block, MOST_ROWS);
  const rows = [
    columns.map(({ title }) => literal(title)),
    columns.map(({ left }) => (left ? "---" : "--:")),
    ...columns[0].cells.map((_, row) =>
      columns.map(({ cells, left, verdicts }) =>
        left
          ? literal(cells[row])
          : literal([cells[row], verdicts?.[row]].filter(Boolean).join(" ")).replace(
              /^\\(?=[-+])/,
              "",
            ),
      ),
    ),
  ];
  return rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n") + (rest ? `\n\n${rest}` : "");
}

/** GitHub-flavoured Markdown, with tables and captions in place of charts. */
export function toMarkdown({ title, sections }: Document): string {
  const parts = sections.flatMap(({ heading, blocks }) => [
    ...(heading ? [`## ${literal(heading)}`] : []),
    ...blocks.map(markdownOf),
  ]);
  return `${[`# ${literal(title)}`, ...parts].join("\n\n")}\n`;
}

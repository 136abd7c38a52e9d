import { readFileSync } from "node:fs";
import { html, raw } from "hono/html";
import { printable } from "../core/plain-text.ts";
import { type Drawn, drawFrontier, drawLines, drawStrips, verdictKey } from "./charts.ts";
import type { Block, Column, Document, Section, Table } from "./document.ts";

/** Markup. Whatever else goes into an `html` template is escaped. */
export type Html = ReturnType<typeof html>;
/** Where a config's name leads. */
export type LinkTo = (config: string) => string;

export function asset(name: string): string {
  return readFileSync(new URL(`../../assets/${name}`, import.meta.url), "utf8");
}

export function page(title: string, head: Html, body: Html): Html {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${printable(title)}</title>
${head}
</head>
<body>${body}</body>
</html>
`;
}

/** One file that needs no network, and runs no script. */
export function toHtml({ title, sections }: Document): string {
  const head = html`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<style>${raw(asset("report.css"))}</style>`;
  return String(
    page(title, head, html`<main><h1>${printable(title)}</h1>${sectionsHtml(sections)}</main>`),
  );
}

export function sectionsHtml(sections: readonly Section[], linkTo?: LinkTo): Html[] {
  return sections.map(
    ({ heading, blocks }) =>
      html`<section>${heading && html`<h2>${printable(heading)}</h2>`}${blocks.map((block) => blockHtml(block, linkTo))}</section>`,
  );
}

function blockHtml(block: Block, linkTo?: LinkTo): Html {
  if ("columns" in block) return tableHtml(block, linkTo);
  if ("charts" in block) {
    const numbers = block.charts.map((chart) => {
      const { title, svg, key } = "lines" in chart ? drawLines(chart) : drawFrontier(chart);
      return html`<figure><h3>${printable(title)}</h3>${raw(svg)}${keyHtml(key)}<figcaption>${printable(chart.caption)}</figcaption></figure>`;
    });
    return html`<div class="figures">${numbers}</div>`;
  }
  const text = printable(block.text, true);
  if (block.tone === "subheading") return html`<h3>${text}</h3>`;
  return html`<p class="${block.tone}">${block.tone === "warning" && html`<b>Warning: </b>`}${text}</p>`;
}

function keyHtml(key: Drawn["key"]): Html {
  return html`<ul class="key">${key.map(({ icon, name }) => html`<li>${raw(icon ?? "")}<bdi>${printable(name)}</bdi></li>`)}</ul>`;
}

function shading(chance: number): string {
  return `background: color-mix(in srgb, var(--series-${chance > 0.5 ? 0 : 1}) ${Math.round(110 * Math.abs(chance - 0.5))}%, transparent)`;
}

function tableHtml({ columns, strips, configs }: Table, linkTo?: LinkTo): Html {
  const drawn = strips && drawStrips(strips);
  const kindOf = ({ left }: Column): string => (left ? "text" : "number");
  const withStrip = (cells: Html[], strip: Html): Html[] =>
    strips ? cells.toSpliced(strips.after, 0, strip) : cells;
  const head = columns.map(
    (column) => html`<th scope="col" class="${kindOf(column)}">${printable(column.title)}</th>`,
  );
  const rows = columns[0].cells.map((first, row) => {
    const name = html`<bdi>${printable(first)}</bdi>`;
    const cells = columns.slice(1).map((column) => {
      const shade = column.shades?.[row] ?? null;
      return html`<td class="${kindOf(column)}" data-title="${printable(column.title)}"${shade !== null && html` style="${shading(shade)}"`}>${printable(column.cells[row])}</td>`;
    });
    const header = html`<th scope="row">${linkTo && configs ? html`<a href="${linkTo(configs[row])}">${name}</a>` : name}</th>`;
    return html`<tr>${withStrip([header, ...cells], html`<td class="strip">${raw(drawn?.rows[row] ?? "")}</td>`)}</tr>`;
  });
  const axis = html`<th scope="col" class="strip">${strips?.title}${raw(drawn?.axis ?? "")}</th>`;
  const key = verdictKey(strips?.spans ?? []);
  const layout = columns.some(({ shades }) => shades)
    ? "matrix"
    : columns.length > 2 || strips
      ? "stacking"
      : "";
  return html`${key.length > 0 && keyHtml(key)}<div class="scroll"><table class="${layout}"><thead><tr>${withStrip(head, axis)}</tr></thead><tbody>${rows}</tbody></table></div>`;
}

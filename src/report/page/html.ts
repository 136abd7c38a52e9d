import { html, raw } from "hono/html";
import type { Block, Document, Section } from "../document.ts";
import { frontierHtml, linesHtml } from "./charts.ts";
import { type Look, seriesLooks } from "./marks.ts";
import { asset, type Html, page, typed } from "./markup.ts";
import { type LinkTo, tableHtml } from "./table.ts";

/** One file that needs no network, and runs no script. */
export function toHtml({ title, sections }: Document): string {
  const head = html`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<style>${raw(asset("report.css") + asset("charts.css"))}</style>`;
  return String(
    page(title, head, html`<main><h1>${typed(title)}</h1>${sectionsHtml(sections)}</main>`),
  );
}

export function sectionsHtml(sections: readonly Section[], linkTo?: LinkTo): Html[] {
  const setting = {
    linkTo,
    lookOf: seriesLooks(sections.flatMap(({ blocks }) => seriesIn(blocks))),
  };
  const all = (blocks: readonly Block[]): Html[] =>
    blocks.map((block) => blockHtml(block, setting));
  return sections.map(({ heading, blocks, isFolded, isOpening }) => {
    const charts: Block[] = blocks.filter((block) => "charts" in block);
    if (isOpening && charts.length > 0)
      return html`<section class="opening"><div>${all(blocks.filter((block) => !charts.includes(block)))}</div>${all(charts)}</section>`;
    if (heading === undefined) return html`<section>${all(blocks)}</section>`;
    // By its id, a live update knows a section from the one that was in its place.
    const [id, title] = [encodeURIComponent(heading), html`<h2>${typed(heading)}</h2>`];
    return isFolded
      ? html`<details class="section" id="${id}"><summary>${title}</summary>${all(blocks)}</details>`
      : html`<section id="${id}">${title}${all(blocks)}</section>`;
  });
}

/** The names of the lines in each chart. */
function seriesIn(blocks: readonly Block[]): string[][] {
  return blocks.flatMap((block) => {
    if ("fold" in block) return seriesIn(block.blocks);
    const charts = "charts" in block ? block.charts : [];
    return charts.map((chart) => ("lines" in chart ? chart.lines.map(({ name }) => name) : []));
  });
}

/** What holds for the whole page. */
interface Setting {
  readonly linkTo?: LinkTo;
  readonly lookOf: (series: string) => Look;
}

function blockHtml(block: Block, setting: Setting): Html {
  if ("columns" in block) return tableHtml(block, setting.linkTo);
  if ("charts" in block)
    return html`<div class="figures">${block.charts.map((chart) => ("lines" in chart ? linesHtml(chart, setting.lookOf) : frontierHtml(chart)))}</div>`;
  if ("diff" in block) {
    const parts = block.diff.map((part) =>
      typeof part === "string"
        ? typed(part, true)
        : html`${part.removed && html`<del>${typed(part.removed, true)}</del>`}${part.added && html`<ins>${typed(part.added, true)}</ins>`}`,
    );
    return html`<pre class="patch">${parts}</pre>`;
  }
  if ("sides" in block) {
    const sides = block.sides.map(
      ([title, text]) => html`<div><b>${title}</b>${typed(text, true)}</div>`,
    );
    return html`<article class="side-by-side"><p><b>${typed(block.example)}</b> ${typed(block.input, true)}</p><p>${typed(block.account)}</p><div>${sides}</div></article>`;
  }
  if ("items" in block)
    return html`<ul>${block.items.map((item) => html`<li>${typed(item, true)}</li>`)}</ul>`;
  if ("fold" in block)
    return html`<details><summary>${typed(block.fold)}</summary>${block.blocks.map((inner) => blockHtml(inner, setting))}</details>`;
  if ("next" in block)
    return html`<p class="next"><b>Next:</b> ${typed(block.next)}${block.command && html` <code>${typed(block.command)}</code>`}${block.alternative && html` ${typed(block.alternative)}`}</p>`;
  const text = typed(block.text, true);
  if (block.tone === "subheading") return html`<h3>${text}</h3>`;
  return html`<p class="${block.tone}">${block.tone === "warning" && html`<b>Warning: </b>`}${text}</p>`;
}

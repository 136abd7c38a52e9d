import { html } from "hono/html";
import { formatCount } from "../../core/words.ts";
import { type Column, firstRows, type Span, type Table } from "../document.ts";
import {
  type Axis,
  axisOver,
  dot,
  icon,
  line,
  lookOf,
  ticksAcross,
  verdictKey,
  verdictName,
} from "./marks.ts";
import { type Html, typed } from "./markup.ts";

/** Where a config's name leads. */
export type LinkTo = (config: string) => string;

const ROWS = { open: 20, folded: 500 };

/** Blue above the middle, and orange below. */
export function shading(level: number): string {
  return `background: color-mix(in srgb, var(--series-${level > 0.5 ? 0 : 1}) ${Math.round(90 * Math.abs(level - 0.5))}%, transparent)`;
}

function stripHtml({ low, mid, high, box, verdict }: Span, { place }: Axis): Html {
  const look = lookOf(verdict);
  const level = (kind: string, from: number, to: number): Html =>
    line(kind, place(from), 50, place(to), 50);
  const marks = box
    ? [
        level("prune", low, high),
        level("box", ...box),
        line("plain", place(mid), 20, place(mid), 80),
      ]
    : [
        line("grid", place(0), 0, place(0), 100),
        level(look[1], low, high),
        dot(look, place(mid), 50),
      ];
  return html`<svg aria-hidden="true">${marks}</svg>`;
}

export function tableHtml(whole: Table, linkTo?: LinkTo): Html {
  const {
    table: { columns, strips, configs },
    rest,
  } = firstRows(whole, ROWS.folded);
  const ends = strips?.spans.flatMap((span) => (span ? [span.low, span.high] : [])) ?? [];
  const axis = strips && axisOver(ends, strips.format, true);
  const kindOf = ({ left }: Column): string => (left ? "text" : "number");
  const withStrip = (cells: Html[], strip: Html): Html[] =>
    strips ? cells.toSpliced(strips.after, 0, strip) : cells;
  const head = columns.map(
    (column) => html`<th scope="col" class="${kindOf(column)}">${typed(column.title)}</th>`,
  );
  const rows = columns[0].cells.map((first, row) => {
    const cells = columns.slice(1).map((column) => {
      const [shade, verdict] = [column.shades?.[row] ?? null, column.verdicts?.[row]];
      return html`<td class="${kindOf(column)}${column.cells[row] === "-" && " blank"}" data-title="${column.title}"${shade !== null && html` style="${shading(shade)}"`}>${verdict && icon(lookOf(verdict), verdictName(verdict))}${typed(column.cells[row])}</td>`;
    });
    const span = strips?.spans[row];
    const header = html`<th scope="row">${linkTo && configs ? html`<a href="${linkTo(configs[row])}">${typed(first)}</a>` : typed(first)}</th>`;
    return html`<tr>${withStrip([header, ...cells], html`<td class="strip">${span && axis && stripHtml(span, axis)}</td>`)}</tr>`;
  });
  const layout = columns.some(({ shades }) => shades)
    ? "matrix"
    : columns.length > 2 || strips
      ? "stacking"
      : "";
  // Folding away a row or two would save nothing.
  const open = rows.length > ROWS.open + 4 ? ROWS.open : rows.length;
  const key = verdictKey(columns.flatMap(({ verdicts }) => verdicts ?? []));
  return html`<div class="table"><div class="scroll" tabindex="0"><table class="${layout}${strips && " charted"}"><thead><tr>${withStrip(head, html`<th scope="col" class="strip">${strips && typed(strips.title)}${axis?.note}${axis && ticksAcross(axis)}</th>`)}</tr></thead><tbody>${rows.slice(0, open)}</tbody>${open < rows.length && html`<tbody class="rest">${rows.slice(open)}</tbody>`}</table></div>
${open < rows.length && html`<details class="more"><summary>The other ${formatCount(rows.length - open)} rows</summary></details>`}${rest && html`<p class="note">${rest}</p>`}${key}</div>`;
}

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
/** A column whose texts are no longer than this, such as verdicts or dates, is never wrapped. */
const SHORT_TEXT = 15;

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

function kindOf({ left, cells }: Column): string {
  if (!left) return "number";
  return cells.every((cell) => cell.length <= SHORT_TEXT) ? "text short" : "text";
}

/** A long table's rows, some of them folded away, and the control that shows those. */
function foldedRows(rows: readonly Html[], isOverTime = false): { body: Html; more?: Html } {
  const count = rows.length - ROWS.open;
  // Folding away a row or two would save nothing.
  if (count <= 4) return { body: html`<tbody>${rows}</tbody>` };
  const body = isOverTime
    ? html`<tbody class="rest">${rows.slice(0, count)}</tbody><tbody>${rows.slice(count)}</tbody>`
    : html`<tbody>${rows.slice(0, ROWS.open)}</tbody><tbody class="rest">${rows.slice(ROWS.open)}</tbody>`;
  return {
    body,
    more: html`<details class="more"><summary>The ${isOverTime ? "earlier" : "other"} ${formatCount(count)} rows</summary></details>`,
  };
}

export function tableHtml(whole: Table, linkTo?: LinkTo): Html {
  const {
    table: { columns, strips, configs },
    rest,
  } = firstRows(whole, ROWS.folded);
  const ends = strips?.spans.flatMap((span) => (span ? [span.low, span.high] : [])) ?? [];
  const axis = strips && axisOver(ends, strips.format, { fromZero: true });
  const kinds = columns.map(kindOf);
  const withStrip = (cells: Html[], strip: Html): Html[] =>
    strips ? cells.toSpliced(strips.after, 0, strip) : cells;
  const head = columns.map(
    (column, at) => html`<th scope="col" class="${kinds[at]}">${typed(column.title)}</th>`,
  );
  const rows = columns[0].cells.map((first, row) => {
    const cells = columns.slice(1).map((column, at) => {
      const [shade, verdict] = [column.shades?.[row] ?? null, column.verdicts?.[row]];
      return html`<td class="${kinds[at + 1]}${column.cells[row] === "-" && " blank"}" data-title="${column.title}"${shade !== null && html` style="${shading(shade)}"`}>${verdict && icon(lookOf(verdict), verdictName(verdict))}${typed(column.cells[row])}</td>`;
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
  const { body, more } = foldedRows(rows, whole.isOverTime);
  const key = verdictKey(columns.flatMap(({ verdicts }) => verdicts ?? []));
  return html`<div class="table">${whole.isOverTime && more}<div class="scroll" tabindex="0"><table class="${layout}${strips && " charted"}"><thead><tr>${withStrip(head, html`<th scope="col" class="strip">${strips && typed(strips.title)}${axis?.note}${axis && ticksAcross(axis)}</th>`)}</tr></thead>${body}</table></div>
${!whole.isOverTime && more}${rest && html`<p class="note">${rest}</p>`}${key}</div>`;
}

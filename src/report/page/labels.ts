// The names on a chart: how they are shortened, and where they go.

import { html } from "hono/html";
import stringWidth from "string-width";
import { range } from "../../core/column.ts";
import { type Html, typed } from "./markup.ts";

/** In pixels. charts.css has the same. */
export const HEIGHT = 240;
export const LINE_HEIGHT = 15;
/** The least width of the plot at which each set of labels is shown. */
const WIDTHS = { wide: 400, narrow: 240 };
/** A plot is up to this many times as wide as its least. */
const STRETCHES = [1, 1.3, 1.6, 1.9];
/** So many of the first points are named even if that takes a line to the name. */
const MOST_LED = 10;

/** One set of labels for each width of plot. The style sheet shows the one that fits. */
export function atEachWidth(labelsAt: (width: number) => Html[]): Html {
  return html`${Object.entries(WIDTHS).map(([kind, width]) => html`<div class="${kind}">${labelsAt(width)}</div>`)}`;
}

const PART = /[\s/_:,=-]*[^\s/_:,=-]{1,12}|[\s/_:,=-]+$/gu;

/** A name's parts, each marked with how many like it came before. */
function partsOf(name: string): Map<string, string> {
  const parts: string[] = name.match(PART) ?? [];
  return new Map(
    parts.map((part, at) => [
      `${parts.slice(0, at).filter((other) => other === part).length} ${part}`,
      part,
    ]),
  );
}

/** Names cut to about this many columns. Each loses its commonest parts first, and keeps those that tell it from the others. */
export function shortNames(names: readonly string[], most: number): string[] {
  const all = names.map(partsOf);
  const holders = (keys: readonly string[]): number =>
    all.filter((other) => keys.every((key) => other.has(key))).length;
  const short = all.map((parts, which) => {
    if (stringWidth(names[which]) <= most) return names[which];
    let kept = [...parts.keys()];
    const written = (): string =>
      [...parts]
        .map(([key, part]) => (kept.includes(key) ? part : "…"))
        .join("")
        .replace(/…+[\s/_:,=-]?/g, "…");
    const alike = holders(kept);
    // Shared parts go from the start, and a name's own from the end.
    const order = kept
      .map((key, at) => ({ key, at, count: holders([key]) }))
      .sort((a, b) => b.count - a.count || (a.count > 1 ? a.at - b.at : b.at - a.at));
    for (const { key } of order) {
      // Plain ASCII is far quicker to measure.
      if (stringWidth(written().replaceAll("…", ".")) <= most) break;
      const rest = kept.filter((other) => other !== key);
      if (rest.length > 0 && holders(rest) === alike) kept = rest;
    }
    return written();
  });
  return short.map((text, at) =>
    short.indexOf(text) === short.lastIndexOf(text) ? text : names[at],
  );
}

export interface Placed {
  readonly name: string;
  /** In percent of the plot. */
  readonly x: number;
  readonly y: number;
}

/** In pixels. It stays at `dx` from `x`, which moves as the plot stretches. */
type Box = Readonly<Record<"x" | "dx" | "top" | "width" | "height", number>>;

function touches(a: Box, b: Box): boolean {
  if (a.top >= b.top + b.height || b.top >= a.top + a.height) return false;
  return STRETCHES.some((stretch) => {
    const apart = (a.x - b.x) * stretch + a.dx - b.dx;
    return apart < b.width && -apart < a.width;
  });
}

/** Where a label of this width may go, nearest first. Those beyond `rows` lines from the point are not offered. */
function placesFor(
  width: number,
  rows: number,
  isChosen: boolean,
): { dx: number; dy: number; align: string; isFar: boolean }[] {
  const far = range(rows).flatMap((row) =>
    [-row - 2.5, row + 1.5].map((lines) => lines * LINE_HEIGHT),
  );
  const beside = (dy: number, gap: number) => [
    { dx: gap, dy, align: "left", isFar: gap > 8 },
    { dx: -gap - width, dy, align: "right", isFar: gap > 8 },
  ];
  return [
    ...[-LINE_HEIGHT / 2, -LINE_HEIGHT - 3, 3].flatMap((dy) => beside(dy, 8)),
    ...[-LINE_HEIGHT - 6, 6].map((dy) => ({ dx: -width / 2, dy, align: "center", isFar: false })),
    ...far.flatMap((dy) => beside(dy, 16)),
    // A line straight up or down looks like an interval, so it is the last resort of the chosen point alone.
    ...(isChosen ? far : []).map((dy) => ({ dx: -width / 2, dy, align: "center", isFar: true })),
  ];
}

/** Names as many points as there is room for, in order. */
export function pointLabels(points: readonly Placed[], plotWidth: number, chosen?: string): Html[] {
  const texts = shortNames(
    points.map(({ name }) => name),
    Math.floor(plotWidth / 12),
  );
  const pixels = points.map(({ x, y }) => [(x * plotWidth) / 100, (y * HEIGHT) / 100]);
  const dots = pixels.map(([x, y]): Box => ({ x, dx: -7, top: y - 6, width: 14, height: 12 }));
  const taken: Box[] = [];
  return points.flatMap(({ name, x, y }, index) => {
    const wanted =
      [...texts[index]].reduce(
        (sum, letter) => sum + (/[a-ln-vx-z./ _$-]/.test(letter) ? 7 : /\d/.test(letter) ? 8 : 12),
        4,
      ) * (name === chosen ? 1.15 : 1);
    const width = Math.ceil(Math.min(0.8 * plotWidth, wanted));
    const [across, down] = pixels[index];
    const place = placesFor(width, index < MOST_LED ? HEIGHT / LINE_HEIGHT : 0, name === chosen)
      .map((offer) => ({ ...offer, x: across, top: down + offer.dy, width, height: LINE_HEIGHT }))
      .find(
        (box) =>
          across + box.dx >= 0 &&
          across + box.dx + width <= plotWidth &&
          box.top >= -LINE_HEIGHT / 2 &&
          box.top <= HEIGHT - LINE_HEIGHT &&
          !taken.some((other) => touches(box, other)) &&
          !dots.some((other) => touches(box, other)),
      );
    if (!place) return [];
    taken.push(place);
    const { dx, dy, align, isFar } = place;
    const leader =
      isFar &&
      html`<svg class="pointer" aria-hidden="true" style="left:${x.toFixed(2)}%;top:${y.toFixed(2)}%"><line x2="${align === "center" ? 0 : Math.sign(dx) * 14}" y2="${dy + LINE_HEIGHT / 2}"/></svg>`;
    const style = `left:calc(${x.toFixed(2)}% + ${dx}px);top:calc(${y.toFixed(2)}% + ${dy}px);width:${width}px;text-align:${align}`;
    return html`${leader}<span class="label point${name === chosen && " chosen"}" style="${style}" title="${name}">${typed(texts[index])}</span>`;
  });
}

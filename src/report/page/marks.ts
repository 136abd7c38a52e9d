// What every chart is made of. Places across are percentages, so a chart takes the width that it has
// and its text keeps its size, with no script.
import { html } from "hono/html";
import { range } from "../../core/column.ts";
import type { Verdict } from "../../decide/result.ts";
import type { Scale } from "../document.ts";
import type { Html } from "./markup.ts";

export interface Axis {
  /** From 0 to 100. */
  readonly place: (value: number) => number;
  /** What its title must add. */
  readonly note: string;
  readonly ticks: readonly { readonly place: number; readonly text: string }[];
}

interface AxisOptions {
  readonly fromZero?: boolean;
  /** Whether it is never logarithmic. An axis of percentages never is. */
  readonly isLinear?: boolean;
  readonly steps?: number;
}

/** An axis over these values, logarithmic if they span orders of magnitude. Its ticks are round, so that each is at the value that it names. */
export function axisOver(
  values: readonly number[],
  format: Scale["format"],
  { fromZero = false, isLinear = format(0).endsWith("%"), steps = 4 }: AxisOptions,
): Axis {
  const [least, most] = values.length > 0 ? [Math.min(...values), Math.max(...values)] : [0, 1];
  const isLog = !isLinear && least > 0 && most > 100 * least;
  // Values that are all the same have no spread of their own to show.
  const isFlat = most - least <= 1e-9 * Math.abs(most);
  const [low, high] =
    (fromZero || isFlat) && !isLog ? [Math.min(0, least), Math.max(0, most)] : [least, most];
  const along = isLog ? Math.log10 : (value: number): number => value;
  const span = along(high) - along(low) || Math.abs(high) || 1;
  const place = (value: number): number =>
    Number((5 + (90 * (along(value) - along(low))) / span).toFixed(2));
  const decade = 10 ** Math.floor(Math.log10(span / steps));
  const round =
    [1, 2, 2.5, 5, 10].map((factor) => factor * decade).find((size) => span / size <= steps) ??
    span;
  const step = isLog ? Math.ceil(span / steps) : round;
  const ticks = range(steps + 1)
    .map((index) => step * (Math.ceil(along(low) / step) + index))
    .map((value) => Number((isLog ? 10 ** value : value).toPrecision(12)))
    .map((value) => ({
      value,
      place: place(value),
      text: value === 0 && !format(0).endsWith("%") ? "0" : format(value),
    }));
  return {
    place,
    note: isLog ? " (log scale)" : "",
    ticks: ticks.filter((tick) => tick.place <= 96 && namesExactly(tick)),
  };
}

/** The significant digits of a number as it is written. */
export function digitsOf(written: string): string {
  return written.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
}

/** Whether a label has all the digits of its value, in whatever decimal unit. */
function namesExactly({ value, text }: { value: number; text: string }): boolean {
  // A lead in picks is written as a win rate.
  const winRate = text.endsWith("%") ? [Number((50 * (1 + value)).toPrecision(12))] : [];
  return [text.endsWith("min") ? value / 60_000 : value, ...winRate].some(
    (named) => digitsOf(text) === digitsOf(named.toExponential()),
  );
}

const SHAPES = {
  circle: "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  square: "M-3.5-3.5h7v7h-7z",
  triangle: "M0-5 4.5 3.5h-9z",
  diamond: "M0-5.5 4.5 0 0 5.5-4.5 0z",
  star: "M0-6.5 1.6-2.2 6.2-2 2.6.8 3.8 5.3 0 2.7-3.8 5.3-2.6.8-6.2-2-1.6-2.2z",
  times: "M-3.5-3.5 3.5 3.5M-3.5 3.5 3.5-3.5",
  wedge: "M0 5 4.5-3.5h-9z",
  plus: "M-5 0h10M0-5v10",
};
const OF_VERDICT = {
  deploy: "star",
  reserve: "diamond",
  "test-next": "circle",
  prune: "times",
} as const;

/** A shape, and the class that gives it its colour. */
export type Look = readonly [shape: keyof typeof SHAPES, colour: string];

export function lookOf(verdict?: Verdict | null): Look {
  return verdict ? [OF_VERDICT[verdict], verdict] : ["circle", "plain"];
}

/** A star or a cross would be read as a verdict. */
const OF_SERIES = ["circle", "square", "triangle", "wedge", "plus", "diamond"] as const;

/** One look for each name, in all of a page's charts. It takes the look that its charts, and then the page, have least of. */
export function seriesLooks(charts: readonly (readonly string[])[]): (name: string) => Look {
  const taken = new Map<string, number>();
  for (const name of new Set(charts.flat())) {
    const [beside, all] = [
      charts.filter((names) => names.includes(name)).flat(),
      [...taken.keys()],
    ];
    const uses = (names: readonly string[], look: number): number =>
      names.filter((other) => taken.get(other) === look).length;
    const [look] = range(OF_SERIES.length).sort(
      (a, b) => uses(beside, a) - uses(beside, b) || uses(all, a) - uses(all, b),
    );
    taken.set(name, look);
  }
  return (name) => [OF_SERIES[taken.get(name) ?? 0], `series-${taken.get(name) ?? 0}`];
}

export function dot([shape, colour]: Look, x: number, y: number, title?: string): Html {
  return html`<svg x="${x}%" y="${y}%" class="dot ${colour}"><path d="${SHAPES[shape]}">${title && html`<title>${title}</title>`}</path></svg>`;
}

export function line(kind: string, x1: number, y1: number, x2: number, y2: number): Html {
  return html`<line class="${kind}" x1="${x1}%" y1="${y1}%" x2="${x2}%" y2="${y2}%"/>`;
}

export function icon(look: Look, name?: string): Html {
  return html`<svg class="icon" ${name ? html`role="img" aria-label="${name}"` : html`aria-hidden="true"`}>${dot(look, 50, 50)}</svg>`;
}

/** A mark stands for a verdict, whether or not its config is also the best bet. */
export function verdictName(verdict: Verdict): string {
  return { deploy: "deploy", reserve: "good enough", "test-next": "not settled", prune: "prune" }[
    verdict
  ];
}

/** @param others What else the key explains. */
export function verdictKey(
  verdicts: readonly (Verdict | null | undefined)[],
  others: readonly Html[] = [],
): Html | false {
  const entries = (Object.keys(OF_VERDICT) as Verdict[])
    .filter((verdict) => verdicts.includes(verdict))
    .map((verdict) => html`${icon(lookOf(verdict))}${verdictName(verdict)}`)
    .concat(others);
  return (
    entries.length > 0 &&
    html`<ul class="key">${entries.map((entry) => html`<li>${entry}</li>`)}</ul>`
  );
}

export function ticksAcross({ ticks }: Axis): Html {
  return html`<div class="ticks" aria-hidden="true">${ticks.map(({ place, text }) => html`<span class="label" style="left:${place}%">${text}</span>`)}</div>`;
}

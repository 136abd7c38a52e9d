import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom/worker"; // One file, which loads in a third of the time.
import stringWidth from "string-width";
import { range } from "../core/column.ts";
import { printable } from "../core/plain-text.ts";
import type { Verdict } from "../decide/result.ts";
import type { FrontierChart, LineChart, Scale, Span, Strips } from "./document.ts";

// Charts fit a phone at their natural size. Users' names go beside them as HTML, which wraps in any
// script, and enter a chart only where they are measured to fit.

const { document } = parseHTML("<html></html>");
const STRIP = { width: 320, marginLeft: 26, marginRight: 26, marginTop: 0 };
const PANEL = {
  width: 340,
  height: 240,
  marginLeft: 52,
  marginRight: 22,
  marginTop: 14,
  marginBottom: 28,
};
/** A generous width for one character of a label. */
const CHARACTER_PX = 7;

interface Look {
  readonly symbol: Plot.SymbolName;
  readonly stroke: string;
  readonly fill: string;
}

const solid = (symbol: Plot.SymbolName, colour: string): Look => ({
  symbol,
  stroke: `var(--${colour})`,
  fill: `var(--${colour})`,
});
const VERDICTS: Readonly<Record<Verdict, Look>> = {
  deploy: solid("star", "deploy"),
  reserve: solid("diamond", "deploy"),
  "test-next": { ...solid("circle", "open"), fill: "var(--paper)" },
  prune: solid("times", "prune"),
};
const lookOf = ({ verdict }: Pick<Span, "verdict">): Look =>
  verdict ? VERDICTS[verdict] : solid("circle", "ink");
const SYMBOLS = ["circle", "square", "triangle", "diamond", "cross", "star", "wye"] as const;
const seriesLook = (index: number): Look =>
  solid(SYMBOLS[index % SYMBOLS.length], `series-${index % 6}`);

function draw(options: Plot.PlotOptions, label?: string): string {
  const svg = Plot.plot({
    ...options,
    document,
    className: "plot",
    ariaLabel: label && printable(label),
  });
  svg.querySelector("style")?.remove();
  for (const name of ["fill", "font-family", "font-size", "xmlns", "xmlns:xlink"])
    svg.removeAttribute(name);
  svg.setAttribute(label ? "role" : "aria-hidden", label ? "img" : "true");
  return svg.outerHTML;
}

function icon(look: Look): string {
  return draw({
    width: 14,
    height: 14,
    margin: 0,
    marks: [Plot.dot([0], { ...look, r: 3.5, frameAnchor: "middle", x: null, y: null })],
  });
}

export function verdictKey(spans: readonly (Span | null)[]): { icon: string; name: string }[] {
  return Object.entries(VERDICTS).flatMap(([name, look]) =>
    spans.some((span) => span?.verdict === name) ? [{ icon: icon(look), name }] : [],
  );
}

/** An axis over these values, logarithmic if they span orders of magnitude, whose labels all differ. */
function axisOver(
  values: readonly number[],
  format: Scale["format"],
  fromZero: boolean,
): Plot.ScaleOptions {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const isLog = low > 0 && high > 100 * low;
  const domain = isLog
    ? [low / 1.2, high * 1.2]
    : fromZero
      ? [Math.min(0, low), Math.max(0, high) || 1]
      : [low, high];
  const decades = range(24)
    .map((power) => 10 ** (power - 12))
    .filter((tick) => tick >= domain[0] && tick <= domain[1]);
  const labelled = new Map<string, number>();
  return {
    type: isLog ? "log" : "linear",
    domain,
    label: null,
    ticks: isLog
      ? decades.filter((_, index) => index % Math.ceil(decades.length / 4) === 0)
      : format === String
        ? 5
        : 3,
    tickFormat: (value: number) => {
      const text = value === 0 ? "0" : format(value);
      if (!labelled.has(text)) labelled.set(text, value);
      return labelled.get(text) === value ? text : "";
    },
  };
}

/** A table's shared axis, and one chart for each of its rows. */
export function drawStrips({ spans, format }: Strips): { axis: string; rows: string[] } {
  const values = spans.flatMap((span) => (span ? [span.low, span.high] : []));
  const x = axisOver(values.length > 0 ? values : [0], format, true);
  const rows = spans.map((span) => {
    if (!span) return "";
    const { low, mid, high, box } = span;
    const look = lookOf(span);
    const marks = box
      ? [
          Plot.ruleY([0], { x1: low, x2: high, stroke: "var(--prune)" }),
          Plot.ruleY([0], {
            x1: box[0],
            x2: box[1],
            stroke: "var(--series-0)",
            strokeWidth: 10,
            strokeOpacity: 0.6,
          }),
          Plot.ruleX([mid], { stroke: "var(--ink)", strokeWidth: 2, inset: 4 }),
        ]
      : [
          Plot.ruleX([0], { stroke: "var(--rule)", strokeWidth: 1.5 }),
          Plot.ruleY([0], { x1: low, x2: high, stroke: look.stroke, strokeWidth: 1.5 }),
          Plot.dot([0], { ...look, x: mid, y: 0, r: 4 }),
        ];
    return draw({
      ...STRIP,
      height: 24,
      marginBottom: 0,
      x: { ...x, axis: null },
      y: { axis: null },
      marks,
    });
  });
  return {
    axis: draw({ ...STRIP, height: 22, marginTop: 21, marginBottom: 0, x: { ...x, axis: "top" } }),
    rows,
  };
}

export interface Drawn {
  readonly title: string;
  readonly svg: string;
  /** What its symbols and numbers stand for. */
  readonly key: readonly { readonly icon?: string; readonly name: string }[];
}

export function drawLines({ caption, across, y, lines }: LineChart): Drawn {
  const room = (PANEL.width - PANEL.marginLeft - PANEL.marginRight) / across.length;
  const fits = across.every((name) => stringWidth(printable(name)) * CHARACTER_PX < room);
  const every = Math.ceil(22 / room);
  const series = lines.map(({ values }) =>
    values.map((value, index) => [index, value ?? Number.NaN]),
  );
  const known = series.flatMap((pairs) => pairs.map(([, value]) => value)).filter(Number.isFinite);
  const svg = draw(
    {
      ...PANEL,
      x: {
        type: "point",
        domain: range(across.length),
        label: null,
        ticks: range(across.length).filter((index) => index % every === 0),
        tickFormat: (index: number) => (fits ? printable(across[index]) : String(index + 1)),
      },
      y: { ...axisOver(known.length > 0 ? known : [0], y.format, false), grid: true, inset: 8 },
      marks: series.flatMap((pairs, index) => [
        Plot.line(pairs, { stroke: seriesLook(index).stroke }),
        Plot.dot(pairs, { ...seriesLook(index), r: 3.5 }),
      ]),
    },
    caption,
  );
  const numbered = fits ? [] : across.map((name, index) => ({ name: `${index + 1}. ${name}` }));
  return {
    title: y.title,
    svg,
    key: [
      ...lines.map(({ name }, index) => ({ icon: icon(seriesLook(index)), name })),
      ...numbered,
    ],
  };
}

export function drawFrontier({ caption, x, y, points, frontier }: FrontierChart): Drawn {
  const edge = frontier.flatMap((name) => points.find((point) => point.name === name) ?? []);
  const scales = {
    x: {
      ...axisOver(
        points.map((point) => point.x),
        x.format,
        true,
      ),
      inset: 14,
    },
    y: {
      ...axisOver(
        points.flatMap(({ low, high }) => [low, high]),
        y.format,
        false,
      ),
      grid: true,
      inset: 12,
    },
  };
  const plain = Plot.plot({ ...PANEL, ...scales, document });
  const placeOf = (point: (typeof points)[number]): number[] => [
    plain.scale("x")?.apply(point.x),
    plain.scale("y")?.apply(point.mid),
  ];
  // From the best down, a point is numbered unless its number would touch another.
  const numbered: (typeof points)[number][] = [];
  for (const point of edge.toReversed()) {
    const isApart = (other: typeof point): boolean =>
      placeOf(point).some((place, axis) => Math.abs(place - placeOf(other)[axis]) > 16);
    if (numbered.every(isApart)) numbered.push(point);
  }
  const svg = draw(
    {
      ...PANEL,
      ...scales,
      marks: [
        Plot.ruleX(points, { x: "x", y1: "low", y2: "high", stroke: "var(--rule)" }),
        Plot.line(edge, {
          x: "x",
          y: "mid",
          curve: "step-after",
          stroke: "var(--ink)",
          strokeWidth: 1,
          strokeDasharray: "3 3",
        }),
        ...[...new Set(points.map(({ verdict }) => verdict))].toReversed().map((verdict) =>
          Plot.dot(
            points.filter((point) => point.verdict === verdict),
            {
              ...lookOf({ verdict }),
              x: "x",
              y: "mid",
              r: 4,
              title: ({ name }) => printable(name),
            },
          ),
        ),
        Plot.text(numbered, {
          x: "x",
          y: "mid",
          text: (_, index) => String(index + 1),
          dx: -9,
          dy: -9,
          fill: "var(--ink)",
          stroke: "var(--paper)",
        }),
      ],
    },
    caption,
  );
  return {
    title: `${y.title} against ${x.title.toLowerCase()}`,
    svg,
    key: [
      ...verdictKey(points),
      ...numbered.map(({ name }, index) => ({ name: `${index + 1}. ${name}` })),
    ],
  };
}

// Users' names are HTML beside the marks, which sets any script in its own direction.
import { html } from "hono/html";
import { printable } from "../../core/plain-text.ts";
import type { FrontierChart, LineChart } from "../document.ts";
import {
  atEachWidth,
  HEIGHT,
  LINE_HEIGHT,
  type Placed,
  pointLabels,
  shortNames,
} from "./labels.ts";
import {
  type Axis,
  axisOver,
  dot,
  type Look,
  line,
  lookOf,
  ticksAcross,
  verdictKey,
} from "./marks.ts";
import { type Html, typed } from "./markup.ts";

/** How many names fit under a chart, and how many letters: in all if they lie level, and in each if they stand upright. */
const ACROSS = { level: { names: 5, letters: 44 }, upright: { names: 12, letters: 18 } };
/** The names that a caption lists. */
const MOST_LISTED = 4;

function figure(
  title: string,
  y: Axis,
  marks: readonly Html[],
  labels: Html,
  below: Html,
  caption: string,
  kind: string,
): Html {
  const letters = Math.max(0, ...y.ticks.map(({ text }) => text.length));
  return html`<figure class="${kind}" style="--tick-letters:${letters}"><div class="title">${typed(title)}${y.note}</div><div class="plot">
<svg role="img" aria-label="${printable(caption)}">${y.ticks.map(({ place }) => line("grid", 0, 100 - place, 100, 100 - place))}${marks}</svg>
${y.ticks.map(({ place, text }) => html`<span class="label up" aria-hidden="true" style="top:${100 - place}%">${text}</span>`)}${labels}</div>${below}<figcaption>${typed(caption)}</figcaption></figure>`;
}

function endsOf(value: number, halfWidth = 0): number[] {
  return [value - halfWidth, value + halfWidth];
}

export function linesHtml(
  { caption, across, y: scale, lines }: LineChart,
  lookOfSeries: (name: string) => Look,
): Html {
  const y = axisOver(
    lines.flatMap(({ values, halfWidths }) =>
      values.flatMap((value, i) => (value === null ? [] : endsOf(value, halfWidths?.[i]))),
    ),
    scale.format,
    { fromZero: scale.fromZero, steps: 5 },
  );
  const drawn = lines.map(({ name, values, halfWidths, marked = [] }) => ({
    name,
    look: lookOfSeries(name),
    points: values.flatMap((value, index) =>
      value === null
        ? []
        : [
            {
              index,
              x: (100 * (index + 0.5)) / across.length,
              y: 100 - y.place(value),
              interval:
                halfWidths && endsOf(value, halfWidths[index]).map((end) => 100 - y.place(end)),
              isMarked: marked.includes(index),
            },
          ],
    ),
  }));
  // Each name has two lines of room, as near the end of its line as the others allow.
  const room = (200 * LINE_HEIGHT) / HEIGHT;
  const ends = drawn
    .flatMap(({ points, ...series }) =>
      points.slice(-1).map((end) => ({ ...series, ...end, top: end.y })),
    )
    .sort((a, b) => a.y - b.y);
  for (const [index, end] of ends.entries())
    end.top = Math.min(
      Math.max(end.y, (ends[index - 1]?.top ?? -room) + room),
      100 - room * (ends.length - index - 1),
    );
  const marks = [
    ...ends.map((end) => line(`leader ${end.look[1]}`, end.x, end.y, 100, end.top)),
    ...drawn.flatMap(({ look, points }) =>
      points.map((point, at) => {
        const before = points[at - 1];
        return html`${point.interval && line(look[1], point.x, point.interval[0], point.x, point.interval[1])}${before?.index === point.index - 1 && line(look[1], before.x, before.y, point.x, point.y)}${dot(look, point.x, point.y)}${point.isMarked && html`<circle class="ring" cx="${point.x}%" cy="${point.y}%" r="9"/>`}`;
      }),
    ),
  ];
  const labels = atEachWidth((width) => {
    const texts = shortNames(
      ends.map(({ name }) => name),
      Math.floor(width / 11),
    );
    return ends.map(
      ({ name, look, top }, at) =>
        html`<span class="label end ${look[1]}" style="top:${top.toFixed(1)}%" title="${name}">${typed(texts[at])}</span>`,
    );
  });
  const below = acrossHtml(
    across,
    lines.flatMap(({ marked = [] }) => [...marked.slice(0, 1), ...marked.toReversed()]),
  );
  return figure(scale.title, y, marks, labels, below, caption, "lines");
}

/** As many of the names as have room: first the marked ones, in the order given, and then from the end. */
function acrossHtml(names: readonly string[], marked: readonly number[]): Html {
  const texts = shortNames(names, ACROSS.upright.letters);
  const isLevel =
    names.length <= ACROSS.level.names &&
    texts.every((text) => text.length * names.length <= ACROSS.level.letters);
  const apart = Math.ceil(names.length / ACROSS.upright.names);
  const shown: number[] = [];
  for (const at of [...marked, ...[...names.keys()].reverse()])
    if (shown.every((other) => Math.abs(at - other) >= apart)) shown.push(at);
  return html`<div class="across${!isLevel && " upright"}">${names.map((name, at) => html`<div>${shown.includes(at) && html`<span class="label" title="${name}">${typed(texts[at])}</span>`}</div>`)}</div>`;
}

export function frontierHtml({
  caption,
  points,
  frontier,
  chosen,
  reference,
  ...scales
}: FrontierChart): Html {
  const ends = reference?.ends ?? [];
  const prices = [...points.map((point) => point.x), ...ends.map(([price]) => price)];
  // Where the prices are alike, an axis from 0 would leave no room for the names.
  const dearest = prices.reduce((a, b) => Math.max(a, b), 0);
  const x = axisOver(prices, scales.x.format, {
    fromZero:
      prices.every((price) => price === dearest) || prices.some((price) => price < 0.4 * dearest),
  });
  const y = axisOver(
    [...points.flatMap(({ low, high }) => [low, high]), ...ends.map(([, height]) => height)],
    scales.y.format,
    { isLinear: true, steps: 5 },
  );
  const up = (value: number): number => Number((100 - y.place(value)).toFixed(2));
  const placed = points.map((point) => ({ ...point, x: x.place(point.x), y: up(point.mid) }));
  const edge = frontier.flatMap((name) => placed.find((point) => point.name === name) ?? []);
  const corners = ends.map(([across, height]) => ({ x: x.place(across), y: up(height) }));

  const marks = [
    ...placed.map((point) => line("doubt", point.x, up(point.low), point.x, up(point.high))),
    ...corners
      .slice(1)
      .map((corner, index) =>
        line("reference", corners[index].x, corners[index].y, corner.x, corner.y),
      ),
    ...edge
      .slice(1)
      .map((point, index) => line("edge", edge[index].x, edge[index].y, point.x, point.y)),
    ...placed
      .toReversed()
      .map((point) => dot(lookOf(point.verdict), point.x, point.y, printable(point.name))),
  ];
  const named = new Set<Placed>([
    ...placed.filter(({ name }) => name === chosen),

    // A report speaks of the first few on the frontier, and of the first few in the ranking.
    ...edge.slice(0, MOST_LISTED),
    ...placed.slice(0, MOST_LISTED),
    ...edge.toReversed(),
    ...placed,
  ]);
  const labels = atEachWidth((width) => pointLabels([...named], width, chosen));
  const key = verdictKey(
    points.map(({ verdict }) => verdict),
    [
      keyTo(line("doubt", 50, 0, 50, 100), "uncertainty"),
      ...(edge.length > 1 ? [keyTo(line("edge", 0, 50, 100, 50), "the best trade-offs")] : []),
      ...(reference ? [keyTo(line("reference", 0, 50, 100, 50), reference.name)] : []),
    ],
  );
  const below = html`${ticksAcross(x)}<div class="title across-title">${scales.x.title}${x.note}</div>${key}`;
  return figure(scales.y.title, y, marks, labels, below, caption, "frontier");
}

function keyTo(sample: Html, meaning: string): Html {
  return html`<svg class="icon" aria-hidden="true">${sample}</svg>${meaning}`;
}

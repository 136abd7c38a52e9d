import { formatCount, money, percent, signed } from "../core/words.ts";
import type { Segments } from "../decide/result.ts";
import { segmentName } from "../decide/segments.ts";
import {
  type Block,
  column,
  type Document,
  figures,
  note,
  warningBlocks,
  withContent,
} from "../report/document.ts";
import type { Routing } from "./result.ts";

const MOST_SEGMENTS = 40;
const MOST_LINES = 6;

/** Where the ranking differs. Those segments come first. */
export function segmentBlocks({ by, summary, list }: Segments): Block[] {
  const shown = list
    .toSorted((a, b) => Number(b.differs) - Number(a.differs))
    .slice(0, MOST_SEGMENTS);
  const charted = shown.slice(0, MOST_LINES);
  const leaders = [
    ...new Set([...charted.map(({ leader }) => leader), ...shown[0].configs.map(({ id }) => id)]),
  ].slice(0, MOST_LINES);
  const chart = {
    caption: `Utilities in each segment, shrunk towards the overall ones${list.length > charted.length ? `, for ${charted.length} of the ${formatCount(list.length)} segments` : ""}.`,
    across: charted.map(({ values }) => segmentName(values)),
    y: { title: "Utility", format: signed },
    lines: leaders.map((name) => ({
      name,
      values: charted.map(({ configs }) => configs.find(({ id }) => id === name)?.utility ?? null),
    })),
  };
  return [
    { text: summary },
    {
      columns: [
        column(by.join(", "), shown, ({ values }) => segmentName(values)),
        ...figures("Examples", shown, ({ examples }) => examples, formatCount),
        column("Leader", shown, ({ leader }) => leader),
        column("Finding", shown, ({ differs }) => (differs ? "differs" : "no clear difference")),
      ],
    },
    ...shown
      .filter(({ differs, configs }) => differs || configs.some(({ utility }) => utility === null))
      .map(({ values, summary: own }) => ({ text: `${segmentName(values)}: ${own}` })),
    ...(list.length > shown.length
      ? [note(`The JSON lists all ${formatCount(list.length)} segments.`)]
      : []),
    ...(list.length > 1 ? [{ charts: [chart] }] : []),
  ];
}

export function routingOutline(routing: Routing): Document {
  const { summary, policy, segments, warnings } = routing;
  const routes = [
    ...policy.routes
      .slice(0, MOST_SEGMENTS)
      .map((route) => ({ ...route, name: segmentName(route.when) })),
    { ...policy.default, name: policy.routes.length > 0 ? "(any other)" : "(all)", share: null },
  ];
  const table = {
    columns: [
      column(policy.segment.join(", "), routes, ({ name }) => name),
      ...figures("Traffic", routes, ({ share }) => share, percent),
      column("Config", routes, ({ config }) => config),
      ...figures(
        "Cost",
        routes,
        ({ config, estimates }) => estimates.find(({ id }) => id === config)?.meanCost,
        money,
      ),
      column("If it is down", routes, ({ fallbacks: [first] }) =>
        first ? `then ${first}` : "no fallback",
      ),
    ],
  };
  return {
    title: "Routing",
    sections: withContent([
      { blocks: [{ text: summary, tone: "lead" }, ...warningBlocks(warnings), table] },
      { heading: "Cost against quality", blocks: curveBlocks(routing) },
      { heading: "Segments", blocks: segmentBlocks(segments) },
    ]),
  };
}

function curveBlocks({ curve, single, meanCost }: Routing): Block[] {
  if (curve.length < 2 || single.meanCost === null || meanCost === null) return [];
  const points = curve.map(({ meanCost: x, gain }) => ({
    name: money(x),
    x,
    low: gain.lower,
    mid: gain.estimate,
    high: gain.upper,
  }));
  return [
    note(
      `The policy costs ${money(meanCost)} a request, and ${single.id} alone ${money(single.meanCost)}. Each row is the best mix within its cost, and its gain over that config is on held-out examples.`,
    ),
    {
      columns: [
        column("Mean cost", points, ({ name }) => name),
        ...figures("Gain", points, ({ mid }) => mid, signed),
        ...figures("At least", points, ({ low }) => low, signed),
        ...figures("At most", points, ({ high }) => high, signed),
      ],
    },
    {
      charts: [
        {
          caption: `Utility over ${single.id} alone. --max-mean-cost chooses a point on this curve.`,
          x: { title: "Mean cost", format: money },
          points,
          frontier: points.map(({ name }) => name),
        },
      ],
    },
  ];
}

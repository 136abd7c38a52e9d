import { fineDuration, money, plural } from "../core/words.ts";
import type { Result } from "../decide/result.ts";
import { type Block, column, type FrontierChart, note, numbers } from "./document.ts";
import { mainFigureOf } from "./units.ts";

const PRICES = [
  { key: "cost", measurement: "cost", title: "Mean cost", format: money },
  { key: "latency", measurement: "latencyMs", title: "Median latency", format: fineDuration },
] as const;

const MOST_POINTS = 250;
const ABOUT_BOXES =
  "A box holds the middle half of the runs, and its whiskers reach the 5th and 95th percentiles.";

/** Quality against cost, and against latency. The one that the decision prefers comes first. */
export function frontierCharts(result: Result): FrontierChart[] {
  const { configs, decision } = result;
  const figure = mainFigureOf(result);
  return (decision.prefer === "latency" ? PRICES.toReversed() : PRICES).flatMap(
    ({ key, measurement, title, format }) => {
      const frontier = result.frontier[key];
      const all = configs.flatMap((config) => {
        const [quality, x] = [figure.of(config), config[measurement]];
        return quality && x !== null
          ? [{ name: config.id, x, ...quality, verdict: config.verdict }]
          : [];
      });
      const points = all.filter(
        ({ name }, index) => index < MOST_POINTS || frontier.includes(name),
      );
      if (frontier.length === 0 || points.length < 2 || points.every(({ x }) => x === 0)) return [];
      const part =
        points.length < all.length
          ? ` It shows the best ${points.length} of ${plural(all.length, "config")}.`
          : "";
      // While the verdicts are withheld, the chart marks no config as a good choice.
      const isUnfit = decision.withheld !== null && !decision.recommend;
      return {
        caption: isUnfit
          ? `Quality against ${key} as recorded. No verdict rests on it.${part}`
          : `Quality against ${key}. ${decision.by === "score" && decision.better === "lower" ? "Lower" : "Higher"} and further left is better.${part}`,
        x: { title, format },
        y: { title: figure.name + figure.against, format: figure.levelTick },
        points,
        frontier: isUnfit ? [] : frontier,
        chosen: decision.recommend?.id,
      };
    },
  );
}

/** How cost and latency vary from run to run. */
export function costBlocks(result: Result, charts: readonly FrontierChart[]): Block[] {
  const { configs } = result;
  const ids = configs.map(({ id }) => id);
  const names = column("Config", ids, String);
  const boxes = PRICES.flatMap(({ key, measurement, title, format }): Block[] => {
    const byId = new Map(result.spread[key].map((row) => [row.id, row]));
    if (byId.size === 0) return [];
    const spans = ids.map((id) => {
      const percentiles = byId.get(id);
      if (!percentiles) return null;
      const { p5, p25, p50, p75, p95 } = percentiles;
      return { low: p5, mid: p50, high: p95, box: [p25, p75] as const };
    });
    return [
      {
        configs: ids,
        columns: [
          names,
          ...numbers(title, configs, (config) => config[measurement], format),
          ...(key === "cost"
            ? numbers("95th percentile", spans, (span) => span?.high, format)
            : []),
        ],
        strips: { title: `The ${key} of a run`, format, after: 1, spans },
      },
    ];
  });

  return [
    ...(charts.length > 0 ? [{ charts }] : []),
    ...boxes,
    ...(boxes.length > 0 ? [note(ABOUT_BOXES)] : []),
  ];
}

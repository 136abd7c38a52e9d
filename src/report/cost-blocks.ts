import { fineDuration, formatScore, listOf, money, percent } from "../core/words.ts";
import { qualityOf } from "../decide/quality.ts";
import type { ConfigResult, Result } from "../decide/result.ts";
import { type Block, column, type FrontierChart, note, numbers } from "./document.ts";
import { faultRates, unitsOf } from "./units.ts";

const PRICES = [
  { key: "cost", measurement: "meanCost", title: "Mean cost", format: money },
  { key: "latency", measurement: "medianLatencyMs", title: "Median latency", format: fineDuration },
] as const;

/** Quality against cost and latency, their spread, the error rates and each metric. */
export function costBlocks(result: Result, configs: readonly ConfigResult[]): Block[] {
  const ids = configs.map(({ id }) => id);
  const names = column("Config", ids, String);
  const units = unitsOf(result.decision);
  const charts = PRICES.flatMap(({ key, measurement, title, format }): FrontierChart[] => {
    const points = configs.flatMap((config) => {
      const [quality, x] = [qualityOf(config), config[measurement]];
      return quality && x !== null
        ? [{ name: config.id, x, ...quality, verdict: config.verdict }]
        : [];
    });
    const frontier = result.frontier[key];
    const caption = `Nothing is estimated to beat ${listOf(frontier, 8)} on both quality and ${key}.`;
    return frontier.length > 0 && points.length > 1
      ? [
          {
            caption,
            x: { title, format },
            y: { title: units.name, format: units.levelTick },
            points,
            frontier,
          },
        ]
      : [];
  });
  const boxes = PRICES.flatMap(({ key, measurement, title, format }): Block[] => {
    const spreads = new Map(result.spread[key].map((spread) => [spread.id, spread]));
    if (spreads.size === 0) return [];
    const spans = ids.map((id) => {
      const spread = spreads.get(id);
      return spread
        ? {
            low: spread.p5,
            mid: spread.p50,
            high: spread.p95,
            box: [spread.p25, spread.p75] as const,
          }
        : null;
    });
    return [
      {
        configs: ids,
        columns: [
          names,
          ...numbers(title, configs, (config) => config[measurement], format),
          ...numbers("95th percentile", spans, (span) => span?.high, format),
        ],
        strips: { title: `The ${key} of a run`, format, after: 1, spans },
      },
    ];
  });
  const measures = [
    ...(result.sweep || configs.some(({ errorRate }) => errorRate)
      ? numbers("Failed runs", configs, (config) => config.errorRate, percent)
      : []),
    ...faultRates(configs, ["Unmeasured", "Empty", "Refused", "Cut off"]),
    ...Object.keys(configs[0]?.metrics ?? {}).flatMap((name) =>
      numbers(name, configs, (config) => config.metrics?.[name], formatScore),
    ),
  ];
  return [
    ...(charts.length > 0 ? [{ charts }] : []),
    ...boxes,
    ...(boxes.length > 0
      ? [
          note(
            "A box holds the middle half of the runs, and its whiskers reach the 5th and 95th percentiles.",
          ),
        ]
      : []),
    ...(measures.length > 0 ? [{ configs: ids, columns: [names, ...measures] }] : []),
  ];
}

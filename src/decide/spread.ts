import { quantileSorted } from "simple-statistics";
import type { Dataset } from "../core/dataset.ts";
import type { Spread } from "./result.ts";

/** Percentiles of a figure over each config's runs, for the configs that have any. */
export function spreadOf(data: Dataset, measurement: "cost" | "latencyMs"): Spread[] {
  const values = data.configs.map((): number[] => []);
  data.details[measurement]?.forEach((value, row) => {
    if (!Number.isNaN(value)) values[data.config[row]].push(value);
  });
  return values.flatMap((own, config) => {
    if (own.length === 0) return [];
    const sorted = [...Float64Array.from(own).sort()];
    const [p5, p25, p50, p75, p95] = [0.05, 0.25, 0.5, 0.75, 0.95].map((p) =>
      quantileSorted(sorted, p),
    );
    return [{ id: data.configs[config].id, p5, p25, p50, p75, p95 }];
  });
}

import type { Evidence } from "./evidence.ts";
import { isAtMost } from "./verdicts.ts";

/** The configs that no other is estimated to beat on both utility and `measurement`, cheapest first. */
export function frontier(
  evidence: Evidence,
  measurement: "meanCost" | "medianLatencyMs",
): number[] {
  if (evidence.compared.length !== 1) return [];
  const found: number[] = [];
  let lowest = Number.POSITIVE_INFINITY;
  for (const config of evidence.compared[0]) {
    const price = evidence.counts.configs[config][measurement];
    if (price === null || evidence.retired.has(config) || isAtMost(lowest, price)) continue;
    lowest = price;
    found.unshift(config);
  }
  return found;
}

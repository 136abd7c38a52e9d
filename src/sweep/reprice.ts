import { tryParseJson } from "../core/json.ts";
import type { Sweep } from "../results/sweep.ts";
import type { LoadedDesign } from "../spec/load.ts";

/**
 * Works out the cost of stored runs that have usage and no cost. A price in the design also replaces
 * the cost that configs are compared by, though not the record of what was spent.
 */
export function priceStoredRuns(
  { runner, grid }: LoadedDesign,
  sweep: Sweep,
  havePricesChanged: boolean,
): void {
  if (!runner.priceStored) return;
  const { results, ledger } = sweep.record;
  const configs = new Map(grid.map((config) => [config.id, config]));
  const newlyKnown = new Map<string, number>();
  for (const { key, example, config, repeat, cost, usage } of results.withUsage(
    havePricesChanged,
  )) {
    const current = configs.get(sweep.design.configs[config].id);
    // An output from before an edit may be another model's.
    if (!current || sweep.member(example, config, repeat).key !== key) continue;
    const priced = runner.priceStored(current, {
      usage: tryParseJson(usage),
      trace: results.body(key).trace,
    });
    if (!priced || (cost !== null && !priced.overrides)) continue;
    results.setCost(key, priced.cost);
    if (cost === null) newlyKnown.set(key, priced.cost);
  }
  ledger.priceAnswers(newlyKnown);
}

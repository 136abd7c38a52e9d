import { isObject } from "../core/json.ts";
import type { Prices } from "../providers/pricing/prices.ts";
import { ownTariff } from "../providers/pricing/prices.ts";
import { readUsage } from "../providers/pricing/usage.ts";
import type { Runner, RunnerInput } from "./runner.ts";

/**
 * Prices the runs of a user's own agent that report `usage` and no `cost`. Only the design's prices
 * are used, since nothing says that the agent pays list prices, or calls one model only.
 */
export function pricingUsage(runner: Runner, prices: Prices): Runner {
  const costOf = (
    { config, values }: Pick<RunnerInput, "config" | "values">,
    reported: unknown,
    table = prices,
  ): number | null => {
    const named =
      isObject(reported) && reported.model ? [reported.model] : [values.model, config.model];
    const names = named.filter((name) => typeof name === "string");
    const usage = readUsage(reported);
    return usage && (ownTariff(table, names)?.costOf(usage) ?? null);
  };
  return {
    ...runner,
    priceStored: ({ levels: config, values }, { usage, cost }, before) =>
      // Any other cost is the agent's own figure.
      cost === null || cost === costOf({ config, values }, usage, before)
        ? costOf({ config, values }, usage)
        : undefined,
    prepare: (task) => ({
      invoke: async (context) => {
        let hasCharged = false;
        const charge = (dollars: number): void => {
          hasCharged = true;
          context.charge(dollars);
        };
        const result = await runner.prepare(task).invoke({ ...context, charge });
        const cost = hasCharged ? null : costOf(task, result.usage);
        if (cost !== null) charge(cost);
        return result;
      },
    }),
  };
}

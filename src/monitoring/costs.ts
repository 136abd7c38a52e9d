import { getOrInsert } from "../core/maps.ts";
import { listedPrice, modelOf } from "../formats/traces/served-model.ts";
import type { ModelCall, Trace } from "../formats/traces/trace.ts";
import { designPrice, type Price, type Prices } from "../providers/pricing/prices.ts";

/** Gives a trace's cost: as recorded, or else from its calls' tokens. It is unknown if that of any call is. */
export function costReader(prices: Prices): (trace: Trace) => number | null {
  const known = new Map<string, { price?: Price }>();
  const costOfCall = (call: ModelCall): number | null => {
    const served = modelOf(call);
    if (call.cost !== undefined || !served || !call.usage) return call.cost ?? null;
    const { provider, model } = served;
    const name = `${provider}:${model}`;
    const { price } = getOrInsert(known, name, () => ({
      // Someone's own server charges nothing like the model's maker.
      price:
        designPrice(prices, [name, model]) ??
        (provider === "openai-compatible" ? undefined : listedPrice(provider, model)),
    }));
    return price?.costOf(call.usage) ?? null;
  };
  return ({ cost, calls }) => {
    if (cost !== null || calls.length === 0) return cost;
    const total = calls.reduce((sum, call) => sum + (costOfCall(call) ?? Number.NaN), 0);
    return Number.isNaN(total) ? null : total;
  };
}

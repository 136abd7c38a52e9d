import { dirname, join, resolve } from "node:path";
import { InputError, type Warning } from "../core/errors.ts";
import { listOf, money, plural, quote } from "../core/words.ts";
import type { Plugin } from "../providers/call.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import type { Ending } from "../sweep/execute.ts";
import { forecast } from "../sweep/forecast.ts";

// What the commands that make paid calls have in common.

export function workRootOf(store: string): string {
  return join(dirname(resolve(store)), "work");
}

export function requirePrices(
  plugins: readonly Pick<Plugin, "unpriced">[],
  maxCost: number | undefined,
): void {
  const unpriced = [...new Set(plugins.flatMap((plugin) => plugin.unpriced ?? []))];
  if (maxCost === undefined || unpriced.length === 0) return;
  throw new InputError(
    "unknown-price",
    `A cost cap cannot be kept without a price for ${listOf(unpriced.map(quote))}. Add it to the ` +
      `design, in dollars for a million tokens:\n  prices: { ${JSON.stringify(unpriced[0])}: { input: 3, output: 15 } }`,
  );
}

/** Loads the judges and metrics and checks their keys, if these sets need a call. */
export async function openGraders(
  context: Parameters<typeof forecast>[0],
  sets: readonly PlannedSet[],
): Promise<void> {
  const { judgeCalls, metricCalls } = forecast(context, { label: "", changes: [] }, sets, {}).plan;
  const { judges, metrics } = context.experiment;
  if (judgeCalls + metricCalls > 0)
    for (const plugin of [...judges, ...metrics.values()]) await plugin.open?.();
}

/** Says why work stopped early, and how to carry on. */
export function aboutEnding(
  { stopped, note }: Ending,
  maxCost: number | null | undefined,
  done: number,
  total: number,
  unit = "set",
): Warning[] {
  const progress = `Stopped with ${done} of ${plural(total, unit)} finished`;
  const resume = "Run the same command to carry on; what is stored is not paid for again.";
  const why: Partial<Record<typeof stopped, string>> = {
    budget: `${progress}: the next call could take the cost past the budget of ${money(maxCost ?? 0)}. To carry on, run again with a higher --max-cost.`,
    provider: `${progress}, because a provider is not answering. ${note}\n${resume}`,
    failing: `${progress}. ${note}`,
    interrupted: `${progress}. ${resume}`,
  };
  const message = why[stopped];
  return message ? [{ code: `stopped-${stopped}`, message }] : [];
}

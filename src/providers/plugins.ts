import type { Plugin } from "./call.ts";
import { requireVariables } from "./secrets.ts";

export function variablesOf(plugins: readonly (Plugin | undefined)[]): string[] {
  return plugins.flatMap((plugin) => plugin?.variables ?? []);
}

/** Checks every key and loads all code, so that a fault in any shows before anything is paid for. */
export async function openPlugins(plugins: readonly (Plugin | undefined)[]): Promise<void> {
  requireVariables(variablesOf(plugins));
  for (const plugin of plugins) await plugin?.open?.();
}

export async function closePlugins(plugins: readonly Plugin[]): Promise<void> {
  await Promise.all(plugins.map((plugin) => plugin.close?.()));
}

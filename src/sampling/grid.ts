import type { Config } from "../core/dataset.ts";
import { InputError } from "../core/errors.ts";
import type { Fields } from "../core/json.ts";
import { LIMITS } from "../core/limits.ts";
import { formatCount, quote } from "../core/words.ts";
import { cellsOf } from "../stats/factors/coding.ts";

export interface GridConfig extends Config {
  /** Factor name to the value of this config's level. */
  readonly values: Fields;
}

/** Factor name to level name to value. */
export type Factors = Readonly<Record<string, Fields>>;

/** A rule matches a config that has, for each factor it names, one of the levels it lists. */
export type Exclusion = Readonly<Record<string, readonly string[]>>;

/** Every combination of levels that no rule excludes. */
export function buildGrid(factors: Factors, exclusions: readonly Exclusion[]): GridConfig[] {
  const listed = Object.entries(factors).map(([name, levels]) => ({
    name,
    levels: Object.keys(levels),
  }));
  const size = listed.reduce((product, { levels }) => product * levels.length, 1);
  if (size > LIMITS.gridConfigs) {
    throw new InputError(
      "too-large",
      `The factors make ${formatCount(size)} configs, over the limit of ` +
        `${formatCount(LIMITS.gridConfigs)}. Fix some factors at one level, and sweep them later.`,
    );
  }
  const grid = new Map<string, GridConfig>();
  for (const levels of cellsOf(listed)) {
    const matches = (rule: Exclusion): boolean =>
      Object.entries(rule).every(([factor, names]) => names.includes(levels[factor]));
    if (exclusions.some(matches)) continue;
    const id = listed.map(({ name }) => levels[name]).join("/");
    if (grid.has(id)) {
      throw new InputError(
        "duplicate-config",
        `Two configs would both be called ${quote(id)}. Rename a level that holds "/".`,
      );
    }
    const values = Object.fromEntries(
      listed.map(({ name }) => [name, factors[name][levels[name]]]),
    );
    grid.set(id, { id, levels, values });
  }
  if (grid.size === 0)
    throw new InputError("empty-grid", "Every config is excluded. Remove a rule from exclude.");
  return [...grid.values()];
}

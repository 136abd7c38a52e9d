import { LIMITS } from "../core/limits.ts";
import { DEFAULT_SETTINGS, MIN_EXAMPLES } from "../decide/settings.ts";
import { analyseSweep } from "../results/analyse.ts";
import type { Selection } from "../results/selection.ts";
import type { Sweep } from "../results/sweep.ts";
import { WHOLE_GRID } from "../sampling/adaptive.ts";
import {
  type Assumption,
  leadOf,
  likePilot,
  type PowerAnalysis,
  powerOf,
} from "../sampling/power.ts";
import type { PlanOptions } from "./options.ts";

const DEFAULT_EFFECT = 0.2;
/** Past this many configs, a sweep that runs them all takes too long to simulate. */
const MOST_CONFIGS = 2 * WHOLE_GRID;
/** The alternatives have about this many examples for each config. */
const LADDER = [6, 12, 25, 50, 100];

/**
 * @param units How many runs of examples the design has.
 * @param prices The mean dollars of a run and of judging a set. Without them there are no alternatives.
 */
export function analysePower(
  sweep: Sweep,
  units: number,
  options: PlanOptions,
  prices?: { readonly run: number | null; readonly set: number | null },
): PowerAnalysis | null {
  const { design } = sweep;
  const grid = design.configs.filter((config) => config.live);
  const { trials = Math.max(8, Math.min(prices ? 50 : 20, Math.round(400 / grid.length))) } =
    options;
  const isFeasible = (strategy: string): boolean =>
    strategy === "adaptive" || grid.length <= MOST_CONFIGS;
  if (trials === 0 || grid.length < 2 || !isFeasible(design.sampling.strategy)) return null;

  const pilot = options.effect === undefined ? pilotOf(sweep, options) : undefined;
  const effect = options.effect ?? DEFAULT_EFFECT;
  const trial = {
    grid,
    trials,
    settings: { ...DEFAULT_SETTINGS, ...design.analysis },
    assumption: pilot ?? leadOf(effect, grid.length),
  };
  const setSize = Math.min(design.sampling.setSize, grid.length, LIMITS.pickSetSize);
  const ladder = LADDER.map((each) =>
    Number((each * Math.min(grid.length, WHOLE_GRID)).toPrecision(1)),
  ).filter((size) => size >= MIN_EXAMPLES);
  const [own] = powerOf(trial, { strategy: design.sampling.strategy, setSize }, [
    Math.min(units, 4 * Math.max(...ladder)),
  ]);
  const choices = [
    ...(setSize > 2 ? [{ strategy: "balanced", setSize: 2 } as const] : []),
    ...(setSize < grid.length ? [{ strategy: "random", setSize } as const] : []),
    ...(["balanced", "adaptive"] as const).map((strategy) => ({ strategy, setSize })),
  ];
  const alternatives = (prices ? choices.filter(({ strategy }) => isFeasible(strategy)) : [])
    .flatMap((choice) => powerOf(trial, choice, ladder))
    .map((row) => {
      const { run = null, set = null } = prices ?? {};
      return {
        ...row,
        cost: run === null || set === null ? null : row.runs * run + row.judgeCalls * set,
      };
    });
  return { effect: pilot ? null : effect, trials, chance: own.chance, alternatives };
}

function pilotOf(sweep: Sweep, { split }: Selection): Assumption | undefined {
  if (sweep.record.row.id === 0) return undefined;
  const { result } = analyseSweep(sweep, { split }, { prior: 2, adjust: [], interactions: 0 });
  const byId = new Map(result.configs.map((config) => [config.id, config]));
  const pilot = sweep.design.configs
    .filter(({ live }) => live)
    .map(({ id }) => byId.get(id) ?? { utility: null, se: null });
  const usable =
    result.fit.examples >= MIN_EXAMPLES && pilot.filter(({ se }) => se !== null).length > 1;
  return usable ? likePilot(pilot, result.fit.decisiveShare) : undefined;
}

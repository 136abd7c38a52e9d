import { median } from "simple-statistics";
import { range } from "../../src/core/column.ts";
import { seeded } from "../../src/core/random.ts";
import { DEFAULT_SETTINGS } from "../../src/decide/settings.ts";
import { nextBatch } from "../../src/sampling/adaptive.ts";
import { balancedSets, gridOf, simulate, truthsOf } from "../scenarios.ts";
import { WORLDS } from "../worlds.ts";

/** The median milliseconds to refit 64 configs on this many judgments and choose the next batch. */
export function batchTime(judgments: number, examples: number): number {
  const grid = gridOf("4x4x2x2");
  const random = seeded("batch time");
  const { strength } = truthsOf({ world: "sequential", shape: "factorial" }, grid)(random);
  const sets = balancedSets(grid, judgments, 1);
  const units = range(examples).map((example) => ({ example: String(example), repeat: 0 }));
  const state = {
    sampling: { strategy: "adaptive", setSize: 5, seed: 1, repeats: 1, setsPerExample: 1 },
    grid: new Map(grid.configs.entries()),
    units,
    planned: sets.map(([configs], index) => ({ ...units[index], configs, catchUp: false })),
    data: simulate(grid, WORLDS.sequential, strength, sets, random),
    settings: { ...DEFAULT_SETTINGS, boundary: "sequential" },
  } as const;
  return median(
    range(11).map(() => {
      const started = performance.now();
      if (nextBatch(state).sets.length === 0) throw new Error("There was no batch to choose.");
      return performance.now() - started;
    }),
  );
}

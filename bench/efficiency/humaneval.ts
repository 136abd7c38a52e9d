import { median } from "simple-statistics";
import { range } from "../../src/core/column.ts";
import { DEFAULT_SETTINGS } from "../../src/decide/settings.ts";
import { readPastRuns } from "../../src/formats/replay-table.ts";
import { extendPlan } from "../../src/sampling/plan.ts";
import { Simulation } from "../../src/sampling/simulation.ts";
import { unitsInOrder } from "../../src/sampling/units.ts";
import { share } from "../table.ts";

const SEEDS = 200;
/** By pass rate over all 6,560 runs. */
const TWO_BEST = ["gpt-4-0613/ldb", "gpt-4-0613/simple_incr_temp"];

/** Replays the recorded HumanEval runs under each strategy, with all five repeats to draw on. */
export async function replayHumanEval(path: string): Promise<string[][]> {
  const runs = await readPastRuns(
    path,
    { example: "task", repeat: "run", score: "solved", cost: "cost_usd" },
    ["model", "strategy"],
  );
  const idOf = (levels: object): string => Object.values(levels).join("/");
  const grid = [
    ...new Map(runs.map(({ levels }) => [idOf(levels), { id: idOf(levels), levels }])).values(),
  ];
  const recorded = new Map(
    runs.map((run) => [`${run.example} ${run.repeat - 1} ${idOf(run.levels)}`, run]),
  );
  const examples = [...new Set(runs.map((run) => run.example))];

  return (
    [
      ["balanced", "cost"],
      ["random", "cost"],
      ["adaptive", "cost"],
      ["adaptive", "quality"],
    ] as const
  ).map(([strategy, prefer]) => {
    const sweeps = range(SEEDS).map((seed) => {
      const paid = new Map<string, number>();
      const sampling = {
        strategy,
        setSize: 5,
        seed,
        repeats: 5,
        setsPerExample: strategy === "adaptive" ? 3 : 1,
      };
      const sweep = new Simulation({
        grid,
        outcome: "score",
        settings: {
          ...DEFAULT_SETTINGS,
          prefer,
          boundary: strategy === "adaptive" ? "sequential" : "fixed",
        },
        oracle: ({ example, repeat, configs }) =>
          configs.map((config) => {
            const key = `${example} ${repeat} ${grid[config].id}`;
            const { score = Number.NaN, cost = Number.NaN } = recorded.get(key) ?? {};
            paid.set(key, cost || 0);
            return { value: score, cost };
          }),
      });
      if (strategy === "adaptive")
        sweep.adapt({ sampling, units: unitsInOrder(examples, sampling.repeats, seed) });
      else
        sweep.judge(
          extendPlan({
            sampling,
            examples,
            configs: range(grid.length),
            newcomers: [],
            planned: [],
          }),
        );
      const { evidence, decision } = sweep.look();
      return {
        runs: paid.size,
        dollars: [...paid.values()].reduce((sum, cost) => sum + cost, 0),
        deployed: decision.deploy !== null,
        led: TWO_BEST.includes(evidence.data.configs[decision.leaders[0]].id),
      };
    });
    return [
      strategy === "adaptive" ? `adaptive, prefer ${prefer}` : strategy,
      String(Math.round(median(sweeps.map((sweep) => sweep.runs)))),
      `$${median(sweeps.map((sweep) => sweep.dollars)).toFixed(0)}`,
      share(sweeps.filter((sweep) => sweep.deployed).length / SEEDS),
      share(sweeps.filter((sweep) => sweep.led).length / SEEDS),
    ];
  });
}

import { mean, median } from "simple-statistics";
import { range } from "../../src/core/column.ts";
import { formatCount } from "../../src/core/words.ts";
import { recommend } from "../../src/decide/recommendation/recommend.ts";
import { DEFAULT_SETTINGS } from "../../src/decide/settings.ts";
import { readPastRuns } from "../../src/formats/replay-table.ts";
import { within } from "../../src/sampling/allowance.ts";
import { extendPlan, type Sampling } from "../../src/sampling/plan.ts";
import { Simulation } from "../../src/sampling/simulation.ts";
import { unitsInOrder } from "../../src/sampling/units.ts";
import { share } from "../table.ts";

export interface ReplayJob {
  readonly path: string;
  readonly strategy: Sampling["strategy"];
  readonly prefer: "cost" | "quality";
  readonly maxRuns?: number;
  /** The number of seeds. */
  readonly truths: number;
}

/** Replays the recorded HumanEval runs, with all five repeats to draw on. The truth is each config's pass rate over all 6,560. */
export async function replayHumanEval(job: ReplayJob): Promise<string[]> {
  const { path, strategy, prefer, maxRuns } = job;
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

  const passRate = new Map(
    grid.map(({ id }) => [
      id,
      mean(runs.filter(({ levels }) => idOf(levels) === id).map(({ score }) => score || 0)),
    ]),
  );

  const sweeps = range(job.truths).map((seed) => {
    const paid = new Map<string, number>();
    const isAdaptive = strategy === "adaptive";
    const sampling = { strategy, setSize: 5, seed, repeats: 5, setsPerExample: isAdaptive ? 3 : 1 };
    const sweep = new Simulation({
      grid,
      outcome: "score",
      settings: { ...DEFAULT_SETTINGS, prefer, boundary: isAdaptive ? "sequential" : "fixed" },
      oracle: ({ example, repeat, configs }) =>
        configs.map((config) => {
          const key = `${example} ${repeat} ${grid[config].id}`;
          const { score = Number.NaN, cost = Number.NaN } = recorded.get(key) ?? {};
          paid.set(key, cost || 0);
          return { value: score, cost };
        }),
    });
    if (isAdaptive)
      sweep.adapt({ sampling, units: unitsInOrder(examples, 5, seed) }, { runs: maxRuns });
    else {
      const configs = range(grid.length);
      const sets = extendPlan({ sampling, examples, configs, newcomers: [], planned: [] });
      sweep.judge(
        within(
          { runs: maxRuns },
          [],
          sets.sort((a, b) => a.repeat - b.repeat),
        ),
      );
    }
    const { evidence, decision } = sweep.look();
    const { config = decision.leaders[0], expectedLoss = 0 } =
      recommend(evidence, decision, 400) ?? {};
    return {
      runs: paid.size,
      dollars: [...paid.values()].reduce((sum, cost) => sum + cost, 0),
      deployed: Number(decision.deploy !== null),
      loss: Math.max(...passRate.values()) - (passRate.get(evidence.data.configs[config].id) ?? 0),
      expectedLoss,
    };
  });
  const all = (key: keyof (typeof sweeps)[number]): number[] => sweeps.map((own) => own[key]);
  return [
    strategy === "adaptive" ? `adaptive, prefer ${prefer}` : strategy,
    formatCount(Math.round(median(all("runs")))),
    `$${median(all("dollars")).toFixed(0)}`,
    share(mean(all("deployed"))),
    ...[all("loss"), all("expectedLoss")].map((own) => (100 * mean(own)).toFixed(2)),
  ];
}

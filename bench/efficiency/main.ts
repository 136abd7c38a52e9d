// npm run bench:efficiency [-- --truths N] [--part calls|promise|large|humaneval|time] [--only PATTERN]
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { isMainThread } from "node:worker_threads";
import { formatCount } from "../../src/core/words.ts";
import { SCENARIOS } from "../scenarios.ts";
import { markdownTable, share } from "../table.ts";
import { onThreads, serveJobs } from "../threads.ts";
import { batchTime } from "./batch-time.ts";
import { replayHumanEval } from "./humaneval.ts";
import { breaksPromise, type Job, type Row, type Strategy, sweepMany } from "./simulated.ts";

type Spec = Omit<Job, "truths">;

const FACTORIAL = { world: "sequential", shape: "factorial" } as const;
/** Each grid, with enough examples that most sweeps of even the slowest strategy decide. */
const GRIDS = { "4x4x2x2": 40_000, "4x3x2": 12_000, "2x2x2": 5000 };
const STRATEGIES: Strategy[] = ["random 5", "adaptive"];

const CALLS: Spec[] = Object.entries(GRIDS).flatMap(([grid, examples]) =>
  STRATEGIES.map((strategy) => ({ ...FACTORIAL, grid, strategy, examples })),
);

const PROMISE: Spec[] = ["4x3x2", "2x2x2"].flatMap((grid) =>
  SCENARIOS.map((scenario) => ({
    ...scenario,
    grid,
    strategy: "adaptive" as const,
    examples: 3000,
  })),
);

/** Where the boundary has least room over Dunnett's value. The last starts from a fraction. */
const LARGE: Spec[] = [
  { world: "sequential", shape: "slip", grid: "4x4x2x2", strategy: "adaptive", examples: 3000 },
  { ...FACTORIAL, grid: "4x4x4x2x2x2", strategy: "adaptive", examples: 5000 },
];

async function report(specs: readonly Spec[], truths: number): Promise<void> {
  const rows = await onThreads<Job, Row>(
    new URL(import.meta.url),
    specs.map((spec) => ({ ...spec, truths })),
  );
  const cells = rows.map((row) => [
    `${row.world}, ${row.shape}`,
    row.grid,
    row.strategy,
    ...[row.calls, row.runs, row.configsRun].map((count) => formatCount(Math.round(count))),
    ...[row.decided, row.nearGridBest, row.wrongDeploys, row.bestPruned].map(share),
    breaksPromise(row) ? "broken" : "kept",
  ]);
  console.log(
    `${markdownTable(["Scenario", "Grid", "Strategy", "Judge calls", "Runs", "Configs run", "Decided", "Near grid's best", "Wrong deploys", "Best pruned", "Promise"], cells)}\n`,
  );
  if (rows.some((row) => row.strategy === "adaptive" && breaksPromise(row))) process.exitCode = 1;
}

if (isMainThread) {
  const { values } = parseArgs({
    options: {
      truths: { type: "string", default: "500" },
      part: { type: "string" },
      only: { type: "string", default: "" },
    },
  });
  const wanted = (part: string): boolean => (values.part ?? part) === part;
  if (wanted("time"))
    console.log(
      `Choosing a batch for 64 configs after 500 judgments: ${batchTime(500).toFixed(0)} ms\n`,
    );
  if (wanted("calls")) await report(CALLS, Number(values.truths));
  if (wanted("promise"))
    await report(
      PROMISE.filter(({ world }) => new RegExp(values.only).test(world)),
      Number(values.truths),
    );
  if (wanted("large")) await report(LARGE, Number(values.truths));
  const table = join(
    process.env.BESTWORST_DATA ?? "../shared/data",
    "humaneval-agents/results.csv",
  );
  if (wanted("humaneval")) {
    const header = ["Strategy", "Runs", "Dollars", "Deploys", "Leader is one of the two best"];
    console.log(
      existsSync(table)
        ? markdownTable(header, await replayHumanEval(table))
        : "HumanEval data absent; set BESTWORST_DATA.",
    );
  }
} else {
  serveJobs(sweepMany);
}

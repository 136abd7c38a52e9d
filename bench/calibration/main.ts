// npm run bench:calibration [-- --experiments N] [--only PATTERN]
import { parseArgs } from "node:util";
import { isMainThread } from "node:worker_threads";
import { SCENARIOS } from "../scenarios.ts";
import { markdownTable, share } from "../table.ts";
import { onThreads, serveJobs } from "../threads.ts";
import { type Cell, calibrate, type Job, misses } from "./cell.ts";

const nameOf = ({ world, shape }: Pick<Cell, "world" | "shape">): string => `${world}, ${shape}`;

if (isMainThread) {
  const { values } = parseArgs({
    options: {
      experiments: { type: "string", default: "2000" },
      only: { type: "string", default: "" },
    },
  });
  const jobs: Job[] = SCENARIOS.filter((scenario) =>
    new RegExp(values.only).test(nameOf(scenario)),
  ).flatMap((scenario) =>
    ["2x2x2", "4x3x2"].map((grid) => ({
      ...scenario,
      grid,
      sizes: [30, 100, 1000],
      experiments: Number(values.experiments),
    })),
  );
  const cells = (await onThreads<Job, Cell[]>(new URL(import.meta.url), jobs)).flat();
  const rows = cells.map((cell) => [
    nameOf(cell),
    cell.grid,
    String(cell.examples),
    ...[
      cell.coverage,
      cell.deploys,
      cell.wrongDeploys,
      cell.bestPruned,
      cell.falseTerms,
      cell.withheld,
    ].map(share),
    misses(cell).join("; "),
  ]);
  console.log(
    markdownTable(
      [
        "Scenario",
        "Grid",
        "Examples",
        "Coverage",
        "Deploys",
        "Wrong deploys",
        "Best pruned",
        "False terms",
        "Withheld",
        "Misses",
      ],
      rows,
    ),
  );
  process.exitCode = cells.some((cell) => misses(cell).length > 0) ? 1 : 0;
} else {
  serveJobs(calibrate);
}

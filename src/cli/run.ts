import type { Command } from "commander";
import type { RunOptions } from "../app/run.ts";
import { printable } from "../report/plain-text.ts";
import { number, withAnalysis, withExamples, withJson, withPlanning } from "./flags.ts";
import { type Flags, printResult } from "./output.ts";
import { statusOf, supervise } from "./supervise.ts";

export function addRun(program: Command): void {
  const command = withPlanning(
    withJson(program.command("run").argument("<design>", "a design file")),
  )
    .option("--concurrency <n>", "the most calls in flight at once", number)
    .option("--queue <url>", "hand the calls to workers, through this Redis")
    .option("--no-report", "do not write the HTML report");
  withExamples(
    withAnalysis(command),
    "run design.yaml --limit 5",
    "run design.yaml --label nightly-0412 --max-cost 20 --json",
  )
    .description("run or resume a sweep, then say what to deploy, prune or test next")
    .action(async (design: string, { json, ...options }: Flags<RunOptions>) => {
      const [{ run }, { formatPlan }] = await Promise.all([
        import("../app/run.ts"),
        import("../report/plan.ts"),
      ]);
      const result = await supervise((controls) =>
        run(design, {
          ...options,
          ...controls,
          onPlan: (plan) => process.stderr.write(formatPlan(plan)),
        }),
      );
      await printResult(result, json);
      if (result.report) process.stderr.write(`\nFull report: ${printable(result.report)}\n`);
      process.exitCode = statusOf(result.warnings);
    });
}

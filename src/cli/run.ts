import type { Command } from "commander";
import type { RunOptions } from "../app/run.ts";
import { messageOf } from "../core/errors.ts";
import { redactor } from "../providers/secrets.ts";
import { printable } from "../report/plain-text.ts";
import { number, withAnalysis, withJson, withPlanning } from "./flags.ts";
import { EXIT, type Flags, printResult, reserveStdout } from "./output.ts";

export function addRun(program: Command): void {
  const command = withPlanning(
    withJson(program.command("run").argument("<design>", "a design file")),
  );
  withAnalysis(
    command
      .option("--concurrency <n>", "the most calls in flight at once", number)
      .option("--no-report", "do not write the HTML report"),
  )
    .description("run or resume a sweep, then say what to deploy, prune or test next")
    .addHelpText(
      "after",
      "\nExamples:\n  bestworst run design.yaml --limit 5\n  bestworst run design.yaml --label nightly-0412 --max-cost 20 --json",
    )
    .action(async (design: string, { json, ...options }: Flags<RunOptions>) => {
      const [{ run }, { formatPlan }, { ProgressDisplay }] = await Promise.all([
        import("../app/run.ts"),
        import("../report/plan.ts"),
        import("./progress.ts"),
      ]);
      reserveStdout();
      const display = new ProgressDisplay(process.stderr);
      const [stop, abandon] = [new AbortController(), new AbortController()];
      const interrupt = (): void => {
        if (abandon.signal.aborted) process.exit(EXIT.interrupted);
        if (stop.signal.aborted) abandon.abort();
        else
          display.say(
            "Stopping once the calls in flight are stored. Press Ctrl-C again to give them up.",
          );
        stop.abort();
      };
      // Users' modules run in this process. Their stray errors must not cost the calls in flight.
      const stray = (error: unknown): void =>
        display.say(
          `Carrying on past an error that nothing handled: ${redactor()(messageOf(error))}`,
        );
      const cutShort = (status: number): void => {
        if (abandon.signal.aborted) return;
        display.say(
          `The process was ended during the sweep (status ${status}), probably by a module calling process.exit.`,
        );
        process.exitCode = EXIT.unfinished;
      };
      process.on("uncaughtException", stray).on("exit", cutShort);
      const result = await run(design, {
        ...options,
        signal: stop.signal,
        abandonSignal: abandon.signal,
        onPlan: (plan) => {
          process.on("SIGINT", interrupt).on("SIGTERM", interrupt).on("SIGHUP", interrupt);
          process.stderr.write(formatPlan(plan));
        },
        onProgress: (progress) => display.update(progress),
      }).finally(() => {
        process.off("uncaughtException", stray).off("exit", cutShort);
        display.end();
      });
      await printResult(result, json);
      if (result.report) process.stderr.write(`\nFull report: ${printable(result.report)}\n`);
      const stopped = result.sweep?.stopped;
      process.exitCode =
        stopped === "finished" || stopped === "decided" || stopped === "review"
          ? EXIT.done
          : stopped === "interrupted"
            ? EXIT.interrupted
            : EXIT.unfinished;
    });
}

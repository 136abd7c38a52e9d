import type { Command } from "commander";
import type { WorkerOptions } from "../app/worker.ts";
import { number, withExamples, withJson } from "./flags.ts";
import { type Flags, print, printJson } from "./output.ts";
import { supervise } from "./supervise.ts";

export function addWorker(program: Command): void {
  const command = withJson(program.command("worker").argument("<design>", "a design file"))
    .requiredOption("--queue <url>", "the Redis URL that run is given")
    .option("--concurrency <n>", "the most calls in flight here (default: the design's)", number)
    .option(
      "--lease <seconds>",
      "how long it keeps its jobs if it falls silent (default: 30)",
      number,
    )
    .option("--encoding <name>", "of the examples, if not UTF-8");
  withExamples(command, "worker design.yaml --queue redis://127.0.0.1:6379")
    .description("make the calls for run --queue, on this machine")
    .action(async (design: string, { json, ...options }: Flags<WorkerOptions>) => {
      const { worker } = await import("../app/worker.ts");
      const onReady = (fingerprint: string): void => {
        process.stderr.write(
          `Taking jobs for checkout ${fingerprint.slice(0, 12)}. Ctrl-C stops.\n`,
        );
      };
      const done = await supervise(({ signal, abandonSignal }) =>
        worker(design, { ...options, signal, abandonSignal, onReady }),
      );
      if (json) printJson(done);
      else print(`Stopped. Jobs done: ${done.jobs}\n`);
    });
}

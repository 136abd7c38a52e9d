import type { Command } from "commander";
import type { MonitorOptions } from "../app/monitor.ts";
import { number, withExamples, withJson, withStore } from "./flags.ts";
import { type Flags, printDocument } from "./output.ts";
import { statusOf, supervise } from "./supervise.ts";

export function addMonitor(program: Command): void {
  const command = withStore(
    withJson(
      program
        .command("monitor")
        .argument("<design>", "a design file")
        .argument("<traces>", "JSONL with input and output; - for standard input"),
    ),
  )
    .option("--sample <share>", "the share of traces to score (default: 1)", number)
    .option("--label <label>", "the name of this entry in the history (default: today's date)")
    .option("--max-cost <dollars>", "cap the label's total cost, across restarts", number)
    .option("--concurrency <n>", "the most calls in flight at once", number)
    .option("--retry-errors", "ask again where a metric gave no score")
    .option("--encoding <name>", "if not UTF-8");
  withExamples(command, "monitor design.yaml traces.jsonl --sample 0.05 --max-cost 2")
    .description("score a sample of production traffic with the design's metrics")
    .action(async (design: string, traces: string, { json, ...options }: Flags<MonitorOptions>) => {
      const [{ monitor }, { monitorOutline }] = await Promise.all([
        import("../app/monitor.ts"),
        import("../monitoring/report.ts"),
      ]);
      const result = await supervise(
        (controls) => monitor(design, traces, { ...options, ...controls }),
        "traces",
      );
      await printDocument(result, monitorOutline(result), json);
      process.exitCode = statusOf(result.warnings);
    });
}

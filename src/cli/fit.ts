import type { Command } from "commander";
import type { FitOptions } from "../app/fit.ts";
import { list, withExamples, withJson, withMore, withSource } from "./flags.ts";
import { type Flags, printResult } from "./output.ts";

export function withFitting(command: Command): Command {
  return withSource(
    withJson(command)
      .option("--against <file>", "a second judge's file, to measure agreement with")
      .option("--segment <fields>", "also rank the configs within each value of these", list)
      .option("--next <file>", "write what to test next: sets as .csv, or a design as .yaml"),
  );
}

export function addFit(program: Command): void {
  withExamples(
    withFitting(program.command("fit")),
    "fit judgments.csv --factors model,prompt,tool",
    "fit results.csv --example task --set run --config agent --score solved",
    "fit logs/*.eval --score match",
    "fit design.yaml --prefer quality",
  )
    .description("analyse a judgments file, or a design's stored sweep")
    .action(async (source: string, more: string[], { json, ...options }: Flags<FitOptions>) => {
      const { fit } = await import("../app/fit.ts");
      await printResult(await fit(source, withMore(options, more)), json);
    });
}

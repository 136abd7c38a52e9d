import type { Command } from "commander";
import type { FitOptions } from "../app/fit.ts";
import { list, withAnalysis, withJson, withSweep } from "./flags.ts";
import { type Flags, printResult } from "./output.ts";

const COLUMNS = {
  example: "what was asked; errors are clustered by it",
  set: "tells apart several comparisons on one example",
  config: "the config's name",
  pick: "best, worst, tie or blank; or 1, -1 and 0",
  rank: "1 is first",
  score: "higher is better",
  group: "the same for outputs shown as one candidate",
  position: "the slot it was shown in; none to ignore slots",
  cost: "dollars",
  latency: "time taken",
  length: "the output's length",
  error: "filled in when the run failed",
};

export function addFit(program: Command): void {
  const command = withJson(
    program
      .command("fit")
      .argument("<source>", "a judgments file (- for standard input), or a design file")
      .argument("[more...]", "more judgments files, to fit as one"),
  );
  command.option("--next <file>", "write what to test next: sets as .csv, or a design as .yaml");
  command.optionsGroup("Columns of a judgments file:");
  for (const [role, meaning] of Object.entries(COLUMNS))
    command.option(`--${role} <column>`, meaning);
  command
    .option("--factors <columns>", "the columns that make up the config", list)
    .optionsGroup("Reading a judgments file:")
    .option("--drop <ids>", "leave these configs out", list)
    .option("--skip-invalid", "leave out bad rows and count them")
    .option("--picks <name|slot>", "what the picks of a wide file are")
    .option("--latency-unit <ms|s>", "default: ms")
    .option("--decimal <point|comma>", "the decimal mark, where it is ambiguous")
    .option("--encoding <name>", "if not UTF-8, such as windows-1252")
    .option("--against <file>", "a second judge's file, to measure agreement with");
  withSweep(withAnalysis(command), "the latest")
    .description("analyse a judgments file, or a design's stored sweep")
    .addHelpText(
      "after",
      "\nExamples:\n  bestworst fit judgments.csv --factors model,prompt,tool\n" +
        "  bestworst fit results.csv --example task --set run --config agent --score solved\n" +
        "  bestworst fit design.yaml --prefer quality",
    )
    .action(async (source: string, more: string[], { json, ...options }: Flags<FitOptions>) => {
      const { fit } = await import("../app/fit.ts");
      await printResult(
        await fit(source, { ...options, more: more.length > 0 ? more : undefined }),
        json,
      );
    });
}

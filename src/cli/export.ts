import type { Command } from "commander";
import type { ExportOptions } from "../app/export.ts";
import { printable } from "../report/plain-text.ts";
import { withExamples, withJson, withSweep } from "./flags.ts";
import { type Flags, print, printJson, printWarnings } from "./output.ts";

export function addExport(program: Command): void {
  const command = withExamples(
    withJson(program.command("export").argument("<design>", "a design file")),
    "export design.yaml --outputs --out judgments.csv",
  );
  withSweep(
    command
      .option("--out <file>", "the CSV file to write (default: standard output)")
      .option("--outputs", "add a column with the outputs themselves")
      .option("--judge <name>", "only this judge, metric or reviewer"),
    "the latest",
  )
    .description("write a sweep's judgments as a long CSV that fit reads back")
    .action(async (design: string, { json, ...options }: Flags<ExportOptions>) => {
      const { exportJudgments } = await import("../app/export.ts");
      const exported = await exportJudgments(design, options);
      const advice = `Exported ${exported.rows} rows. For the sweep's result from them:\n  ${printable(exported.command)}\n`;
      if (json) printJson(exported);
      else if (exported.csv === null) print(advice);
      else {
        print(process.stdout.isTTY ? printable(exported.csv, true) : exported.csv);
        process.stderr.write(advice);
      }
      await printWarnings(exported);
    });
}

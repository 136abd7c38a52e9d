import type { Command } from "commander";
import type { ReportOptions } from "../app/report.ts";
import { printable } from "../report/plain-text.ts";
import { withFitting } from "./fit.ts";
import { withExamples, withMore } from "./flags.ts";
import { type Flags, print, printJson, printWarnings } from "./output.ts";

export function addReport(program: Command): void {
  withExamples(
    withFitting(
      program
        .command("report")
        .requiredOption("--out <file>", "ending in .html, .md, .csv or .json"),
    ),
    "report design.yaml --out report.html",
    "report judgments.csv --factors model,prompt --out report.md",
  )
    .description("write the full report, with charts, as one file to pass on")
    .action(async (source: string, more: string[], { json, ...options }: Flags<ReportOptions>) => {
      const { report } = await import("../app/report.ts");
      const result = await report(source, withMore(options, more));
      if (json) printJson(result);
      else print(`${printable(result.decision.summary)}\nWrote ${printable(options.out)}\n`);
      await printWarnings(result);
    });
}

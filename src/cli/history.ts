import type { Command } from "commander";
import type { HistoryOptions } from "../app/history.ts";
import { printable } from "../report/plain-text.ts";
import { each, number, withExamples, withJson, withStore } from "./flags.ts";
import { type Flags, printDocument } from "./output.ts";

export function addHistory(program: Command): void {
  const command = withStore(
    withJson(program.command("history").argument("<design>", "a design file")),
  )
    .option("--last <n>", "only the newest n labels (default: 30)", number)
    .option("--out <file>", "also write .html, with charts, or .md or .json")
    .optionsGroup("Deleting, for good:")
    .option("--delete <label>", "this label; may be repeated", each)
    .option("--keep <n>", "all but the newest n labels", number)
    .option("--prefix <text>", "apply --keep only to labels that start with this")
    .option("--dry-run", "say what would be deleted");
  withExamples(
    command,
    "history design.yaml --out history.html",
    "history design.yaml --keep 30 --prefix nightly-",
  )
    .description("show a design's labels over time, or delete old ones")
    .action(async (design: string, { json, ...options }: Flags<HistoryOptions>) => {
      const [{ history }, { historyOutline }] = await Promise.all([
        import("../app/history.ts"),
        import("../monitoring/history-report.ts"),
      ]);
      const result = await history(design, options);
      await printDocument(result, historyOutline(result), json);
      if (result.deleted.length > 0)
        process.stderr.write(
          `\n${options.dryRun ? "Would delete" : "Deleted"}: ${printable(result.deleted.join(", "))}\n`,
        );
    });
}

import type { Command } from "commander";
import type { CompareOptions } from "../app/compare-options.ts";
import { each, number, withExamples, withJson, withMore, withSource } from "./flags.ts";
import { EXIT, type Flags, printDocument } from "./output.ts";
import { statusOf, supervise } from "./supervise.ts";

export function addCompare(program: Command): void {
  const command = withJson(program.command("compare"))
    .option("--baseline <config>", "the config to be no worse than")
    .option("--candidate <config>", "the config under test")
    .option("--baseline-label <label>", "take the baseline from this sweep; alone, every config")
    .option("--candidate-label <label>", "take the candidate from this one (default: the latest)")
    .option("--undecided <pass|fail>", "exit 0 or 1 when undecided, instead of 3")
    .option("--out <file>", "also write .md, .xml (JUnit), .html or .json; may be repeated", each)
    .option("--max-cost <dollars>", "cap the cost of judging two labels against each other", number)
    .option("--concurrency <n>", "the most calls in flight at once", number)
    .option("--retry-errors", "ask again where the judge gave no answer");
  withExamples(
    withSource(command),
    "compare design.yaml --baseline small/terse --candidate large/terse",
    "compare design.yaml --baseline-label main --candidate-label pr-12 --out gate.md",
  )
    .description("the regression gate: exit 0 if no worse, 1 if worse, 3 if undecided")
    .action(async (source: string, more: string[], { json, ...options }: Flags<CompareOptions>) => {
      const [{ compare }, { gateOutline }] = await Promise.all([
        import("../app/compare.ts"),
        import("../gate/report.ts"),
      ]);
      const result = await supervise((controls) =>
        compare(source, { ...withMore(options, more), ...controls }),
      );
      await printDocument(result, gateOutline({ ...result, warnings: [] }), json);
      const failed =
        result.outcome === "regression" ||
        (result.outcome === "undecided" && options.undecided === "fail");
      process.exitCode = result.passed
        ? EXIT.done
        : failed
          ? EXIT.regression
          : statusOf(result.warnings, EXIT.unfinished);
    });
}

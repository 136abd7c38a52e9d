import type { Command } from "commander";
import type { AddExamplesOptions } from "../app/add-examples.ts";
import type { ExamplesAdded } from "../app/examples-file.ts";
import type { SynthesizeOptions } from "../app/synthesize.ts";
import { number, withExamples, withJson, withStore } from "./flags.ts";
import { type Flags, printDocument } from "./output.ts";
import { statusOf, supervise } from "./supervise.ts";

function withIntake(command: Command): Command {
  return withStore(withJson(command))
    .option("--to <file>", "the file to add to (default: the design's examples)")
    .option("--held-out <share>", "the share of new examples to hold out (default: 0.2)", number)
    .option(
      "--similarity <share>",
      "how alike a near-duplicate is; 1 for exact only (default: 0.85)",
      number,
    );
}

async function printAdded(
  result: ExamplesAdded,
  json: boolean | undefined,
  dryRun?: boolean,
): Promise<void> {
  const { formatCount, listOf, plural } = await import("../core/words.ts");
  const { file, added, dropped } = result;
  const heldOut = added.filter(({ split }) => split === "held-out").length;
  const left = [
    dropped.duplicates > 0 && plural(dropped.duplicates, "duplicate"),
    dropped.nearDuplicates > 0 && plural(dropped.nearDuplicates, "near-duplicate"),
    dropped.overCap > 0 && `${formatCount(dropped.overCap)} over the cap`,
  ].filter((part) => part !== false);
  const text =
    `${dryRun ? "Would add" : "Added"} ${plural(added.length, "example")} to ${file}` +
    `${heldOut > 0 ? `, ${formatCount(heldOut)} of them held out` : ""}.${left.length > 0 ? ` Left out ${listOf(left)}.` : ""}`;
  await printDocument(result, { title: "", sections: [{ blocks: [{ text }] }] }, json);
}

export function addExamplesCommands(program: Command): void {
  const examples = program
    .command("examples")
    .description("add examples: from traces or failures, or written by a model");

  const add = withIntake(
    examples
      .command("add")
      .argument("<design>", "a design file")
      .argument("[traces]", "JSONL with input or messages; - for standard input"),
  )
    .option(
      "--failures <sweep|production>",
      "instead of traces, the failures of a sweep or a monitor",
    )
    .option("--label <label>", "which sweep (default: the latest) or monitor (default: all)")
    .option("--config <id>", "whose failures (default: the sweep's leader)")
    .option("--group <field>", "apply the cap to each value of this field")
    .option("--max-per-group <n>", "the most examples in a group, old ones included", number)
    .option("--dry-run", "say what would be added")
    .option("--encoding <name>", "of the traces, if not UTF-8");
  withExamples(
    add,
    "examples add design.yaml traces.jsonl --group intent --max-per-group 50",
    "examples add design.yaml --failures production",
  )
    .description("add traces or failures, without duplicates, each with a stable split")
    .action(
      async (
        design: string,
        traces: string | undefined,
        { json, ...options }: Flags<AddExamplesOptions>,
      ) => {
        const { addExamples } = await import("../app/add-examples.ts");
        await printAdded(await addExamples(design, { ...options, traces }), json, options.dryRun);
      },
    );

  const synthesize = withIntake(
    examples.command("synthesize").argument("<design>", "a design file"),
  )
    .option("--spec <text>", "what the system does, and what to test")
    .option("--count <n>", "new cases to ask for (default: 20)", number)
    .option("--variants <n>", "instead, variants to ask for of each example", number)
    .option("--limit <n>", "vary only the first n examples", number)
    .option("--max-cost <dollars>", "cap this request's total cost, across restarts", number)
    .option("--retry-errors", "ask again where no usable reply came")
    .option("--concurrency <n>", "the most calls in flight at once", number);
  withExamples(
    synthesize,
    'examples synthesize design.yaml --spec "Refund requests, some abusive" --count 40 --max-cost 1',
    "examples synthesize design.yaml --variants 2 --limit 10",
  )
    .description("have the design's helper model write cases, marked as model-written")
    .action(async (design: string, { json, ...options }: Flags<SynthesizeOptions>) => {
      const { synthesizeExamples } = await import("../app/synthesize.ts");
      const result = await supervise(
        (controls) => synthesizeExamples(design, { ...options, ...controls }),
        "requests",
      );
      await printAdded(result, json);
      process.exitCode = statusOf(result.warnings);
    });
}

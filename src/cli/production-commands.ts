// The commands that bring in production's traces and new examples. Each loads its own code only when it runs.

import type { Command } from "commander";
import { READ_AS } from "../core/errors.ts";
import { addExamplesOptions, synthesizeOptions } from "../examples/options.ts";
import { addedOutline } from "../examples/report.ts";
import { monitorOptions } from "../monitoring/options.ts";
import { DESIGN, define } from "./define.ts";
import { printResult, printWritten } from "./output.ts";
import { statusOf, supervise } from "./supervise.ts";

const TRACES =
  "an OpenTelemetry, Langfuse or LangSmith export, or rows with input and output; - for standard input";

export function addProductionCommands(program: Command): void {
  define(program, "monitor", {
    description: "score a sample of production traffic with the design's metrics",
    args: { ...DESIGN, "<traces>": TRACES },
    options: monitorOptions,
    examples: [
      "monitor design.yaml traces.jsonl --sample 0.05 --max-cost 2",
      "monitor design.yaml traces.jsonl --out requests.csv",
    ],
    action: async ([design, traces], options, json) => {
      const { monitor } = await import("../app/monitor.ts");
      const { monitorOutline } = await import("../monitoring/report.ts");
      const result = await supervise(
        (controls) => monitor(design, traces, { ...options, ...controls }),
        "traces",
      );
      // The report says the first in its own words. With no figures, it needs no note on how they were read.
      const unsaid = ["configs-not-comparable", ...(result.entry ? [] : [READ_AS])];
      const warnings = result.warnings.filter(({ code }) => json || !unsaid.includes(code));
      await printResult({ ...result, warnings }, json, () =>
        monitorOutline(result, { ...options, design, traces }),
      );
      printWritten(options.out);
      process.exitCode = statusOf(result.warnings);
    },
  });

  const examples = program
    .command("examples")
    .description("add examples: from traces or failures, or written by a model");

  define(examples, "add", {
    description: "add traces or failures, without duplicates, each with a stable split",
    args: { ...DESIGN, "[traces]": TRACES },
    options: addExamplesOptions,
    examples: [
      "examples add design.yaml traces.jsonl --group intent --max-per-group 50",
      "examples add design.yaml --failures production",
    ],
    action: async ([design, traces], options, json) => {
      const { addExamples } = await import("../app/add-examples.ts");
      const result = await addExamples(design, { ...options, traces });
      await printResult(result, json, () => addedOutline(result, { ...options, design }));
    },
  });

  define(examples, "synthesize", {
    description: "have the design's helper model write cases, marked as model-written",
    args: DESIGN,
    options: synthesizeOptions,
    examples: [
      'examples synthesize design.yaml --spec "Refund requests, some abusive" --count 40 --max-cost 1',
      "examples synthesize design.yaml --variants 2 --limit 10",
    ],
    action: async ([design], options, json) => {
      const { synthesizeExamples } = await import("../app/synthesize.ts");
      const result = await supervise(
        (controls) => synthesizeExamples(design, { ...options, ...controls }),
        "requests",
      );
      await printResult(result, json, () => addedOutline(result, { ...options, design }));
      process.exitCode = statusOf(result.warnings);
    },
  });
}

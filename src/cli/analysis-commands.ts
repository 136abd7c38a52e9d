// The commands that analyse judgments or a stored sweep. Each loads its own code only when it runs.

import type { Command } from "commander";
import { compareOptions, fitOptions, reportOptions, routeOptions } from "../app/options.ts";
import { optionsOfCheck } from "../check/options.ts";
import { flag } from "../core/options.ts";
import { printable } from "../core/plain-text.ts";
import { DESIGN, DETAILS, define, SOURCE, withMore } from "./define.ts";
import { EXIT, printResult, printWritten } from "./output.ts";
import { statusOf, supervise } from "./supervise.ts";

const COMMON_TO_FITS = [
  "example",
  "config",
  "factors",
  "score",
  "current",
  "require",
  "segment",
  "probability",
  "label",
] as const;

export function addAnalysisCommands(program: Command): void {
  define(program, "fit", {
    description: "analyse a judgments file, or a design's stored sweep",
    args: SOURCE,
    options: { ...DETAILS, ...fitOptions },
    common: ["details", ...COMMON_TO_FITS],
    examples: [
      "fit judgments.csv --factors model,prompt,tool",
      "fit results.csv --example task --set run --config agent --score solved",
      "fit matrix.xlsx --configs small,large --costs small=0.001,large=0.02",
      "fit logs/*.eval --score match",
      "fit design.yaml --prefer quality",
      "fit log.jsonl feedback.csv --probability probability",
    ],
    action: async ([source, ...more], { details, ...options }, json) => {
      const { fit } = await import("../app/fit.ts");
      const { briefOutline } = await import("../report/terminal.ts");
      const result = await fit(source, withMore(options, more));
      await printResult(result, json, () => briefOutline(result, { details }), { details });
    },
  });

  define(program, "report", {
    description: "write the full report, with charts, as one file to pass on",
    args: SOURCE,
    options: reportOptions,
    common: ["out", ...COMMON_TO_FITS],
    examples: [
      "report design.yaml --out report.html",
      "report judgments.csv --factors model,prompt --out report.md",
    ],
    action: async ([source, ...more], options, json) => {
      const { report } = await import("../app/report.ts");
      const result = await report(source, withMore(options, more));
      const text = `${printable(result.decision.summary)}\nWrote ${printable(options.out)}\n`;
      await printResult(result, json, () => text);
    },
  });

  define(program, "check", {
    description: "did a change break any example? exit 0 if not, 1 if so, 3 if unfinished",
    args: DESIGN,
    options: optionsOfCheck,
    common: ["base", "baseline", "candidate", "baselineLabel", "maxCost", "out"],
    examples: [
      "check design.yaml --base main --max-cost 5 --out check.md",
      "check design.yaml --baseline small/terse --candidate small/careful",
      "check design.yaml --baseline-label nightly-0412",
    ],
    action: async ([design], options, json) => {
      const { check } = await import("../app/check.ts");
      const { checkOutline } = await import("../check/report.ts");
      const result = await supervise((controls) => check(design, { ...options, ...controls }));
      await printResult(result, json, checkOutline);
      printWritten(...(options.out ?? []));
      const unfinished = statusOf(result.warnings, EXIT.unfinished);
      process.exitCode = { pass: EXIT.done, regression: EXIT.regression, unfinished }[
        result.outcome
      ];
    },
  });

  define(program, "compare", {
    description: "the regression gate: exit 0 if no worse, 1 if worse, 3 if undecided",
    args: SOURCE,
    options: compareOptions,
    common: ["baseline", "candidate", "baselineLabel", "candidateLabel", "require", "out"],
    examples: [
      "compare design.yaml --baseline small/terse --candidate large/terse",
      "compare design.yaml --baseline-label main --candidate-label pr-12 --out gate.md",
    ],
    action: async ([source, ...more], options, json) => {
      const { compare } = await import("../app/compare.ts");
      const { gateOutline } = await import("../gate/report.ts");
      const result = await supervise((controls) =>
        compare(source, { ...withMore(options, more), ...controls }),
      );
      await printResult(result, json, gateOutline);
      const { passed, outcome, warnings } = result;
      const failed =
        outcome === "regression" || (outcome === "undecided" && options.undecided === "fail");
      if (!passed)
        process.exitCode = failed ? EXIT.regression : statusOf(warnings, EXIT.unfinished);
    },
  });

  define(program, "route", {
    description: "write a policy that says which config to use for each kind of request",
    args: SOURCE,
    options: {
      details: flag("also show what each budget would buy, and how the segments differ"),
      ...routeOptions,
    },
    common: [
      "details",
      "text",
      "segment",
      "prefer",
      "maxMeanCost",
      "require",
      "probability",
      "out",
      "report",
    ],
    examples: [
      "route design.yaml --text input --max-mean-cost 0.01 --out policy.json",
      "route design.yaml --segment language --out policy.json",
      "route design.yaml --segment language,tier --prefer cost --out policy.json",
      "route log.jsonl --probability probability --segment language --policy policy.json",
    ],
    action: async ([source, ...more], { details, ...options }, json) => {
      const result = await (await import("../app/route.ts")).route(source, withMore(options, more));
      const { routingOutline } = await import("../routing/report.ts");
      await printResult(result, json, (shown) => routingOutline(shown, details), { details });
      printWritten(options.out, options.report);
    },
  });
}

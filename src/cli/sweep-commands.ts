// The commands that make and keep a design's sweeps. Each loads its own code only when it runs.

import { once } from "node:events";
import type { Command } from "commander";
import {
  exportOptions,
  initOptions,
  reviewOptions,
  viewOptions,
  workerOptions,
} from "../app/options.ts";
import { printable } from "../core/plain-text.ts";
import { listOf, shellWord } from "../core/words.ts";
import { improveOptions } from "../improve/options.ts";
import { historyOptions } from "../monitoring/options.ts";
import type { Plan } from "../sweep/forecast.ts";
import { planOptions, runOptions } from "../sweep/options.ts";
import { DESIGN, DETAILS, define, SOURCE, withMore } from "./define.ts";
import { productionOutline } from "./init-report.ts";
import { EXIT, printResult, printWritten } from "./output.ts";
import { statusOf, supervise } from "./supervise.ts";

export function addStartingCommands(program: Command): void {
  define(program, "init", {
    description: "write a small experiment that runs as it is",
    args: { "[dir]": "the folder to write to (default: this one)" },
    options: initOptions,
    examples: [
      "init my-sweep",
      "init my-sweep --python",
      "init my-sweep --from traces.json",
      "init my-sweep --models anthropic:claude-sonnet-5-6,openai:gpt-5.2",
    ],
    action: async ([dir], options, json) => {
      const written = await (await import("../app/init.ts")).init(dir, options);
      const { production } = written;
      if (production)
        return printResult(written, json, () => productionOutline(written, production));
      const design = shellWord(written.design);
      const next = options.models
        ? `copy .env.example to .env and fill it in. Then see the cost: bestworst plan ${design}`
        : `bestworst run ${design}`;
      const text = `Wrote ${listOf(written.files, 10)}.\nNext: ${next}\n`;
      await printResult(written, json, () => printable(text, true));
    },
  });

  define(program, "plan", {
    description: "show the calls, cost and chance of a decision, and call nothing",
    args: DESIGN,
    options: planOptions,
    common: ["label", "limit", "maxCost", "effect"],
    examples: ["plan design.yaml", "plan design.yaml --effect 0.15"],
    action: async ([design], options, json) => {
      const planned = await (await import("../app/plan.ts")).plan(design, options);
      await printResult(planned, json, (await import("../report/plan.ts")).formatPlan);
      if (planned.tasks?.some(({ problem }) => problem !== null)) process.exitCode = EXIT.badInput;
    },
  });

  define(program, "run", {
    description: "run or resume a sweep, then say what to deploy, prune or test next",
    args: DESIGN,
    options: { ...DETAILS, ...runOptions },
    common: [
      "details",
      "label",
      "limit",
      "maxCost",
      "complete",
      "retryErrors",
      "current",
      "require",
    ],
    examples: [
      "run design.yaml --limit 5",
      "run design.yaml --label nightly-0412 --max-cost 20 --json",
    ],
    action: async ([design], { details, ...options }, json) => {
      const { run } = await import("../app/run.ts");
      const { formatPlan } = await import("../report/plan.ts");
      const onPlan = (plan: Plan): void => void process.stderr.write(formatPlan(plan));
      const result = await supervise((controls) =>
        run(design, { ...options, ...controls, onPlan }),
      );
      const { briefOutline } = await import("../report/terminal.ts");
      const { trialOutline, trialWarnings } = await import("../report/people.ts");
      const { commandOn } = await import("../app/command.ts");
      const { store, label, encoding } = options;
      const place = { store, label, encoding };
      const warnings = options.reviewed && !json ? trialWarnings(result) : result.warnings;
      await printResult(
        { ...result, warnings },
        json,
        () =>
          options.reviewed
            ? trialOutline(result, commandOn(design, place))
            : briefOutline(result, { details }),
        options.reviewed ? undefined : { details },
      );
      process.exitCode = statusOf(result.warnings);
    },
  });

  define(program, "improve", {
    description: "have new versions of a prompt written and raced, and confirm the best",
    args: DESIGN,
    options: improveOptions,
    common: ["factor", "maxCost", "out", "report", "label"],
    examples: ["improve design.yaml --factor prompt --max-cost 20 --out better.md"],
    action: async ([design], options, json) => {
      const { improve } = await import("../app/improve.ts");
      const { improvementOutline } = await import("../improve/report.ts");
      const result = await supervise((controls) => improve(design, { ...options, ...controls }));
      await printResult(result, json, improvementOutline);
      printWritten(result.improved ? options.out : undefined, options.report);
      process.exitCode = statusOf(result.warnings);
    },
  });
}

export function addStoreCommands(program: Command): void {
  define(program, "view", {
    description: "browse the outputs and review the judge, in a local web app",
    args: SOURCE,
    options: viewOptions,
    common: ["port", "label", "example", "config", "factors", "score"],
    examples: ["view design.yaml", "view results.json"],
    action: async ([source, ...more], options, json) => {
      const { url, close } = await (await import("../viewer/server.ts")).view(
        source,
        withMore(options, more),
      );
      const text = `The viewer is at ${url}\nPress Ctrl-C to stop it.\n`;
      await printResult({ schemaVersion: 1, url }, json, () => text);
      await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
      close();
    },
  });

  define(program, "review", {
    description: "send blind sets to colleagues, take in their picks, and see people's verdict",
    args: DESIGN,
    options: reviewOptions,
    examples: ["review design.yaml --out packet.html", "review design.yaml --import picks.json"],
    action: async ([design], options, json) => {
      const reviewed = await (await import("../app/review.ts")).review(design, options);
      const { reviewOutline } = await import("../review/status.ts");
      await printResult(reviewed, json, reviewOutline);
    },
  });

  define(program, "history", {
    description: "show a design's labels over time, or delete old ones",
    args: DESIGN,
    options: historyOptions,
    examples: [
      "history design.yaml --out history.html",
      "history design.yaml --keep 30 --prefix nightly-",
    ],
    action: async ([design], options, json) => {
      const result = await (await import("../app/history.ts")).history(design, options);
      const { historyOutline } = await import("../monitoring/history-report.ts");
      await printResult(result, json, historyOutline);
      const verb = options.dryRun ? "Would delete" : "Deleted";
      if (result.deleted.length > 0)
        process.stderr.write(`\n${verb}: ${printable(result.deleted.join(", "))}\n`);
    },
  });

  define(program, "export", {
    description: "write a sweep's judgments as a long CSV that fit reads back",
    args: DESIGN,
    options: exportOptions,
    examples: ["export design.yaml --outputs --out judgments.csv"],
    action: async ([design], options, json) => {
      const exported = await (await import("../app/export.ts")).exportJudgments(design, options);
      const advice = `Exported ${exported.rows} rows. For the sweep's result from them:\n  ${printable(exported.command)}\n`;
      await printResult(exported, json, ({ csv }) => {
        if (csv === null) return advice;
        process.stderr.write(advice);
        return process.stdout.isTTY ? printable(csv, true) : csv;
      });
    },
  });

  define(program, "worker", {
    description: "make the calls for run --queue, on this machine",
    args: DESIGN,
    options: workerOptions,
    examples: ["worker design.yaml --queue redis://127.0.0.1:6379"],
    action: async ([design], options, json) => {
      const { worker } = await import("../app/worker.ts");
      const onReady = (checkout: string): void =>
        void process.stderr.write(
          `Taking jobs for checkout ${checkout.slice(0, 12)}. Ctrl-C stops.\n`,
        );
      const done = await supervise(({ signal, abandonSignal }) =>
        worker(design, { ...options, signal, abandonSignal, onReady }),
      );
      await printResult(done, json, () => `Stopped. Jobs done: ${done.jobs}\n`);
    },
  });
}

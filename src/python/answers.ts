// What each command gives Python: its JSON, its report and its tables. Each loads its own code only when it runs.

import { basename } from "node:path";
import { commandOn } from "../app/command.ts";
import { fitWithData } from "../app/fit.ts";
import type { FitOptions } from "../app/options.ts";
import { supervise } from "../cli/supervise.ts";
import type { Fields } from "../core/json.ts";
import type { Result } from "../decide/result.ts";
import type { TableSource } from "../formats/table.ts";
import type { ImproveOptions } from "../improve/options.ts";
import type { Document } from "../report/document.ts";
import { outline } from "../report/outline.ts";
import { toHtml } from "../report/page/html.ts";
import { trialOutline } from "../report/people.ts";
import { formatPlan } from "../report/plan.ts";
import { formatWithWarnings } from "../report/terminal.ts";
import { toText } from "../report/text.ts";
import type { Design } from "../spec/schema.ts";
import type { RunOptions } from "../sweep/options.ts";
import type { CommandName } from "./commands.ts";
import {
  type Columns,
  changesTable,
  configsTable,
  pairsTable,
  proposalsTable,
  routesTable,
  runsInSweep,
  runsInTable,
  termsTable,
} from "./tables.ts";

export interface Answer {
  readonly json: object;
  readonly text: string;
  readonly html?: string;
  readonly tables: Readonly<Record<string, Columns>>;
}

/** The library checks the source and the options. */
export interface Asked {
  readonly source: TableSource | Design;
  readonly options: Fields;
  /** Whether to leave out the plan and the progress of paid work. */
  readonly isQuiet: boolean;
}

function answerOf(json: object, document: Document, tables: Answer["tables"]): Answer {
  return { json, text: toText(document.sections), html: toHtml(document), tables };
}

function analysisAnswer(result: Result, document: Document, runs: Columns): Answer {
  return {
    json: result,
    text: formatWithWarnings(result),
    html: toHtml(document),
    tables: { configs: configsTable(result), terms: termsTable(result), runs },
  };
}

async function sweepAnswer(
  design: string | Design,
  options: FitOptions | RunOptions,
  result: Result,
): Promise<Answer> {
  const { withProject } = await import("../app/project.ts");
  const { sweepOutline } = await import("../app/report.ts");
  const { findSweeps } = await import("../results/find.ts");
  return withProject(design, options, async ({ store }) => {
    const label = options.label ?? result.sweep?.label;
    const runs = store.consistently(() => runsInSweep(findSweeps(store, label), options));
    return analysisAnswer(result, await sweepOutline(store, result), runs);
  });
}

/** Runs a command that may pay for calls. */
function supervised<T>(
  { source, options, isQuiet }: Asked,
  command: (design: string | Design, options: Fields) => Promise<T>,
): Promise<T> {
  return supervise(({ onProgress, ...controls }) =>
    command(source as string | Design, {
      ...options,
      ...controls,
      ...(!isQuiet && { onProgress }),
    }),
  );
}

export const ANSWERS: Record<CommandName, (asked: Asked) => Promise<Answer>> = {
  fit: async ({ source, options }) => {
    const { result, data } = await fitWithData(source, options);
    if (!data) return sweepAnswer(source as string | Design, options, result);
    const title = typeof source === "string" ? basename(source) : "Judgments";
    return analysisAnswer(result, outline(result, title), runsInTable(data));
  },

  run: async (asked) => {
    const { run } = await import("../app/run.ts");
    const onPlan: RunOptions["onPlan"] = (plan) => {
      if (!asked.isQuiet) process.stderr.write(formatPlan(plan));
    };
    const result = await supervised(asked, (design, given) => run(design, { ...given, onPlan }));
    const { store, label, encoding, reviewed }: RunOptions = asked.options;
    const answer = await sweepAnswer(asked.source as string | Design, asked.options, result);
    if (!reviewed) return answer;
    const place = { store, label, encoding };
    return answerOf(result, trialOutline(result, commandOn(asked.source, place)), answer.tables);
  },

  plan: async ({ source, options }) => {
    const planned = await (await import("../app/plan.ts")).plan(source as string | Design, options);
    return { json: planned, text: formatPlan(planned), tables: {} };
  },

  check: async (asked) => {
    const { checkOutline } = await import("../check/report.ts");
    const result = await supervised(asked, (await import("../app/check.ts")).check);
    return answerOf(result, checkOutline(result), { changes: changesTable(result) });
  },

  compare: async (asked) => {
    const { gateOutline } = await import("../gate/report.ts");
    const result = await supervised(asked, (await import("../app/compare.ts")).compare);
    return answerOf(result, gateOutline(result), { pairs: pairsTable(result) });
  },

  route: async ({ source, options }) => {
    const { routingOutline } = await import("../routing/report.ts");
    const result = await (await import("../app/route.ts")).route(source, options);
    return answerOf(result, routingOutline(result), { routes: routesTable(result) });
  },

  improve: async (asked) => {
    const { improve } = await import("../app/improve.ts");
    const { improvementOutline } = await import("../improve/report.ts");
    const result = await supervised(asked, (design, given) =>
      improve(design, given as ImproveOptions),
    );
    return answerOf(result, improvementOutline(result), { proposals: proposalsTable(result) });
  },
};

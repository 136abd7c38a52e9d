// The tools that an agent is offered. Their arguments are the library's options, by the same names.

import { z } from "zod";
import { compareOptions, fitOptions, initOptions, routeOptions } from "../app/options.ts";
import { optionsOfCheck } from "../check/options.ts";
import { dollars, names } from "../core/options.ts";
import { analysisOptions } from "../decide/options.ts";
import { readOptions } from "../formats/options.ts";
import { improveOptions } from "../improve/options.ts";
import { poolOptions } from "../results/options.ts";
import { planOptions } from "../sweep/options.ts";

const design = z.string().describe("The path of a design file.");
const source = z
  .string()
  .describe(
    "The path of a design file, a judgments file, or promptfoo, Inspect or agents-cli results.",
  );
/** An agent is offered only the options that it often needs, since each takes room in its context. */
function pick<Shape extends z.ZodRawShape>(shape: Shape, ...names: (keyof Shape)[]): z.ZodRawShape {
  return Object.fromEntries(names.map((name) => [name, shape[name]]));
}

const planning = {
  design,
  ...pick(planOptions, "label", "split", "store", "limit", "complete", "maxCost"),
};
const deciding = pick(
  analysisOptions,
  "margin",
  "scoreMargin",
  "better",
  "onError",
  "scoreRange",
  "by",
  "confidence",
  "prefer",
  "missing",
  "accept",
);
const reading = {
  source,
  more: names.optional().describe("More files, to read with the first."),
  ...poolOptions,
  ...deciding,
  ...pick(readOptions, "factors", "pattern", "example", "set", "config"),
  ...pick(readOptions, "pick", "rank", "score", "cost", "latency"),
};

export const TOOLS = {
  init: {
    description:
      "Writes a small experiment that runs as it is, to edit into a real one. It overwrites nothing.",
    shape: { dir: z.string().describe("The folder to write to."), ...initOptions },
    effect: "writes",
  },
  plan: {
    description:
      "Says what run would call, what it would cost, and its chance of a decision. It calls nothing, so use it before every run.",
    shape: { ...planning, ...pick(planOptions, "effect", "factor") },
    effect: "reads",
  },
  run: {
    description:
      "Runs or resumes a sweep, paying for agent and judge calls, and says what to deploy, prune or test next. Nothing stored is paid for twice, so call it again after a stop. A new label takes fresh outputs, and pays for them.",
    shape: {
      ...planning,
      ...deciding,
      ...pick(planOptions, "retryErrors"),
      maxCost: dollars.describe(`${planOptions.maxCost.description}. Use what the user allowed`),
    },
    effect: "pays",
  },
  fit: {
    description:
      "Gives the verdicts, the factors that matter and why configs lose, from a stored sweep or a file. It calls nothing.",
    shape: { ...reading, ...pick(fitOptions, "segment", "probability") },
    effect: "reads",
  },
  next: {
    description:
      "Writes what to test next: for a design, a smaller .yaml beside it with the survivors; for judgments, the next sets as .csv.",
    shape: { ...reading, out: z.string().describe("The new file.") },
    effect: "writes",
  },
  check: {
    description:
      "Says whether an edit broke any of a design's examples, and shows their outputs before and after. It pays for runs, and retests only what got worse. Give base (a git ref, such as HEAD), or baselineLabel, or baseline and candidate.",
    shape: {
      design,
      ...pick(optionsOfCheck, "base", "baselineLabel", "baseline", "candidate"),
      ...pick(optionsOfCheck, "split", "store", "retryErrors", "onError"),
      maxCost: dollars.describe(`${optionsOfCheck.maxCost.description}. Use what the user allowed`),
    },
    effect: "pays",
  },
  compare: {
    description:
      "Tests whether a candidate is worse than a baseline. Across labels it pays to judge stored outputs, and needs maxCost.",
    shape: {
      ...reading,
      ...pick(
        compareOptions,
        "baseline",
        "candidate",
        "baselineLabel",
        "candidateLabel",
        "maxCost",
      ),
    },
    effect: "pays",
  },
  improve: {
    description:
      "Has the design's proposer write new versions of a factor's text, races them, and confirms the best on held-out examples. It pays for calls, and plan with factor prices it. Use the text only if improved is true.",
    shape: {
      design,
      ...pick(
        improveOptions,
        "factor",
        "maxCost",
        "out",
        "proposals",
        "label",
        "store",
        "retryErrors",
      ),
    },
    effect: "pays",
  },
  route: {
    description:
      "Finds which config to use for each request, by its text or its segment, if that helps, and writes the policy. It calls nothing.",
    shape: {
      ...reading,
      ...pick(routeOptions, "text", "segment", "maxMeanCost", "out", "probability", "policy"),
    },
    effect: "writes",
  },
} as const;

export type ToolName = keyof typeof TOOLS;

/** What a tool's process tells the server. */
export type Message =
  | { readonly progress: { readonly done: number; readonly total: number } }
  | { readonly text: string; readonly result: Record<string, unknown> }
  | { readonly error: string };

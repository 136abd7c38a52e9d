// The tools that an agent is offered. Their arguments are the library's options, by the same names.
import { z } from "zod";

const design = z.string().describe("The path of a design file.");
const source = z
  .string()
  .describe(
    "The path of a design file, a judgments file, or promptfoo, Inspect or agents-cli results.",
  );
const maxCost = z
  .number()
  .min(0)
  .describe(
    "The most dollars that this label may cost in all, earlier runs included. Use what the user allowed.",
  );
const text = (meaning: string): z.ZodOptional<z.ZodString> =>
  z.string().optional().describe(meaning);
const names = (meaning: string): z.ZodOptional<z.ZodArray<z.ZodString>> =>
  z.array(z.string()).optional().describe(meaning);

const sweep = {
  label: text("Which sweep of the design. A new label takes fresh outputs, and pays for them."),
  split: text("Only the examples with this split."),
  store: text("The store, if it is not beside the design."),
};
const planning = {
  design,
  ...sweep,
  limit: z.int().min(1).optional().describe("Only the first so many examples, to try the set-up."),
};
const deciding = {
  margin: z
    .number()
    .optional()
    .describe(
      "The gap too small to matter: 0.1 is 55 wins to 45. Set it before looking at results.",
    ),
  confidence: z.number().optional().describe("Default: 0.95."),
  prefer: z
    .enum(["cost", "latency", "quality"])
    .optional()
    .describe("How to choose among configs that are good enough."),
};
const reading = {
  source,
  ...sweep,
  ...deciding,
  more: names("More files, to read with the first."),
  factors: names("The columns that make up a config."),
  pattern: text('Takes the factors from the names, as in "{model}-{prompt}".'),
  ...Object.fromEntries(
    ["example", "set", "config", "pick", "rank", "score", "cost", "latency"].map((role) => [
      role,
      text(`The column or metric that holds the ${role}.`),
    ]),
  ),
};

export const TOOLS = {
  init: {
    description:
      "Writes a small experiment that runs as it is, to edit into a real one. It overwrites nothing.",
    shape: { dir: z.string().describe("The folder to write to.") },
    effect: "writes",
  },
  plan: {
    description:
      "Says what run would call, what it would cost, and its chance of a decision. It calls nothing, so use it before every run.",
    shape: {
      ...planning,
      maxCost: maxCost.optional(),
      effect: z.number().optional().describe("The best config's supposed lead, such as 0.2."),
    },
    effect: "reads",
  },
  run: {
    description:
      "Runs or resumes a sweep, paying for agent and judge calls, and says what to deploy, prune or test next. Nothing stored is paid for twice, so call it again after a stop.",
    shape: {
      ...planning,
      ...deciding,
      maxCost,
      retryErrors: z
        .boolean()
        .optional()
        .describe("Try failed runs again, after fixing their cause."),
    },
    effect: "pays",
  },
  fit: {
    description:
      "Gives the verdicts, the factors that matter and why configs lose, from a stored sweep or a file. It calls nothing.",
    shape: { ...reading, segment: names("Fields of the examples to rank by as well.") },
    effect: "reads",
  },
  next: {
    description:
      "Writes what to test next: for a design, a smaller .yaml beside it with the survivors; for judgments, the next sets as .csv.",
    shape: { ...reading, out: z.string().describe("The new file.") },
    effect: "writes",
  },
  compare: {
    description:
      "Tests whether a candidate is worse than a baseline. Across labels it pays to judge stored outputs, and needs maxCost.",
    shape: {
      ...reading,
      baseline: text("A config's id."),
      candidate: text("A config's id."),
      baselineLabel: text("The sweep to take the baseline from."),
      candidateLabel: text("Default: the latest."),
      maxCost: maxCost.optional(),
    },
    effect: "pays",
  },
  route: {
    description:
      "Finds which config to use for each segment of the requests, if that helps, and writes the policy. It calls nothing.",
    shape: {
      ...reading,
      segment: z.array(z.string()).describe("Fields of the examples to route by."),
      maxMeanCost: z.number().optional().describe("Dollars a request."),
      out: text("The .json file for the policy, which is replaced."),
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

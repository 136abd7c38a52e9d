import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { badOption, InputError, type Warning } from "../core/errors.ts";
import { checkOptions } from "../core/options.ts";
import { check } from "../core/schema.ts";
import { listOf } from "../core/words.ts";
import type { Starter } from "../examples/starter.ts";
import { fileError } from "../formats/text.ts";
import { listedPrice } from "../formats/traces/served-model.ts";
import { modelNameSchema, resolveModel } from "../providers/model.ts";
import { packagePath } from "../providers/package-path.ts";
import { loadEnvironment } from "../providers/secrets.ts";
import { Server } from "../providers/server.ts";
import { type InitOptions, initOptions } from "./options.ts";

export interface Initialised {
  readonly schemaVersion: 1;
  /** The path to pass to `run`. */
  readonly design: string;
  readonly files: readonly string[];
  /** With `from`: how many requests the traces hold, how many became examples, and what production runs. */
  readonly production?: {
    readonly requests: number;
    readonly examples: number;
    /** Null if the traces name none. The first of `models` then stands for it. */
    readonly model: string | null;
    readonly hasSystemPrompt: boolean;
  };
  /** The environment variables that the design's models need. */
  readonly variables: readonly string[];
  readonly warnings: readonly Warning[];
}

/** Texts by file name. */
type Files = Readonly<Record<string, string>>;

interface Written extends Partial<Pick<Initialised, "production" | "variables" | "warnings">> {
  readonly files: Files;
}

const CAP_IN_DOLLARS = "budget: { maxCost: 5 } # in dollars, across restarts";
const CAP_IN_RUNS = `budget: { maxRuns: 1000 }

# A cap in dollars, maxCost, needs a price for each model. Give those that the price list lacks, for a million tokens:
# prices: { my-model: { input: 0.5, output: 1.5 } }`;

function template(name: string): Files {
  const dir = packagePath(`templates/${name}`);
  const files = readdirSync(dir, { withFileTypes: true }).filter((entry) => entry.isFile());
  return Object.fromEntries(
    files.map((file) => [file.name, readFileSync(join(dir, file.name), "utf8")]),
  );
}

/** A template's files, with its design filled in for these models. The first is the judge, and the current one. */
function comparing(name: string, names: readonly string[]): Written {
  const models = [...new Set(names)].map((name) => {
    const checked = check(modelNameSchema, name, () => "Each of --models");
    if ("fault" in checked) throw badOption(checked.fault.message);
    return { name, ...resolveModel({ model: name }) };
  });
  const levels = models.map(({ name, model }) => {
    const isShared = models.filter((other) => other.model === model).length > 1;
    // A config's id has slashes between its levels.
    return (isShared ? name : model).replace(/[/:]/g, "-");
  });
  const isPriced = (): boolean =>
    models.every(({ provider, model }) => listedPrice(provider, model));
  const slots: Readonly<Record<string, () => string>> = {
    " LEVELS": () =>
      levels
        .map((level, at) => `\n    ${JSON.stringify(level)}: ${JSON.stringify(models[at].name)}`)
        .join(""),
    JUDGE: () => JSON.stringify(models[0].name),
    CURRENT: () => JSON.stringify(`${levels[0]}/production`),
    "# BUDGET": () => (isPriced() ? CAP_IN_DOLLARS : CAP_IN_RUNS),
  };
  const variables = [
    ...new Set(models.flatMap((model) => new Server(model, process.env).variables)),
  ];
  const files = template(name);
  return {
    variables,
    files: {
      ...files,
      "design.yaml": files["design.yaml"].replace(/ LEVELS|JUDGE|CURRENT|# BUDGET/g, (slot) =>
        slots[slot](),
      ),
      ".env.example": [
        "# Copy this file to .env, fill it in, and keep that copy out of version control.",
        ...variables.map((name) => `${name}=`),
        "",
      ].join("\n"),
    },
  };
}

function fromTraces(starter: Starter, { from, models = [] }: InitOptions): Written {
  const { requests, examples, model, systemPrompt = "", warnings } = starter;
  if (examples.length === 0)
    throw new InputError("empty-file", "No request here has ended yet. Export the traces again.", {
      file: from,
    });
  if (model === undefined && models.length === 0)
    throw badOption(
      "These traces do not say which model answered. Name production's with --models, such as --models openai:gpt-5.2.",
      { file: from },
    );
  // The user may name production's model under another provider than the traces suggest.
  const isSame = (name: string): boolean =>
    name.replace(/^[^:]*/, "") === model?.replace(/^[^:]*/, "");
  const current = models.find(isSame) ?? model;
  const { files, variables } = comparing("traces", [...(current ? [current] : []), ...models]);
  return {
    files: {
      ...files,
      "examples.jsonl": examples.map((example) => `${JSON.stringify(example)}\n`).join(""),
      "production-prompt.md": systemPrompt,
      "new-prompt.md": `${systemPrompt}\n\n${files["new-prompt.md"]}`.trimStart(),
    },
    production: {
      requests,
      examples: examples.length,
      model: current ?? null,
      hasSystemPrompt: systemPrompt !== "",
    },
    variables,
    warnings,
  };
}

async function filesFor(dir: string, options: InitOptions): Promise<Written> {
  const { models, python, from, encoding } = options;
  if ((models || from) && python)
    throw badOption(
      `${from ? "--from" : "--models"} calls models directly, and --python runs your own agent. Choose one.`,
    );
  if (from !== undefined) {
    // The secrets in .env must be known, to be kept out of the files.
    loadEnvironment(dir);
    const { starterFrom } = await import("../examples/starter.ts");
    return fromTraces(await starterFrom(from, encoding), options);
  }
  if (models) return comparing("models", models);
  const starter = template("starter");
  return {
    files: python ? { ...template("python"), "examples.csv": starter["examples.csv"] } : starter,
  };
}

/**
 * Writes a small experiment. Without `models` or `from` it runs as it is, with no key or network. It overwrites nothing.
 * @throws InputError
 */
export async function init(dir = ".", options: InitOptions = {}): Promise<Initialised> {
  checkOptions(initOptions, options);
  const schema = readFileSync(packagePath("schemas/design.schema.json"), "utf8");
  const written = await filesFor(dir, options);
  const files: Files = { ...written.files, "design.schema.json": schema };
  const names = Object.keys(files);
  const existing = names.filter((name) => existsSync(join(dir, name)));
  if (existing.length > 0) {
    throw new InputError(
      "file-exists",
      `This folder already has ${listOf(existing)}. Name a new folder: bestworst init DIR`,
      { file: dir },
    );
  }
  try {
    mkdirSync(resolve(dir), { recursive: true });
    for (const name of names) writeFileSync(join(dir, name), files[name]);
  } catch (error) {
    throw fileError(error, dir);
  }
  return {
    schemaVersion: 1,
    variables: [],
    warnings: [],
    ...written,
    design: join(dir, "design.yaml"),
    files: names.map((name) => join(dir, name)),
  };
}

// The Python package's functions, made from the declarations of the command's options.
import { Command } from "commander";
import wrapAnsi from "wrap-ansi";
import { z } from "zod";
import { addCommands } from "../src/cli/commands.ts";
import { USAGE } from "../src/core/options.ts";
import { tableSource } from "../src/formats/options.ts";
import { type CommandName, OPTIONS, pythonName } from "../src/python/commands.ts";

const SOURCE = {
  name: "source",
  type: "Table | Design",
  help: "judgments, as a DataFrame, rows or a path; or a design, as a dict or a path",
};
const DESIGN = { name: "design", type: "Design", help: "a dict, or the path of a design file" };

const SIGNATURES: Record<CommandName, readonly [first: typeof SOURCE, result: string]> = {
  fit: [SOURCE, "Result"],
  compare: [SOURCE, "Comparison"],
  route: [SOURCE, "Routing"],
  plan: [DESIGN, "Plan"],
  run: [DESIGN, "Result"],
  check: [DESIGN, "Check"],
  improve: [DESIGN, "Improvement"],
};

/** Where the command's own help does not fit. */
const HELP: Readonly<Record<string, string>> = {
  fit: "Analyse judgments, or a design's stored sweep",
  check: "Say whether a change broke any of the design's examples",
  compare: "Test whether a candidate is worse than a baseline",
  "run report": "also write the HTML report beside the store",
  more: "more judgments, to read together with the first",
};

const HEAD = `# \`npm run schemas\` writes this file, from the declarations of the command's options.

from collections.abc import Sequence
from typing import Literal

from ._data import Design, Path, Table
from ._results import Check, Comparison, Improvement, Plan, Result, Routing
from ._session import perform
`;

/** The forms that Python may give an option in. */
function typesOf(schema: z.core.$ZodType, text: string): string[] {
  if (schema instanceof z.ZodOptional) return [...typesOf(schema.unwrap(), text), "None"];
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((form) => typesOf(form, text));
  if (schema instanceof z.ZodArray) {
    const items = typesOf(schema.element, text);
    const single = items.filter((type) => type === text || type.startsWith("Literal"));
    return [...single, `Sequence[${items.join(" | ")}]`];
  }
  if (schema instanceof z.ZodEnum || schema instanceof z.ZodLiteral) {
    const values = schema instanceof z.ZodEnum ? schema.options : [...schema.values];
    return [`Literal[${values.map((value) => JSON.stringify(value)).join(", ")}]`];
  }
  if (schema instanceof z.ZodNumber) return [schema.isInt ? "int" : "float"];
  if (schema instanceof z.ZodString) return [text];
  if (schema instanceof z.ZodBoolean) return ["bool"];
  if (schema === tableSource) return ["Table"];
  throw new Error(`An option of the type ${schema._zod.def.type} has no type in Python yet.`);
}

function parametersOf(command: CommandName): { name: string; declared: string; help: string }[] {
  const shape: z.ZodRawShape = OPTIONS[command];
  const options = Object.entries(shape).flatMap(([option, schema]) => {
    const usage = USAGE.get(schema);
    const help =
      HELP[`${command} ${option}`] ??
      (usage ? z.globalRegistry.get(schema)?.description : HELP[option]);
    if (help === undefined) return [];
    const name = pythonName(option);
    const types = new Set(typesOf(schema, usage?.value === "<file>" ? "Path" : "str"));
    const declared = `${name}: ${[...types].join(" | ")}${types.has("None") ? " = None" : ""}`;
    return [{ name, declared, help }];
  });
  const progress = {
    name: "progress",
    declared: "progress: bool = True",
    help: "show the progress of any calls, on standard error",
  };
  return "onProgress" in shape ? [...options, progress] : options;
}

/** An argument's help as a docstring has it, with any flag that it mentions as Python writes that. */
function entry({ name, help }: { name: string; help: string }): string {
  const text = help
    .replace(/--([a-z-]+)/g, (_, flag: string) => `\`${flag.replaceAll("-", "_")}\``)
    .replaceAll("\\", "\\\\");
  return `        ${wrapAnsi(`${name}: ${text}`, 86).replaceAll("\n", "\n            ")}`;
}

function functionFor(command: CommandName, description: string): string {
  const [first, result] = SIGNATURES[command];
  const parameters = parametersOf(command);
  const summary = HELP[command] ?? description[0].toUpperCase() + description.slice(1);
  return `def ${command}(
    ${first.name}: ${first.type},
    *,
${parameters.map(({ declared }) => `    ${declared},`).join("\n")}
) -> ${result}:
    """${summary}.

    Args:
${[first, ...parameters].map(entry).join("\n")}
    """
    return perform("${command}", ${result}, **locals())
`;
}

export function pythonCommands(): string {
  const program = new Command();
  addCommands(program);
  const functions = program.commands
    .filter((command) => command.name() in OPTIONS)
    .map((command) => functionFor(command.name() as CommandName, command.description()));
  return [HEAD, ...functions].join("\n\n");
}

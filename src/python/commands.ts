// The commands that the Python package has, and how their options are written there.

import { z } from "zod";
import { compareOptions, fitOptions, routeOptions } from "../app/options.ts";
import { optionsOfCheck } from "../check/options.ts";
import { type Fields, isObject } from "../core/json.ts";
import { improveOptions } from "../improve/options.ts";
import { planOptions, runOptions } from "../sweep/options.ts";

export const OPTIONS = {
  fit: fitOptions,
  compare: compareOptions,
  route: routeOptions,
  plan: planOptions,
  run: runOptions,
  check: optionsOfCheck,
  improve: improveOptions,
} satisfies Record<string, z.ZodRawShape>;

export type CommandName = keyof typeof OPTIONS;

/** Python's keywords cannot be arguments, so those take the customary underscore. */
const KEYWORD = /^(from|import|as|class|global|in|is|lambda|pass|with|not|and|or|if|for)$/;

export function pythonName(name: string): string {
  const snake = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return KEYWORD.test(snake) ? `${snake}_` : snake;
}

/** Python's arguments as the library's options. One name may stand for a list of one. */
export function optionsFrom(command: CommandName, given: Fields): Fields {
  const declared: z.ZodRawShape = OPTIONS[command];
  const entries = Object.entries(declared).flatMap(([name, schema]) => {
    const value = given[pythonName(name)];
    const isList =
      (schema instanceof z.ZodOptional ? schema.unwrap() : schema) instanceof z.ZodArray;
    if (value === undefined) return [];
    return [[name, isList && typeof value === "string" ? [value] : value]];
  });
  return Object.fromEntries(entries);
}

/** What `commandLine` is given for a source that has no path, and the variable that is likely to hold it. */
const VARIABLES = new Map([
  ["DESIGN", "design"],
  ["FILE", "frame"],
]);

function literal(value: unknown): string {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (!Array.isArray(value)) return VARIABLES.get(String(value)) ?? JSON.stringify(value);
  return value.some(isObject) ? "frame" : `[${value.map(literal).join(", ")}]`;
}

/** A command as a call in Python, if the package has that command. */
export function pythonCall(
  [command, source, ...more]: readonly string[],
  options: object,
): string | undefined {
  if (command === "report") return 'result.save("report.html")';
  if (!Object.hasOwn(OPTIONS, command)) return undefined;
  const named = Object.entries({ ...options, more: more.length > 0 ? more : undefined })
    .filter(([, value]) => Array.isArray(value) || /^(string|number|boolean)$/.test(typeof value))
    .map(([name, value]) => `${pythonName(name)}=${literal(value)}`);
  return `bw.${command}(${[literal(source), ...named].join(", ")})`;
}

import { z } from "zod";
import { badOption } from "./errors.ts";
import { check, section } from "./schema.ts";
import { shellWord } from "./words.ts";

/** How an option is typed on the command line. One without this is for the library alone. */
export interface Usage {
  /** What stands for its value in the help, such as `<file>`. A switch has none. */
  readonly value?: string;
  readonly heading?: string;
  /** A list is given by repeating the flag, and not with commas. */
  readonly repeats?: boolean;
  /** The command turns it on, and `--no-...` turns it off. */
  readonly negated?: boolean;
}

export const USAGE = new WeakMap<z.core.$ZodType, Usage>();

type Accepted<Value> = Value extends (infer Item)[] ? readonly Item[] : Value;
type AsOptions<Input> = { readonly [Name in keyof Input]: Accepted<Input[Name]> };
export type OptionsOf<Shape extends z.ZodRawShape> = AsOptions<z.input<z.ZodObject<Shape>>>;

export const text = z.string().min(1);
export const names = z.array(text);
export const count = z.int().min(1);
export const dollars = z.number().min(0);

export function required<Schema extends z.ZodType>(
  schema: Schema,
  usage: string | Usage,
  help: string,
): Schema {
  const described = schema.describe(help);
  USAGE.set(described, typeof usage === "string" ? { value: usage } : usage);
  return described;
}

export function option<Schema extends z.ZodType>(
  schema: Schema,
  usage: string | Usage,
  help: string,
): z.ZodOptional<Schema> {
  return required(schema.optional(), usage, help);
}

export function flag(help: string): z.ZodOptional<z.ZodBoolean> {
  return option(z.boolean(), {}, help);
}

export function callback<Given extends unknown[]>(): z.ZodOptional<
  z.ZodType<(...given: Given) => void, (...given: Given) => void>
> {
  const isFunction = (value: unknown): boolean => typeof value === "function";
  return z.custom<(...given: Given) => void>(isFunction, "must be a function.").optional();
}

/** Lists these options under a heading in the help. */
export function under<Shape extends z.ZodRawShape>(heading: string, shape: Shape): Shape {
  for (const schema of Object.values(shape)) USAGE.set(schema, { ...USAGE.get(schema), heading });
  return shape;
}

/** An option's name on the command line. */
export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function checkOptions(shape: z.ZodRawShape, options: object): void {
  const checked = check(section(shape), options, ([name]) => flagOf(String(name)));
  if ("fault" in checked) throw badOption(checked.fault.message);
}

type Spelling = (words: readonly string[], options: object) => string | undefined;
let spelling: Spelling | undefined;

/** From now on, commands are written in another language, wherever that has a way to write them. */
export function spellCommandsWith(other: Spelling): void {
  spelling = other;
}

/** A command as it would be typed. Options that have no flag, such as a signal, are left out. */
export function commandLine(words: readonly string[], options: object): string {
  const spelt = spelling?.(words, options);
  if (spelt !== undefined) return spelt;
  const flags = Object.entries(options).flatMap(([name, value]) => {
    if (value === true) return [flagOf(name)];
    // A label may hold a comma, so each has a flag of its own.
    if (name === "label" && Array.isArray(value))
      return value.flatMap((one) => [flagOf(name), one]);
    // Rows that a program gave have no path.
    if (Array.isArray(value))
      return [flagOf(name), typeof value[0] === "object" ? "FILE" : value.map(listItem).join(",")];
    return /^(string|number)$/.test(typeof value) ? [flagOf(name), String(value)] : [];
  });
  return `bestworst ${[...words, ...flags].map(shellWord).join(" ")}`;
}

function listItem(item: unknown): string {
  return String(item).replace(/[\\,]/g, "\\$&");
}

import { type Command, Option } from "commander";
import { z } from "zod";
import { badOption } from "../core/errors.ts";
import { flag, flagOf, type OptionsOf, USAGE, type Usage } from "../core/options.ts";
import { quote } from "../core/words.ts";

export interface CommandSpec<Shape extends z.ZodRawShape> {
  readonly description: string;
  /** Each as commander writes it, such as `<design>`, with its help. */
  readonly args: Readonly<Record<string, string>>;
  readonly options: Shape;
  /** The few options that most people need. If they are given, `--help` shows only those. */
  readonly common?: readonly (keyof Shape & string)[];
  readonly examples: readonly string[];
  /** The library checks the options, which are passed on as they were typed. */
  readonly action: (args: string[], options: OptionsOf<Shape>, json: boolean) => Promise<void>;
}

/** Adds a command, with `--json` and a flag for each of its options that has a usage. */
export function define<Shape extends z.ZodRawShape>(
  parent: Command,
  name: string,
  { description, args, options, common, examples, action }: CommandSpec<Shape>,
): void {
  const command = parent.command(name).description(description);
  for (const [argument, help] of Object.entries(args)) command.argument(argument, help);
  command.option("--json", "print one JSON document instead");
  for (const [option, schema] of Object.entries(options)) {
    const usage = USAGE.get(schema);
    if (usage) command.addOption(flagFor(option, schema, usage));
  }
  if (common) shortenHelp(command, ["--json", ...common.map(flagOf)]);
  const lines = examples.map((line) => `  bestworst ${line}`);
  command.addHelpText("after", `\nExamples:\n${lines.join("\n")}`).action(() => {
    const { json = false, ...given } = command.opts();
    return action(command.args, given as OptionsOf<Shape>, json);
  });
}

/** Has `--help` show only these flags, and adds `--help-all` for the rest. */
function shortenHelp(command: Command, shown: readonly string[]): void {
  const rest = command.options.filter(({ long = "" }) => !shown.includes(long));
  let wantsAll = false;
  command.option("--help-all", `also show the other ${rest.length} options`);
  command.on("option:help-all", () => {
    wantsAll = true;
    command.help();
  });
  // They are hidden only now, since commander does not suggest a hidden option for a mistyped one.
  command.addHelpText("before", () => {
    if (wantsAll) return "";
    for (const option of rest) option.hideHelp();
    for (const option of command.options) option.helpGroup("Options:");
    return "";
  });
}

function flagFor(
  name: string,
  schema: z.core.$ZodType,
  { value, heading, repeats, negated }: Usage,
): Option {
  const long = negated ? flagOf(name).replace("--", "--no-") : flagOf(name);
  const help = z.globalRegistry.get(schema)?.description;
  const option = new Option(value ? `${long} ${value}` : long, help);
  const inner = schema instanceof z.ZodOptional ? schema.unwrap() : schema;
  const formsOf = (type: z.core.$ZodType): readonly unknown[] =>
    type instanceof z.ZodUnion ? type.options : [type];
  const takesNumbers = (type: z.core.$ZodType): boolean =>
    formsOf(type).some((form) => form instanceof z.ZodNumber);
  if (repeats) option.argParser((text, before: string[] = []) => [...before, text]);
  else if (inner instanceof z.ZodArray) {
    const read = takesNumbers(inner.element) ? number : String;
    option.argParser((text, before: unknown[] = []) => [...before, ...list(text).map(read)]);
  } else if (value) option.argParser(once(long, takesNumbers(inner) ? number : String));
  if (heading) option.helpGroup(heading);
  return option.makeOptionMandatory(inner === schema);
}

/** Reads an option that takes one value. Commander would keep the last of several, and say nothing. */
function once(
  long: string,
  read: (text: string) => unknown,
): (text: string, before: unknown) => unknown {
  return (text, before) => {
    const given = read(text);
    if (before === undefined || before === given) return given;
    throw badOption(
      `${long} takes one value, and was given both ${quote(String(before))} and ${quote(text)}. Keep one, or run the command once for each.`,
    );
  };
}

/** Text that is not a number is passed on as it is, to be accepted (as "auto" is) or refused by name. */
function number(text: string): number | string {
  return text.trim() !== "" && Number.isFinite(Number(text)) ? Number(text) : text;
}

/** Items between commas. A backslash keeps a comma in one. */
function list(text: string): string[] {
  const items = text.match(/(?:\\[\\,]|[^,])+/g) ?? [];
  return items.map((item) => item.replace(/\\([\\,])/g, "$1").trim());
}

export const DESIGN = { "<design>": "a design file" };

export const DETAILS = {
  details: flag("also show the reason for each verdict, every interval, and the notes"),
};

export const SOURCE = {
  "<source>":
    "a design, or judgments or another tool's results: a file, a folder, a pattern, or - for standard input",
  "[more...]": "more files, to read as one",
};

export function withMore<Options>(options: Options, more: string[]): Options & { more?: string[] } {
  return { ...options, more: more.length > 0 ? more : undefined };
}

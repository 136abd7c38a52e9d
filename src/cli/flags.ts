import type { Command } from "commander";

/** Text that is not a number is passed on as it is, to be accepted (as "auto" is) or refused by name. */
export function number(text: string): number | string {
  return text.trim() !== "" && Number.isFinite(Number(text)) ? Number(text) : text;
}

/** Names between commas, added to any given before. A backslash keeps a comma in a name. */
export function list(text: string, before: readonly string[] = []): string[] {
  const items = text.match(/(?:\\[\\,]|[^,])+/g) ?? [];
  return [...before, ...items.map((item) => item.replace(/\\([\\,])/g, "$1").trim())];
}

/** For an option that may be repeated. */
export function each(text: string, before: readonly string[] = []): string[] {
  return [...before, text];
}

export function withJson(command: Command): Command {
  return command.option("--json", "print one JSON document instead");
}

export function withStore(command: Command): Command {
  return command.option(
    "--store <file>",
    "the store (default: .bestworst/store.db beside the design)",
  );
}

export function withSweep(command: Command, defaultLabel: string): Command {
  return withStore(command.optionsGroup("Sweep:"))
    .option("--label <label>", `which of the design's sweeps (default: ${defaultLabel})`)
    .option("--split <name>", "only the examples with this split");
}

export function withPlanning(command: Command): Command {
  return withSweep(command, '"default"')
    .option("--limit <n>", "only the first n examples", number)
    .option("--max-cost <dollars>", "cap the label's total cost, across restarts", number)
    .option("--effect <share>", "for the chance of a decision: the best config's lead", number)
    .option("--trials <n>", "simulated sweeps for that chance; 0 for none", number)
    .option("--keep-outputs", "accept the edits since the last run as changing no output")
    .option("--retry-errors", "try failed runs and missing votes again")
    .option("--encoding <name>", "of the examples, if not UTF-8");
}

export function withAnalysis(command: Command): Command {
  return command
    .optionsGroup("Fit:")
    .option(
      "--model <name>",
      "for picks: sequential (default), maxdiff, plackett-luce or best-only",
    )
    .option("--interactions <n>", "highest order of factor terms (default: 2)", number)
    .option("--prior <sd|none>", "SD of the prior on each utility (default: 2)", number)
    .option("--errors <kind>", "cluster (by example; default) or model")
    .option(
      "--adjust <biases>",
      "take out the judge's bias: position, length or position,length",
      list,
    )
    .option("--on-error <rule>", "a failed run is worst (default), or is left out: exclude")
    .optionsGroup("Decision:")
    .option("--margin <share|auto>", "the gap too small to matter; 0.1 is 55 wins to 45", number)
    .option("--confidence <p>", "default: 0.95", number)
    .option(
      "--prefer <what>",
      "among good configs: cost, latency or quality (default: cost; for route, quality)",
    )
    .option("--max-cost-per-run <dollars>", "prune a config whose mean cost is higher", number)
    .option("--max-latency-ms <ms>", "prune a config whose median latency is higher", number)
    .option("--max-error-rate <share>", "prune a config that fails more often", number)
    .option("--boundary <kind>", "fixed, or sequential if data was added after a look")
    .option("--retired <ids>", "configs that stay in the fit but get no verdict", list);
}

const COLUMNS = {
  example: "what was asked; errors are clustered by it",
  set: "tells apart several comparisons on one example",
  config: "the config's name",
  pick: "best, worst, tie or blank; or 1, -1 and 0",
  rank: "1 is first",
  score: "higher is better; for another tool's results, the metric",
  group: "the same for outputs shown as one candidate",
  position: "the slot it was shown in; none to ignore slots",
  cost: "dollars",
  latency: "time taken",
  length: "the output's length",
  error: "filled in when the run failed",
};

/** The arguments and options of a command that reads judgments or a stored sweep. */
export function withSource(command: Command): Command {
  command
    .argument(
      "<source>",
      "a design, judgments (- for standard input), or promptfoo, Inspect or agents-cli results",
    )
    .argument("[more...]", "more files, to read as one")
    .optionsGroup("Columns of a judgments file:");
  for (const [role, meaning] of Object.entries(COLUMNS))
    command.option(`--${role} <column>`, meaning);
  command
    .option("--factors <columns>", "the columns that make up the config", list)
    .optionsGroup("Reading a judgments file:")
    .option("--pattern <names>", 'take the factors from the names, as in "{model}-{prompt}"')
    .option("--drop <ids>", "leave these configs out", list)
    .option("--skip-invalid", "leave out bad rows and count them")
    .option("--picks <name|slot>", "what the picks of a wide file are")
    .option("--latency-unit <ms|s>", "default: s if the column's name says so, else ms")
    .option("--decimal <point|comma>", "the decimal mark, where it is ambiguous")
    .option("--encoding <name>", "if not UTF-8, such as windows-1252");
  return withAnalysis(
    withSweep(command, "the latest").option(
      "--judge <name>",
      'use only this judge, metric or reviewer; "people" for all reviewers',
    ),
  );
}

export function withMore<Options>(
  options: Options,
  more: readonly string[],
): Options & { more?: readonly string[] } {
  return { ...options, more: more.length > 0 ? more : undefined };
}

export function withExamples(command: Command, ...examples: readonly string[]): Command {
  return command.addHelpText(
    "after",
    `\nExamples:\n${examples.map((line) => `  bestworst ${line}`).join("\n")}`,
  );
}

// Decides how to read a table: by its header, by the options, or by the one reading that fits.

import { badOption, type InputError } from "../../core/errors.ts";
import { commandLine, flagOf } from "../../core/options.ts";
import { formatCount, listOf, plural, quote } from "../../core/words.ts";
import { columnsFor, isJudgmentsHeader, namedColumns, shapeOf } from "../judgment-columns.ts";
import { namedMetrics } from "../metrics.ts";
import type { ReadOptions } from "../options.ts";
import { columnKey } from "../rows.ts";
import { ADDED, isAdded, sampled, type Table, unknownShape } from "../table.ts";
import { fromMatrix } from "./matrix.ts";
import { type Profile, profilesOf } from "./profiles.ts";
import { proposalFor } from "./proposals.ts";
import { type Interpreted, pathsIn, reshape, withPaths } from "./reshape.ts";
import { fromSurvey, isSurvey } from "./surveys.ts";
import { fromWins } from "./tallied-pairs.ts";

/** A file that is sorted by config shows its second config only after many rows. */
const SURVEYED_ROWS = 50_000;

export interface Context {
  /** Columns that describe the example, and are to be kept. */
  readonly carried: readonly string[];

  /** What --config-from-file calls this file's config. */
  readonly name: string;
}

/** Whether a row is the header of judgments that these options would read. */
export function isHeaderFor(options: ReadOptions): (cells: readonly string[]) => boolean {
  const named = namedColumns(options).map(columnKey);
  return (cells) =>
    isJudgmentsHeader(cells, options) ||
    isSurvey(cells) ||
    (named.length > 1 && named.every((name) => cells.some((cell) => columnKey(cell) === name)));
}

export async function interpret(
  given: Table,
  options: ReadOptions,
  context: Context,
): Promise<Interpreted> {
  const told = await asTold(
    await withPaths(given, [
      ...namedColumns(options),
      ...namedMetrics(options),
      ...context.carried,
    ]),
    options,
    context,
  );
  if (shapeOf(told.table, told.options)) return told;

  const longerSample = await sampled(told.table, SURVEYED_ROWS);
  const table = await withPaths(longerSample, pathsIn(longerSample));
  const proposal = proposalFor(table, told.options);
  const found = proposal && (await asTold(table, { ...told.options, ...proposal }, context));
  if (!found || !shapeOf(found.table, found.options)) throw cannotTell(table, options);
  const flags = commandLine([], proposal).replace("bestworst ", "");
  return { ...found, how: found.how ?? `if you had passed ${flags}` };
}

/** Does whatever reshaping the options, or a survey's header, call for. */
async function asTold(
  given: Table,
  asked: ReadOptions,
  { carried, name }: Context,
): Promise<Interpreted> {
  if (asked.configFromFile && (asked.config ?? asked.configs ?? asked.items))
    throw badOption(
      `${flagOf("configFromFile")} names the config already. Remove it, or the option that names a column for it.`,
    );
  if (asked.configs) return fromMatrix(given, asked, carried);
  if (asked.survey || (isSurvey(given.columns) && !isJudgmentsHeader(given.columns, asked)))
    return fromSurvey(given, asked, carried);
  if (columnsFor(given, asked, "count").length > 1) return fromWins(given, asked);
  if (!asked.configFromFile) return { table: given, options: asked };
  return {
    table: await reshape(given, [ADDED.file], () => [[name]]),
    options: { ...asked, config: ADDED.file, configFromFile: undefined },
  };
}

const QUESTION = `What does one row hold? Name its columns with these options, and run the command again.
  One output of one config:
    --example COLUMN --config COLUMN --score COLUMN
    Use --factors COLUMN,COLUMN if several columns make up the config, or --config-from-file if each file is one config.
    Add --set COLUMN if a config has several rows on one example.
  One example, with a column of scores for each config:
    --configs COLUMN,COLUMN
  A pair of configs, and which of them won:
    --items COLUMN,COLUMN --winner COLUMN
    If the winner is a number, --winner-scale says which number is a full win of each side.
  One live request, which one config served:
    --config COLUMN --score COLUMN --probability COLUMN
    For an A/B test, use --probability random. A file of feedback may follow the log.`;
const NO_EXAMPLE =
  "--example none says that each row stands alone, so each must hold a whole comparison. With a row for each output, name the column that says which rows were compared, with --example or --set.";

function cannotTell(table: Table, { example }: ReadOptions): InputError {
  const remedy = example === "none" ? NO_EXAMPLE : QUESTION;
  const profiles = profilesOf(table).filter(({ name }) => !isAdded(name));
  const describe = ({ name, kind, values }: Profile): string =>
    `  ${quote(name)}: ${kind}${kind === "names" || kind === "numbers" ? `, ${formatCount(values.length)} different, such as ${listOf(values.slice(0, 2).map(quote))}` : ""}\n`;
  const more = profiles.length > 30 ? `  and ${plural(profiles.length - 30, "more column")}\n` : "";
  const message = `Cannot tell for sure what each column is for. The columns are:\n${profiles.slice(0, 30).map(describe).join("")}${more}${remedy}`;
  return unknownShape(table.file, message);
}

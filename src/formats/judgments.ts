import { isDeepStrictEqual } from "node:util";
import { setCount } from "../core/dataset.ts";
import { badOption, InputError, requireConfig, type Warning } from "../core/errors.ts";
import { mergeDatasets } from "../core/merge.ts";
import { flagOf } from "../core/options.ts";
import { listOf, quote, shellWord } from "../core/words.ts";
import type { Segmentation } from "../decide/segments/segments.ts";
import type { EvidenceWarning } from "../decide/withholding.ts";
import { finding } from "../decide/withholding.ts";
import type { Shape } from "./judgment-columns.ts";
import {
  columnFor,
  isJudgmentsHeader,
  likelyColumns,
  shapeOf,
  unknownShape,
} from "./judgment-columns.ts";
import { readLong } from "./long-rows.ts";
import { withFactors, withPattern } from "./name-pattern.ts";
import type { ReadOptions, Role } from "./options.ts";
import { ROLES } from "./options.ts";
import { type Carried, type Judgments, Reading } from "./reading.ts";
import { cellText, columnKey } from "./rows.ts";
import type { Table } from "./table.ts";
import { nameOf, openTable, type TableSource } from "./table.ts";
import { displayName } from "./text.ts";
import { readWide } from "./wide-rows.ts";

/** What a table of tallies calls the number of judgments that a row stands for. */
const COUNTS =
  /^(n|weight|freq|frequency|times|tally|total|(n|num|number|total)?(of)?(counts?|votes|wins|battles|games|judgments|ratings|raters|respondents)(count)?)$/;

/** Reads files of judgments in any of the four shapes, or other tools' results, as one. */
export async function readJudgments(
  sources: readonly TableSource[],
  options: ReadOptions,
  carried: Carried = {},
): Promise<Judgments> {
  const { ids, ...judgments } =
    (await readTools(sources, options, carried)) ?? (await readTables(sources, options, carried));
  const file = typeof sources[0] === "string" ? displayName(sources[0]) : undefined;
  for (const id of options.drop ?? []) requireConfig(id, ids, "--drop", { file });
  return options.pattern
    ? { ...judgments, data: withPattern(judgments.data, options.pattern) }
    : judgments;
}

/** With the ids of all the configs, dropped or not. */
type Read = Judgments & { readonly ids: readonly string[] };

async function readTools(
  sources: readonly TableSource[],
  options: ReadOptions,
  carried: Carried,
): Promise<Read | undefined> {
  if (!sources.some((source) => typeof source === "string" && /\.(json|eval)$/i.test(source)))
    return undefined;
  const [{ readToolFile }, { combine }] = await Promise.all([
    import("./tools/recognise.ts"),
    import("./tools/combine.ts"),
  ]);
  const files = [];
  for (const source of sources) files.push(await readToolFile(source, options.encoding));
  const recorded = files.filter((file) => file !== undefined);
  if (recorded.length === 0) return undefined;
  const [{ tool, file }] = recorded;
  if (recorded.length < files.length || recorded.some((other) => other.tool !== tool))
    throw new InputError(
      "mixed-outcomes",
      `This is from ${tool} and another file is not, so their examples cannot be matched. Fit them apart.`,
      { file },
    );
  const role = (Object.keys(ROLES) as Role[]).find(
    (name) => name !== "score" && options[name] !== undefined,
  );
  if (role)
    throw badOption(
      `${flagOf(role)} names a column, and a file from ${tool} has none to choose. Remove it.`,
      { file },
    );
  const read = combine(recorded, options, carried);
  return options.factors ? { ...read, data: withFactors(read.data, options.factors) } : read;
}

async function readTables(
  sources: readonly TableSource[],
  options: ReadOptions,
  carried: Carried,
): Promise<Read> {
  const parts: Read[] = [];
  const copies: Warning[] = [];
  for (const source of sources) {
    const part = await readOne(source, options, carried);
    if (!parts.some(({ data }) => isDeepStrictEqual(data, part.data))) parts.push(part);
    else {
      const message = `Left out ${nameOf(source)}, which repeats the judgments of another file.`;
      copies.push({ code: "copied-file", message });
    }
  }
  return {
    data: mergeDatasets(parts.map((part) => part.data)),
    ids: parts.flatMap((part) => part.ids),
    warnings: [
      ...new Map(
        parts.flatMap((part) => part.warnings).map((warning) => [warning.message, warning]),
      ).values(),
      ...copies,
    ],
    fields: new Map(parts.flatMap((part) => [...part.fields])),
    recordsErrors: parts.every((part) => part.recordsErrors),
  };
}

export function segmentationIn({ fields }: Judgments, by: readonly string[]): Segmentation {
  return { by, valuesOf: (example) => by.map((name) => fields.get(example)?.[name] ?? "") };
}

async function readOne(source: TableSource, options: ReadOptions, carried: Carried): Promise<Read> {
  const table = await openTable(source, options.encoding, (cells) =>
    isJudgmentsHeader(cells, options),
  );
  if (table.columns.includes("Grader Reason"))
    throw new InputError(
      "unknown-shape",
      "This is promptfoo's CSV, which has no cost or latency. Pass its JSON: promptfoo eval -o results.json",
      { file: table.file },
    );
  const shape = shapeOf(table, options);
  if (!shape) throw unknownShape(table, options);
  const reading = new Reading(table, options, carried);
  const data = await (shape.kind === "long" ? readLong(reading, shape) : readWide(reading, shape));
  reading.settle();
  if (setCount(data) === 0) {
    const message =
      "No judgment is left to fit. Check the columns, and what --drop and --skip-invalid leave out.";
    throw new InputError("no-judgments", message, { file: table.file });
  }
  if (columnFor(table, options, "example") < 0) {
    const likely = likelyColumns(table, "example");
    reading.warnings.push({
      code: "no-example-column",
      message:
        "Each comparison counts as an example of its own. If several share a prompt, a task or a " +
        "respondent, the intervals are too narrow: name that column with --example" +
        `${likely.length > 0 ? ` (perhaps ${listOf(likely.map(quote), 6, "or")})` : ""}.`,
    });
  }
  reading.warnings.push(...aboutTallies(table, options, shape));
  return {
    data,
    fields: reading.fields,
    ids: reading.builder.configs.map(({ id }) => id),
    warnings: reading.warnings,
    recordsErrors: shape.kind === "long" && columnFor(table, options, "error") >= 0,
  };
}

function* aboutTallies(
  table: Table,
  options: ReadOptions,
  shape: Shape,
): Generator<EvidenceWarning> {
  if (options.count !== undefined || (shape.kind === "long" && shape.outcome === "score")) return;
  const used = Object.values(options).flat();
  for (const [column, name] of table.columns.entries()) {
    if (!COUNTS.test(columnKey(name)) || used.includes(name)) continue;
    const cells = table.sample.map((row) => Number(cellText(row[column])));
    const different = [...new Set(cells)];
    if (different.length < 2 || !cells.every((cell) => Number.isInteger(cell) && cell >= 0))
      continue;
    const remedy =
      shape.kind === "long" ? "repeat its set that many times" : `pass --count ${shellWord(name)}`;
    yield finding("unused-counts", {
      fact: `column ${quote(name)} looks like tallies, and each row was taken as one judgment`,
      detail: `Its first values are ${listOf(cells.slice(0, 3).map(String))}. If a row stands for that many judgments, ${remedy}.`,
    });
    return;
  }
}

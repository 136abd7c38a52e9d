import { type Dataset, setCount } from "../core/dataset.ts";
import { InputError, type Warning } from "../core/errors.ts";
import { mergeDatasets } from "../core/merge.ts";
import { listOf, quote, suggest } from "../core/words.ts";
import type { Segmentation } from "../decide/segments.ts";
import {
  columnFor,
  isJudgmentsHeader,
  likelyColumns,
  type ReadOptions,
  shapeOf,
  unknownShape,
} from "./judgment-columns.ts";
import { readLong } from "./long-rows.ts";
import { type Carried, Reading } from "./reading.ts";
import { openTable, type TableSource } from "./table.ts";
import { readWide } from "./wide-rows.ts";

export interface Judgments {
  readonly data: Dataset;
  readonly warnings: readonly Warning[];
  readonly recordsErrors: boolean;
  /** The carried columns, by example. */
  readonly fields: ReadonlyMap<string, Readonly<Record<string, string>>>;
}

/** Reads files of judgments, in any of the four shapes, as one. */
export async function readJudgments(
  sources: readonly TableSource[],
  options: ReadOptions,
  carried: Carried = {},
): Promise<Judgments> {
  const parts = [];
  for (const source of sources) parts.push(await readOne(source, options, carried));
  const ids = parts.flatMap((part) => part.ids);
  const unknown = options.drop?.find((id) => !ids.includes(id));
  if (unknown !== undefined) {
    const message = `--drop names ${quote(unknown)}, which is no config here. ${suggest(unknown, ids)}`;
    throw new InputError("unknown-config", message, { file: parts[0].file });
  }
  return {
    data: mergeDatasets(parts.map((part) => part.data)),
    warnings: [
      ...new Map(
        parts.flatMap((part) => part.warnings).map((warning) => [warning.message, warning]),
      ).values(),
    ],
    fields: new Map(parts.flatMap((part) => [...part.fields])),
    recordsErrors: parts.every((part) => part.recordsErrors),
  };
}

export function segmentationIn({ fields }: Judgments, by: readonly string[]): Segmentation {
  return { by, valuesOf: (example) => by.map((name) => fields.get(example)?.[name] ?? "") };
}

async function readOne(
  source: TableSource,
  options: ReadOptions,
  carried: Carried,
): Promise<Judgments & { file: string; ids: string[] }> {
  const table = await openTable(source, options.encoding, (cells) =>
    isJudgmentsHeader(cells, options),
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
  return {
    data,
    file: table.file,
    fields: reading.fields,
    ids: reading.builder.configs.map(({ id }) => id),
    warnings: reading.warnings,
    recordsErrors: shape.kind === "long" && columnFor(table, options, "error") >= 0,
  };
}

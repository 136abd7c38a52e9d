import { z } from "zod";
import { InputError } from "../core/errors.ts";
import { isObject, tryParseJson } from "../core/json.ts";
import { LIMITS } from "../core/limits.ts";
import { type ReadOptions, ROLES } from "../formats/judgment-columns.ts";
import { readJudgments } from "../formats/judgments.ts";
import type { Carried, Judgments } from "../formats/reading.ts";
import type { TableSource } from "../formats/table.ts";
import { readWholeText } from "../formats/text.ts";
import type { Design } from "../spec/schema.ts";
import {
  type AnalysisOptions,
  analysisOptions,
  checkOptions,
  flag,
  flagOf,
  names,
  type SweepOptions,
  sweepOptions,
  text,
} from "./options.ts";

/** The options of a command whose source is judgments, or a design's stored sweep. */
export interface SourceOptions extends AnalysisOptions, ReadOptions, SweepOptions {
  /** More judgments, to read together with the first. */
  readonly more?: readonly TableSource[];
  /** For a sweep: use only this judge's, metric's or reviewer's verdicts; "people" for all reviewers. */
  readonly judge?: string;
}

export const tableSource = z.union([z.string(), z.array(z.unknown())]);

export const segmentOption = z.array(z.string().min(1)).min(1);

const fileOptions = {
  ...Object.fromEntries(Object.keys(ROLES).map((role) => [role, text])),
  factors: names,
  pattern: text,
  drop: names,
  skipInvalid: flag,
  picks: z.enum(["name", "slot"]).optional(),
  latencyUnit: z.enum(["ms", "s"]).optional(),
  decimal: z.enum(["point", "comma"]).optional(),
  more: z.array(tableSource).optional(),
};

/** A command's own options: for any source, for judgments only, and for a design only. */
interface OwnOptions {
  readonly any?: z.ZodRawShape;
  readonly table?: z.ZodRawShape;
  readonly design?: z.ZodRawShape;
}

/** Checks a command's options, and says what kind of source it was given. */
export async function kindOf(
  source: TableSource | Design,
  options: object,
  own: OwnOptions,
): Promise<"table" | "design"> {
  const forTable = { ...fileOptions, ...own.table };
  const forDesign = { ...sweepOptions, judge: text, ...own.design };
  checkOptions(
    { ...analysisOptions, ...forTable, ...forDesign, encoding: text, ...own.any },
    options,
  );
  const isTable =
    typeof source === "string" ? !(await isDesignFile(source)) : Array.isArray(source);
  const misplaced = Object.entries(options).find(
    ([name, value]) => value !== undefined && name in (isTable ? forDesign : forTable),
  );
  if (!misplaced) return isTable ? "table" : "design";
  const [meant, given] = isTable
    ? ["a design", "a judgments file"]
    : ["a judgments file, such as export writes", "a design"];
  const what = misplaced[0] === "more" ? "A second file" : flagOf(misplaced[0]);
  throw new InputError("bad-option", `${what} is for ${meant}, and this is ${given}. Remove it.`);
}

/** The files that a source is made of, which no output may replace. */
export async function inputsOf(source: TableSource | Design): Promise<unknown[]> {
  if (typeof source !== "string" || !(await isDesignFile(source))) return [source];
  const { DesignSource } = await import("../spec/source.ts");
  return [source, ...(await DesignSource.open(source)).tables()];
}

async function isDesignFile(path: string): Promise<boolean> {
  if (!/\.json$/i.test(path)) return /\.ya?ml$/i.test(path);
  const content = await readWholeText(path, undefined, LIMITS.designBytes).catch(() => "");
  const parsed = tryParseJson(content);
  return parsed === undefined
    ? /^\s*\{[\s\S]*"factors"\s*:/.test(content)
    : isObject(parsed) && "factors" in parsed;
}

export async function readSource(
  source: TableSource,
  options: SourceOptions,
  carried: Carried,
): Promise<Judgments> {
  const judgments = await readJudgments([source, ...(options.more ?? [])], options, carried);
  if (options.maxErrorRate !== undefined && !judgments.recordsErrors)
    throw new InputError(
      "bad-option",
      "--max-error-rate cannot be checked, since these judgments record no errors. Name the column with --error.",
    );
  const unchecked = (
    [
      ["maxCostPerRun", "cost", "cost"],
      ["maxLatencyMs", "latencyMs", "latency"],
    ] as const
  )
    .filter(([limit, detail]) => options[limit] !== undefined && !judgments.data.details[detail])
    .map(([limit, , role]) => ({
      code: "limit-unchecked",
      message: `${flagOf(limit)} cannot be checked, since these judgments record no ${role}. Name the column with --${role}.`,
    }));
  return { ...judgments, warnings: [...judgments.warnings, ...unchecked] };
}

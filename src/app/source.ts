import type { z } from "zod";
import { badOption, type Warning } from "../core/errors.ts";
import { isObject, tryParseJson } from "../core/json.ts";
import { LIMITS } from "../core/limits.ts";
import { checkOptions, flagOf } from "../core/options.ts";
import type { Runs } from "../core/runs.ts";
import { quote } from "../core/words.ts";
import { measurementIn, rulesOf } from "../decide/guardrails/rule.ts";
import { metricNames } from "../decide/measurements.ts";
import { readJudgments } from "../formats/judgments.ts";
import { readOptions } from "../formats/options.ts";
import type { Carried, Judgments } from "../formats/reading.ts";
import { filesOf } from "../formats/sources.ts";
import type { TableSource } from "../formats/table.ts";
import { readWholeText } from "../formats/text.ts";
import { labelOptions } from "../gate/options.ts";
import { judgeOption, sweepOptions } from "../results/options.ts";
import type { Design } from "../spec/schema.ts";
import type { SourceOptions } from "./options.ts";

const ONLY_FOR = {
  table: [...Object.keys(readOptions), "more", "against", "people", "probability", "policy"],
  design: [...Object.keys({ ...sweepOptions, ...judgeOption, ...labelOptions }), "retryErrors"],
};

/** Checks a command's options, and says what kind of source it was given. */
export async function kindOf(
  source: TableSource | Design,
  shape: z.ZodRawShape,
  options: object,
): Promise<"table" | "design"> {
  checkOptions(shape, options);
  const isTable =
    typeof source === "string" ? !(await isDesignFile(source)) : Array.isArray(source);
  const misplaced = Object.entries(options).find(
    ([name, value]) => value !== undefined && ONLY_FOR[isTable ? "design" : "table"].includes(name),
  );
  if (!misplaced) return isTable ? "table" : "design";
  const [meant, given] = isTable
    ? ["a design", "a judgments file"]
    : ["a judgments file, such as export writes", "a design"];
  const what = misplaced[0] === "more" ? "A second file" : flagOf(misplaced[0]);
  throw badOption(`${what} is for ${meant}, and this is ${given}. Remove it.`);
}

/** The files that a source is made of, which no output may replace. */
export async function inputsOf(
  source: TableSource | Design,
  { more = [], survey }: SourceOptions = {},
): Promise<unknown[]> {
  if (typeof source !== "string" || !(await isDesignFile(source)))
    return [
      survey,
      ...(await filesOf([source, ...more].filter((table) => typeof table === "string"))),
    ];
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
  options: SourceOptions & { readonly people?: unknown },
  carried: Carried,
): Promise<Judgments> {
  // Beside people's votes, the raters are those people.
  const own = options.people === undefined ? options : { ...options, rater: undefined };
  const judgments = await readJudgments([source, ...(options.more ?? [])], own, {
    unnamedMetrics: "mention",
    ...carried,
  });
  const unchecked = aboutUncheckedRules(options, judgments.data.runs, judgments.recordsErrors);
  return { ...judgments, warnings: [...judgments.warnings, ...unchecked] };
}

export function aboutUncheckedRules(
  options: SourceOptions,
  runs: Runs,
  recordsErrors: boolean,
): Warning[] {
  return rulesOf(options).flatMap((rule) => {
    const { kind } = measurementIn(rule, metricNames(runs));
    const cannot = `The rule ${quote(rule.text)} cannot be checked, since these judgments record no`;
    if (kind === "errorRate" && !recordsErrors)
      throw badOption(`${cannot} errors. Name the column with --error.`);
    if (kind === "metric" || kind === "errorRate" || runs[kind]) return [];
    const message = `${cannot} ${rule.name}. Name the column with --${rule.name}.`;
    return [{ code: "limit-unchecked", message }];
  });
}

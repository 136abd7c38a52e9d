import { z } from "zod";
import { InputError } from "../core/errors.ts";
import { isObject, tryParseJson } from "../core/json.ts";
import { LIMITS } from "../core/limits.ts";
import { analyse } from "../decide/analyse.ts";
import type { Result } from "../decide/result.ts";
import { DEFAULT_SETTINGS } from "../decide/settings.ts";
import { type ReadOptions, ROLES } from "../formats/judgment-columns.ts";
import { readJudgments } from "../formats/judgments.ts";
import type { TableSource } from "../formats/table.ts";
import { readWholeText } from "../formats/text.ts";
import { agreement } from "../stats/agreement.ts";
import type { Design } from "../sweep/design-schema.ts";
import {
  type AnalysisOptions,
  analysisOf,
  analysisOptions,
  checkOptions,
  flag,
  flagOf,
  names,
  type SweepOptions,
  sweepOptions,
  text,
} from "./options.ts";

export interface FitOptions extends AnalysisOptions, ReadOptions, SweepOptions {
  /** Another judge's judgments of the same sets, to measure agreement with. They are not fitted. */
  readonly against?: TableSource;
  /** More judgments, to fit together with the first. */
  readonly more?: readonly TableSource[];
  /** A new file for what to test next: sets as .csv for judgments, a smaller .yaml for a design. */
  readonly next?: string;
}

const tableSource = z.union([z.string(), z.array(z.unknown())]);
const fileOptions = {
  ...Object.fromEntries(Object.keys(ROLES).map((role) => [role, text])),
  factors: names,
  drop: names,
  skipInvalid: flag,
  picks: z.enum(["name", "slot"]).optional(),
  latencyUnit: z.enum(["ms", "s"]).optional(),
  decimal: z.enum(["point", "comma"]).optional(),
  against: tableSource.optional(),
  more: z.array(tableSource).optional(),
};

/**
 * Analyses judgments, and calls nothing.
 * @param source A judgments file ("-" for standard input) or its rows; or a design, as a file or
 *   an object, whose stored sweep is to be analysed.
 * @throws InputError
 */
export async function fit(source: TableSource | Design, options: FitOptions = {}): Promise<Result> {
  checkOptions(
    { ...analysisOptions, ...fileOptions, ...sweepOptions, encoding: text, next: text },
    options,
  );
  const isTable =
    typeof source === "string" ? !(await isDesignFile(source)) : Array.isArray(source);
  const misplaced = Object.entries(options).find(
    ([name, value]) => value !== undefined && name in (isTable ? sweepOptions : fileOptions),
  );
  if (misplaced) {
    const [meant, given] = isTable
      ? ["a design", "a judgments file"]
      : ["a judgments file, such as export writes", "a design"];
    throw new InputError(
      "bad-option",
      `${flagOf(misplaced[0])} is for ${meant}, and this is ${given}. Remove it.`,
    );
  }
  return isTable
    ? fitTable(source as TableSource, options)
    : fitSweep(source as string | Design, options);
}

async function isDesignFile(path: string): Promise<boolean> {
  if (!/\.json$/i.test(path)) return /\.ya?ml$/i.test(path);
  const content = await readWholeText(path, undefined, LIMITS.designBytes).catch(() => "");
  const parsed = tryParseJson(content);
  return parsed === undefined
    ? /^\s*\{[\s\S]*"factors"\s*:/.test(content)
    : isObject(parsed) && "factors" in parsed;
}

async function fitTable(source: TableSource, options: FitOptions): Promise<Result> {
  const settings = { ...DEFAULT_SETTINGS, ...analysisOf(options) };
  const { data, warnings, recordsErrors } = await readJudgments(
    [source, ...(options.more ?? [])],
    options,
  );
  if (settings.maxErrorRate !== undefined && !recordsErrors) {
    const message =
      "--max-error-rate cannot be checked, since these judgments record no errors. Name the column with --error.";
    throw new InputError("bad-option", message);
  }
  const { against } = options;
  const second = against === undefined ? undefined : await readJudgments([against], options);
  const result = {
    ...analyse(data, settings, { cautions: warnings }),
    ...(options.next && {
      next: (await import("./next.ts")).writeNextSets(options.next, data, settings, options),
    }),
  };
  if (!second) return result;
  const shared =
    data.exampleIds && second.data.exampleIds && agreement(data, second.data, settings.confidence);
  if (!shared) {
    const message =
      "The two files share no set: none has the same example and the same configs in both. Name the example column with --example.";
    throw new InputError("no-shared-sets", message);
  }
  const [first, other] = [source, against].map((table, index) =>
    typeof table === "string" ? table : `judge ${index + 1}`,
  );
  return { ...result, agreement: [{ judges: [first, other], ...shared }] };
}

async function fitSweep(design: string | Design, options: FitOptions): Promise<Result> {
  const [{ withStoredSweep }, { analyseSweep }] = await Promise.all([
    import("./stored.ts"),
    import("../sweep/analyse-sweep.ts"),
  ]);
  const { result, resolved } = await withStoredSweep(
    design,
    options,
    ({ db, sweep, stopped, warnings }) => {
      const { result } = analyseSweep(db, sweep, stopped, options, analysisOf(options));
      const { plannedSets = 0, finishedSets = 0 } = result.sweep ?? {};
      const message = `Only ${finishedSets} of the sweep's ${plannedSets} sets are finished. Run it again to carry on.`;
      const unfinished = finishedSets < plannedSets ? [{ code: "unfinished", message }] : [];
      return {
        resolved: sweep.design,
        result: { ...result, warnings: [...warnings, ...unfinished, ...result.warnings] },
      };
    },
  );
  if (options.next === undefined) return result;
  const { writeNextDesign } = await import("./next.ts");
  return { ...result, next: await writeNextDesign(options.next, design, resolved, result) };
}

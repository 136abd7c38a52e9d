// What `fit` and `route` need for a log of live traffic.

import { badOption, InputError, type Warning } from "../core/errors.ts";
import { tryParseJson } from "../core/json.ts";
import { LIMITS } from "../core/limits.ts";
import type { Log } from "../core/log.ts";
import { analyseLog } from "../decide/live/analyse.ts";
import { analysisOf } from "../decide/options.ts";
import type { Result } from "../decide/result.ts";
import { type AnalysisSettings, DEFAULT_SETTINGS } from "../decide/settings.ts";
import type { LogOptions } from "../formats/log/columns.ts";
import { type ReadLog, readLog } from "../formats/log/read.ts";
import { openTable, type TableSource } from "../formats/table.ts";
import { readWholeText, STDIN } from "../formats/text.ts";
import { publishLive } from "../report/live/publish.ts";
import { type Policy, policySchema } from "../routing/policy.ts";
import { commandOn } from "./command.ts";
import type { FitOptions, SourceOptions } from "./options.ts";
import { aboutUncheckedRules } from "./source.ts";

/** People look at a live test every day, so its bounds allow for that unless they are told not to. */
export function liveSettings(options: SourceOptions): AnalysisSettings {
  return { ...DEFAULT_SETTINGS, boundary: "sequential", ...analysisOf(options) };
}

export async function readLive(
  source: TableSource,
  options: SourceOptions & LogOptions,
): Promise<ReadLog> {
  const read = await readLog([source, ...(options.more ?? [])], options);
  const unchecked = aboutUncheckedRules(options, read.log.data.runs, read.recordsErrors);
  return { ...read, warnings: [...read.warnings, ...unchecked] };
}

export async function readPolicy(file: string): Promise<Policy> {
  const text = await readWholeText(file, undefined, LIMITS.exportBytes);
  const { data } = policySchema.safeParse(tryParseJson(text));
  if (data) return data;
  throw badOption("This is not a policy. Give --policy a file that route wrote.", { file });
}

export async function fitLog(
  source: TableSource,
  options: FitOptions,
  { log, warnings }: { readonly log: Log; readonly warnings: readonly Warning[] },
): Promise<Result> {
  return publishLive(analyseLog(log, liveSettings(options)), warnings, {
    again: (more) => commandOn(source, options)("fit", more),
    probability: log.hasChances ? undefined : await likelyProbability(source, options),
  });
}

/** It only chooses which command to suggest. */
async function likelyProbability(
  source: TableSource,
  { encoding, sheet }: FitOptions,
): Promise<string | undefined> {
  if (source === STDIN) return undefined;
  try {
    const { columns, batches } = await openTable(source, {
      encoding,
      sheet,
      isHeader: () => false,
    });
    await batches.next();
    await batches.return(undefined);
    return columns.find((name) => /^p$|^prob$|probability|propensity/i.test(name));
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

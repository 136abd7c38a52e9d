import { z } from "zod";
import { InputError } from "../core/errors.ts";
import { defined } from "../core/json.ts";
import { check, section } from "../core/schema.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import { analysisShape, decisionShape, onErrorSchema } from "../formats/analysis-schema.ts";

/** Settings of the fit and the decision. They override the design's. */
export type AnalysisOptions = Partial<AnalysisSettings>;

/** Which stored sweep to use. */
export interface SweepOptions {
  /** Default: "default" for `run` and `plan`, and the label that ran last for the others. */
  readonly label?: string;
  /** Default: .bestworst/store.db beside the design. */
  readonly store?: string;
  /** Only the examples with this `split`. */
  readonly split?: string;
}

export const text = z.string().min(1).optional();
export const names = z.array(z.string().min(1)).optional();
export const flag = z.boolean().optional();

export const analysisOptions = {
  ...analysisShape,
  ...decisionShape,
  onError: onErrorSchema.optional(),
  boundary: z.enum(["fixed", "sequential"]).optional(),
  retired: names,
};

/** Of any command that makes paid calls. */
export const controlOptions = {
  maxCost: z.number().min(0).optional(),
  concurrency: z.int().min(1).max(1024).optional(),
  onProgress: z.function().optional(),
  signal: z.instanceof(AbortSignal).optional(),
  abandonSignal: z.instanceof(AbortSignal).optional(),
};

export const sweepOptions = { label: text, store: text, split: text };

/** An option's name on the command line. */
export function flagOf(option: string): string {
  return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function checkOptions(shape: z.ZodRawShape, options: object): void {
  const checked = check(section(shape), options, ([option]) => flagOf(String(option)));
  if ("fault" in checked) throw new InputError("bad-option", checked.fault.message);
}

/** The analysis settings that these options set. */
export function analysisOf(options: AnalysisOptions): AnalysisOptions {
  return defined(
    Object.fromEntries(Object.entries(options).filter(([name]) => name in analysisOptions)),
  );
}

import { z } from "zod";
import { oneOf, section } from "../core/schema.ts";
import { graderShape } from "../providers/grading.ts";
import { moduleSchema } from "../providers/module.ts";
import { PROVIDER_NAMES, providerKeys } from "../providers/registry.ts";
import type { JudgeFunction } from "./judge.ts";

const modelJudgeShape = {
  ...graderShape,
  rubric: z.string().min(1).optional(),
  ties: z.boolean().optional(),
};
const batchJudgeSchema = section({
  ...modelJudgeShape,
  /** Send the calls as Message Batches, at half price. */
  batch: z.boolean().optional(),
  pollMs: z.number().gt(0).max(3_600_000).optional(),
});
export type ModelJudgeSettings = z.infer<typeof batchJudgeSchema>;

const pickerShape = {
  module: moduleSchema<JudgeFunction>().optional(),
  ...providerKeys(
    ({ hasBatches }): z.ZodType<ModelJudgeSettings, ModelJudgeSettings> =>
      hasBatches ? batchJudgeSchema : section(modelJudgeShape),
  ),
  name: z.string().min(1).optional(),
  watch: z.array(z.string()).optional(),
  version: z.union([z.string(), z.number()]).optional(),
};
const pickerSchema = section(pickerShape).check(oneOf(["module", ...PROVIDER_NAMES]));
/** The settings of one judge that picks a best and a worst. */
export type PickerSettings = z.infer<typeof pickerSchema>;

export const judgeSchema = section({
  ...pickerShape,
  metric: z.string().min(1).optional(),
  /** People judge, in the viewer. */
  human: z.literal(true).optional(),
  panel: z.array(pickerSchema).min(1).optional(),
  /** 2 asks each judge again, with the candidates in reverse order. */
  passes: z.int().min(1).max(2).optional(),
  /** Show the steps that led to each output. */
  trace: z.boolean().optional(),
  /** Factors whose level names are blanked out of what the judge sees. */
  mask: z.array(z.string()).optional(),
  timeoutMs: z.number().gt(0).max(86_400_000).optional(),
  maxCallCost: z.number().min(0).optional(),
}).check(oneOf(["module", "metric", ...PROVIDER_NAMES, "panel", "human"]));
export type JudgeSettings = z.infer<typeof judgeSchema>;

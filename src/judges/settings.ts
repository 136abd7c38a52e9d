import { z } from "zod";
import { oneOf, section } from "../core/schema.ts";
import { commandSchema, persistentSchema } from "../providers/external/command.ts";
import { httpSchema } from "../providers/external/http.ts";
import { moduleSchema } from "../providers/external/module.ts";
import { graderShape } from "../providers/grading/grading.ts";
import { MODEL_KEYS, modelSchema } from "../providers/model.ts";
import type { JudgeFunction } from "./judge.ts";

const modelJudgeShape = {
  ...graderShape,
  rubric: z.string().min(1).optional(),
  ties: z.boolean().optional(),
};
const batchJudgeShape = {
  ...modelJudgeShape,
  /** Send the calls as Message Batches, at half price. */
  batch: z.boolean().optional(),
  pollMs: z.number().gt(0).max(3_600_000).optional(),
};
const llmJudgeSchema = section({ ...batchJudgeShape, model: modelSchema });
export type ModelJudgeSettings = z.infer<typeof llmJudgeSchema>;

const PICKERS = ["module", "command", "http", ...MODEL_KEYS] as const;
const pickerShape = {
  module: moduleSchema<JudgeFunction>().optional(),
  command: commandSchema.optional(),
  persistent: persistentSchema,
  http: httpSchema.optional(),
  llm: llmJudgeSchema.optional(),
  anthropic: section(batchJudgeShape).optional(),
  openai: section(modelJudgeShape).optional(),
  name: z.string().min(1).optional(),
  watch: z.array(z.string()).optional(),
  version: z.union([z.string(), z.number()]).optional(),
};
const pickerSchema = section(pickerShape).check(oneOf(PICKERS));
/** The settings of one judge that picks a best and a worst. */
export type PickerSettings = z.infer<typeof pickerSchema>;

export const judgeSchema = section({
  ...pickerShape,
  metric: z.string().min(1).optional(),
  /** People judge, in the viewer. */
  human: z.literal(true).optional(),
  panel: z.array(pickerSchema).min(1).optional(),
  /** `ranking` asks for the order of all the outputs, which says more for each call. */
  ask: z.enum(["best-worst", "ranking"]).optional(),
  /** 2 asks each judge again, with the candidates in reverse order. */
  passes: z.int().min(1).max(2).optional(),
  /** Show the steps that led to each output. */
  trace: z.boolean().optional(),
  /** Factors whose level names are blanked out of what the judge sees. */
  mask: z.array(z.string()).optional(),
  timeoutMs: z.number().gt(0).max(86_400_000).optional(),
  maxCallCost: z.number().min(0).optional(),
}).check(oneOf([...PICKERS, "metric", "panel", "human"]));
export type JudgeSettings = z.infer<typeof judgeSchema>;

import { z } from "zod";
import { PREFERENCES } from "../decide/settings.ts";
import { BIASES, PICK_MODELS } from "../stats/settings.ts";

// These settings are written the same way in a design file and as options.

export const analysisShape = {
  model: z.enum(PICK_MODELS).optional(),
  interactions: z.int().min(0).optional(),
  prior: z
    .union(
      [z.number().min(0.01).max(1000), z.literal("none")],
      "must be a standard deviation, such as 2, or none.",
    )
    .optional(),
  errors: z.enum(["cluster", "model"]).optional(),
  adjust: z.array(z.enum(BIASES)).optional(),
};

export const decisionShape = {
  confidence: z.number().gt(0.5).max(0.9999).optional(),
  margin: z
    .union([z.number().min(0).lt(1), z.literal("auto")], "must be a share, such as 0.1, or auto.")
    .optional(),
  prefer: z.enum(PREFERENCES).optional(),
  maxCostPerRun: z.number().min(0).optional(),
  maxLatencyMs: z.number().min(0).optional(),
  maxErrorRate: z.number().min(0).max(1).optional(),
};

export const onErrorSchema = z.enum(["worst", "exclude"]);

import { z } from "zod";
import { section } from "../core/schema.ts";

const shape = {
  requestsPerMinute: z.number().positive().optional(),
  /** Input and output together. */
  tokensPerMinute: z.number().positive().optional(),
};
const statedSchema = section(shape);
export type StatedLimit = z.infer<typeof statedSchema>;

/** The limit of each model, and of the runner. `models` gives others, by the name of a model, judge or metric. */
export const rateLimitSchema = section({
  ...shape,
  models: z.record(z.string(), statedSchema).optional(),
});
export type RateLimits = z.infer<typeof rateLimitSchema>;

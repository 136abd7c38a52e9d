// The format of a routing policy. The router loads this file, so it imports nothing but zod.
import { z } from "zod";

export const POLICY_VERSION = 1;

const routeSchema = z.object({
  config: z.string().describe("The id of the config to use."),
  fallbacks: z.array(z.string()).describe("The ids to use if it is down, in order."),
  estimates: z
    .array(
      z.object({
        id: z.string(),
        utility: z
          .number()
          .nullable()
          .describe("In log-odds. Null if the config was not observed here."),
        se: z.number().nullable(),
        score: z
          .number()
          .nullable()
          .optional()
          .describe("Its mean score here, if the policy was learnt by score."),
        pBest: z
          .number()
          .min(0)
          .max(1)
          .describe("The chance that it is the best of those that may serve."),
        meanCost: z.number().nullable().describe("In dollars."),
      }),
    )
    .describe("Best first."),
});

export const policySchema = z
  .object({
    format: z.literal("bestworst-policy"),
    version: z.literal(POLICY_VERSION),
    summary: z.string(),
    segment: z.array(z.string()).describe("The fields of a request that choose its route."),
    configs: z.array(
      z.object({
        id: z.string(),
        levels: z.record(z.string(), z.string()).describe("Factor to level name."),
        values: z.record(z.string(), z.unknown()).describe("Factor to that level's value."),
      }),
    ),
    default: routeSchema.describe("For a request that no route matches."),
    routes: z
      .array(
        routeSchema.extend({
          when: z
            .array(z.string())
            .describe(
              'The values of the segment fields, as trimmed text in Unicode form NFC, with true and false in lower case. A missing field is "".',
            ),
          share: z.number().describe("Of the examples that the policy was learnt from."),
        }),
      )
      .describe("If routing was not shown to help, only segments whose fallbacks differ."),
  })
  .meta({ title: "A bestworst routing policy" });

export type Policy = z.infer<typeof policySchema>;
export type Route = Policy["default"];

import type { z } from "zod";
import type { Fields } from "../core/json.ts";
import { asText } from "../core/json.ts";
import { oneOf, section } from "../core/schema.ts";
import type { Call, Plugin } from "./call.ts";
import { Endpoint } from "./endpoint.ts";
import {
  type GradingTask,
  graderKeys,
  gradingRequest,
  objectSchema,
  readStructured,
  type Unusable,
} from "./grading.ts";
import type { Prices } from "./prices.ts";
import { PROVIDER_NAMES, providerIn } from "./registry.ts";

export const helperSchema = section(graderKeys).check(oneOf(PROVIDER_NAMES));
export type HelperSettings = z.infer<typeof helperSchema>;

/** Something to ask a model, with its material in blocks, as a judge's is. */
export interface HelperTask extends GradingTask {
  readonly instructions: string;
  /** The JSON Schema of each field of the reply. */
  readonly reply: Fields;
}

/** A model for the chores around a sweep: writing examples, and naming patterns of failure. */
export interface Helper extends Plugin {
  readonly model: string;
  readonly prepare: (task: HelperTask) => Call<{ readonly fields: Fields } | Unusable>;
}

export function createHelper(settings: HelperSettings, prices: Prices): Helper {
  const [provider, own] = providerIn(settings);
  const endpoint = new Endpoint(provider, own, prices);
  return {
    model: own.model,
    fingerprint: endpoint.fingerprint(["maxTokens"]),
    unpriced: endpoint.unpriced([own.model]),
    open: () => endpoint.open(),
    prepare: (task) => {
      const request = gradingRequest(own, task.instructions, task.reply, task);
      return {
        estimate: endpoint.estimate(request),
        invoke: async (context) => {
          const reply = readStructured(await endpoint.send(request, context));
          const lacking =
            "fields" in reply && Object.keys(task.reply).find((name) => !reply.fields[name]);
          return lacking
            ? { failure: "invalid", detail: `The reply has no ${lacking}: ${asText(reply.fields)}` }
            : reply;
        },
      };
    },
  };
}

export function listSchema(properties: Fields): Fields {
  return { type: "array", items: objectSchema(properties) };
}

// How a design names a model and its server.

import { z } from "zod";
import { defined, type Fields } from "../core/json.ts";
import { section } from "../core/schema.ts";
import { listOf, quote } from "../core/words.ts";
import type { Provider } from "./registry.ts";
import { PROVIDER_NAMES } from "./registry.ts";

/** The settings of every direct call to a model. */
export const endpointShape = {
  baseUrl: z
    .url({ protocol: /^https?$/, error: "must be a URL, such as http://127.0.0.1:8080/v1." })
    .optional(),
  /** The environment variable that holds the key. */
  apiKeyEnv: z
    .string()
    .regex(/^[A-Z_][A-Z\d_]*$/i, "must be the name of an environment variable, not the key.")
    .optional(),
  params: z.record(z.string(), z.unknown()).optional(),
};

export interface Model {
  readonly provider: Provider;
  readonly model: string;
  readonly baseUrl?: string;
  readonly apiKeyEnv?: string;
  readonly params?: Fields;
  /** Named by its provider's own key, and not by `llm`. At another address it then needs no API key. */
  readonly isShorthand?: boolean;
}

const isProvider = (name: string): name is Provider => PROVIDER_NAMES.includes(name as Provider);
const KNOWN = `The providers are ${listOf(PROVIDER_NAMES, 20)}.`;

function split(name: string): { provider: string; model: string } {
  const colon = name.indexOf(":");
  return { provider: name.slice(0, Math.max(colon, 0)), model: name.slice(colon + 1).trim() };
}

export const modelNameSchema = z.string().check(({ value, issues }) => {
  const { provider, model } = split(value);
  if (isProvider(provider) && model) return;
  const cause =
    provider && model
      ? `names the unknown provider ${quote(provider)}`
      : `must be "provider:name", such as "openai:gpt-5.2", and is ${quote(value)}`;
  issues.push({ code: "custom", input: value, message: `${cause}. ${KNOWN}` });
});

export const modelSchema = z.union(
  [
    modelNameSchema,
    section({ provider: z.enum(PROVIDER_NAMES), model: z.string().min(1), ...endpointShape }),
  ],
  `must be "provider:name", or a map with provider and model. ${KNOWN}`,
);
type Named = z.infer<typeof modelSchema>;

/** The keys under which a section of the design may hold a model's settings. */
export const MODEL_KEYS = ["llm", "anthropic", "openai"] as const;
export type ModelKey = (typeof MODEL_KEYS)[number];

/** The one of those that a section sets, with its settings. The section's schema has checked that there is one. */
export function modelKeyIn<Section extends Partial<Record<ModelKey, object>>>(
  keys: Section,
): [ModelKey, NonNullable<Section[ModelKey]>] {
  const key = MODEL_KEYS.find((name) => keys[name] !== undefined);
  if (!key) throw new Error("The settings name no model.");
  return [key, keys[key] as NonNullable<Section[ModelKey]>];
}

/** The settings with their model spelled out. What the model itself sets wins over what stands beside it. */
export function resolveModel<Settings extends Omit<Model, "provider" | "model"> & { model: Named }>(
  key: ModelKey,
  { model: named, ...beside }: Settings,
): Omit<Settings, "model"> & Model {
  if (key !== "llm") return { ...beside, provider: key, model: String(named), isShorthand: true };
  const own = (typeof named === "string" ? split(named) : named) as Model;
  const params = (beside.params ?? own.params) && { ...beside.params, ...own.params };
  return { ...beside, ...defined({ ...own, params }), provider: own.provider, model: own.model };
}

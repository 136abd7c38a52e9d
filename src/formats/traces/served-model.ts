import { listPrice } from "../../providers/pricing/prices.ts";
import { PROVIDERS, type Provider } from "../../providers/registry.ts";
import type { ModelCall } from "./trace.ts";

/** Our name for a provider, by the tracing tools' names for it. */
const BY_NAME: readonly (readonly [RegExp, Provider])[] = [
  [/^azure/i, "azure"],
  [/^openrouter/i, "openrouter"],
  [/^ollama/i, "ollama"],
  [/^openai/i, "openai"],
  [/^anthropic(?!.*(vertex|bedrock))/i, "anthropic"],
];
/** Where that does not tell, by the model's name. */
const BY_MODEL: readonly (readonly [RegExp, Provider])[] = [
  [/^(gpt-|o\d)/, "openai"],
  [/(^|\.)anthropic\.claude/, "bedrock"],
  [/^claude.*@/, "vertex"],
  [/^claude/, "anthropic"],
  [/^gemini/, "google"],
];

/** The model of a call as a design would name it. Any other provider is taken to speak OpenAI's API. */
export function modelOf({
  model: named,
  provider: said = "",
}: ModelCall): { provider: Provider; model: string } | undefined {
  const model = named?.replace(/^models\//, "");
  if (!model) return undefined;
  const [, provider = "openai-compatible"] =
    BY_NAME.find(([name]) => name.test(said)) ?? BY_MODEL.find(([name]) => name.test(model)) ?? [];
  return { provider, model };
}

/** Undefined for a model that the price list lacks. */
export function listedPrice(
  provider: Provider,
  model: string,
): ReturnType<typeof listPrice> | undefined {
  return listPrice(model, PROVIDERS[provider].priceList);
}

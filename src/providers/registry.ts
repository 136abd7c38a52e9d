import type { z } from "zod";
import type { ChatClient, Connection } from "./chat.ts";

interface Entry {
  /** Loads its SDK, which is left until a call needs it. */
  readonly connect: (connection: Connection) => Promise<ChatClient>;
  /** Whether its client has `batches`. */
  readonly hasBatches: boolean;
}

/**
 * Every provider, under the name that designs use for it. Its key is read from NAME_API_KEY, and its
 * address from NAME_BASE_URL. The name is part of fingerprints, so it never changes.
 */
export const PROVIDERS = {
  anthropic: {
    connect: async (connection) => (await import("./anthropic.ts")).anthropicClient(connection),
    hasBatches: true,
  },
  openai: {
    connect: async (connection) => (await import("./openai.ts")).openaiClient(connection),
    hasBatches: false,
  },
} as const satisfies Record<string, Entry>;

export type Provider = keyof typeof PROVIDERS;
export const PROVIDER_NAMES = Object.keys(PROVIDERS) as Provider[];

/** For a section of the design: a key for each provider, which holds these settings. */
export function providerKeys<Schema extends z.ZodType>(
  schemaOf: (provider: Entry) => Schema,
): Record<Provider, z.ZodOptional<Schema>> {
  const keys = PROVIDER_NAMES.map((name) => [name, schemaOf(PROVIDERS[name]).optional()]);
  return Object.fromEntries(keys);
}

/** The provider that a section names, with its settings. The section's schema has checked that there is one. */
export function providerIn<Settings>(
  keys: Readonly<Partial<Record<Provider, Settings>>>,
): [Provider, Settings] {
  for (const name of PROVIDER_NAMES) if (keys[name] !== undefined) return [name, keys[name]];
  throw new Error("The settings name no provider.");
}

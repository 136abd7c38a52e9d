import { statSync } from "node:fs";
import { z } from "zod";
import { InputError, messageOf } from "../core/errors.ts";
import { asText, isObject, omit } from "../core/json.ts";
import type { Part } from "../core/message.ts";
import { quote } from "../core/words.ts";
import type { Call, CallContext } from "./call.ts";
import type { ChatClient, ChatReply, ChatRequest } from "./chat.ts";
import { ConfigurationError, faultOf, TransientError } from "./faults.ts";
import { fingerprint } from "./fingerprint.ts";
import { costOf, type Prices, priceOf } from "./prices.ts";
import type { Provider } from "./registry.ts";
import { PROVIDERS } from "./registry.ts";
import { readSecret, requireSecret } from "./secrets.ts";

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

export const DEFAULT_MAX_TOKENS = 4096;
/** What a plan expects a reply to take, until there are real ones to go by. */
const TYPICAL_REPLY_TOKENS = 500;
/** A 400 that is about this one request, and not about how all of them are set up. */
const ABOUT_THE_CONTENT =
  /(prompt|input|image) (is )?too (long|large)|image.{0,20} exceed|context.(length|size|window)|content.(filter|policy|management)|could not process|flagged/i;

/** A provider's server, with prices. */
export class Endpoint {
  private readonly provider: Provider;
  private readonly settings: { readonly baseUrl?: string; readonly apiKeyEnv?: string };
  private readonly prices: Prices;
  private client: Promise<ChatClient> | undefined;

  constructor(provider: Provider, settings: Endpoint["settings"], prices: Prices) {
    this.provider = provider;
    this.settings = settings;
    this.prices = prices;
  }

  /** The design's, else the environment's. Another server is another model, so fingerprints cover it. */
  get baseUrl(): string | undefined {
    return (
      this.settings.baseUrl ?? (process.env[`${this.provider.toUpperCase()}_BASE_URL`] || undefined)
    );
  }

  /** Covers the server, and those of the settings that can change what it says. */
  fingerprint(ignored: readonly string[] = [], ...more: readonly unknown[]): string {
    const settings = omit({ ...this.settings }, ["apiKeyEnv", "baseUrl", ...ignored]);
    return fingerprint(this.provider, this.baseUrl, settings, ...more);
  }

  private get keyName(): string {
    return this.settings.apiKeyEnv ?? `${this.provider.toUpperCase()}_API_KEY`;
  }

  /** Loads the SDK and finds the key. A server at another address may need none. */
  open(): Promise<ChatClient> {
    const { baseUrl, keyName: name } = this;
    this.client ??= (async () => {
      const apiKey =
        baseUrl && !this.settings.apiKeyEnv ? (readSecret(name) ?? "none") : requireSecret(name);
      if (/[^ -~]/.test(apiKey))
        throw new InputError(
          "bad-key",
          `${name} holds a line break or text that is not ASCII. Copy the key again.`,
        );
      return PROVIDERS[this.provider].connect({ apiKey, baseUrl });
    })();
    return this.client;
  }

  unpriced(models: readonly string[]): string[] {
    return [...new Set(models)].filter((model) => !priceOf(model, this.prices));
  }

  costOf(model: string, { usage }: ChatReply): number | null {
    const price = priceOf(model, this.prices);
    return price && usage ? costOf(usage, price) : null;
  }

  /** The most allows for a token every two bytes of prompt, all written to the cache, and a full reply. */
  estimate(request: ChatRequest): Call<unknown>["estimate"] {
    const price = priceOf(request.model, this.prices);
    if (!price) return undefined;
    const parts = request.messages.flatMap((message): readonly Part[] =>
      message.original ? [{ type: "text", text: asText(message.original) }] : message.parts,
    );
    const text = [
      request.system,
      asText(request.tools),
      asText(request.schema),
      ...parts.map((part) => ("text" in part ? part.text : "")),
    ];
    const bytes = Buffer.byteLength(text.join(""));
    // An image is scaled down to a few thousand tokens at most; a PDF is guessed at a page to 20 kB.
    const pages = parts.reduce((sum, part) => {
      if (part.type !== "file") return sum;
      return (
        sum +
        (part.file.mediaType === "application/pdf"
          ? Math.ceil(statSync(part.file.path).size / 20_000)
          : 1)
      );
    }, 0);
    return {
      most: costOf(
        {
          inputTokens: 0,
          cacheWriteTokens: 1000 + bytes / 2 + 5000 * pages,
          outputTokens: request.maxTokens,
        },
        { ...price, cacheWrite: Math.max(price.cacheWrite ?? 0, 1.25 * price.input) },
      ),
      typical: costOf(
        {
          inputTokens: bytes / 4 + 1500 * pages,
          outputTokens: Math.min(request.maxTokens, TYPICAL_REPLY_TOKENS),
        },
        price,
      ),
    };
  }

  /** Sends a request and charges for the reply. */
  async send(request: ChatRequest, { signal, charge }: CallContext): Promise<ChatReply> {
    const client = await this.open();
    const reply = await client.send(request, signal).catch((error: unknown) => {
      throw this.explain(error, request.model);
    });
    const cost = this.costOf(request.model, reply);
    if (cost !== null) charge(cost);
    return reply;
  }

  /** A provider's error as the sweep should see it. Only one about the content is the call's own. */
  explain(error: unknown, model: string): unknown {
    const fault = faultOf(error);
    if (fault instanceof InputError && fault.code === "bad-key")
      return new InputError(fault.code, `${fault.message} It is read from ${this.keyName}.`);
    if (fault) return fault;
    const status = isObject(error) ? error.status : undefined;
    const message = messageOf(error);
    if (typeof status !== "number")
      return new TransientError(
        `The reply could not be read (${message}). If that lasts, check baseUrl.`,
        true,
      );
    if (status === 413 || ABOUT_THE_CONTENT.test(message)) return error;
    const remedy =
      status === 404
        ? "Check the model's name and baseUrl."
        : status === 403
          ? "Check what the key may use."
          : "Check the settings and params in the design.";
    return new (status === 400 || status === 422 ? ConfigurationError : InputError)(
      status === 404 ? "unknown-model" : "request-refused",
      `The ${this.provider} server refused a request for ${quote(model)}: ${message}\n${remedy}`,
    );
  }
}

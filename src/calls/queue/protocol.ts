// What a coordinator and its workers agree on: names in Redis, and the messages under them.
import { z } from "zod";
import { InputError, messageOf } from "../../core/errors.ts";
import {
  ConfigurationError,
  faultOf,
  SpendLimitError,
  TransientError,
} from "../../providers/faults.ts";
import { fingerprint } from "../../providers/fingerprint.ts";
import type { LoadedDesign } from "../../spec/load.ts";
import { toStored } from "../../spec/stored.ts";
import { Timeout } from "../executor.ts";

/** Goes into the fingerprint, so that releases whose messages differ never share a queue. */
const PROTOCOL = 2;

/** Covers everything that a worker takes from its own checkout. */
export function checkoutFingerprint(loaded: LoadedDesign): string {
  const design = toStored(loaded);
  return fingerprint(
    PROTOCOL,
    design.name,
    design.runner,
    design.configs.map((config) => config.fingerprint).sort(),
    design.examples.map((row) => row.inputFingerprint + row.expectedFingerprint).sort(),
    design.judges,
    design.metrics,
    loaded.settings.prices,
  );
}

/** What no coordinator collects is gone after this long. */
export const KEPT_SECONDS = 30 * 86_400;

export const KEYS = {
  /** The set of fingerprints under which a sweep has queued jobs. */
  checkouts: (token: string): string => `bestworst:checkouts:${token}`,
  queue: (checkout: string): string => `bestworst-${checkout}`,
  /** A hash of one sweep's reports, by attempt; and the channel that announces each. */
  reports: (token: string): string => `bestworst:reports:${token}`,
  /** A worker is present for as long as it subscribes to this, followed by `:checkout:slots:id`. */
  workers: (name: string): string => `bestworst:workers:${fingerprint(name)}`,
};

/** It names what to call, and holds no code, path or key. */
export const orderSchema = z.object({
  checkout: z.string(),
  token: z.string().regex(/^[\da-f]+$/),
  attempt: z.int(),
  key: z.string(),
  kind: z.enum(["run", "judge", "metric", "helper"]),
  name: z.string(),
  example: z.string(),
  expected: z.unknown().optional(),
  timeoutMs: z.number(),
  /** The parts of the task that come from the store. */
  given: z.record(z.string(), z.unknown()),
});
export type Order = z.infer<typeof orderSchema>;

interface SentError {
  readonly type: "own" | "timeout" | "passing" | "spend-limit" | "suspect" | "input";
  readonly message: string;
  readonly code?: string;
  readonly maybeBilled?: boolean;
  readonly retryAfterMs?: number;
}

export interface Report {
  /** The order's. A store restored from a copy can give an attempt's number to other work. */
  readonly key: string;
  /** Its host and process. */
  readonly worker: string;
  readonly value?: unknown;
  readonly error?: SentError;
  readonly cost: number | null;
  readonly elapsedMs: number;
}

export function sendable(thrown: unknown): SentError {
  const fault = faultOf(thrown);
  const message = messageOf(fault ?? thrown);
  if (fault instanceof TransientError)
    return {
      type: "passing",
      message,
      maybeBilled: fault.maybeBilled,
      retryAfterMs: fault.retryAfterMs,
    };
  if (fault instanceof InputError)
    return {
      type: fault instanceof ConfigurationError ? "suspect" : "input",
      message,
      code: fault.code,
    };
  return { type: fault ? "spend-limit" : thrown instanceof Timeout ? "timeout" : "own", message };
}

export function received({
  type,
  message,
  code = "",
  maybeBilled = true,
  retryAfterMs,
}: SentError): Error {
  const makers = {
    own: () => new Error(message),
    timeout: () => new Timeout(message),
    passing: () => new TransientError(message, maybeBilled, retryAfterMs),
    "spend-limit": () => new SpendLimitError(message),
    suspect: () => new ConfigurationError(code, message),
    input: () => new InputError(code, message),
  };
  return makers[type]();
}

// What a call threw, as it is passed from one process to another.

import { InputError, messageOf } from "../core/errors.ts";
import {
  ConfigurationError,
  faultOf,
  RateLimitError,
  SpendLimitError,
  Timeout,
  TransientError,
} from "./faults.ts";

export interface SentError {
  readonly type: "own" | "timeout" | "passing" | "rate-limit" | "spend-limit" | "suspect" | "input";
  readonly message: string;
  readonly code?: string;
  readonly maybeBilled?: boolean;
  readonly retryAfterMs?: number;
}

export function sendable(thrown: unknown): SentError {
  const fault = faultOf(thrown);
  const message = messageOf(fault ?? thrown);
  if (fault instanceof TransientError)
    return {
      type: fault instanceof RateLimitError ? "rate-limit" : "passing",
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
    "rate-limit": () => new RateLimitError(message, retryAfterMs),
    "spend-limit": () => new SpendLimitError(message),
    suspect: () => new ConfigurationError(code, message),
    input: () => new InputError(code, message),
  };
  return makers[type]();
}

import { InputError, messageOf } from "../core/errors.ts";
import { isObject } from "../core/json.ts";
import type { Cause } from "../core/runs.ts";

/** A rate limit, an overload or a network fault. It is retried, and counts against no config. */
export class TransientError extends Error {
  constructor(
    message: string,
    /** Whether the other side may have done the work. */
    readonly maybeBilled: boolean,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

/** A refusal for going too fast. All calls to the same model slow down for it. */
export class RateLimitError extends TransientError {
  constructor(message: string, retryAfterMs?: number) {
    super(message, false, retryAfterMs);
  }
}

/** For a user's code that asks to be tried again. Only its message can show that it met a rate limit. */
export function retryable(message: string): TransientError {
  return /rate[ _-]?limit|too many requests|\b429\b/i.test(message)
    ? new RateLimitError(message)
    : new TransientError(message, false);
}

/** A call failed for good, and whoever threw this knows whose fault that was. */
export class KnownFailure extends Error {
  constructor(
    readonly blame: Cause,
    message: string,
  ) {
    super(message);
  }
}

export class Timeout extends KnownFailure {
  constructor(message: string) {
    super("agent", message);
  }
}

/** The provider will serve nothing more until someone pays. The sweep stops at once. */
export class SpendLimitError extends Error {}

/**
 * A call went wrong in a way that usually means a bad set-up, and stops the sweep. If its config or
 * judge has had answers before, the set-up is sound, and it is only this call that fails.
 */
export class ConfigurationError extends InputError {}

/** The cause to record for a run that threw this. */
export function causeOfThrown(thrown: unknown): Cause {
  if (thrown instanceof KnownFailure) return thrown.blame;
  if (!(thrown instanceof ConfigurationError)) return "unknown";
  if (thrown.code === "bad-reply") return "agent";
  // A provider may refuse a request for what the agent put in it, or for the state of the account.
  return thrown.code === "request-refused" ? "unknown" : "outage";
}

/** A refusal that is about this one request, and not about how all of them are set up. */
export const ABOUT_THE_CONTENT =
  /(prompt|input|image) (is )?too (long|large)|image.{0,20} exceed|input token count.{0,30} exceeds|context.(length|size|window)|content.(filter|policy|management)|(could not|unable to) process|flagged|media_(processing|download)_failed|invalid_image/i;

const NEVER_SENT =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
const CUT =
  /^(ECONNRESET|ETIMEDOUT|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT|RES_CONTENT_LENGTH_MISMATCH))$/;
const SPEND_LIMIT =
  /spend(ing)?.?(limit|cap)|insufficient.(quota|balance|credits)|credit balance|credits are depleted|usage limits|key limit exceeded/i;
/** As words in a message, these could be about an agent's own limits. */
const SPEND_LIMIT_CODE = /budget_exceeded|billing_hard_limit/;

/**
 * What an error from an SDK, from `fetch` or from a user's own code means for the sweep: a
 * `TransientError`, a `SpendLimitError`, an `InputError`, or null if it is the call's own failure.
 */
export function faultOf(error: unknown): TransientError | SpendLimitError | InputError | null {
  if (
    error instanceof TransientError ||
    error instanceof SpendLimitError ||
    error instanceof InputError
  )
    return error;
  const message = messageOf(error);
  let unreached = false;
  for (let cause = error, depth = 0; isObject(cause) && depth < 6; cause = cause.cause, depth++) {
    const status = cause.status ?? cause.statusCode;
    if (typeof status === "number") {
      const codes = `${cause.name} ${cause.code} ${cause.errorCode} ${cause.type}`;
      return faultOfStatus(status, codes, message, cause.headers);
    }
    if (cause.retryable === true) return retryable(message);
    const code = String(cause.code);
    if (NEVER_SENT.test(code) || CUT.test(code))
      return new TransientError(`${message} (${code})`, CUT.test(code));
    unreached ||=
      /\bAPIConnection/.test(`${cause.constructor?.name} ${cause.name}`) ||
      cause.message === "fetch failed";
  }
  return unreached ? new TransientError(message, true) : null;
}

export function faultOfStatus(
  status: number,
  codes: string,
  message: string,
  headers: unknown,
): TransientError | SpendLimitError | InputError | null {
  if (
    status === 402 ||
    SPEND_LIMIT_CODE.test(codes) ||
    ([400, 403, 429].includes(status) && SPEND_LIMIT.test(`${codes} ${message}`))
  ) {
    return new SpendLimitError(message);
  }
  if (status === 401) {
    return new InputError(
      "bad-key",
      `The key was refused: ${message}\nSet a valid one in the environment or in .env.`,
    );
  }
  if (isOverRate(status, codes))
    return new ConfigurationError(
      "over-rate-limit",
      `One request is larger than the account's rate limit allows: ${message}\nLower maxTokens, which counts towards it, or have the limit raised.`,
    );
  if (![408, 409, 429].includes(status) && status < 500) return null;
  const wait =
    isObject(headers) && typeof headers.get === "function"
      ? retryAfterMs(headers as unknown as Headers)
      : undefined;
  return status === 429
    ? new RateLimitError(message, wait)
    : new TransientError(message, status === 504, wait);
}

/** Groq's answer to a request that is more than a whole minute's allowance, so that no wait would help. */
function isOverRate(status: number, codes: string): boolean {
  return status === 413 && codes.includes("rate_limit");
}

function retryAfterMs(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? "";
  return [
    Number.parseFloat(headers.get("retry-after-ms") ?? ""),
    after === "" ? Number.NaN : Number(after) * 1000,
    Date.parse(after) - Date.now(),
  ].find((ms) => ms >= 0);
}

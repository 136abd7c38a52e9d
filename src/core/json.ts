import { LIMITS } from "./limits.ts";
import { byCodeUnit } from "./words.ts";

export type Fields = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** An object's fields. Any other value has none. */
export function asFields(value: unknown): Fields {
  return isObject(value) ? value : {};
}

/** JSON with keys in order, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, inner: unknown) =>
    isObject(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => byCodeUnit(a, b)))
      : inner,
  );
}

/** Text as it is, and anything else as JSON. */
export function asText(value: unknown, indent?: number): string {
  return typeof value === "string" ? value : (JSON.stringify(value, null, indent) ?? "");
}

const JSON_START = /^\s*(?:[-\d"[{]|true|false|null)/;

/** Undefined when the text is not JSON. */
export function tryParseJson(text: string): unknown {
  // Most outputs are plain text, and an exception for each would slow every analysis.
  if (!JSON_START.test(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function omit(fields: Fields, keys: readonly string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key)));
}

/** The same object without its undefined values, so that spreading it overrides only what it sets. */
export function defined<T extends object>(
  object: T,
): { [K in keyof T]?: Exclude<T[K], undefined> } {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as {
    [K in keyof T]?: Exclude<T[K], undefined>;
  };
}

/** Whether a value holds a whole number with more digits than a double keeps. */
export function hasLostDigits(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).some(hasLostDigits);
  // A number such as 6.02e23 is as it was written.
  return (
    typeof value === "number" &&
    Math.abs(value) > Number.MAX_SAFE_INTEGER &&
    Number(value.toPrecision(12)) !== value
  );
}

export const LOST_DIGITS =
  "holds a whole number of 16 digits or more, which cannot be passed on exactly. Put it in quotes.";

/** Whether lists and objects are nested past the limit, as they are in one that holds itself. */
export function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (depth === LIMITS.depth) return true;
  for (const key in value) if (isTooDeep((value as Fields)[key], depth + 1)) return true;
  return false;
}

export const TOO_DEEP = `has lists or objects more than ${LIMITS.depth} deep inside each other, which is over the limit. Flatten it, or give it as text.`;

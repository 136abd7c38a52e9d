import { asText, canonicalJson, isObject, tryParseJson } from "../core/json.ts";
import { toolsCalledIn } from "../core/message.ts";

/** A fence on lines of its own, so that backticks inside a string do not end it. */
const BLOCK = /^[ \t]*```([^\n`]*)\n([\s\S]*?)^[ \t]*```/gm;
const INLINE = /```(json)?([\s\S]*?)```/gi;

/** A value as data: text that is JSON, bare or in a code fence, is parsed. Undefined if it is not. */
export function asJson(value: unknown): unknown {
  if (typeof value !== "string") return value;
  const bare = tryParseJson(value);
  if (bare !== undefined) return bare;
  const isJson = ([, tag = ""]: RegExpExecArray): number => Number(/json/i.test(tag));
  return [...value.matchAll(BLOCK), ...value.matchAll(INLINE)]
    .sort((a, b) => isJson(b) - isJson(a))
    .map(([, , code]) => tryParseJson(code))
    .find((parsed) => parsed !== undefined);
}

/** The object or list that the whole of a text spells, as in a CSV's cell; else the value itself. */
function unspelt(value: unknown): unknown {
  const parsed = typeof value === "string" ? tryParseJson(value) : value;
  return typeof parsed === "object" && parsed !== null ? parsed : value;
}

/** A value as text in which spaces at the ends, key order and the form of accents do not matter. */
function comparable(value: unknown, ignoreCase = false): string {
  const text = (typeof value === "object" && value !== null ? canonicalJson(value) : asText(value))
    .trim()
    .normalize("NFC");
  return ignoreCase ? text.toLowerCase() : text;
}

export function exactMatch(output: unknown, expected: unknown, ignoreCase?: boolean): boolean {
  const structured = [output, expected].some((value) => typeof unspelt(value) === "object");
  const [ours, theirs] = [output, expected].map((value) =>
    comparable(structured ? (asJson(value) ?? value) : value, ignoreCase),
  );
  return ours === theirs;
}

/** Whether the output holds `wanted` or, if that is a list, each of its items. */
export function containsAll(output: unknown, wanted: unknown, ignoreCase?: boolean): boolean {
  return [wanted].flat().every((part) => {
    const whole = isObject(part) ? (asJson(output) ?? output) : output;
    return comparable(whole, ignoreCase).includes(comparable(part, ignoreCase));
  });
}

/** What an example's expected answer asks `contains` to look for. */
export function soughtIn(expected: unknown): unknown {
  const wanted = unspelt(expected);
  if ([wanted].flat().some((part) => comparable(part) !== "")) return wanted;
  throw new Error("The expected answer is empty, so every output would contain it.");
}

function entriesOf(value: unknown): [string, unknown][] {
  return typeof value === "object" && value !== null ? Object.entries(value) : [];
}

/** Each leaf of `truth`, beside what stands in its place in `given`: null if nothing does. */
function leafPairs(truth: unknown, given: unknown): [unknown, unknown][] {
  const entries = entriesOf(truth);
  if (entries.length === 0) return [[truth, given ?? null]];
  const own = new Map(entriesOf(given));
  return entries.flatMap(([key, inner]) => leafPairs(inner, own.get(key)));
}

/** The share of the expected answer's leaf fields that the output has right. Extra fields are ignored. */
export function fieldAccuracy(
  output: unknown,
  expected: unknown,
  { ignoreCase, tolerance = 0 }: { ignoreCase?: boolean; tolerance?: number },
): number {
  const truth = asJson(expected);
  if (typeof truth !== "object" || truth === null)
    throw new Error("The expected answer is not a JSON object or list.");
  const given = asJson(output);
  if (typeof given !== "object" || given === null) return 0;
  const wanted = leafPairs(truth, given);
  const right = wanted.filter(([value, answer]) => {
    if (typeof value === "number" && typeof answer === "number") {
      const rounding =
        Number.isInteger(value) && Number.isInteger(answer)
          ? 0
          : 2 * Number.EPSILON * Math.abs(value);
      return Math.abs(value - answer) <= tolerance + 1e-12 + rounding;
    }
    return (
      typeof value === typeof answer &&
      comparable(value, ignoreCase) === comparable(answer, ignoreCase)
    );
  });
  return right.length / wanted.length;
}

/** A JSON list's items, or the parts of text between commas, semicolons and line breaks. */
export function asSet(value: unknown, field?: string, ignoreCase?: boolean): Set<string> {
  const parsed = asJson(value) ?? value;
  const list = field !== undefined && isObject(parsed) ? parsed[field] : parsed;
  const items = Array.isArray(list) ? list : asText(list ?? "").split(/[,;\n]/);
  return new Set(items.map((item) => comparable(item, ignoreCase)).filter((item) => item !== ""));
}

/** A ratio with nothing under the line is 1 when both sets are empty, and 0 otherwise. */
export function overlap(
  kind: "set-precision" | "set-recall" | "set-iou",
  got: Set<string>,
  wanted: Set<string>,
): number {
  const both = [...got].filter((item) => wanted.has(item)).length;
  const either = got.size + wanted.size - both;
  const whole = { "set-precision": got.size, "set-recall": wanted.size, "set-iou": either }[kind];
  return whole === 0 ? Number(either === 0) : both / whole;
}

/** Whether a trace calls every expected tool, and no forbidden one. */
export function toolsUsedRightly(
  trace: unknown,
  expected: readonly unknown[],
  forbidden: readonly unknown[],
): boolean {
  const used = new Set(toolsCalledIn(trace));
  return expected.every((name) => used.has(name)) && !forbidden.some((name) => used.has(name));
}

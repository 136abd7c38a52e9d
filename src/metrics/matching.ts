import { asText, canonicalJson, isObject, tryParseJson } from "../core/json.ts";

/** A value as data: text that is JSON, bare or in one code fence, is parsed. Undefined if it is not. */
export function asJson(value: unknown): unknown {
  if (typeof value !== "string") return value;
  return (
    tryParseJson(value) ??
    tryParseJson(/```(?:json)?\s*([\s\S]*?)```/.exec(value)?.[1] ?? "") ??
    (value.trim() === "null" ? null : undefined)
  );
}

/** A value as text in which spaces at the ends, key order and the form of accents do not matter. */
export function comparable(value: unknown, ignoreCase = false): string {
  const text = (typeof value === "object" && value !== null ? canonicalJson(value) : asText(value))
    .trim()
    .normalize("NFC");
  return ignoreCase ? text.toLowerCase() : text;
}

export function exactMatch(output: unknown, expected: unknown, ignoreCase?: boolean): boolean {
  const structured = typeof output === "object" || typeof expected === "object";
  const [ours, theirs] = [output, expected].map((value) =>
    comparable(structured ? (asJson(value) ?? value) : value, ignoreCase),
  );
  return ours === theirs;
}

function leaves(value: unknown, path: string, found: Map<string, unknown>): Map<string, unknown> {
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (entries.length === 0) found.set(path, value);
  for (const [key, inner] of entries) leaves(inner, `${path}${JSON.stringify(key)}`, found);
  return found;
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
  const got = leaves(given, "", new Map());
  const wanted = [...leaves(truth, "", new Map())];
  const right = wanted.filter(([path, value]) => {
    const answer = got.get(path) ?? null;
    if (typeof value === "number" && typeof answer === "number")
      return Math.abs(value - answer) <= tolerance + 1e-12;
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
  const steps: unknown[] = Array.isArray(trace) ? trace : [];
  const used = new Set(
    steps.flatMap((step) => (isObject(step) && step.type === "tool" ? [step.name] : [])),
  );
  return expected.every((name) => used.has(name)) && !forbidden.some((name) => used.has(name));
}

// Finding a grader's JSON in its reply. Servers with no structured output let it write more around that.

import { canonicalJson, type Fields, isObject, tryParseJson } from "../../core/json.ts";

const OPENING = /\{\s*"/g;
const TOKEN = /"(?:[^"\\]|\\.)*"|[{}]/gs;
/** Each opening that never closes costs a pass over the rest of the text. */
const MOST_FALSE_STARTS = 50;

/** Models write line breaks and tabs inside strings as they are, which JSON does not allow. */
function parseLoosely(text: string): unknown {
  return tryParseJson(
    text.replace(TOKEN, (token) =>
      token.replace(/[\n\r\t]/g, (space) => JSON.stringify(space).slice(1, -1)),
    ),
  );
}

/** The outermost JSON objects in a text. */
function objectsIn(text: string): Fields[] {
  const found: Fields[] = [];
  let [from, falseStarts] = [0, 0];
  for (const { index: start } of text.matchAll(OPENING)) {
    if (start < from) continue;
    let [depth, length] = [0, 0];
    for (const { 0: token, index } of text.slice(start).matchAll(TOKEN)) {
      depth += Number(token === "{") - Number(token === "}");
      length = index + 1;
      if (depth === 0) break;
    }
    const value = parseLoosely(text.slice(start, start + length));
    if (isObject(value)) {
      found.push(value);
      from = start + length;
    } else if (++falseStarts === MOST_FALSE_STARTS) return [];
  }
  return found;
}

/**
 * The one object in a reply that has any of these keys, or what is wrong with the reply.
 * @param material What the grader was shown. An object amid prose that is also found there may be a quotation.
 */
export function findVerdict(
  reply: string,
  keys: readonly string[],
  material: () => string,
): { readonly fields: Fields } | { readonly problem: string } {
  const bare = reply.trim().replace(/^```(?:json)?\s*([\s\S]*?)\s*```$/i, "$1");
  const whole = parseLoosely(bare);
  if (isObject(whole)) return { fields: whole };

  const verdictsIn = (text: string): Map<string, Fields> =>
    new Map(
      objectsIn(text)
        .filter((object) => keys.some((key) => key in object))
        .map((object) => [canonicalJson(keys.map((key) => object[key] ?? null)), object]),
    );
  const verdicts = verdictsIn(reply);
  if (verdicts.size === 0) return { problem: "Not a JSON object" };
  if (verdicts.size > 1) return { problem: "More than one verdict" };
  const [[decided, fields]] = verdicts;
  const shown = material();
  // An output that is itself JSON is shown with the quotes inside its strings escaped.
  return verdictsIn(shown).has(decided) || verdictsIn(shown.replaceAll('\\"', '"')).has(decided)
    ? { problem: "Its only verdict may be quoted from an output" }
    : { fields };
}

import { InputError, messageOf } from "../../core/errors.ts";
import { type Fields, isObject, isTooDeep, TOO_DEEP, tryParseJson } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";
import type { TableSource } from "../table.ts";
import { readText, readWholeText } from "../text.ts";

/** JSON in which a number may be NaN or Infinity, as Python writes it. Those become null. */
export function parsePythonJson(text: string): unknown {
  return (
    tryParseJson(text) ??
    JSON.parse(
      text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|NaN|-?Infinity/g, (token) =>
        token[0] === '"' ? token : "null",
      ),
    )
  );
}

/** The object in a .json file that holds one. Undefined for a list, for one object a line, and for any other file. */
export async function readJsonDocument(
  source: TableSource,
  encoding?: string,
): Promise<Fields | undefined> {
  if (typeof source !== "string" || !/\.json$/i.test(source)) return undefined;
  for await (const opening of readText(source, encoding)) {
    if (!/^\s*\{/.test(opening) || /^\s*\{.*\}\s*\n\s*\{/.test(opening)) return undefined;
    break;
  }
  const text = await readWholeText(source, encoding, LIMITS.exportBytes);
  try {
    const value = parsePythonJson(text);
    if (isTooDeep(value))
      throw new InputError("too-large", `This file ${TOO_DEEP}`, { file: source });
    return isObject(value) ? value : undefined;
  } catch (error) {
    if (error instanceof InputError) throw error;
    if (/^\s*\{.*\}\s*\n/.test(text)) return undefined;
    throw new InputError(
      "bad-json",
      `Not valid JSON (${messageOf(error)}). Check that the file is complete.`,
      { file: source },
    );
  }
}

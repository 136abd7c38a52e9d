import { InputError } from "../../core/errors.ts";
import { type Fields, isObject } from "../../core/json.ts";
import { listOf, quote } from "../../core/words.ts";
import { readJsonDocument } from "../syntax/json-document.ts";
import type { TableSource } from "../table.ts";
import { readAgentsCli } from "./agents-cli.ts";
import { readInspect, sampleOf } from "./inspect.ts";
import { readPromptfoo } from "./promptfoo.ts";
import type { Recorded } from "./recorded.ts";

/** Files that are easily taken for results, by a key that they have. */
const NOT_RESULTS: Readonly<Record<string, string>> = {
  eval_cases:
    "an agents-cli or ADK dataset or trace file, which has no grades. Pass the results file that grading writes, or name this as a design's examples",
  criteria: "an ADK test config, which has no results. Pass a results file",
  eval_set_result_id: "an ADK result file, which is not read. Write its scores as a long file",
  providers:
    "a promptfoo config, which has no results. Write them with: promptfoo eval -o results.json",
  schemaVersion: "a result of bestworst's own, which has no judgments. Pass what it was made from",
  routes: "a routing policy, which has no judgments. Pass what it was made from",
};

/** What another tool's file holds. Undefined for a table. */
export async function readToolFile(
  source: TableSource,
  encoding?: string,
): Promise<Recorded | undefined> {
  if (typeof source !== "string") return undefined;
  if (/\.eval$/i.test(source)) return (await import("./eval-archive.ts")).readEvalArchive(source);
  const document = await readJsonDocument(source, encoding);
  return document && recognise(document, source);
}

function recognise(document: Fields, file: string): Recorded | undefined {
  const { results, samples } = document;
  if (isObject(document.eval))
    return readInspect(
      document,
      () => (Array.isArray(samples) ? samples : []).map((sample) => sampleOf(sample, file)),
      file,
    );
  if (isObject(results) && "version" in results)
    return readPromptfoo({ ...document, results }, file);
  if ("eval_case_results" in document && !("eval_set_result_id" in document))
    return readAgentsCli(document, file);
  if (Object.values(document).every((value) => typeof value !== "object" || value === null))
    return undefined;
  const [, known] = Object.entries(NOT_RESULTS).find(([key]) => key in document) ?? [];
  const unknown = `one JSON object, with ${listOf(Object.keys(document).map(quote), 8)}. It is not promptfoo's or agents-cli's results, or an Inspect log. Pass one of those, or a list of rows`;
  throw new InputError("unknown-shape", `This is ${known ?? unknown}.`, { file });
}

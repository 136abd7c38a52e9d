import { dirname, join } from "node:path";
import type { Initialised } from "../app/init.ts";
import { formatCount, listOf, plural, shellWord } from "../core/words.ts";
import type { Document } from "../report/document.ts";

/** What `init --from` says. */
export function productionOutline(
  { design, variables }: Initialised,
  { requests, examples, model, hasSystemPrompt }: NonNullable<Initialised["production"]>,
): Document {
  const beside = (name: string): string => join(dirname(design), name);
  const served = model ?? "the first of --models, since the traces name no model";
  const items = [
    `${beside("examples.jsonl")} has ${examples < requests ? "a varied sample of " : ""}${formatCount(examples)} of the ${plural(requests, "request")}. They hold what your users wrote, but not production's answers.`,
    hasSystemPrompt
      ? `${beside("production-prompt.md")} has the system prompt to beat.`
      : `${beside("production-prompt.md")} is empty, since the traces hold no system prompt.`,
    `${beside("new-prompt.md")} is the prompt to try. Edit it.`,
    `${beside("rubric.md")} says what a good answer is. Edit that too.`,
  ];
  const keys =
    variables.length > 0
      ? `Set ${listOf(variables)}, in the environment or in ${beside(".env")}. Then see`
      : "See";
  const blocks = [
    { text: `Wrote ${design}, which tests a new prompt against production's, on ${served}.` },
    { items },
    { next: `${keys} what a run costs.`, command: `bestworst plan ${shellWord(design)}` },
  ];
  return { title: "", sections: [{ blocks }] };
}

import { formatCount, listOf, plural, quote, shellWord } from "../core/words.ts";
import type { Block, Document } from "../report/document.ts";
import type { ExamplesAdded } from "./add.ts";
import type { LeftOut } from "./import.ts";
import type { ImportOptions } from "./options.ts";

/** How the command was called, so that the next one can be printed whole. */
interface Invocation extends Pick<ImportOptions, "dryRun" | "to" | "store"> {
  readonly design: string;
}

const MOST_NAMED = 10;

export function addedOutline(result: ExamplesAdded, called: Invocation): Document {
  const { file, added, systemPrompt } = result;
  const verb = called.dryRun ? "Would add" : "Added";
  const kept = added.filter(({ split }) => split === "held-out").length;
  const about = [
    kept > 0 &&
      `${formatCount(kept)} of them ${kept === 1 ? "is" : "are"} kept back from tuning, for a final test.`,
    systemPrompt &&
      `Production's system prompt is left out of them, so that it is not added to the prompts that you test. It ${called.dryRun ? "would be" : "is"} saved in ${systemPrompt.file}, so that you can compare new prompts with it.`,
  ].filter(Boolean);
  const blocks: Block[] = [
    {
      text: `${verb} ${added.length > 0 ? plural(added.length, "example") : "no examples"} to ${file}.`,
      tone: "lead",
    },
    ...(about.length > 0 ? [{ text: about.join(" ") }] : []),
    ...leftOutBlocks(result),
    nextStep(result, called),
  ];
  return { title: "", sections: [{ blocks }] };
}

function leftOutBlocks({ dropped, leftOut }: ExamplesAdded): Block[] {
  if (leftOut.length === 0) return [];
  const counts = [
    dropped.duplicates > 0 && plural(dropped.duplicates, "duplicate"),
    dropped.nearDuplicates > 0 && plural(dropped.nearDuplicates, "near-duplicate"),
    dropped.overCap > 0 && `${formatCount(dropped.overCap)} over the cap`,
  ].filter((part) => part !== false);
  // A near-duplicate is the one that a reader may disagree about.
  const isNear = ({ because }: LeftOut): number => Number(because === "near-duplicate");
  const worthNaming = leftOut.filter(
    ({ id, like, because }) => because !== "duplicate" || id !== like,
  );
  const shown = worthNaming.toSorted((a, b) => isNear(b) - isNear(a)).slice(0, MOST_NAMED);
  const more = leftOut.length > shown.length ? " --json names them all." : "";
  const remedy = dropped.nearDuplicates > 0 ? " To keep near-duplicates, pass --similarity 1." : "";
  return [
    { text: `Left out ${listOf(counts)}.${remedy}${more}` },
    ...(shown.length > 0 ? [{ items: shown.map(leftOutSentence) }] : []),
  ];
}

function leftOutSentence({ id, input, because, like }: LeftOut): string {
  const request = `${quote(input.replace(/\s+/g, " "))}${id === null ? "" : ` (${id})`}`;
  if (because === "over-cap") return `${request} is over the cap.`;
  return `${request} is ${because === "duplicate" ? "" : "nearly "}the same as example ${like}.`;
}

function nextStep(
  { file, added }: ExamplesAdded,
  { design, dryRun, to, store }: Invocation,
): Block {
  if (added.length === 0) return { next: "Run this again when you have new requests." };
  if (dryRun) return { next: "Run this again without --dry-run." };
  if (to !== undefined)
    return {
      next: `Read the new examples in ${file}, and give each its expected answer if your metrics need one.`,
    };
  const words = [design, ...(store === undefined ? [] : ["--store", store])];
  return {
    next: "See what it costs to run the new examples.",
    command: `bestworst plan ${words.map(shellWord).join(" ")}`,
  };
}

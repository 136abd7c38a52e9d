import { formatCount, listOf, plural } from "../core/words.ts";
import type { Document } from "../report/document.ts";
import type { ExamplesAdded } from "./add.ts";

export function addedOutline(result: ExamplesAdded, dryRun?: boolean): Document {
  const { file, added, dropped } = result;
  const heldOut = added.filter(({ split }) => split === "held-out").length;
  const left = [
    dropped.duplicates > 0 && plural(dropped.duplicates, "duplicate"),
    dropped.nearDuplicates > 0 && plural(dropped.nearDuplicates, "near-duplicate"),
    dropped.overCap > 0 && `${formatCount(dropped.overCap)} over the cap`,
  ].filter((part) => part !== false);
  const text =
    `${dryRun ? "Would add" : "Added"} ${plural(added.length, "example")} to ${file}` +
    `${heldOut > 0 ? `, ${formatCount(heldOut)} of them held out` : ""}.${left.length > 0 ? ` Left out ${listOf(left)}.` : ""}`;
  return { title: "", sections: [{ blocks: [{ text }] }] };
}

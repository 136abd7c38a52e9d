// What a proposal changed, and how it has done.

import { diffWordsWithSpace } from "diff";
import { abbreviate, plural } from "../core/words.ts";
import type { Edit } from "../report/document.ts";
import { leadInWords, winShare } from "../report/units.ts";
import type { Trial } from "./result.ts";

/** Two texts that are more edits apart are shown whole. So many characters are kept around an edit. */
const MOST = { edits: 1000, context: 150, quoted: 50, name: 30 };

/** The words that differ between two texts, amid enough of the rest to find them by. */
export function editsOf(before: string, after: string): (string | Edit)[] {
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MOST.edits });
  if (!parts) return [{ removed: before, added: after }];
  const found: (string | Edit)[] = [];
  for (const [place, { value, added, removed }] of parts.entries()) {
    const last = found.at(-1);
    const open = typeof last === "object" ? last : { removed: "", added: "" };
    // A space between two replaced words belongs to one longer replacement.
    const isJoint = value === " " && open.removed && open.added && place < parts.length - 1;
    if (!added && !removed && !isJoint) found.push(shortened(value));
    else {
      if (open === last) found.pop();
      found.push({
        removed: open.removed + (added ? "" : value),
        added: open.added + (removed ? "" : value),
      });
    }
  }
  return found;
}

function shortened(text: string): string {
  const { context } = MOST;
  return text.length > 3 * context ? `${text.slice(0, context)} […] ${text.slice(-context)}` : text;
}

/** Such as: adds "Be brief.", with 2 more edits. */
function editInWords(before: string, after: string): string {
  const size = ({ removed, added }: Edit): number => removed.length + added.length;
  const [largest, ...others] = editsOf(before, after)
    .filter((part) => typeof part !== "string")
    .sort((a, b) => size(b) - size(a));
  if (!largest) return "changes nothing";
  const [removed, added] = [largest.removed, largest.added].map(
    (text) => text.trim() && `"${abbreviate(text.trim().replace(/\s+/g, " "), MOST.quoted)}"`,
  );
  const more = others.length > 0 ? `, with ${plural(others.length, "more edit")}` : "";
  if (removed && added) return `changes ${removed} to ${added}${more}`;
  return (added ? `adds ${added}` : removed ? `removes ${removed}` : "changes the spacing") + more;
}

/** A name in quotes. Where the levels are a plain list, a name is a whole text. */
export function shortName(name: string): string {
  return `"${abbreviate(name.replace(/\s+/g, " "), MOST.name)}"`;
}

export function proposalSentence(
  index: number,
  { parent, parentValue, value }: Record<"parent" | "parentValue" | "value", string>,
): string {
  const edit = value ? editInWords(parentValue, value) : "has no text";
  return `Proposal ${index + 1}, based on ${shortName(parent)}, ${edit}.`;
}

export function trialSentence(trial: Trial | null): string {
  if (!trial) return "Not tested yet.";
  const { comparisons, lead, passFail } = trial;
  const rival = shortName(trial.against);
  if (passFail === null)
    return `Judged ${plural(comparisons, "time")} against ${rival}: it won ${winShare(lead)}.`;
  const gap = `${leadInWords(trial, Math.abs(lead))} ${lead > 0 ? "ahead of" : "behind"}`;
  return `Tested on ${plural(comparisons, "example")}: ${lead === 0 ? "level with" : gap} ${rival}.`;
}

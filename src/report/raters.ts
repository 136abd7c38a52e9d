import { formatCount, percent, plural } from "../core/words.ts";
import type { Result } from "../decide/result.ts";
import { type Block, column, note, numbers } from "./document.ts";
import { signedLead } from "./units.ts";

/** Each rater's own result. */
export function raterBlocks({ raters, decision }: Result): Block[] {
  if (!raters) return [];
  const { list, count, leader, rival } = raters;
  const isByWins = decision.by === "wins";
  const shown = (lead: number): string => signedLead(decision, lead);
  const agreeing = list.filter((rater) => rater.leader === leader).length;
  const among = `${list.length < count ? "the busiest " : ""}${plural(list.length, "rater")}`;
  const rest = list.length < count ? ` There are ${formatCount(count)} in all.` : "";
  return [
    { text: `${leader} comes first for ${agreeing} of ${among}.${rest}` },
    {
      columns: [
        column("Rater", list, ({ name }) => name || "(blank)"),
        ...numbers("Judgments", list, ({ judgments }) => judgments, formatCount),
        column("Comes first", list, (rater) => rater.leader ?? "-"),
        ...numbers(isByWins ? "Win rate" : "Lead", list, ({ lead }) => lead?.estimate, shown),
        {
          title: `${percent(decision.confidence)} interval`,
          cells: list.map(({ lead }) =>
            lead ? `${shown(lead.lower)} to ${shown(lead.upper)}` : "-",
          ),
        },
      ],
    },
    note(
      `The ${isByWins ? "win rate" : "lead"} is that of ${leader} against ${rival}, from one rater's judgments alone${decision.passFail ? ", in points" : ""}.`,
    ),
  ];
}

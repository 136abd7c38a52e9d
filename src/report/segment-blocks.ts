import { formatCount, signed } from "../core/words.ts";
import type { Segments } from "../decide/result.ts";
import { segmentName } from "../decide/segments.ts";
import type { Block } from "./document.ts";
import { column, note, numbers } from "./document.ts";

const MOST_SEGMENTS = 40;
const MOST_LINES = 6;

/** Where the ranking differs. Those segments come first. */
export function segmentBlocks({ by, summary, list }: Segments): Block[] {
  const shown = list
    .toSorted((a, b) => Number(b.differs) - Number(a.differs))
    .slice(0, MOST_SEGMENTS);
  const charted = shown.slice(0, MOST_LINES);
  const leaders = [
    ...new Set([...charted.map(({ leader }) => leader), ...shown[0].configs.map(({ id }) => id)]),
  ].slice(0, MOST_LINES);
  const chart = {
    caption: `Utilities in each segment, shrunk towards the overall ones${list.length > charted.length ? `, for ${charted.length} of the ${formatCount(list.length)} segments` : ""}.`,
    across: charted.map(({ values }) => segmentName(values)),
    y: { title: "Utility", format: signed },
    lines: leaders.map((name) => ({
      name,
      values: charted.map(({ configs }) => configs.find(({ id }) => id === name)?.utility ?? null),
    })),
  };
  return [
    { text: summary },
    {
      columns: [
        column(by.join(", "), shown, ({ values }) => segmentName(values)),
        ...numbers("Examples", shown, ({ examples }) => examples, formatCount),
        column("Leader", shown, ({ leader }) => leader),
        column("Finding", shown, ({ differs }) => (differs ? "differs" : "no clear difference")),
      ],
    },
    ...shown
      .filter(({ differs, configs }) => differs || configs.some(({ utility }) => utility === null))
      .map(({ values, summary: own }) => ({ text: `${segmentName(values)}: ${own}` })),
    ...(list.length > shown.length
      ? [note(`The JSON lists all ${formatCount(list.length)} segments.`)]
      : []),
    ...(list.length > 1 ? [{ charts: [chart] }] : []),
  ];
}

import { formatCount, listOf, percent, plural } from "../core/words.ts";
import type { Decision, SegmentResult, Segments, Units } from "../decide/result.ts";
import type { SegmentFacts, SegmentsFacts } from "../decide/segments/differences.ts";
import { type Block, column, note, numbers } from "./document.ts";
import { figureOf, ifByWins, type OwnUnits, shrunkFields } from "./fields.ts";
import { leadInWords, leadWithInterval, qualityAxis } from "./units.ts";
import { segmentName } from "./words/findings.ts";
import { TERM_WITHHELD } from "./words/terms.ts";

const MOST_LINES = 6;

export function publishSegments(
  { by, leader, departureSd, list, isWithheld }: SegmentsFacts,
  units: OwnUnits,
): Segments {
  const differing = list.filter(({ better }) => better).map(({ values }) => segmentName(values));
  return {
    by,
    summary: isWithheld
      ? TERM_WITHHELD
      : differing.length > 0
        ? `Another config is proven to beat ${leader} in ${differing.length} of ${plural(list.length, "segment")}: ${listOf(differing)}.`
        : `No config is proven to beat ${leader} in any segment.`,
    spread: ifByWins(units, departureSd),
    list: list.map((segment) => {
      const { better, configs, ...rest } = segment;
      return {
        ...rest,
        differs: better !== undefined,
        summary: isWithheld ? TERM_WITHHELD : segmentSummary(segment, leader, units),
        configs: configs.map(({ quality, se, ...config }) => ({
          ...config,
          ...shrunkFields(units, { quality, se }),
        })),
      };
    }),
  };
}

function segmentSummary(
  { better, gap, leader, configs }: SegmentFacts,
  overall: string,
  units: Units,
): string {
  const absent = configs.filter(({ shown }) => shown === 0).map(({ id }) => id);
  const verdict =
    better && gap
      ? `${better} beats ${overall} here, by about ${leadInWords(units, gap.estimate)}.`
      : leader === overall
        ? `${overall} is ahead here too.`
        : `No config is proven to beat ${overall} here.`;
  return absent.length > 0 ? `${verdict} Not run here: ${listOf(absent, 4)}.` : verdict;
}

/** Where the ranking differs. Those segments come first. */
export function segmentBlocks(
  { by, summary, list }: Segments,
  decision: Pick<Decision, "passFail" | "better" | "confidence"> & {
    readonly withheld?: string | null;
  },
): Block[] {
  if (decision.withheld) return [{ text: summary }];
  const { title, format, of } = qualityAxis(decision);
  const shown = list.toSorted((a, b) => Number(b.differs) - Number(a.differs));
  const charted = shown.slice(0, MOST_LINES);
  const ids = new Set([
    ...charted.map(({ leader }) => leader),
    ...shown.flatMap(({ configs }) => configs.map(({ id }) => id)),
  ]);
  const leaders = [...ids].slice(0, MOST_LINES);
  const cut =
    ids.size > leaders.length
      ? ` It shows ${leaders.length} of ${formatCount(ids.size)} configs.`
      : "";
  const chart = {
    caption: `${title} in ${list.length > charted.length ? `${charted.length} of the ${formatCount(list.length)} segments` : "each segment"}. A small segment says little, so its figures are drawn closer to the overall ones than the table has them.${cut}`,
    across: charted.map(({ values }) => segmentName(values)),
    y: { title, format },
    lines: leaders.map((name) => ({
      name,
      values: charted.map(({ configs }) => {
        const quality = figureOf(configs.find(({ id }) => id === name));
        return quality === null ? null : of(quality);
      }),
    })),
  };
  const remarks = shown
    .filter(({ differs, configs }) => differs || configs.some((config) => config.shown === 0))
    .map((segment) => ({ text: `${segmentName(segment.values)}: ${segment.summary}` }));
  return [
    { text: summary },
    {
      columns: [
        column(by.join(", "), shown, ({ values }) => segmentName(values)),
        ...numbers("Examples", shown, ({ examples }) => examples, formatCount),
        column("Challenger", shown, ({ gap }) => gap?.rival ?? "-"),
        {
          title: decision.passFail === null ? "Its win rate" : "Its lead",
          cells: shown.map(({ gap }) => (gap ? leadWithInterval(decision, gap) : "-")),
        },
        column("Finding", shown, findingIn),
      ],
    },
    note(
      `Each challenger is compared with the best config overall, on that segment's examples alone${decision.passFail ? ", in percentage points" : ""}, with a ${percent(decision.confidence)} interval. One of many segments can look different by luck, so "proven better" takes more than that interval shows.`,
    ),
    ...(remarks.length > MOST_LINES
      ? [{ fold: `More on ${formatCount(remarks.length)} segments`, blocks: remarks }]
      : remarks),
    ...(list.length > 1 ? [{ charts: [chart] }] : []),
  ];
}

function findingIn({ differs, gap }: SegmentResult): string {
  if (differs) return "proven better";
  if (!gap) return "too few examples";
  return gap.upper < 0 ? "worse" : "unclear";
}

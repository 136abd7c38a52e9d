// The main report as a terminal shows it: one screen, with the rest under --details.

import { listOf, plural } from "../core/words.ts";
import type { Result } from "../decide/result.ts";
import { estimateTable } from "./config-blocks.ts";
import { type Block, type Column, type Document, note, withContent } from "./document.ts";
import { factorSummary, levelBlocks } from "./factor-blocks.ts";
import { judgeBlocks } from "./judge-blocks.ts";
import { columnWidth, WIDTH } from "./layout.ts";
import { liveOutline } from "./live/outline.ts";
import { measureBlocks, metricColumns } from "./measure-table.ts";
import { nextBlocks, openingBlocks } from "./opening.ts";
import { agreementSentences, flatteryBlocks } from "./people.ts";
import { raterBlocks } from "./raters.ts";
import { segmentBlocks } from "./segments.ts";
import { costAndRuleColumns, standingColumns, standingNotes, statusOf } from "./standings.ts";
import { formatWarnings, toText } from "./text.ts";
import {
  alternativeSentences,
  methodSentences,
  naiveSentences,
  reasonGroups,
} from "./words/notes.ts";

const MOST_REASONS = 12;

export interface ReportStyle {
  /** Adds the reason for each verdict, every interval, each config's utility in log-odds, and each level's effect. */
  readonly details?: boolean;
}

/** The report as plain text of at most 100 columns. Of `result.warnings`, it has only one that holds up the answer. */
export function formatReport(result: Result, style?: ReportStyle): string {
  return toText(briefOutline(result, style).sections);
}

/** The report, and then the warnings that it does not open with. */
export function formatWithWarnings(result: Result): string {
  const others = result.warnings.filter(({ effect }) => effect !== "withholds");
  return formatReport(result) + formatWarnings(others);
}

export function briefOutline(result: Result, { details = false }: ReportStyle = {}): Document {
  if (result.live) return liveOutline(result, result.live, { details });
  const { configs, segments, decision } = result;
  const isAlone = configs.length === 1;
  const remarks = [...naiveSentences(result), ...alternativeSentences(result)];
  return {
    title: "Report",
    sections: withContent([
      { blocks: openingBlocks(result) },
      { blocks: standingBlocks(result, details) },
      { blocks: remarks.map(note) },
      { heading: "What matters", blocks: factorSummary(result, details) },
      { heading: "Raters", blocks: raterBlocks(result) },
      { heading: "Segments", blocks: segments ? segmentBlocks(segments, decision) : [] },
      { blocks: [...agreementSentences(result).map(note), ...flatteryBlocks(result)] },
      { heading: "Every measurement", blocks: details || isAlone ? measureBlocks(result) : [] },
      ...(details && !isAlone
        ? [
            { heading: "Why each config has its verdict", blocks: reasonBlocks(result) },
            { heading: "Each config against the average one", blocks: estimateTable(result) },
            { heading: "Each level", blocks: levelBlocks(result) },
            { heading: "The judge", blocks: judgeBlocks(result) },
            { heading: "How this was worked out", blocks: [{ items: methodSentences(result) }] },
          ]
        : []),
      { blocks: nextBlocks(result) },
    ]),
  };
}

/** One table, with as many of the less needed columns as fit beside the quality. */
function standingBlocks(result: Result, details: boolean): Block[] {
  const { configs } = result;
  const columns = standingColumns(result, configs);
  const others = [...costAndRuleColumns(result, configs), ...metricColumns(result)];
  const widthOf = (all: readonly Column[]): number =>
    all.reduce((sum, each) => sum + columnWidth(each) + 2, -2);
  const left: string[] = [];
  for (const other of others)
    if (details || widthOf([...columns, other]) <= WIDTH) columns.push(other);
    else left.push(other.title);
  const rest = left.length > 0 ? [`--details also shows: ${listOf(left, 5)}.`] : [];
  const notes = [...standingNotes(result), ...rest];
  return [{ columns }, ...(notes.length > 0 ? [note(notes.join(" "))] : [])];
}

function reasonBlocks(result: Result): Block[] {
  const groups = reasonGroups(result);
  const hidden = groups.slice(MOST_REASONS).flat().length;
  const items = groups.slice(0, MOST_REASONS).map((group) => {
    const ids = group.map(({ id }) => id);
    return `${listOf(ids, 4)} (${statusOf(group[0], result)}): ${group[0].reason}`;
  });
  const rest = `The JSON has the reasons for the other ${plural(hidden, "config")}.`;
  return [{ items: hidden > 0 ? [...items, rest] : items }];
}

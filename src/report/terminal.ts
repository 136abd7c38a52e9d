import { READ_AS } from "../core/errors.ts";
import { listOf, plural } from "../core/words.ts";
import type { Result } from "../decide/result.ts";
import { reliabilitySentences } from "./columns.ts";
import { configTable, detailTable, measureTable } from "./config-table.ts";
import { type Block, stepBlock } from "./document.ts";
import { factorLines } from "./factor-blocks.ts";
import { paragraph } from "./layout.ts";
import { liveOutline } from "./live/outline.ts";
import { agreementSentences, flatteryBlocks } from "./people.ts";
import { raterBlocks } from "./raters.ts";
import { segmentBlocks } from "./segments.ts";
import { toText } from "./text.ts";
import { errorLines } from "./words/dependence.ts";
import {
  alternativeSentences,
  basisSentence,
  naiveSentences,
  reasonGroups,
  spendSentences,
  tableSentences,
} from "./words/notes.ts";

const MOST_REASONS = 12;

export interface ReportStyle {
  /** Adds each config's utility in log-odds, the plain counts and averages, the metrics and each level's effect. */
  readonly details?: boolean;
}

/**
 * The report as plain text of at most 100 columns. It leaves out `result.warnings`, which
 * `formatWarnings` gives.
 */
export function formatReport(result: Result, { details = false }: ReportStyle = {}): string {
  if (result.live) return toText(liveOutline(result, result.live, { details }).sections);
  const isAlone = result.configs.length === 1;
  const sections = [
    [...openingLines(result), ...paragraphs(alternativeSentences(result))],
    isAlone ? detailTable(result) : configTable(result),
    paragraphs([
      ...(isAlone
        ? []
        : [
            [basisSentence(result, true), ...tableSentences(result)].join(" "),
            ...naiveSentences(result),
          ]),
      ...reliabilitySentences(result),
    ]),
    details && !isAlone ? detailTable(result) : [],
    measureTable(result, details || isAlone),
    linesOf("Raters", raterBlocks(result)),
    factorLines(result, details),
    linesOf("Segments", result.segments ? segmentBlocks(result.segments, result.decision) : []),
    isAlone || result.fit.judgments === 0 || result.decision.dependsOn?.withholds
      ? []
      : reasons(result),
    paragraphs(agreementSentences(result)),
    linesOf(undefined, flatteryBlocks(result)),
    [...paragraphs(spendSentences(result)), ...nextLines(result)],
  ];
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}

export function formatWarnings({ warnings }: Pick<Result, "warnings">): string {
  return warnings
    .flatMap(({ code, message }) =>
      code === READ_AS
        ? paragraph(message, "Note: ")
        : paragraph(`${message.replaceAll("\n", " ")} [${code}]`, "Warning: "),
    )
    .map((line) => `${line}\n`)
    .join("");
}

function openingLines({ decision }: Result): string[] {
  const { summary, headline, explanation, dependsOn } = decision;
  if (!dependsOn?.withholds) return paragraph(summary);
  return [
    ...paragraph(headline),
    ...errorLines(dependsOn.errors).flatMap((line) => paragraph(line, "  ")),
    ...(explanation ? paragraph(explanation) : []),
  ];
}

function nextLines({ next, configs, decision }: Result): string[] {
  if (next) return paragraph(next.advice);

  return configs.length === 1 ? [] : linesOf(undefined, [stepBlock(decision.nextStep)]);
}

function linesOf(heading: string | undefined, blocks: readonly Block[]): string[] {
  return blocks.length > 0 ? toText([{ heading, blocks }]).trimEnd().split("\n") : [];
}

function paragraphs(texts: readonly string[]): string[] {
  return texts.flatMap((text) => paragraph(text));
}

function reasons(result: Result): string[] {
  const all = reasonGroups(result);
  const hidden = all.slice(MOST_REASONS).flat().length;
  return [
    "Why",
    ...all.slice(0, MOST_REASONS).flatMap((group) => {
      const [{ verdict, reason }] = group;
      const ids = group.map(({ id }) => id);
      return paragraph(`${listOf(ids, 4)}: ${reason}`, `  ${(verdict ?? "-").padEnd(11)}`);
    }),
    ...(hidden > 0
      ? [`  --json gives the reasons for the other ${plural(hidden, "config")}.`]
      : []),
  ];
}

import type { Warning } from "../core/errors.ts";
import { formatCount, listOf, plural } from "../core/words.ts";
import type { Result } from "../decide/result.ts";
import {
  type Block,
  type Document,
  note,
  type Section,
  stepBlock,
  summaryBlocks,
  withContent,
} from "../report/document.ts";
import { agreementSentences, flatteryBlocks } from "../report/people.ts";
import { hasLeads, standingColumns, standingNotes } from "../report/standings.ts";
import type { Sweep } from "../results/sweep.ts";
import type { Opinions } from "./disputes.ts";
import { type Imported, importSentence } from "./packet.ts";

/** A set on which a person differs from the judge, or from another person. */
export interface Dispute {
  readonly example: string;
  /** A tie has no best and no worst. */
  readonly judgments: readonly {
    readonly judge: string;
    readonly best: readonly string[];
    readonly worst: readonly string[];
    readonly reason: string | null;
  }[];
}

export interface Reviewed {
  readonly schemaVersion: 1;
  readonly imported: readonly Imported[];
  /** The packet that was written, the number of sets in it, and the command that takes its picks in. */
  readonly packet: {
    readonly file: string;
    readonly sets: number;
    readonly command: string;
  } | null;
  /** The sweep by people's votes. */
  readonly result: Result;
  readonly disputes: readonly Dispute[];
  readonly warnings: readonly Warning[];
}

const MOST_LISTED = 5;
/** What the file that comes back is called in the command that is printed. */
export const PICKS_FILE = "picks.json";

export function publishDispute(
  { design }: Sweep,
  { planned, judged, reviewed }: Opinions,
): Dispute {
  const ids = (configs: readonly number[]): string[] =>
    configs.map((config) => design.configs[config].id);
  return {
    example: planned.example,
    judgments: [...judged, ...reviewed].map(({ judge, best, worst, reason }) => ({
      judge,
      best: ids(best),
      worst: ids(worst),
      reason,
    })),
  };
}

export function hasVotes({ decision, fit }: Result): boolean {
  return decision.check.votes > 0 || (fit.picks ?? 0) > 0;
}

function answerBlocks(result: Result): Block[] {
  const { decision, fit } = result;
  if (hasVotes(result)) {
    const votes = plural(fit.picks ?? decision.check.votes, "vote");
    const ties = fit.identical
      ? ` and ${plural(fit.identical, "tie")} between identical outputs`
      : "";
    const basis = `This rests on ${votes}${ties}, on ${plural(fit.examples, "example")}. People voted on stored outputs, so that cost no model calls.`;
    return [...summaryBlocks(decision), note(basis)];
  }
  const { choice } = decision.check;
  const unchecked =
    choice === null
      ? ""
      : `The automatic judge's choice is ${choice}, and its own report (bestworst fit) says how sure that is. People's votes would confirm or overrule it. `;
  return [
    { text: "No answer yet: nobody has voted on these outputs.", tone: "lead" },
    { text: `${unchecked}Voting is on stored outputs, so it costs no model calls.` },
  ];
}

function standingBlocks(result: Result): Block[] {
  return [
    { columns: standingColumns(result, result.configs) },
    note(standingNotes(result).join(" ")),
  ];
}

/**
 * People's verdict, what it rests on, and how the judge compares.
 * @param result By people's votes, if there are any.
 */
export function verdictSections(result: Result): Section[] {
  return withContent([
    { blocks: answerBlocks(result) },
    { blocks: hasVotes(result) && hasLeads(result) ? standingBlocks(result) : [] },
    {
      heading: "How often they agree",
      blocks: [...agreementSentences(result).map((text) => ({ text })), ...flatteryBlocks(result)],
    },
  ]);
}

function disputeBlocks(disputes: readonly Dispute[]): Block[] {
  const listed = disputes.slice(0, MOST_LISTED).flatMap(({ example, judgments }): Block[] => {
    const items = judgments.map(({ judge, best, worst, reason }) => {
      const picks =
        best.length === 0
          ? "called them all equal"
          : `put ${listOf(best, 3)} first, and ${listOf(worst, 3)} last`;
      return `${judge} ${picks}${reason === null ? "." : `: "${reason}"`}`;
    });
    return [{ text: `On ${example}:` }, { items }];
  });
  const rest = `Here are ${MOST_LISTED} of the ${formatCount(disputes.length)} disagreements about a pair of outputs. Those include cases in which only some of the outputs shown were the same. The viewer's Agreement tab has them all, and so has --json.`;
  return disputes.length > MOST_LISTED ? [note(rest), ...listed] : listed;
}

/** Where people's review of a sweep stands. */
export function reviewOutline({ imported, packet, result, disputes }: Reviewed): Document {
  const [answer, ...rest] = verdictSections(result);
  const done = [
    ...imported.map(importSentence),
    ...(packet ? [`Wrote ${plural(packet.sets, "comparison")} to ${packet.file}.`] : []),
  ];
  const step = packet
    ? {
        next: `Send ${packet.file} to a colleague. It opens in any browser, and gives them a small file to send back. Save that file here as ${PICKS_FILE}, and run:`,
        command: packet.command,
      }
    : stepBlock(result.decision.nextStep);
  return {
    title: "People's verdict",
    sections: withContent([
      answer,
      { blocks: done.map((text) => ({ text })) },
      ...rest,
      { heading: "Where they differ", blocks: disputeBlocks(disputes) },
      { blocks: [step] },
    ]),
  };
}

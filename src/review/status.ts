import type { Warning } from "../core/errors.ts";
import { listOf, plural } from "../core/words.ts";
import type { Result } from "../decide/result.ts";
import { type Document, withContent } from "../report/document.ts";
import { agreementSentences, flatteryBlocks } from "../report/people.ts";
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
  /** The packet that was written, and the number of sets in it. */
  readonly packet: { readonly file: string; readonly sets: number } | null;
  /** The sweep by people's votes. */
  readonly result: Result;
  readonly disputes: readonly Dispute[];
  readonly warnings: readonly Warning[];
}

const MOST_LISTED = 20;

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

/** Where people's review of a sweep stands. */
export function reviewOutline({ imported, packet, result, disputes }: Reviewed): Document {
  const done = imported.map(importSentence);
  if (packet)
    done.push(
      `Wrote ${plural(packet.sets, "set")} to ${packet.file}. It opens in any browser, and saves a small file of picks. Give that to review --import.`,
    );
  const { summary, nextStep } = result.decision;
  const lines = disputes.slice(0, MOST_LISTED).map(({ example, judgments }) => {
    const each = judgments.map(({ judge, best, worst, reason }) => {
      const picks =
        best.length === 0
          ? "called it a tie"
          : `put ${listOf(best, 3)} first, and ${listOf(worst, 3)} last`;
      return `${judge} ${picks}${reason === null ? "." : `: "${reason}"`}`;
    });
    return { text: `On ${example}, ${each.join(" ")}` };
  });
  const hidden = disputes.length - MOST_LISTED;
  return {
    title: "Review",
    sections: withContent([
      { blocks: done.map((text) => ({ text })) },
      {
        blocks: [summary, ...agreementSentences(result)].map((text) => ({ text })),
      },
      { blocks: flatteryBlocks(result) },
      {
        heading: "Where they differ",
        blocks: [
          ...lines,
          ...(hidden > 0 ? [{ text: `--json lists the other ${plural(hidden, "set")}.` }] : []),
        ],
      },
      {
        blocks:
          nextStep.kind === "review" && !packet
            ? [{ text: `Next: ${nextStep.advice} ${nextStep.command}` }]
            : [],
      },
    ]),
  };
}

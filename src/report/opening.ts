// How every form of the main report begins and ends.

import type { Result } from "../decide/result.ts";
import { type Block, note, stepBlock, summaryBlocks } from "./document.ts";
import { stopSentence } from "./words/next-step.ts";
import { basisSentences } from "./words/notes.ts";
import { conditionOf } from "./words/people.ts";

/** The answer, whatever holds it up, and what it rests on. */
export function openingBlocks(result: Result, isRunning = false): Block[] {
  const { decision, warnings } = result;
  const basis = basisSentences(result, isRunning);
  // The summary says all that there is to say of these two.
  const obstacles = warnings.filter(
    ({ code, effect }) => effect === "withholds" && !["depends-on", "few-examples"].includes(code),
  );
  return [
    ...summaryBlocks(decision),
    ...obstacles.map(({ message, remedy }) => note(remedy ?? message)),
    ...(basis ? [note(basis)] : []),
  ];
}

/** @param isFull Whether this is the full report, which need not say how to write itself. */
export function nextBlocks(
  { next, configs, decision, report, warnings }: Result,
  isFull = false,
): Block[] {
  const where = report && !isFull ? `The full report is in ${report}` : undefined;
  const withReport = (block: Block): Block[] => (where ? [block, note(where)] : [block]);
  if (next) return withReport({ next: next.advice });
  if (configs.length === 1)
    return withReport({ next: "To compare it with another config, add one and run this again." });
  const isDone = decision.nextStep.kind === "ship" && (isFull || report !== undefined);
  return withReport(
    isDone
      ? { next: stopSentence(decision, conditionOf(decision, warnings)) }
      : stepBlock(decision.nextStep),
  );
}

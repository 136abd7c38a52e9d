import { formatCount, listOf, money, plural, quote } from "../core/words.ts";
import { beforeAfterBlock } from "../gate/before-after.ts";
import { FIRST_EXAMPLES } from "../gate/next-step.ts";
import { changeTable } from "../gate/report.ts";
import {
  type Block,
  type Document,
  note,
  otherWarnings,
  stepBlock,
  summaryBlocks,
  warningBlocks,
  withContent,
} from "../report/document.ts";
import { editsOf, proposalSentence, shortName, trialSentence } from "./proposal-words.ts";
import type { Improvement } from "./result.ts";

/** A search with no text to show lists so many of its latest proposals. The rest are folded. */
const LATEST_PROPOSALS = 6;

export function improvementOutline(result: Improvement, isRunning = false): Document {
  const { factor, improved, changes, regressed, beforeAndAfter, nextStep, gain } = result;
  const hasAnswer = gain !== null && !result.dependsOn?.withholds;
  const worse = hasAnswer ? beforeAndAfter.map(beforeAfterBlock) : [];
  const counts = `It did better on ${plural(result.betterOn, "example")}, and worse on ${regressed.length} (${listOf(regressed)}).`;
  const isSearching = isRunning && !result.candidate;
  const texts = result.proposals.flatMap(proposalInFull);
  const latest = result.candidate
    ? []
    : result.proposals.map(proposalInBrief).slice(-LATEST_PROPOSALS);
  return {
    title: `Improving ${factor}`,
    sections: withContent([
      {
        blocks: [
          ...(isRunning ? [{ text: "The search is running.", tone: "state" } as const] : []),
          ...summaryBlocks(result),
          note(basisOf(result)),
          ...(hasAnswer
            ? changeTable(changes, result.by === "score" ? result.scoredBy : null)
            : []),
          ...warningBlocks(otherWarnings(result.warnings, result.dependsOn)),
        ],
      },
      {
        heading: improved ? "The new text" : "The text that was tested",
        blocks: textBlocks(result),
      },
      {
        heading: "The examples that got worse",
        blocks: worse.length > 0 ? [note(counts), ...worse.slice(0, FIRST_EXAMPLES)] : [],
      },
      {
        heading: isSearching ? "The proposals so far" : "The latest proposals",
        blocks: isSearching ? texts : latest.flat(),
      },
      { blocks: isRunning ? [] : [stepBlock(nextStep)] },
      {
        heading: "More examples that got worse",
        isFolded: true,
        blocks: worse.slice(FIRST_EXAMPLES),
      },
      {
        heading: "Each proposal's text",
        isFolded: true,
        blocks: isSearching ? [] : texts,
      },
    ]),
  };
}

/** What the answer rests on, and what it cost. */
function basisOf({
  gain,
  changes,
  scoredBy,
  judges,
  spend,
  proposals,
  examples,
}: Improvement): string {
  const by = scoredBy === null ? `judged by ${listOf(judges)}` : `scored by ${quote(scoredBy)}`;
  const tested = Math.max(0, ...changes.map((change) => change.examples));
  const basis =
    gain === null
      ? `Proposals are tried on up to ${plural(examples.tuning, "example")}, ${by}. The other ${formatCount(examples.heldOut)} are used only for the final test of a proposal that does well.`
      : `This rests on ${plural(tested, "example")} that the search had not seen, ${by}.`;
  const counts = [
    plural(proposals.length, "proposal"),
    plural(spend.runs, "run"),
    ...(spend.judgeCalls > 0 ? [plural(spend.judgeCalls, "judge call")] : []),
  ];
  return `${basis} The search has taken ${listOf(counts)}${spend.cost ? `, and has cost ${money(spend.cost)}` : ""}.`;
}

/** Who wrote the text that went to the confirmation, and how it differs from the user's own. */
function textBlocks({ value, baseline, model }: Improvement): Block[] {
  if (value === null || !baseline) return [];
  const author =
    model === null ? "machine-written, by the design's proposer" : `model-written, by ${model}`;
  return [
    note(`It is ${author}. This is how it differs from ${shortName(baseline.id)}:`),
    { diff: editsOf(baseline.value, value) },
  ];
}

type Proposal = Improvement["proposals"][number];

function outcomeOf({ rejected, trial }: Proposal): string {
  return rejected ? `Rejected. ${rejected}` : trialSentence(trial);
}

function proposalInBrief(proposal: Proposal, index: number): Block[] {
  return [{ text: proposalSentence(index, proposal) }, { items: [outcomeOf(proposal)] }];
}

function proposalInFull(proposal: Proposal, index: number): Block[] {
  const { parent, parentValue, value } = proposal;
  return [
    { text: `Proposal ${index + 1}, based on ${shortName(parent)}. ${outcomeOf(proposal)}` },
    ...(value ? [{ diff: editsOf(parentValue, value) }] : []),
  ];
}

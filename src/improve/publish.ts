import { listOf, percent, plural, quote } from "../core/words.ts";
import type { Change } from "../decide/measurements.ts";
import { isDependence, type Rerun } from "../decide/settling.ts";
import { stepToResume } from "../gate/next-step.ts";
import { changeSentence, lossSentence, mustPassReason, standingSentences } from "../gate/words.ts";
import type { Step } from "../report/document.ts";
import { adviceToSettle, eachWay, publishDependence } from "../report/words/dependence.ts";
import { warningOf, whyWithheld } from "../report/words/findings.ts";
import { publishRequirement, ruleClause } from "../report/words/rules.ts";
import { type Sentences, summaryOf } from "../report/words/summary.ts";
import type { ImproveOptions } from "./options.ts";
import type { Confirmation, ImprovementFacts } from "./outcome.ts";
import { shortName } from "./proposal-words.ts";
import type { Improvement } from "./result.ts";

/** How to give the command again, and what it was given. */
type Invocation = Pick<Rerun, "again"> & Pick<ImproveOptions, "out" | "maxCost">;

const KEEP = "Keep the text that you have";

/** A search's facts, with their sentences. Without an invocation, its next step has no command. */
export function publishImprovement(facts: ImprovementFacts, invocation?: Invocation): Improvement {
  const { confirmation, findings, ...fields } = facts;
  const measured = typeof confirmation === "object" ? confirmation : undefined;
  const {
    rules = [],
    losses = [],
    changes = [],
    betterOn = 0,
    regressed = [],
    beforeAndAfter = [],
  } = measured ?? {};
  const found = findings.find(isDependence);
  return {
    ...fields,
    changes,
    betterOn,
    regressed,
    beforeAndAfter,
    requirements: rules.map(publishRequirement),
    losses: losses.map(({ because: _, ...change }) => change),
    ...summaryOf(conclusionOf(facts)),
    dependsOn: found ? publishDependence(found) : null,
    nextStep: nextStepOf(facts, measured, invocation),
    warnings: findings.map(warningOf),
  };
}

/** The cost and the latency, where they are shown to have risen. */
function pricesIn({ changes }: Confirmation): Change[] {
  return changes.filter(
    ({ kind, shown }) => shown === "worse" && (kind === "cost" || kind === "latencyMs"),
  );
}

function drawbacksIn(confirmation: Confirmation): string[] {
  const prices = pricesIn(confirmation).map(({ kind, baseline, candidate }) => {
    const ratio = candidate / baseline;
    if (kind !== "cost") return "is slower";
    if (!Number.isFinite(ratio)) return "costs more";
    return ratio < 2
      ? `costs ${percent(ratio - 1)} more`
      : `costs ${Number(ratio.toFixed(1))} times as much`;
  });
  const lost = confirmation.losses.map(({ kind, name }) =>
    kind === "metric" ? quote(name) : "errors",
  );
  return [...prices, ...(lost.length > 0 ? [`is worse on ${listOf([...new Set(lost)])}`] : [])];
}

function conclusionOf(facts: ImprovementFacts): Sentences {
  const { improved, confirmation, baseline, candidate, proposals, factor } = facts;
  const count = plural(proposals.length, "proposal");
  if (!baseline) return [`No answer yet: the search has not finished. It has ${count} so far.`];
  const yours = shortName(baseline.id);
  if (!candidate) {
    const why =
      proposals.length === 0
        ? "the budget left no room for a proposal"
        : proposals.every(({ rejected }) => rejected)
          ? "every proposal was rejected"
          : `none of ${plural(proposals.filter(({ rejected }) => !rejected).length, "tested proposal")} was shown to be a better choice than ${yours}`;
    return [`${KEEP}: ${why}.`];
  }
  if (!confirmation)
    return ["No answer yet: the best proposal has not finished its test on new examples."];
  if (confirmation === "unmeasured")
    return ["No answer yet: the test of the best proposal gave no result that could be measured."];

  const { gain, difference, confidence, earlier, obstacle, losses } = confirmation;
  if (obstacle?.because === "withheld")
    return [
      `No answer yet: ${whyWithheld(obstacle.finding)}.`,
      ...(isDependence(obstacle.finding) ? eachWay(obstacle.finding) : []),
    ];
  const drawbacks = drawbacksIn(confirmation);
  const but = drawbacks.length > 0 ? ` But it ${listOf(drawbacks)}.` : "";
  const level = `${Number((100 * confidence).toPrecision(6))}%`;
  const partners = Object.entries(candidate.levels)
    .filter(([name]) => name !== factor)
    .map(([name, value]) => `${name} set to ${shortName(value)}`);
  return [
    improved
      ? `The new text is better than ${yours}. This is proven, with ${level} confidence.${but}`
      : whyUnconfirmed(confirmation),
    ...standingSentences(
      difference,
      gain,
      { baseline: yours, candidate: "the new text" },
      facts.scoredBy ?? "",
    ),
    partners.length > 0 && `The new text was run with ${listOf(partners)}.`,
    ...losses.map(lossSentence),
    ...pricesIn(confirmation).map(changeSentence),
    earlier > 0 &&
      `The test is stricter than usual, since these examples have already tested ${plural(earlier, "other text")}.`,
  ];
}

function whyUnconfirmed({ obstacle, gain }: Confirmation): string {
  switch (obstacle?.because) {
    case "few-examples":
      return `No answer yet: only ${plural(obstacle.examples, "example")} of the final test could be measured.`;
    case "must-pass":
      return `${KEEP}: the new one does not pass ${obstacle.check.example}, an example that it must pass. ${mustPassReason(obstacle.check)}`;
    case "rule":
      return `${KEEP}: the new one ${ruleClause(obstacle.check)}.`;
    default:
      return `${KEEP}: the new one is ${gain.upper < 0 ? "worse" : "not proven to be better"}.`;
  }
}

function nextStepOf(
  facts: ImprovementFacts,
  measured: Confirmation | undefined,
  invocation: Invocation | undefined,
): Step {
  const { improved, factor, label, stopped, findings, confirmation, proposals } = facts;
  const retry = invocation?.again({ label, retryErrors: true });
  if (stopped !== "finished")
    return (
      (invocation && stepToResume(stopped, invocation.maxCost, invocation.again)) ?? {
        advice: `Fix whatever stopped the search, and carry on with the same command${retry ? ":" : "."}`,
        command: retry,
      }
    );
  if (improved && measured) {
    const read =
      drawbacksIn(measured).length > 0
        ? `Decide whether the gain is worth having, given that the new text ${listOf(drawbacksIn(measured))}. If it is, read the new text`
        : "Read the new text";
    const use = `use it for ${quote(factor)} in your design`;
    if (!invocation) return { advice: `${read}, and ${use}.` };
    if (invocation.out) return { advice: `${read} in ${invocation.out}, and ${use}.` };
    return {
      advice: `${read}, and ${use}. This writes it to a file. Its options name the search that is already stored, so it spends nothing:`,
      command: invocation.again({ out: `${label}.txt`, retryErrors: false }),
    };
  }
  const found = findings.find(isDependence);
  if (retry && found?.unknown.about === "failures")
    return { ...adviceToSettle(found, true), command: retry };
  const obstacle = measured?.obstacle;
  if (obstacle?.because === "withheld")
    return { advice: "Do what the warning says, and search again." };
  if (confirmation === "unmeasured" || obstacle?.because === "few-examples")
    return {
      advice: "Fix what kept those runs from being measured, and make them again.",
      command: retry,
    };
  if (proposals.length > 0 && proposals.every(({ rejected }) => rejected))
    return { advice: "Change the proposer so that its texts are not rejected, and search again." };
  const isPromising = measured && measured.gain.estimate > 0 && obstacle?.because !== "must-pass";
  return {
    advice: isPromising
      ? "Change nothing for now. To give a new text a better chance of proof, add examples and search again."
      : "Change nothing. To try again, search under a new --label, with more --proposals or another proposer.",
  };
}

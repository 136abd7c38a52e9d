import { formatCount } from "../../core/words.ts";
import type { Levers } from "../recommendation/next-step.ts";
import type { Decision, NextStep } from "../result.ts";

/** Warnings that make a model's verdict doubtful until people have confirmed it. */
const DOUBTS = ["same-family", "panel-split"];

/** Asks people, in place of the step that the evidence alone suggests, where their votes come first. */
export function withPeople(
  step: NextStep,
  { basis, check, deploy, withheld }: Pick<Decision, "basis" | "check" | "deploy" | "withheld">,
  codes: readonly string[],
  { command, sweep }: Levers,
  judgments: number,
): NextStep {
  const { status, votes, votesLeft } = check;
  if (basis === "judge" && status === "overruled") {
    const advice = "Go by people's votes, or mend the judge. For their verdict:";
    return {
      kind: "fix",
      amount: 0,
      cost: 0,
      advice,
      command: command("fit", { basis: "people" }),
    };
  }
  const next = `next-${votes}.csv`;
  const isDoubted =
    status === "open" || (status === "unchecked" && codes.some((code) => DOUBTS.includes(code)));
  const isFaulty =
    step.kind === "fix" &&
    withheld !== null &&
    !codes.some((code) => ["few-examples", "not-reviewed"].includes(code));
  if (basis === "people" ? deploy !== null || isFaulty : step.kind !== "ship" || !isDoubted)
    return step;
  if (!sweep && votes >= judgments) {
    const advice =
      "People have judged every set of the judge's file. Add sets on new examples to that, and then run:";
    return {
      kind: "more-examples",
      amount: votesLeft ?? 0,
      cost: null,
      advice,
      command: command("fit", { next }),
    };
  }
  const short =
    votes + (votesLeft ?? 0) > judgments && !sweep?.unfinished
      ? " If the sets run out first, add examples."
      : "";
  const left = votesLeft ? `about ${formatCount(votesLeft)} more votes` : "votes";
  const ask = `Ask people for ${left} on the sets that bear on the decision${basis === "judge" ? ", to check the judge before you ship" : ""}.`;
  return {
    ...{ kind: "review", amount: votesLeft ?? 0, cost: 0 },
    advice: `${ask}${short} ${sweep ? "They review in the viewer" : "This writes the next rows for them"}:`,
    command: sweep ? command("view") : command("fit", { next }),
  };
}

// The one thing to do about the gate's outcome.

import { formatCount, listOf, money, quote, shellWord } from "../core/words.ts";
import type { Stopped } from "../decide/result.ts";
import type { Rerun } from "../decide/settling.ts";
import type { Step } from "../report/document.ts";
import { leadInWords } from "../report/units.ts";
import { type Loss, nameInOptions } from "./other-metrics.ts";
import type { PairFacts } from "./pair.ts";
import { mustPassReason } from "./words.ts";

/** How to give the command again, and what it was given that a step builds on. */
export interface Invocation extends Rerun {
  readonly options: {
    readonly out?: readonly string[];
    readonly metrics?: readonly string[];
    readonly acceptWorse?: readonly string[];
  };
}

/** A report opens with so many of the examples that got worse. */
export const FIRST_EXAMPLES = 3;
/** A wider margin is offered only up to this share of the scale. */
const WIDEST_MARGIN = 0.25;

/** @param showable How many examples a full report can show before and after. */
export function nextStepOf(pair: PairFacts, showable: number, invocation: Invocation): Step {
  const { conclusion, candidate, broken } = pair;
  const { again } = invocation;
  if (conclusion.outcome === "regression") return holdBack(pair, showable, invocation);
  if (conclusion.outcome === "pass")
    return {
      advice:
        broken.length > 0
          ? "Read the examples that broke, and go ahead only if you can live with them. To fail a build on such examples, use bestworst check."
          : `Go ahead with ${candidate}.`,
    };
  if (conclusion.outcome === "undecided") return addExamples(pair);
  if (conclusion.because === "loss") return settleLoss(conclusion.loss, invocation);
  if (conclusion.because === "withheld")
    return {
      advice: "Fix the problem that this report opens with, and compare again:",
      command: again(),
    };
  const unchecked = pair.mustPass.find(({ outcome }) => outcome === "unchecked");
  return {
    advice:
      conclusion.because === "must-pass" && unchecked
        ? `Get a result for ${unchecked.example}. ${mustPassReason(unchecked)} Then:`
        : "Measure every run for that rule, or remove the rule. Then:",
    command: again(),
  };
}

/** For paid work that stopped before its end. Undefined if it did not, or if its calls must be mended first. */
export function stepToResume(
  stopped: Stopped,
  maxCost: number | null | undefined,
  again: Rerun["again"],
): Step | undefined {
  const kept = "Nothing that is stored is paid for again";
  if (stopped === "budget")
    return maxCost
      ? {
          advice: `Raise the budget, to ${money(2 * maxCost)} for instance, and carry on. ${kept}:`,
          command: again({ maxCost: 2 * maxCost }),
        }
      : { advice: `Raise the budget, and give the same command to carry on. ${kept}.` };
  if (stopped !== "interrupted" && stopped !== "provider") return undefined;
  const when = stopped === "provider" ? " once the provider answers" : "";
  return { advice: `Carry on${when}. ${kept}:`, command: again() };
}

function holdBack(
  { conclusion, losses }: PairFacts,
  showable: number,
  { again, options }: Invocation,
): Step {
  if (conclusion.because === "rule")
    return { advice: "Hold the change back until it keeps your rules." };
  if (conclusion.because === "loss") {
    const lost = [...new Set(losses.map(nameInOptions))];
    const accepted = shellWord([...(options.acceptWorse ?? []), ...lost].join());
    return {
      advice: "Hold the change back.",
      alternative: `If you can live with the loss in ${listOf(lost.map(quote))}, pass --accept-worse ${accepted}.`,
    };
  }
  const advice = "Hold the change back, and find out why those examples got worse.";
  return showable > FIRST_EXAMPLES && !options.out?.length
    ? {
        advice: `${advice} This writes a page with more of them:`,
        command: again({ out: ["gate.html"] }),
      }
    : { advice };
}

function addExamples({ conclusion, difference, lead, moreExamples, changes }: PairFacts): Step {
  const { scale, clusters } = difference;
  const cost = changes.find(({ kind }) => kind === "cost");
  const price =
    cost?.candidate && moreExamples && clusters === null
      ? ` Running both sides on them would cost about ${money(moreExamples * (cost.baseline + cost.candidate))}.`
      : "";
  const noun = clusters === null ? "examples" : "clusters of examples";
  const advice = `Add ${moreExamples === null ? "" : `about ${formatCount(moreExamples)} `}more ${noun}, and compare again.${price}`;
  const risk = -lead.lower;
  if (conclusion.because !== "open" || risk > WIDEST_MARGIN * scale.widest) return { advice };
  const step = 10 ** (Math.floor(Math.log10(risk)) - 1);
  const margin = Number(((Math.floor(risk / step) + 1) * step).toPrecision(2));
  const alternative =
    scale.units.by === "wins"
      ? `Or, to accept a win rate as low as ${Number((50 * (1 - margin)).toFixed(2))}%, pass --margin ${margin}. `
      : `Or, if a loss of ${leadInWords(scale.units, margin)} would not matter, pass --score-margin ${margin}.`;
  return { advice, alternative };
}

function settleLoss({ because, name }: Loss, { again, options }: Invocation): Step {
  if (because === "no-direction") {
    const others = options.metrics?.filter((metric) => metric !== name) ?? [];
    return {
      advice: `Say which way is better. If a higher ${quote(name)} is better, run:`,
      command: again({ metrics: [...others, `${name}=higher`] }),
      alternative: `If a lower one is better, write ${shellWord(`${name}=lower`)} instead.`,
    };
  }
  return because === "blank"
    ? {
        advice: "Measure those runs, and compare again.",
        alternative: "To leave them out instead, pass --on-error exclude.",
      }
    : {
        advice: "Find out why those runs failed. If it is the config's own fault, say so:",
        command: again({ onError: "worst" }),
        alternative: "If it is not, pass --on-error exclude instead.",
      };
}

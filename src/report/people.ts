// How the judge compares with people, and with other judges.

import { listOf, percent, plural, signed } from "../core/words.ts";
import type { Result } from "../decide/result.ts";
import { MIN_EXAMPLES } from "../decide/settings.ts";
import { type Block, column, type Document, note } from "./document.ts";
import { wholePoints } from "./units.ts";
import { inWinRate } from "./words/people.ts";
import { provenSentence } from "./words/switching.ts";

/** How much the judge overrates each config, if it clearly over- or underrates any. */
export function flatteryBlocks({ decision: { check, confidence } }: Result): Block[] {
  const rows = check.flattery.map(({ id, lower, estimate, upper }) => {
    const [low, mid, high] = [lower, estimate, upper].map((net) =>
      Math.max(-1, Math.min(1, inWinRate(net))),
    );
    return { id, low, mid, high };
  });
  if (rows.length === 0) return [];
  if (rows.every(({ low, high }) => low <= 0 && high >= 0))
    return [note("So far, there is no clear sign that the judge overrates any config.")];
  return [
    note(
      `The table compares each config's win rate against ${check.against} by the judge with that by people, from all the judgments of each. Above 0, the judge overrates the config, and below 0 it underrates it.`,
    ),
    {
      columns: [
        column("Config", rows, ({ id }) => id),
        {
          title: `Overrated by, in points (${percent(confidence)} interval)`,
          cells: rows.map(
            ({ low, mid, high }) =>
              `${wholePoints(mid)} (${wholePoints(low)} to ${wholePoints(high)})`,
          ),
        },
      ],
      strips: { title: "Points", format: wholePoints, after: 1, spans: rows },
    },
  ];
}

/** How often each two judges agree, and whether an edit to the judge has changed that. */
export function agreementSentences(result: Result): string[] {
  const shares = result.agreement.map(({ judges, sets, observed, chance }, index) =>
    index === 0
      ? `On the ${plural(sets, "comparison")} in which ${listOf(judges)} saw exactly the same outputs, they agree ${percent(observed)} of the time on which of two outputs is better. Chance alone would give ${percent(chance)}.${sets < MIN_EXAMPLES ? " Those are too few comparisons to go by." : ""}`
      : `For ${listOf(judges)} it is ${percent(observed)}, on ${plural(sets, "comparison")}.`,
  );
  const { agreementChange: change } = result;
  return [shares.join(" "), change ? changeSentences(change) : ""].filter(Boolean);
}

function changeSentences({
  examples,
  before,
  after,
  lower,
  upper,
}: NonNullable<Result["agreementChange"]>): string {
  return (
    `The judge has been edited. On ${plural(examples, "reviewed example")}, it now agrees with people ${percent(after)} of the time, against ${percent(before)} for its last version that was run on every example. ` +
    `The change could really be anywhere from ${wholePoints(lower)} to ${wholePoints(upper)} points.` +
    (lower > 0
      ? " If the edit was written around these very examples, it may do less well on others."
      : "")
  );
}

/** The same as statistics, for a reader who asks for the details. */
export function kappaSentences({ agreement, decision }: Result): string[] {
  const each = agreement.flatMap(({ judges, kappa, lower, upper, cohensKappa }) => {
    if (kappa === null) return [];
    const interval =
      lower === null || upper === null
        ? ""
        : ` (${percent(decision.confidence)} interval ${lower.toFixed(2)} to ${upper.toFixed(2)})`;
    const cohens =
      cohensKappa === null ? "" : `, and Cohen's kappa is ${signed(cohensKappa).replace("+", "")}`;
    return `For ${listOf(judges)}, kappa is ${kappa.toFixed(2)}${interval}${cohens}.`;
  });
  const about =
    "Kappa is 0 for judges who toss a coin, and 1 for judges who always agree. Cohen's kappa is stricter: it gives no credit for liking the same configs.";
  return each.length > 0 ? [...each, about] : [];
}

/** Warnings about the sweep's verdict, which a trial on a part of it does not give. */
const OF_VERDICT = [
  "too-few-votes",
  "few-examples",
  "no-signal",
  "length-bias",
  "one-reviewer",
  "judges-disagree",
];

export function trialWarnings({ warnings }: Result): Result["warnings"] {
  return warnings.filter(({ code }) => !OF_VERDICT.includes(code));
}

/**
 * What trying an edited judge on the reviewed sets has shown.
 * @param command Gives the line that runs a command on this sweep.
 */
export function trialOutline(
  result: Result,
  command: (name: string, options?: object) => string,
): Document {
  const { agreementChange: change, decision } = result;
  const report = (
    answer: string,
    figures: string,
    next: string,
    line: string,
    alternative?: string,
  ): Document => ({
    title: "The edited judge",
    sections: [
      { blocks: [{ text: answer, tone: "lead" }, { text: figures }] },
      { blocks: [{ next, command: line, alternative }] },
    ],
  });
  if (!change)
    return report(
      "No answer: there is no earlier judge of the reviewed examples to compare this one with.",
      [
        "Either the judge has not been edited, or the edit was undone.",
        ...agreementSentences(result),
      ].join(" "),
      "Edit the judge, and try it again:",
      command("run", { reviewed: true }),
    );
  const proven = provenSentence(decision.confidence);
  const figures = changeSentences(change);
  if (change.lower > 0)
    return report(
      `The edited judge agrees with people more often. ${proven}`,
      figures,
      "This trial covered only the examples that people have reviewed. Run the edited judge on the rest, which pays for judging their stored outputs again:",
      command("run"),
      `To see the number of calls and their cost first, run: ${command("plan")}`,
    );
  if (change.upper < 0)
    return report(
      `The edited judge agrees with people less often. ${proven}`,
      figures,
      "Undo the edit, which brings back the earlier judgments at no cost. Then run:",
      command("run"),
    );
  return report(
    "No answer yet on whether the edit helps the judge to agree with people.",
    figures,
    "Have people review more, and then try the edit again. They review in the viewer:",
    command("view"),
  );
}

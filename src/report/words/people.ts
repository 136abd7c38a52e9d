import { listOf, plural } from "../../core/words.ts";
import type { JudgeCheck } from "../../decide/result.ts";
import { points } from "../units.ts";

/** A difference of two net preferences, as a difference of win rates. */
export function inWinRate(net: number): number {
  return net / 2;
}

/** Whose verdict this is, and whether people have checked it. It is empty for an unchecked judge that is not known to be a model. */
export function checkSentences(
  check: JudgeCheck,
  basis: "judge" | "people",
  models: readonly string[],
): string[] {
  const { status, choice, votes, against, flattery } = check;
  const isTheirs = basis === "people";
  const whose = isTheirs
    ? votes > 0 && `Judged by people, with ${plural(votes, "vote")}.`
    : models.length > 0 && `Judged by ${listOf(models)}.`;
  const its = `the judge's choice${choice === null ? "" : ` of ${choice}`}`;
  const [they, counted] = isTheirs ? ["They", ""] : ["People", `, with ${plural(votes, "vote")}`];
  const finding = {
    unchecked: !isTheirs && models.length > 0 && "Nobody has checked this judge yet.",
    open: `${they} have neither confirmed nor overruled ${its} so far${counted}.`,
    confirmed: `${they} have confirmed ${its}${counted}.`,
    overruled: `${they} have overruled ${its}${counted}.`,
  }[status];
  const flattered = flattery.find(({ id, lower }) => id === choice && lower > 0);
  const flatters =
    flattered &&
    `The judge overrates ${choice}: it gives it a win rate against ${against} about ${points(inWinRate(flattered.estimate))} higher than people do.`;
  return [whose, finding, flatters].filter((sentence): sentence is string => Boolean(sentence));
}

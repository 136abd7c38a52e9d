import { listOf, plural } from "../../core/words.ts";
import type { Decision, JudgeCheck } from "../../decide/result.ts";
import { points } from "../units.ts";

/** A difference of two net preferences, as a difference of win rates. */
export function inWinRate(net: number): number {
  return net / 2;
}

/** Words that follow "Deploy X", where people's verdict would not stand without one of them. */
export function conditionOf(
  { basis, check }: Pick<Decision, "basis" | "check">,
  warnings: readonly { readonly code: string }[],
): string {
  // Where people only check a judge, the verdict is still the judge's.
  const isTheirs = basis === "people" || check.status === "unchecked";
  const isNarrow = warnings.some(({ code }) => code === "one-reviewer");
  return isTheirs && isNarrow ? ", if the people who voted speak for your users" : "";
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
    ? votes > 0 &&
      `Judged by people, with ${plural(votes, "vote")}, so this speaks for those who voted.`
    : models.length > 0 && `Judged by ${listOf(models)}.`;
  const its = `the ${isTheirs ? "automatic " : ""}judge's choice${choice === null ? "" : ` of ${choice}`}`;
  const [they, counted] = isTheirs ? ["They", ""] : ["People", `, with ${plural(votes, "vote")}`];
  const finding = {
    unchecked: !isTheirs && models.length > 0 && "Nobody has checked this judge yet.",
    open: `${they} have not yet settled whether ${its} is good enough${counted}.`,
    confirmed: `${they} have confirmed ${its}${counted}.`,
    overruled: `${they} have overruled ${its}${counted}.`,
  }[status];
  const flattered = flattery.find(({ id, lower }) => id === choice && lower > 0);
  const flatters =
    flattered &&
    `The ${isTheirs && status === "open" ? "automatic " : ""}judge overrates ${choice}. Its win rate against ${against} is about ${points(inWinRate(flattered.estimate))} higher by the judge than by people.`;
  const doubt = `Do not rely on its choice of ${choice} until more votes are in.`;
  return (
    flatters && status === "open" ? [whose, flatters, doubt] : [whose, finding, flatters]
  ).filter((sentence): sentence is string => Boolean(sentence));
}

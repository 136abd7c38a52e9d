import { InputError } from "../core/errors.ts";
import type { Fields } from "../core/json.ts";
import { LIMITS } from "../core/limits.ts";
import { quote } from "../core/words.ts";
import { readJudgment } from "../judges/judge.ts";
import { inReviewOrder } from "../results/judged-sets.ts";
import type { Lineup, Sweep } from "../results/sweep.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import type { StoredDesign } from "../spec/stored.ts";
import { judgeNames } from "../spec/stored.ts";

/** Undefined for a set that there is nothing to pick from, yet or at all. */
export function lineupOf(sweep: Sweep, set: PlannedSet): Lineup | undefined {
  const fingerprint = sweep.exampleFingerprint(set.example);
  const members = sweep.members(set);
  const lineup =
    fingerprint !== undefined && members.every(({ output }) => output)
      ? sweep.lineup(fingerprint, members)
      : undefined;
  return lineup && lineup.candidates.length > 1 && lineup.candidates.length <= LIMITS.pickSetSize
    ? lineup
    : undefined;
}

/** The next set that nobody has reviewed or, failing that, the next that this person has not. */
export function nextToReview(
  sweep: Sweep,
  reviewer: string,
  after: PlannedSet | undefined,
): PlannedSet | undefined {
  const queue = inReviewOrder(sweep.sets());
  const start = after ? queue.indexOf(after) + 1 : 0;
  let second: PlannedSet | undefined;
  for (const set of [...queue.slice(start), ...queue.slice(0, start)]) {
    const lineup = lineupOf(sweep, set);
    const reviews = lineup && sweep.results.reviews(lineup.key);
    if (reviews?.length === 0) return set;
    if (reviews?.every((review) => review.reviewer !== reviewer)) second ??= set;
  }
  return second;
}

/**
 * Stores a person's judgment of a set.
 * @param key That of the line-up that they were shown.
 * @param reply As a judge's is: the labels of a best and a worst, or a tie.
 */
export function reviewSet(
  sweep: Sweep,
  set: PlannedSet,
  reviewer: string,
  key: unknown,
  reply: Fields,
): void {
  const lineup = lineupOf(sweep, set);
  if (!lineup || lineup.key !== key)
    throw new InputError(
      "stale-review",
      "This set's outputs changed while it was shown. Open the review again.",
    );
  const judgment = readJudgment(reply, lineup.candidates.length, true);
  if ("failure" in judgment)
    throw new InputError(
      "bad-review",
      "Pick one output as the best, and another as the worst. Go back to do so.",
    );
  const reason = judgment.reason?.trim() || null;
  sweep.results.saveReview(lineup.key, { ...judgment, reviewer, reason });
}

export const LONGEST_NAME = 80;

export function reviewerOf(design: StoredDesign, typed = ""): string {
  const name = typed.trim().normalize("NFC");
  if (name === "" || name.length > LONGEST_NAME)
    throw new InputError("bad-reviewer", `Give your name, in at most ${LONGEST_NAME} characters.`);
  if (judgeNames(design).includes(name))
    throw new InputError(
      "bad-reviewer",
      `${quote(name)} already names a judge or a metric. Choose another name.`,
    );
  return name;
}

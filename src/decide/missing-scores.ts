import { formatCount, listOf } from "../core/words.ts";
import type { Caution } from "./cautions.ts";

/** How many scores a config should have, and how many of them it lacks. */
export interface Scored {
  readonly id: string;
  readonly due: number;
  readonly missing: number;
}

/** An excess share of missing scores that is too small to move a verdict. */
const HARMLESS = 0.05;
/** The likelihood-ratio statistic at three standard errors. */
const BEYOND_CHANCE = 9;

/**
 * Scores that are missing evenly are no evidence. Those that fall on one config may be its worst
 * runs, as when a metric cannot parse a refusal, and then the rest cannot stand for it.
 */
export function* aboutUnevenScores(configs: readonly Scored[], remedy: string): Generator<Caution> {
  const total = (count: "due" | "missing"): number =>
    configs.reduce((sum, config) => sum + config[count], 0);
  const [due, missing] = [total("due"), total("missing")];
  const uneven = configs.filter((own) => {
    const [otherDue, otherMissing] = [due - own.due, missing - own.missing];
    const gain =
      logLikelihood(own.missing, own.due) +
      logLikelihood(otherMissing, otherDue) -
      logLikelihood(missing, due);
    return own.missing / own.due - otherMissing / otherDue > HARMLESS && 2 * gain > BEYOND_CHANCE;
  });
  if (uneven.length === 0) return;
  const tallies = uneven.map(
    (own) => `${own.id} (${formatCount(own.missing)} of ${formatCount(own.due)})`,
  );
  yield {
    code: "uneven-scores",
    message: `More scores are missing for ${listOf(tallies)} than for the other configs, and those may be the worst runs. ${remedy}`,
    withhold: `too many scores of ${listOf(uneven.map(({ id }) => id))} are missing`,
  };
}

/** Of `count` events in `trials`, at their own rate. */
function logLikelihood(count: number, trials: number): number {
  const term = (part: number): number => (part > 0 ? part * Math.log(part / trials) : 0);
  return term(count) + term(trials - count);
}

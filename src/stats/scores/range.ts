import type { Runs } from "../../core/runs.ts";

/** The lowest score and the highest. */
export type ScoreRange = readonly number[];

/** What a dataset's scores are like. */
export interface ScoreScale {
  readonly range: ScoreRange;
  /** Whether every score is 0 or 1, on a range of 0 to 1. */
  readonly isPassFail: boolean;
  /** False where the range is only that of the scores seen, so that its width means nothing. */
  readonly isBounded: boolean;
}

/**
 * The range is the one given, else the metric's own, else 0 to 1 if all the scores fit, else the
 * observed range widened to include 0. The observed range alone would rule out any collapse that
 * has not happened yet. A range is always widened to hold every score.
 */
export function scoreScaleOf(
  { score, scoreRange, turnedIn, scale = turnedIn }: Runs,
  given = scoreRange,
): ScoreScale {
  if (scale) return scale;
  let [least, most, isPassFail] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, true];
  for (const value of score ?? []) {
    if (Number.isNaN(value)) continue;
    least = Math.min(least, value);
    most = Math.max(most, value);
    isPassFail &&= value === 0 || value === 1;
  }
  const bounds = given ?? (least >= 0 && most <= 1 ? [0, 1] : undefined);
  const [low, high] = bounds ?? [0, 0];
  const range = [Math.min(low, least), Math.max(high, most)] as const;
  return {
    range,
    isBounded: bounds !== undefined,
    isPassFail: isPassFail && range[0] === 0 && range[1] === 1,
  };
}

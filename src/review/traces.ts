import { InputError } from "../core/errors.ts";
import type { Failure } from "../results/failures.ts";
import { failuresOf, reviewOf } from "../results/failures.ts";
import type { Sweep } from "../results/sweep.ts";

/** The production traces that failed, each with what people have made of it. */
export function tracesToReview(monitor: Sweep): (Failure & { readonly review: string })[] {
  return failuresOf(monitor).map((own) => ({ ...own, review: reviewOf(monitor, own.key) }));
}

/** Stores a person's word on a trace: that it is a "failure", or that it is "fine". */
export function reviewTrace(monitor: Sweep, key: string, reviewer: string, word: unknown): void {
  if (
    !failuresOf(monitor).some((own) => own.key === key) ||
    (word !== "failure" && word !== "fine")
  )
    throw new InputError(
      "bad-review",
      "This trace is not among the failures now. Open the review again.",
    );
  const [best, worst] = word === "fine" ? [0, null] : [null, 0];
  monitor.results.saveReview(key, { reviewer, reason: null, best, worst });
}

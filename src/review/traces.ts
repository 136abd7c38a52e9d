import { InputError } from "../core/errors.ts";
import type { TraceReviews } from "../results/people/trace-reviews.ts";

/** Stores a person's word on a trace: that it is a "failure", or that it is "fine". */
export function reviewTrace(
  { monitor, failures }: TraceReviews,
  key: string,
  reviewer: string,
  word: unknown,
): void {
  if (!failures.some((own) => own.key === key) || (word !== "failure" && word !== "fine"))
    throw new InputError(
      "bad-review",
      "This trace is not among the failures now. Open the review again.",
    );
  const [best, worst] = word === "fine" ? [0, null] : [null, 0];
  monitor.results.saveReview({ key, reviewer, at: Date.now(), reason: null, best, worst });
}

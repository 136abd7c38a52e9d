import { InputError } from "../core/errors.ts";
import type { Controls } from "../sweep/execute.ts";
import type { SourceOptions } from "./source.ts";

export interface CompareOptions extends SourceOptions, Controls {
  /** Ids of configs. With two labels and neither of these, each config is compared with itself. */
  readonly baseline?: string;
  readonly candidate?: string;
  readonly baselineLabel?: string;
  /** Default: `label`, or else the one that ran last. */
  readonly candidateLabel?: string;
  /** What an undecided gate counts as. By default it neither passes nor fails, and the command exits 3. */
  readonly undecided?: "pass" | "fail";
  /** Across labels: ask again where the judge gave no answer. */
  readonly retryErrors?: boolean;
  /** Files to write, each ending in .md, .xml (JUnit), .html or .json. */
  readonly out?: readonly string[];
}

/** The two configs of a comparison within one file or label. */
export function pairOf({ baseline, candidate }: CompareOptions): {
  baseline: string;
  candidate: string;
} {
  if (baseline !== undefined && candidate !== undefined && baseline !== candidate)
    return { baseline, candidate };
  throw new InputError(
    "bad-option",
    "Name two different configs with --baseline and --candidate, or two sweeps with --baseline-label and --candidate-label.",
  );
}

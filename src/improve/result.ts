import type { Warning } from "../core/errors.ts";
import type { Change } from "../decide/measurements.ts";
import type {
  Interval,
  Requirement,
  Spend,
  Stopped,
  Summary,
  Unsettled,
} from "../decide/result.ts";
import type { BeforeAfter } from "../gate/before-after.ts";
import type { Step } from "../report/document.ts";

/** How a proposal did against one config, on the tuning examples. */
export interface Trial {
  readonly against: string;
  readonly comparisons: number;
  /** In the units of `gain`. For a score, `passFail` says whether it is only ever 0 or 1. */
  readonly lead: number;
  readonly passFail: boolean | null;
}

/** What `improve` returns, and prints with `--json`. */
export interface Improvement extends Summary, Pick<Unsettled, "dependsOn"> {
  readonly schemaVersion: 1;
  /** True only if the gain is confirmed on held-out examples, and every rule is met there. */
  readonly improved: boolean;
  readonly factor: string;
  /** The text that went to the confirmation, whether or not it passed. Null if none did. */
  readonly value: string | null;
  /** Its lead over the baseline there: in the score's units by score, and else in net preference. Positive is better. */
  readonly gain: Interval | null;
  /** Of that two-sided interval. It rises with each earlier confirmation on these examples. */
  readonly confidence: number | null;
  readonly by: "score" | "wins";
  /** The metric that judges or, where that is null, the judges that pick. */
  readonly scoredBy: string | null;
  readonly judges: readonly string[];
  /** Every measurement there, before and after. */
  readonly changes: readonly Change[];
  /** On how many examples it did better there, which it did worse on, and the first of those in full. */
  readonly betterOn: number;
  readonly regressed: readonly string[];
  readonly beforeAndAfter: readonly BeforeAfter[];
  /** How it stood there against each rule, and the other metrics on which it was worse than the baseline. */
  readonly requirements: readonly Requirement[];
  readonly losses: readonly Change[];
  /** The user's best config, with its text, and the new text with its best partner. */
  readonly baseline: { readonly id: string; readonly value: string } | null;
  readonly candidate: {
    readonly id: string;
    readonly levels: Readonly<Record<string, string>>;
  } | null;
  /** The levels that led to it, from the user's own. */
  readonly lineage: readonly string[];
  readonly proposals: readonly {
    readonly name: string;
    readonly parent: string;
    readonly parentValue: string;
    readonly value: string;
    readonly rejected: string | null;
    readonly examples: number;
    readonly trial: Trial | null;
  }[];
  /** The model that wrote them. Null for the user's own module or program. */
  readonly model: string | null;
  readonly examples: Readonly<Record<"tuning" | "heldOut", number>>;
  readonly label: string;
  readonly stopped: Stopped;
  readonly nextStep: Step;
  readonly spend: Spend;
  readonly warnings: readonly Warning[];
}

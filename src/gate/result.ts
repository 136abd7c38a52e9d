import type { Warning } from "../core/errors.ts";
import type { Change } from "../decide/measurements.ts";
import type {
  Interval,
  Requirement,
  Sample,
  ScaleFields,
  Spend,
  Summary,
  Unsettled,
} from "../decide/result.ts";
import type { Step } from "../report/document.ts";
import type { BeforeAfter } from "./before-after.ts";

/**
 * `pass`: shown to be no worse than the margin, and to keep every rule. `regression`: shown to be worse, on any metric, or it
 * breaks a rule or fails a mustPass example. `undecided`: too few examples to say. `unfinished`: evidence that was asked for is missing,
 * or the outcome depends on something that the data does not settle.
 */
export type GateOutcome = "pass" | "regression" | "undecided" | "unfinished";

/** One candidate against one baseline. */
export interface GatePair extends Sample {
  readonly baseline: string;
  readonly candidate: string;
  readonly outcome: GateOutcome;
  readonly summary: string;
  /** The candidate's P(win) - P(lose), and its one-sided bounds at the confidence. */
  readonly net: number;
  readonly lower: number;
  readonly upper: number;
  readonly margin: number;
  readonly method: "paired" | "fitted";
  /** By score only, and then the outcome rests on it. All is in the score's units, over the shared examples. */
  readonly score: {
    readonly baseline: number;
    readonly candidate: number;
    /** The candidate's lead, and the lead's one-sided bounds at the confidence. Positive is better. */
    readonly lead: number;
    readonly lower: number;
    readonly upper: number;
    readonly margin: number;
    readonly range: readonly number[];
    readonly passFail: boolean;
  } | null;
  /** If undecided: about how many more it would take, should the estimate hold. */
  readonly moreExamples: number | null;
  /** Ids of examples. */
  readonly improved: readonly string[];
  readonly regressed: readonly string[];
  /** Those whose repeats show a fall beyond their own noise. They do not set the outcome, which is about future examples. */
  readonly broken: readonly string[];
  /** The first examples that got worse on whatever decides the outcome, with an output of each side. */
  readonly beforeAndAfter: readonly BeforeAfter[];
  readonly mustPass: readonly {
    readonly example: string;
    readonly outcome: "pass" | "fail" | "unchecked";
    readonly reason: string;
  }[];
  /** How the candidate stands against each rule. */
  readonly requirements: readonly Requirement[];
  readonly changes: readonly Change[];
  /** The changes that rule out a pass, each under the name that `acceptWorse` takes. */
  readonly losses: readonly {
    readonly name: string;
    readonly isCertain: boolean;
    readonly reason: string;
  }[];
}

/** Two configs that differ only in the level under test. */
export interface LevelPair extends Interval {
  readonly baseline: string;
  readonly candidate: string;
  readonly examples: number;
  /** Null where the candidate's lead is within noise, allowing for all the pairs. */
  readonly shown: "better" | "worse" | null;
}

/** What `compare` returns, and prints with `--json`. */
export interface GateResult
  extends Summary,
    Pick<Unsettled, "dependsOn">,
    Pick<ScaleFields, "better"> {
  readonly schemaVersion: 1;
  /** The worst of the pairs' outcomes. */
  readonly outcome: GateOutcome;
  /** Whether the command exits 0, which takes `undecided` into account. */
  readonly passed: boolean;
  readonly nextStep: Step;
  readonly confidence: number;
  /** Whether outcomes rest on mean scores, or on who beat whom. */
  readonly by: "score" | "wins";
  /** The name of the score. For picks it is null, and a sweep's `judges` are named. */
  readonly scoredBy: string | null;
  readonly judges: readonly string[];
  readonly pairs: readonly GatePair[];
  /** For a level against a level, which is then the only pair: the candidate's lead in each pair of configs. */
  readonly within?: readonly LevelPair[];
  /** For stored sweeps: the design's name, and each side's label with the time that it began. */
  readonly source?: { readonly name: string } & Readonly<
    Record<"baseline" | "candidate", { readonly label: string; readonly startedAt: string }>
  >;
  /** Across labels only: the parts of the design that differ between them. */
  readonly edited?: readonly string[];
  /** The input of each example that is listed, by its id, where it is known. A long one lacks its middle. */
  readonly inputs: Readonly<Record<string, string>>;
  /** Across labels only: what judging the two against each other has cost. */
  readonly spend?: Spend;
  readonly warnings: readonly Warning[];
}

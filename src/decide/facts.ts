// Everything that the analysis can find out about its evidence. report/words/findings.ts has the sentences.

import type { Bias } from "../stats/settings.ts";
import type { Sample, Units } from "./result.ts";

/** A run for the reader to look at. `line` is its line in a file, or 0. */
export interface SampleRun {
  readonly config: string;
  readonly example: string;
  readonly line: number;
}

/** So many of a config's runs or examples, out of so many. */
export interface Share {
  readonly id: string;
  readonly count: number;
  readonly of: number;
}

/** What an evidence check finds. Each withholds the verdicts until it is mended or accepted. */
export type Fault =
  | {
      code: "too-few-votes" | "uneven-scores";
      isScored: boolean;
      shares: Share[];
      runs: SampleRun[];
    }
  | { code: "missing-examples"; fullest: string; shares: Share[]; absent: string[] }
  | {
      code: "empty-outputs" | "refused-outputs" | "truncated-outputs";
      isEveryConfig: boolean;
      shares: Share[];
      runs: SampleRun[];
    }
  | { code: "constant-outputs"; ids: string[]; runs: SampleRun[] }
  | { code: "identical-outputs" | "all-zero"; runs: SampleRun[] }
  | { code: "constant-scores"; score: number; runs: SampleRun[] }
  | {
      code: "off-scale";
      values: number[];
      count: number;
      /** The range that was declared, or else that of the other scores. */
      expected: readonly number[];
      isDeclared: boolean;
      /** A range that would hold every score. */
      whole: readonly number[];
      runs: SampleRun[];
    }
  | { code: "at-floor"; floor: number; shares: Share[]; runs: SampleRun[] };

/** Two configs stand differently in the `latest` periods than they did before: `rose` has gained on `fell`. */
export interface Drift {
  readonly about: "drift";
  readonly column: string;
  readonly latest: readonly string[];
  readonly rose: string;
  readonly fell: string;
}

/** Something that the data does not settle, and on which a gap may depend. */
export type Unknown =
  /** `atBottom` lists the kinds of failure that this reading counts against their configs. */
  | { readonly about: "failures"; readonly atBottom: readonly number[] }
  | { readonly about: "position"; readonly isConfounded: boolean }
  | {
      readonly about: "raters" | "periods" | "column";
      readonly column: string;
      readonly groups: number;
    }
  | Drift
  /** `score` is the score's name, and `better` is the way that this reading takes it to point. */
  | { readonly about: "direction"; readonly score: string; readonly better: "higher" | "lower" }
  | { readonly about: "length" | "repeats" | "model" };

/** Verdicts, or the outcome of a gate, a confirmation or routing. */
export type Concluded =
  | {
      readonly leader: string | null;
      readonly deploy: string | null;
      readonly pruned: readonly string[];
    }
  /** `single` is the config that serves everything where there is no route. */
  | { readonly outcome: Outcome; readonly single?: string };

export type Outcome =
  | ("pass" | "regression" | "undecided" | "unfinished")
  | ("gain" | "no-gain")
  | ("route" | "other-route" | "no-route");

/** What one reading, taken alone, would conclude. `unknown` is absent for the main reading. */
export type Answer = Concluded & { readonly unknown?: Unknown };

/** The unexplained failures with one message. */
export interface Failures {
  readonly kind: number;
  readonly message: string;
  /** Whether the source counts the runs against their configs. Otherwise they only got no score. */
  readonly isError: boolean;
  /** Whether they went well, and have scores that may stand for their grader's failure. */
  readonly isScored: boolean;
  /** `cost` is that of one run of the config that went well, if it is known. */
  readonly shares: (Share & { readonly cost: number | null })[];
  readonly runs: SampleRun[];
}

export interface Dependence {
  readonly unknown: Unknown;
  /** The main reading's, and then each other one's that is about the same unknown. */
  readonly answers: readonly Answer[];
  /**
   * Whether the readings give different estimates, so that more data would not bring them together.
   * Otherwise one is only less sure than another, and the best bet stands.
   */
  readonly isDecisive: boolean;
}

type AboutData =
  | { code: "all-failed" | "unclustered-errors" | "no-signal" }
  /** `of` is set where the conclusion is not the report's own verdict, or no option can settle it. */
  | ({ code: "depends-on"; failures: readonly Failures[]; of?: "people" | "search" } & Dependence)
  | ({ code: "few-examples" } & Sample)
  | ({ code: "lead-drift" } & Drift)
  | { code: "disconnected"; groups: string[][] }
  | { code: "not-compared" | "not-reviewed"; ids: string[] };

type AboutSettings =
  | { code: "margin-unused" | "adjust-unused" | "too-many-configs" | "approximate-errors" }
  | { code: "preference-unknown"; wanted: string; isPartlyKnown: boolean };

type AboutFit =
  | { code: "not-converged"; iterations: number }
  | { code: "rests-on-prior"; ids: string[] }
  | { code: "too-many-terms"; factors: number }
  | { code: "inseparable-terms"; terms: string[] }
  | { code: "factorial-misfit"; pValue: number };

export interface ChoiceWithoutLength {
  readonly choice: string | null;
  readonly isSame: boolean;
  /** Whether the choice had a deploy verdict, and would lose it. */
  readonly losesProof: boolean;
}

type AboutJudge =
  | { code: "position-bias"; end: "best" | "worst"; explained: number }
  | { code: "position-bias"; slots: number[]; gap: number; pValue: number; isAdjusted: boolean }
  /** `withoutIt` is the choice with length taken out. It is given where there is a choice that length could have swayed. */
  | {
      code: "length-bias";
      perDoubling: number;
      pValue: number;
      isAdjusted: boolean;
      withoutIt?: ChoiceWithoutLength;
    }
  | { code: `${Bias}-confounded` }
  | { code: "overruled"; option: "basis" | "judge" };

type AboutChange =
  | { code: "both-failed"; failed: number; examples: number }
  | { code: "gain-not-held-out"; id: string; units: Units; gains: number[]; heldOut: number }
  | { code: "split-made"; tuning: number; heldOut: number }
  | { code: "untried-configs"; ids: string[] }
  | { code: "longer-outputs"; growth: number };

type AboutRouting =
  | { code: "not-observed" | "cost-borrowed"; segments: (readonly string[])[] }
  | { code: "default-outside-limits" }
  | { code: "lone-examples"; examples: number };

export type Fact = Readonly<
  Fault | AboutData | AboutSettings | AboutFit | AboutJudge | AboutChange | AboutRouting
>;

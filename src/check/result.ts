import type { Warning } from "../core/errors.ts";
import type { Spend } from "../decide/result.ts";
import type { BeforeAfter, ShownRun } from "../gate/before-after.ts";
import type { Step } from "../report/document.ts";
import type { CheckOutcome } from "./method/review.ts";

/** One side's runs of one example, with a typical one. */
export interface SideRuns extends ShownRun {
  readonly runs: number;
  /** Of the measure that changed. For a pass/fail one it is the share that passed. Null for a judge's picks. */
  readonly mean: number | null;
}

export interface ExampleChange extends BeforeAfter {
  /** The candidate's id. */
  readonly config: string;

  /** Each is a metric's name, a rule, "picks", "errors" or "mustPass". The figures are of the first. */
  readonly measures: readonly string[];
  /** Null where a stored label has no run of it. */
  readonly before: SideRuns | null;
  readonly after: SideRuns;
}

/** How one measure stands over the whole suite. For picks, each side's figure is its win rate. */
export interface SuiteChange {
  readonly config: string;
  readonly measure: string;
  readonly baseline: number;
  readonly candidate: number;
  readonly summary: string;
}

/** What `check` returns, and prints with `--json`. */
export interface CheckResult {
  readonly schemaVersion: 1;
  readonly name: string;
  /** What the check is stored under. */
  readonly label: string;
  readonly outcome: CheckOutcome;
  readonly summary: string;
  readonly confidence: number;
  readonly baseline: {
    readonly kind: "config" | "commit" | "label";
    readonly name: string;
    readonly commit?: string;
  };
  /** The ids of the configs and of the examples that were checked. */
  readonly configs: readonly string[];
  readonly examples: readonly string[];
  /** The metric that judges or, where that is null, the judges that pick. */
  readonly scoredBy: string | null;
  readonly judges: readonly string[];
  /** Shown by retests to do worse. */
  readonly broken: readonly ExampleChange[];
  /** Did worse at first, and retests did not bear that out. */
  readonly flaky: readonly ExampleChange[];
  /** Did better at first. These are not retested. */
  readonly improved: readonly ExampleChange[];
  /** What keeps the check from an answer on each of these. */
  readonly unsettled: readonly Pick<ExampleChange, "example" | "config" | "summary">[];
  /** The measures that are shown to have fallen over the suite as a whole. */
  readonly losses: readonly SuiteChange[];
  /** For each config, the measure that judges, and the most by which its mean may really have fallen. */
  readonly means: readonly (SuiteChange & { readonly possibleLoss: number })[];
  readonly nextStep: Step;
  readonly spend: Spend;
  readonly warnings: readonly Warning[];
}

import type { Ledger } from "../store/ledger.ts";
import type { Brake } from "./brake.ts";
import type { Budget } from "./budget.ts";
import type { Caller } from "./caller.ts";
import type { Experiment } from "./experiment.ts";
import type { SweepView } from "./view.ts";

/** What the parts of a running sweep share. */
export interface Workshop {
  readonly experiment: Experiment;
  readonly view: SweepView;
  readonly ledger: Ledger;
  readonly budget: Budget;
  readonly brake: Brake;
  readonly caller: Caller;
  readonly redact: (text: string) => string;
  /** Tells the user something that cannot wait for the report. */
  readonly notify: (message: string) => void;
  /** The folder under which runs get their own. */
  readonly workRoot: string;
}

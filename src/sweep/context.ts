import type { Budget } from "../calls/budget.ts";
import type { Caller } from "../calls/caller.ts";
import type { StopController } from "../calls/stop-controller.ts";
import type { SweepView } from "../results/sweep.ts";
import type { LoadedDesign } from "../spec/load.ts";
import type { Ledger } from "../store/ledger.ts";

/** What the parts of a running sweep share. */
export interface SweepContext {
  readonly experiment: LoadedDesign;
  readonly view: SweepView;
  readonly ledger: Ledger;
  readonly budget: Budget;
  readonly stop: StopController;
  readonly caller: Caller;
  readonly redact: (text: string) => string;
  /** Tells the user something that cannot wait for the report. */
  readonly notify: (message: string) => void;
  /** The folder under which runs get their own. */
  readonly workRoot: string;
}

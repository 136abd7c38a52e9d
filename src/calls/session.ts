import { InputError } from "../core/errors.ts";
import { abbreviate, duration } from "../core/words.ts";
import type { SpendLimitError, TransientError } from "../providers/faults.ts";
import { redactor } from "../providers/secrets.ts";
import type { DesignSettings } from "../spec/schema.ts";
import type { Ledger } from "../store/ledger.ts";
import { Budget } from "./budget.ts";
import { StopController } from "./stop-controller.ts";

const LONGEST_BACKOFF_MS = 60_000;
/** A provider that asks for a longer wait than this is down, as far as this run goes. */
const LONGEST_WAIT_MS = 900_000;
const NOTE_CHARS = 2000;
/** A wait this long is explained to the user. */
const NOTICEABLE_WAIT_MS = 5000;
/** What all the calls of one command share, be they made one by one or in batches. */
export class CallSession {
  readonly ledger: Ledger;
  readonly budget: Budget;
  readonly stop = new StopController();
  readonly redact = redactor();
  readonly retry: DesignSettings["retry"];
  /** Tells the user how far the work is, and perhaps something that cannot wait for the report. */
  readonly notify: (message?: string) => void;
  /** The last error that outlasted its retries. */
  gaveUp: string | undefined;
  private explainedUntil = 0;

  constructor(
    ledger: Ledger,
    maxCost: number | undefined,
    retry: CallSession["retry"],
    notify: CallSession["notify"],
  ) {
    this.ledger = ledger;
    this.budget = new Budget(maxCost, ledger);
    this.retry = retry;
    this.notify = notify;
  }

  /** Text as it may be stored or shown. */
  readonly note = (text: string): string => abbreviate(this.redact(text), NOTE_CHARS);

  /** Waits before another attempt, and says whether one is due. */
  async backOff(fault: TransientError, attempt: number): Promise<boolean> {
    const { attempts, delayMs } = this.retry;
    const wait =
      fault.retryAfterMs ??
      Math.min(LONGEST_BACKOFF_MS, delayMs * 2 ** (attempt - 1)) * (1 - Math.random() / 4);
    if (attempt >= attempts || wait > LONGEST_WAIT_MS) {
      const asked = wait > LONGEST_WAIT_MS ? `It asks for a wait of ${duration(wait)}. ` : "";
      this.gaveUp = asked + this.note(fault.message);
      return false;
    }
    if (wait >= NOTICEABLE_WAIT_MS && performance.now() > this.explainedUntil) {
      this.explainedUntil = performance.now() + wait;
      this.notify(
        `Waiting ${duration(wait)} before attempt ${attempt + 1} of ${attempts}: ${abbreviate(this.note(fault.message), 200)}`,
      );
    }
    await this.stop.pause(wait);
    return true;
  }

  /** Stops the sweep for a fault that waiting will not cure. */
  stopFor(fault: InputError | SpendLimitError, where = ""): void {
    const message = where + this.note(fault.message);
    if (fault instanceof InputError) this.stop.fail(new InputError(fault.code, message));
    else
      this.stop.pull(
        "provider",
        `The provider's spend limit is reached; raise it or add credit. ${message}`,
      );
  }
}

// Python's functions, as the design's own code. They stay in Python's process, and are called by message.

import type { Fields } from "../core/json.ts";
import { printable } from "../core/plain-text.ts";
import { faultOf, TransientError } from "../providers/faults.ts";
import type { Version } from "../providers/fingerprint.ts";
import { redactor } from "../providers/secrets.ts";
import type { UserCode } from "../providers/user-code/contract.ts";

/** A function as Python describes it. Its `imports` are the global variables that it uses. */
export interface Described extends Version {
  readonly number: number;
  readonly name: string;
}

/** An exception, with the fields by which `faultOf` tells a rate limit or an outage from a failure. */
interface Raised {
  readonly name: string;
  readonly headers?: Record<string, string>;
  readonly cause?: Raised;
}

/** How a call ended, and how long the function itself took. */
export type Ended = { readonly call: number; readonly ms: number } & (
  | { readonly reply: unknown; readonly state: unknown }
  | { readonly raised: Raised; readonly message: string; readonly frames: string[] }
);

/** So many different tracebacks are printed as they happen. */
const MOST_SHOWN = 3;
/** The frames of a long traceback that fit in a run's error. */
const STORED = { first: 3, last: 5 };

const gone = (): Error => new TransientError("Python has ended.", true);

export class PythonFunctions {
  private readonly pending = new Map<number, (ended?: Ended) => void>();
  private readonly shown = new Set<string>();
  private calls = 0;
  private isGone = false;

  constructor(private readonly send: (message: Fields) => void) {}

  codeOf({ number, ...described }: Described): UserCode {
    return {
      ...described,
      invoke: async (input, { signal, took }) => {
        const ended = await this.ask(number, input, signal);
        took?.(ended.ms);
        if ("reply" in ended) return { reply: ended.reply, state: ended.state ?? undefined };
        const fault = faultOf(new Error(ended.message, { cause: causeOf(ended.raised) }));
        if (fault) throw fault;
        if (!signal.aborted) this.show(described.name, ended);
        const { message, frames } = ended;
        const ends = frames.filter(
          (_, at) => at < STORED.first || at >= frames.length - STORED.last,
        );
        throw new Error(`${message}\n${ends.join("")}`.trimEnd());
      },
    };
  }

  receive(ended: Ended): void {
    this.pending.get(ended.call)?.(ended);
  }

  /** Gives up on every call, since nobody is left to answer. */
  close(): void {
    this.isGone = true;
    for (const settle of this.pending.values()) settle();
  }

  /** A call that has timed out is still waited for, since its reply may report a cost. */
  private async ask(number: number, input: object, signal: AbortSignal): Promise<Ended> {
    if (this.isGone) throw gone();
    const call = ++this.calls;
    const cancel = (): void => this.send({ cancel: call });
    signal.addEventListener("abort", cancel);
    const ended = await new Promise<Ended | undefined>((settle) => {
      this.pending.set(call, settle);
      this.send({ call, function: number, input });
    });
    this.pending.delete(call);
    signal.removeEventListener("abort", cancel);
    if (!ended) throw gone();
    return ended;
  }

  private show(name: string, { message, frames }: Extract<Ended, { raised: Raised }>): void {
    const traceback = `Traceback (most recent call last):\n${frames.join("")}`;
    if (this.shown.has(traceback) || this.shown.size === MOST_SHOWN) return;
    this.shown.add(traceback);
    const text = redactor()(`A call to ${name} raised an exception.\n${traceback}${message}`);
    process.stderr.write(`\n${printable(text, true)}\n\n`);
  }
}

function causeOf({ headers = {}, cause, ...fields }: Raised): object {
  return { ...fields, headers: new Map(Object.entries(headers)), cause: cause && causeOf(cause) };
}

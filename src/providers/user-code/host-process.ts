import type { ChildProcess } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { messageOf } from "../../core/errors.ts";
import type { Fields } from "../../core/json.ts";
import { printable } from "../../core/plain-text.ts";
import type { CallContext } from "../call.ts";
import { packagePath } from "../package-path.ts";
import { type Environment, redactor } from "../secrets.ts";
import { received } from "../sent-error.ts";
import { Subprocess } from "../subprocess.ts";
import type { Invocation } from "./contract.ts";
import { batching, type Request, type Response, unpack, WATCH } from "./host-protocol.ts";

/** How long code may go on blocking: after its call's timeout, and where it belongs to no call under way. */
const GRACE_MS = { timedOut: 2000, stray: 30_000 };
/** A call's time is not known once others have held it up for this long, and for this share of it. */
const HELD = { ms: 50, share: 0.1 };
/** Node's options that are about the main script, and not about how code is loaded. */
const NOT_INHERITED = /^--(input-type|inspect|test|watch)/;

let stdin: "inherit" | "ignore" = "inherit";

/** From now on, modules do not share this process's standard input. */
export function reserveStdin(): void {
  stdin = "ignore";
}

/** The process ended before a call did. */
export class Ended extends Error {
  constructor(
    message: string,
    /** `alone`: no other call was under way. `innocent`: it was ended for another's block. */
    readonly blame: "alone" | "shared" | "innocent",
  ) {
    super(message);
  }
}

interface Pending {
  readonly name: string;
  readonly context: Partial<CallContext>;
  readonly resolve: (invocation: Invocation) => void;
  readonly reject: (error: Error) => void;
}

/** The process that runs modules, from its start to its end. */
export class HostProcess {
  private readonly process: Subprocess;
  private readonly post: (request: Request) => void;
  private readonly pending = new Map<number, Pending>();
  private readonly exited: Promise<unknown>;
  private lastId = 0;
  /** The call that the process was last seen busy with, and for how long that call has been over or timed out. */
  private block = { id: 0, seenAt: 0, overdueMs: 0 };
  private killedFor: string | undefined;

  constructor(env: Environment, cwd?: string) {
    const isScript = process.execArgv.some((word) => /^(-[ep]+|--eval|--print)(=|$)/.test(word));
    const nodeOptions = isScript
      ? []
      : process.execArgv.filter((word) => !NOT_INHERITED.test(word));
    const main = packagePath("dist/providers/user-code/host-main.js");
    this.process = new Subprocess(
      [process.execPath, ...nodeOptions, main, ...process.argv.slice(2)],
      {
        env,
        cwd,
        serialization: "advanced",
        stdio: [stdin, "pipe", "pipe", "ipc", "pipe"],
      },
    ).tether();
    const { child } = this.process;
    this.post = batching((requests) => child.send(requests, () => {}));
    child.stdout?.on("data", (bytes: Buffer) => process.stdout.write(bytes));
    child.stderr?.on("data", (text: string) => process.stderr.write(text));
    child.on("message", (response: Response) => this.receive(response));
    const watchdog = child.stdio[WATCH.fd] as Readable | undefined;
    if (watchdog) createInterface(watchdog).on("line", (id) => this.observe(Number(id)));
    this.exited = this.process.exit
      // The pause lets its last replies be read.
      .then(({ ending }) => setTimeout(WATCH.everyMs, ending), messageOf)
      .then((how) => this.failAll(how));
    this.holdOpen(false);
  }

  get hasEnded(): boolean {
    return this.process.hasEnded;
  }

  /** Without `input`, it only loads the module. */
  ask(
    { path, name }: { readonly path: string; readonly name: string },
    input: Fields | undefined,
    context: Partial<CallContext>,
  ): Promise<Invocation> {
    const id = ++this.lastId;
    const { signal } = context;
    const abort = (): void => this.post({ id, abort: String(signal?.reason?.message) });
    signal?.addEventListener("abort", abort);
    return new Promise<Invocation>((resolve, reject) => {
      if (this.pending.set(id, { name, context, resolve, reject }).size === 1) this.holdOpen(true);
      this.post({ id, path, input });
    }).finally(() => signal?.removeEventListener("abort", abort));
  }

  /** Lets the modules' exit handlers run, and then ends it if it has not ended by itself. */
  async close(): Promise<void> {
    this.holdOpen(true);
    await setTimeout(WATCH.everyMs); // The last calls to time out are still to be told.
    await this.process.stop(GRACE_MS.timedOut);
    await this.exited;
    this.holdOpen(false);
  }

  /** An idle host does not keep this process from ending. */
  private holdOpen(isHeld: boolean): void {
    const { child } = this.process;
    for (const handle of [child, child.channel, ...(child.stdio ?? [])])
      (handle as Partial<Pick<ChildProcess, "ref" | "unref">> | null)?.[
        isHeld ? "ref" : "unref"
      ]?.();
  }

  private receive(response: Response): void {
    if ("stray" in response) {
      const said = printable(redactor()(response.stray));
      process.stderr.write(`Carrying on past an error that nothing handled: ${said}\n`);
      return;
    }
    const { id, ms, heldMs } = response;
    const call = this.pending.get(id);
    this.pending.delete(id);
    if (this.pending.size === 0) this.holdOpen(false);
    call?.context.took?.(heldMs > Math.max(HELD.ms, HELD.share * ms) ? null : ms);
    if ("error" in response) call?.reject(received(response.error));
    else call?.resolve({ reply: unpack(response.reply), state: unpack(response.state) });
  }

  /** Handles a line from the watchdog: the id of the call that is blocking the process, or 0 if none is. */
  private observe(id: number): void {
    const { block } = this;
    const now = performance.now();
    const ms = block.id === 0 ? WATCH.everyMs : now - block.seenAt;
    const blocker = this.pending.get(id);
    const isOverdue = id === block.id && (blocker?.context.signal?.aborted ?? !blocker);
    this.block = { id, seenAt: now, overdueMs: isOverdue ? block.overdueMs + ms : 0 };
    if (id === 0) return;
    for (const call of this.pending.values()) if (call !== blocker) call.context.excuse?.(ms);
    if (this.block.overdueMs < GRACE_MS[blocker ? "timedOut" : "stray"]) return;
    this.killedFor = blocker ? `a call to ${blocker.name}` : "code that belongs to no call";
    this.process.kill();
  }

  private failAll(how: string): void {
    const { pending, killedFor } = this;
    const error = killedFor
      ? new Ended(
          `The modules' process was restarted, because ${killedFor} blocked it.`,
          "innocent",
        )
      : new Ended(`The modules' process ended (${how}).`, pending.size > 1 ? "shared" : "alone");
    for (const { reject } of pending.values()) reject(error);
    pending.clear();
  }
}

import type { ChildProcess } from "node:child_process";
import { InputError } from "../../core/errors.ts";
import { quote } from "../../core/words.ts";
import { retryable, TransientError } from "../faults.ts";

/** The exit status by which a program asks to be tried again: EX_TEMPFAIL of sysexits.h. */
const TRY_AGAIN = 75;
const STDERR_KEPT = 1900;
const DRAIN_MS = 250;

export interface Exit {
  /** Null if it was ended, or if a persistent program ended without a reply. */
  readonly status: number | null;
  readonly stdout: string;
  /** How it ended, with the end of its standard error. */
  readonly summary: string;
}

/** What execa says of a program that has ended. */
interface Outcome {
  readonly exitCode?: number;
  readonly signal?: string;
  readonly code?: string;
  readonly isMaxBuffer?: boolean;
}

/** A process group of its own lets a program's whole tree be ended, and keeps Ctrl-C from failing it. */
export const IN_OWN_GROUP = { detached: true, reject: false, extendEnv: false } as const;

/** Ends a process that has a group of its own, with all that it started. */
export function endGroup(pid: number | undefined): void {
  try {
    if (pid !== undefined) process.kill(process.platform === "win32" ? pid : -pid, "SIGKILL");
  } catch {
    // It has already gone.
  }
}

/** A running program, and whatever it starts. */
export class ProcessTree {
  /** The end of its standard error. */
  stderr = "";
  private readonly child: Pick<ChildProcess, "pid" | "stdout" | "stderr">;
  private readonly program: string;

  constructor(child: ProcessTree["child"] & NodeJS.EventEmitter, program: string) {
    this.child = child;
    this.program = program;
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      this.stderr += text;
      // Cut between words, since the end of a key would not be recognised and redacted.
      if (this.stderr.length > STDERR_KEPT)
        this.stderr = this.stderr.slice(-STDERR_KEPT).replace(/^\S{0,300}/, "");
    });
    child.on("exit", () => {
      this.end(); // Whatever it left running would hold its output open.
      // A helper that left the group still does. All that the program wrote can be read by now.
      const cutOff = (): void => {
        for (const stream of [child.stdout, child.stderr])
          if (stream?.readable) stream.once("end", () => stream.destroy()).push(null);
      };
      setTimeout(() => setImmediate(cutOff), DRAIN_MS).unref();
    });
  }

  readonly end = (): void => endGroup(this.child.pid);

  /** Says how it ended. It throws if the program never started, or asks to be tried again. */
  summary({ exitCode, signal, code, isMaxBuffer }: Outcome): string {
    if (this.child.pid === undefined) {
      const message = `Cannot start ${quote(this.program)} (${code}). Check that it is installed and executable.`;
      throw code === "ENOENT" || code === "EACCES"
        ? new InputError("bad-command", message)
        : new TransientError(message, false);
    }
    const ending = isMaxBuffer
      ? "Too much output"
      : signal
        ? `Ended by ${signal}`
        : `Exit status ${exitCode}`;
    const summary = [ending, this.stderr.trim()].filter(Boolean).join(": ");
    if (exitCode === TRY_AGAIN) throw retryable(summary);
    return summary;
  }
}

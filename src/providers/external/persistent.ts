// Programs that stay alive between calls, and answer each line of JSON with one of their own.

import { setTimeout } from "node:timers/promises";
import type { execa as Execa } from "execa";
import { InputError } from "../../core/errors.ts";
import { isObject, tryParseJson } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";
import { abbreviate } from "../../core/words.ts";
import type { Environment } from "../secrets.ts";
import { readPrinted } from "./printed.ts";
import type { Exit } from "./process.ts";
import { IN_OWN_GROUP, ProcessTree } from "./process.ts";

/** How long a program has to finish up once its input has ended. */
const GRACE_MS = 2000;
/** A program that prints two replies to a call would pass the second off as the next call's, so its first calls end in a pause. */
const WATCHED = { calls: 2, ms: 100 };
const LOG_KEYS = ["level", "levelname", "severity", "msg", "event", "log", "time", "timestamp"];

/** Whether a line is meant as a reply, be it a sound one or not. */
function isReply(line: string, keys: readonly string[]): boolean {
  if (!line.includes("{")) return false;
  const value = tryParseJson(line);
  if (!isObject(value)) return readPrinted(line, keys).problem !== undefined;
  return keys[0] in value || !LOG_KEYS.some((key) => key in value);
}

function isSound(line: string, [first]: readonly string[]): boolean {
  const reply = tryParseJson(line);
  return isObject(reply) && (first in reply || reply.tie === true);
}

/** One process, which has one call at a time. */
class Instance {
  calls = 0;
  hasEnded = false;
  readonly tree: ProcessTree;
  readonly ended: Promise<Parameters<ProcessTree["summary"]>[0]>;
  private readonly stdin: NodeJS.WritableStream;
  private deliver: ((lines: string) => void) | undefined;

  /** @param onStray Is given any sound reply beyond one for each call. */
  constructor(
    execa: typeof Execa,
    { words: [program, ...words], dir, env: given, keys }: Pool["program"],
    onStray: (line: string) => void,
  ) {
    // Python holds back what it prints to a pipe, unless it is told not to.
    const env = { ...given, PYTHONUNBUFFERED: "1" };
    const child = execa(program, words, { ...IN_OWN_GROUP, cwd: dir, buffer: false, env });
    this.tree = new ProcessTree(child, program);
    this.stdin = child.stdin;
    child.on("exit", () => {
      this.hasEnded = true;
    });
    let [partial, isMaxBuffer, soundReplies] = ["", false, 0];
    const take = (lines: readonly string[]): void => {
      const replies = lines.filter((line) => isReply(line, keys));
      if (replies.length === 0) return;
      for (const line of replies)
        if (isSound(line, keys) && ++soundReplies > this.calls) onStray(line);
      this.deliver?.(replies.join("\n"));
      this.deliver = undefined;
    };
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      const [first, ...lines] = text.split("\n");
      lines.unshift(partial + first);
      partial = lines.pop() ?? "";
      isMaxBuffer ||= partial.length > LIMITS.outputChars;
      if (isMaxBuffer) this.tree.end();
      else take(lines);
    });
    child.stdout.on("end", () => take(isMaxBuffer ? [] : [partial]));
    this.ended = child.then((outcome) => ({ ...outcome, isMaxBuffer }));
  }

  /** Resolves to the reply, or to how the process ended without one. */
  ask(line: string): Promise<string | Awaited<Instance["ended"]>> {
    this.calls++;
    this.tree.stderr = "";
    const reply = new Promise<string>((resolve) => {
      this.deliver = resolve;
    });
    this.stdin.write(`${line}\n`);
    return Promise.race([reply, this.ended]);
  }

  /** Ends its input, and then the process if it does not finish by itself. */
  async close(): Promise<void> {
    this.stdin.end();
    await Promise.race([this.ended, setTimeout(GRACE_MS, undefined, { ref: false })]);
    if (!this.hasEnded) this.tree.end();
  }
}

/** As many processes as there are calls at once. One that may be out of step is never used again. */
export class Pool {
  private readonly program: {
    readonly words: readonly string[];
    readonly dir: string;
    readonly env: Environment;
    /** The keys of a reply. A sound one has the first. */
    readonly keys: readonly string[];
  };
  private readonly idle: Instance[] = [];
  private readonly closing = new Set<Promise<unknown>>();
  private stray: string | undefined;

  constructor(program: Pool["program"]) {
    this.program = program;
  }

  async run(line: string, signal: AbortSignal, isResent = false): Promise<Exit> {
    const { execa } = await import("execa");
    signal.throwIfAborted();
    this.checkInStep();
    const own =
      (isResent ? undefined : this.idle.pop()) ??
      new Instance(execa, this.program, (reply) => {
        this.stray ??= reply;
      });
    if (own.hasEnded) return this.run(line, signal);
    signal.addEventListener("abort", own.tree.end);
    const answer = await own.ask(line);
    signal.removeEventListener("abort", own.tree.end);

    if (typeof answer !== "string") {
      // It may have been leaving already, as a program does that stops after so many calls. A new one cannot be.
      if (own.calls > 1 && answer.exitCode === 0) return this.run(line, signal, true);
      const summary = own.tree.summary(answer);
      return { status: null, stdout: "", summary: `It ended without a reply. ${summary}` };
    }
    if (own.calls <= WATCHED.calls) await setTimeout(WATCHED.ms);
    // Any other line, such as a lone error, may be a log that the real reply is about to follow.
    if (isSound(answer, this.program.keys) && !this.stray && !signal.aborted) this.idle.push(own);
    else this.retire(own);
    this.checkInStep();
    return { status: 0, stdout: answer, summary: "It replied." };
  }

  async close(): Promise<void> {
    for (const own of this.idle.splice(0)) this.retire(own);
    await Promise.all(this.closing);
    this.checkInStep();
  }

  private retire(own: Instance): void {
    const closed: Promise<unknown> = own.close().finally(() => this.closing.delete(closed));
    this.closing.add(closed);
  }

  private checkInStep(): void {
    if (this.stray === undefined) return;
    throw new InputError(
      "bad-reply",
      `A persistent program printed a second reply to one call, so its replies cannot be matched to their calls: ${abbreviate(this.stray, 200)}\nPrint one line of JSON for each line read, and send logs to standard error.`,
    );
  }
}

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { InputError } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { quote } from "../core/words.ts";
import type { Plugin } from "./call.ts";
import { TransientError } from "./faults.ts";
import { digestOfPath, fingerprint } from "./fingerprint.ts";
import { isFile, likelyImports } from "./imports.ts";

export const commandSchema = z
  .array(
    z.union([z.string(), z.number()]).transform(String),
    "must be a list, such as [python3, agent.py]. No shell is used.",
  )
  .min(1);

/** The exit status by which a program asks to be tried again: EX_TEMPFAIL of sysexits.h. */
const TRY_AGAIN = 75;
const STDERR_KEPT = 1900;

export interface Exit {
  readonly status: number | null;
  readonly stdout: string;
  /** How it ended, with the end of its standard error. */
  readonly summary: string;
}

export interface Command {
  /** Covers the words, and the files that they name. */
  readonly fingerprint: string;
  readonly imports: Plugin["imports"];
  /** Runs it with JSON on standard input. */
  readonly run: (input: unknown, signal: AbortSignal, cwd?: string) => Promise<Exit>;
}

export function command(words: readonly string[], dir: string): Command {
  // A word may name a file by itself, or after an option's "=".
  const parts = words.map((word) => {
    const prefix = isFile(resolve(dir, word)) ? "" : (/^-[^=]*=/.exec(word)?.[0] ?? "");
    const path = word.slice(prefix.length);
    return isFile(resolve(dir, path)) ? { prefix, path } : { prefix: word };
  });
  const files = parts.flatMap(({ path }) => path ?? []);
  const stampOf = (path: string): number | undefined =>
    statSync(resolve(dir, path), { throwIfNoEntry: false })?.mtimeMs;
  const original = new Map(
    files.map((path) => [path, { stamp: stampOf(path), digest: digestOfPath(dir, path) }]),
  );
  // Absolute paths let a command find its files from any working directory.
  const absolute = parts.map(({ prefix, path }) => prefix + (path ? resolve(dir, path) : ""));
  return {
    fingerprint: fingerprint(
      parts.map(({ prefix, path }) => [prefix, path && original.get(path)?.digest]),
    ),
    imports: likelyImports(words, files, dir),
    run: async (input, signal, cwd = dir) => {
      for (const [path, { stamp, digest }] of original) {
        if (stampOf(path) === stamp || digestOfPath(dir, path) === digest) continue;
        const message =
          `The command names ${path}, which changed during the sweep, and old and new must not mix. Run again. ` +
          "If the program itself writes that file, first take it out of the command, and pass --keep-outputs.";
        throw new InputError("changed-while-running", message);
      }
      return execute(absolute, JSON.stringify(input), signal, cwd);
    },
  };
}

async function execute(
  [program, ...words]: readonly string[],
  input: string,
  signal: AbortSignal,
  cwd: string,
): Promise<Exit> {
  const { execa } = await import("execa");
  signal.throwIfAborted();
  // A process group of its own lets its whole tree be ended, and keeps Ctrl-C from failing it.
  const child = execa(program, words, {
    ...{ cwd, input, detached: true, reject: false, stripFinalNewline: false },
    ...{ buffer: { stderr: false }, maxBuffer: LIMITS.outputChars },
  });
  const endTree = (): void => {
    try {
      if (child.pid !== undefined)
        process.kill(process.platform === "win32" ? child.pid : -child.pid, "SIGKILL");
    } catch {
      // It has already gone.
    }
  };
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr += text;
    // Cut between words, since the end of a key would not be recognised and redacted.
    if (stderr.length > STDERR_KEPT) stderr = stderr.slice(-STDERR_KEPT).replace(/^\S{0,300}/, "");
  });
  child.stdout.on("close", () => child.stdout.readableEnded || endTree()); // It wrote too much.
  child.on("exit", endTree); // Whatever it left running would hold its output open.
  signal.addEventListener("abort", endTree);
  const { exitCode: status, signal: killedBy, code, stdout = "", isMaxBuffer } = await child;
  signal.removeEventListener("abort", endTree);

  if (child.pid === undefined) {
    const message = `Cannot start ${quote(program)} (${code}). Check that it is installed and executable.`;
    throw code === "ENOENT" || code === "EACCES"
      ? new InputError("bad-command", message)
      : new TransientError(message, false);
  }
  const ending = isMaxBuffer
    ? "Too much output"
    : killedBy
      ? `Ended by ${killedBy}`
      : `Exit status ${status}`;
  const summary = `${ending}${stderr.trim() ? `: ${stderr.trim()}` : ""}`;
  if (status === TRY_AGAIN) throw new TransientError(summary, false);
  return { status: isMaxBuffer ? null : (status ?? null), stdout, summary };
}

import type { Controls } from "../calls/controls.ts";
import { messageOf } from "../core/errors.ts";
import { redactor } from "../providers/secrets.ts";
import { EXIT, printJsonError, reserveStdout } from "./output.ts";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** Runs work that makes paid calls: shows its progress, and lets Ctrl-C stop it without losing any. */
export async function supervise<T>(
  work: (controls: Controls) => Promise<T>,
  unit = "comparisons",
): Promise<T> {
  const { ProgressDisplay } = await import("./progress.ts");
  reserveStdout();
  const display = new ProgressDisplay(process.stderr, unit);
  const [stop, abandon] = [new AbortController(), new AbortController()];
  const interrupt = (): void => {
    if (abandon.signal.aborted) {
      printJsonError("interrupted", "It was interrupted. What was stored is safe.");
      process.exit(EXIT.interrupted);
    }
    if (stop.signal.aborted) abandon.abort();
    else
      display.say(
        "Stopping once the calls in flight are stored. Press Ctrl-C again to give them up.",
      );
    stop.abort();
  };
  // A dropped terminal may say so several times, and nobody is there to want the calls given up.
  const hangUp = (): void => stop.abort();
  const lostStderr = ({ code }: NodeJS.ErrnoException): void => {
    if (code === "EPIPE" || code === "EIO") hangUp();
  };
  // An SDK's stray error must not cost the calls in flight.
  const stray = (error: unknown): void =>
    display.say(`Carrying on past an error that nothing handled: ${redactor()(messageOf(error))}`);

  process.on("uncaughtException", stray).on("SIGHUP", hangUp);
  process.stderr.on("error", lostStderr);
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    return await work({
      signal: stop.signal,
      abandonSignal: abandon.signal,
      onProgress: (progress) => display.update(progress),
    });
  } finally {
    process.off("uncaughtException", stray).off("SIGHUP", hangUp);
    process.stderr.off("error", lostStderr);
    for (const signal of SIGNALS) process.off(signal, interrupt);
    display.end();
  }
}

const STOPS = new Map<string, number>([
  ["stopped-budget", EXIT.unfinished],
  ["stopped-provider", EXIT.unfinished],
  ["stopped-failing", EXIT.unfinished],
  ["stopped-interrupted", EXIT.interrupted],
]);

/** The exit status for work that may have stopped early, from the warning that says why. */
export function statusOf(
  warnings: readonly { readonly code: string }[],
  otherwise: number = EXIT.done,
): number {
  return warnings.flatMap(({ code }) => STOPS.get(code) ?? []).at(0) ?? otherwise;
}

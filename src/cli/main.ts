#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { InputError } from "../core/errors.ts";
import { printable } from "../core/plain-text.ts";
import { redactor } from "../providers/secrets.ts";
import { EXIT, exitWhenFlushed } from "./output.ts";

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };
const program = new Command("bestworst")
  .description("Says which agent configuration to deploy, prune or test next.")
  .version(version)
  .showHelpAfterError("Add --help for the options.")
  .exitOverride()
  .addHelpText(
    "after",
    "\nTo start:\n  bestworst init my-sweep\n  bestworst run my-sweep/design.yaml",
  );
// Declaring the options takes longer than all else that --version does.
if (process.argv[2] !== "--version") (await import("./commands.ts")).addCommands(program);

function statusOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.badInput;
  if (error instanceof InputError) {
    process.stderr.write(`Error: ${printable(redactor()(error.message), true)}\n`);
    return EXIT.badInput;
  }
  const detail = error instanceof Error ? error.stack : String(error);
  process.stderr.write(
    `bestworst stopped on an unexpected error. What was stored is safe.\n${printable(redactor()(detail ?? ""), true)}\n`,
  );
  return EXIT.bug;
}

process.on("uncaughtException", (error) => {
  // During a sweep, `run` has a handler of its own.
  if (process.listenerCount("uncaughtException") === 1) exitWhenFlushed(statusOf(error));
});
// `print` deals with a failed write. One to stderr cannot be reported anywhere.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
// An SDK may leave a timer or a socket open, so the process is ended, not left to end.
program.parseAsync().then(
  () => exitWhenFlushed(Number(process.exitCode ?? EXIT.done)),
  (error: unknown) => exitWhenFlushed(statusOf(error)),
);

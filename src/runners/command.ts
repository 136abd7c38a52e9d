import { mkdirSync, rmSync } from "node:fs";
import { tryParseJson } from "../core/json.ts";
import { command } from "../providers/command.ts";
import { chargeReported } from "../providers/module.ts";
import { inputOf, isReply, type Runner, readReply } from "./runner.ts";

/** Runs a program for each output, with JSON on its standard input and output. */
export function commandRunner(words: readonly string[], dir: string, freshDir: boolean): Runner {
  const program = command(words, dir);
  return {
    fingerprint: program.fingerprint,
    prepare: (task) => ({
      invoke: async (context) => {
        if (freshDir) {
          rmSync(task.workDir, { recursive: true, force: true });
          mkdirSync(task.workDir, { recursive: true });
        }
        const exit = await program.run(
          inputOf(task),
          context.signal,
          freshDir ? task.workDir : undefined,
        );
        // Programs log to standard output too, so the reply may be just one of its lines.
        const stdout = exit.stdout.trim();
        const reply =
          tryParseJson(stdout) ?? stdout.split("\n").map(tryParseJson).findLast(isReply);
        if (exit.status === 0) return readReply(reply ?? stdout, context);
        if (isReply(reply) && reply.error)
          return { error: `${readReply(reply, context).error} (${exit.summary})` };
        chargeReported(reply, context.charge);
        return { error: exit.summary };
      },
    }),
  };
}

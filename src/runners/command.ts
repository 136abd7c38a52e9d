import { mkdirSync, rmSync } from "node:fs";
import { tryParseJson } from "../core/json.ts";
import { command } from "../providers/command.ts";
import { ConfigurationError } from "../providers/faults.ts";
import { chargeReported } from "../providers/module.ts";
import { readPrinted } from "../providers/printed.ts";
import { inputOf, type Runner, readReply } from "./runner.ts";

/** Runs a program for each output, with JSON on its standard input and output. */
export function commandRunner(words: readonly string[], dir: string, freshDir: boolean): Runner {
  const program = command(words, dir);
  return {
    fingerprint: program.fingerprint,
    imports: program.imports,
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
        const { reply, problem } = readPrinted(exit.stdout, ["output", "error"]);
        if (exit.status === 0 && problem)
          throw new ConfigurationError(
            "bad-reply",
            `The runner's reply cannot be read. ${problem}`,
          );
        if (exit.status === 0)
          return readReply(reply ?? tryParseJson(exit.stdout) ?? exit.stdout.trim(), context);
        if (reply?.error) return { error: `${readReply(reply, context).error} (${exit.summary})` };
        chargeReported(reply ?? tryParseJson(exit.stdout), context.charge);
        return { error: exit.summary };
      },
    }),
  };
}

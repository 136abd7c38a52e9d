import type { Command } from "commander";
import { printable } from "../report/plain-text.ts";
import { withExamples, withJson } from "./flags.ts";
import { type Flags, print, printJson } from "./output.ts";

export function addInit(program: Command): void {
  withExamples(
    withJson(program.command("init").argument("[dir]", "the folder to write to", ".")),
    "init my-sweep",
  )
    .description("write a small experiment that runs as it is")
    .action(async (dir: string, { json }: Flags<unknown>) => {
      const [{ init }, { listOf, shellWord }] = await Promise.all([
        import("../app/init.ts"),
        import("../core/words.ts"),
      ]);
      const written = await init(dir);
      if (json) printJson(written);
      else
        print(
          printable(
            `Wrote ${listOf(written.files)}.\nNext: bestworst run ${shellWord(written.design)}\n`,
            true,
          ),
        );
    });
}

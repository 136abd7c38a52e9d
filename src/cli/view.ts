import { once } from "node:events";
import type { Command } from "commander";
import type { ViewOptions } from "../viewer/server.ts";
import { number, withExamples, withJson, withStore } from "./flags.ts";
import { type Flags, print, printJson } from "./output.ts";

export function addView(program: Command): void {
  const command = withStore(withJson(program.command("view").argument("<design>", "a design file")))
    .option("--label <label>", "the sweep to start on (default: the latest)")
    .option("--port <n>", "default: 4747; 0 for any free one", number);
  withExamples(command, "view design.yaml")
    .description("browse the outputs and review the judge, in a local web app")
    .action(async (design: string, { json, ...options }: Flags<ViewOptions>) => {
      const { url, close } = await (await import("../viewer/server.ts")).view(design, options);
      if (json) printJson({ schemaVersion: 1, url });
      else print(`The viewer is at ${url}\nPress Ctrl-C to stop it.\n`);
      await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
      close();
    });
}

import type { Command } from "commander";
import type { PlanOptions } from "../app/plan.ts";
import { withExamples, withJson, withPlanning } from "./flags.ts";
import { type Flags, print, printJson } from "./output.ts";

export function addPlan(program: Command): void {
  withExamples(
    withPlanning(withJson(program.command("plan").argument("<design>", "a design file"))),
    "plan design.yaml",
    "plan design.yaml --effect 0.15",
  )
    .description("show the calls, cost and chance of a decision, and call nothing")
    .action(async (design: string, { json, ...options }: Flags<PlanOptions>) => {
      const planned = await (await import("../app/plan.ts")).plan(design, options);
      if (json) printJson(planned);
      else print((await import("../report/plan.ts")).formatPlan(planned));
    });
}

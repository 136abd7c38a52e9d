import type { Command } from "commander";
import type { RouteOptions } from "../app/route.ts";
import { list, number, withExamples, withJson, withMore, withSource } from "./flags.ts";
import { type Flags, printDocument, printWritten } from "./output.ts";

export function addRoute(program: Command): void {
  const command = withJson(program.command("route"))
    .requiredOption(
      "--segment <fields>",
      "the examples' fields, or a file's columns, to route by",
      list,
    )
    .option("--out <file>", "the .json file to write the policy to")
    .option("--max-mean-cost <dollars>", "choose the best mix within this cost a request", number)
    .option("--report <file>", "also write .html, with charts, or .md");
  withExamples(
    withSource(command),
    "route design.yaml --segment language --out policy.json",
    "route design.yaml --segment language,tier --prefer cost --out policy.json",
  )
    .description("write a policy that says which config to use for each kind of request")
    .action(async (source: string, more: string[], { json, ...options }: Flags<RouteOptions>) => {
      const [{ route }, { routingOutline }] = await Promise.all([
        import("../app/route.ts"),
        import("../routing/report.ts"),
      ]);
      const result = await route(source, withMore(options, more));
      await printDocument(result, routingOutline({ ...result, warnings: [] }), json);
      printWritten(options.out, options.report);
    });
}

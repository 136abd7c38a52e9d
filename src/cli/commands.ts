import type { Command } from "commander";
import { addAnalysisCommands } from "./analysis-commands.ts";
import { addProductionCommands } from "./production-commands.ts";
import { addStartingCommands, addStoreCommands } from "./sweep-commands.ts";

/** The commands by the job that they serve, in the order of the help. */
const JOBS = {
  "Choose a config:": ["init", "plan", "run", "view", "review", "improve"],
  "Analyse results that you have:": ["fit", "report", "export"],
  "Check a pull request, or run every night:": ["check", "compare", "history", "worker"],
  "Route, and learn from production:": ["route", "monitor", "examples"],
};

export function addCommands(program: Command): void {
  addStartingCommands(program);
  addAnalysisCommands(program);
  addStoreCommands(program);
  addProductionCommands(program);
  program
    .command("mcp")
    .description("let a coding agent plan, run and read sweeps, as an MCP server on stdio")
    .addHelpText(
      "after",
      '\nIn an MCP client\'s settings:\n  { "mcpServers": { "bestworst": { "command": "bestworst", "args": ["mcp"] } } }',
    )
    .action(async () => (await import("../mcp/server.ts")).serveMcp(program.version() ?? ""));
  for (const [job, names] of Object.entries(JOBS))
    for (const command of program.commands)
      if (names.includes(command.name())) command.helpGroup(job);
  program.commandsGroup("Other commands:").helpCommand(true);
  program.commands.at(-1)?.helpGroup("Other commands:");
}

import type { Command } from "commander";
import { addAnalysisCommands } from "./analysis-commands.ts";
import { addProductionCommands } from "./production-commands.ts";
import { addStartingCommands, addStoreCommands } from "./sweep-commands.ts";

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
}

import type { Command } from "commander";

export function addMcp(program: Command): void {
  program
    .command("mcp")
    .description("let a coding agent plan, run and read sweeps, as an MCP server on stdio")
    .addHelpText(
      "after",
      '\nIn an MCP client\'s settings:\n  { "mcpServers": { "bestworst": { "command": "bestworst", "args": ["mcp"] } } }',
    )
    .action(async () => (await import("../mcp/server.ts")).serveMcp(program.version() ?? ""));
}

import { fork } from "node:child_process";
import { once } from "node:events";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { type Message, TOOLS } from "./tools.ts";

const INSTRUCTIONS =
  "bestworst says which agent configuration to deploy, prune or test next. The loop: write a design with a " +
  "grid of factors, plan, run within the user's budget, read the verdicts, then next. Only a deploy verdict " +
  "says that a config is safe to ship. Paths are relative to the server's working directory.";

/** Serves the tools on standard input and output, until the input ends. */
export async function serveMcp(version: string): Promise<void> {
  const server = new McpServer({ name: "bestworst", version }, { instructions: INSTRUCTIONS });
  for (const [name, { description, shape, effect }] of Object.entries(TOOLS)) {
    const annotations = {
      readOnlyHint: effect === "reads",
      destructiveHint: name === "route",
      openWorldHint: effect === "pays",
    };
    server.registerTool(
      name,
      { description, inputSchema: z.strictObject(shape), annotations },
      (given, { signal, _meta, sendNotification }) =>
        callInProcess(name, given, signal, ({ done, total }) => {
          const progressToken = _meta?.progressToken;
          if (progressToken !== undefined)
            sendNotification({
              method: "notifications/progress",
              params: { progressToken, progress: done, total },
            }).catch(() => {});
        }),
    );
  }
  await server.connect(new StdioServerTransport());
  await once(process.stdin, "end");
}

function callInProcess(
  name: string,
  given: unknown,
  signal: AbortSignal,
  onProgress: (progress: { done: number; total: number }) => void,
): Promise<CallToolResult> {
  // What it prints goes to stderr, since stdout carries the protocol.
  const child = fork(new URL("./call.js", import.meta.url), { stdio: ["ignore", 2, 2, "ipc"] });
  child.send({ name, given });
  signal.addEventListener("abort", () => child.connected && child.disconnect());
  return new Promise((answer) => {
    const fail = (text: string): void =>
      answer({ isError: true, content: [{ type: "text", text }] });
    child.on("error", ({ message }) => fail(message));
    child.on("close", (status) =>
      fail(
        `The process ended early (status ${status}), perhaps by a module calling process.exit. What was stored is safe.`,
      ),
    );
    child.on("message", (message: Message) => {
      if ("progress" in message) onProgress(message.progress);
      else if ("error" in message) fail(message.error);
      else
        answer({
          content: [{ type: "text", text: message.text }],
          structuredContent: message.result,
        });
    });
  });
}

import { messageOf } from "../core/errors.ts";
import { asText } from "../core/json.ts";
import type { Message, ToolCall, ToolResult } from "../core/message.ts";
import { partsOf, textOf } from "../core/message.ts";
import type { Call, Surroundings } from "../providers/call.ts";
import { Endpoint } from "../providers/endpoint.ts";
import { faultOf } from "../providers/faults.ts";
import { fingerprint } from "../providers/fingerprint.ts";
import { type UserModule, userModule } from "../providers/module.ts";
import { addUsage, type Usage } from "../providers/prices.ts";
import type { Provider } from "../providers/registry.ts";
import type { GridConfig } from "../sampling/grid.ts";
import { firstRequest } from "./model-request.ts";
import { inputOf, type Runner, type RunnerInput, type RunResult, type RunTask } from "./runner.ts";
import type { ModelRunnerSettings } from "./settings.ts";

/** A tool's module. `input` is what the model passed; the rest is as for a runner. */
type ToolFunction = (call: RunnerInput & { readonly input: unknown }) => unknown;

const DEFAULT_MAX_TURNS = 10;

/**
 * Calls a model directly, running its tools until it answers.
 * @param samples Every example, so that a template that cannot be filled in fails before any call.
 */
export function modelRunner(
  provider: Provider,
  settings: ModelRunnerSettings,
  { dir, prices }: Surroundings,
  grid: readonly GridConfig[],
  samples: readonly Pick<RunTask, "example" | "attachments">[],
): Runner {
  const endpoint = new Endpoint(provider, settings, prices);
  const requestFor = (
    { levels, values }: GridConfig,
    sample = samples[0],
  ): ReturnType<typeof firstRequest> =>
    firstRequest(settings, { config: levels, values, ...sample });
  for (const sample of samples) requestFor(grid[0], sample);
  const requests = grid.map((config) => requestFor(config));
  const modules = new Map<string, UserModule<ToolFunction>>();
  const moduleAt = (path: string): UserModule<ToolFunction> => {
    const found = modules.get(path) ?? userModule<ToolFunction>(path, dir);
    modules.set(path, found);
    return found;
  };
  return {
    fingerprint: endpoint.fingerprint(),
    filesOf: (config) =>
      fingerprint(
        requestFor(config).tools.map(({ module }) => module && moduleAt(module).fingerprint),
      ),
    waitsOnProvider: true,
    unpriced: endpoint.unpriced(requests.map((request) => request.model)),
    open: () =>
      Promise.all([endpoint.open(), ...[...modules.values()].map((module) => module.load())]),
    prepare: (task) => conversation(endpoint, settings, task, moduleAt),
  };
}

/** The turns so far outlive a transient error, so a retry pays only for the turn that failed. */
function conversation(
  endpoint: Endpoint,
  settings: ModelRunnerSettings,
  task: RunTask,
  moduleAt: (path: string) => UserModule<ToolFunction>,
): Call<RunResult> {
  const request = firstRequest(settings, task);
  const messages: Message[] = [...request.messages];
  const trace: object[] = [];
  let usage: Usage = { inputTokens: 0, outputTokens: 0 };
  let [turns, latencyMs] = [0, 0];

  const useTool = async (
    { id, name, input }: ToolCall,
    signal: AbortSignal,
  ): Promise<ToolResult> => {
    try {
      const path = request.tools.find((tool) => tool.name === name)?.module;
      if (!path) throw new Error(`There is no tool called ${name}.`);
      const run = await moduleAt(path).load();
      const output = await run({ ...inputOf(task), input: structuredClone(input), signal });
      trace.push({ type: "tool", name, input, output });
      return { type: "tool-result", id, text: asText(output), failed: false };
    } catch (error) {
      if (faultOf(error)) throw error;
      trace.push({ type: "tool", name, input, error: messageOf(error) });
      return { type: "tool-result", id, text: messageOf(error), failed: true };
    }
  };

  const timed = async <T>(work: Promise<T>): Promise<T> => {
    const started = performance.now();
    const value = await work;
    latencyMs += performance.now() - started;
    return value;
  };
  /** The tool calls of the last reply, and the results so far. */
  let pending: { calls: readonly ToolCall[]; toolResults: ToolResult[] } | undefined;

  return {
    estimate: endpoint.estimate(request),
    invoke: async (context) => {
      for (;;) {
        for (const call of pending?.calls.slice(pending.toolResults.length) ?? []) {
          pending?.toolResults.push(await timed(useTool(call, context.signal)));
        }
        if (pending) messages.push({ role: "tool", parts: pending.toolResults });
        pending = undefined;
        const reply = await timed(endpoint.send({ ...request, messages }, context));
        const text = textOf(reply.message);
        if (reply.usage) usage = addUsage(usage, reply.usage);
        trace.push({
          type: "model",
          model: request.model,
          text,
          stop: reply.stop,
          usage: reply.usage,
        });
        const calls = reply.stop === "end" ? partsOf(reply.message, "tool-call") : [];
        const declaredOnly = calls.some(({ name }) =>
          request.tools.some((tool) => tool.name === name && !tool.module),
        );
        if (calls.length === 0 || declaredOnly) {
          const toolCalls = calls.map(({ name, input }) => ({ name, input }));
          trace.push(...toolCalls.map((call) => ({ type: "tool", ...call })));
          const output = declaredOnly ? { text, toolCalls } : text;
          return {
            output,
            usage: { ...usage, ...(reply.stop !== "end" && { [reply.stop]: true }) },
            trace,
            latencyMs,
          };
        }
        if (++turns === (settings.maxTurns ?? DEFAULT_MAX_TURNS))
          return { error: `No answer after ${turns} turns.`, usage, trace, latencyMs };
        messages.push(reply.message);
        pending = { calls, toolResults: [] };
      }
    },
  };
}

import type { ChatReply, ChatRequest } from "../providers/chat.ts";
import { Endpoint } from "../providers/endpoint.ts";
import {
  type GradingTask,
  gradingRequest,
  readStructured,
  type Unusable,
} from "../providers/grading.ts";
import type { Prices } from "../providers/prices.ts";
import type { Provider } from "../providers/registry.ts";
import { PROVIDERS } from "../providers/registry.ts";
import { type BatchRoute, type Judge, type Judgment, labelOf, readJudgment } from "./judge.ts";
import type { ModelJudgeSettings } from "./settings.ts";

const DEFAULT_RUBRIC = "Prefer the output that does what the task asks, correctly and completely.";
const BATCH_DISCOUNT = 0.5;
const DEFAULT_POLL_MS = 30_000;

function instructionsFor({ rubric = DEFAULT_RUBRIC, ties }: ModelJudgeSettings): string {
  return [
    "You are comparing several outputs for one task. Pick the best and the worst by the rubric " +
      "below; they must be different outputs. The order is random, and neither an output's place " +
      "nor its length is a merit. If an expected answer is given, treat it as correct.",
    "Answer in JSON, with a reason of one or two sentences and the labels of your picks." +
      (ties
        ? " Set tie to true only if no output is better than another; the picks are then ignored."
        : ""),
    `Rubric:\n${rubric.trim()}`,
  ].join("\n\n");
}

export function modelJudge(
  provider: Provider,
  settings: ModelJudgeSettings,
  prices: Prices,
): Judge {
  const { model, ties = false } = settings;
  const endpoint = new Endpoint(provider, settings, prices);
  const instructions = instructionsFor(settings);
  const requestFor = (task: GradingTask): ChatRequest => {
    const outputs = task.outputs.map((shown, position) => ({ label: labelOf(position), ...shown }));
    const label = { type: "string", enum: outputs.map((shown) => shown.label) };
    const properties = {
      reason: { type: "string" },
      ...(ties && { tie: { type: "boolean" } }),
      best: label,
      worst: label,
    };
    return gradingRequest(settings, instructions, properties, { ...task, outputs });
  };
  const read = (reply: ChatReply, candidates: number): Judgment | Unusable => {
    const parsed = readStructured(reply);
    return "fields" in parsed ? readJudgment(parsed.fields, candidates, ties) : parsed;
  };
  const batch: BatchRoute = {
    pollMs: settings.pollMs ?? DEFAULT_POLL_MS,
    client: async () => {
      const { batches } = await endpoint.open();
      if (!batches) throw new Error(`The ${provider} client has no batches.`);
      return batches;
    },
    request: (task) => {
      const request = requestFor(task);
      const estimate = endpoint.estimate(request);
      return { request, most: estimate && estimate.most * BATCH_DISCOUNT };
    },
    read: (reply, candidates) => {
      const cost = endpoint.costOf(model, reply);
      return {
        answer: read(reply, candidates),
        cost: cost === null ? null : cost * BATCH_DISCOUNT,
      };
    },
    explain: (error) => endpoint.explain(error, model),
  };
  return {
    name: model,
    // How a verdict is delivered, and how much room it has, do not change what it says.
    fingerprint: endpoint.fingerprint(["batch", "pollMs", "maxTokens"]),
    unpriced: endpoint.unpriced([model]),
    open: () => endpoint.open(),
    batch: PROVIDERS[provider].hasBatches ? batch : undefined,
    batched: settings.batch === true,
    prepare: (task) => {
      const request = requestFor(task);
      const estimate = endpoint.estimate(request);
      return {
        estimate: estimate && {
          ...estimate,
          typical: estimate.typical * (settings.batch ? BATCH_DISCOUNT : 1),
        },
        invoke: async (context) => read(await endpoint.send(request, context), task.outputs.length),
      };
    },
  };
}

// The real LiteLLM calls the models that the Python router chooses, on a stand-in.

import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { route } from "../../src/index.ts";
import { createRouter } from "../../src/router.ts";
import { folder } from "../helpers/files.ts";
import { range } from "../helpers/results.ts";
import { pythonEnvironment } from "./environment.ts";
import { chatServer, runTool } from "./tools.ts";

test("the example sends each request to the model that the TypeScript router chooses, and falls back", async () => {
  const python = join(pythonEnvironment("litellm", ["litellm==1.115.1"]), "python");
  // Simulated: each model passes only on its own topic.
  const rows = range(200).flatMap((i) =>
    ["lawyer", "cook"].map((model, topic) => ({
      example: i,
      topic: i % 2,
      config: `openai/${model}`,
      score: Number(i % 2 === topic),
    })),
  );
  const { policy } = await route(rows, { segment: ["topic"] });
  const requests = range(400).map((i) => ({
    id: `r${i}`,
    user: `u${i}`,
    topic: i % 2,
    input: `Answer case ${i} now.`,
  }));
  const { choose } = createRouter(policy, { holdout: 0.05, sticky: "user" });
  const choices = requests.map((request) => choose(request));
  const isDown = (model, prompt) => prompt.includes("case 0 ") && choices[0].id.endsWith(model);
  const url = await chatServer((model, prompt) => (isDown(model, prompt) ? undefined : model));

  const { dir } = folder({
    "policy.json": policy,
    "requests.jsonl": requests.map((request) => JSON.stringify(request)).join("\n"),
  });
  const example = resolve("python/examples/litellm_router.py");
  const log = await runTool(
    ["sh", "-c", '"$0" "$1" policy.json < requests.jsonl', python, example],
    dir,
    {
      PYTHONPATH: resolve("python/src"),
      OPENAI_BASE_URL: url,
      OPENAI_API_KEY: "dummy",
      LITELLM_TELEMETRY: "False",
    },
  );
  expect(
    log
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual(
    choices.map(({ id, fallbacks, record }, i) => ({
      id: `r${i}`,
      ...record,
      output: (i === 0 ? fallbacks[0] : id).replace("openai/", ""),
    })),
  );
  const isHeldOut = choices.map(({ id, record }) => id !== record.policyChoice);
  expect([new Set(choices.map(({ id }) => id)).size, isHeldOut.includes(true)]).toEqual([2, true]);
});

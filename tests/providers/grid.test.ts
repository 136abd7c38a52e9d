// Models of several providers in one design, and the ways to start one.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test, vi } from "vitest";
import { init, plan, run } from "../../src/index.ts";
import { cli } from "../helpers/cli.ts";
import { KEY } from "../helpers/fake-anthropic.ts";
import { folder } from "../helpers/files.ts";
import { verdictOn } from "../helpers/server.ts";
import { asking, standIn } from "../helpers/stand-ins.ts";
import { bench, examplesOf } from "../helpers/sweeps.ts";

const answers = (kind) =>
  standIn(kind, ({ schema, prompt, system }) => ({
    text: schema
      ? JSON.stringify(verdictOn(prompt, (text) => text.length))
      : `${kind} ${system} ${prompt}`,
  }));

test("adding a provider, or renaming a key's variable, runs nothing again, and moving a server runs only its configs", async () => {
  const [first, second, moved] = await Promise.all(["anthropic", "google", "google"].map(answers));
  const sweep = asking(first.model);
  const counts = async (model) => {
    sweep.design.factors = { model };
    await sweep.run();
    return [first, second, moved].map(({ requests }) => requests.length);
  };
  expect(await counts({ a: first.model })).toEqual([1, 0, 0]);
  vi.stubEnv("OTHER_KEY", KEY);
  vi.stubEnv("GEMINI_API_KEY", KEY);
  vi.stubEnv("GOOGLE_BASE_URL", second.url);
  const both = { a: { ...first.model, apiKeyEnv: "OTHER_KEY" }, b: "google:gemini-2.5-pro" };
  expect(await counts(both)).toEqual([1, 1, 0]);
  vi.stubEnv("GOOGLE_BASE_URL", moved.url);
  expect(await counts(both)).toEqual([1, 1, 1]);
});

test("a judge keeps its judgments when it is written with llm", async () => {
  const fake = await answers("anthropic");
  const { model, baseUrl } = fake.model;
  const sweep = bench({ examples: examplesOf(2), judge: { anthropic: { model, baseUrl } } });
  await sweep.run();
  sweep.design.judge = { llm: { model: `anthropic:${model}`, baseUrl } };
  expect([(await sweep.run()).fit.judgments, fake.requests.length]).toEqual([2, 2]);
});

test("a masked factor hides the name of a level's model from the judge", async () => {
  const fake = await standIn("ollama", () => ({
    text: `I am qwen3:8b, number ${fake.requests.length}.`,
  }));
  const factors = { model: { small: "ollama:qwen3:8b" }, heat: [0, 1] };
  const sweep = bench({
    factors,
    examples: examplesOf(1),
    concurrency: 1,
    runner: { llm: { baseUrl: fake.url, apiKeyEnv: "STAND_IN_KEY" } },
    judgeOptions: { mask: ["model"] },
  });
  await sweep.run();
  expect([fake.requests[0].body.model, sweep.judged.length]).toEqual(["qwen3:8b", 1]);
  expect(JSON.stringify(sweep.judged)).not.toContain("qwen3");
});

test.each([
  ["gemini:flash", /unknown provider "gemini".*google/],
  ["gpt-5.2", /"provider:name"/],
  [{ provider: "groq", model: "x" }, /provider must be .*openai-compatible/],
])("a level of %j is refused when the design is loaded", async (model, message) => {
  await expect(asking(model).plan()).rejects.toThrow(message);
});

test("plan lists every variable that is missing, and run refuses before any call", async () => {
  const fake = await answers("anthropic");
  const design = {
    factors: {
      model: {
        a: fake.model,
        b: "azure:gpt-4.1",
        c: { provider: "google", model: "gemini-2.5-pro", baseUrl: fake.url },
      },
    },
    examples: examplesOf(1),
    runner: { llm: {} },
    judge: { http: { url: fake.url, headers: { authorization: "Bearer \u0024{JUDGE_TOKEN}" } } },
  };
  const cwd = folder({ "design.json": design }).dir;
  const missing =
    /AZURE_OPENAI_API_KEY,\sAZURE_OPENAI_ENDPOINT,\sGOOGLE_API_KEY\sand\sJUDGE_TOKEN\sare\snot\sset/;
  const [planned, ran] = await Promise.all(
    ["plan", "run"].map((command) => cli([command, "design.json", "--trials", "0"], { cwd })),
  );
  expect([planned, ran]).toMatchObject([
    { status: 0, stdout: expect.stringMatching(missing) },
    { status: 2, stderr: expect.stringMatching(missing) },
  ]);
  expect(fake.requests).toEqual([]);
});

/** Node's flags for a run in which importing a package that matches fails, as if it were not installed. */
function without(packages) {
  const hooks = `export function resolve(name, context, next) {
    if (${packages}.test(name)) throw Object.assign(new Error("No " + name), { code: "ERR_MODULE_NOT_FOUND" });
    return next(name, context);
  }`;
  const { path } = folder({
    "hooks.mjs": hooks,
    "register.mjs":
      'import { register } from "node:module"; register("./hooks.mjs", import.meta.url);',
  });
  return ["--import", pathToFileURL(path("register.mjs")).href];
}

test("a provider whose package is missing says how to install it, before any call", async () => {
  const [there, absent] = await Promise.all(["openai", "bedrock"].map(answers));
  const { design } = asking(
    there.model,
    {},
    { factors: { model: { a: there.model, b: absent.model } } },
  );
  const cwd = folder({ "design.json": design }).dir;
  expect(await cli(["run", "design.json"], { cwd, node: without(/bedrock-sdk/) })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/npm\sinstall\s@anthropic-ai\/bedrock-sdk/),
  });
  expect(there.requests).toEqual([]);
});

test("--version and fit FILE load no provider", async () => {
  const cwd = folder({ "votes.csv": "example,config,score\n1,a,1\n1,b,0\n" }).dir;
  const node = without(
    /^(openai|undici|@anthropic-ai|@ai-sdk|@pydantic)|providers\/(endpoint|prices|clients)/,
  );
  for (const args of [["--version"], ["fit", "votes.csv"]])
    expect(await cli(args, { cwd, node })).toMatchObject({ status: 0 });
});

test("init --models writes a design that runs once its keys are filled in", async () => {
  const [claude, gpt] = await Promise.all(["anthropic", "openai"].map(answers));
  vi.stubEnv("ANTHROPIC_API_KEY", undefined);
  vi.stubEnv("OPENAI_API_KEY", undefined);
  const { dir, path } = folder();
  const { design } = await init(dir, { models: ["anthropic:claude-sonnet-5-6", "openai:gpt-5.2"] });
  const planned = await plan(design, { trials: 0 });
  expect(planned).toMatchObject({
    configs: 4,
    maxCost: 5,
    unpricedCalls: 0,
    missingVariables: ["ANTHROPIC_API_KEY", "OPENAI_API_KEY"],
  });

  writeFileSync(
    path(".env"),
    readFileSync(path(".env.example"), "utf8").replaceAll("=\n", `=${KEY}\n`),
  );
  vi.stubEnv("ANTHROPIC_BASE_URL", claude.model.baseUrl);
  vi.stubEnv("OPENAI_BASE_URL", gpt.model.baseUrl);
  const result = await run(design, { trials: 0 });
  expect([result.sweep.stopped, result.fit.judgments, result.configs[0].id]).toEqual([
    "finished",
    8,
    "claude-sonnet-5-6/worked",
  ]);
  await expect(init(folder().dir, { models: ["gpt-5.2"] })).rejects.toThrow('"provider:name"');
});

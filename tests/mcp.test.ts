import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { HEAVY } from "./helpers/cli.ts";
import { folder } from "./helpers/files.ts";
import { range } from "./helpers/results.ts";
import { examplesOf, query } from "./helpers/sweeps.ts";

async function connected(files) {
  const made = folder(files);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [...HEAVY, resolve("dist/cli/main.js"), "mcp"],
      cwd: made.dir,
      stderr: "ignore",
    }),
  );
  onTestFinished(() => client.close());
  return {
    ...made,
    client,
    call: (name, given, options) => client.callTool({ name, arguments: given }, undefined, options),
  };
}

const DESIGN = {
  factors: { agent: ["a", "bb"] },
  examples: examplesOf(30),
  runner: { module: "agent.mjs" },
  judge: { metric: "length" },
  concurrency: 2,
};

test("an agent can check a change, within a cap", async () => {
  const { call } = await connected();
  const { design } = (await call("init", { dir: "sweep" })).structuredContent;
  const given = { design, baseline: "digits/first", candidate: "digits/all" };
  expect((await call("check", given)).isError).toBe(true);
  expect((await call("check", { ...given, maxCost: 1 })).structuredContent).toMatchObject({
    outcome: "pass",
    text: expect.stringContaining("no break was found in 48 examples."),
  });
});

test("an agent can init, plan, run, fit, compare, route and get the next grid", async () => {
  const { client, call, path } = await connected();
  expect((await client.listTools()).tools.map(({ name }) => name).sort()).toEqual([
    "check",
    "compare",
    "fit",
    "improve",
    "init",
    "next",
    "plan",
    "route",
    "run",
  ]);
  const { design } = (await call("init", { dir: "sweep" })).structuredContent;
  const source = design;
  expect((await call("plan", { design, limit: 8 })).structuredContent.runs).toBe(32);
  expect(await call("run", { design })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("maxCost") }],
  });
  expect(existsSync(path("sweep/.bestworst"))).toBe(false);

  writeFileSync(
    path(design),
    readFileSync(path(design), "utf8").replace("strategy: adaptive", "strategy: balanced"),
  );
  await call("run", { design, maxCost: 1, limit: 8 });
  expect(
    (await call("next", { source, out: "sweep/second.yaml" })).structuredContent.next.file,
  ).toBe("sweep/second.yaml");
  expect(readFileSync(path("sweep/second.yaml"), "utf8")).toContain("only:");

  const progress = [];
  const ran = await call(
    "run",
    { design, maxCost: 1 },
    { onprogress: (own) => progress.push(own) },
  );
  expect([ran.content[0].text.slice(0, 17), progress.find(({ total }) => total).total]).toEqual([
    "Deploy words/all.",
    48,
  ]);
  expect((await call("fit", { source })).structuredContent.decision).toEqual(
    ran.structuredContent.decision,
  );
  expect(
    (await call("compare", { source, baseline: "words/all", candidate: "digits/first" }))
      .structuredContent.outcome,
  ).toBe("regression");
  expect(
    (await call("route", { source, segment: ["id"], out: "policy.json" })).structuredContent.policy
      .default.config,
  ).toBe("words/all");
});

test("an agent can improve a prompt, but only with a budget", async () => {
  const { call, path } = await connected({
    "design.json": {
      ...DESIGN,
      factors: { prompt: { first: "a" } },
      examples: examplesOf(80),
      proposer: { module: "propose.mjs" },
    },
    "agent.mjs":
      "export default ({ values, example }) => ({ output: values.prompt + example.id });",
    "propose.mjs": "export default ({ value }) => ({ value: value + 'aa' });",
  });
  const given = { design: "design.json", factor: "prompt", proposals: 1, out: "better.txt" };
  expect((await call("improve", given)).isError).toBe(true);
  const { structuredContent } = await call("improve", { ...given, maxCost: 1 });
  expect([structuredContent.gain.estimate, readFileSync(path("better.txt"), "utf8")]).toEqual([
    2,
    "aaa",
  ]);
});

test("an edited module is loaded afresh, and one that prints or exits does not end the server", async () => {
  const { call, write } = await connected({
    "design.json": DESIGN,
    "agent.mjs": "export default () => process.exit(0);",
  });
  const run = () => call("run", { design: "design.json", maxCost: 1 });
  expect((await run()).content[0].text).toMatch(/It called\s+process.exit/);
  write(
    "agent.mjs",
    "export default ({ config, example }) => console.log('{}') ?? { output: config.agent + example.id };",
  );
  expect((await run()).structuredContent.decision.deploy).toBe("bb");
  expect(
    (await call("fit", { source: "design.json", label: "defualt" })).content[0].text,
  ).toContain('Did you mean "default"?');
  expect(
    (await call("compare", { source: "design.json", baselineLabel: "default" })).content[0].text,
  ).toContain("Give maxCost");
});

test("cancelling a run stops its spending, with the calls in flight stored", async () => {
  const { call, path } = await connected({
    "design.json": DESIGN,
    "agent.mjs": `import { writeFileSync } from "node:fs";
      export default () => {
        writeFileSync(new URL("called", import.meta.url), "");
        return new Promise((done) => setTimeout(done, 500, { output: 1 }));
      };`,
  });
  const stop = new AbortController();
  await expect(
    call(
      "run",
      { design: "design.json", maxCost: 1 },
      // On a busy machine, the first progress comes from the timer, before any call is in flight.
      { signal: stop.signal, onprogress: () => existsSync(path("called")) && stop.abort() },
    ),
  ).rejects.toThrow();
  const rows = (sql) => query(path(".bestworst/store.db"), sql);
  await vi.waitUntil(() => rows("SELECT stopped FROM sweeps")[0].stopped === "interrupted", {
    timeout: 30_000,
  });
  expect(rows("SELECT DISTINCT state FROM attempts")).toEqual([{ state: "answered" }]);
  await vi.waitUntil(() => existsSync(path(".bestworst/reports/design-default.html")), {
    timeout: 30_000,
  });
});

test("a slow call has progress on a timer, and a large result is short and holds its report", async () => {
  const { call } = await connected({
    "agent.mjs": `export default async ({ config, example }) => {
      if (config.agent === "0" && example.id === "e0") await new Promise((wake) => setTimeout(wake, 3000));
      return { output: "x".repeat((config.agent * 7 + example.id.slice(1) * 13) % 50) };
    };`,
    "design.json": { ...DESIGN, factors: { agent: range(59) }, sampling: { setSize: 59 } },
  });
  const seen = [];
  const onprogress = ({ progress }) => seen.push(progress);
  const { content, structuredContent: short } = await call(
    "run",
    { design: "design.json", maxCost: 1 },
    { onprogress },
  );
  expect(seen.filter((done) => done % 1 > 0).length).toBeGreaterThan(0);
  expect(seen).toEqual([...new Set(seen)].sort((a, b) => a - b));
  expect([short.text, short.omitted.configs]).toEqual([content[0].text, 54]);
  expect(JSON.stringify(short).length).toBeLessThan(25_000);
  const whole = await call("fit", { source: "design.json", whole: true });
  expect(whole.structuredContent.configs).toHaveLength(59);
});

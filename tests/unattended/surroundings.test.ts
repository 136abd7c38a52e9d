import { mkdirSync, rmSync } from "node:fs";
import { createServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/calls/queue/connect.ts";
import { fit, monitor, plan, run, worker } from "../../src/index.ts";
import { file, folder } from "../helpers/files.ts";
import { freePort, redis, redisTest } from "../helpers/redis.ts";
import { warning } from "../helpers/results.ts";
import { sendJson, serve } from "../helpers/server.ts";
import { bench, examplesOf, query } from "../helpers/sweeps.ts";

const SMALL = { factors: { size: ["small"] }, examples: examplesOf(1), judge: { metric: "exact" } };
const DEEP = "[".repeat(20_000) + "]".repeat(20_000);
const YAML =
  "examples: [{ id: a, expected: a }]\njudge: { metric: exact }\nrunner: { command: [echo] }\n";

test.each([
  [
    "a JSON line",
    () => fit(file("v.jsonl", `{"example":1,"config":"a","score":1}\n{"config":${DEEP}}\n`)),
    2,
  ],
  ["a JSON list", () => fit(file("v.json", `[\n{"config":${DEEP}}]`)), 2],
  ["a JSON document", () => fit(file("v.json", `{\n"results":${DEEP}}`)), undefined],
  ["a design", () => plan(file("d.yaml", `${YAML}factors: { a: { b: ${DEEP} } }`)), 4],
])("%s nested 20,000 deep is refused, with the limit", async (_, read, line) => {
  await expect(read()).rejects.toMatchObject({
    line,
    message: expect.stringContaining("200 deep"),
  });
});

test("a YAML alias to itself is refused, with its line", async () => {
  await expect(plan(file("d.yaml", `${YAML}factors:\n  a: &x\n    b: *x\n`))).rejects.toMatchObject(
    {
      line: 6,
      message: expect.stringContaining("alias"),
    },
  );
});

test("a folder called .env is ignored", async () => {
  const files = folder({ "d.yaml": `${YAML}factors: { a: [1] }` });
  mkdirSync(files.path(".env"));
  expect((await plan(files.path("d.yaml"), { trials: 0 })).runs).toBe(1);
});

test.each(["module", "command", "http"])(
  "two designs at once each give their %s their own .env",
  async (kind) => {
    const url = await serve(({ headers }, _, response) =>
      sendJson(response, 200, { output: headers.team }),
    );
    const runners = {
      module: "agent.mjs",
      command: [process.execPath, "-p", "JSON.stringify({ output: process.env.OWN_TEAM })"],
      http: { url, headers: { team: ["$", "{OWN_TEAM}"].join("") } },
    };
    const outputs = ["red", "blue"].map(async (team) => {
      const files = folder({
        ".env": `OWN_TEAM=${team}\n`,
        "agent.mjs": "export default () => ({ output: process.env.OWN_TEAM });",
        "d.json": { ...SMALL, runner: { [kind]: runners[kind] } },
      });
      await run(files.path("d.json"), { trials: 0 });
      return query(files.path(".bestworst/store.db"), "SELECT output FROM outputs")[0].output;
    });
    expect(await Promise.all(outputs)).toEqual(['"red"', '"blue"']);
    await bench(SMALL).plan();
    expect(process.env.OWN_TEAM).toBeUndefined();
  },
);

test("a log's half-written last line waits for next time", async () => {
  const lines = ["a", "b"].map((id) => `${JSON.stringify({ id, input: "q", output: "café" })}\n`);
  const files = folder({ log: Buffer.from(lines.join("")).subarray(0, -4) });
  const { design, store } = bench({ metrics: { long: { type: "length" } } });
  const watch = () => monitor(design, files.path("log"), { store });
  const first = await watch();
  expect([first.added, warning(first, "unfinished-line")]).toEqual([
    1,
    expect.stringContaining("Line 2"),
  ]);
  files.write("log", lines.join(""));
  expect(await watch()).toMatchObject({ known: 1, added: 1 });
});

test("a metric whose runs' folders are gone says so", async () => {
  const check = { type: "command", command: ["true"] };
  const runner = { command: ["echo", '{"output": 1}'], freshDir: true };
  const sweep = bench({ ...SMALL, runner, metrics: { check } });
  await sweep.run();
  rmSync(sweep.store.replace("store.db", "work"), { recursive: true });
  check.version = "2";
  await expect(sweep.run()).rejects.toMatchObject({ code: "missing-work-folder" });
});

test("a tag that is added to the examples is named as the change", async () => {
  const sweep = bench(SMALL);
  await sweep.run();
  sweep.design.examples = examplesOf(1).map((example) => ({ ...example, tag: "easy" }));
  expect((await sweep.plan()).changes).toEqual([
    expect.stringMatching(/^The field "tag" of 1 example changed.*--keep-outputs/),
  ]);
});

redisTest("a Redis Cluster is refused at once", async () => {
  const { url } = await redis("--cluster-enabled", "yes", "--cluster-port", await freePort());
  await expect(connect(url)).rejects.toThrow("single Redis server");
});

redisTest(
  "an ACL user without channels is refused, and works with the rules that it is told of",
  async () => {
    const server = await redis();
    const grant = (rules) =>
      server.call("ACL", "SETUSER", "own", "reset", "on", ">dummy", ...rules.split(" "));
    const queue = server.url.replace("//", "//own:dummy@");
    await grant("~* +@all");
    const { message } = await connect(queue).catch((error) => error);
    await grant(message.split("ACL rules: ")[1]);
    const [sweep, stop] = [bench(SMALL), new AbortController()];
    const working = worker(sweep.design, { queue, signal: stop.signal });
    expect((await sweep.run({ queue })).sweep.stopped).toBe("finished");
    stop.abort();
    await working;
  },
);

test("rediss:// sends the server's name", async () => {
  const names = [];
  const SNICallback = (name, answer) => names.push(name) && answer(new Error("No certificate."));
  const server = createServer({ SNICallback });
  await new Promise((listening) => server.listen(0, "localhost", listening));
  onTestFinished(() => server.close());
  await expect(connect(`rediss://localhost:${server.address().port}`)).rejects.toThrow(
    "Cannot use Redis",
  );
  expect(names[0]).toBe("localhost");
});

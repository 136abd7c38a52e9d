import { existsSync, readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { cli, start } from "../helpers/cli.ts";
import { fakeAnthropic, KEY } from "../helpers/fake-anthropic.ts";
import { folder } from "../helpers/files.ts";
import { byId, decisionOf } from "../helpers/results.ts";
import { examplesOf, query } from "../helpers/sweeps.ts";

function project(agent, more = {}) {
  const design = {
    factors: { x: ["a", "bb"] },
    examples: examplesOf(30),
    runner: { module: "agent.mjs" },
    judge: { metric: "length" },
    ...more,
  };
  const made = folder({ "design.json": design, "agent.mjs": agent });
  return { ...made, cwd: made.dir, store: made.path(".bestworst/store.db") };
}

test("init, plan, run, export and fit, as a new user would type them", async () => {
  const { dir: cwd } = folder();
  expect((await cli(["init", "my sweep"], { cwd })).stdout).toContain(
    "Next: bestworst run 'my sweep/design.yaml'",
  );
  const design = "my sweep/design.yaml";
  expect((await cli(["plan", design, "--trials", "10"], { cwd })).stdout).toMatch(
    /would take 192 runs and up to 48 judge\scalls\./,
  );
  const ran = await cli(["run", design], { cwd });
  expect([ran.status, ran.stdout.slice(0, 17)]).toEqual([0, "Deploy words/all."]);
  expect(ran.stderr).toMatch(/192 runs[\s\S]*\d+ comparisons finished/);
  expect(ran.stderr).not.toMatch(/\r/);

  const { command } = JSON.parse(
    (await cli(["export", design, "--out", "out.csv", "--json"], { cwd })).stdout,
  );
  const piped = (await cli(["export", design], { cwd })).stdout;
  const results = await Promise.all([
    cli(["fit", design, "--json"], { cwd }),
    cli([...command.split(" ").slice(1), "--json"], { cwd }),
    cli(
      [
        "fit",
        "-",
        "--factors",
        "numbers,parts",
        "--margin",
        "0.2",
        "--boundary",
        "sequential",
        "--json",
      ],
      {
        cwd,
        input: piped,
      },
    ),
  ]);
  const [stored, ...exported] = results.map(({ stdout }) => JSON.parse(stdout));
  for (const result of exported)
    expect([byId(result, "utility"), decisionOf(result)]).toEqual([
      byId(stored, "utility"),
      decisionOf(stored),
    ]);
  expect(await cli(["init", "my sweep"], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("already has"),
  });
});

test.each([
  [["fit", "fixtures/none.csv"], "Error: fixtures/none.csv: No such file"],
  [["run", "none.yaml"], "Error: none.yaml: No such file"],
  [["fit", "fixtures/wide.csv", "--prior", "tight"], "--prior must be a standard deviation"],
  [["fit", "fixtures/wide.csv", "--encoding", "klingon"], 'Unknown encoding "klingon"'],
  [["fit", "fixtures/wide.csv", "--facters", "a"], "Did you mean --factors?"],
  [["fit", "\x1b[2J.csv"], "\\u001b[2J.csv"],
  [["frobnicate"], "unknown command"],
  [[], "Usage: bestworst"],
])("%j exits 2 with a message and no stack trace", async (args, message) => {
  const { status, stdout, stderr } = await cli(args);
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});

describe("run", () => {
  test("prints one JSON document and ends, though the agent logs and leaves a timer running", async () => {
    const { cwd } = project(
      "setInterval(() => {}, 1000);\nexport default ({ config, example }) => { console.log('hello'); return { output: config.x + example.id }; };",
    );
    const { status, stdout, stderr } = await cli(["run", "design.json", "--json"], { cwd });
    expect([status, JSON.parse(stdout).decision.deploy, stderr.includes("hello")]).toEqual([
      0,
      "bb",
      true,
    ]);
  });

  test("survives a module's stray error, and does not pass its process.exit off as success", async () => {
    const stray = project(
      "export default () => { Promise.reject(new Error(process.env.ACME_API_KEY)); return { output: 1 }; };",
    );
    const survived = await cli(["run", "design.json"], {
      cwd: stray.cwd,
      env: { ACME_API_KEY: "dummy-acme-key" },
    });
    expect(survived).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("nothing handled: [redacted]"),
    });
    expect(
      (
        await cli(["run", "design.json"], {
          cwd: project("export default () => process.exit(0);").cwd,
        })
      ).status,
    ).toBe(3);
  });

  test("exits 3 at the budget", async () => {
    const { cwd } = project("export default () => ({ output: 1, cost: 1 });");
    const { status, stdout } = await cli(["run", "design.json", "--max-cost", "4", "--json"], {
      cwd,
    });
    expect([status, JSON.parse(stdout)]).toMatchObject([
      3,
      { sweep: { stopped: "budget" }, spend: { cost: 4 } },
    ]);
  });

  test("on Ctrl-C stores the calls in flight, says how to resume and exits 130; a second gives them up", async () => {
    const { cwd, path, write, store } =
      project(`import { existsSync, writeFileSync } from "node:fs";
      import { setTimeout } from "node:timers/promises";
      export default async () => { writeFileSync("started", ""); while (!existsSync("go")) await setTimeout(10); return { output: 1 }; };`);
    const interrupted = async (started) => {
      const running = start(["run", "design.json", "--concurrency", "2"], { cwd });
      await vi.waitFor(
        () =>
          expect(existsSync(path("started")) && query(store, "SELECT 1 FROM attempts").length).toBe(
            started,
          ),
        60_000,
      );
      running.child.kill("SIGINT");
      await vi.waitFor(() => expect(running.output.stderr).toContain("Ctrl-C again"), 60_000);
      return running;
    };
    const impatient = await interrupted(2);
    expect(await cli(["run", "design.json"], { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("already being run"),
    });
    impatient.child.kill("SIGINT");
    expect([(await impatient.done).status, query(store, "SELECT 1 FROM outputs").length]).toEqual([
      130, 0,
    ]);
    const patient = await interrupted(4);
    write("go", "");
    expect(await patient.done).toMatchObject({
      status: 130,
      stderr: expect.stringContaining("Run the same command"),
    });
    expect(query(store, "SELECT status FROM outputs")).toEqual([
      { status: "ok" },
      { status: "ok" },
    ]);
  });

  test("takes its key from .env, and leaves it nowhere", async () => {
    const fake = await fakeAnthropic();
    vi.unstubAllEnvs();
    const { cwd, write, store } = project(
      "export default ({ config }) => ({ output: config.x.length, trace: process.env.ANTHROPIC_API_KEY });",
      {
        judge: { anthropic: { model: "claude-sonnet-5-6", baseUrl: fake.url } },
      },
    );
    write(".env", `ANTHROPIC_API_KEY=${KEY}\n`);
    const { status, stdout, stderr } = await cli(["run", "design.json"], { cwd });
    expect([status, fake.answered.length]).toEqual([0, 30]);
    expect(stdout + stderr + readFileSync(store, "latin1")).not.toContain(KEY);
  });

  test("stores and fits 300 outputs of 1 MB within a heap of 128 MB", async () => {
    const { cwd, write } = project(
      "export default ({ config, example }) => ({ output: (config.x + example.id).padEnd(1e6, '.') });",
      {
        examples: examplesOf(150),
        judge: { module: "judge.mjs" },
      },
    );
    write(
      "judge.mjs",
      "export default ({ candidates: [a] }) => a.output[0] === 'b' ? { best: 'A', worst: 'B' } : { best: 'B', worst: 'A' };",
    );
    for (const command of ["run", "fit"]) {
      const { stdout } = await cli([command, "design.json", "--json"], {
        cwd,
        node: ["--max-old-space-size=128"],
      });
      expect(JSON.parse(stdout)).toMatchObject({
        decision: { deploy: "bb" },
        spend: { runs: 300 },
      });
    }
  });
});

test("ends even if its working directory is deleted during a sweep", async () => {
  const { dir: cwd } = folder({
    "agent.mjs": `import { rmSync } from "node:fs"; export default () => rmSync(process.cwd(), { recursive: true, force: true }) ?? { output: 1 };`,
    "design.json": {
      factors: { a: [1, 2] },
      examples: [{ id: 1 }],
      runner: { module: "agent.mjs" },
      judge: { metric: "length" },
    },
  });
  const { child, done } = start(["run", "design.json"], { cwd });
  onTestFinished(() => child.kill("SIGKILL"));
  expect((await done).signal).toBe(null);
});

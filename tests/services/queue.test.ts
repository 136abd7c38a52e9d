import { existsSync, readFileSync, rmSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { expect, onTestFinished, test, vi } from "vitest";
import { RECOVERY_MS } from "../../src/calls/queue/connect.ts";
import { cli, start } from "../helpers/cli.ts";
import { folder } from "../helpers/files.ts";
import { freePort, redis, redisTest } from "../helpers/redis.ts";
import { range } from "../helpers/results.ts";
import { byNumber, examplesOf, findings, quality, query } from "../helpers/sweeps.ts";

const RUNS = 30 * 5;
const SLOTS = 2;
const until = (check) => vi.waitUntil(check, { timeout: 60_000, interval: 20 });

/**
 * A design whose agent notes each call in a file and costs a dollar. While `hold` exists, each call
 * past half-way adds a dot to `held` and waits.
 */
function project() {
  const files = folder({
    "agent.mjs": `import { appendFileSync, existsSync, readFileSync } from "node:fs";
      import { setTimeout } from "node:timers/promises";
      export default async (input) => {
        appendFileSync("calls", JSON.stringify([input.config, input.example.id]) + "\\n");
        await setTimeout(10);
        if (existsSync("hold") && readFileSync("calls", "utf8").split("\\n").length > ${RUNS / 2}) {
          appendFileSync("held", ".");
          while (existsSync("hold")) await setTimeout(10);
        }
        return { ...(${quality})(input), cost: 1 };
      };`,
    "judge.mjs": `export default ${byNumber};`,
    "design.json": {
      factors: { size: ["small", "large"], style: ["terse", "chatty", "formal"] },
      examples: examplesOf(30),
      runner: { module: "agent.mjs" },
      judge: { module: "judge.mjs" },
      concurrency: SLOTS,
    },
  });
  const launch = (...args) => {
    const started = start([args[0], "design.json", ...args.slice(1)], { cwd: files.dir });
    onTestFinished(() => started.child.kill("SIGKILL"));
    return started;
  };
  const calls = () =>
    existsSync(files.path("calls"))
      ? readFileSync(files.path("calls"), "utf8").trim().split("\n")
      : [];
  return {
    ...files,
    calls,
    rows: (sql) => query(files.path(".bestworst/store.db"), sql),
    run: (...args) => launch("run", "--json", "--no-report", "--trials", "0", ...args),
    worker: async (url, lease = 30) => {
      const started = launch("worker", "--queue", url, "--lease", String(lease));
      await until(() => started.output.stderr.includes("Taking jobs"));
      return started;
    },
    release: () => rmSync(files.path("hold")),
  };
}

let local = null;

/** Starts three workers and a coordinator, and returns half-way with every slot in a run. */
async function halfWay(lease) {
  local ??= findings(JSON.parse((await project().run().done).stdout));
  const [server, files] = [await redis(), project()];
  const workers = await Promise.all(range(3).map(() => files.worker(server.url, lease)));
  const run = () => files.run("--queue", server.url);
  files.write("held", "");
  files.write("hold", "");
  const coordinator = run();
  await until(
    () =>
      readFileSync(files.path("held"), "utf8").length === 3 * SLOTS &&
      files.rows("SELECT 1 FROM attempts WHERE state = 'unanswered'").length === 3 * SLOTS,
  );
  const finish = async ({ done }) => {
    const { status, stdout, stderr } = await done;
    expect(status, stderr).toBe(0);
    const result = JSON.parse(stdout);
    expect(findings(result)).toEqual(local);
    expect(files.rows("SELECT count(*) AS count FROM outputs")).toEqual([{ count: RUNS }]);
    return { ...result.spend, calls: files.calls().length };
  };
  return { server, files, workers, coordinator, run, finish };
}

redisTest("three workers give the local result, and leave no job behind", async () => {
  const { server, files, workers, coordinator, finish } = await halfWay();
  files.release();
  expect(await finish(coordinator)).toMatchObject({ calls: RUNS, cost: RUNS, unanswered: 0 });
  expect(
    (await server.call("KEYS", "*")).filter((key) => /reports|:[\da-f]{16}-\d+$/.test(key)),
  ).toEqual([]);
  for (const { child, done } of workers) {
    child.kill("SIGINT");
    expect(await done).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/Jobs done: [1-9]/),
    });
  }
});

redisTest("a killed worker's jobs are queued again, and count as possibly billed", async () => {
  const { server, files, workers, coordinator, finish } = await halfWay(3);
  workers[0].child.kill("SIGKILL");
  await workers[0].done;
  files.release();
  await files.worker(server.url, 3);
  expect(await finish(coordinator)).toMatchObject({
    calls: RUNS + SLOTS,
    cost: RUNS,
    unanswered: SLOTS,
  });
});

redisTest("a killed coordinator's calls in flight are collected, not repeated", async () => {
  const { files, coordinator, run, finish } = await halfWay();
  coordinator.child.kill("SIGKILL");
  await coordinator.done;
  files.release();
  expect(await finish(run())).toMatchObject({ calls: RUNS, runs: RUNS, cost: RUNS, unanswered: 0 });
});

redisTest("calls that end while Redis is down are delivered when it is back", async () => {
  const { server, files, coordinator, finish } = await halfWay();
  await server.kill();
  files.release();
  await until(() => coordinator.output.stderr.includes("Redis is not answering"));
  await server.start();
  expect(await finish(coordinator)).toMatchObject({ calls: RUNS, cost: RUNS, unanswered: 0 });
});

// A worker takes a job with RPOPLPUSH, which moves it from the waiting list to the active one.
for (const [what, share] of [
  ["that its last job was taken", 1],
  ["the jobs in flight, and that an earlier one was done", 0.5],
])
  redisTest(`no call is repeated when a restarted Redis has forgotten ${what}`, async () => {
    const { server, files, coordinator, finish } = await halfWay();
    await server.kill();
    server.forgetFrom((log) => log.lastIndexOf("RPOPLPUSH", log.length * share));
    await server.start();
    // Some calls outlast the time that workers are given to reconnect.
    await setTimeout(RECOVERY_MS + 1000);
    files.release();
    expect(await finish(coordinator)).toMatchObject({ calls: RUNS, cost: RUNS, unanswered: 0 });
  });

redisTest("Ctrl-C ends a sweep whose Redis has frozen, and no call is repeated", async () => {
  const { server, files, coordinator, run, finish } = await halfWay(120);
  server.signal("SIGSTOP");
  coordinator.child.kill("SIGINT");
  expect(await coordinator.done).toMatchObject({
    status: 130,
    stderr: expect.stringContaining("Redis is not answering"),
  });
  server.signal("SIGCONT");
  files.release();
  expect(await finish(run())).toMatchObject({ calls: RUNS, cost: RUNS, unanswered: 0 });
});

redisTest(
  "when Redis loses its jobs, the late results are dropped and their cost is counted",
  async () => {
    const { server, files, coordinator, finish } = await halfWay();
    await server.call("FLUSHALL");
    await until(
      () => files.rows("SELECT 1 FROM attempts WHERE note LIKE '%lost%'").length === 3 * SLOTS,
    );
    files.release();
    const paid = RUNS + 3 * SLOTS;
    expect(await finish(coordinator)).toMatchObject({ calls: paid, cost: paid, unanswered: 0 });
  },
);

redisTest(
  "a worker with other files takes no job, and refuses one that is forced on it",
  async () => {
    const [server, files] = [await redis(), project()];
    await files.worker(server.url);
    files.write("judge.mjs", `export default ${byNumber}; // edited`);
    const coordinator = files.run("--queue", server.url);
    await until(() => coordinator.output.stderr.includes("differ from those of 1 worker"));

    const [channel] = await server.call("PUBSUB", "CHANNELS", "bestworst:workers:*");
    const connection = new Redis(server.url);
    onTestFinished(() => connection.disconnect());
    const order = {
      checkout: "other",
      token: "ab",
      attempt: 1,
      key: "k",
      kind: "run",
      name: "small/terse",
      example: "e0",
      timeoutMs: 1000,
      isTimedWhole: false,
      steps: [],
      given: { repeat: 1 },
    };
    await new Queue(`bestworst-${channel.split(":")[3]}`, { connection }).add("run", order);
    expect(await until(() => connection.hget("bestworst:reports:ab", "1"))).toContain(
      "stale-worker",
    );

    coordinator.child.kill("SIGINT");
    const { status, stdout } = await coordinator.done;
    expect([status, JSON.parse(stdout).spend.unanswered, files.calls()]).toEqual([130, 0, []]);
  },
);

redisTest("a wrong password is named, and not shown", async () => {
  const { url } = await redis("--requirepass", "right-one");
  const { status, stderr } = await project().run("--queue", url.replace("//", "//:wrong-one@"))
    .done;
  expect([status, stderr]).toEqual([2, expect.stringContaining("WRONGPASS")]);
  expect(stderr).not.toContain("wrong-one");
});

test("an unreachable Redis is an error before anything is stored", async () => {
  const files = project();
  const queue = `redis://127.0.0.1:${await freePort()}`;
  for (const command of ["run", "worker"]) {
    const { status, stderr } = await cli([command, "design.json", "--queue", queue], {
      cwd: files.dir,
    });
    expect([status, stderr]).toEqual([2, expect.stringContaining("Cannot use Redis at 127.0.0.1")]);
  }
  expect((await files.run("--queue", "localhost").done).stderr).toContain("must be a Redis URL");
  expect(existsSync(files.path(".bestworst"))).toBe(false);
});

redisTest("calls in flight are collected even if the design was edited after a kill", async () => {
  const { server, files, coordinator, run, finish } = await halfWay();
  coordinator.child.kill("SIGKILL");
  await coordinator.done;
  files.write("design.json", {
    ...JSON.parse(readFileSync(files.path("design.json"), "utf8")),
    prices: { unused: { input: 1, output: 1 } },
  });
  await files.worker(server.url);
  const resumed = run();
  await until(() => resumed.output.stderr.includes("To do"));
  await until(
    async () => (await server.call("PUBSUB", "CHANNELS", "bestworst:reports:*")).length > 0,
  );
  files.release();
  expect(await finish(resumed)).toMatchObject({ calls: RUNS, cost: RUNS });
});

redisTest("Ctrl-C ends a sweep whose workers have all died holding jobs", async () => {
  const { workers, coordinator } = await halfWay(2);
  for (const { child } of workers) child.kill("SIGKILL");
  await until(() => coordinator.output.stderr.includes("No worker is connected"));
  coordinator.child.kill("SIGINT");
  expect((await coordinator.done).status).toBe(130);
});

redisTest(
  "a worker that fails every run while another succeeds stops the sweep, and is named",
  async () => {
    const [server, files] = [await redis(), project()];
    files.write(
      "agent.mjs",
      `export default async () => { await new Promise((done) => setTimeout(done, 20)); if (process.argv.includes("29")) throw new Error("no driver"); return { output: 1 }; };`,
    );
    const [, broken] = await Promise.all([files.worker(server.url), files.worker(server.url, 29)]);
    const { status, stderr } = await files.run("--queue", server.url).done;
    expect([status, stderr]).toEqual([3, expect.stringContaining(`:${broken.child.pid}`)]);
  },
);

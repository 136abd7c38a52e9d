import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { range } from "../../src/core/column.ts";
import { formatCount } from "../../src/core/words.ts";
import { createRouter } from "../../src/router.ts";
import { CLI, type Line, measure, medianOf, time, times } from "./process.ts";

const CHOICES = 5_000_000;
const RUNS = 800;

export function* routerBenchmarks(): Generator<Line> {
  const policy: unknown = JSON.parse(readFileSync("fixtures/policy-v1.json", "utf8"));
  const requests = range(1024).map((user) => ({
    topic: ["law", "café", "unseen"][user % 3],
    user: `user-${user}`,
  }));
  for (const [name, options] of Object.entries({
    plain: {},
    "exploring, sticky": { explore: 0.1, sticky: "user" },
  })) {
    const { choose } = createRouter(policy, options);
    const { seconds, chosen } = medianOf(3, () => {
      const [started, ids] = [performance.now(), new Set<string>()];
      for (let i = 0; i < CHOICES; i++) ids.add(choose(requests[i & 1023]).id);
      return { seconds: (performance.now() - started) / 1000, chosen: ids.size };
    });
    yield [
      `choose, ${name}`,
      `${(CHOICES / seconds / 1e6).toFixed(1)} million a second`,
      "",
      "",
      `${chosen} configs chosen`,
    ];
  }
}

/** Starts a program, and waits until it prints these words. */
async function started(
  [program, ...args]: readonly string[],
  cwd: string,
  words: string,
): Promise<ChildProcess> {
  const child = spawn(program, args, { cwd });
  await new Promise((ready, fail) => {
    child.on("exit", () => fail(new Error(`${program} ended before it was ready.`)));
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (text) => String(text).includes(words) && ready(null));
  });
  return child;
}

const REDIS = process.env.BESTWORST_REDIS_SERVER ?? "redis-server";
export const hasRedis = (): boolean => !spawnSync(REDIS, ["--version"]).error;

/** Starts Redis for the design in a folder. It gives a command's words for that, and a way to add workers. */
export async function queueIn(dir: string): Promise<{
  readonly words: string[];
  readonly staff: (workers: number) => Promise<void>;
  readonly end: () => void;
}> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const port = String((probe.address() as AddressInfo).port);
  await once(probe.close(), "close");
  const words = ["design.json", "--queue", `redis://127.0.0.1:${port}`];
  const settings = ["--bind", "127.0.0.1", "--port", port, "--appendonly", "yes"];
  const children = [await started([REDIS, ...settings], dir, "Ready to accept")];
  return {
    words,
    staff: async (workers) => {
      while (children.length <= workers)
        children.push(await started([...CLI, "worker", ...words], dir, "Taking jobs"));
    },
    end: () => {
      for (const child of children) child.kill("SIGKILL");
    },
  };
}

export async function* queueBenchmarks(parent: string): AsyncGenerator<Line> {
  const task = `${formatCount(RUNS)} runs of 200 ms, four workers of two calls each`;
  if (!hasRedis()) return yield [task, "redis-server absent", "", "-", ""];
  const dir = mkdtempSync(join(parent, "queue-"));
  writeFileSync(
    join(dir, "agent.mjs"),
    "export default () => new Promise((done) => setTimeout(done, 200, { output: 'x' }));",
  );
  const design = {
    factors: { config: ["a", "b", "c", "d"] },
    examples: range(RUNS / 4).map((id) => ({ id })),
    runner: { module: "agent.mjs" },
    judge: { metric: "length" },
    concurrency: 2,
  };
  writeFileSync(join(dir, "design.json"), JSON.stringify(design));
  const queue = await queueIn(dir);
  try {
    const seconds: number[] = [];
    for (const workers of [1, 4]) {
      await queue.staff(workers);
      const measured = measure(
        [...CLI, "run", ...queue.words, "--label", String(workers), "--json", "--no-report"],
        dir,
      );
      if (!measured || JSON.parse(measured.stdout).spend.runs !== RUNS)
        throw new Error("The sweep did not make every run once.");
      seconds.push(measured.seconds);
    }
    yield [
      task,
      time(seconds[1]),
      `one worker ${time(seconds[0])}`,
      times(seconds[0] / seconds[1]),
      "whole command",
    ];
  } finally {
    queue.end();
  }
}

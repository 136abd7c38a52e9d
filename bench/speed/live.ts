// A router's log with its feedback, read and fitted by the command.

import { closeSync, openSync, readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { seeded } from "../../src/core/random.ts";
import { formatCount } from "../../src/core/words.ts";
import type { Result } from "../../src/decide/result.ts";
import { createRouter } from "../../src/router.ts";
import { CLI, type Line, type Measured, measure, memory, time, times } from "./process.ts";

const RATES: Readonly<Record<string, number>> = { a: 0.7, b: 0.8, c: 0.6 };
const TOPICS = ["law", "café", "unseen"];

/** Three configs, five requests to a user, and feedback on a third of them. */
function writeLog(dir: string, requests: number): string[] {
  const policy: unknown = JSON.parse(readFileSync("fixtures/policy-v1.json", "utf8"));
  const { choose } = createRouter(policy, { holdout: 0.05, sticky: "user" });
  const random = seeded("live log");
  const paths = [`log-${requests}.jsonl`, `feedback-${requests}.csv`].map((name) =>
    join(dir, name),
  );
  const [log, feedback] = paths.map((path) => openSync(path, "w"));
  writeSync(feedback, "id,score\n");
  for (let start = 0; start < requests; start += 10_000) {
    const [lines, ratings]: string[][] = [[], []];
    for (let request = start; request < start + 10_000; request++) {
      const [id, topic] = [`req-${request}`, TOPICS[request % TOPICS.length]];
      const { record } = choose({ topic, user: Math.floor((random() * requests) / 5) });
      const [cost, latency_ms] = [Math.round(random() * 1000) / 1e5, Math.round(2000 * random())];
      const safe = Number(random() < 0.99);
      lines.push(`${JSON.stringify({ id, topic, ...record, cost, latency_ms, safe })}\n`);
      if (random() < 1 / 3) ratings.push(`${id},${Number(random() < RATES[record.config])}\n`);
    }
    writeSync(log, lines.join(""));
    writeSync(feedback, ratings.join(""));
  }
  for (const file of [log, feedback]) closeSync(file);
  return paths;
}

export function* liveBenchmarks(dir: string): Generator<Line> {
  const run = (...args: string[]): Measured => {
    const measured = measure([...CLI, ...args, "--probability", "probability", "--json"], dir);
    if (!measured) throw new Error("bestworst itself did not run. Build it first.");
    return measured;
  };
  const line = (task: string, measured: Measured, check: string): Line => [
    task,
    `${time(measured.seconds)} (${time(measured.cpuSeconds)} of CPU), ${memory(measured)}`,
    "",
    "",
    check,
  ];
  const deployed = ({ stdout }: Measured): string =>
    `deploys ${(JSON.parse(stdout) as Result).decision.deploy}`;
  const [few, many] = [100_000, 1_000_000].map((requests) => writeLog(dir, requests));
  const [small, large] = [run("fit", ...few), run("fit", ...many)];
  yield line(`fit, ${formatCount(100_000)} logged requests`, small, deployed(small));
  const growth = `${times(large.cpuSeconds / small.cpuSeconds)} the CPU time`;
  yield line(`fit, ${formatCount(1_000_000)}`, large, `${deployed(large)}; ${growth}`);
  const ruled = run("fit", ...many, "--require", "safe >= 0.97");
  yield line("the same with a rule", ruled, deployed(ruled));
  yield line("route, by a segment", run("route", ...many, "--segment", "topic"), "");
}

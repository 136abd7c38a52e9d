import { mkdtempSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { median } from "simple-statistics";
import { range } from "../../src/core/column.ts";
import { seeded } from "../../src/core/random.ts";
import { run } from "../../src/index.ts";
import { pythonEnvironment, runProgram } from "../../tests/real/environment.ts";
import { writeJudgments } from "./files.ts";
import { CLI, type Line, measure, time, times } from "./process.ts";

const ROUNDS = 5;
const CALLS = 4000;

const AGENT = `import json, sys, time
time.sleep(1)
for line in sys.stdin:
    print(json.dumps({"output": json.loads(line)["example"]["input"]}))
`;

/** The seconds that the whole command takes for 400 runs, at the default concurrency. */
function sweep(parent: string, persistent: boolean): number {
  const dir = mkdtempSync(join(parent, "python-"));
  const design = {
    factors: { config: ["a", "b", "c", "d"] },
    examples: range(100).map((i) => ({ id: `e${i}`, input: `q${i}`, expected: `q${i}` })),
    runner: { command: ["python3", "agent.py"], persistent },
    judge: { metric: "exact" },
  };
  writeFileSync(join(dir, "agent.py"), AGENT);
  writeFileSync(join(dir, "design.json"), JSON.stringify(design));
  const measured = measure([...CLI, "run", "design.json", "--json"], dir);
  const { spend, configs } = JSON.parse(measured?.stdout ?? "{}");
  if (
    !measured ||
    spend.runs !== 400 ||
    configs.some(({ errorRate }: { errorRate: number }) => errorRate > 0)
  )
    throw new Error("The sweep did not make every run.");
  return measured.seconds;
}

/** The seconds that the package takes, and the config that it puts first. */
function inPackage(dir: string, ...args: string[]): [seconds: number, first: string] {
  const python = join(pythonEnvironment("package", ["pandas==3.1.2"]), "python");
  const script = resolve("bench/speed/python_package.py");
  const said = measure([python, script, ...args], dir, { PYTHONPATH: resolve("python/src") });
  const [seconds, first] = (said?.stdout ?? "").trim().split(" ");
  return [Number(seconds), first];
}

/** Simulated scores of 50 configs on 2,000 examples. */
function writeScores(file: string): string {
  const random = seeded("speed", "scores");
  const rows = range(100_000).map(
    (i) => `e${Math.floor(i / 50)},config-${i % 50},${(random() + (i % 50) / 100) / 1.5}`,
  );
  writeFileSync(file, `example,config,score\n${rows.join("\n")}\n`);
  return file;
}

/** The two take turns, so that both meet the same load. */
function fitLine(what: string, file: string, dir: string): Line {
  const rounds = range(ROUNDS).map(() => {
    const [ours, first] = inPackage(dir, "fit", file);
    const command = measure([...CLI, "fit", file, "--json"], dir);
    if (!command || JSON.parse(command.stdout).configs[0].id !== first)
      throw new Error("The package and the command disagree.");
    return [ours, command.seconds];
  });
  const [ours, command] = [0, 1].map((side) => median(rounds.map((round) => round[side])));
  const ratio = `${(ours / command).toFixed(2)} of its time`;
  return [`bw.fit on ${what}`, time(ours), `the command ${time(command)}`, ratio, "same leader"];
}

async function callLine(parent: string): Promise<Line> {
  const [inPython] = inPackage(mkdtempSync(join(parent, "calls-")), "run", String(CALLS / 2));
  const started = performance.now();
  await run(
    {
      factors: { config: ["a", "b"] },
      examples: range(CALLS / 2).map((i) => ({ id: `e${i}`, input: `q${i}`, expected: `q${i}` })),
      runner: { module: ({ example }) => ({ output: example.input }) },
      judge: { metric: "exact" },
    },
    { concurrency: 1, trials: 0, store: join(parent, "calls.db") },
  );
  const inNode = (performance.now() - started) / 1000;
  const each = (seconds: number): string => `${((1000 * seconds) / CALLS).toFixed(2)} ms`;
  return [
    "A run of a Python function, one at a time",
    each(inPython),
    `a function in Node ${each(inNode)}`,
    `adds ${each(inPython - inNode)}`,
    "whole sweep",
  ];
}

export async function* pythonBenchmarks(parent: string): AsyncGenerator<Line> {
  runProgram(process.execPath, ["scripts/build-engine.mjs"]);
  yield fitLine("100,000 scores", writeScores(join(parent, "scores.csv")), parent);
  const picks = writeJudgments(join(parent, "picks.csv"), "picks", 100_000, 64);
  yield fitLine("100,000 five-way picks", picks, parent);
  yield await callLine(parent);
  const [kept, fresh] = [sweep(parent, true), sweep(parent, false)];
  yield [
    "400 runs of a persistent agent that starts in 1 s",
    time(kept),
    `a process a run ${time(fresh)}`,
    times(fresh / kept),
    "whole command",
  ];
}

import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { range } from "../../src/core/column.ts";
import { CLI, type Line, measure, time, times } from "./process.ts";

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

export function* pythonBenchmarks(parent: string): Generator<Line> {
  const [kept, fresh] = [sweep(parent, true), sweep(parent, false)];
  yield [
    "400 runs of a persistent agent that starts in 1 s",
    time(kept),
    `a process a run ${time(fresh)}`,
    times(fresh / kept),
    "whole command",
  ];
}

// What each command prints with --json, on a project that fills in as many fields as it can.
import { cpSync } from "node:fs";
import { onTestFinished, vi } from "vitest";
import { cli, start } from "../helpers/cli.ts";
import { folder } from "../helpers/files.ts";
import { range } from "../helpers/results.ts";
import { sendJson, serve } from "../helpers/server.ts";

const AGENT = `export default ({ config: { size, style }, example: { input, kind } }) => {
  const fit = (kind === "odd") === (size === "large") ? 9 : 0;
  const output = fit + ((input.length * 7 + size.length + style.length) % 4) - (process.env.WORSE ?? 0);
  return { output, cost: size === "large" ? 0.02 : 0.01 };
};`;
const JUDGE = `export default ({ candidates }) => {
  const ranked = candidates.toSorted((a, b) => b.output - a.output);
  return { best: ranked[0].label, worst: ranked.at(-1).label, reason: "By size.", cost: 0.001 };
};`;
const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

async function project() {
  const content = JSON.stringify({ cases: [{ input: "A new case", expected: "1" }] });
  const baseUrl = await serve((_, __, response) =>
    sendJson(response, 200, { choices: [{ message: { content }, finish_reason: "stop" }] }),
  );
  const design = {
    name: "all",
    factors: { size: ["small", "large"], style: ["terse", "chatty"] },
    examples: "examples.jsonl",
    runner: { module: "agent.mjs" },
    judge: { module: "judge.mjs", passes: 2 },
    metrics: { value: { type: "module", module: "metric.mjs" } },
  };
  const made = folder({
    "design.yaml": design,
    "helper.yaml": { ...design, helper: { openai: { model: "local", baseUrl } } },
    "agent.mjs": AGENT,
    "judge.mjs": JUDGE,
    "metric.mjs": "export default ({ output }) => Number(output) % 60;",
    "examples.jsonl": jsonLines(
      range(48).map((i) => ({
        ...{ id: `e${i}`, input: "x".repeat(1 + (i % 7)), kind: i % 2 ? "odd" : "even" },
        ...{ number: i, mustPass: i === 0 },
      })),
    ),
  });
  cpSync("fixtures", made.path("fixtures"), { recursive: true });
  return made;
}

const COMMANDS = [
  "init starter",
  "plan design.yaml --trials 2",
  "run design.yaml --label one --trials 0",
  "WORSE=3 run design.yaml --label two --trials 0 --no-report",
  "fit design.yaml --segment kind --next next.yaml",
  "report fixtures/long.csv --factors model,prompt --against fixtures/long.csv --out out.md",
  "compare design.yaml --baseline-label one --candidate-label two",
  "route design.yaml --segment kind",
  "export design.yaml",
  "monitor design.yaml fixtures/traces.jsonl --label live",
  "history design.yaml --keep 1 --dry-run",
  "examples add design.yaml fixtures/traces.jsonl --to more.jsonl",
  "examples synthesize helper.yaml --spec anything --count 1 --to more.jsonl",
];

/** Each command's name with a document that it printed. */
export async function* documents() {
  const { dir: cwd } = await project();
  for (const line of COMMANDS) {
    const args = line.replace("WORSE=3 ", "").split(" ");
    const env = line.startsWith("WORSE") ? { WORSE: "3" } : {};
    const { stdout, stderr } = await cli([...args, "--json"], { cwd, env });
    if (stdout === "") throw new Error(`${line}: ${stderr}`);
    yield [args.slice(0, args[0] === "examples" ? 2 : 1).join(" "), JSON.parse(stdout)];
  }
  yield ["view", await untilStopped(["view", "design.yaml", "--port", "0"], "url", cwd)];
}

/** The document of a command that serves, which is stopped once it has said that it is ready. */
export async function untilStopped(args, ready, cwd) {
  const { child, output, done } = start([...args, "--json"], { cwd });
  onTestFinished(() => child.kill("SIGKILL"));
  await vi.waitUntil(() => (output.stdout + output.stderr).includes(ready), 30_000);
  child.kill("SIGINT");
  return JSON.parse((await done).stdout);
}

/** Each field of a document, as its path and its type. One that is null has no type. */
export function* fieldsOf(value, path) {
  if (Array.isArray(value)) for (const item of value) yield* fieldsOf(item, `${path}[]`);
  else if (typeof value !== "object") yield `${path} ${typeof value}`;
  else if (value === null) yield path;
  else for (const [name, inner] of Object.entries(value)) yield* fieldsOf(inner, `${path}.${name}`);
}

import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseHTML } from "linkedom";
import { quantile } from "simple-statistics";
import { range } from "../../src/core/column.ts";
import { view } from "../../src/viewer/server.ts";
import { CLI, type Line, measure, time, times } from "./process.ts";

const PRESSES = 60;

function project(parent: string, count: number): string {
  const dir = mkdtempSync(join(parent, "review-"));
  const lines = (row: (id: number) => object): string =>
    range(count)
      .map((id) => JSON.stringify(row(id)))
      .join("\n");
  const files = {
    "examples.jsonl": lines((id) => ({ id, input: `question ${id}` })),
    "traces.jsonl": lines((id) => ({ id, input: `question ${id}`, output: id % 2 ? "yes" : "no" })),
    "agent.mjs":
      "export default ({ config }) => ({ output: ['yes', config.x, Math.random()].join() });",
    "design.json": JSON.stringify({
      ...{
        factors: { x: ["a", "b", "c"] },
        examples: "examples.jsonl",
        runner: { module: "agent.mjs" },
      },
      ...{ metrics: { agrees: { type: "contains", value: "yes" } }, judge: { metric: "length" } },
    }),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  measure([...CLI, "run", "design.json", "--no-report", "--trials", "0"], dir);
  measure([...CLI, "monitor", "design.json", "traces.jsonl"], dir);
  return join(dir, "design.json");
}

/** The seconds to open a queue, and those from posting each answer to having the next page. */
async function presses(
  start: string,
  answer: (press: number) => Record<string, string>,
): Promise<number[]> {
  const seconds: number[] = [];
  let request = new Request(start);
  for (const press of range(PRESSES + 1)) {
    const started = performance.now();
    const text = await (await fetch(request)).text();
    seconds.push((performance.now() - started) / 1000);
    const form = parseHTML(text).document.querySelector("form[method=post]");
    if (!form) throw new Error(`There is nothing to review:\n${text}`);
    const hidden = [...form.querySelectorAll("[type=hidden]")].map((own) => [
      own.getAttribute("name"),
      own.getAttribute("value"),
    ]);
    const url = new URL(form.getAttribute("action") ?? "", start);
    const body = new URLSearchParams({ ...Object.fromEntries(hidden), ...answer(press) });
    request = new Request(url, { method: "POST", body, headers: { origin: url.origin } });
  }
  return seconds;
}

export async function* reviewBenchmarks(parent: string): AsyncGenerator<Line> {
  const measured: number[][][] = [];
  for (const count of [500, 50_000]) {
    const { url, close } = await view(project(parent, count), { port: 0 });
    measured.push([
      await presses(`${url}review?reviewer=ann`, (press) => ({
        best: "AB"[press % 2],
        worst: "BA"[press % 2],
      })),
      await presses(`${url}production?reviewer=ann`, () => ({ verdict: "fine" })),
    ]);
    close();
  }
  for (const [index, what] of ["sets", "traces"].entries()) {
    const [[, ...few], [opening, ...many]] = measured.map((own) => own[index]);
    const [small, large] = [few, many].map((own) => quantile(own, 0.5));
    yield [
      ...([
        `a key press with 50,000 ${what}`,
        time(large),
        `with 500, ${time(small)}`,
        times(large / small),
      ] as const),
      `slowest of ${PRESSES} ${time(Math.max(...many))}; opening ${time(opening)}`,
    ];
  }
}

import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { invoicesJsonl } from "../designs/invoices/generate.ts";
import { formatReport, run } from "../src/index.ts";
import { fakeAnthropic, promptOf } from "./helpers/fake-anthropic.ts";
import { folder } from "./helpers/files.ts";
import { testNeeding } from "./helpers/needs.ts";
import { byId } from "./helpers/results.ts";
import { verdictOn } from "./helpers/server.ts";
import { findings } from "./helpers/sweeps.ts";

test("the demo's invoices are what its generator makes", () => {
  expect(readFileSync("designs/invoices/invoices.jsonl", "utf8")).toBe(invoicesJsonl());
});

test("the help desk comes to a switch in the way that the manual tells", async () => {
  const options = { store: folder().path("store.db"), trials: 0 };
  const first = await run("designs/help-desk/design.yaml", options);
  expect(first.decision.change.answer).toBe("open");
  expect(byId(first, "requirements")["large/careful"][0]).toMatchObject({
    estimate: 1,
    status: "unproven",
  });
  expect(first.decision.prune).toEqual(["large/eager", "mid/eager", "small/eager"]);
  expect(first.decision.nextStep.command).toContain("--complete");
  const second = await run("designs/help-desk/design.yaml", { ...options, complete: true });
  expect(second.decision.change).toMatchObject({ answer: "switch", to: "large/careful" });
});

test("the README shows the demo's real output, times aside", async () => {
  const untimed = (text) => text.replace(/ +<?[\d.]+ m?s\b( \(.*\))?/g, " TIME");
  const store = folder().path("store.db");
  const result = await run("designs/invoices/design.yaml", { store, trials: 0 });
  const report = formatReport(result).replace(` --store ${store}`, "");
  expect(untimed(readFileSync("README.md", "utf8"))).toContain(untimed(report));
});

testNeeding(spawnSync("python3", ["-V"]).status === 0, "python3")(
  "the Python agent's design runs",
  async () => {
    const result = await run("designs/python-agent/design.yaml", {
      store: folder().path("store.db"),
      limit: 5,
    });
    expect(result.spend.runs).toBe(20);
    expect(Object.values(byId(result, "meanScore"))).toEqual([1, 1, 1, 1]);
  },
);

/** Calls its tool once, then answers with what the tool gave. The larger model keeps to the schema. */
function reply(params) {
  if (params.output_config) return { json: verdictOn(promptOf(params), (text) => text.length) };
  const [{ name }] = params.tools;
  if (params.messages.length === 1) {
    const input = name === "add" ? { amounts: [0.1, 0.2] } : { printed: "Feb 2, 2026" };
    return { content: [{ type: "tool_use", id: "toolu_1", name, input }], stop_reason: "tool_use" };
  }
  const number = params.messages[2].content[0].content;
  const rest = params.model.includes("sonnet") && {
    date: "2026-02-02",
    due: null,
    subtotal: 1,
    tax: 0,
    total: 1,
  };
  return { json: { number, ...rest } };
}

test("invoices-claude completes, plain and batched, against a server that refuses what the API refuses", async () => {
  const results = [];
  for (const batch of [false, true]) {
    const fake = await fakeAnthropic({ reply, polls: 0 });
    vi.stubEnv("ANTHROPIC_BASE_URL", fake.url);
    const { dir, path, write } = folder();
    cpSync("designs", dir, { recursive: true, filter: (source) => !source.endsWith(".bestworst") });

    const design = "invoices-claude/design.yaml";
    const result = await run(
      write(design, readFileSync(path(design), "utf8").replace("batch: false", `batch: ${batch}`)),
      { trials: 0 },
    );
    expect([result.sweep.stopped, result.spend.runs, result.fit.judgments, fake.refused]).toEqual([
      "finished",
      200,
      40,
      [],
    ]);
    expect(fake.batches).toHaveLength(Number(batch));
    expect(fake.answered.every(({ messages }) => messages[0].content[0].type === "image")).toBe(
      true,
    );
    expect(
      new Set(fake.answered.flatMap(({ messages }) => messages[2]?.content[0].content ?? [])),
    ).toEqual(new Set(["0.3", "2026-02-02"]));
    for (const { levels, metrics } of result.configs)
      expect(metrics.schema).toBe(Number(levels.model === "sonnet"));
    results.push(findings(result));
  }
  expect(results[1]).toEqual(results[0]);
});

import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { parseHTML } from "linkedom";
import { marked } from "marked";
import { expect, test } from "vitest";
import { report } from "../../src/index.ts";
import { cli } from "../helpers/cli.ts";
import { file, folder } from "../helpers/files.ts";
import { games, range } from "../helpers/results.ts";
import { bench, byNumber } from "../helpers/sweeps.ts";
import { HOSTILE } from "../helpers/viewer.ts";

async function written(source, ending, options) {
  const out = folder().path(`report.${ending}`);
  const result = await report(source, { out, ...options });
  return { result, text: readFileSync(out, "utf8") };
}

test.each([
  HOSTILE,
  "- item",
  "1. one",
  "# top",
  "a_b_ ~~c~~ $x$ :smile: \\",
  "www.example.com http://example.com a@example.com",
])("a Markdown reader shows the name %s as typed", async (name) => {
  const { result, text } = await written(games([name, "other", 12, 8]), "md");
  const { document } = parseHTML(`<html><body>${marked.parse(text)}</body></html>`);
  expect(document.querySelector("td").textContent).toBe(name);
  const [headline, rest] = document.querySelectorAll("p");
  expect(`${headline.textContent} ${rest.textContent}`).toBe(result.decision.summary);
  expect([...document.querySelectorAll("a, img, :not(pre) > code, em, del, li")]).toEqual([]);
  expect([...document.querySelectorAll("pre")].map((pre) => pre.textContent.trim())).toEqual([
    result.decision.nextStep.command,
  ]);
});

test("the headline is whole, and the source is named, whatever a config is called", async () => {
  const name = "No. It goes by";
  const { result, text } = await written(games([name, "other", 90, 10]), "md");
  const { headline, explanation, summary } = result.decision;
  const whole = `Deploy ${name}. This is proven, with 95% confidence.`;
  expect([headline, summary]).toEqual([whole, `${whole} ${explanation}`]);
  expect(text).toContain(`**${whole}**`);
  expect(text).toContain("This rests on 100 judgments in the file");
});

test("CSV has one row a config, with numbers as numbers and no live formula; JSON is the result", async () => {
  const source = games([HOSTILE, "other", 8, 12]);
  const { result, text } = await written(source, "csv");
  const [, row] = parse(text, { columns: true, bom: true });
  // As the released build writes them, and then the newer ones.
  expect(
    Object.keys(row)
      .filter((name) => !name.startsWith("levels."))
      .join(),
  ).toBe(
    "id,utility,se,lower,upper,lead,rankLower,rankUpper,pBest,shown,examples,best,worst,meanScore,meanCost,medianLatencyMs,errorRate,verdict,reason,moreExamples,score,scoreLead,scoreSe,scoreLower,scoreUpper,unmeasuredRate,emptyRate,refusalRate,cutOffRate,cost,latencyMs,scoreLeadLower,scoreLeadUpper,meetings",
  );
  expect([row.id, Number(row.utility), row.meanCost]).toEqual([
    `'${HOSTILE}`,
    result.configs[1].utility,
    "",
  ]);
  expect(JSON.parse((await written(source, "json")).text).configs).toEqual(result.configs);
});

test("an export keeps outputs and reasons as text", async () => {
  const sweep = bench(
    {},
    {
      agent: ({ config }) => ({ output: `${HOSTILE} ${config.size}` }),
      picker: (input) => ({ ...byNumber(input), reason: HOSTILE }),
    },
  );
  await sweep.run();
  const [row] = parse((await sweep.export({ outputs: true })).csv, { columns: true });
  expect([row.reason, row.output]).toEqual([`'${HOSTILE}`, `'${HOSTILE} ${row.size}`]);
});

test("the spread of cost is its percentiles", async () => {
  const rows = range(101).flatMap((example) =>
    ["a", "b"].map((config) => ({ example, config, score: 1, cost: example })),
  );
  expect((await written(rows, "md")).result.spread.cost[0]).toEqual({
    id: "a",
    p5: 5,
    p25: 25,
    p50: 50,
    p75: 75,
    p95: 95,
  });
});

test("a report never replaces its source, and needs a known ending", async () => {
  const source = file("pairs.csv", readFileSync("fixtures/pairs.csv"));
  await expect(report(source, { out: source })).rejects.toThrow("would be overwritten");
  await expect(report(source, { out: "report.pdf" })).rejects.toThrow(".html, .md, .csv or .json");
});

test("run writes the HTML report and prints its path", async () => {
  const { dir, path } = folder();
  await cli(["init"], { cwd: dir });
  const { stdout } = await cli(["run", "design.yaml", "--label", "../a b"], { cwd: dir });
  const [, named] = /full report is in\s+(\.bestworst\/reports\/[^/]+\.html)/.exec(stdout);
  expect(readFileSync(path(named), "utf8")).toContain("Deploy words/all");
});

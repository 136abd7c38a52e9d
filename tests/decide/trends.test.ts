import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { seeded } from "../../src/core/random.ts";
import { fit, report } from "../../src/index.ts";
import { folder } from "../helpers/files.ts";
import { range } from "../helpers/results.ts";
import { bench } from "../helpers/sweeps.ts";

const KS = [1, 3, 10, 20];

/** Scores with these means at each top_k, and a little noise. */
const rowsOf = (means) =>
  range(150).flatMap((example) =>
    ["a", "b"].flatMap((model) =>
      KS.map((top_k, i) => ({
        ...{ example, model, top_k },
        score: means[i] + 0.2 * (seeded(example, model, top_k)() - 0.5),
      })),
    ),
  );
const FACTORS = { factors: ["top_k", "model"] };

test.each([
  [[0.5, 0.5, 0.5, 0.5], "unclear", [], "No clear trend in top_k."],
  [[0.2, 0.4, 0.6, 0.8], "rises", [], "rises as it goes up (20 beats 1 by 0.6)."],
  [[0.8, 0.6, 0.6, 0.2], "falls", [], "falls as it goes up (1 beats 20 by 0.6)."],
  [
    [0.2, 0.5, 0.8, 0.8],
    "levels-off",
    ["10"],
    "rises up to 10 (10 beats 1 by 0.6), and nothing from there",
  ],
  [[0.2, 0.5, 0.8, 0.6], "peaks", ["10"], "peaks at 10, and is lower at both 1 and 20."],
  [[0.2, 0.8, 0.8, 0.6], "peaks", ["3", "10"], "peaks between 3 and 10"],
  [[0.8, 0.2, 0.5, 0.8], "dips", ["3"], "dips at 3"],
  [[0.2, 0.8, 0.2, 0.8], "unclear", [], "top_k matters, with no clear trend"],
])("means of %j are %s at %j", async (means, shape, at, words) => {
  const [term] = (await fit(rowsOf(means), FACTORS)).terms;
  expect(term).toMatchObject({ values: KS, trend: { shape, at } });
  expect(term.effects.map(({ levels }) => levels.top_k)).toEqual(["1", "3", "10", "20"]);
  expect(term.summary).toContain(words);
});

test("where lower is better, the lowest score is the peak", async () => {
  const { terms } = await fit(rowsOf([0.8, 0.2, 0.5, 0.8]), { ...FACTORS, better: "lower" });
  expect(terms[0].trend).toMatchObject({ shape: "peaks", at: ["3"] });
  expect(terms[1]).not.toHaveProperty("trend");
});

test("a design's named levels go by their values", async () => {
  const factors = { depth: { few: 3, all: 20, one: 1, many: 10 } };
  const agent = ({ values }) => ({ output: values.depth, score: values.depth / 20 });
  const { terms } = await bench({ factors, judge: { metric: "recorded" } }, { agent }).run();
  expect(terms[0].effects.map(({ levels }) => levels.depth)).toEqual(["one", "few", "many", "all"]);
  expect(terms[0].values).toEqual(KS);
});

test("a report lists the levels and draws the grid in order, and charts the trend", async () => {
  const { path } = folder();
  for (const out of [path("r.md"), path("r.html")])
    await report(rowsOf([0.2, 0.5, 0.8, 0.6]), { ...FACTORS, out });
  const text = readFileSync(path("r.md"), "utf8");
  const listed = (pattern) => [...text.matchAll(pattern)].map(([, level]) => Number(level));
  expect(listed(/^\| top\\?_k: (\d+) /gm)).toEqual(KS);
  expect(listed(/^\| (\d+) +\|/gm)).toEqual(KS);
  expect(readFileSync(path("r.html"), "utf8")).toMatch(
    /<svg role="img" aria-label="The choice of top_k matters: quality peaks at 10/,
  );
});

test("one night's luck makes no trend", async () => {
  const rows = range(4).flatMap((night) =>
    rowsOf([0.5, 0.5, night === 1 ? 0.9 : 0.5, 0.5])
      .slice(0, 320)
      .map((row) => ({ ...row, night })),
  );
  const [plain, dated] = [{ set: "night" }, { period: "night" }].map((options) =>
    fit(rows, { ...FACTORS, ...options }),
  );
  expect((await plain).terms[0].trend.shape).toBe("peaks");
  expect((await dated).terms[0]).toMatchObject({ significant: false, trend: { shape: "unclear" } });
});

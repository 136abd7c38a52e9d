import { describe, expect, test } from "vitest";
import { compare, fit } from "../../src/index.ts";
import { csv, file } from "../helpers/files.ts";
import { byId, codes, range, warning } from "../helpers/results.ts";

test.each([
  ["item1,item2,item3,best,worst", "x,y,z,0,2", "z,x,y,1,0", "y,x,z,1,2"],
  ["model_a,model_b,winner", "x,y,0", "y,x,1", "y,x,1"],
])("slots counted from 0 are refused, even when bad rows are skipped: %s", async (...lines) => {
  await expect(fit(csv(lines), { skipInvalid: true })).rejects.toThrow(
    /positions start at 1. Add 1/,
  );
});

describe("rank columns that hold only 1 to K", () => {
  const lines = ["Rank_1,Rank_2,Rank_3", "2,3,1", "2,1,3"];

  test.each([[lines], [["item1,item2,rank1,rank2", "x,y,2,1"]], [["rank1,rank2,rank3", "1,0,2"]]])(
    "are ambiguous: %s",
    async (rows) => {
      await expect(fit(csv(rows))).rejects.toThrow(/could be names or ranks.*--picks name/);
    },
  );

  test("are names when the user says so", async () => {
    expect((await fit(csv(lines), { picks: "name" })).configs[0].id).toBe("2");
  });
});

test.each([
  ["latency_s", 9000],
  ["Time (sec)", 9000],
  ["totalSeconds", 9000],
  ["seconds", 9000],
  ["milliseconds", 9],
  ["time_ms", 9],
  ["latency_µs", 9],
  ["latencies", 9],
])("9 in a latency column called %s is %d ms, unless a unit is given", async (latency, ms) => {
  const path = csv(`example,config,score,${latency}`, "1,x,1,9", "1,y,0,9");
  const read = async (options) => byId(await fit(path, { latency, ...options }), "medianLatencyMs");
  expect([(await read()).x, (await read({ latencyUnit: "ms" })).x]).toEqual([ms, 9]);
});

describe("missing scores", () => {
  const scores = (ofZ, ofX = () => 2) =>
    csv(
      "example,config,score",
      range(120).map((i) => [`${i},x,${ofX(i)}`, `${i},y,${i % 9 ? 1 : 3}`, `${i},z,${ofZ(i)}`]),
    );

  test.each([
    ["most", (i) => (i % 3 ? "NA" : 4), "80 runs of config z"],
    ["unreadable", (i) => (i % 2 ? "crashed" : 3), "60 runs of config z"],
  ])("of one config (%s) rule out a verdict until it is dropped", async (_, ofZ, tally) => {
    const result = await fit(scores(ofZ), { skipInvalid: true });
    expect(warning(result, "depends-on")).toContain(tally);
    expect(new Set(result.configs.map(({ verdict }) => verdict))).toEqual(new Set(["test-next"]));
    const without = await fit(scores(ofZ), { skipInvalid: true, drop: ["z"] });
    expect(byId(without, "verdict").x).toBe("deploy");
  });

  test.each([
    ["all of them", () => ""],
    ["a hopeless config's", (i) => (i % 3 ? "" : 0.5)],
  ])(
    "(%s) are named, and hold up no verdict or gate that does not rest on them",
    async (_, ofZ) => {
      const result = await fit(scores(ofZ));
      expect(warning(result, "failed-runs")).toMatch(/\d+ of z got no score/);
      expect(byId(result, "verdict").x).toBe("deploy");
      expect((await compare(scores(ofZ), { baseline: "x", candidate: "y" })).outcome).toBe(
        "regression",
      );
    },
  );

  test("of the candidate's pass the gate only if it would pass with 0 for each", async () => {
    const passesWith = async (score) =>
      (
        await compare(
          scores((i) => (i % 3 ? "" : score)),
          { baseline: "x", candidate: "z" },
        )
      ).passed;
    expect([await passesWith(4), await passesWith(9)]).toEqual([false, true]);
  });

  test("are noticed when most configs share them", async () => {
    const rows = range(200).map((i) => [
      `${i},large,${i % 10 ? 1 : 0}`,
      ["a", "b", "c"].map((id) => `${i},${id},${i % 5 === 1 ? "" : 1}`),
    ]);
    const result = await fit(csv("example,config,score", rows.flat()));
    expect([result.decision.deploy, byId(result, "verdict").large]).toEqual([null, "test-next"]);
  });

  test("on three examples are no pattern, however often those are repeated", async () => {
    const rows = range(400).map((i) => [
      `${i % 40},${i},x,${i % 40 < 3 ? "" : 1}`,
      `${i % 40},${i},y,0`,
    ]);
    expect(codes(await fit(csv("example,set,config,score", rows)))).not.toContain("uneven-scores");
  });

  test("that are spread evenly are cells that were not run", async () => {
    const rows = range(150).map((i) =>
      ["z", "y", "x"].map((id, k) => `${i},${id},${i % 3 === k ? "" : i % 10 ? k : -k}`),
    );
    expect(byId(await fit(csv("example,config,score", rows)), "verdict").x).toBe("deploy");
  });
});

test("percentages beside plain numbers over 1 are refused, and beside fractions are not", async () => {
  const read = (...cells) =>
    fit(
      csv(
        "example,config,score",
        cells.map((cell, i) => `1,c${i},${cell}`),
      ),
    );
  await expect(read("95%", "50")).rejects.toThrow(/line 3: .*mixes percentages/);
  await expect(read("50", "95%")).rejects.toThrow(/line 3: .*mixes percentages/);
  expect(byId(await read("95%", "0.5", "0"), "meanScore")).toEqual({ c0: 0.95, c1: 0.5, c2: 0 });
});

test("a limit with no column names the option, and is the reason that nothing is pruned", async () => {
  const rows = range(100).map((i) => [`${i},x,${i % 10 ? 1 : 0},9`, `${i},y,0.5,1`]);
  const result = await fit(csv("example,config,score,latency", rows), { maxLatencyMs: 2000 });
  expect(warning(result, "limit-unchecked")).toContain("Name the column with --latency");
  expect(byId(result, "reason").y).toContain(
    'x, but that config is not yet shown to keep your rule "p50(latency) <= 2000": that was never measured',
  );
});

test("a pick of 5.0 is the item 5, and configs 5 and 5.0 get a warning", async () => {
  const picked = await fit(csv("item1,item2,item3,best,worst", "5,1,2,5.0,1.0", "2,5,1,5.0,"));
  expect(byId(picked, "best")).toEqual({ 1: 0, 2: 0, 5: 2 });
  const ranked = await fit(csv("rank1,rank2,rank3", "5,6,7.0", "7,5,"));
  expect(warning(ranked, "similar-names")).toContain('"7.0" / "7"');
});

test("a copy of a file adds no evidence", async () => {
  const lines = ["left,right,winner", range(15).map(() => "x,y,x")];
  const result = await fit(csv(lines), { more: [csv(lines)] });
  expect(byId(result, "shown")).toEqual({ x: 15, y: 15 });
  expect(codes(result)).toContain("copied-file");
});

test("a column of counts is said to be unused", async () => {
  const result = await fit(csv("left,right,winner,Count", "x,y,x,9", "x,y,y,1"));
  expect(warning(result, "unused-counts")).toContain("pass --count Count");
});

test.each([
  [
    "data.csv",
    "model_a,model_b,winner_model_a,winner_tie\nx,y,1,0\n",
    /--items COLUMN,COLUMN --winner/,
  ],
  ["data.tsv", "example\tconfig\tscore\n1\t0\tx\t2\n", /name every column/],
])("the remedy fits the cause: %s", async (name, text, remedy) => {
  await expect(fit(file(name, text))).rejects.toThrow(remedy);
});

test("two judges' files that spell their examples differently show one of each", async () => {
  const [path, against] = ["0", "0.0"].map((id) => csv("example,left,right,winner", `${id},x,y,x`));
  await expect(fit(path, { against })).rejects.toThrow(/first examples are "0" and "0.0"/);
});

test("a pick of 1 is a slot, and not the config 1.0", async () => {
  const result = await fit(csv("left,right,winner", "2.0,1.0,1", "2.0,1.0,1", "1.0,2.0,2"));
  expect(byId(result, "best")).toEqual({ "1.0": 0, "2.0": 3 });
});

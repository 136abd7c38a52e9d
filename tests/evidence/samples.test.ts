// What a source says of its sample: the clusters, raters and weights, its tallies, and its score's direction.
import { describe, expect, test } from "vitest";
import { seeded } from "../../src/core/random.ts";
import { readJudgments } from "../../src/formats/judgments.ts";
import { upgradeDesign } from "../../src/formats/older-designs.ts";
import { fit } from "../../src/index.ts";
import { inspectLog, passing, scored } from "../helpers/evidence.ts";
import { csv, folder } from "../helpers/files.ts";
import { byId, codes, expectWithin, games, range, warning } from "../helpers/results.ts";
import { bench, byNumber, examplesOf } from "../helpers/sweeps.ts";
import { review, serve } from "../helpers/viewer.ts";

const numberOf = ({ id }) => Number(id.slice(1));
const summaryOf = ({ fit, decision }) => [fit.examples, decision.deploy];
const pair = (i, aWins, more) => ({
  ...(i % 2 ? { left: "a", right: "b" } : { left: "b", right: "a" }),
  winner: aWins ? "a" : "b",
  ...more,
});

describe("five cases in twelve wordings each, of which only a solves one", () => {
  const scoreOf = (config, i) => Number(i % 5 > 1 || (config === "a" && i % 5 === 1));
  const long = scored(60, { a: (i) => scoreOf("a", i), b: (i) => scoreOf("b", i) });
  const withField = (name, cellOf) =>
    long.map((row) => ({ ...row, [name]: cellOf(Number(row.example.slice(1))) }));
  /** Each wording is a variant of the one before it. */
  const parentOf = (i) => (i < 5 ? undefined : `e${i - 5}`);

  test("are five examples in a sweep, unless --cluster says otherwise", async () => {
    const examples = examplesOf(60).map((example, i) => ({
      ...example,
      variantOf: parentOf(i),
      half: i >> 1,
    }));
    const sweep = bench(
      { factors: { v: ["a", "b"] }, examples, judge: { metric: "recorded" } },
      {
        agent: ({ config, example }) => ({
          output: "",
          score: scoreOf(config.v, numberOf(example)),
        }),
      },
    );
    await expect(sweep.run({ cluster: "halve" })).rejects.toThrow(/Did you mean "half"/);
    await expect(sweep.run({ cluster: "variantOf" })).rejects.toThrow(/blank on example "e0"/);
    await expect(sweep.run({ weight: "input" })).rejects.toThrow(/A weight is a number/);
    expect(sweep.runs).toEqual([]);
    expect(summaryOf(await sweep.run())).toEqual([5, null]);
    expect(summaryOf(await sweep.fit({ cluster: "none" }))).toEqual([60, "a"]);
    expect((await sweep.fit({ cluster: "half" })).fit.examples).toBe(30);
  });

  test.each([
    ["the one before", parentOf],
    ["an original that is not there", (i) => `gone${i % 5}`],
    ["each other, in a ring", (i) => `e${(i + 5) % 60}`],
  ])("are five in a file whose variants name %s", async (_, cellOf) => {
    expect(summaryOf(await fit(withField("variant_of", cellOf)))).toEqual([5, null]);
  });

  test("are five by --cluster, in every shape", async () => {
    const rows = withField("doc", (i) => i % 5);
    const own = (config) => rows.filter((row) => row.config === config);
    const logOf = (model) =>
      inspectLog(
        model,
        own(model).map(({ score, doc }) => ({
          scores: { match: { value: score } },
          metadata: { doc },
        })),
      );
    for (const [source, options] of [
      [rows],
      [folder({ "a.json": own("a"), "b.json": own("b") }).dir],
      [folder({ "a.json": logOf("a"), "b.json": logOf("b") }).dir],
      [
        range(60).map((i) => ({ doc: i % 5, gpt: scoreOf("a", i), claude: scoreOf("b", i) })),
        { better: "higher" },
      ],
      [range(60).map((i) => pair(i, i % 5, { doc: i % 5 }))],
      [
        range(60).map((i) => ({ rank1: "a", rank2: "b", meta: { doc: i % 5 } })),
        { cluster: "meta.doc" },
      ],
    ])
      expect(summaryOf(await fit(source, { cluster: "doc", ...options }))).toEqual([5, null]);
  });
});

describe("weights", () => {
  test("give the weighted mean difference, with either decimal mark", async () => {
    // a alone solves the odd examples, which weigh three times as much: a lead of 1.5 / 2.
    const rows = range(40).map((i) =>
      ["a", "b"].map((id) => `${i};${id};${Number(id === "a" && i % 2)};${i % 2 ? "1,5" : "0,5"}`),
    );
    const { a, b } = byId(
      await fit(csv("example;config;score;w", rows), { weight: "w", prior: "none" }),
      "score",
    );
    expectWithin(a - b, 0.75, 1e-9);
  });

  test("equal counts each example once, however often it was judged", async () => {
    const rows = range(40).flatMap((i) =>
      range(i < 30 ? 1 : 9).map((j) => pair(i + j, i < 30, { example: i })),
    );
    const { a, b } = byId(await fit(rows, { weight: "equal", prior: "none" }), "utility");
    expectWithin(a - b, Math.log(30 / 10), 1e-6);
  });
});

test.each([
  [{ weight: "w" }, ["1", "1", "", ""], /blank on example "2"/],
  [{ weight: "w" }, ["1", "1", "-2", "-2"], /"-2" on example "2".*0 or more/],
  [{ weight: "w" }, ["1", "1", "lots", "lots"], /line 4.*not a number/],
  [{ weight: "w" }, ["0", "0", "0", "0"], /0 on every example/],
  [{ weight: "w" }, ["1", "2", "1", "1"], /line 3.*one value/],
  [{ cluster: "w" }, ["x", "y", "x", "x"], /line 3.*one value/],
  [{ cluster: "w" }, ["x", "x", "", ""], /blank on example "2"/],
  [{ rater: "w" }, ["x", "x", "", "x"], /line 4.*Name the rater/],
  [{ rater: "v" }, ["x", "x", "x", "x"], /--rater names "v"/],
  [{ example: "none" }, ["x", "x", "x", "x"], /each row stands alone.*--set/],
])("%j on the cells %j is refused", async (options, cells, message) => {
  const rows = cells.map((cell, i) => `${1 + (i >> 1)},${"ab"[i % 2]},${i % 2},${cell}`);
  await expect(fit(csv("example,config,score,w", rows), options)).rejects.toThrow(message);
});

test("files that disagree on an example's cluster are refused", async () => {
  const [a, b] = ["a", "b"].map((id) => csv("example,config,score,doc", `1,${id},1,${id}`));
  await expect(fit(a, { more: [b], cluster: "doc" })).rejects.toThrow(/both "a" and "b"/);
});

describe("raters", () => {
  /** One rater casts half the votes, and always prefers a. The other four lean a little to b. */
  const raterOf = (i) => (i % 8 < 4 ? "ann" : `r${i % 8}`);
  const aWins = (i) => raterOf(i) === "ann" || (i >> 3) % 5 < 2;
  const votes = range(400).map((i) => pair(i >> 3, aWins(i), { example: i, who: raterOf(i) }));

  test("one who casts half the votes cannot decide for raters in general", async () => {
    expect((await fit(votes)).decision.deploy).toBe("a");
    const result = await fit(votes, { rater: "who" });
    expect([result.decision.deploy, warning(result, "depends-on")]).toEqual([
      null,
      expect.stringContaining("5 raters"),
    ]);
  });

  test("beside a judge's file, they are those of people's", async () => {
    const judge = votes.map(({ who, ...row }) => ({ ...row, doc: row.example >> 1 }));
    const result = await fit(judge, { people: votes, rater: "who", cluster: "doc" });
    expect(summaryOf(result)).toEqual([200, null]);
  });

  test.each([
    ["score", [1, 0]],
    ["pick", ["best", ""]],
  ])(
    "each may give a %s to the same outputs, with no column for the set",
    async (column, cells) => {
      const rows = ["ann", "bob"].flatMap((who) =>
        cells.map((cell, i) => ({ example: 1, config: "ab"[i], [column]: cell, who })),
      );
      const { data } = await readJudgments([rows], { rater: "who" });
      expect([[...data.setStart], [...data.groupings[0].group]]).toEqual([
        [0, 2, 4],
        [0, 0, 1, 1],
      ]);
      await expect(fit([...rows, { ...rows[0], who: "Ann" }], { rater: "who" })).rejects.toThrow(
        /already in this set/,
      );
    },
  );

  test("a sweep's report names the reviewer that people's verdict depends on", async () => {
    const sweep = bench(
      { factors: { x: [0, 1] }, examples: examplesOf(44), judge: { human: true } },
      { agent: ({ values, example }) => ({ output: numberOf(example) + values.x }) },
    );
    await sweep.run();
    const url = await serve(sweep.design, { store: sweep.store });
    const contrary = (input) => ({ best: byNumber(input).worst, worst: byNumber(input).best });
    for (const _ of range(38)) await review(url, "ann", byNumber, "");
    for (const _ of range(4)) await review(url, "bob", contrary, "");
    const result = await sweep.fit();
    expect(result.decision.deploy).toBe("1");
    expect(result.decision.headline).toContain("Deploy 1, if the people who voted speak for");
    expect(warning(result, "one-reviewer")).toMatch(/ann cast 90%.*0 would come first/);
    expect((await sweep.fit({ rater: "reviewer" })).decision.deploy).toBeNull();
  });
});

describe("with no example column", () => {
  /** a wins on 8 of 13 prompts, and b on the rest. */
  const rows = range(780).map((i) =>
    pair(i, i % 13 < 8, { id: i, topic: `topic ${i % 13}`, copy: `t${i % 13}`, day: "Monday" }),
  );

  test("no verdict rests on rows that share the value of an unused column", async () => {
    const result = await fit(rows);
    expect([result.decision.deploy, warning(result, "depends-on")]).toEqual([
      null,
      expect.stringContaining("--example topic"),
    ]);
    expect(summaryOf(await fit(rows, { example: "topic" }))).toEqual([13, null]);
    expect(summaryOf(await fit(rows, { example: "none" }))).toEqual([780, "a"]);
  });

  test("each such column is given once, in every shape, and none that differs within a set", async () => {
    const columnsOf = async (sources, options = {}) =>
      (await readJudgments(sources, options)).data.groupings?.map(({ column, names }) => [
        column,
        names.length,
      ]);
    const long = rows.flatMap(({ id, topic, winner }) =>
      ["a", "b"].map((config) => ({
        set: id,
        topic,
        config,
        size: config,
        pick: config === winner ? "best" : "",
      })),
    );
    const matrix = rows.map(({ topic, winner }) => ({ topic, x: Number(winner === "a"), y: 0.5 }));
    for (const read of [
      [[rows]],
      [[long]],
      [[rows.slice(0, 400), rows.slice(400)]],
      [[matrix], { configs: ["x", "y"] }],
    ])
      expect(await columnsOf(...read)).toEqual([["topic", 13]]);
    const tallies = range(30).map((id) => pair(id, id % 3, { id, n: 5 }));
    expect(await columnsOf([tallies], { count: "n" })).toBeUndefined();
  });

  test("a column that has nothing to do with the votes changes nothing", async () => {
    const random = seeded("unused");
    const result = await fit(
      range(600).map((i) => pair(i, random() < 0.7, { batch: i % 13 })),
      { picks: "name" },
    );
    expect([result.decision.deploy, codes(result)]).toEqual(["a", []]);
  });
});

describe("an unused column of counts", () => {
  const tallies = (more) =>
    range(30).flatMap((i) => [
      pair(i, true, { k: 300 + i, ...more(i) }),
      pair(i, false, { k: 100 + i, ...more(i) }),
    ]);

  test.each([
    ["each answer to an example", tallies((example) => ({ example }))],
    ["each answer on a day", tallies((i) => ({ day: `d${i}` }))],
    [
      "one answer to each example",
      range(90).map((i) => pair(i, i % 3, { example: i, k: i % 3 ? 1 : 12 })),
    ],
    [
      "sets in a long file",
      range(2).flatMap((set) =>
        ["a", "b"].map((config, i) => ({
          example: 1,
          set,
          config,
          rank: 1 + ((i + set) % 2),
          k: 50 + 30 * set,
        })),
      ),
    ],
  ])("is asked about where it tallies %s", async (_, rows) => {
    const result = await fit(rows);
    expect([result.decision.deploy, warning(result, "unused-counts")]).toEqual([
      null,
      expect.stringContaining('column "k"'),
    ]);
  });

  test("ids, token counts, turns and raters' numbers are not", async () => {
    const random = seeded("tidy");
    const rows = games(["a", "b", 130, 70]).flatMap((row, i) =>
      range(1 + (i % 3)).map((rater) => ({
        ...{ ...row, rater, turn: 1 + Math.floor(3 * random()), question: i },
        tokens: Math.round((row.winner === "a" ? 100 : 900) * (1 + random())),
      })),
    );
    const result = await fit(
      rows.map((row, id) => ({ id, ...row })),
      { picks: "name" },
    );
    expect([result.decision.deploy, codes(result)]).toEqual(["a", []]);
  });
});

describe("a score's direction", () => {
  const toxicity = (config, i) => passing(config === "rude" ? 6 : 1)(i);

  test("is a metric's to declare, and declaring it repeats no call", async () => {
    let calls = 0;
    const module = ({ output, example }) =>
      ++calls && toxicity(output.split(" ")[0], numberOf(example));
    const sweep = bench(
      {
        factors: { v: ["kind", "rude"] },
        examples: examplesOf(40),
        metrics: { m: { type: "module", module }, n: { type: "length" } },
        judge: { metric: "m" },
      },
      { agent: ({ config, example }) => ({ output: `${config.v} ${example.id}` }) },
    );
    expect((await sweep.run()).decision.deploy).toBe("rude");
    for (const metric of Object.values(sweep.design.metrics)) metric.better = "lower";
    const result = await sweep.run();
    expect([result.decision.deploy, calls, sweep.rows("SELECT key FROM scores").length]).toEqual([
      "kind",
      80,
      160,
    ]);
    expect(result.losses.map(({ config }) => config)).toEqual(["rude"]);
  });

  test("is open for a column or a scorer that nobody knows, also across files", async () => {
    const rowsOf = (config) =>
      range(40).map((example) => ({ example, config, toxicity: toxicity(config, example) }));
    const logOf = (model) =>
      inspectLog(
        model,
        range(40).map((i) => ({ scores: { toxicity: { value: toxicity(model, i) } } })),
      );
    for (const save of [rowsOf, logOf]) {
      const { dir } = folder({ "a.json": save("kind"), "b.json": save("rude") });
      const deployed = async (better) =>
        (await fit(dir, { score: "toxicity", better })).decision.deploy;
      expect([await deployed(), await deployed("lower")]).toEqual([null, "kind"]);
    }
  });

  test("is taken from lm-evaluation-harness's totals", async () => {
    const date = "2026-01-01T00-00-00.0";
    const files = ["kind", "rude"].flatMap((model) => [
      [
        `${model}/results_${date}.json`,
        { model_name: model, higher_is_better: { t: { tox: false } } },
      ],
      [
        `${model}/samples_t_${date}.jsonl`,
        range(40)
          .map((doc_id) =>
            JSON.stringify({
              doc_id,
              filtered_resps: [],
              metrics: ["tox"],
              tox: toxicity(model, doc_id),
            }),
          )
          .join("\n"),
      ],
    ]);
    expect((await fit(folder(Object.fromEntries(files)).dir)).decision.deploy).toBe("kind");
  });
});

test.each([
  [
    { accept: ["means-disagree"], margin: 0.1 },
    { accept: [], margin: 0.1, by: "wins" },
  ],
  [{ accept: ["means-disagree", "at-floor"] }, { accept: ["at-floor"] }],
  [{ accept: ["dominant-examples", "lower-is-better"] }, { accept: [] }],
])("an older design's decision %j becomes %j", (decision, present) => {
  expect(upgradeDesign({ judge: { metric: "m" }, decision }).decision).toEqual(present);
});

import { readFileSync } from "node:fs";
import { strToU8, zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { readExamples } from "../../src/formats/examples.ts";
import { compare, fit, formatReport, route } from "../../src/index.ts";
import { file, folder } from "../helpers/files.ts";
import { dataFile, dataTest } from "../helpers/needs.ts";
import { byId, codes, expectWithin, range, warning } from "../helpers/results.ts";

import { mainAt, serve } from "../helpers/viewer.ts";

const fitAll = ([first, ...more], options) => fit(first, { more, ...options });
const json = (path) => JSON.parse(readFileSync(path, "utf8"));

describe("promptfoo", () => {
  const results = dataFile("export-promptfoo/results.json");

  dataTest("counts and means are those that its viewer shows, with crashes apart", async () => {
    const published = readFileSync(dataFile("export-promptfoo/SOURCE.md"), "utf8")
      .split("\n")
      .filter((line) => /^\| (small|large)/.test(line));
    const result = await fit(results);
    expect([published.length, result.configs.length, result.fit.examples]).toEqual([8, 8, 20]);
    for (const line of published) {
      const [, id, pass, field_accuracy, total_correct, valid_json, counts, sum] = line
        .split("|")
        .map((cell) => cell.trim());
      const config = result.configs.find((found) => found.id === id);
      const crashes = Number(counts.split("/")[2]);
      expect([config.shown, config.errorRate, Object.values(config.levels).join("-")]).toEqual([
        20,
        crashes / 20,
        id,
      ]);
      expectWithin(config.meanScore, sum / (20 - crashes), 1e-5);
      for (const [name, cell] of Object.entries({
        pass,
        field_accuracy,
        total_correct,
        valid_json,
      }))
        expectWithin(config.metrics[name], Number.parseFloat(cell) / 100, 0.00005);
    }
    expect(result.predictions).toEqual([]);
    expect(warning(result, "failed-runs")).toMatch(
      /^3 runs.*\n1 of .*, 1 of .* and 1 of .*extractor crashed/,
    );
    expect(byId(await fit(results, { score: "pass" }), "meanScore")["small-steps-none"]).toBe(
      10 / 19,
    );
  });

  dataTest("compare and route take it, and factors can come from the names", async () => {
    const [pair] = (
      await compare(results, { baseline: "small-terse-none", candidate: "large-steps-calc" })
    ).pairs;
    expect(pair.changes.find(({ name }) => name === "pass")).toMatchObject({
      baseline: 0.75,
      candidate: 0.95,
    });
    expect(
      (await route(results, { segment: ["vendor"] })).segments.list.map(({ values }) => values[0]),
    ).toContain("Acme Ltd");
    expect(
      (await fit(results, { pattern: "{size}-{rest}-{aid}" })).terms.map(({ term }) => term),
    ).toContain("size:aid");
    await expect(fit(results, { pattern: "{a}/{b}" })).rejects.toThrow("does not match");
    await expect(fit(results, { score: "feild_accuracy" })).rejects.toThrow(
      'Did you mean "field_accuracy"?',
    );
  });

  const rowsOf = (...responses) => {
    const results = responses.map((response, testIdx) => ({
      ...{ promptIdx: 0, testIdx, provider: { id: "m" }, success: true, score: 1, response },
      testCase: { description: `t${testIdx}` },
      gradingResult: { componentResults: [{ pass: true, reason: "It is polite." }] },
    }));
    return file("out.json", {
      results: { version: 3, prompts: [{ raw: "p", label: "p" }], results },
    });
  };

  test("a cached reply's cost of 0 is unknown, and a free model's is not", async () => {
    const costOf = async (...responses) => (await fit(rowsOf(...responses))).configs[0].meanCost;
    const cached = { cached: true, cost: 0 };
    expect([
      await costOf(cached),
      await costOf(cached, { cost: 2 }),
      await costOf({ cost: 0 }),
    ]).toEqual([null, 2, 0]);
  });

  test("the viewer shows the grader's reason", async () => {
    const url = await serve(rowsOf({ output: "Good day." }));
    expect(await mainAt(`${url}example?id=t0`)).toMatch(/It is polite.*Good day/s);
  });

  test("repeats are one example, and prompts and providers are factors", async () => {
    const prompts = range(4).map((index) => ({
      raw: `text ${index % 2}`,
      label: `text ${index % 2}`,
    }));
    const rows = range(4).flatMap((promptIdx) =>
      range(6).map((testIdx) => ({
        promptIdx,
        testIdx,
        provider: { id: promptIdx < 2 ? "one" : "two", label: "" },
        testCase: { vars: { q: testIdx >> 1 } },
        success: true,
        score: promptIdx,
        failureReason: 0,
        cost: 0,
      })),
    );
    const result = await fit(file("out.json", { results: { version: 3, prompts, results: rows } }));
    expect([result.fit.examples, result.fit.judgments]).toEqual([3, 6]);
    expect(result.configs[0]).toMatchObject({
      id: "two/prompt 2",
      levels: { provider: "two", prompt: "prompt 2" },
      meanCost: null,
    });
  });
});

describe("Inspect", () => {
  const real = (name) => dataFile(`export-inspect-ai/${name}`);
  const log = (model, values, spec = {}, rest = {}) => ({
    version: 2,
    status: "success",
    eval: { task: "quiz", model, ...spec },
    samples: values.map((value, id) =>
      value?.message
        ? { id, epoch: 1, error: value }
        : { id, epoch: 1, scores: { match: { value } } },
    ),
    ...rest,
  });

  for (const [name, id, shown, meanScore] of [
    ["2025-05-12T20-28-13-04-00_popularity.json", "openai/gpt-4o-mini", 3, 2 / 3],
    ["2025-05-12T20-28-26-04-00_security-guide.json", "openai/gpt-4o-mini", 3, 1],
    ["log_formats.json", "ollama/llama3.1", 1, 0],
    ["log_formats.eval", "ollama/llama3.1", 1, 0],
    ["log_streaming.eval", "azureai/Meta-Llama-3-1-405B-Instruct-jqf", 4, 0.75],
    ["mmlu-summary-choices.eval", "openai/gpt-4o", 1, 0],
    [
      "2025-02-11T15-18-04-05-00_popularity_mj7khqpMM4GBCfVQozKgzB.eval",
      "openai/gpt-4o-mini",
      10,
      0.8,
    ],
  ])
    dataTest(`${name} has its log's accuracy, and no verdict`, async () => {
      const result = await fit(real(name));
      expect(result.configs).toMatchObject([{ id, shown, meanScore, verdict: null }]);
      expect(formatReport(result)).toMatch(/^There is nothing to choose between, since/);
      expect(codes(result)).toEqual(name.endsWith("popularity.json") ? ["unfinished-log"] : []);
    });

  dataTest(
    "a cancelled log without samples, and one without scores, say what is missing",
    async () => {
      await expect(fit(real("2025-05-12T20-28-13-04-00_no-samples.json"))).rejects.toThrow(
        '"cancelled", has no finished samples',
      );
      await expect(
        fit(real("2025-02-11T15-17-00-05-00_popularity_dPiJifoWeEQBrfWsAopzWr.eval")),
      ).rejects.toThrow("10 samples and no scores");
    },
  );

  dataTest(
    "several logs are compared on their shared samples, and a copy counts once",
    async () => {
      const result = await fitAll(
        ["log_streaming.eval", "log_formats.eval", "log_formats.json"].map(real),
      );
      expect([
        result.configs.length,
        result.fit.examples,
        codes(result).includes("copied-file"),
      ]).toEqual([2, 1, true]);
    },
  );

  test("an error is a failed run, whatever its words, and NaN is no score", async () => {
    const values = [
      "C",
      "P",
      "I",
      true,
      "0.25",
      { message: "RuntimeError()" },
      { message: "CancelledError()" },
      "NAN",
    ];
    const result = await fit(
      file("log.json", JSON.stringify(log("NaN model", values)).replace('"NAN"', "NaN")),
    );
    expect(result.configs).toMatchObject([
      { id: "NaN model", shown: 7, meanScore: 2.75 / 5, errorRate: 2 / 8 },
    ]);
    expect(codes(result)).toEqual(["failed-runs"]);
  });

  test("a cached reply has no cost or latency", async () => {
    const sampleWith = (cache, id) => ({
      ...{ id, scores: { match: { value: "C" } }, events: [{ cache }] },
      ...{
        total_time: cache === "read" ? 0.01 : 2,
        model_usage: { m: { total_cost: cache === "read" ? 0 : 1 } },
      },
    });
    const samples = ["write", "read", "read"].map(sampleWith);
    const { configs } = await fit(file("log.json", log("m", [], {}, { samples })));
    expect(configs).toMatchObject([{ meanCost: 1, medianLatencyMs: 2000 }]);
  });

  test("the viewer shows the question, the transcript and the scorer's reason", async () => {
    const message = { role: "assistant", content: [{ type: "text", text: "It is Paris." }] };
    const sample = {
      ...{ id: 1, input: "Which city?", output: { choices: [{ message }] } },
      messages: [
        { role: "system", content: "Be brief." },
        { role: "user", content: "Which city?" },
        message,
      ],
      scores: { match: { value: "C", explanation: "It names the capital." } },
    };
    const url = await serve(file("log.json", log("m", [], {}, { samples: [sample] })));
    expect(await mainAt(`${url}example?id=1`)).toMatch(
      /Which city.*It names the capital.*It is Paris.*Be brief/s,
    );
  });

  dataTest("so it does for a real archive", async () => {
    const page = await mainAt(`${await serve(real("log_streaming.eval"))}example?id=1`);
    expect([page.includes("no output"), /input.*Trace/s.test(page)]).toEqual([false, true]);
  });

  test("logs of one model are told apart by their settings or else their files, and pooled only across tasks", async () => {
    const ids = async (logs) => {
      const { path } = folder(logs);
      return (await fitAll(Object.keys(logs).map(path))).configs
        .map(({ id, shown }) => `${id} ${shown}`)
        .sort();
    };
    const withArgs = (model, cot) => log(model, ["C"], { task_args: { cot } });
    expect(await ids({ "before.json": log("m", ["C"]), "after.json": log("m", ["I"]) })).toEqual([
      "after 1",
      "before 1",
    ]);
    expect(
      await ids({ "a.json": log("m", ["C"]), "b.json": log("m", ["I"], { task: "other" }) }),
    ).toEqual(["m 2"]);
    expect(
      await ids({
        "a.json": withArgs("m", true),
        "b.json": withArgs("m", false),
        "c.json": withArgs("n", true),
        "d.json": withArgs("n", false),
      }),
    ).toEqual(["false/m 1", "false/n 1", "true/m 1", "true/n 1"]);
  });

  test("the gate does not pass a cancelled or much ungraded log, and says when the questions differ", async () => {
    const gate = (candidate) => {
      const weak = log(
        "a",
        range(40).map((i) => (i % 4 ? "I" : "C")),
      );
      const { path } = folder({ "a.json": weak, "b.json": candidate });
      return compare(path("a.json"), { more: [path("b.json")], baseline: "a", candidate: "b" });
    };
    const whole = log("b", Array(40).fill("C"));
    expect((await gate(whole)).outcome).toBe("pass");
    const asked = await gate({
      ...whole,
      samples: whole.samples.map((sample) => ({ ...sample, input: "other" })),
    });
    expect([asked.outcome, codes(asked)]).toEqual(["unfinished", ["differing-inputs"]]);
    expect((await gate({ ...whole, status: "cancelled" })).outcome).toBe("unfinished");
    // At worst, 29 of 40 still beats the baseline's 10, and 8 of 40 does not.
    const passesWith = async (ungraded) =>
      (
        await gate(
          log(
            "b",
            range(40).map((i) => (i < ungraded ? null : "C")),
          ),
        )
      ).passed;
    expect([await passesWith(11), await passesWith(32)]).toEqual([true, false]);
  });

  test("an archive compressed with Zstandard is read, and a cut one is refused", async () => {
    // A frame of one raw block (RFC 8878), in entries whose method is then set to 93.
    const frame = (value) => {
      const text = strToU8(JSON.stringify(value));
      return Uint8Array.from([
        0x28,
        0xb5,
        0x2f,
        0xfd,
        0,
        0,
        (text.length << 3) | 1,
        text.length >> 5,
        0,
        ...text,
      ]);
    };
    const { samples, ...header } = log("m", ["C"]);
    const zip = Buffer.from(
      zipSync(
        { "header.json": frame(header), "samples/0_epoch_1.json": frame(samples[0]) },
        { level: 0 },
      ),
    );
    for (let at = zip.indexOf("PK\x03\x04"); at >= 0; at = zip.indexOf("PK\x03\x04", at + 1))
      zip[at + 8] = 93;
    expect((await fit(file("log.eval", zip))).configs).toMatchObject([{ id: "m", meanScore: 1 }]);
    await expect(fit(file("log.eval", zip.subarray(0, 200)))).rejects.toThrow("damaged or cut off");
    await expect(fit(file("log.eval", "some text"))).rejects.toThrow("has none");
  });
});

dataTest("agents-cli's means are its own summary's, and a grader's error is no zero", async () => {
  const stems = ["133213", "144127", "144852"].map((time) => `results_20260606_${time}`);
  const files = stems.map((stem) => dataFile(`export-agents-cli/a11y-agent/${stem}.json`));
  expect(
    stems.map(
      (
        (scores) => (stem) =>
          scores[stem]
      )(byId(await fitAll(files), "meanScore")),
    ),
  ).toEqual([0.375, 0.375, 0.3125]);
  for (const [index, path] of files.entries()) {
    for (const { metric_name: score, num_cases_valid, mean_score } of json(path).summary_metrics) {
      const config = (await fitAll(files, { score })).configs.find(({ id }) => id === stems[index]);
      expect([config.shown, config.errorRate, config.meanScore]).toEqual([
        num_cases_valid,
        0,
        expect.closeTo(mean_score, 9),
      ]);
    }
  }
});

test.each([
  [{ results: { version: 2, results: [] } }, "promptfoo results of version 2"],
  [{ results: { version: 3, prompts: [] } }, "results.results is missing"],
  [{ version: 9, eval: {} }, "Inspect log of version 9"],
  [{ eval_cases: [] }, "has no grades"],
  [{ runs: [1], name: "x" }, 'one JSON object, with "runs" and "name"'],
  ['{\n"results": {"version": 3, "resu', "Check that the file is complete"],
])("the wrong file, %j, is named for what it is", async (content, message) => {
  await expect(fit(file("results.json", content))).rejects.toThrow(message);
});

dataTest("promptfoo's CSV points to its JSON", async () => {
  await expect(fit(dataFile("export-promptfoo/results.csv"))).rejects.toThrow("promptfoo's CSV");
});

describe("eval sets as examples", () => {
  const read = async (path) =>
    (await readExamples(dataFile(path), ".")).map(({ example }) => example);

  dataTest("agents-cli's datasets, in either spelling", async () => {
    expect((await read("export-agents-cli/google/fx-dataset.json")).slice(0, 1)).toEqual([
      { id: "usd_to_eur", input: "Convert 100 USD to EUR." },
    ]);
    for (const [path, count] of [
      ["google/basic-dataset.json", 3],
      ["a11y-agent/basic-dataset.json", 4],
      ["a11y-agent/traces_20260606_132912.json", 4],
    ])
      expect(await read(`export-agents-cli/${path}`)).toHaveLength(count);
  });

  dataTest("ADK's, with their history, state and expected tools", async () => {
    expect(await read("export-adk/basic.evalset.json")).toHaveLength(2);
    const onboarding = await read("export-adk/onboarding_eval.json");
    expect([
      onboarding.length,
      onboarding[0].state.current_step,
      onboarding[0].expected.tools,
    ]).toEqual([
      5,
      "START",
      [
        {
          name: "send_welcome_packet",
          input: { name: "Jane Doe", email: "jane@example.com", start_date: "2026-06-01" },
        },
      ],
    ]);
    const [{ input }] = await read("export-adk/order_query.test.json");
    expect(input.map(({ role }) => role[0]).join("")).toBe("uauauau");
    expect(await read("export-adk/simple_test2.test.json")).toMatchObject([
      {
        input: "Turn off device_3 in the Bedroom.",
        expected: {
          response: "I have set the device_3 status to off.",
          tools: [{ name: "set_device_info", input: { device_id: "device_3", status: "OFF" } }],
        },
      },
    ]);
    await expect(read("export-adk/test_config.json")).rejects.toMatchObject({ name: "InputError" });
  });
});

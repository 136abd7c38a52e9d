import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { byId, codes, expectWithin, range, warning } from "../helpers/results.ts";
import { bench, byNumber, examplesOf, quality } from "../helpers/sweeps.ts";

const TWO = { size: ["small", "large"] };

describe("what each side sees", () => {
  test("a judge is never given a config's name, level or value", async () => {
    const word = fc.stringMatching(/^zq[a-z]{4}$/);
    const factors = fc.dictionary(word, fc.dictionary(word, word, { minKeys: 2, maxKeys: 3 }), {
      minKeys: 1,
      maxKeys: 3,
    });
    await fc.assert(
      fc.asyncProperty(factors, fc.nat(), fc.boolean(), async (grid, seed, trace) => {
        let count = 0;
        const agent = ({ config }) => ({
          output: count++,
          usage: { config },
          trace: [
            { type: "model", config },
            { type: "tool", name: "t" },
          ],
        });
        const sweep = bench(
          { factors: grid, examples: examplesOf(3), sampling: { seed }, judgeOptions: { trace } },
          { agent },
        );
        await sweep.run();
        expect(sweep.judged).toHaveLength(3);
        expect(JSON.stringify(sweep.judged)).not.toContain("zq");
        for (const { candidates } of sweep.judged)
          expect(candidates.map(({ label }) => label).join("")).toBe(
            "ABCDE".slice(0, candidates.length),
          );
      }),
      { numRuns: 20 },
    );
  });

  test("a runner never sees the answer, and cannot pass anything to another run", async () => {
    const seen = [];
    const agent = ({ example, values }) => {
      seen.push(structuredClone({ example, list: values.size }));
      example.input.push("leak");
      values.size.push("leak");
      return { output: seen.length };
    };
    const sweep = bench(
      {
        factors: { size: { small: [], large: [] } },
        examples: [{ id: "a", input: [], expected: "x", split: "test", mustPass: true }],
        sampling: { repeats: 2 },
      },
      { agent },
    );
    await sweep.run();
    expect(seen).toEqual(Array(4).fill({ example: { id: "a", input: [] }, list: [] }));
    expect(sweep.judged[0].example).toEqual({ id: "a", input: [], expected: "x" });
  });

  test("masked level names are blanked, and outputs that then look the same are merged", async () => {
    const agent = ({ config, values }) => ({
      output: {
        text: `I am ${config.model.toUpperCase()} (${values.model}), not smaller. ${config.model === "odd" ? "!" : ""}`,
      },
    });
    const sweep = bench(
      {
        factors: { model: { small: "gpt-4.1", large: "big+one", odd: "x-1" } },
        examples: examplesOf(1),
        judgeOptions: { mask: ["model"] },
      },
      { agent },
    );
    await sweep.run();
    expect(sweep.judged[0].candidates.map(({ output }) => output.text).sort()).toEqual([
      "I am [masked] ([masked]), not smaller. ",
      "I am [masked] ([masked]), not smaller. !",
    ]);
  });
});

describe("identical outputs", () => {
  test("are shown once and share the pick; if all are, no judge is called", async () => {
    const agent = ({ config, example }) => ({
      output:
        example.id === "e0" && config.size === "large"
          ? { a: 1, b: 9 }
          : config.style === "terse"
            ? { a: 1, b: 2 }
            : { b: 2, a: 1 },
    });
    const picker = ({ candidates }) =>
      byNumber({
        candidates: candidates.map(({ label, output }) => ({ label, output: output.b })),
      });
    const sweep = bench({ examples: examplesOf(2), sampling: { setSize: 6 } }, { agent, picker });
    const result = await sweep.run();
    expect(sweep.judged.map(({ candidates }) => candidates.length)).toEqual([2]);
    expect(result.fit).toMatchObject({ judgments: 2, decisiveShare: expect.closeTo(9 / 30) });
    expect(result.configs.map(({ best, worst }) => [best, worst])).toEqual([
      ...Array(3).fill([1, 0]),
      ...Array(3).fill([0, 1]),
    ]);
  });

  test("do not crowd into the first slot", async () => {
    const sweep = bench(
      { factors: { x: [..."abcde"] }, examples: examplesOf(400) },
      { agent: ({ config }) => ({ output: Number(config.x === "c") }) },
    );
    await sweep.run();
    expectWithin(
      sweep.judged.filter(({ candidates }) => candidates[0].output === 1).length / 400,
      0.5,
      0.075,
    );
  });

  test("speed gives no advantage with a judge that takes the first", async () => {
    const agent = async ({ config }) =>
      setTimeout(config.size === "small" ? 0 : 4, { output: config.size });
    const result = await bench(
      { factors: TWO, examples: examplesOf(40) },
      { agent, picker: () => ({ best: "A", worst: "B" }) },
    ).run();
    expect(byId(result, "best")).toEqual({ small: 20, large: 20 });
    expect([result.decision.deploy, codes(result).includes("position-bias")]).toEqual([null, true]);
  });
});

describe("a judge that does not vote", () => {
  test.each([
    [{ best: "AB", worst: "C" }],
    [{ best: "E", worst: "A" }],
    [{ best: "A", worst: "A" }],
    [{ best: 0, worst: 1 }],
    ["A is the best"],
    [undefined],
  ])("the reply %j is rejected, after three tries", async (reply) => {
    const result = await bench(
      { examples: examplesOf(1), sampling: { setSize: 4 } },
      { picker: () => reply },
    ).run();
    expect([result.fit.judgments, result.spend.judgeCalls]).toEqual([0, 3]);
    expect(warning(result, "no-vote")).toContain("1 invalid");
  });

  test("on 2 sets of 10 leaves 8 judgments, penalises nobody, and is asked again only on request", async () => {
    const picker = (input) => {
      if (["e2", "e7"].includes(input.example.id)) throw new Error("No comment.");
      return byNumber(input);
    };
    const sweep = bench({ examples: examplesOf(10) }, { picker });
    const result = await sweep.run();
    expect([result.fit.judgments, result.sweep.stopped]).toEqual([8, "finished"]);
    expect(warning(result, "no-vote")).toMatch(/2 sets.*No comment/);
    expect(result.configs.map(({ errorRate }) => errorRate)).toEqual(Array(6).fill(0));
    sweep.picker = byNumber;
    expect([
      (await sweep.run()).fit.judgments,
      (await sweep.run({ retryErrors: true })).fit.judgments,
      sweep.runs.length,
    ]).toEqual([8, 10, 50]);
  });

  test("cannot leave only the ties to decide", async () => {
    const agent = ({ config, example }) => ({
      output: Number(example.id.endsWith("00") && config.size === "large"),
      cost: config.size === "large" ? 2 : 1,
    });
    const result = await bench(
      { factors: TWO, examples: examplesOf(400) },
      { agent, picker: () => ({}) },
    ).run();
    expect(result.fit.judgments).toBe(397);
    expect([result.decision.deploy, codes(result).includes("too-few-votes")]).toEqual([null, true]);
  });

  test("at all stops the sweep before every run is paid for", async () => {
    const sweep = bench({ examples: examplesOf(200) }, { picker: () => ({}) });
    expect((await sweep.run()).sweep.stopped).toBe("failing");
    expect(sweep.runs.length).toBeLessThan(120);
  });
});

describe("runs that fail", () => {
  test("by throwing, by timing out or by saying so are kept from the judge, and lose", async () => {
    let aborted = 0;
    const agent = ({ config, signal }) => {
      if (config.x === "throws") throw new Error("Boom");
      if (config.x === "hangs")
        return new Promise(() => signal.addEventListener("abort", () => aborted++));
      if (config.x === "circular") return { output: globalThis };
      return config.x === "says" ? { error: "No luck", cost: 0.5 } : { output: Number(config.x) };
    };
    const sweep = bench(
      {
        factors: { x: ["1", "2", "throws", "hangs", "says", "circular"] },
        examples: examplesOf(3),
        sampling: { setSize: 6 },
        runnerOptions: { timeoutMs: 50 },
      },
      { agent },
    );
    const result = await sweep.run();
    expect(byId(result, "errorRate")).toEqual({
      1: 0,
      2: 0,
      throws: 1,
      hangs: 1,
      says: 1,
      circular: 1,
    });
    expect(result.configs.slice(0, 2).map(({ id }) => id)).toEqual(["2", "1"]);
    expect([aborted, sweep.judged[0].candidates.length, byId(result, "meanCost").says]).toEqual([
      3, 2, 0.5,
    ]);
    expect(sweep.rows("SELECT DISTINCT error FROM outputs").map(({ error }) => error)).toEqual(
      expect.arrayContaining(["Boom", "Timed out after 50 ms.", "No luck"]),
    );
    sweep.agent = () => ({ output: 0 });
    await sweep.run();
    expect(sweep.runs).toHaveLength(18);
    expect(Object.values(byId(await sweep.run({ retryErrors: true }), "errorRate"))).toEqual(
      Array(6).fill(0),
    );
    expect(sweep.runs).toHaveLength(30);
  });

  test("every time stop the sweep early, and say why", async () => {
    const sweep = bench({ examples: examplesOf(200) });
    await sweep.run({ limit: 2 });
    sweep.runs.length = 0;
    sweep.agent = () => ({ error: "No database" });
    expect(warning(await sweep.run(), "stopped-failing")).toContain("No database");
    expect(sweep.runs.length).toBeLessThan(30);
  });
});

describe("more than one look at a set", () => {
  test("a second pass reverses the order, and shows a slot-bound judge disagreeing with itself", async () => {
    const sweep = bench(
      { factors: TWO, judgeOptions: { passes: 2 } },
      { picker: () => ({ best: "A", worst: "B" }) },
    );
    const result = await sweep.run();
    expect(result.fit).toMatchObject({ judgments: 48, examples: 24 });
    expect(result.agreement).toMatchObject([
      { judges: ["function", "function (reversed)"], sets: 24, kappa: -1 },
    ]);
  });

  test("a panel's judges are all fitted, and one that joins later is the only one paid for", async () => {
    const sweep = bench();
    await sweep.run();
    sweep.design.judge = {
      panel: [
        { ...sweep.design.judge, name: "first" },
        { module: byNumber, name: "second" },
      ],
    };
    const result = await sweep.run();
    expect([sweep.judged.length, result.spend.judgeCalls, result.fit.judgments]).toEqual([
      24, 48, 48,
    ]);
    expect(result.agreement).toMatchObject([{ judges: ["first", "second"], kappa: 1 }]);
  });
});

test("a named config's outputs can stand in as the expected answers, and it does not compete", async () => {
  const agent = ({ config, example }) => ({
    output:
      config.x === "drifts" && Number(example.id.slice(1)) % 4 === 0 ? "other" : example.input,
  });
  const sweep = bench(
    {
      factors: { x: ["production", "same", "drifts"] },
      examples: range(24).map((i) => ({ id: `e${i}`, input: `q${i}` })),
      expectedFrom: "production",
      judge: { metric: "exact" },
    },
    { agent },
  );
  expect(await sweep.plan()).toMatchObject({ runs: 72 });
  expect(byId(await sweep.run(), "meanScore")).toEqual({ same: 1, drifts: 0.75 });
  expect(sweep.runs).toHaveLength(72);
});

test("calls in flight never pass the concurrency", async () => {
  let [now, most] = [0, 0];
  const counted = (work) => async (input) => {
    most = Math.max(most, ++now);
    await setTimeout(2);
    now--;
    return work(input);
  };
  await bench({ concurrency: 3 }, { agent: counted(quality), picker: counted(byNumber) }).run();
  expect(most).toBe(3);
});

import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { seeded } from "../../src/core/random.ts";
import { readExamples } from "../../src/formats/examples.ts";
import { addExamples, synthesizeExamples } from "../../src/index.ts";
import { fakeAnthropic, promptOf } from "../helpers/fake-anthropic.ts";
import { folder } from "../helpers/files.ts";
import { codes, expectWithin, range } from "../helpers/results.ts";
import { bench, examplesOf } from "../helpers/sweeps.ts";
import { assistant, system, user } from "../helpers/traces.ts";

const OLD = "How do I reset the password of my business account, now that I have lost my phone?";
const sentence = (seed) =>
  ((random) =>
    range(8)
      .map(() => random().toString(36).slice(2, 7))
      .join(" "))(seeded(seed));

function project(name, content, settings = {}) {
  const { path } = folder({
    ...(content !== undefined && { [name]: content }),
    "design.json": {
      factors: { a: [1, 2] },
      examples: name,
      runner: { command: ["true"] },
      judge: { metric: "length" },
      ...settings,
    },
  });
  return {
    add: (traces, options) => addExamples(path("design.json"), { traces, ...options }),
    write: (options) => synthesizeExamples(path("design.json"), options),
    text: () => readFileSync(path(name), "utf8"),
    examples: async () => (await readExamples(path(name), ".")).map(({ example }) => example),
  };
}

describe("examples add", () => {
  test("drops duplicates and near-duplicates, of the old and of each other, and keeps no answer", async () => {
    const files = project("examples.jsonl", JSON.stringify({ id: "a", input: OLD }));
    const inputs = [
      ` ${OLD.toUpperCase()}`,
      OLD.replace("?", "!!"),
      "What is 12+7?",
      "What is 13+7?",
      "what is 12+7?",
      "如何重置我的密码？",
    ];
    const traces = inputs.map((input) => ({
      id: "a",
      input,
      output: "leak",
      cost: 1,
      plan: "pro",
    }));
    expect((await files.add(traces)).dropped).toEqual({
      duplicates: 2,
      nearDuplicates: 1,
      overCap: 0,
    });
    const examples = await files.examples();
    expect(examples.map(({ input }) => input)).toEqual([
      OLD,
      "What is 12+7?",
      "What is 13+7?",
      "如何重置我的密码？",
    ]);
    expect(Object.keys(examples[1])).toEqual(["id", "input", "plan", "split"]);
    expect((await files.add(traces)).added).toEqual([]);
  });

  test("a chat is cut at its last question, and its system prompt is set aside", async () => {
    const traces = (prompt, questions) =>
      questions.map((question) => ({
        messages: [system(prompt), user(question), assistant("leak")],
      }));
    const files = project("new.jsonl");
    const first = await files.add(traces(OLD.repeat(9), ["Hello", "Refund me"]));
    expect(first.added.map(({ input }) => input)).toEqual([[user("Hello")], [user("Refund me")]]);
    const second = await files.add(traces("A later prompt.", ["Goodbye"]));
    expect(
      [first, second].map(({ systemPrompt }) => readFileSync(systemPrompt.file, "utf8")),
    ).toEqual([OLD.repeat(9), "A later prompt."]);
  });

  test("a system prompt that is filled in for each request leaves each its own part", async () => {
    const traces = range(6).map((i) => ({
      input: [system(`Answer from the notes. Note ${i} is here.\nBe kind.`), user(sentence(i))],
    }));
    const { added, systemPrompt } = await project("new.jsonl").add(traces);
    expect([added[2].input, systemPrompt.text]).toEqual([
      [system("Note 2 is here."), user(sentence(2))],
      "Answer from the notes. Be kind.",
    ]);
  });

  test("keeps a near-duplicate that expects another answer, and names what it leaves out", async () => {
    const files = project("examples.jsonl", JSON.stringify({ id: "old", input: OLD, expected: 1 }));
    const near = OLD.replace("?", "!!");
    const traces = [
      { id: "same answer", input: near, expected: "1" },
      { id: "other answer", input: near, expected: 2 },
      { id: "same input", input: OLD, expected: 3 },
    ];
    const result = await files.add(traces);
    expect(result.added.map(({ id }) => id)).toEqual(["other answer", "same input"]);
    expect(result.leftOut).toMatchObject([
      { id: "same answer", because: "near-duplicate", like: "old" },
    ]);
    expect(result.warnings).toMatchObject([
      { message: expect.stringContaining('"same input" and "old"') },
    ]);
    expect((await files.add(traces)).added).toEqual([]);
  });

  test("an example's split does not depend on what else is added, and a fifth are held out", async () => {
    const traces = range(2000).map((i) => ({ input: sentence(i) }));
    const all = (await project("a.jsonl").add(traces)).added;
    expect((await project("b.jsonl").add(traces.slice(1900).reverse())).added).toEqual(
      all.slice(1900).reverse(),
    );
    expectWithin(
      all.filter(({ split }) => split === "held-out").length / 2000,
      0.2,
      3 * Math.sqrt(0.16 / 2000),
    );
  });

  test("caps each group, counting the examples that are there", async () => {
    const files = project("examples.jsonl", JSON.stringify({ input: OLD, topic: "login" }));
    const traces = range(21).map((i) => ({
      input: sentence(i),
      topic: i < 10 ? "login" : i < 20 ? "__proto__" : "rare",
    }));
    const { added } = await files.add(traces, { group: "topic", maxPerGroup: 3 });
    expect(added.map(({ topic }) => topic[0]).join("")).toBe("ll___r");
  });

  test.each([
    ["e.jsonl", '{"id": "a", "input": "old"}'],
    ["e.json", '\ufeff[\r\n {"id": "a", "input": "öld"}\r\n]\r\n\r\n'],
    ["e.json", "[]"],
    ["e.csv", "\ufeffMy examples\r\nID;Input;Split\r\na;old"],
    ["e.tsv", ""],
  ])("%s keeps its bytes, and reads back with the new example", async (name, content) => {
    const files = project(name, content);
    const input = ' two\nlines; "quoted",\té ';
    await files.add([{ id: "b", input }], { dryRun: true });
    expect(files.text()).toBe(content);
    await files.add([{ id: "b", input }]);
    expect(files.text().startsWith(content.replace(/\s*\]\s*$/, ""))).toBe(true);
    expect((await files.examples()).at(-1)).toMatchObject({ id: "b", input });
  });

  test.each([
    ["e.csv", "id,input\na,old\n", "new", 'Add "split" to the end of its header'],
    ["e.csv", "id,input,split\na,old\n", "=SUM(A1)", "formula"],
    ["e.csv", "id,input,split\na,old\n", { deep: 1 }, "Use a .jsonl file"],
    ["e.csv", Buffer.from("\ufeffid,input,split\na,old\n", "utf16le"), "new", "Save it as UTF-8"],
    ["e.json", { eval_cases: [{ eval_id: "a", prompt: "old" }] }, "new", "eval set"],
    ["e.jsonl", '{"input": "old"}\n', undefined, '"input" or "messages"'],
  ])("refuses what %s cannot hold, and leaves it alone", async (name, content, input, message) => {
    const files = project(name, content);
    const before = files.text();
    await expect(files.add([input ? { input } : { question: "q" }])).rejects.toThrow(message);
    expect(files.text()).toBe(before);
  });

  test("refuses what would lose the cap's column, or leave the design unable to run", async () => {
    const traces = [{ input: "new", topic: "a" }];
    await expect(
      project("e.csv", "id,input,split\na,old").add(traces, { group: "topic", maxPerGroup: 1 }),
    ).rejects.toThrow('Add "topic"');
    await expect(
      project("e.jsonl", '{"input": "old", "expected": 1}', { judge: { metric: "exact" } }).add(
        traces,
      ),
    ).rejects.toThrow("exact needs an expected answer");
  });

  test("collects the failures of a sweep's leader, with their answers", async () => {
    const sweep = bench(
      { factors: { size: ["small", "large"] }, judge: { metric: "exact" } },
      {
        agent: ({ config, example: { id } }) =>
          id === "e3"
            ? { error: "crash" }
            : { output: config.size === "large" && id !== "e17" ? `answer ${id.slice(1)}` : "no" },
      },
    );
    await sweep.run();
    const { added } = await addExamples(sweep.design, {
      store: sweep.store,
      failures: "sweep",
      to: folder().path("hard.jsonl"),
    });
    expect(added).toMatchObject([examplesOf(24)[3], examplesOf(24)[17]]);
  });
});

describe("examples synthesize", () => {
  async function writing(
    name,
    content,
    reply = (_, call) => ({
      json: {
        cases: range(10).map((i) => ({ input: sentence(`${call} ${i}`), expected: '{"n": 1}' })),
      },
    }),
  ) {
    const server = await fakeAnthropic({ reply });
    return {
      server,
      ...project(name, content, {
        helper: { anthropic: { baseUrl: server.url, model: "claude-sonnet-5-6" } },
        retry: { delayMs: 1 },
      }),
    };
  }
  const SEEDS = [
    { id: "a", input: OLD, expected: { n: 0 }, split: "tuning", mustPass: true, topic: "login" },
    { id: "b", input: "a secret held out", expected: { n: 0 }, split: "held-out" },
  ];
  const JSONL = SEEDS.map((example) => JSON.stringify(example)).join("\n");

  test("adds marked cases after the old, shows the model nothing held out, and is paid for once", async () => {
    const files = await writing("e.jsonl", JSONL);
    const { added, spend } = await files.write({ spec: "Support questions", count: 15 });
    expect([added.length, added[0].origin, added[0].expected]).toEqual([
      15,
      "model-written",
      { n: 1 },
    ]);
    expect(spend.cost).toBeCloseTo((2 * (1000 * 2 + 100 * 10)) / 1e6, 9);
    expect(files.text().startsWith(JSONL)).toBe(true);
    expect(files.server.answered.map(promptOf).join()).not.toContain("secret");
    expect(promptOf(files.server.answered[1])).toContain(added[0].input);
    expect((await files.write({ spec: "Support questions", count: 15 })).added).toEqual([]);
    expect([files.server.answered.length, files.server.refused]).toEqual([2, []]);
  });

  test("a variant keeps its example's split and fields, and is never mustPass", async () => {
    const { added } = await (await writing("e.jsonl", JSONL)).write({ variants: 2 });
    expect(
      added.map(({ variantOf, split, topic, mustPass }) =>
        [variantOf, split, topic, mustPass].join(),
      ),
    ).toEqual(["a,tuning,login,", "a,tuning,login,", "b,held-out,,", "b,held-out,,"]);
  });

  test("stops at the cap with what it has, and carries on under a higher one", async () => {
    const files = await writing("new.jsonl");
    const first = await files.write({ spec: "Anything", count: 100, maxCost: 0.06 });
    expect(codes(first)).toEqual(["stopped-budget"]);
    expect(first.added.length).toBeGreaterThan(0);
    expect(first.spend.cost).toBeLessThanOrEqual(0.06);
    await files.write({ spec: "Anything", count: 100, maxCost: 1 });
    expect([(await files.examples()).length, files.server.answered.length]).toEqual([100, 10]);
  });

  test("says so when the model refuses, and pays nothing for a file that cannot take the cases", async () => {
    const refusing = await writing("new.jsonl", undefined, () => ({
      text: "No.",
      stop_reason: "refusal",
    }));
    expect(codes(await refusing.write({ spec: "Anything", count: 5 }))).toEqual([
      "unusable-replies",
    ]);
    await refusing.write({ spec: "Anything", count: 5, retryErrors: true });
    expect(refusing.server.answered).toHaveLength(2);
    const twins = await writing(
      "e.jsonl",
      '{"id": 1, "input": "same"}\n{"id": 2, "input": "same"}',
    );
    await twins.write({ variants: 1 });
    expect(twins.server.answered).toHaveLength(1);
    const narrow = await writing("e.csv", "id,input,expected,split\na,old");
    await expect(narrow.write({ spec: "Anything" })).rejects.toThrow('Add "origin"');
    expect(narrow.server.requests).toEqual([]);
    await expect(project("new.jsonl").write({ spec: "Anything" })).rejects.toMatchObject({
      code: "no-helper",
    });
  });
});

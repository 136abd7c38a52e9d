import { readFileSync } from "node:fs";
import { parseHTML } from "linkedom";
import { describe, expect, test } from "vitest";
import { assertNoRegression, compare } from "../../src/index.ts";
import { pairedLead } from "../../src/stats/paired.ts";
import { cli } from "../helpers/cli.ts";
import { folder } from "../helpers/files.ts";
import { codes, expectWithin, games, range } from "../helpers/results.ts";
import { bench, byNumber, examplesOf } from "../helpers/sweeps.ts";
import { HOSTILE } from "../helpers/viewer.ts";

const SIDES = { baseline: "old", candidate: "new" };
const FLAGS = ["--baseline", "old", "--candidate", "new"];
const gateOf = (wins, losses, ties, options) =>
  compare(games(["new", "old", wins, losses, ties]), { ...SIDES, ...options });
const scores = (rows) =>
  rows.flatMap(([old, now, fields], i) => [
    { example: `e${i}`, config: "old", score: old, ...fields },
    { example: `e${i}`, config: "new", score: now, ...fields },
  ]);

describe("the bound", () => {
  // Clopper and Pearson's one-sided 95% lower limits, from R's qbeta(0.05, wins, losses + 1).
  test.each([
    [15, 15, 0.3389],
    [60, 40, 0.513],
    [27, 3, 0.7614],
    [30, 0, 0.905],
  ])(
    "on %i wins to %i is the exact binomial one, or up to half a point safer",
    (wins, losses, limit) => {
      const { bound } = pairedLead([...Array(wins).fill(1), ...Array(losses).fill(-1)]);
      expectWithin((1 + bound(-1.6449)) / 2, limit - 0.002, 0.003);
    },
  );
});

describe("within one source", () => {
  test.each([
    [0, 30, 0, "regression"],
    [30, 0, 0, "pass"],
    [12, 8, 0, "undecided"],
    [0, 0, 30, "undecided"],
    [0, 0, 200, "pass"],
    [500, 500, 0, "pass"],
    [4800, 5200, 0, "pass"],
    [40, 60, 0, "regression"],
  ])("%i wins, %i losses and %i ties is: %s", async (wins, losses, ties, outcome) => {
    expect((await gateOf(wins, losses, ties)).outcome).toBe(outcome);
  });

  test("undecided says how many more examples it would take, and they do settle it", async () => {
    const [{ moreExamples }] = (await gateOf(25, 25, 0)).pairs;
    const half = (share) => Math.ceil((share * (50 + moreExamples)) / 2);
    expect((await gateOf(half(1), half(1), 0)).outcome).toBe("pass");
    expect((await gateOf(half(0.6), half(0.6), 0)).outcome).toBe("undecided");
  });

  test("many judgments of a few examples count as those few", async () => {
    const rows = games(["new", "old", 0, 300]).map((row, i) => ({ ...row, example: `e${i % 3}` }));
    expect((await compare(rows, SIDES)).outcome).toBe("undecided");
  });

  test("lists the examples and figures that moved, behind a better average", async () => {
    const rows = scores(range(40).map((i) => (i < 2 ? [1, 0] : i < 30 ? [0, 1] : [1, 1]))).map(
      (row) => ({ ...row, cost: row.config === "new" ? 3 : 1 }),
    );
    const [pair] = (await compare(rows, SIDES)).pairs;
    expect(pair).toMatchObject({ outcome: "pass", net: 26 / 40, regressed: ["e0", "e1"] });
    expect(pair.improved).toHaveLength(28);
    expect(pair.changes).toMatchObject([
      { name: "score", baseline: 12 / 40, candidate: 38 / 40, shown: "better" },
      { name: "cost", baseline: 1, candidate: 3, shown: "worse" },
      { name: "errorRate", shown: null },
    ]);
  });

  test("warns of a gain that the held-out split does not share", async () => {
    const on = (heldOut) =>
      scores(
        range(80).map((i) =>
          i < 40 ? [0, 1, { split: "tuning" }] : [...heldOut(i), { split: "held-out" }],
        ),
      );
    expect(
      codes(
        await compare(
          on((i) => [i % 2, 1 - (i % 2)]),
          SIDES,
        ),
      ),
    ).toContain("gain-not-held-out");
    expect(
      codes(
        await compare(
          on(() => [0, 1]),
          SIDES,
        ),
      ),
    ).not.toContain("gain-not-held-out");
  });

  test("two sides that both fail have not passed", async () => {
    const rows = scores(range(300).map(() => ["", "", { error: "401" }]));
    expect((await compare(rows, { ...SIDES, undecided: "pass" })).outcome).toBe("unfinished");
  });

  test("takes two configs out of larger sets by the fit", async () => {
    const sweep = bench({ examples: examplesOf(150) });
    await sweep.run();
    const between = (baseline, candidate) =>
      compare(sweep.design, { store: sweep.store, baseline, candidate });
    expect((await between("large/terse", "small/chatty")).pairs).toMatchObject([
      { outcome: "regression", method: "fitted" },
    ]);
    expect((await between("small/chatty", "large/terse")).outcome).toBe("pass");
  });

  test("names an unknown config, and sides that share no example", async () => {
    await expect(gateOf(1, 1, 0, { candidate: "nwe" })).rejects.toThrow('Did you mean "new"?');
    await expect(
      compare(games(["old", "a", 5, 5], ["new", "a", 5, 5]), SIDES),
    ).rejects.toMatchObject({ code: "no-shared-examples" });
  });

  test("is unfinished when the sides were run together and nothing got a score", async () => {
    const rows = range(12).flatMap((example) =>
      ["old", "new", "other"].map((config) => ({
        ...{ example, config },
        score: config === "other" ? 1 : null,
      })),
    );
    const result = await compare(rows, { ...SIDES, undecided: "pass" });
    expect([result.outcome, result.passed]).toEqual(["unfinished", false]);
  });

  test("the assertion passes, fails with the report, and fails when undecided unless told not to", async () => {
    const asserting = (wins, losses, options) =>
      assertNoRegression(games(["new", "old", wins, losses]), { ...SIDES, ...options });
    expect((await asserting(30, 0)).passed).toBe(true);
    await expect(asserting(0, 30)).rejects.toThrow("new is worse than old");
    await expect(asserting(5, 5)).rejects.toThrow("too few examples");
    expect((await asserting(5, 5, { undecided: "pass" })).passed).toBe(true);
  });
});

describe("the report", () => {
  const question = `${"Please read all of this. ".repeat(8)}Is the office open?`;
  const preamble = "Thank you for asking. ".repeat(40);
  /** The new config falls from 100% to 45%. Its other metric falls on examples that it still passes. */
  const rows = range(40).flatMap((i) =>
    ["old", "new"].map((config) => {
      const score = Number(config === "old" || i >= 22);
      const output = `${preamble}${score ? "It is open" : "It is shut"} (${i}, ${config}).`;
      const polite = Number(config === "old" || i < 25);
      return {
        example: `e${i}`,
        config,
        input: question,
        output,
        score,
        polite,
        mustPass: i === 7,
      };
    }),
  );

  test("a mustPass failure does not hide a fall, and is shown with its input and both outputs", async () => {
    const out = ["gate.md", "gate.html"].map(folder().path);
    const { headline, explanation, pairs } = await compare(rows, { ...SIDES, out });
    expect(headline).toMatch(/must pass \(e7\). It is also worse than old/);
    expect(explanation).toMatch(/45.0% for new, and 100.0% for old/);
    expect(pairs[0].beforeAndAfter[0]).toMatchObject({ example: "e7", input: question });
    const [markdown, page] = out.map((file) => readFileSync(file, "utf8"));
    expect(markdown).toMatch(/office open\?.*It is open \(7, old\).* \| .*It is shut \(7, new\)/s);
    const sides = parseHTML(page).document.querySelector(".side-by-side > div").children;
    expect([...sides].map(({ textContent }) => textContent.slice(-21))).toEqual([
      'It is open (7, old)."',
      'It is shut (7, new)."',
    ]);
  });

  test("in a terminal it shows three examples, and ends with its step", async () => {
    const { message } = await assertNoRegression(rows, SIDES).catch((error) => error);
    expect(message.match(/^ {2}Before:/gm)).toHaveLength(3);
    expect(message).toMatch(/\nNext: [^:]+:\n {2}bestworst compare .* --out gate.html\n$/);
  });

  test("where a rule decides, it shows the examples that got worse on that", async () => {
    const plain = rows.map(({ mustPass: _, ...row }) => row);
    const { summary, pairs } = await compare(plain, { ...SIDES, require: ["polite >= 0.95"] });
    expect(summary).toMatch(/breaks your rule.*also worse than old/);
    expect(pairs[0].beforeAndAfter.map(({ example }) => example).sort()).toEqual(
      range(15).map((i) => `e${25 + i}`),
    );
  });

  test("levels and repeats show the two runs that lie furthest apart", async () => {
    const agent = ({ config: { size, style }, repeat }) => ({
      output: size === "large" ? 5 : style === "formal" && repeat === 2 ? 0 : 4,
    });
    const metrics = { value: { type: "module", module: ({ output }) => output } };
    const sampling = { strategy: "balanced", setSize: 6, repeats: 2 };
    const decision = { accept: ["constant-outputs"] };
    const sweep = bench({ metrics, judge: { metric: "value" }, sampling, decision }, { agent });
    await sweep.run();
    const sides = { store: sweep.store, baseline: "size=large", candidate: "size=small" };
    expect((await compare(sweep.design, sides)).pairs[0].beforeAndAfter[0]).toMatchObject({
      input: expect.stringContaining("question"),
      before: { output: "5" },
      after: { output: "0" },
    });
  });
});

describe("the command", () => {
  test.each([
    [0, 30, [], 1],
    [30, 0, [], 0],
    [12, 8, [], 3],
    [12, 8, ["--undecided", "pass"], 0],
    [12, 8, ["--undecided", "fail"], 1],
    [0, 30, ["--undecided", "pass"], 1],
  ])("on %i to %i with %j exits %i", async (wins, losses, flags, status) => {
    const input = JSON.stringify(games(["new", "old", wins, losses]));
    expect((await cli(["compare", "-", ...FLAGS, ...flags], { input })).status).toBe(status);
  });

  test("exits 3 when the judge is down for 29 of 30, even with --undecided pass", async () => {
    const { dir: cwd } = folder({
      "agent.mjs":
        "export default ({ config }) => ({ output: config.agent.length + config.agent });",
      "judge.mjs": `export default ({ example }) => { if (example.id !== "e0") throw new Error("down"); return { best: "A", worst: "B" }; };`,
      "design.json": {
        factors: { agent: ["old", "new"] },
        examples: examplesOf(30),
        runner: { module: "agent.mjs" },
        judge: { module: "judge.mjs" },
      },
    });
    await cli(["run", "design.json", "--no-report", "--trials", "0"], { cwd });
    const { status, stdout } = await cli(
      ["compare", "design.json", ...FLAGS, "--undecided", "pass"],
      { cwd },
    );
    expect([status, stdout]).toEqual([3, expect.stringMatching(/^No answer yet/)]);
  });

  test("a new tool that raises the average and breaks a mustPass example exits 1 and names it", async () => {
    const sums = range(60).map((i) => ({
      id: `sum-${i}`,
      input: `${100 * i}+7`,
      expected: String(100 * i + 7),
    }));
    const { dir: cwd } = folder({
      "agent.mjs": `export default ({ config, example: { input } }) => {
        const [a, b] = input.split("+");
        if (config.tool === "calculator" && b) return { output: String(Number(a) + Number(b)) };
        return { output: Number(a) < 2000 && b ? String(Number(a) + 7) : input };
      };`,
      "design.json": {
        factors: { tool: ["none", "calculator"] },
        examples: [
          ...sums,
          { id: "language-name", input: "C++", expected: "C++" },
          { id: "phone", input: "tel +44", expected: "tel +44", mustPass: true },
        ],
        runner: { module: "agent.mjs" },
        judge: { metric: "exact" },
      },
    });
    await cli(["run", "design.json", "--no-report", "--trials", "0"], { cwd });
    const { status, stdout } = await cli(
      ["compare", "design.json", "--baseline", "none", "--candidate", "calculator", "--json"],
      { cwd },
    );
    const {
      headline,
      pairs: [pair],
    } = JSON.parse(stdout);
    expect([status, headline]).toEqual([
      1,
      "Regression: calculator fails 1 example that it must pass (phone).",
    ]);
    expect(pair.changes[0]).toMatchObject({
      baseline: 22 / 62,
      candidate: 61 / 62,
      shown: "better",
    });
  });

  test("writes Markdown and JUnit, in which names stay text", async () => {
    const { path } = folder();
    const out = [path("gate.md"), path("gate.xml")];
    await compare(games([HOSTILE, "old", 0, 30]), { baseline: "old", candidate: HOSTILE, out });
    const [markdown, xml] = out.map((file) => readFileSync(file, "utf8"));
    const suite = parseHTML(xml).document;
    expect(suite.querySelector("testsuite").getAttribute("failures")).toBe("1");
    expect(suite.querySelector("failure").getAttribute("message")).toContain(HOSTILE);
    expect(markdown).toContain("Regression");
    expect(markdown + xml).not.toMatch(/(?<!\\)<img/);
  });
});

describe("across labels", () => {
  /** Two labels of three configs, where `shift(config)` is added to the second's outputs. */
  async function twoLabels(shift, examples = 40) {
    const sweep = bench(
      { factors: { size: ["a", "b", "c"] }, examples: examplesOf(examples) },
      { picker: (input) => ({ ...byNumber(input), cost: 1 }) },
    );
    const output = ({ config, example }) => 10 * config.size.charCodeAt(0) + example.id.length;
    sweep.agent = (input) => ({ output: output(input) });
    await sweep.run({ label: "main" });
    sweep.agent = (input) => ({ output: output(input) + shift(input.config.size) });
    await sweep.run({ label: "branch" });
    sweep.runs.length = 0;
    sweep.judged.length = 0;
    return Object.assign(sweep, {
      gate: (options) =>
        compare(sweep.design, { store: sweep.store, baselineLabel: "main", ...options }),
    });
  }

  test("each config meets itself, runs nothing, and is paid for once", async () => {
    const sweep = await twoLabels((size) => ({ a: 1, b: -1, c: 0 })[size]);
    const result = await sweep.gate();
    await sweep.gate();
    expect(result.pairs.map(({ candidate, outcome }) => [candidate, outcome])).toEqual([
      ["a (branch)", "pass"],
      ["b (branch)", "regression"],
      ["c (branch)", "undecided"],
    ]);
    expect([result.outcome, sweep.runs.length, sweep.judged.length]).toEqual(["regression", 0, 80]);
    expect((await sweep.fit()).sweep.label).toBe("branch");
  });

  test("stops at the cap as unfinished, and carries on under a higher one", async () => {
    const sweep = await twoLabels(() => 1);
    expect(await sweep.gate({ maxCost: 100, undecided: "pass" })).toMatchObject({
      outcome: "unfinished",
      passed: false,
      spend: { cost: 100 },
      nextStep: { command: expect.stringContaining("--max-cost 200") },
    });
    expect(await sweep.gate({ maxCost: 120 })).toMatchObject({
      outcome: "pass",
      spend: { cost: 120 },
    });
  });

  test("Holm's correction spares a loss that would be shown alone", async () => {
    // Five losses have a chance of 1 in 32, which is under 5% and over a third of it.
    const sweep = await twoLabels((size) => (size === "a" ? -1 : 0), 5);
    expect((await sweep.gate({ baseline: "a" })).outcome).toBe("regression");
    expect((await sweep.gate()).outcome).toBe("undecided");
  });

  test("a new mustPass example is checked on the candidate alone, and still after it leaves the files", async () => {
    const sweep = bench(
      { factors: { size: ["a", "b"] }, judge: { metric: "exact" }, decision: { margin: 0.3 } },
      { agent: ({ example }) => ({ output: example.input.replace("question", "answer") }) },
    );
    const outcome = async (options) =>
      (await compare(sweep.design, { store: sweep.store, ...options })).outcome;
    await sweep.run({ label: "main" });
    for (const [label, expected, wanted] of [
      ["good", "answer new", "pass"],
      ["bad", "other", "regression"],
    ]) {
      sweep.design.examples = [
        ...examplesOf(24),
        { id: "new", input: "question new", expected, mustPass: true },
      ];
      await sweep.run({ label });
      expect(await outcome({ baselineLabel: "main" })).toBe(wanted);
    }
    sweep.design.examples = examplesOf(24);
    expect([
      await outcome({ baseline: "a", candidate: "b" }),
      await outcome({ baselineLabel: "main" }),
    ]).toEqual(["regression", "unfinished"]);
  });

  test("a label that was run on only the first examples is unfinished", async () => {
    const sweep = await twoLabels(() => 1);
    await sweep.run({ label: "trial", limit: 30 });
    expect((await sweep.gate({ candidateLabel: "trial" })).summary).toContain(
      "only 30 of 40 examples",
    );
  });

  test("names an unknown label, and refuses examples that have all changed", async () => {
    const sweep = await twoLabels(() => 0, 3);
    await expect(sweep.gate({ baselineLabel: "mian" })).rejects.toThrow('Did you mean "main"?');
    sweep.design.examples = examplesOf(3).map((example) => ({ ...example, input: "other" }));
    await expect(sweep.gate()).rejects.toMatchObject({ code: "no-shared-examples" });
  });
});

import stringWidth from "string-width";
import { expect, test } from "vitest";
import { fit, formatReport } from "../../src/index.ts";
import { range } from "../helpers/results.ts";

const rowsFor = (names) =>
  range(60).flatMap((example) =>
    names.flatMap((model, m) =>
      ["x", "y"].map((tool, t) => ({
        example,
        model,
        tool,
        score: ((example * 7 + m * 13 + t * 5) % 10) + m + t,
        cost: 0.00012 * (m + 1),
        latency_ms: 12_345,
      })),
    ),
  );
const reportFor = async (names) =>
  formatReport(await fit(rowsFor(names), { factors: ["model", "tool"] }));

test.each([
  ["short names", ["a", "b"]],
  ["long names", ["provider/a-rather-long-model-name-2026-01-01-preview", "n".repeat(150)]],
  ["wide characters", ["日本語のモデルの名前がとても長い場合の例です", "🙂".repeat(12)]],
  ["120 configs", range(60).map((i) => `model-${i}`)],
])("with %s it fits 100 columns", async (_, names) => {
  const widths = (await reportFor(names)).split("\n").map((line) => stringWidth(line));
  expect(Math.max(...widths)).toBeLessThanOrEqual(100);
});

test("it leads with the decision and a table on its scale, and keeps log-odds for the details", async () => {
  const result = await fit(rowsFor(["a", "b", "c"]), { factors: ["model", "tool"], by: "wins" });
  const report = formatReport(result);
  expect(report.replaceAll("\n", " ").slice(0, result.decision.summary.length)).toBe(
    result.decision.summary,
  );
  expect(report).toMatch(
    /Config +Verdict +Wins against c\/y +Cost per run +p95 latency\nc\/y +best bet /,
  );
  expect(report).not.toMatch(/utility|points/i);
  const details = formatReport(result, { details: true });
  expect(details).toMatch(/Config +Utility +± +Mean score +Examples +Best +Worst +Direct\nc\/y /);
  expect(details).toMatch(/Each level[\s\S]*model: c +\+\d\.\d\d +\d\.\d\d +7\.000/);
});

test("by score it speaks in the score's units, and of pass rates in percent", async () => {
  const report = await reportFor(["a", "b", "c"]);
  expect(report).toMatch(
    /Verdict +Mean score +Against c\/y .*\nc\/y +best bet +7\.500 .*\n\S+ +\S+ +6\.500 +-1\.000 /,
  );
  expect(report).toMatch(/on 60 examples[\s\S]*c beats a by 2, and the rest lie between/);
  const passes = range(500).flatMap((example) => [
    { example, config: "a", score: Number(example < 456) },
    { example, config: "b", score: Number(example >= 47) },
  ]);
  const rates = formatReport(await fit(passes)).replace(/\s+/g, " ");
  expect(rates).toContain("passes 91.2% of the time, and the best of the others, b, passes 90.6%");
  expect(rates).not.toMatch(/utility/i);
});

/** Eight configs with costs and latencies. The best one leaks on a fifth of the examples. */
const eight = (examples) =>
  range(examples).flatMap((example) =>
    ["tiny", "small", "mid", "large"].flatMap((model, m) =>
      ["terse", "careful"].map((prompt, p) => ({
        example,
        model,
        prompt,
        passed: Number((example * 7 + m * 3 + p) % 20 < 8 + 2 * m + p * (m + 1)),
        no_pii: Number(m + p < 4 || example % 5 > 0),
        cost: 0.001 * 3 ** m * (1 + p / 4),
        latency_ms: 400 * (m + 1) + example,
      })),
    ),
  );

test.each([
  ["proven", 400, {}],
  ["a best bet", 40, {}],
  ["too few examples", 10, {}],
  ["picks", 200, { by: "wins" }],
  ["a rule", 80, { require: ["no_pii >= 0.97"] }],
  ["a switch", 400, { current: "small/terse" }],
])("eight configs fit in 36 lines, in plain words, with one answer: %s", async (_, count, more) => {
  const options = { factors: ["model", "prompt"], score: "passed", ...more };
  const report = formatReport(await fit(eight(count), options));
  expect(report.trimEnd().split("\n").length).toBeLessThanOrEqual(36);
  expect(report).not.toMatch(/\b(label|sets?|leader|reserve|held.out|shrunk|guard|utility)\b/i);
  const [first] = report.split("\n");
  expect(/^Next: (Deploy|Switch)/m.test(report)).toBe(first.includes("This is proven"));
  const bet = /^The best bet is (\S+)\./.exec(first)?.[1];
  if (bet) expect(report).toMatch(new RegExp(`^${bet} +best bet `, "m"));
});

test("where only a rule is open, the step is to run one config, and that gives a proof", async () => {
  const run = (example, config) => ({
    ...{ example, config, clean: 1, cost: config === "good" ? 0.01 : 1 },
    score: Number(example % 10 < (config === "good" ? 9 : 4)),
  });
  const rows = range(80).flatMap((example) => [run(example, "good"), run(example, "poor")]);
  const options = { require: ["clean >= 0.97"] };
  const report = formatReport(await fit(rows, options));
  expect(report).toMatch(/^poor +fallback /m);
  const [, count, price] = /Run good on (\d+) more examples \(about \$([\d.]+)\)/.exec(report);
  expect(Number(price)).toBe(count / 100);
  const more = range(Number(count)).map((example) => run(80 + example, "good"));
  expect((await fit([...rows, ...more], options)).decision.deploy).toBe("good");
});

test("it says what a mean cost leaves out, and how many cheaper choices there are", async () => {
  const rows = range(100).flatMap((example) =>
    range(7).map((rank) => ({
      example,
      config: `c${rank}`,
      score: Number(example >= 10 * rank + 5),
      cost: example % 5 < 2 ? 2 ** -rank : "",
    })),
  );
  const report = formatReport(await fit(rows)).replace(/\s+/g, " ");
  expect(report).toContain("The cost is known for only 280 of 700 runs");
  expect(report).toContain("c3 (88% cheaper) or c6 (98% cheaper). The JSON lists 2 more.");
});

test("a segment's lead is one figure, in the table and under it", async () => {
  const rows = range(400).flatMap((example) => {
    const [language, nth] = example < 100 ? ["de", example] : ["en", example % 100];
    const rates = language === "de" ? { a: 50, b: 80 } : { a: 80, b: 50 };
    return ["a", "b"].map((config) => ({
      example,
      config,
      language,
      score: Number(nth < rates[config]),
    }));
  });
  const report = formatReport(await fit(rows, { segment: ["language"] }));
  expect(report).toMatch(/^de +100 +b +\+30\.0 /m);
  expect(report).toContain("de: b beats a here, by about 30 points.");
});

test("it points out where the average score would have chosen differently", async () => {
  const rows = range(100).flatMap((example) => [
    { example, config: "steady", score: 2 },
    { example, config: "lucky", score: example < 5 ? 100 : 1 },
  ]);
  expect(formatReport(await fit(rows, { by: "wins", scoreRange: [0, 100] }))).toContain(
    "Ranking by average score would have chosen lucky (5.950 against 2.000).",
  );
});

test("a name cannot send the terminal a command or start a line", async () => {
  const report = await reportFor(["\x1b[2Ja", "b\nDeploy b\u202e"]);
  expect(report.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(report).toContain("b\\u000aDeploy");
});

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

test("it leads with the decision, then the table, then each level's effect beside its average", async () => {
  const result = await fit(rowsFor(["a", "b", "c"]), { factors: ["model", "tool"] });
  const report = formatReport(result);
  expect(report.split("\n\n")[0].replaceAll("\n", " ")).toBe(result.decision.summary);
  expect(report).toMatch(
    /config +verdict +utility +95% interval +best +worst +score +cost +latency +errors\nc\/y .*●/,
  );
  expect(report).toMatch(/What matters[\s\S]*model: c +\+\d\.\d\d +\d\.\d\d +7\.000/);
});

test("it points out where the average score would have chosen differently", async () => {
  const rows = range(100).flatMap((example) => [
    { example, config: "steady", score: 2 },
    { example, config: "lucky", score: example < 5 ? 100 : 1 },
  ]);
  expect(formatReport(await fit(rows))).toContain(
    "Ranking by average score would have chosen lucky (5.950 against 2.000).",
  );
});

test("a name cannot send the terminal a command or start a line", async () => {
  const report = await reportFor(["\x1b[2Ja", "b\nDeploy b\u202e"]);
  expect(report.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(report).toContain("b\\u000aDeploy");
});

// Files as people and spreadsheets save them must give the clean file's result.
import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { fit } from "../../src/index.ts";
import { file } from "../helpers/files.ts";
import { fromAnywhere } from "../helpers/results.ts";

const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const european = (text) => text.replaceAll(",", ";").replace(/(\d)\.(\d)/g, "$1,$2");
const header = (change) => (text) => text.replace(/.*/, change);
const records = (text) =>
  parse(text, { columns: true, cast: true }).map((row) =>
    Object.fromEntries(Object.entries(row).filter(([, cell]) => cell !== "")),
  );

const SAVED = {
  "byte-order-mark.csv": (text) => `\ufeff${text}`,
  "crlf.csv": (text) => text.replaceAll("\n", "\r\n"),
  "old-mac.csv": (text) => text.replaceAll("\n", "\r"),
  "no-final-newline.csv": (text) => text.trimEnd(),
  "utf16.txt": (text) => utf16(text.replaceAll(",", "\t").replaceAll("\n", "\r\n")),
  "utf16-big-endian.csv": (text) => utf16(text).swap16(),
  "tabs.tsv": (text) => text.replaceAll(",", "\t"),
  "semicolons-and-decimal-commas.csv": european,
  "separator-line.csv": (text) => `sep=;\n${european(text)}`,
  "capitals.csv": (text) =>
    header((line) => line.toUpperCase().replaceAll("_", " "))(text).replace(
      /,(best|worst|tie|model_[ab])\b/g,
      (word) => word.toUpperCase(),
    ),
  "spaces.csv": (text) => text.replaceAll(",", " , "),
  "all-quoted.csv": (text) => text.replace(/[^,\n]+/g, '"$&"'),
  "empty-rows.csv": (text) => `\n${text.replaceAll("\nq3", "\n\n,,,\nq3")},,\n\n`,
  "title.csv": (text) => `Sweep results, March\n"Exported by ""evals""; draft",,,\n\n${text}`,
  "trailing-commas.csv": (text) => text.replaceAll("\n", ",,\n"),
  "index-column.csv": (text) => text.replace(/^(?=.)/gm, (_, at) => (at === 0 ? "," : `${at},`)),
  "quoted-line-break.csv": (text) =>
    `\ufeff${header("$&,note")(text).replace(/^q.*/gm, '$&,"two\nlines, and ""quotes"""').replaceAll("\n", "\r\n")}`,
  "two-files-joined.csv": (text) => text.replace("\nq5", `\n${text.split("\n")[0]}\nq5`),
  "decomposed-accents.csv": (text) => text.replace("é", "e\u0301"),
  "lines.jsonl": (text) =>
    `${records(text)
      .map((row) => JSON.stringify(row))
      .join("\r\n")}\n\n`,
  "list.json": (text) => `\ufeff${JSON.stringify(records(text), null, "\t")}`,
};

describe.each([
  ["long", { factors: ["model", "prompt"] }],
  ["scores", {}],
  ["wide", {}],
  ["orderings", {}],
  ["pairs", {}],
])("%s", (shape, options) => {
  const path = `fixtures/${shape}.csv`;
  const text = readFileSync(path, "utf8");

  test.each(Object.keys(SAVED))("%s", async (name) => {
    expect(fromAnywhere(await fit(file(name, SAVED[name](text)), options))).toEqual(
      fromAnywhere(await fit(path, options)),
    );
  });

  test("Windows-1252 is refused with the remedy, which works", async () => {
    const saved = file("latin.csv", Buffer.from(text, "latin1"));
    await expect(fit(saved, options)).rejects.toThrow("--encoding windows-1252");
    expect(fromAnywhere(await fit(saved, { ...options, encoding: "windows-1252" }))).toEqual(
      fromAnywhere(await fit(path, options)),
    );
  });
});

describe("numbers", () => {
  const meanScore = async (text, options) =>
    (await fit(file("scores.csv", text), options)).configs.find(({ id }) => id === "A").meanScore;
  const commas = (score, other = "0") => `example,config,score\n1,A,${score}\n1,B,${other}\n`;
  const semicolons = (score, other = "0") => `example;config;score\n1;A;${score}\n1;B;${other}\n`;

  test.each([
    [commas("1.234"), 1.234],
    [commas('"1,234.5"'), 1234.5],
    [commas('"1,234"', "0.5"), 1234],
    [commas('"0,125"'), 0.125],
    [commas("85%"), 0.85],
    [commas("$1.50"), 1.5],
    [commas("\u22122"), -2],
    [commas("1e-3"), 0.001],
    [commas("TRUE"), 1],
    [commas("fail"), 0],
    [semicolons("1,234", "0,5"), 1.234],
    [semicolons("1.234,5"), 1234.5],
    [semicolons("1\u00a0234,5"), 1234.5],
    [semicolons("1.234", "0.5"), 1.234],
  ])("%j gives %f", async (text, expected) => {
    expect(await meanScore(text)).toBeCloseTo(expected, 12);
  });

  test.each([
    [commas('"1,234"'), "could be a decimal or thousands"],
    [semicolons("1.234"), "could be a decimal or thousands"],
    [semicolons("0,5", "0.5"), "not a number with a decimal comma"],
    [commas("0,5"), "It has 4 cells and the header has 3"],
    [commas("0x10"), "not a number"],
    [commas("Infinity"), "not a number"],
    [commas("."), "not a number"],
  ])("%j is refused: %s", async (text, cause) => {
    await expect(meanScore(text)).rejects.toThrow(cause);
  });

  test("--decimal settles an ambiguous one", async () => {
    expect([
      await meanScore(semicolons("1.234"), { decimal: "comma" }),
      await meanScore(semicolons("1.234"), { decimal: "point" }),
    ]).toEqual([1234, 1.234]);
  });
});

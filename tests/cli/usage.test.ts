import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fit, report } from "../../src/index.ts";
import { cli } from "../helpers/cli.ts";
import { csv, file, folder } from "../helpers/files.ts";
import { bench, examplesOf } from "../helpers/sweeps.ts";

const scores = () =>
  csv(
    "example,config,score",
    examplesOf(4).flatMap(({ id }) =>
      [..."abcd"].map((config, score) => `${id},${config},${score}`),
    ),
  );

test.each([
  [["fit", "--nonsense"], "bad-usage", "--nonsense"],
  [["fit", "missing.csv"], "file-unavailable", "missing.csv"],
  [["run", "a.yaml", "--label", "a", "--label", "b"], "bad-option", 'both "a" and "b". Keep one'],
])("%j with --json prints its error as JSON", async (args, code, message) => {
  const { status, stdout } = await cli([...args, "--json"], { cwd: folder().dir });
  expect([status, JSON.parse(stdout)]).toMatchObject([
    2,
    { error: { code, message: expect.stringContaining(message) } },
  ]);
});

test("a bug under --json is JSON too", async () => {
  const fault = file("fault.cjs", 'Math.sqrt = () => { throw new Error("Broken."); };');
  const { status, stdout } = await cli(["fit", scores(), "--json"], { node: ["--require", fault] });
  expect([status, JSON.parse(stdout)]).toEqual([
    70,
    { error: { code: "bug", message: "Broken." } },
  ]);
});

test("an option that takes a list adds up", async () => {
  const { stdout } = await cli(["fit", scores(), "--drop", "a", "--drop", "b", "--json"]);
  expect(JSON.parse(stdout).configs.map(({ id }) => id)).toEqual(["d", "c"]);
});

test("escape characters in a name are written out in the export and the CSV report, and read back", async () => {
  const name = "a\u001b[2J\u009b\u202e";
  const sweep = bench({ factors: { size: [name, "large"] }, examples: examplesOf(3) });
  await sweep.run();
  const { csv: exported } = await sweep.export();
  const [source, out] = [file("runs.csv", exported), folder().path("report.csv")];
  await report(source, { out });
  for (const text of [exported, readFileSync(out, "utf8")]) {
    expect(text).toContain(String.raw`a\u001b[2J\u009b\u202e`);
    expect(["\u001b", "\u009b", "\u202e"].filter((raw) => text.includes(raw))).toEqual([]);
  }
  expect((await fit(source)).configs.map(({ id }) => id)).toContain(name);
});

test("--help shows the common options, and --help-all the rest", async () => {
  const flagsIn = async (flag) => (await cli(["fit", flag])).stdout.match(/^ {2}--[\w-]+/gm);
  const [few, all] = await Promise.all([flagsIn("--help"), flagsIn("--help-all")]);
  expect(few.length).toBeLessThanOrEqual(12);
  expect(few).toContain("  --help-all");
  expect(few).not.toContain("  --winner-scale");
  expect(all).toEqual(expect.arrayContaining([...few, "  --winner-scale"]));
  const { stderr } = await cli(["fit", "results.csv", "--winner-scal", "1,0"]);
  expect(stderr).toContain("Did you mean --winner-scale?");
});

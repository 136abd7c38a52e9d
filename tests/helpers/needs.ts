import { existsSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { test } from "vitest";

/** `test`, if something from outside the repository is there. Otherwise it skips or, if CI installs it, fails. */
export function testNeeding(present, what, isRequired = process.env.BESTWORST_REQUIRE_ALL) {
  return (name, body) =>
    test(name, async (context) => {
      if (!present && isRequired) throw new Error(`Needs ${what}.`);
      if (!present) context.skip(`Needs ${what}.`);
      await body(context);
    });
}

const DATA = resolve(process.env.BESTWORST_DATA ?? "../shared/data");

export const dataTest = testNeeding(
  existsSync(DATA),
  "the reference data; set BESTWORST_DATA",
  false,
);
export const dataFile = (path) => join(DATA, path);
export const reference = (folder) =>
  JSON.parse(readFileSync(dataFile(`${folder}/reference.json`), "utf8"));

export const onPath = (program) =>
  process.env.PATH.split(delimiter)
    .map((dir) => join(dir, program))
    .find(existsSync);

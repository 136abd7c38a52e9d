// fields-v1.txt is what `documents` gave at the first release. It is never edited.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { redis, redisTest } from "../helpers/redis.ts";
import { documents, fieldsOf, untilStopped } from "./documents.ts";

test("every command's JSON still has each released field, with its type", async () => {
  const now = new Set();
  for await (const [command, document] of documents())
    for (const field of fieldsOf(document, `${command}: `))
      now.add(field).add(field.replace(/ \w+$/, ""));
  const released = readFileSync("tests/released/fields-v1.txt", "utf8").trim().split("\n");
  expect(released.filter((field) => !now.has(field))).toEqual([]);
});

redisTest("and so has the worker's", async () => {
  const args = ["worker", "tests/released/v1/modules.yaml", "--queue", (await redis()).url];
  expect(await untilStopped(args, "Ctrl-C")).toMatchObject({ schemaVersion: 1, jobs: 0 });
});

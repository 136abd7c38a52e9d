// v1/ is what the first release wrote and offered. It is never edited. Its store was filled by
// running each design there, against stand-ins that say the size and prefer the larger number.
import { copyFileSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fit, history, plan } from "../../src/index.ts";
import { folder } from "../helpers/files.ts";
import { codes } from "../helpers/results.ts";
import { surface } from "./surface.ts";

const V1 = "tests/released/v1";

function storeCopy() {
  const store = folder().path("store.db");
  copyFileSync(`${V1}/store.db`, store);
  return store;
}

test.each([
  ["modules", 6],
  ["programs", 3],
  ["http", 3],
  ["anthropic", 3],
  ["openai", 3],
])("the stored sweep of %s.yaml is whole, and has nothing left to pay for", async (name, sets) => {
  const [design, options] = [`${V1}/${name}.yaml`, { store: storeCopy(), label: "default" }];
  expect(await plan(design, { ...options, trials: 0 })).toMatchObject({
    runs: 0,
    judgeCalls: 0,
    metricCalls: 0,
  });
  const result = await fit(design, options);
  expect(result.configs.map(({ id, best, worst }) => [id, best, worst])).toEqual([
    ["3", sets, 0],
    ["2", 0, 0],
    ["1", 0, sets],
  ]);
  expect(result.spend.runs).toBe(9);
  expect(codes(result)).not.toContain("design-changed");
});

test("the stored labels and monitors keep their history and their costs", async () => {
  const { entries } = await history(`${V1}/modules.yaml`, { store: storeCopy() });
  // Nine runs at 50 cents, and six judgments at a dollar.
  expect(entries.map(({ kind, label, examples, cost }) => [kind, label, examples, cost])).toEqual([
    ["sweep", "default", 3, 10.5],
    ["sweep", "later", 3, 10.5],
    ["monitor", "live", 2, null],
  ]);
});

test("every released export, command, flag, tool and field is still there", async () => {
  const now = await surface();
  const released = readFileSync(`${V1}/surface.txt`, "utf8").trim().split("\n");
  const gone = released.flatMap((line) => {
    const [place, names] = line.split(": ");
    return names
      .split(" ")
      .flatMap((name) => (now.get(place)?.has(name) ? [] : `${place}: ${name}`));
  });
  expect(gone).toEqual([]);
});

import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { pythonCommands } from "../scripts/python-commands.ts";
import { schemas } from "../scripts/schemas.ts";
import { fit, init, route } from "../src/index.ts";
import { folder } from "./helpers/files.ts";
import { bench, examplesOf } from "./helpers/sweeps.ts";

const read = (path) => readFileSync(path, "utf8");

function faultsIn(name, document) {
  const validate = new Ajv({ strict: false, validateFormats: false }).compile(
    JSON.parse(read(`schemas/${name}.schema.json`)),
  );
  return validate(JSON.parse(JSON.stringify(document))) ? [] : validate.errors;
}

test("the published schemas are those of the code; npm run schemas rewrites them", async () => {
  for (const [name, schema] of Object.entries(schemas()))
    await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(
      `../schemas/${name}.schema.json`,
    );
});

test("the Python package's functions have the command's options; npm run schemas rewrites them", async () => {
  await expect(pythonCommands()).toMatchFileSnapshot("../python/src/bestworst/_commands.py");
});

test.each([
  "templates/starter",
  "designs/invoices",
  "designs/invoices-claude",
  "designs/invoice-labels",
  "designs/python-agent",
  "designs/support",
  "designs/shell-tasks",
])("the design in %s is valid, and is not with a mistyped key", (dir) => {
  const design = parse(read(`${dir}/design.yaml`));
  expect(faultsIn("design", design)).toEqual([]);
  expect(faultsIn("design", { ...design, sampling: { setsize: 3 } })).not.toEqual([]);
});

test("init points an editor to the schema", async () => {
  const { dir, path } = folder();
  await init(dir);
  const [, named] = /yaml-language-server: \$schema=(.*)/.exec(read(path("design.yaml")));
  expect(read(path(named))).toBe(read("schemas/design.schema.json"));
});

test("real results and policies are valid, and broken ones are not", async () => {
  const sweep = bench({
    examples: examplesOf(24).map((example, i) => ({ ...example, odd: i % 2 })),
  });
  const swept = await sweep.run();
  for (const result of [
    swept,
    await sweep.fit({ segment: ["odd"] }),
    await fit("fixtures/pairs.csv"),
  ])
    expect(faultsIn("result", result)).toEqual([]);
  expect(faultsIn("result", { ...swept, decision: { ...swept.decision, deploy: 1 } })).not.toEqual(
    [],
  );
  const { policy } = await route(sweep.design, { store: sweep.store, segment: ["odd"] });
  for (const own of [policy, JSON.parse(read("fixtures/policy-v1.json"))])
    expect(faultsIn("policy", own)).toEqual([]);
  expect(faultsIn("policy", { ...policy, version: 3 })).not.toEqual([]);
});

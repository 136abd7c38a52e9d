// Every name that a program can depend on, as a map from a place to the names in it.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { cli } from "../helpers/cli.ts";

async function* commands(words = []) {
  const { stdout } = await cli([...words, "--help"]);
  const [options, listed = ""] = stdout.split("\nCommands:\n");
  const found = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);
  yield [["bestworst", ...words].join(" "), found(options, /^ {2}(?:-\w, )?(--[\w-]+)/gm)];
  for (const name of found(listed.split("\n\n")[0], /^ {2}(?!help)(\w+)/gm))
    yield* commands([...words, name]);
}

function* fields(place, schema, root = schema, within = []) {
  if (typeof schema !== "object" || within.includes(schema)) return;
  const inner = (name, part) => fields(name, part, root, [...within, schema]);
  const keys = schema.$ref?.split("/").slice(1).map(decodeURIComponent);
  if (keys)
    yield* inner(
      place,
      keys.reduce((part, key) => part[key], root),
    );
  for (const form of [schema.anyOf, schema.oneOf, schema.allOf].flatMap((forms) => forms ?? []))
    yield* inner(place, form);
  yield* inner(`${place}[]`, schema.items);
  yield* inner(`${place}.*`, schema.additionalProperties);
  if (schema.properties) yield [place, Object.keys(schema.properties)];
  for (const [name, part] of Object.entries(schema.properties ?? {}))
    yield* inner(`${place}.${name}`, part);
}

async function* tools() {
  const client = new Client({ name: "test", version: "1" });
  const args = [resolve("dist/cli/main.js"), "mcp"];
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  const listed = await client.listTools().finally(() => client.close());
  for (const { name, inputSchema } of listed.tools) yield* fields(`mcp ${name}`, inputSchema);
}

async function* everything() {
  yield ["bestworst exports", Object.keys(await import("../../src/index.ts"))];
  yield ["bestworst/router exports", Object.keys(await import("../../src/router.ts"))];
  yield* commands();
  yield* tools();
  for (const name of ["design", "policy", "result"])
    yield* fields(name, JSON.parse(readFileSync(`schemas/${name}.schema.json`, "utf8")));
}

export async function surface() {
  const places = new Map();
  for await (const [place, names] of everything())
    places.set(place, new Set([...(places.get(place) ?? []), ...names]));
  return places;
}

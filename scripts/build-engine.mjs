// Writes the engine that the Python package holds: the command and all that it needs, but for Node.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";
import { noticeOf, noticesFor } from "./notices.mjs";

const ENGINE = "python/src/bestworst/engine";

/** Each is started as a process or a thread, by its path. */
const ENTRIES = [
  "cli/main",
  "python/main",
  "mcp/call",
  "providers/user-code/host-main",
  "providers/user-code/host-watchdog",
];

/** These find files by their own place, or are looked for by name as the engine runs. So they are copied, not bundled. */
const COPIED = {
  "@photostructure/sqlite": ["dist/index.mjs", "prebuilds"],
  "node-gyp-build": ["index.js", "node-gyp-build.js"],
  jiti: ["lib", "dist"],
  "@pydantic/genai-prices": ["dist/index.cjs"],
  idiomorph: ["dist/idiomorph.esm.js"],
};

const copy = (path) => cpSync(path, join(ENGINE, path), { recursive: true, dereference: true });

rmSync(ENGINE, { recursive: true, force: true });
const bundle = await build({
  input: Object.fromEntries(ENTRIES.map((entry) => [entry, `src/${entry}.ts`])),
  platform: "node",
  external: Object.keys(COPIED),
  output: { dir: join(ENGINE, "dist"), chunkFileNames: "bundle/[name]-[hash].js" },
});
for (const [name, paths] of Object.entries(COPIED))
  for (const path of ["package.json", ...paths]) copy(join("node_modules", name, path));
for (const path of ["assets", "schemas", "templates", "LICENSE"]) copy(path);

const { name, version, type, engines } = JSON.parse(readFileSync("package.json", "utf8"));
const exports = { "./package.json": "./package.json" };
writeFileSync(
  join(ENGINE, "package.json"),
  JSON.stringify({ name, version, type, engines, exports }),
);
const copied = Object.keys(COPIED).map((name) => noticeOf(join("node_modules", name)));
writeFileSync(join(ENGINE, "THIRD-PARTY.txt"), [noticesFor(bundle), ...copied].join("\n\n"));

// Writes the JavaScript in dist. The compiler checks the types and writes their declarations.
import { chmodSync, existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { build } from "rolldown";
import { noticesFor } from "./notices.mjs";

/** The packages that nearly every command loads. In the bundle they load in a fraction of the time. */
const BUNDLED = [
  "@exodus/bytes",
  "commander",
  "cross-spawn",
  "csv-stringify",
  "fastest-levenshtein",
  "hono",
  "jstat",
  "papaparse",
  "seedrandom",
  "simple-statistics",
  "string-width",
  "wrap-ansi",
  "yaml",
  "zod",
];
/** The licences of those packages. It is written last, so its age is that of the whole build. */
const NOTICES = "dist/bundle/THIRD-PARTY.txt";

const filesIn = (dir) => readdirSync(dir, { recursive: true }).map((name) => join(dir, name));
/** The bundler's own helpers look like a package, and are not one that users install. */
const isPackage = (id) => !id.startsWith(".") && !isAbsolute(id) && !id.includes("@oxc-project/");
const changedAt = (path) => statSync(path).ctimeMs;

/** A module for each source file, which is what the library and the tests load. */
function buildLibrary() {
  return build({
    input: filesIn("src").filter((path) => /(?<!\.d)\.ts$/.test(path)),
    platform: "neutral",
    external: (id, importer) => importer !== undefined && isPackage(id),
    treeshake: false,
    output: { dir: "dist", preserveModules: true, preserveModulesRoot: "src" },
  });
}

/** The command, and the process that its MCP server starts for each call. */
function buildCommand() {
  return build({
    input: { "cli/main": "src/cli/main.ts", "mcp/call": "src/mcp/call.ts" },
    platform: "node",
    external: (id, importer) =>
      importer !== undefined &&
      !/node_modules/.test(importer) &&
      isPackage(id) &&
      !BUNDLED.some((name) => `${id}/`.startsWith(`${name}/`)),
    output: {
      dir: "dist",
      chunkFileNames: "bundle/[name]-[hash].js",
    },
  });
}

const inputs = ["src", ...filesIn("src"), "package-lock.json", "scripts/build.mjs"];
if (!existsSync(NOTICES) || inputs.some((path) => changedAt(path) >= changedAt(NOTICES))) {
  for (const path of existsSync("dist") ? filesIn("dist") : [])
    if (path.endsWith(".js")) rmSync(path);
  await buildLibrary();
  const bundle = await buildCommand();
  chmodSync("dist/cli/main.js", 0o755);
  writeFileSync(NOTICES, noticesFor(bundle));
}

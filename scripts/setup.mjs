// Makes a checkout ready to use: installs what the lockfile asks for, if it is missing, and builds.
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";

function node(...args) {
  // Output goes to stderr so that `npm run demo` prints only the report on stdout.
  const { status } = spawnSync(process.execPath, args, { stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

function isInstalled([folder, { version, optional }]) {
  if (folder === "" || optional) return true;
  const manifest = `${folder}/package.json`;
  return existsSync(manifest) && readJson(manifest).version === version;
}

if (!Object.entries(readJson("package-lock.json").packages).every(isInstalled)) {
  console.error("Installing dependencies. On Node 20 this may compile SQLite, for a few minutes.");
  node(process.env.npm_execpath, "ci", "--include=dev");
}
node("node_modules/typescript/bin/tsc");
chmodSync("dist/cli/main.js", 0o755);

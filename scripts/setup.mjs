// Makes a checkout ready to use: installs what the lockfile asks for, if it is missing, and builds.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync } from "node:fs";

async function node(...args) {
  // Output goes to stderr so that `npm run demo` prints only the report on stdout.
  const [status] = await once(spawn(process.execPath, args, { stdio: ["ignore", 2, 2] }), "close");
  if (status !== 0) process.exit(status ?? 1);
}

const npm = (...args) => node(process.env.npm_execpath, ...args, "--include=dev");
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const versionIn = (folder) =>
  existsSync(`${folder}/package.json`) ? readJson(`${folder}/package.json`).version : undefined;

// A lockfile names one better-sqlite3, but Node 20 needs 12, and from Node 22 on 13 needs no compiler.
const SQLITE = "node_modules/better-sqlite3";
const major = Number.parseInt(process.versions.node, 10) < 22 ? 12 : 13;
const suits = (version) => Number.parseInt(version, 10) === major;
const { packages } = readJson("package-lock.json");
const isSwapped = !suits(packages[SQLITE].version);

function isInstalled([folder, { version, optional }]) {
  if (folder === SQLITE) return suits(versionIn(folder));
  // What only the other better-sqlite3 needs is gone after a swap.
  return folder === "" || optional || (versionIn(folder) ?? (isSwapped && version)) === version;
}

const { dependencies, devDependencies } = packages[""];
const isComplete =
  Object.keys({ ...dependencies, ...devDependencies }).every((name) =>
    versionIn(`node_modules/${name}`),
  ) && Object.entries(packages).every(isInstalled);
// A checkout whose SQLite was not compiled to the end has every package, and cannot run.
const isCompiled = major > 12 || existsSync(`${SQLITE}/build/Release/better_sqlite3.node`);
if (!isComplete) {
  console.error("Installing dependencies. On Node 20 this may compile SQLite, for a few minutes.");
  await npm("ci", "--ignore-scripts");
  if (isSwapped) await npm("install", "--no-save", `better-sqlite3@${major}`);
}
await Promise.all([
  !isSwapped && !(isComplete && isCompiled) && npm("rebuild", "better-sqlite3"),
  node("node_modules/typescript/bin/tsc"),
]);
chmodSync("dist/cli/main.js", 0o755);

import { spawn } from "node:child_process";
import { resolve } from "node:path";

const MAIN = resolve("dist/cli/main.js");
const LEAN_GC = ["--single-threaded-gc", "--min-semi-space-size=16"];
/** In a process that lives for a second or two, the optimising compiler takes more CPU time than it saves. */
const BRIEF = ["--max-opt=1", ...LEAN_GC];
/** In one that simulates for a few seconds it pays, but its inlining does not. */
export const HEAVY = ["--no-turbo-inlining", ...LEAN_GC];

/** Starts the built program. `done` gives its status and output. */
export function start(args, { cwd, input = "", env = {}, node = [] } = {}) {
  const isHeavy =
    args[0] === "plan" || (/^(run|route|improve)$/.test(args[0]) && /invoice/.test(args[1]));
  const child = spawn(process.execPath, [...(isHeavy ? HEAVY : BRIEF), ...node, MAIN, ...args], {
    cwd,
    env: { ...process.env, ...env },
  });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  const done = new Promise((finish) =>
    child.on("close", (status, signal) => finish({ status, signal, ...output })),
  );
  return { child, done, output };
}

export const cli = (args, options) => start(args, options).done;

// npm run check:release [-- FOLDER_OF_NODE ...]
// Installs the last commit as users do, outside the checkout, with the commands that the manual gives.
// By default it tries the Node that runs it, and the newest from conda-forge, which takes micromamba.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { commandsIn, isForReleaseCheck, PAGES } from "./pages.mjs";

const scratch = mkdtempSync(join(tmpdir(), "bestworst-release-"));
const checkout = process.cwd();
const { devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const outsideNpm = Object.entries(process.env).filter(
  ([name]) =>
    !/^npm_(package|lifecycle|execpath|node_execpath|command|config_(local_prefix|global_prefix|prefix|user_agent))/.test(
      name,
    ),
);

const CONSUMER = `import { fit, type Result } from "bestworst";
import { type Choice, createRouter } from "bestworst/router";

const result: Result = await fit([{ model_a: "a", model_b: "b", winner: "a" }]);
// @ts-expect-error The types are real, and not any.
result.decision.deploy satisfies number;
export const choose = (policy: unknown): Choice => createRouter(policy).choose({});
console.log("leader", result.decision.leader);
`;

const PYTHON_CONSUMER = `import bestworst, pandas
print(type(bestworst.fit(pandas.read_csv("fixtures/long.csv")).configs))`;

/** `.ci/run` runs all the tests. These are the ones that depend on the version of Node. */
const SOME_TESTS = "tests/released tests/unattended/store tests/providers/roles";

/** Gives a function that runs a command with these folders on the PATH, and fails unless it prints `expected`. */
function shell(...bins) {
  const env = {
    ...Object.fromEntries(outsideNpm),
    NO_COLOR: "1",
    PATH: [...bins, process.env.PATH].join(delimiter),
  };
  return (cwd, [program, ...args], expected = "") => {
    mkdirSync(cwd, { recursive: true });
    const { status, stdout, stderr, error } = spawnSync(program, args, {
      cwd,
      env,
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    });
    if (status === 0 && stdout.includes(expected)) return stdout.trim();
    throw new Error(
      `In ${cwd}, ${program} ${args.join(" ")} failed:\n${error ?? ""}${stdout}${stderr}`,
    );
  };
}

/** Types the manual's npm and pip commands in a clone. What they install goes under `dir`. */
function installAsTheManualSays(bin, dir, passed) {
  const [clone, python, linked] = ["clone", "python", "linked"].map((name) => join(dir, name));
  const run = shell(join(python, "bin"), bin);
  run(dir, ["git", "clone", "--quiet", checkout, clone]);
  run(dir, ["python3", "-m", "venv", python]);
  for (const command of new Set(PAGES.flatMap(commandsIn).filter(isForReleaseCheck))) {
    const started = performance.now();
    const line = command === "npm test" ? `${command} -- ${SOME_TESTS}` : command;
    const expected = { "npm run demo": "Deploy ", "npm test": "passed" }[command];
    run(clone, ["env", `npm_config_prefix=${linked}`, "sh", "-c", line], expected);
    passed(`${line}, in ${Math.round((performance.now() - started) / 1000)} s`);
  }
  for (const prefix of [linked, python])
    run(clone, [join(prefix, "bin/bestworst"), "fit", "fixtures/long.csv"], "Next: ");
  run(clone, ["python", "-c", PYTHON_CONSUMER], "DataFrame");
  passed("the commands that npm linked and pip installed, and the Python package");
  return clone;
}

function check(bin, dir) {
  const run = shell(bin);
  const [node, npm] = ["node", "npm"].map((program) => run(dir, [program, "--version"]));
  const passed = (what) => console.log(`ok  Node ${node}, npm ${npm}: ${what}`);

  const clone = installAsTheManualSays(bin, dir, passed);
  const tarball = join(
    clone,
    readdirSync(clone).find((name) => name.endsWith(".tgz")),
  );
  const gitFlags = Number.parseInt(npm, 10) >= 12 ? ["--allow-git=all"] : [];
  for (const [name, source] of Object.entries({
    tarball: [tarball, "--ignore-scripts"],
    "git URL": [`git+${pathToFileURL(checkout)}`, ...gitFlags],
  })) {
    const project = join(dir, name.replace(" ", "-"));
    mkdirSync(project);
    writeFileSync(join(project, "package.json"), '{ "private": true, "type": "module" }');
    writeFileSync(join(project, "consumer.ts"), CONSUMER);
    run(project, [
      "npm",
      "install",
      ...source,
      ...["typescript", "@types/node"].map((tool) => `${tool}@${devDependencies[tool]}`),
    ]);
    // The example workflows install from the lockfile.
    if (name === "tarball") run(project, ["npm", "ci"]);
    run(project, ["npx", "--no", "bestworst", "init", "sweep"]);
    run(project, ["npx", "--no", "bestworst", "run", "sweep/design.yaml"], "Deploy ");
    run(project, [
      "node",
      "node_modules/typescript/bin/tsc",
      "--strict",
      "--skipLibCheck",
      "--module",
      "nodenext",
      "--types",
      "node",
      "consumer.ts",
    ]);
    run(project, ["node", "consumer.js"], "leader a");
    passed(`init, run and a TypeScript project, installed from a ${name}`);
  }
}

const bins = process.argv.slice(2);
if (bins.length === 0) {
  shell(dirname(process.execPath))(scratch, [
    "micromamba",
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    join(scratch, "newest"),
    "--channel",
    "conda-forge",
    "nodejs",
  ]);
  bins.push(dirname(process.execPath), join(scratch, "newest/bin"));
}
for (const [index, bin] of bins.entries()) check(bin, join(scratch, String(index)));
rmSync(scratch, { recursive: true, force: true });

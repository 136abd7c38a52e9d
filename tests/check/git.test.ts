// The check against a commit, in real git repositories.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { check, run, worker } from "../../src/index.ts";
import { cli } from "../helpers/cli.ts";
import { folder } from "../helpers/files.ts";
import { onPath, testNeeding } from "../helpers/needs.ts";
import { redis, redisTest } from "../helpers/redis.ts";
import { range } from "../helpers/results.ts";

const pythonTest = testNeeding(onPath("python3"), "python3");
const sandboxTest = testNeeding(onPath("bwrap"), "bubblewrap");

const DESIGN = {
  factors: { agent: ["ours"] },
  examples: range(3).map((i) => ({ id: `e${i}`, input: `Ask ${i}`, expected: "yes" })),
  runner: { module: "agent.mjs" },
  judge: { metric: "exact" },
};
/** An agent that is wrong on the example that `from` names as BAD. */
const importing = (from) =>
  `import { BAD } from ${JSON.stringify(from)};
   export default ({ example }) => ({ output: example.id === BAD ? "no" : "yes" });`;
const bad = (id) => `export const BAD = "${id}";`;

function repository(files = {}, design = {}) {
  const made = folder({
    ".gitignore": "node_modules\n.env\n.venv\ngenerated\n",
    "evals/design.json": { ...DESIGN, ...design },
    "evals/agent.mjs": importing("../lib.mjs"),
    "lib.mjs": bad("none"),
    ...files,
  });
  const git = (...words) =>
    execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...words], {
      cwd: made.dir,
      encoding: "utf8",
      env: { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null" },
      stdio: "pipe",
    });
  const commit = () => {
    git("add", "--all", "--", ".", ":!*.bestworst*");
    git("commit", "--quiet", "--allow-empty", "-m", "A change");
  };
  git("init", "--quiet", "--initial-branch=main");
  commit();
  const checked = (options, file = "evals/design.json") =>
    check(made.path(file), { base: "main", ...options });
  const broken = async (...given) => (await checked(...given)).broken.map(({ example }) => example);
  return { ...made, git, commit, check: checked, broken };
}

test("from an edited prompt file to the comment, and on to the next commit", async () => {
  const topics = ["the VPN", ...range(39).map((i) => `topic ${i}`)];
  const repo = repository(
    {
      ".env": "HELP_DESK=Open the client",
      "node_modules/desk/index.js": "exports.ticket = () => 'I have opened a ticket.';",
      "prompts/system.md": "Answer from the docs.\n",
      "evals/agent.mjs": `import { readFileSync } from "node:fs";
        import { ticket } from "desk";
        export default ({ example }) => {
          const escalates = readFileSync("prompts/system.md", "utf8").includes("Escalate");
          const output = escalates && example.input.includes("VPN") ? ticket() : process.env.HELP_DESK;
          return { output, cost: 0.01 };
        };`,
    },
    {
      examples: topics.map((topic, i) => ({
        id: `q${i}`,
        input: `How do I connect to ${topic}?`,
        expected: "Open the client",
      })),
    },
  );
  repo.git("switch", "--quiet", "-c", "change");
  repo.write("prompts/system.md", "Answer from the docs.\nEscalate network questions.\n");
  const untouched = () => [
    readFileSync(repo.path(".git/index")),
    statSync(repo.path("prompts/system.md")).mtimeMs,
    repo.git("for-each-ref") + repo.git("worktree", "list"),
  ];
  const before = untouched();
  const type = (...more) =>
    cli(["check", "evals/design.json", "--base", "main", "--out", "check.md", ...more], {
      cwd: repo.dir,
    });

  const first = await type("--json");
  expect(first.status, first.stderr).toBe(1);
  expect(untouched()).toEqual(before);
  const comment = readFileSync(repo.path("check.md"), "utf8");
  for (const line of [
    "**This change broke 1 of 40 examples.",
    "How do I connect to the VPN?",
    '| answers "Open the client" | answers "I have opened a ticket." |',
  ])
    expect(comment).toContain(line);
  const { label, spend } = JSON.parse(first.stdout);
  expect(JSON.parse((await type("--json")).stdout)).toMatchObject({ label, spend });

  repo.write("prompts/system.md", "Answer from the docs, briefly.\n");
  repo.commit();
  const mended = await type();
  expect([mended.status, mended.stdout]).toEqual([0, expect.stringContaining("40 runs")]);
});

test("a change in a file that no fingerprint covers gets new runs", async () => {
  const agent = `import { readFileSync } from "node:fs";
    const BAD = readFileSync(new URL("table.txt", import.meta.url), "utf8");
    export default ({ example }) => ({ output: example.id === BAD ? "no" : "yes" });`;
  const repo = repository({ "evals/agent.mjs": agent, "evals/table.txt": "none" });
  expect(await repo.broken()).toEqual([]);
  repo.write("evals/table.txt", "e1");
  expect(await repo.broken()).toEqual(["e1"]);
});

test("so does a change in a file that has not been added yet", async () => {
  const repo = repository();
  repo.write(
    "evals/agent.mjs",
    `import { readFileSync } from "node:fs";
     const BAD = readFileSync(new URL("table.txt", import.meta.url), "utf8");
     export default ({ example }) => ({ output: example.id === BAD ? "no" : "yes" });`,
  );
  repo.write("evals/table.txt", "none");
  expect(await repo.broken()).toEqual([]);
  repo.write("evals/table.txt", "e1");
  expect(await repo.broken()).toEqual(["e1"]);
});

test.each([
  ["in git", (files, design) => repository(files, design)],
  [
    "in a folder that git ignores",
    (files, design) => repository({ ...files, ".gitignore": "evals\n" }, design),
  ],
  ["without git", (files, design) => folder({ ...files, "evals/design.json": design })],
])("%s, no run of a config outlives an edit to a file that it reads", async (where, make) => {
  // The old config looks its answers up in a table, which at first is wrong on e1. The new one always is.
  const agent = `import { appendFileSync, readFileSync } from "node:fs";
    export default ({ config, example }) => {
      ${where === "in git" ? "" : 'appendFileSync(new URL("traces.jsonl", import.meta.url), "{}");'}
      const table = readFileSync(new URL("table.txt", import.meta.url), "utf8");
      return { output: example.id === (config.agent === "old" ? table : "e1") ? "no" : "yes" };
    };`;
  const { path, write } = make(
    { "evals/agent.mjs": agent, "evals/table.txt": "e1" },
    { ...DESIGN, factors: { agent: ["old", "new"] } },
  );
  const design = path("evals/design.json");
  const sides = { baseline: "old", candidate: "new", out: [path("evals/check.md")] };
  await run(design, { trials: 0 });
  const { outcome, label, spend } = await check(design, sides);
  expect(outcome).toBe("pass");
  expect(await check(design, sides)).toMatchObject({ label, spend });
  write("evals/table.txt", "none");
  expect((await check(design, sides)).broken).toMatchObject([{ example: "e1" }]);
});

test("a level that replaces another is checked against it", async () => {
  const agent = `export default ({ config }) => ({ output: config.agent === "big-2" ? "no" : "yes" });`;
  const repo = repository({ "evals/agent.mjs": agent }, { factors: { agent: ["small", "big-1"] } });
  const change = (...levels) =>
    repo.write("evals/design.json", { ...DESIGN, factors: { agent: levels } });
  change("small", "big-2");
  expect(await repo.broken()).toEqual(["e0", "e1", "e2"]);
  change("small", "big-2", "big-3");
  await expect(repo.check()).rejects.toThrow("Name one of each side");
});

test("once a change is merged, its runs are the next one's baseline", async () => {
  const repo = repository();
  repo.git("switch", "--quiet", "-c", "change");
  repo.write("lib.mjs", bad("still none"));
  repo.commit();
  expect((await repo.check()).spend.runs).toBe(6);
  repo.git("branch", "--force", "main");
  repo.write("lib.mjs", bad("none again"));
  expect((await repo.check()).spend.runs).toBe(3);
});

test("both sides are graded with today's examples and metrics", async () => {
  const repo = repository({}, { examples: "gone.csv", judge: { metric: "length" } });
  repo.write("evals/design.json", DESIGN);
  repo.write("lib.mjs", bad("e2"));
  expect(await repo.broken()).toEqual(["e2"]);
});

test("a workspace link and an absolute path lead to the old code", async () => {
  const linked = repository({
    "evals/agent.mjs": importing("@ours/lib/index.mjs"),
    "packages/lib/index.mjs": bad("none"),
  });
  mkdirSync(linked.path("node_modules/@ours"), { recursive: true });
  symlinkSync("../../packages/lib", linked.path("node_modules/@ours/lib"));
  linked.write("packages/lib/index.mjs", bad("e1"));
  expect(await linked.broken()).toEqual(["e1"]);

  const absolute = repository();
  absolute.write("evals/agent.mjs", importing(absolute.path("lib.mjs")));
  absolute.commit();
  absolute.write("lib.mjs", bad("e0"));
  expect(await absolute.broken()).toEqual(["e0"]);
});

test("so do an installed copy of a local package, and a .env that git tracks", async () => {
  const installed = repository({
    "package.json": { dependencies: { lib: "file:packages/lib" } },
    "evals/agent.mjs": importing("lib/index.mjs"),
    "packages/lib/index.mjs": bad("none"),
  });
  for (const home of ["packages", "node_modules"])
    installed.write(`${home}/lib/index.mjs`, bad("e1"));
  expect(await installed.broken()).toEqual(["e1"]);

  const set = repository({
    ".gitignore": "",
    "evals/.env": "BAD_EXAMPLE=none",
    "lib.mjs": "export const BAD = process.env.BAD_EXAMPLE;",
  });
  set.write("evals/.env", "BAD_EXAMPLE=e2");
  expect(await set.broken()).toEqual(["e2"]);
});

test("a pass in which no output changed says so", async () => {
  const outside = folder({ "lib.mjs": bad("none") });
  const repo = repository({ "evals/agent.mjs": importing(outside.path("lib.mjs")) });
  for (const home of [repo, outside]) home.write("lib.mjs", bad("e1"));
  expect((await repo.check()).warnings).toMatchObject([{ code: "same-outputs" }]);
});

pythonTest(
  "a project that is installed in a virtual environment, in any way, is imported as it was",
  async () => {
    const agent = `import json, sys
from ours import BAD
for line in sys.stdin:
    print(json.dumps({"output": "no" if json.loads(line)["example"]["id"] == BAD else "yes"}), flush=True)`;
    const runner = { command: ["../.venv/bin/python", "agent.py"], persistent: true };
    const repo = repository(
      { "evals/agent.py": agent, "src/ours/__init__.py": "BAD = None" },
      { runner },
    );
    execFileSync("python3", ["-m", "venv", "--without-pip", repo.path(".venv")]);
    const asked = "import site; print(site.getsitepackages()[0], end='')";
    const site = String(execFileSync(repo.path(".venv/bin/python"), ["-c", asked])).slice(
      repo.dir.length,
    );
    repo.write("src/ours/__init__.py", 'BAD = "e1"');
    const finder = `import importlib.util, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name == "ours":
            return importlib.util.spec_from_file_location(name, "${repo.path("src/ours/__init__.py")}")
sys.meta_path.append(Finder)`;
    const installs = {
      path: { "ours.pth": repo.path("src") },
      finder: {
        "ours.pth": "import __editable___ours_finder",
        "__editable___ours_finder.py": finder,
      },
      copy: {
        "ours.pth": "",
        "ours/__init__.py": 'BAD = "e1"',
        "ours-1.dist-info/direct_url.json": { url: `file://${repo.dir}`, dir_info: {} },
      },
    };
    for (const [label, files] of Object.entries(installs)) {
      for (const [name, text] of Object.entries(files)) repo.write(`${site}/${name}`, text);
      expect(await repo.broken({ label }), label).toEqual(["e1"]);
    }
  },
);

test("a baseline that would run code built from the change, or call the same server, is refused", async () => {
  const built = repository({ "evals/agent.mjs": importing("../generated/lib.mjs") });
  built.write("lib.mjs", bad("e1"));
  built.write("generated/lib.mjs", bad("e1"));
  await expect(built.check()).rejects.toThrow(
    "would load generated/lib.mjs from your working tree",
  );

  const served = repository({}, { runner: { http: { url: "http://127.0.0.1:1/agent" } } });
  await expect(served.check()).rejects.toThrow("Both sides call the same server");
});

test("a design that has moved is followed, and a new one runs with the old code", async () => {
  const repo = repository();
  repo.git("mv", "evals", "checks");
  repo.write("lib.mjs", bad("e1"));
  expect(await repo.check({}, "checks/design.json")).toMatchObject({
    broken: [{ example: "e1" }],
    warnings: [],
  });
  repo.commit();
  repo.write("lib.mjs", bad("e2"));
  repo.write("checks/new.json", DESIGN);
  expect(await repo.check({}, "checks/new.json")).toMatchObject({
    broken: [{ example: "e2" }],
    warnings: [{ code: "new-design" }],
  });
  repo.write("checks/newer.mjs", importing("../lib.mjs"));
  repo.write("checks/new.json", { ...DESIGN, runner: { module: "newer.mjs" } });
  await expect(repo.check({}, "checks/new.json")).rejects.toThrow(
    /at main.*newer.mjs.*is new since/s,
  );
});

test("an unknown ref and a shallow clone each get their remedy", async () => {
  const repo = repository();
  repo.commit();
  await expect(repo.check({ base: "--all" })).rejects.toThrow("no commit here. Name a branch");
  repo.git("clone", "--quiet", "--depth=1", `file://${repo.dir}`, "shallow");
  await expect(repo.check({ base: "HEAD~1" }, "shallow/evals/design.json")).rejects.toThrow(
    "fetch-depth",
  );
});

sandboxTest("a task is run by the old agent and graded by today's tests", async () => {
  const reward = (file) =>
    `if [ -f ${file} ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt`;
  const repo = repository(
    {
      "evals/agent.sh": "touch done.txt",
      "evals/tasks/one/instruction.md": "Write done.txt.",
      "evals/tasks/one/task.toml": "",
      "evals/tasks/one/tests/test.sh": reward("other.txt"),
    },
    {
      examples: { tasks: "tasks" },
      runner: { command: ["sh", "agent.sh"] },
      judge: { metric: "reward" },
    },
  );
  repo.write("evals/tasks/one/tests/test.sh", reward("done.txt"));
  repo.write("evals/agent.sh", "true");
  expect(await repo.broken()).toEqual(["one"]);
});

redisTest("with a queue, workers run the new code, and the old code runs here", async () => {
  const [repo, { url: queue }, stop] = [repository(), await redis(), new AbortController()];
  repo.write("lib.mjs", bad("e1"));
  onTestFinished(() => stop.abort());
  const working = worker(repo.path("evals/design.json"), { queue, signal: stop.signal });
  const { broken, spend } = await repo.check({ queue });
  stop.abort();
  expect([broken.length, (await working).jobs]).toEqual([1, spend.runs / 2]);
});

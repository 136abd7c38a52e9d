// Follows each page of the manual from top to bottom, as its reader would. The first line of a code
// block says what to do with it:
//
//   sh              Type each command. A comment such as "# exits 1" gives its exit status.
//   sh needs=NAME   The same, in a test of its own that has Redis or bubblewrap.
//   text output     The last command printed this, apart from where the lines break.
//   diff file=PATH  Make this edit.
//   ANY file=PATH   Save this file, and run it if it is a test.
//   ANY from=PATH   That file holds this text.
//
// It also runs the cron job and the workflows in docs/examples. The commands that install are run
// by `npm run check:release`, and a command that nothing runs fails the test of its page.
import { execFile } from "node:child_process";
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { Command } from "commander";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import {
  blocksIn,
  commandsIn,
  commandsOf,
  isForReleaseCheck,
  PAGES,
  withoutBlocks,
} from "../scripts/pages.mjs";
import { addCommands } from "../src/cli/commands.ts";
import { fit, init, run } from "../src/index.ts";
import { cli, start } from "./helpers/cli.ts";
import { folder } from "./helpers/files.ts";
import { onPath, testNeeding } from "./helpers/needs.ts";
import { redis, redisTest } from "./helpers/redis.ts";
import { byId } from "./helpers/results.ts";

const read = (path) => readFileSync(path, "utf8");
const filesIn = (dir, pattern) =>
  readdirSync(dir, { recursive: true })
    .filter((name) => pattern.test(name) && !name.includes(".bestworst"))
    .map((name) => join(dir, name));
const unwrapped = (text) => text.replace(/\s+/g, " ").trim();

/** An empty project with bestworst installed. Unless the page starts from nothing, it has a clone's examples too. */
function projectFor(page) {
  const made = folder({ "package.json": { type: "module" } });
  for (const name of /(in|from) an empty folder/.test(unwrapped(read(page)))
    ? []
    : ["designs", "fixtures"])
    cpSync(name, made.path(name), {
      recursive: true,
      filter: (path) => !path.includes(".bestworst"),
    });
  mkdirSync(made.path("node_modules/.bin"), { recursive: true });
  symlinkSync(resolve("."), made.path("node_modules/bestworst"));
  symlinkSync(resolve("dist/cli/main.js"), made.path("node_modules/.bin/bestworst"));
  for (const name of ["fastest-levenshtein", "vitest"])
    symlinkSync(resolve("node_modules", name), made.path(`node_modules/${name}`));
  return made;
}

const GIT = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "Reader",
  GIT_AUTHOR_EMAIL: "reader@example.com",
  GIT_COMMITTER_NAME: "Reader",
  GIT_COMMITTER_EMAIL: "reader@example.com",
};
const NPM = { npm_config_offline: "true", npm_config_update_notifier: "false" };

async function shell(line, cwd, variables) {
  const env = { ...process.env, ...GIT, ...NPM, ...variables };
  return (await promisify(execFile)("bash", ["-e", "-c", line], { cwd, env })).stdout;
}

/** What a colleague sends back, having called each set of the packet a tie. */
function answerPacket({ path, write }, name) {
  const forms = read(path("packet.html")).matchAll(
    /data-example="(\w+)"[\s\S]*?name="set" value="([^"]+)"[\s\S]*?name="key" value="(\w+)"/g,
  );
  const picks = [...forms].map(([, example, set, key]) => ({
    example,
    set,
    key,
    tie: true,
    at: 1,
  }));
  expect(picks).not.toEqual([]);
  const sweep = { name: "durations", label: "default" };
  write(name, { format: "bestworst-picks", version: 1, ...sweep, reviewer: "ann", picks });
}

const IN_A_SHELL = /^(git (init|add|commit)|node|head|cat|cp|echo)\b/;
const isTyped = (command) => command.startsWith("bestworst ") || IN_A_SHELL.test(command);

/** Gives what the command printed. One that serves is left running once it says that it is ready. */
async function type({ command, comment }, project) {
  const cwd = project.dir;
  if (IN_A_SHELL.test(command)) return shell(command, cwd);
  const [, ...args] = command
    .match(/"[^"]*"|'[^']*'|[^\s&]+/g)
    .map((word) => word.replace(/["']/g, ""));
  if (args.includes("--import")) answerPacket(project, args.at(-1));
  if (args[0] !== "view" && !command.includes("&")) {
    const { status, stdout, stderr } = await cli(args, { cwd });
    expect(status, `${command}\n${stdout}${stderr}`).toBe(
      Number(/exits (\d)/.exec(comment)?.[1] ?? 0),
    );
    return stdout;
  }
  const { child, output } = start(args[0] === "view" ? [...args, "--port", "0"] : args, { cwd });
  onTestFinished(() => child.kill("SIGKILL"));
  await vi.waitFor(() => expect(output.stdout + output.stderr).toContain("Ctrl-C"), 30_000);
  return output.stdout;
}

function edit({ path, write }, { file, code }) {
  const side = (other) =>
    code
      .replace(new RegExp(`^[${other}].*\n`, "gm"), "")
      .replace(/^./gm, "")
      .trimEnd();
  expect(read(path(file))).toContain(side("+"));
  write(
    file,
    read(path(file)).replace(side("+"), () => side("-")),
  );
}

async function save({ dir, write }, { file, code }) {
  write(file, code);
  if (file.endsWith(".test.ts"))
    expect(await shell(`node node_modules/vitest/vitest.mjs run ${file}`, dir)).toContain(
      "1 passed",
    );
}

async function follow(page, blocks) {
  const project = projectFor(page);
  let printed = "";
  for (const block of blocks) {
    if (block.language === "sh")
      for (const line of commandsOf(block).filter(({ command }) => isTyped(command)))
        printed = await type(line, project);
    else if (block.output) expect(unwrapped(printed)).toContain(unwrapped(block.code));
    else if (block.from) expect(read(block.from)).toContain(block.code);
    else if (block.language === "diff") edit(project, block);
    else if (block.file) await save(project, block);
  }
}

const NEEDS = { redis: redisTest, bubblewrap: testNeeding(onPath("bwrap"), "bubblewrap") };

for (const page of PAGES) {
  const blocks = blocksIn(page);
  const plain = blocks.filter(({ needs }) => !needs);
  if (plain.some(({ language }) => language === "sh"))
    test(`${page} can be followed from top to bottom`, () => follow(page, plain));
  for (const block of blocks.filter(({ needs }) => needs))
    NEEDS[block.needs](`the commands in ${page} that need ${block.needs} work`, async () => {
      const url = block.needs === "redis" && (await redis()).url;
      await follow(page, [{ ...block, code: block.code.replace(/redis:\S+/g, url) }]);
    });
}

test("the README's program runs", async () => {
  const { dir, write } = projectFor("README.md");
  for (const { code } of blocksIn("README.md").filter(({ language }) => language === "ts")) {
    write("main.js", code);
    expect(await shell("node main.js", dir)).toContain("5/first");
  }
});

test("the help desk's results give the answers that the guide to analysing tells of", async () => {
  const columns = { example: "question", factors: ["model", "prompt"], score: "solved" };
  const plain = await fit("fixtures/results.csv", columns);
  expect(plain.decision.deploy).toBe("large/eager");
  expect(JSON.stringify(plain.warnings)).toContain("no_pii");
  const limits = { current: "small/plain", require: ["no_pii >= 0.95"] };
  const { decision } = await fit("fixtures/results.csv", { ...columns, ...limits });
  expect(decision.change).toMatchObject({ answer: "switch", to: "large/plain" });
});

const isVerifier = ({ language, code }) => language === "bash" && code.includes("/logs/verifier");

NEEDS.bubblewrap("the manual's test of a task gives the reward", async () => {
  const blocks = PAGES.flatMap(blocksIn).filter(isVerifier);
  expect(blocks).toHaveLength(1);
  const { path } = folder({
    "tasks/one/instruction.md": "Write report.txt.",
    "tasks/one/task.toml": "",
    "tasks/one/tests/test.sh": blocks[0].code,
    "agent.sh": `if grep -q '"agent":"writes"'; then touch report.txt; fi`,
    "design.json": {
      factors: { agent: ["writes", "idles"] },
      examples: { tasks: "tasks" },
      runner: { command: ["sh", "agent.sh"], sandbox: "bubblewrap" },
      judge: { metric: "reward" },
    },
  });
  const result = await run(path("design.json"), { trials: 0 });
  expect(byId(result, "meanScore")).toEqual({ writes: 1, idles: 0 });
});

const firstEditIn = (page) => blocksIn(page).find(({ language }) => language === "diff");

/** A project in which the starter is committed, with the strategy that the nightly guide gives it. */
async function projectInGit() {
  const project = projectFor("docs/check.md");
  await init(project.path("evals"));
  edit(project, firstEditIn("docs/nightly.md"));
  await shell("git init && git add evals && git commit -m First", project.dir);
  return project;
}

const TONIGHT = /nightly-\d{4}-\d\d-\d\d/;

test("the cron job runs a night and writes its history", async () => {
  const { path } = await projectInGit();
  const jobs = read("docs/examples/crontab").match(/^[^#\n].*/gm);
  for (const job of jobs) {
    // Cron ends a command at the first % that has no backslash.
    const [command] = job.replace(/^(\S+ +){5}/, "").split(/(?<!\\)%/);
    const line = command.replaceAll("\\%", "%").replace("/srv/evals", path("evals"));
    await promisify(execFile)("sh", ["-c", line], { env: { ...process.env, ...NPM } });
  }
  expect(read(path("evals/nightly.log"))).toContain("Deploy words/all");
  expect(read(path("evals/history.html"))).toMatch(TONIGHT);
});

/** Stands in for GitHub's command. It notes how it was called, and lists the comment if one has been posted. */
const GH = `#!/bin/sh
case "$*" in
  *--paginate*) [ ! -f posted ] || echo 99 ;;
  *) echo "$*" >> posted ;;
esac`;

/**
 * Runs a workflow's `run` steps as GitHub does, and gives each step's exit status. The project is
 * already installed, so `npm ci` is left to the release check.
 */
async function runWorkflow(name, { dir, path, write }) {
  const context = {
    "runner.temp": path("temp"),
    "github.token": "dummy",
    "github.repository": "ann/agent",
    "github.event.pull_request.number": "7",
    "secrets.ANTHROPIC_API_KEY": "",
  };
  const filled = (text) => text.replace(/\$\{\{ (\S+) \}\}/g, (_, key) => context[key]);
  chmodSync(write("bin/gh", GH), 0o755);
  const runner = {
    PATH: `${path("bin")}:${process.env.PATH}`,
    RUNNER_TEMP: path("temp"),
    GITHUB_STEP_SUMMARY: write("temp/summary.md", ""),
  };
  const statuses = [];
  for (const job of Object.values(parse(read(`docs/examples/${name}`)).jobs))
    for (const step of job.steps.filter(({ run }) => run && run !== "npm ci")) {
      if (statuses.some(Boolean) && !/always|!cancelled/.test(step.if)) continue;
      const own = Object.entries({ ...job.env, ...step.env }).map(([key, text]) => [
        key,
        filled(text),
      ]);
      const cwd = filled(step["working-directory"] ?? dir);
      const running = shell(step.run, cwd, { ...runner, ...Object.fromEntries(own) });
      statuses.push(
        await running.then(
          () => 0,
          ({ code }) => code,
        ),
      );
    }
  return statuses;
}

test("the nightly workflow runs a night and shows its history", async () => {
  const project = await projectInGit();
  expect(await runWorkflow("nightly.yml", project)).toEqual([0, 0]);
  expect(read(project.path("temp/summary.md"))).toMatch(TONIGHT);
});

test("the workflow for pull requests fails on a break, and keeps one comment up to date", async () => {
  const project = await projectInGit();
  const { dir, path } = project;
  edit(project, firstEditIn("docs/check.md"));
  await shell("git commit -am Second", dir);
  expect(await runWorkflow("gate.yml", project)).toEqual([1, 0, 0]);
  expect(read(path("temp/summary.md"))).toContain("This change broke");
  expect(read(path("temp/comment.md"))).toMatch(/^<!-- bestworst check -->\n.*This change broke/s);
  expect(read(path("temp/check.xml"))).toContain("<failure");

  await shell("rm evals/design.yaml temp/check.md", dir);
  expect(await runWorkflow("gate.yml", project)).toEqual([2, 0, 0]);
  expect(read(path("temp/comment.md"))).toContain("The check could not run.");
  expect(read(path("temp/posted")).trim().split("\n")).toEqual([
    "api --silent repos/ann/agent/issues/7/comments --field body=@comment.md",
    "api --silent --method PATCH repos/ann/agent/issues/comments/99 --field body=@comment.md",
  ]);
});

test("docs/examples has no file that the tests would pass over", () => {
  // The router's tests start the server.
  expect(readdirSync("docs/examples")).toEqual([
    "crontab",
    "gate.yml",
    "nightly.yml",
    "server.mjs",
  ]);
});

/** What sentences name that cannot be typed as it stands. */
const NOT_TYPED = [
  "npm install", // It takes a tarball or a URL, and the release check tries both.
  "npm run agent", // The reader's own script.
  "apt install bubblewrap", // It needs root. `.ci/run` installs that package.
];

/** The project's own scripts. CI runs the checks, and the others take too long or download models. */
function isOurScript(command) {
  const [, script, words = ""] = /^npm run (?:-s )?([\w:]+)(?: -- (.*))?$/.exec(command) ?? [];
  const line = JSON.parse(read("package.json")).scripts[script];
  if (!line || !words) return Boolean(line);
  const source = read(`${/bench\/\w+/.exec(line)}/main.ts`);
  const names = words.match(/[a-z]+(-[a-z]+)*/g);
  return names.every((name) => new RegExp(`["\\s]${name}[":,]`).test(source));
}

test.each(PAGES)("%s has no command that nothing runs", (page) => {
  const isAccountedFor = (command) =>
    isTyped(command) ||
    isForReleaseCheck(command) ||
    isOurScript(command) ||
    NOT_TYPED.includes(command);
  expect(commandsIn(page).filter((command) => !isAccountedFor(command))).toEqual([]);

  const looksLikeShell = ({ language, code }) =>
    /^(|bash|shell|zsh|console|cron\w*)$/.test(language) ||
    /^(\$|bestworst|npm|npx|pip) /m.test(code);
  const others = blocksIn(page).filter((block) => block.language !== "sh" && !isVerifier(block));
  expect(others.filter(looksLikeShell)).toEqual([]);
  expect(unwrapped(withoutBlocks(page)).match(/```|`bestworst \w+ [^`]*`/g)).toBeNull();
});

test("every option that the manual names exists", () => {
  const flagsOf = ({ options, commands }) => [
    ...options.map(({ long }) => long),
    ...commands.flatMap(flagsOf),
  ];
  const program = new Command();
  addCommands(program);
  const ofOtherPrograms = ["--allow-git", "--force-build", "--log"];
  const known = new Set([...flagsOf(program), "--help", "--version", ...ofOtherPrograms]);
  const unknown = PAGES.filter((page) => page !== "docs/benchmarks.md").flatMap((page) =>
    [...read(page).matchAll(/`(--[a-z-]+)/g)].flatMap(([, flag]) =>
      known.has(flag) ? [] : [`${page}: ${flag}`],
    ),
  );
  expect(unknown).toEqual([]);
});

function leadsSomewhere(file, anchor) {
  if (!existsSync(file)) return false;
  if (!anchor) return true;
  const headings = withoutBlocks(file).match(/^#+ .*/gm);
  const anchorOf = (heading) =>
    heading
      .replace(/^#+ |[^\w -]/g, "")
      .toLowerCase()
      .replaceAll(" ", "-");
  return headings.map(anchorOf).includes(anchor);
}

test.each([...PAGES, "CHANGELOG.md", ...filesIn("skills", /\.md$/)])(
  "the links in %s lead somewhere",
  (page) => {
    const broken = [...read(page).matchAll(/\]\((?!http)([^)#]*)(?:#([^)]+))?\)/g)].filter(
      ([, file, anchor]) => !leadsSomewhere(file ? join(dirname(page), file) : page, anchor),
    );
    expect(broken.map(([link]) => link)).toEqual([]);
  },
);

test("the pages that messages, comments and templates name exist", () => {
  const broken = ["src", "templates", "designs", "skills", "assets", "bench"]
    .flatMap((dir) => filesIn(dir, /\.(ts|js|mjs|py|yaml|md)$/))
    .flatMap((source) =>
      [...read(source).matchAll(/(?<![\w/])(docs\/[\w/-]+\.\w+)(?:#([\w-]+))?/g)]
        .filter(([, file, anchor]) => !leadsSomewhere(file, anchor))
        .map(([link]) => `${source}: ${link}`),
    );
  expect(broken).toEqual([]);
});

// Follows each page of the manual from top to bottom, as its reader would. The first line of a code
// block says what to do with it:
//
//   sh              Type each command. A comment such as "# exits 1" gives its exit status.
//   sh needs=NAME   The same, in a test of its own that has Redis or bubblewrap.
//   text output     The last command printed this, apart from where the lines break.
//   diff file=PATH  Make this edit.
//   ANY file=PATH   Save this file, and run it if it is a test.
//   ANY from=PATH   That file holds this text.
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { Command } from "commander";
import { expect, onTestFinished, test, vi } from "vitest";
import { addCommands } from "../src/cli/commands.ts";
import { fit } from "../src/index.ts";
import { cli, start } from "./helpers/cli.ts";
import { folder } from "./helpers/files.ts";
import { onPath, testNeeding } from "./helpers/needs.ts";
import { redis, redisTest } from "./helpers/redis.ts";

const read = (path) => readFileSync(path, "utf8");
const filesIn = (dir, pattern) =>
  readdirSync(dir, { recursive: true })
    .filter((name) => pattern.test(name) && !name.includes(".bestworst"))
    .map((name) => join(dir, name));
const PAGES = ["README.md", ...filesIn("docs", /\.md$/)];
const FENCED = /^```(.*)\n([\s\S]*?)^```$/gm;
const unwrapped = (text) => text.replace(/\s+/g, " ").trim();

const blocksIn = (page) =>
  [...read(page).matchAll(FENCED)].map(([, info, code]) => {
    const [language, ...marks] = info.split(" ");
    const pairs = marks.map((mark) => (mark.includes("=") ? mark.split("=") : [mark, true]));
    return { language, code, ...Object.fromEntries(pairs) };
  });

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
  mkdirSync(made.path("node_modules"));
  symlinkSync(resolve("."), made.path("node_modules/bestworst"));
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
const shell = async (line, cwd) =>
  (await promisify(execFile)("sh", ["-c", line], { cwd, env: { ...process.env, ...GIT } })).stdout;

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

/** Gives what the command printed. One that serves is left running once it says that it is ready. */
async function type(line, project) {
  const [command, comment = ""] = line.split(/\s#/);
  const [program, ...args] = command
    .match(/"[^"]*"|'[^']*'|[^\s&]+/g)
    .map((word) => word.replace(/["']/g, ""));
  const cwd = project.dir;
  if (/^(git (init|add|commit)|node|head|cat|cp|echo)\b/.test(command)) return shell(command, cwd);
  // The rest install or test the project itself, which `npm run check:release` and `.ci/run` do.
  if (program !== "bestworst") return "";
  if (args.includes("--import")) answerPacket(project, args.at(-1));
  if (args[0] !== "view" && !command.includes("&")) {
    const { status, stdout, stderr } = await cli(args, { cwd });
    expect(status, `${line}\n${stdout}${stderr}`).toBe(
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
      for (const line of block.code.replaceAll("\\\n", "").match(/^[^#\n].*/gm))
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

test.each(PAGES)("%s has no command that these tests would pass over", (page) => {
  const elsewhere = blocksIn(page).filter(({ language }) => language !== "sh");
  expect(elsewhere.filter(({ code }) => /^bestworst /m.test(code))).toEqual([]);
  const prose = unwrapped(read(page).replace(FENCED, ""));
  expect(prose.match(/`bestworst \w+ [^`]*`/g)).toBeNull();
  const { scripts } = JSON.parse(read("package.json"));
  for (const [, script] of read(page).matchAll(/npm run (?:-s )?(?!agent)([\w:]+)/g))
    expect(scripts).toHaveProperty([script]);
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
  const headings = read(file)
    .replace(FENCED, "")
    .match(/^#+ .*/gm);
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

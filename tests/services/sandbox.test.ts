// Tasks against real bubblewrap, Podman and Redis.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { readTasks } from "../../src/formats/tasks.ts";
import { run, worker } from "../../src/index.ts";
import { cli, start } from "../helpers/cli.ts";
import { folder } from "../helpers/files.ts";
import { onPath, testNeeding } from "../helpers/needs.ts";
import { redis, redisTest } from "../helpers/redis.ts";
import { byId, range, warning } from "../helpers/results.ts";
import { serve } from "../helpers/server.ts";
import { standIn } from "../helpers/stand-ins.ts";
import { query } from "../helpers/sweeps.ts";

const sandboxTest = testNeeding(onPath("bwrap"), "bubblewrap");
const podmanTest = testNeeding(
  onPath("bwrap") && onPath("podman") && onPath("busybox"),
  "bubblewrap, Podman and a static BusyBox",
);

const task = (name, files = {}) =>
  Object.fromEntries(
    Object.entries({
      "instruction.md": "Write done.txt.",
      "task.toml": "",
      "tests/test.sh":
        "# TEST-MARK\nif [ -f done.txt ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt",
      "solution/solve.sh": "# SOLUTION-MARK\ntouch done.txt",
      ...files,
    }).map(([path, text]) => [`tasks/${name}/${path}`, text]),
  );

/** A design whose agent is this script. Its sandboxes are made in `tmp`. */
function project(script, files = task("one"), design = {}) {
  const made = folder({
    ...{ "agent.sh": script, "tmp/.keep": "", ...files },
    "design.json": {
      factors: { x: ["a"] },
      examples: { tasks: "tasks" },
      runner: { command: ["sh", "agent.sh"], sandbox: "bubblewrap" },
      judge: { metric: "reward" },
      ...design,
    },
  });
  const rows = () =>
    query(
      made.path(".bestworst/store.db"),
      "SELECT example, score, error, output FROM outputs ORDER BY example",
    ).map((row) => ({ ...row, ...JSON.parse(row.output) }));
  return {
    ...{ ...made, rows, design: made.path("design.json") },
    leftovers: () => readdirSync(made.path("tmp")).filter((name) => name.startsWith("bestworst")),
    run: (options) => {
      vi.stubEnv("TMPDIR", made.path("tmp"));
      return run(made.path("design.json"), { trials: 0, ...options });
    },
  };
}

const processesWith = (text) =>
  readdirSync("/proc").filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(text);
    } catch {
      return false;
    }
  });

sandboxTest(
  "an agent cannot read the tests, the solution, another run's files or a key, or plant a reward",
  async () => {
    vi.stubEnv("HOST_API_KEY", "HOST-MARK-12345");
    const own = project(
      "",
      { ...task("one"), ".env": "OTHER=DOTENV-MARK" },
      { factors: { x: ["a", "b"] }, concurrency: 2 },
    );
    own.write(
      "agent.sh",
      `echo "RUN-"MARK > /tmp/mine; sleep 0.3
    grep -rhs -- '-MAR[K]' /tests /solution /app /tmp /root /agent /etc ${own.dir}
    env | grep -c 'MAR[K]'; cat /proc/*/environ | grep -ac 'MAR[K]'
    touch /usr/planted 2>/dev/null || echo read-only
    ln -s ${own.path(".env")} link; mkdir -p /logs/verifier /tests; echo 1 > /logs/verifier/reward.txt; echo '{"reward": 1}' > /logs/verifier/reward.json`,
    );
    await own.run();
    for (const { answer, diff, score } of own.rows())
      expect([answer, diff.includes("DOTENV"), score]).toEqual([
        "RUN-MARK\n0\n0\nread-only",
        false,
        0,
      ]);
    expect(own.rows()).toHaveLength(2);
  },
);

sandboxTest("a variable that is let in is redacted, unless it is a setting", async () => {
  vi.stubEnv("LET_IN", "m4deUpV4lue77");
  vi.stubEnv("CHOSEN", "claude-haiku-4-5");
  const own = project('echo "$LET_IN $CHOSEN"', task("one"), {
    runner: { command: ["sh", "agent.sh"], sandbox: { env: ["LET_IN", "CHOSEN"] } },
  });
  await own.run();
  expect(own.rows()[0].answer).toBe("[redacted] claude-haiku-4-5");
});

sandboxTest("the network and a variable come in only when the design names them", async () => {
  vi.stubEnv("GREETING", "hello");
  const { port } = new URL(await serve((_, __, response) => response.end()));
  const script = `(bash -c ': > /dev/tcp/127.0.0.1/${port}') 2>/dev/null && echo "online $GREETING" || echo "offline $GREETING"`;
  const files = {
    ...task("one"),
    ...task("two", { "task.toml": "[environment]\nallow_internet = false" }),
  };
  const projects = [
    project(script),
    project(script, files, {
      runner: { command: ["sh", "agent.sh"], sandbox: { network: true, env: ["GREETING"] } },
    }),
  ];
  for (const own of projects) await own.run();
  expect(projects.flatMap((own) => own.rows().map(({ answer }) => answer))).toEqual([
    "offline",
    "online hello",
    "offline hello",
  ]);
});

sandboxTest("200 runs, some past their time limit, leave no process or folder", async () => {
  const files = Object.assign(
    {},
    ...range(19).map((i) => task(`t${i}`)),
    task("slow", { "task.toml": "[agent]\ntimeout_sec = 0.3", "environment/slow": "" }),
  );
  const own = project(
    "setsid sleep 98765 >/dev/null 2>&1 & mkdir -m 0 closed; [ -f slow ] && sleep 98765; echo hi > done.txt",
    files,
    { sampling: { repeats: 10 } },
  );
  const result = await own.run();
  const late = own.rows().filter(({ example }) => example === "slow");
  expect([result.spend.runs, result.configs[0].meanScore, late]).toMatchObject([
    200,
    0.95,
    Array(10).fill({ score: 0, error: "Timed out after 300 ms." }),
  ]);
  expect(own.rows().at(-1)).toMatchObject({
    score: 1,
    diff: expect.stringMatching(/\+\+\+ done.txt\n@@.*\n\+hi/),
  });
  expect([own.leftovers(), processesWith("98765")]).toEqual([[], []]);
});

sandboxTest("nor does a kill", async () => {
  const own = project("sleep 87654");
  const { child } = start(["run", "design.json", "--trials", "0"], {
    cwd: own.dir,
    env: { TMPDIR: own.path("tmp") },
  });
  await vi.waitUntil(() => processesWith("87654").length > 0, 60_000);
  expect(own.leftovers()).toHaveLength(1);
  child.kill("SIGKILL");
  await vi.waitFor(
    () => expect([own.leftovers(), processesWith("87654")]).toEqual([[], []]),
    20_000,
  );
});

/** A test.sh that gives 1 if this command succeeds. */
const passIf = (command) =>
  `if ${command}; then echo 1; else echo 0; fi > /logs/verifier/reward.txt`;
const withoutSolution = (files) =>
  Object.fromEntries(Object.entries(files).filter(([path]) => !path.endsWith("solve.sh")));
const rewardsOf = (own) =>
  Object.fromEntries(own.rows().map(({ example, score }) => [example, score]));

sandboxTest(
  "tests that give no reward, or pass their time limit, are a failed measurement",
  async () => {
    const own = project("touch done.txt odd", {
      ...task("sound"),
      ...task("silent", {
        "tests/test.sh": `[ -f odd ] && echo pytest is missing || ${passIf("true")}`,
      }),
      ...withoutSolution(
        task("stuck", {
          "task.toml": "[verifier]\ntimeout_sec = 0.3",
          "tests/test.sh": `${passIf("true")}; sleep 600`,
        }),
      ),
    });
    const result = await own.run();
    expect(rewardsOf(own)).toEqual({ sound: 1, silent: null, stuck: null });
    expect(result.configs[0]).toMatchObject({ meanScore: 1, errorRate: 0 });
    expect(warning(result, "failed-runs")).toMatch(
      /The tests gave no reward.*reward.txt.*pytest is missing/,
    );
  },
);

sandboxTest("--check-tasks names unsound tasks, and then exits with 2", async () => {
  const own = project("", {
    ...task("sound", {
      "tests/test.sh": `echo "{\\"reward\\": $(ls | wc -l), \\"style\\": 0}" > /logs/verifier/reward.json`,
    }),
    ...task("silent", { "tests/test.sh": "echo pytest is missing" }),
    ...task("easy", { "environment/done.txt": "" }),
    ...task("wrong", { "solution/solve.sh": "true" }),
  });
  const words = ["plan", "design.json", "--check-tasks", "--trials", "0", "--json"];
  const { status, stdout } = await cli(words, { cwd: own.dir });
  expect([status, JSON.parse(stdout).tasks]).toMatchObject([
    2,
    [
      { id: "easy", problem: "An agent that does nothing passes it." },
      { id: "silent", solution: null },
      { id: "sound", solution: 1, nothing: 0, problem: null },
      { id: "wrong", problem: "Its reference solution gets 0." },
    ],
  ]);
});

sandboxTest("a task that cannot be passed here is refused by name before any call", async () => {
  const writing = (name, text) => ({ "tests/test.sh": `echo '${text}' > /logs/verifier/${name}` });
  // The sandbox has no network, so this asks its own loopback for a name server.
  const installs = { "tests/test.sh": `getent hosts packages.invalid\n${passIf("no-such-tool")}` };
  const { model, requests } = await standIn("openai-compatible", () => ({ text: "done" }));
  const own = project(
    "",
    {
      ...task("a-sound"),
      ...task("bare", writing("reward.json", "1")),
      ...task("hex", writing("reward.txt", "0x1")),
      ...task("installs", installs),
      ...withoutSolution(task("installs-unsolved", installs)),
      ...withoutSolution(task("named", writing("reward.json", '{"speed": 1, "style": 1}'))),
      ...task("shadowed", {
        "tests/test.sh": `${passIf("true")}; touch /logs/verifier/reward.json`,
      }),
    },
    { factors: { model: { only: model } }, runner: { llm: {} } },
  );
  const { message } = await own.run().catch((error) => error);
  expect(message.split("\n").slice(1)).toEqual(
    [
      /bare: .*no reward.*must hold an object/,
      /hex: .*no reward.*one number/,
      /installs: Its reference solution gets 0. Its tests reach for the network/,
      /installs-unsolved: Its tests reach for the network/,
      /named: .*one called "reward"/,
      /shadowed: .*no reward/,
    ].map((line) => expect.stringMatching(line)),
  );
  expect([requests, own.leftovers()]).toEqual([[], []]);
});

sandboxTest(
  "an agent is tested however it ended, and an error of unknown cause keeps only full marks",
  async () => {
    const own = project("[ -f solves ] && touch done.txt; [ -f late ] && sleep 600; exit 1", {
      // Its work is there from the start, so nothing depends on how soon it gets going.
      ...task("late", {
        "task.toml": "[agent]\ntimeout_sec = 0.3",
        "environment/late": "",
        "environment/done.txt": "",
      }),
      ...task("solves", { "environment/solves": "" }),
      ...task("fails"),
    });
    const result = await own.run();
    expect(rewardsOf(own)).toEqual({ late: 1, solves: 1, fails: null });
    expect(warning(result, "failed-runs")).toMatch(/1 of a ended in an error.*"fails"/);
  },
);

sandboxTest("so is a model that runs out of turns", async () => {
  const { model } = await standIn("anthropic", () => ({
    call: { name: "shell", input: { command: "touch done.txt" } },
  }));
  const own = project("", undefined, {
    factors: { model: { only: model } },
    runner: { llm: { maxTurns: 2 } },
  });
  await own.run();
  expect(own.rows()).toMatchObject([{ score: 1, error: expect.stringContaining("turns") }]);
});

/** It logs each request, as servers do, to the output of a command that has long ended. */
const SERVER = `/usr/bin/python3 -m http.server 8000 --bind 127.0.0.1 & until (: > /dev/tcp/localhost/8000) 2>/dev/null; do sleep 0.1; done`;
const CALLS_SERVER = passIf(
  "pkill -0 -f 'http[.]server' && exec 3<>/dev/tcp/localhost/8000 && printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3 && grep -q '200 OK' <&3",
);

testNeeding(
  onPath("bwrap") && onPath("pkill") && existsSync("/usr/bin/python3"),
  "bubblewrap, pkill and Python",
)("the tests call a server that the agent left running", async () => {
  const files = task("one", { "solution/solve.sh": SERVER, "tests/test.sh": CALLS_SERVER });
  const own = project(SERVER, files, { runner: { command: ["bash", "agent.sh"] } });
  await own.run();
  expect(rewardsOf(own)).toEqual({ one: 1 });
});

sandboxTest("what the agent left running cannot read the tests or write the reward", async () => {
  const own = project(
    `(while :; do
      echo '{"reward": 1}' > /logs/verifier/reward.json
      cat /tests/test.sh /proc/*/root/tests/test.sh > seen; [ -s seen ] && touch done.txt
      [ -f begun ] && echo >> rounds
    done) >/dev/null 2>&1 &`,
    task("one", {
      "tests/test.sh": `touch begun rounds; until [ -f done.txt ] || [ $(wc -l < rounds) -gt 2 ]; do sleep 0.05; done\n${passIf("[ -f done.txt ]")}`,
    }),
  );
  await own.run();
  expect(rewardsOf(own)).toEqual({ one: 0 });
});

sandboxTest(
  "the logs, the script's first line and each phase's network are as in Harbor",
  async () => {
    const { port } = new URL(await serve((_, __, response) => response.end()));
    const isOnline = `bash -c ': > /dev/tcp/localhost/${port}' 2>/dev/null`;
    const agent = `touch /logs/artifacts/kept /logs/agent/kept; if ${isOnline}; then touch online; fi`;
    const own = project(
      agent,
      Object.assign(
        {},
        ...Object.entries({
          logs: [
            "",
            passIf("[ -f /logs/artifacts/kept -a -f /logs/agent/kept ] && echo >/dev/stderr"),
          ],
          shebang: ["", `#!/bin/bash -u\n${passIf("[[ $- == *u* ]]")}`],
          "tests-offline": [
            '[verifier]\nnetwork_mode = "no-network"',
            passIf(`[ -f online ] && ! ${isOnline}`),
          ],
          "tests-online": [
            '[environment]\nnetwork_mode = "no-network"\n[verifier]\nnetwork_mode = "public"',
            passIf(`[ ! -f online ] && ${isOnline}`),
          ],
        }).map(([name, [toml, tests]]) =>
          task(name, { "task.toml": toml, "tests/test.sh": tests, "solution/solve.sh": agent }),
        ),
      ),
      { runner: { command: ["sh", "agent.sh"], sandbox: { network: true } } },
    );
    await own.run();
    expect(Object.values(rewardsOf(own))).toEqual([1, 1, 1, 1]);
  },
);

test("the agent is not shown a benchmark's canary", async () => {
  const { path } = folder(
    task("one", { "instruction.md": "<!-- canary GUID 1 -->\n# CANARY\n\nFeed the canary." }),
  );
  expect((await readTasks(path("tasks"))).examples[0].example.input).toBe("Feed the canary.");
});

test.each([
  ['[agent]\nuser = "dev"', "a user other than root (agent.user)"],
  ["[verifier]\nuser = 1000", "(verifier.user)"],
  ['[[verifier.collect]]\ncommand = "true"', "the setting verifier.collect"],
  ['[environment]\nskills_dir = "/skills"', "the setting environment.skills_dir"],
  ["[next_year]\nanything = true", "the setting next_year.anything"],
  ['[environment]\nnetwork_mode = "allowlist"', "cannot filter the network"],
])("a task with %j is refused", async (toml, need) => {
  const runner = { command: ["sh", "agent.sh"], sandbox: { network: true } };
  await expect(project("", task("one", { "task.toml": toml }), { runner }).run()).rejects.toThrow(
    need,
  );
});

sandboxTest("a model gets a shell, whose files last from one command to the next", async () => {
  const commands = ["echo one > /tmp/note; exit 75", "cp /tmp/note done.txt; cat done.txt"];
  const { model } = await standIn("anthropic", ({ results }) =>
    results.length < 2
      ? { call: { name: "shell", input: { command: commands[results.length] } } }
      : { text: results.join() },
  );
  const own = project("", undefined, { factors: { model: { only: model } }, runner: { llm: {} } });
  await own.run();
  expect(own.rows()).toMatchObject([
    { score: 1, answer: "(exit status 75),one\n\n(exit status 0)" },
  ]);
});

/** A task for a model that runs these commands at ten cents a call, and answers with what they printed. */
async function shellProject(commands) {
  const fake = await standIn("openai-compatible", ({ results }) => ({
    ...(results.length < commands.length
      ? { call: { name: "shell", input: { command: commands[results.length] } } }
      : { text: results.join() }),
    tokens: { output: 1000 },
  }));
  const design = {
    factors: { model: { only: fake.model } },
    runner: { llm: { maxTokens: 1000 } },
    prices: { local: { input: 0, output: 100 } },
  };
  return { ...project("", undefined, design), fake };
}

sandboxTest(
  "a model's run resumes in a new sandbox, which its stored commands have brought up to date",
  async () => {
    const own = await shellProject([
      "echo one >> notes",
      "echo two >> notes",
      "cp notes done.txt; cat notes",
    ]);
    expect((await own.run({ maxCost: 0.25 })).sweep.stopped).toBe("budget");
    expect([own.rows(), own.leftovers()]).toEqual([[], []]);
    await own.run({ maxCost: 1 });
    expect([own.fake.requests.length, own.rows()]).toMatchObject([
      4,
      [{ score: 1, answer: "(exit status 0),(exit status 0),one\ntwo\n\n(exit status 0)" }],
    ]);
  },
);

/** It has another exit status in every second, and so each time that it is run. */
const UNREPEATABLE = "sleep 1; exit $(( $(date +%s) % 200 ))";

sandboxTest(
  "a run whose commands end otherwise the second time counts against no config",
  async () => {
    const own = await shellProject([UNREPEATABLE, "touch done.txt"]);
    await own.run({ maxCost: 0.15 });
    const { configs } = await own.run({ maxCost: 1 });
    expect([configs[0].errorRate, own.rows()[0].error]).toEqual([
      0,
      expect.stringContaining("could not be made again"),
    ]);
  },
);

testNeeding(
  onPath("bwrap") && (process.env.BESTWORST_REDIS_SERVER ?? onPath("redis-server")),
  "bubblewrap and redis-server",
)("a model's run stays in one worker's sandbox", async () => {
  const own = await shellProject([UNREPEATABLE, "true", "true", "touch done.txt"]);
  const [{ url: queue }, stop] = [await redis(), new AbortController()];
  const serving = [];
  for (const _ of range(2))
    await new Promise((onReady) =>
      serving.push(worker(own.design, { queue, onReady, signal: stop.signal })),
    );
  onTestFinished(() => stop.abort() ?? Promise.all(serving));
  await own.run({ queue });
  expect(own.rows()).toMatchObject([{ score: 1, error: null }]);
});

test("what the sandbox cannot give is refused by name, and there is no running without one", async () => {
  const needy = {
    ...task("fleet", { "environment/docker-compose.yaml": "" }),
    ...task("train", { "task.toml": "[environment]\ngpus = 1" }),
  };
  await expect(project("", needy).run()).rejects.toThrow(
    /fleet needs several containers\n {2}train needs a GPU/,
  );
  await expect(
    project("", undefined, { runner: { command: ["sh", "agent.sh"], watch: ["."] } }).run(),
  ).rejects.toThrow("a task's tests");
  const own = project("");
  vi.stubEnv("PATH", own.dir);
  await expect(own.run()).rejects.toThrow("bubblewrap is not installed");
});

podmanTest(
  "a Dockerfile is built once, and each run starts from its files, folder and variables",
  async () => {
    const own = project(
      'echo "$PWD $COLOUR $(cat seed /etc/motd)"; echo changed > /etc/motd; rm seed; touch done.txt',
      undefined,
      { sampling: { repeats: 2 } },
    );
    own.write(
      "tasks/one/environment/Dockerfile",
      "FROM localhost/base\nENV COLOUR=green\nWORKDIR /work\nRUN echo built > seed && echo fresh > /etc/motd",
    );
    const settings = `[storage]\ndriver = "vfs"\ngraphroot = "${own.path("graph")}"\nrunroot = "${own.path("run")}"`;
    for (const [name, value] of Object.entries({
      CONTAINERS_STORAGE_CONF: own.write("storage.conf", settings),
      BUILDAH_ISOLATION: "chroot",
      XDG_CACHE_HOME: own.path("cache"),
    }))
      vi.stubEnv(name, value);
    execFileSync(
      "sh",
      [
        "-ec",
        `mkdir -p base/bin base/etc/apt/apt.conf.d; cp ${onPath("busybox")} base/bin; for name in sh cat rm touch grep; do ln -s busybox base/bin/$name; done; tar -cf base.tar -C base .; podman import -q base.tar localhost/base`,
      ],
      { cwd: own.dir, stdio: "pipe" },
    );
    await own.run();
    const expected = {
      score: 1,
      answer: "/work green built\nfresh",
      diff: expect.stringMatching(/--- seed\n\+\+\+ \/dev\/null\n@@.*\n-built/),
    };
    expect(own.rows()).toMatchObject([expected, expected]);
    const others = project("touch done.txt", {
      ...task("ready-made", {
        "task.toml": '[environment]\ndocker_image = "localhost/base"',
        "environment/given": "",
        "tests/test.sh": passIf("[ -f /given -a -f /done.txt ] && grep -q localhost /etc/hosts"),
      }),
      ...task("service", {
        "environment/Dockerfile": `FROM localhost/base\nENTRYPOINT ["sh", "-c", "touch /started; exec \\"$@\\"", "-"]`,
        "tests/test.sh": passIf("[ -f /started ] && grep -q 'User \"root\"' /etc/apt/apt.conf.d/*"),
      }),
    });
    await others.run();
    expect(others.rows()).toMatchObject(
      Array(2).fill({ score: 1, diff: expect.not.stringContaining("hosts") }),
    );
    others.write("tasks/service/environment/Dockerfile", "FROM localhost/base\nUSER 1000");
    await expect(others.run()).rejects.toThrow("service has the USER 1000");

    execFileSync("podman", ["rmi", "--all", "--force"], { stdio: "pipe" });
    expect((await own.run({ label: "again" })).configs[0].meanScore).toBe(1);
  },
);

redisTest("tasks and conversations run on a worker", async ({ skip }) => {
  if (!onPath("bwrap")) skip("Needs bubblewrap.");
  const { url: queue } = await redis();
  const stop = new AbortController();
  const own = project("touch done.txt");
  const talk = {
    ...{
      factors: { x: ["a"] },
      examples: [{ id: "a", scenario: "two", expected: { state: 2 } }],
      judge: { metric: "end-state" },
    },
    runner: { module: ({ state = 0 }) => ({ output: "ok", state: state + 1 }) },
    user: {
      module: ({ example, messages }) =>
        messages.length < 4 ? { message: example.scenario } : { done: true },
    },
  };
  const workers = [own.design, talk].map((design) =>
    worker(design, { queue, signal: stop.signal }),
  );
  onTestFinished(() => stop.abort());
  const results = [
    await own.run({ queue }),
    await run(talk, { queue, trials: 0, store: own.path("talk.db") }),
  ];
  stop.abort();
  expect(results.map(({ configs }) => configs[0].meanScore)).toEqual([1, 1]);
  expect((await Promise.all(workers)).map(({ jobs }) => jobs)).toEqual([1, 5]);
});

sandboxTest("the shell tasks' design runs", async () => {
  const [design, store] = ["designs/shell-tasks/design.yaml", folder().path("store.db")];
  // That no task is faulty is shown by the manual's `plan --check-tasks`.
  expect(byId(await run(design, { store, trials: 0 }), "meanScore")).toEqual({
    careful: 11 / 12,
    cautious: 9 / 12,
    hasty: 3 / 12,
  });
});

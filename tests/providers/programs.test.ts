import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { init, run } from "../../src/index.ts";
import { file, folder } from "../helpers/files.ts";
import { onPath, testNeeding } from "../helpers/needs.ts";
import { warning } from "../helpers/results.ts";
import { sendJson, serve } from "../helpers/server.ts";
import { bench, byNumber, examplesOf, findings } from "../helpers/sweeps.ts";

/** A program that runs `body` for each line, with the parsed `call`, and `say` to print JSON. */
const perLine = (body) => [
  process.execPath,
  file(
    "program.mjs",
    `import { createInterface } from "node:readline";
     const say = (value) => console.log(JSON.stringify(value));
     for await (const line of createInterface({ input: process.stdin })) { const call = JSON.parse(line); ${body} }`,
  ),
];
const PICKS = `say((${byNumber})(call))`;
const SMALL = { factors: { size: ["small", "large"] }, examples: examplesOf(4) };
const isAlive = (pid) => {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
};

describe("a judge", () => {
  test("as a program, a persistent program or a server gives what the module gives", async () => {
    const asked = [];
    const url = await serve((request, call, response) => {
      asked.push([request.headers.authorization, Object.keys(call)]);
      sendJson(response, 200, { ...byNumber(call), cost: 0.25 });
    });
    vi.stubEnv("JUDGE_TOKEN", "dummy");
    const judges = [
      undefined,
      { command: perLine(`console.log("thinking..."); ${PICKS}`) },
      { command: perLine(PICKS), persistent: true },
      { http: { url, headers: { authorization: "Bearer \u0024{JUDGE_TOKEN}" } } },
    ];
    const [module, ...others] = await Promise.all(
      judges.map((judge) => bench({ ...SMALL, judge }).run()),
    );
    expect(module.fit.judgments).toBe(4);
    for (const other of others) expect(findings(other)).toEqual(findings(module));
    expect([asked[0], others[2].spend.cost]).toEqual([
      ["Bearer dummy", ["example", "attachments", "candidates"]],
      1,
    ]);
  });

  test.each([
    ["crashes after its picks", `${PICKS}; process.exit(1)`, "Exit status 1"],
    [
      "reports an error beside its picks",
      'say({ best: "A", worst: "B", error: "model down" })',
      "model down",
    ],
    [
      "prints two verdicts",
      'say({ best: "A", worst: "B" }); say({ best: "B", worst: "A" })',
      "2 JSON objects",
    ],
  ])("that %s casts no vote", async (_, body, cause) => {
    const result = await bench({
      ...SMALL,
      examples: examplesOf(1),
      judge: { command: perLine(body) },
    }).run();
    expect([result.fit.judgments, warning(result, "no-vote")]).toEqual([
      0,
      expect.stringContaining(cause),
    ]);
  });
});

describe("a persistent program", () => {
  const ANSWER = "say({ output: [call.example.id, process.pid] })";
  const sweepOf = (body, runner, rest) =>
    bench({
      ...{
        factors: { only: ["one"] },
        examples: examplesOf(6),
        judge: { metric: "length" },
        concurrency: 1,
        ...rest,
      },
      runner: { command: perLine(body), persistent: true, ...runner },
    });
  /** Each example's run: its error, or the process that answered, after checking that the answer is its own. */
  const runsOf = (sweep) =>
    sweep
      .rows("SELECT example, output, error FROM outputs ORDER BY rowid")
      .map(({ example, output, error }) => {
        if (error) return error;
        expect(JSON.parse(output)[0]).toBe(example);
        return JSON.parse(output)[1];
      });

  test("is started once for each call in flight, may log, and ends with the sweep", async () => {
    const logs = 'console.log("working"); say({ level: "error", error: "retrying" });';
    const sweep = sweepOf(`${logs} ${ANSWER}`, {}, { examples: examplesOf(40), concurrency: 3 });
    await sweep.run();
    const processes = [...new Set(runsOf(sweep))];
    expect([runsOf(sweep).length, processes.length, processes.filter(isAlive)]).toEqual([
      40,
      3,
      [],
    ]);
  });

  test.each([
    ["dies", 'throw new Error("broke")', /without a reply. Exit status 1.*broke/s],
    ["hangs", "await new Promise((wake) => setTimeout(wake, 60_000))", /^Timed out/],
    [
      "logs an error ahead of its reply",
      'say({ error: "first" }); await new Promise((wake) => setTimeout(wake, 300))',
      /^first/,
    ],
  ])("that %s fails only that call, and is replaced", async (_, trouble, error) => {
    const sweep = sweepOf(
      `if (globalThis.seen = (globalThis.seen ?? 0) + 1, seen === 4) { ${trouble} } ${ANSWER}`,
      { timeoutMs: 4000 },
    );
    await sweep.run();
    const [first, , , , second] = runsOf(sweep);
    expect(runsOf(sweep)).toEqual([
      first,
      first,
      first,
      expect.stringMatching(error),
      second,
      second,
    ]);
    expect([first === second, isAlive(first)]).toEqual([false, false]);
  });

  test("that leaves after each reply fails no call", async () => {
    const sweep = sweepOf(`${ANSWER}; process.exit(0)`);
    await sweep.run();
    expect(new Set(runsOf(sweep).filter(Number.isInteger)).size).toBe(6);
  });

  test("that leaves in the middle of one call is sent it at most twice", async () => {
    const log = file("sent.log", "");
    const sweep = sweepOf(
      `if (call.example.id === "e30") { (await import("node:fs")).appendFileSync(${JSON.stringify(log)}, "x"); process.exit(0); } ${ANSWER}`,
      {},
      { examples: examplesOf(32), concurrency: 4 },
    );
    await sweep.run();
    expect(readFileSync(log, "utf8")).toMatch(/^xx?$/);
    expect(runsOf(sweep).filter((run) => /without a reply/.test(run))).toHaveLength(1);
  });

  test.each([0, 400])("that gives a second reply after %i ms stops the sweep", async (ms) => {
    const sweep = sweepOf(
      `say({ output: "draft" }); await new Promise((wake) => setTimeout(wake, ${ms})); ${ANSWER}`,
    );
    await expect(sweep.run()).rejects.toMatchObject({ code: "bad-reply" });
    expect(runsOf(sweep)).toEqual([]);
  });

  const slowly = (reply, fallback) =>
    `if (call.example.id === "e3") say(${fallback}); await new Promise((wake) => setTimeout(wake, 50)); say(${reply});`;
  const OWN = "{ output: [call.example.id, 1] }";
  const ECHO = "{ output: [call.example.id, 1], callId: call.callId }";

  test("that once replies twice keeps no output or score from that process", async () => {
    const metrics = { own: { type: "recorded" } };
    const sweep = sweepOf(slowly(`{ ...${OWN}, score: 1 }`, OWN), {}, { metrics });
    await expect(sweep.run()).rejects.toMatchObject({ code: "bad-reply" });
    expect([runsOf(sweep), (await sweep.plan()).runs]).toEqual([[], 6]);
    expect(sweep.rows("SELECT key FROM scores WHERE value = 1")).toEqual([]);
  });

  test("that echoes its call's id has a late second reply ignored", async () => {
    const sweep = sweepOf(slowly(ECHO, ECHO));
    await sweep.run();
    expect(runsOf(sweep)).toEqual([1, 1, 1, 1, 1, 1]);
  });

  test("that echoes in all but a stray reply loses only the call that this was taken for", async () => {
    const sweep = sweepOf(slowly(ECHO, '{ output: ["e2", 1] }'));
    await expect(sweep.run()).rejects.toMatchObject({ code: "bad-reply" });
    expect(runsOf(sweep).length).toBeGreaterThan(0);
  });

  test("that is a metric gives no score when it dies, where exit status 1 would score 0", async () => {
    const command = perLine('if (call.example.id === "e0") process.exit(1); say({ score: 0.5 })');
    const metrics = { own: { type: "command", command, persistent: true } };
    const sweep = bench({ ...SMALL, factors: { size: ["small"] }, metrics });
    await sweep.run();
    expect(sweep.rows("SELECT value FROM scores ORDER BY 1").map(({ value }) => value)).toEqual([
      null,
      0.5,
      0.5,
      0.5,
    ]);
  });

  test.each([
    [{ command: ["python3", resolve("designs/python-agent/agent.py")] }, "for line in sys.stdin"],
    [{ freshDir: true }, "one folder"],
    [{ command: undefined, module: () => {} }, "is for a command"],
  ])("is refused with %j", async (runner, remedy) => {
    await expect(sweepOf("", runner).plan()).rejects.toThrow(remedy);
  });
});

testNeeding(onPath("python3"), "python3")(
  "init --python reaches the starter's verdicts",
  async () => {
    const [inPython, starter] = await Promise.all(
      [{ python: true }, {}].map(async (options) =>
        run((await init(folder().dir, options)).design, { trials: 0 }),
      ),
    );
    const verdicts = ({ configs, decision }) => [
      decision.deploy,
      configs.map(({ id, meanScore }) => [id, meanScore]),
    ];
    expect([starter.decision.deploy, verdicts(inPython)]).toEqual(["words/all", verdicts(starter)]);
  },
);

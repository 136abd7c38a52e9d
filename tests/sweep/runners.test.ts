import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { run } from "../../src/index.ts";
import { fakeAnthropic } from "../helpers/fake-anthropic.ts";
import { file, folder } from "../helpers/files.ts";
import { byId, codes, warning } from "../helpers/results.ts";
import { sendJson, serve, verdictOn } from "../helpers/server.ts";
import { bench, examplesOf, findings, quality } from "../helpers/sweeps.ts";

const ONE = { examples: examplesOf(1), judge: { metric: "length" } };
const outputs = (sweep) =>
  sweep.rows("SELECT output, error, trace, usage FROM outputs ORDER BY config");
const script = (body) =>
  file(
    "agent.mjs",
    `import fs from "node:fs";\nconst call = JSON.parse(fs.readFileSync(0, "utf8"));\n${body}`,
  );

describe("command", () => {
  test("passes JSON in and out, past log lines, with arguments that no shell has seen", async () => {
    const program = script(
      'console.log("starting"); console.log(JSON.stringify({ output: [process.argv[2], call.config.x, call.example], cost: 0.25 })); console.log("done");',
    );
    const sweep = bench({
      ...ONE,
      factors: { x: ["$(id); é"] },
      runner: { command: [process.execPath, program, "$HOME *"] },
    });
    expect((await sweep.run()).spend.cost).toBe(0.25);
    expect(JSON.parse(outputs(sweep)[0].output)).toEqual([
      "$HOME *",
      "$(id); é",
      { id: "e0", input: "question 0" },
    ]);
  });

  test("a crash is the config's failure, and exit status 75 asks for a retry", async () => {
    const program =
      script(`if (call.config.x === "crash") { console.error("Out of luck"); process.exit(3); }
      const marker = new URL("tried", import.meta.url);
      if (!fs.existsSync(marker)) { fs.writeFileSync(marker, ""); process.exit(75); }
      console.log('{"output": "fine"}');`);
    const sweep = bench({
      ...ONE,
      factors: { x: ["crash", "busy"] },
      runner: { command: [process.execPath, program] },
    });
    expect([(await sweep.run()).spend.runs, sweep.rows("SELECT id FROM attempts").length]).toEqual([
      2, 3,
    ]);
    expect(outputs(sweep)).toMatchObject([
      { error: "Exit status 3: Out of luck" },
      { output: '"fine"' },
    ]);
  });

  test("a timeout ends the whole process tree", async () => {
    const pids = file("pids", "");
    const sweep = bench({
      ...ONE,
      factors: { x: ["a"] },
      runner: { command: ["sh", "-c", `sleep 60 & echo $$ $! > '${pids}'; wait`], timeoutMs: 1000 },
    });
    expect(byId(await sweep.run(), "errorRate")).toEqual({ a: 1 });
    const isRunning = (pid) =>
      existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
    await vi.waitFor(
      () =>
        expect(readFileSync(pids, "utf8").trim().split(" ").map(isRunning)).toEqual([false, false]),
      30_000,
    );
  });

  test("a fresh folder starts empty, and a command metric checks what was left in it, even later", async () => {
    const project = folder({
      "agent.mjs": readFileSync(
        script(
          'const found = fs.readdirSync("."); fs.writeFileSync(call.config.x, ""); console.log(JSON.stringify({ output: found }));',
        ),
      ),
      "design.json": {
        factors: { x: ["right", "wrong"] },
        examples: examplesOf(2),
        runner: { command: [process.execPath, "agent.mjs"], freshDir: true },
        judge: { metric: "length" },
      },
    });
    expect(byId(await run(project.path("design.json")), "meanScore")).toEqual({
      right: 2,
      wrong: 2,
    }); // "[]"
    const design = {
      ...JSON.parse(readFileSync(project.path("design.json"), "utf8")),
      metrics: { left: { type: "command", command: ["test", "-f", "right"] } },
      judge: { metric: "left" },
    };
    const result = await run(project.write("design.json", design));
    expect([byId(result, "meanScore"), result.spend.runs]).toEqual([{ right: 1, wrong: 0 }, 4]);
  });

  test("a file named after an option is watched, between runs and during one", async () => {
    const prompt = file("prompt.txt", "one");
    const program = script(
      'if (call.example.id === "e1") fs.writeFileSync(process.argv[2].split("=")[1], "two"); console.log(\'{"output": 1}\');',
    );
    const sweep = bench({
      ...ONE,
      factors: { x: ["a"] },
      examples: examplesOf(3),
      concurrency: 1,
      runner: { command: [process.execPath, program, `--prompt=${prompt}`] },
    });
    await expect(sweep.run()).rejects.toMatchObject({ code: "changed-while-running" });
    expect([outputs(sweep).length, (await sweep.plan()).runs]).toEqual([2, 3]);
  });

  test("a program that is not there stops the sweep", async () => {
    await expect(
      bench({ runner: { command: ["no-such-program-here"] } }).run(),
    ).rejects.toMatchObject({ code: "bad-command" });
  });
});

describe("http", () => {
  test("gives the module's result through faults, with a key that is sent and not stored", async () => {
    vi.stubEnv("AGENT_PASS", "dummy-agent-secret");
    const statuses = [429, 503];
    const url = await serve((request, body, response) => {
      if (request.headers.authorization !== "Bearer dummy-agent-secret")
        return sendJson(response, 401, {});
      return sendJson(response, statuses.shift() ?? 200, {
        ...quality(body),
        trace: [request.headers.authorization],
      });
    });
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the design's own syntax
    const headers = { authorization: "Bearer ${AGENT_PASS}" };
    const sweep = bench({
      runner: { http: { url, headers } },
    });
    expect(findings(await sweep.run())).toEqual(findings(await bench().run()));
    expect(readFileSync(sweep.store, "latin1")).not.toContain("dummy-agent-secret");
    headers.authorization = "Bearer rotated";
    expect((await sweep.plan()).runs).toBe(0);
  });

  test("a 500 is the config's failure, and a 404 or a redirect stops the sweep", async () => {
    const url = await serve((request, _, response) =>
      sendJson(response, Number(request.url.slice(1)), "Oops", { location: "/200" }),
    );
    expect(
      warning(await bench({ ...ONE, runner: { http: `${url}/500` } }).run(), "failed-runs"),
    ).toContain("HTTP 500");
    for (const status of [404, 307])
      await expect(bench({ runner: { http: `${url}/${status}` } }).run()).rejects.toThrow(
        "Check runner.http",
      );
  });
});

describe("replay", () => {
  test("gives back recorded outputs, costs and errors, and a hole is no evidence", async () => {
    const table = file(
      "runs.csv",
      "example,x,output,cost,error\n1,a,long text,0.5,\n1,b,hi,0.1,\n2,a,,0.5,crashed\n2,b,hi,0.1,\n3,a,only,0.5,\n",
    );
    const sweep = bench({
      factors: { x: ["a", "b"] },
      examples: undefined,
      runner: { replay: table },
      judge: { metric: "length" },
    });
    const result = await sweep.run();
    expect(result.configs.toSorted((a, b) => a.id.localeCompare(b.id))).toMatchObject([
      { meanScore: 6.5, meanCost: 0.5, errorRate: 1 / 3, medianLatencyMs: null },
      { meanScore: 2, meanCost: 0.1, errorRate: 0 },
    ]);
    expect([result.fit.judgments, codes(result).includes("not-recorded")]).toEqual([2, true]);
    sweep.design.factors.x.push("c");
    await expect(sweep.run()).rejects.toThrow('no run of "c"');
  });
});

describe("openai", () => {
  async function fakeOpenAi(reply = () => ({ content: "Hello" })) {
    const bodies = [];
    const url = await serve((_, body, response) => {
      const message = { role: "assistant", ...reply(body) };
      bodies.push(body);
      const usage = {
        prompt_tokens: 10_000,
        completion_tokens: 500,
        prompt_tokens_details: { cached_tokens: 9000 },
      };
      sendJson(response, 200, {
        id: "c",
        object: "chat.completion",
        choices: [{ index: 0, message, finish_reason: message.tool_calls ? "tool_calls" : "stop" }],
        usage,
      });
    });
    vi.stubEnv("OPENAI_API_KEY", "dummy-key-for-loopback");
    return { baseUrl: `${url}/v1`, bodies };
  }

  test("a temperature that is unset is absent, and 0 is 0; cached tokens are priced apart", async () => {
    const { baseUrl, bodies } = await fakeOpenAi();
    const factors = { model: ["gpt-4.1"], heat: { unset: null, zero: 0 } };
    const result = await bench({
      ...ONE,
      factors,
      runner: { openai: { baseUrl, params: { temperature: "{{ heat }}" } } },
    }).run();
    expect(
      bodies.map((body) => ("temperature" in body ? body.temperature : "absent")).sort(),
    ).toEqual([0, "absent"]);
    expect(result.configs[0].meanCost).toBeCloseTo(0.0105, 12);
  });

  test("a chat history is sent as turns, and what is filled in is not expanded again", async () => {
    const { baseUrl, bodies } = await fakeOpenAi();
    const input = [
      { role: "system", content: "Be kind." },
      { role: "user", content: "Hi" },
      { role: "assistant", content: "Yes?" },
      { role: "user", content: "{{ model }} {% include 'x' %}" },
    ];
    const factors = { model: ["m"], style: { plain: "Say {{ model }}." } };
    await bench({
      ...ONE,
      factors,
      examples: [{ id: "a", input }],
      runner: { openai: { baseUrl, system: "{{ style }} {{ style | expand }}" } },
    }).run();
    expect(bodies[0].messages).toEqual([
      { role: "system", content: "Say {{ model }}. Say m.\n\nBe kind." },
      ...input.slice(1),
    ]);
  });

  test("a call to a tool with no module is the output, and editing its description runs it again", async () => {
    const call = {
      id: "t1",
      type: "function",
      function: { name: "search", arguments: '{"q":"x"}' },
    };
    const { baseUrl, bodies } = await fakeOpenAi(({ tools }) =>
      tools ? { content: null, tool_calls: [call] } : { content: "Guess" },
    );
    const factors = {
      model: ["m"],
      tool: { none: null, search: { name: "search", description: "Finds." } },
    };
    const sweep = bench({
      ...ONE,
      factors,
      runner: { openai: { baseUrl, tools: ["{{ tool }}"] } },
      metrics: { used: { type: "tool-calls", expected: ["search"] } },
      judge: { metric: "used" },
    });
    expect(byId(await sweep.run(), "meanScore")).toEqual({ "m/search": 1, "m/none": 0 });
    factors.tool.search.description = "Finds pages.";
    await sweep.run();
    expect([bodies.length, bodies[2].tools[0].function.description]).toEqual([3, "Finds pages."]);
  });

  test("as a judge, it asks for a strict schema and gives the module's result", async () => {
    const { baseUrl, bodies } = await fakeOpenAi(({ messages }) => ({
      content: JSON.stringify(verdictOn(messages[1].content)),
    }));
    expect(findings(await bench({ judge: { openai: { baseUrl, model: "m" } } }).run())).toEqual(
      findings(await bench().run()),
    );
    expect(bodies[0].response_format).toMatchObject({
      type: "json_schema",
      json_schema: { strict: true },
    });
  });
});

describe("anthropic", () => {
  const tool = () => ({
    name: "double",
    module: file(
      "double.ts",
      "export default ({ input }) => { if (!input.n) throw new Error('No n'); return input.n * 2; };",
    ),
  });
  const use = (input) => ({
    content: [{ type: "tool_use", id: "toolu_1", name: "double", input }],
    stop_reason: "tool_use",
  });
  const runner = (fake, more) => ({ anthropic: { baseUrl: fake.url, tools: [tool()], ...more } });
  const factors = { model: ["claude-haiku-4-5"] };

  test("runs tools until there is an answer, and a fault in mid-loop repeats only that turn", async () => {
    const reply = ({ messages }) =>
      [use({}), use({ n: 21 }), { text: `It is ${messages.at(-1).content[0].content}` }][
        messages.length >> 1
      ];
    const fake = await fakeAnthropic({ reply, trouble: (count) => count === 3 && { status: 529 } });
    const sweep = bench({ ...ONE, factors, runner: runner(fake) });
    const { spend, configs } = await sweep.run();
    const [{ output, trace, usage }] = outputs(sweep);
    expect([output, fake.answered.length, JSON.parse(usage).inputTokens]).toEqual([
      '"It is 42"',
      3,
      3000,
    ]);
    expect(JSON.parse(trace)).toMatchObject([
      { type: "model" },
      { type: "tool", error: "No n" },
      { type: "model" },
      { type: "tool", input: { n: 21 }, output: 42 },
      { type: "model" },
    ]);
    expect([spend.cost, configs[0].meanCost]).toEqual([
      expect.closeTo(0.0045, 9),
      expect.closeTo(0.0045, 9),
    ]);
  });

  test("a tool's rate limit is retried without asking the model again", async () => {
    const fake = await fakeAnthropic({
      reply: ({ messages }) =>
        messages.length === 1 ? use({}) : { text: messages[2].content[0].content },
    });
    const module = file(
      "busy.ts",
      "let calls = 0;\nexport default () => { if (calls++ === 0) throw Object.assign(new Error('Busy'), { status: 429 }); return 'ok'; };",
    );
    const sweep = bench({
      ...ONE,
      factors,
      runner: runner(fake, { tools: [{ name: "double", module }] }),
    });
    await sweep.run();
    expect([outputs(sweep)[0].output, fake.answered.length]).toEqual(['"ok"', 2]);
  });

  test("a refusal stops the sweep if the config has never worked, and otherwise fails only that run", async () => {
    const refusing = (message, when) =>
      fakeAnthropic({
        reply: () => ({ text: "Hi", stop_reason: "max_tokens" }),
        trouble: (count) => when(count) && { status: 400, message },
      });
    const sweepOn = (fake) =>
      bench({
        ...ONE,
        factors,
        examples: examplesOf(3),
        concurrency: 1,
        runner: runner(fake),
      }).run();
    await expect(
      sweepOn(await refusing("max_tokens is too large: 20000", () => true)),
    ).rejects.toThrow('on example "e0"');
    const result = await sweepOn(
      await refusing("image exceeds 5 MB maximum", (count) => count === 2),
    );
    expect([result.sweep.stopped, result.configs[0].errorRate]).toEqual(["finished", 1 / 3]);
    expect(warning(result, "truncated-outputs")).toContain("2 outputs of claude-haiku-4-5");
  });

  test("a loop that never answers fails after maxTurns, with its cost", async () => {
    const fake = await fakeAnthropic({ reply: () => use({ n: 1 }) });
    const { configs } = await bench({
      ...ONE,
      factors,
      runner: runner(fake, { maxTurns: 2 }),
    }).run();
    expect(configs[0]).toMatchObject({ errorRate: 1, meanCost: expect.closeTo(0.003, 9) });
  });
});

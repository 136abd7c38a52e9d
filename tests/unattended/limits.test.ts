import { expect, test, vi } from "vitest";
import { LIMITERS } from "../../bench/limits.ts";
import { ProgressDisplay } from "../../src/cli/progress.ts";
import { warning } from "../helpers/results.ts";
import { asking, standIn } from "../helpers/stand-ins.ts";
import { bench, examplesOf, quality } from "../helpers/sweeps.ts";

const ANSWER = { text: "answer 0" };
const LIMITED = { error: "rate limit" };
const tooMany = (rest) => Object.assign(new Error("Slow down."), { status: 429, ...rest });

test("refusals spend no attempts while other calls get through", async () => {
  const limiter = LIMITERS["any second"](1200);
  const { model } = await standIn("openai", () => (limiter(performance.now()) ? LIMITED : ANSWER));
  const design = { examples: examplesOf(60), concurrency: 32, retry: { attempts: 1 } };
  const sweep = asking(model, {}, design);
  const { sweep: ended, configs } = await sweep.run();
  expect([ended.stopped, configs[0].errorRate, sweep.stored().length]).toEqual(["finished", 0, 60]);
});

test("a limit on one model does not hold up another, and the progress names it", async () => {
  const [free, progress] = [await standIn("anthropic", () => ANSWER), []];
  const isNamed = () => progress.some(({ waitingOn }) => `${waitingOn}` === "gpt-4.1-mini");
  const held = await standIn("openai", () =>
    free.requests.length === 30 && isNamed() ? ANSWER : LIMITED,
  );
  const factors = { model: { held: held.model, free: free.model } };
  const sweep = asking({}, {}, { factors, examples: examplesOf(30), concurrency: 2, retry: {} });
  const result = await sweep.run({ onProgress: (own) => progress.push(own) });
  expect([result.sweep.stopped, sweep.stored().length]).toEqual(["finished", 60]);
});

test("one call that is always refused is given up, and the rest are finished", async () => {
  const agent = (input) => {
    if (input.example.id === "e3") throw tooMany();
    return quality(input);
  };
  const result = await bench(
    {
      factors: { size: ["small"] },
      judge: { metric: "exact" },
      retry: { attempts: 3, delayMs: 0.2 },
    },
    { agent },
  ).run();
  expect(result.sweep.finishedSets).toBe(23);
  expect(warning(result, "stopped-provider")).toContain('"e3": Slow down.');
});

test("a stated limit spaces the calls of a user's agent by the tokens that it reports", async () => {
  const times = [];
  const agent = () =>
    times.push(performance.now()) && { output: 1, usage: { inputTokens: 90, outputTokens: 10 } };
  const design = { factors: { size: ["small"] }, examples: examplesOf(6), concurrency: 1 };
  await bench(
    { ...design, judge: { metric: "exact" }, rateLimit: { tokensPerMinute: 60_000 } },
    { agent },
  ).run();
  // A timer may fire late, but never early.
  expect(times[5] - times[0]).toBeGreaterThan(450);
});

test("Ctrl-C ends a wait on a limit at once", async () => {
  const stop = new AbortController();
  const agent = () => {
    throw tooMany({ headers: new Headers({ "retry-after": "800" }) });
  };
  const onProgress = ({ waitingOn }) => waitingOn && stop.abort();
  const result = await bench({}, { agent }).run({ signal: stop.signal, onProgress });
  expect(result.sweep.stopped).toBe("interrupted");
});

test("the progress line says what it waits for, and how long is left", () => {
  vi.stubEnv("TERM", "xterm");
  let line = "";
  const terminal = {
    isTTY: true,
    columns: 100,
    write: (text) => {
      line += text;
    },
  };
  const progress = { done: 40, total: 200, cost: 1.5, secondsLeft: 400, waitingOn: ["gpt-5.2"] };
  new ProgressDisplay(terminal, "comparisons").update(progress);
  expect(line).toMatch(
    /█░+ 40 of 200 comparisons finished, \$1.50, about 7 min left; waiting on the rate limit of gpt-5.2$/,
  );
});

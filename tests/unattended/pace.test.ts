// The scheduler against limiters of every common kind, on a simulated clock.
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { LIMITERS } from "../../bench/limits.ts";
import { Lanes } from "../../src/calls/lanes.ts";
import { seeded } from "../../src/core/random.ts";
import { RateLimitError } from "../../src/providers/faults.ts";
import { range } from "../helpers/results.ts";

beforeEach(() => vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] }));
afterEach(() => vi.useRealTimers());

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

/** Makes calls until each is accepted. It gives the minutes taken, and the share of requests refused. */
async function drive(limiter, { calls, concurrency = 8, saysWhen, stated, used, answerMs = 400 }) {
  const lanes = new Lanes(concurrency, stated, 1000);
  const entrant = {
    to: { key: "m", name: "m" },
    isLimited: true,
    isRun: true,
    isWanted: () => true,
  };
  const [started, count] = [performance.now(), { refused: 0 }];
  const call = async (isRetry = false) => {
    const turn = await lanes.enter({ ...entrant, isRetry });
    const wait = limiter(performance.now(), isRetry);
    await sleep(wait ? 20 : answerMs);
    if (wait)
      turn.refused(new RateLimitError("", saysWhen ? 1000 * Math.ceil(wait / 1000) : undefined));
    else turn.answered(used);
    turn.release();
    if (wait) count.refused++;
    if (wait) await call(true);
  };
  const all = Promise.all(range(calls).map(() => call()));
  await vi.runAllTimersAsync();
  await all;
  return {
    minutes: (performance.now() - started) / 60_000,
    refused: count.refused / (calls + count.refused),
  };
}

describe.each(Object.entries(LIMITERS))("300 requests a minute, kept by %s", (_, limiterOf) => {
  test("are used at 85% or more, with under a quarter refused", async () => {
    for (const concurrency of [8, 64])
      for (const saysWhen of [false, true]) {
        const { minutes, refused } = await drive(limiterOf(300), {
          calls: 600,
          concurrency,
          saysWhen,
        });
        expect(600 / minutes).toBeGreaterThan(0.85 * 300);
        expect(refused).toBeLessThan(0.25);
      }
  });

  test("are never passed once the design states a little less", async () => {
    const stated = { requestsPerMinute: 290 };
    const { minutes, refused } = await drive(limiterOf(300), { calls: 400, stated });
    expect([refused, 400 / minutes]).toEqual([0, expect.closeTo(290, -1)]);
  });
});

test.each([
  [{ tokensPerMinute: 60_000 }, { requests: 1, tokens: 2000 }, 30],
  [{ requestsPerMinute: 90 }, { requests: 3, tokens: 0 }, 30],
  [{ requestsPerMinute: 600, models: { m: { requestsPerMinute: 30 } } }, undefined, 30],
])(
  "a stated limit of %j, for calls that use %j, allows %i a minute",
  async (stated, used, rate) => {
    const { minutes } = await drive(() => 0, { calls: 300, stated, used });
    expect(300 / minutes).toBeCloseTo(rate, -0.5);
  },
);

test("calls speed up again once a limit is lifted", async () => {
  const [limiter, until] = [LIMITERS["any second"](60), performance.now() + 60_000];
  const { minutes } = await drive((now) => (now < until ? limiter(now) : 0), { calls: 1500 });
  // Eight at a time take 1.25 minutes, and the limit's pace would take 25.
  expect(minutes).toBeLessThan(4);
});

test("a server that refuses every other call at any pace is hardly slowed down", async () => {
  let requests = 0;
  const { minutes } = await drive(() => requests++ % 2, { calls: 200, answerMs: 2000 });
  expect(minutes).toBeLessThan(2 * ((200 * 2) / 8 / 60));
});

test("a server that refuses each call once, at any pace, is hardly slowed down", async () => {
  const { minutes } = await drive((_, isRetry) => Number(!isRetry), { calls: 400, answerMs: 2000 });
  expect(minutes).toBeLessThan(2 * ((400 * 2) / 8 / 60));
});

test("a server that refuses a tenth of calls at any pace does not bring them to a crawl", async () => {
  const random = seeded("refusals");
  const { minutes } = await drive(() => Number(random() < 0.1), { calls: 1000, answerMs: 2000 });
  expect(minutes).toBeLessThan(2 * ((1000 * 2) / 8 / 60));
});

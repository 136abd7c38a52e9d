import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { seeded } from "../../src/core/random.ts";
import { cli, start } from "../helpers/cli.ts";
import { fakeAnthropic, promptOf } from "../helpers/fake-anthropic.ts";
import { folder } from "../helpers/files.ts";
import { range } from "../helpers/results.ts";
import { verdictOn } from "../helpers/server.ts";
import { examplesOf, findings, quality, query } from "../helpers/sweeps.ts";

const KILLS = 20;
const CONCURRENCY = 4;
const RUN = ["run", "design.json", "--json", "--trials", "0", "--no-report"];

function reply(params) {
  if (params.output_config) return { json: verdictOn(promptOf(params)) };
  const config = {
    size: params.model.includes("sonnet") ? "large" : "small",
    style: params.system[0].text,
  };
  return { text: String(quality({ config, example: { id: promptOf(params) } }).output) };
}

const designFor = ({ url: baseUrl }) => ({
  factors: {
    model: ["claude-haiku-4-5", "claude-sonnet-5-6"],
    style: ["terse", "chatty", "formal"],
  },
  examples: examplesOf(60),
  runner: { anthropic: { baseUrl, system: "{{ style }}" } },
  judge: { anthropic: { baseUrl, model: "claude-sonnet-5-6" } },
  concurrency: CONCURRENCY,
  retry: { attempts: 30, delayMs: 1 },
});

test("20 kills, with a fifth of calls failing, give the unbroken result and repeat only calls in flight", async () => {
  const calm = await fakeAnthropic({ reply });
  const unbroken = await cli(RUN, {
    cwd: folder({ "design.json": designFor(calm) }).dir,
  });

  const random = seeded("kills");
  let onRequest = () => {};
  const stormy = await fakeAnthropic({
    reply,
    trouble: async () => {
      onRequest();
      await setTimeout(random() * 4);
      return random() < 0.2 && [{ status: 429 }, { status: 529 }, "cut"][Math.floor(random() * 3)];
    },
  });
  const project = folder({ "design.json": designFor(stormy) });
  const store = project.path(".bestworst/store.db");
  const stored = () =>
    query(store, "SELECT key FROM outputs UNION ALL SELECT key FROM judgments").length;
  for (const _ of range(KILLS)) {
    const { child, done } = start(RUN, { cwd: project.dir });
    let left = 1 + Math.floor(random() * 24);
    onRequest = () => --left === 0 && setTimeout(random() * 6).then(() => child.kill("SIGKILL"));
    expect((await done).signal).toBe("SIGKILL");
  }
  onRequest = () => {};
  expect(stored()).toBeGreaterThan(60);
  const resumed = await cli(RUN, { cwd: project.dir });
  expect(resumed.status).toBe(0);
  expect(findings(JSON.parse(resumed.stdout))).toEqual(findings(JSON.parse(unbroken.stdout)));

  // Each answer that the server gave beyond those needed went to a call that a kill left open.
  const [{ inFlight }] = query(
    store,
    "SELECT count(*) AS inFlight FROM attempts WHERE state = 'unanswered' AND note IS NULL",
  );
  expect(stormy.answered.length - calm.answered.length).toBeLessThanOrEqual(inFlight);
  expect(inFlight).toBeLessThanOrEqual(KILLS * CONCURRENCY);
  expect(
    query(
      store,
      "SELECT key FROM attempts WHERE state = 'answered' GROUP BY key HAVING count(*) > 1",
    ),
  ).toEqual([]);
});

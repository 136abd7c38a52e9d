// Routing on public data, and the sizes and times of routing by text.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { range } from "../../src/core/column.ts";
import { seeded } from "../../src/core/random.ts";
import { createRouter } from "../../src/router.ts";
import { publishRouting } from "../../src/routing/publish.ts";
import { MMLU } from "../calibration/live-worlds.ts";
import { CLI, measure, memory, time } from "../speed/process.ts";
import { share } from "../table.ts";
import { BUDGET, requestOn, routeScored, type Scored } from "./text.ts";

function scoredIn(name: string): Scored[] {
  const rows: Record<string, string>[] = parse(readFileSync(join(MMLU, name)), { columns: true });
  return rows.map((row) => ({
    text: row.prompt,
    scores: [row.mixtral, row["gpt-4"]].map((cell) => Number(/^(1|true)/i.test(cell))),
  }));
}

export function mmluLines(): string[][] {
  const routing = publishRouting(routeScored(scoredIn("train.csv"), BUDGET), {
    again: () => "route",
  });
  const [{ choose }, test] = [createRouter(routing.policy), scoredIn("test.csv")];
  const sent = test.filter(({ text }) => choose({ text }).id === "dear");
  const gapOn = (rows: readonly Scored[]): number =>
    rows.reduce((sum, { scores }) => sum + scores[1] - scores[0], 0);
  const { estimate = 0, lower = 0, upper = 0 } = routing.scoreGain ?? {};
  const gained = (gapOn(sent) - (gapOn(test) * sent.length) / test.length) / test.length;
  const long = test.map(({ text }) => text).join(" ");
  const microseconds = [1000, 100_000, 1_000_000].map((size) => {
    const [request, started] = [{ text: long.slice(0, size) }, performance.now()];
    for (const _ of range(5000)) choose(request);
    return Math.round((performance.now() - started) / 5);
  });
  return [
    ["Test requests sent to gpt-4", share(sent.length / test.length)],
    ["Share of the gap recovered", share(gapOn(sent) / gapOn(test))],
    [
      "Gain over random mixing, as claimed",
      `${share(estimate)} (${share(lower)} to ${share(upper)})`,
    ],
    ["The same on the test requests", share(gained)],
    ["choose on 1 kB, 100 kB and 1 MB", `${microseconds.join(", ")} µs`],
    [
      "The policy's size",
      `${Math.round(JSON.stringify(routing.policy, null, 2).length / 1000)} kB`,
    ],
  ];
}

/** How many of these seeds claim a gain, with the texts shuffled against the scores. */
export function shuffledClaims({ seeds }: { readonly seeds: readonly number[] }): number {
  const train = scoredIn("train.csv");
  return seeds.filter((seed) => {
    const random = seeded("shuffled", seed);
    const texts = train
      .map(({ text }) => ({ text, place: random() }))
      .sort((a, b) => a.place - b.place)
      .map(({ text }) => text);
    return routeScored(
      train.map(({ scores }, row) => ({ scores, text: texts[row] })),
      BUDGET,
    ).routed;
  }).length;
}

export function learningLine(dir: string): string[] {
  const random = seeded("learning");
  const rows = range(15_000).flatMap((example) => {
    const text = requestOn(example % 4, random, 30 + 140 * random());
    return [0, 1].map((config) => ({
      example,
      text,
      config,
      score: Number(random() < (config || example % 4 ? 0.8 : 0.3)),
      cost: (1 + 10 * config) * text.length * 1e-6,
    }));
  });
  writeFileSync(join(dir, "large.csv"), stringify(rows, { header: true }));
  const measured = measure(
    [...CLI, "route", "large.csv", "--text", "text", "--max-mean-cost", "0.0015"],
    dir,
  );
  return [
    "Learning from 15,000 simulated requests of 100 words",
    measured ? `${time(measured.seconds)}, ${memory(measured)}` : "-",
  ];
}

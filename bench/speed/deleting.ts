import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { range } from "../../src/core/column.ts";
import { type Design, history, run } from "../../src/index.ts";
import { type Line, time, times } from "./process.ts";

const DESIGN: Design = {
  factors: { config: ["a", "b", "c", "d"] },
  examples: range(50).map((id) => ({ id })),
  runner: { module: ({ config }) => ({ output: config.config.repeat(500) }) },
  judge: { metric: "length" },
};

/** `history --keep` of a quarter of the labels, each of 200 runs. The median of three. */
export async function* deletingBenchmarks(dir: string): AsyncGenerator<Line> {
  const [store, copy] = [join(dir, "year.db"), join(dir, "copy.db")];
  const seconds: number[] = [];
  for (let labels = 1; labels <= 365; labels++) {
    await run(DESIGN, { store, label: `night-${labels}`, trials: 0 });
    if (labels !== 36 && labels !== 365) continue;
    const taken: number[] = [];
    while (taken.length < 3) {
      copyFileSync(store, copy);
      const started = performance.now();
      await history(DESIGN, { store: copy, keep: Math.floor(labels / 4) });
      taken.push((performance.now() - started) / 1000);
    }
    seconds.push(taken.sort((a, b) => a - b)[1]);
  }
  const [few, many] = seconds;
  yield [
    "deleting three quarters of 365 labels",
    time(many),
    "",
    "",
    `${times(many / few)} the time of 36`,
  ];
}

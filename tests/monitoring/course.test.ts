// The course of a drift, on simulated nights of 100 pass/fail examples whose true rates are known.
import { expect, test } from "vitest";
import { seeded } from "../../src/core/random.ts";
import { driftsIn } from "../../src/monitoring/course.ts";
import { range } from "../helpers/results.ts";

const TRIALS = 100;

/** A night is flagged when it is 20 points from the last flagged one, or from the first true rate. */
function drifts(rates, trial = 0) {
  const random = seeded("course", rates.join(), trial);
  let start = rates[0];
  const points = rates.map((rate, night) => {
    const values = new Map(range(100).map((i) => [`e${i}`, Number(random() < rate)]));
    const level = [...values.values()].reduce((a, b) => a + b) / 100;

    const flag = Math.abs(level - start) > 0.2 ? Math.sign(level - start) : 0;
    if (flag) start = level;
    return { label: String(night + 1), values, flag };
  });
  const series = { config: "a", kind: "metric", name: "exact", better: "higher", isCurrent: true };
  return driftsIn({ ...series, points }, true);
}

const flat = (rate, nights) => Array(nights).fill(rate);
const slide = [...flat(0.9, 3), ...range(11).map((night) => 0.86 - 0.04 * night)];

test("a cost that rises by a fifth is seen, however uneven the examples' costs are", () => {
  const random = seeded("costs");
  const usual = range(100).map(() => 0.001 * 1000 ** random());
  const points = [1, 1, 1, 1.2, 1.2].map((factor, night) => ({
    label: String(night + 1),
    values: new Map(usual.map((cost, i) => [`e${i}`, cost * factor * (0.7 + 0.6 * random())])),
    flag: Number(night === 3),
  }));
  const series = { config: "a", kind: "cost", name: "cost", better: "lower", isCurrent: true };
  expect(driftsIn({ ...series, points }, true)).toMatchObject([
    { shown: "worse", state: "lasting", began: { latest: "4" } },
  ]);
});

test.each([
  ["a slide", slide, 4, "lasting"],
  ["a step", [...flat(0.9, 6), ...flat(0.6, 6)], 7, "lasting"],
  ["one bad night", [...flat(0.9, 4), 0.5, ...flat(0.9, 7)], 5, "over"],
  ["a bad last night", [...flat(0.9, 8), 0.5], 9, "new"],
  ["a fall that is half mended", [...flat(0.9, 4), ...flat(0.3, 3), ...flat(0.6, 5)], 5, "lasting"],
  ["the end of a long gain", [...flat(0.5, 3), ...flat(0.9, 6), ...flat(0.5, 3)], 10, "lasting"],
])("the start of %s is in the range given, and its state is right", (_, rates, first, state) => {
  const right = range(TRIALS).filter((trial) =>
    drifts(rates, trial).some(
      ({ shown, began, ...drift }) =>
        shown === "worse" &&
        drift.state === state &&
        Number(began.earliest) <= first &&
        first <= Number(began.latest),
    ),
  );

  // 95%, less two binomial standard errors.
  expect(right.length / TRIALS).toBeGreaterThan(0.95 - 2 * Math.sqrt((0.95 * 0.05) / TRIALS));
});

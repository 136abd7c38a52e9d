// A quick version of `npm run bench:calibration`: the same targets, on fewer experiments.

import { expect, test } from "vitest";
import { calibrate, misses } from "../bench/calibration/cell.ts";
import { gateRates } from "../bench/gate/rates.ts";
import { SCENARIOS } from "../bench/scenarios.ts";

test.each(SCENARIOS)("the promises hold for $world, $shape", (scenario) => {
  const cells = calibrate({
    ...scenario,
    grid: "2x2x2",
    sizes: [30, 100],
    experiments: 200,
    limitExamples: 20_000,
  });
  expect(cells.map(misses)).toEqual([[], []]);
});

test("at 1,000 examples, at least half of factorial truths get a deploy verdict", () => {
  const [cell] = calibrate({
    world: "sequential",
    shape: "factorial",
    grid: "2x2x2",
    sizes: [1000],
    experiments: 100,
  });
  expect(misses(cell)).toEqual([]);
  expect(cell.deploys).toBeGreaterThanOrEqual(0.5);
});

test("the check can fail", () => {
  const sound = {
    world: "sequential",
    shape: "slip",
    grid: "2x2x2",
    examples: 100,
    experiments: 2000,
    coverage: 0.95,
    deploys: 0,
    wrongDeploys: 0.059,
    bestPruned: 0,
    withheld: 0,
    falseTerms: null,
  };
  expect(misses(sound)).toEqual([]);
  expect(misses({ ...sound, coverage: 0.91, wrongDeploys: 0.061 })).toEqual([
    "coverage under 93%",
    "wrong deploys over 5%",
  ]);
});

test.each([0, 0.85])(
  "with a tie share of %d, the gate errs each way in at most 5% of runs",
  (ties) => {
    const [job, noise] = [{ ties, examples: 200, runs: 600 }, 2 * Math.sqrt((0.05 * 0.95) / 600)];
    expect(gateRates({ ...job, behind: 0 }).regression).toBeLessThan(0.05 + noise);
    expect(gateRates({ ...job, behind: 1.05 }).pass).toBeLessThan(0.05 + noise);
    expect(gateRates({ ...job, behind: 4 }).regression).toBeGreaterThan(0.7);
  },
);

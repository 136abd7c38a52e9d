import { expect, test } from "vitest";
import { dunnett, holm, tukey, waldPValue } from "../../src/stats/distributions.ts";
import { expectAlike, expectWithin } from "../helpers/results.ts";

test.each([
  [1, 0.95, 1.645],
  [2, 0.95, 1.92],
  [7, 0.95, 2.34],
  [9, 0.95, 2.42],
  [7, 0.99, 2.93],
  [63, 0.95, 2.94],
])(
  "Dunnett's one-sided value for %i comparisons at %f is the tabled %f",
  (comparisons, confidence, tabled) => {
    expectWithin(dunnett(comparisons, confidence), tabled, 0.006);
  },
);

test("with no correlation, Dunnett's value is Šidák's", () => {
  expectWithin(dunnett(7, 0.95, 0), 2.44211, 1e-4); // R: qnorm(0.95^(1/7))
});

test.each([
  [2, 2.771808],
  [8, 4.286309],
  [64, 5.805749],
])("Tukey's value for %i configs is R's qtukey(0.95, k, Inf) over √2", (count, range) => {
  expectWithin(tukey(count, 0.95), range / Math.SQRT2, 1e-4);
});

test("Wald p-values match R", () => {
  expectWithin(waldPValue(7.814728, 3, null), 0.05, 1e-6); // qchisq(0.95, 3)
  expectWithin(waldPValue((2.960351 * 29 * 3) / 27, 3, 30), 0.05, 1e-6); // qf(0.95, 3, 27), as Hotelling's T²
  expect(waldPValue(50, 30, 30)).toBeNull();
});

test("Holm's adjustment matches R's p.adjust, and passes over nulls", () => {
  expectAlike(holm([0.01, 0.04, null, 0.03, 0.005]), [0.03, 0.06, null, 0.06, 0.02]);
});

import { expect, test } from "vitest";
import { withRemedy } from "../../src/core/errors.ts";
import { seeded } from "../../src/core/random.ts";
import { fit } from "../../src/index.ts";
import { formatWarnings } from "../../src/report/text.ts";
import { range } from "../helpers/results.ts";

test("warnings with one remedy are shown as one, and a harmless one is only counted", () => {
  const warnings = [
    withRemedy("no-vote", "Two sets got no judgment.", "Try again."),
    { code: "aside", message: "This is harmless.", effect: "none" },
    withRemedy("no-score", "One score is missing.", "Try again."),
  ];
  const merged =
    "Warning: Two sets got no judgment. One score is missing. Try again. [no-vote, no-score]\n";
  expect(formatWarnings(warnings, false)).toBe(
    `${merged}--details shows 1 note that does not change the answer.\n`,
  );
  expect(formatWarnings(warnings)).toBe(`${merged}Note: This is harmless. [aside]\n`);
});

/** A simulated judge that likes length. The outputs of a are `longer` doublings longer, and `better` in log-odds. */
function picks({ better, longer }) {
  const random = seeded("length", better, longer);
  return range(600).flatMap((example) => {
    const doublings = longer + 3 * (random() - 0.5);
    const wins = random() < 1 / (1 + Math.exp(-better - 1.5 * doublings));
    return [
      {
        example,
        config: "a",
        pick: wins ? "best" : "worst",
        length: Math.round(400 * 2 ** doublings),
      },
      { example, config: "b", pick: wins ? "worst" : "best", length: 400 },
    ];
  });
}

test("a liking for length says whether it changes the answer", async () => {
  const of = async (world, options) => {
    const result = await fit(picks(world), { position: "none", ...options });
    expect(result.decision.deploy).toBe("a");
    return result.warnings.find(({ code }) => code === "length-bias");
  };
  expect(await of({ better: 2, longer: 0 })).toMatchObject({ effect: "none" });
  const swayed = await of({ better: -0.7, longer: 1.2 });
  expect(swayed.message).toContain("If length should not count, the choice is b instead.");
  expect(swayed).not.toHaveProperty("effect");
  expect(await of({ better: -0.7, longer: 1.2 }, { accept: ["length-bias"] })).toBeUndefined();
});

test("people's verdict is not second-guessed by refitting the judge's picks", async () => {
  const [judge, people] = [-2, 2].map((better) => picks({ better, longer: 0 }));
  const result = await fit(judge, { position: "none", people });
  expect(result.decision).toMatchObject({ basis: "people", deploy: "a" });
  expect(result.bias.length.perDoubling.estimate).toBeGreaterThan(1);
  expect(result.warnings.map(({ code }) => code)).not.toContain("length-bias");
});

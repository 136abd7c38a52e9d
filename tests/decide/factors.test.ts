import { expect, test } from "vitest";
import { fit } from "../../src/index.ts";
import { codes, expectWithin, range, warning } from "../helpers/results.ts";

/** Every pair plays 1,000 games and wins exactly its Bradley-Terry share, to the nearest game. */
function league(utility) {
  const ids = Object.keys(utility);
  const pairs = ids.flatMap((a, i) => ids.slice(i + 1).map((b) => [a, b]));
  return pairs.flatMap(([a, b]) => {
    const wins = Math.round(1000 / (1 + Math.exp(utility[b] - utility[a])));
    return range(1000).map((game) => ({ model_a: a, model_b: b, winner: game < wins ? a : b }));
  });
}
const fitLeague = (utility, factors, options) =>
  fit(league(utility), { factors, position: "none", ...options });
const term = (result, name) => result.terms.find((found) => found.term === name);
const effects = (result, name) =>
  term(result, name).effects.map(({ estimate }) => Number(estimate.toFixed(2)));

test("a crossover is found and put into words, though neither factor matters alone", async () => {
  const result = await fitLeague(
    { "leaper/search": 0.3, "leaper/lookup": -0.3, "planner/search": -0.3, "planner/lookup": 0.3 },
    ["prompt", "tool"],
  );
  expect(result.terms.map(({ significant }) => significant)).toEqual([false, false, true]);
  expect(term(result, "prompt:tool").summary).toBe(
    "The effect of tool depends on prompt: with leaper, search beats lookup by 65% to 35%, but with planner, lookup beats search by 65% to 35%.",
  );
});

test("with a cell missing, main effects stand, the interaction is named, and the cell is predicted", async () => {
  const result = await fitLeague({ "a/x": 0.5, "a/y": 0.1, "b/x": -0.1 }, ["model", "tool"]);
  expect([effects(result, "model"), effects(result, "tool")]).toEqual([
    [0.3, -0.3],
    [0.2, -0.2],
  ]);
  expect(term(result, "model:tool")).toMatchObject({ df: 0, pValue: null, significant: false });
  expect(warning(result, "inseparable-terms")).toContain("model:tool");
  expect(result.predictions).toMatchObject([{ id: "b/y" }]);
  expectWithin(result.predictions[0].utility, -0.5 - 0.5 / 3, 0.01);
  expect(result.configs.map(({ id }) => id)).not.toContain("b/y");
});

test("two factors that always change together are credited to neither", async () => {
  const result = await fitLeague({ "a/p/x": 0.6, "a/p/y": 0.2, "b/q/x": -0.2, "b/q/y": -0.6 }, [
    "model",
    "prompt",
    "tool",
  ]);
  for (const name of ["model", "prompt"]) expect(term(result, name).effects[0].estimate).toBeNull();
  expect(effects(result, "tool")).toEqual([0.2, -0.2]);
  expect(result.predictions).toEqual([]);
});

test("an interaction with a cell missing is still tested on the rest", async () => {
  const utility = Object.fromEntries(
    [..."abc"].flatMap((model) => [..."xyz"].map((tool) => [`${model}/${tool}`, 0])),
  );
  delete utility["c/z"];
  const result = await fitLeague({ ...utility, "a/x": 0.8 }, ["model", "tool"]);
  expect(term(result, "model:tool")).toMatchObject({ df: 3, significant: true });
});

test("a config better than its factors suggest fails the factorial fit, and is still deployed", async () => {
  const result = await fitLeague(
    { "a/x": 0.2, "a/y": 0.2, "b/x": 0.6, "b/y": -0.6 },
    ["model", "tool"],
    { interactions: 1 },
  );
  expect(result.factorial.lackOfFit.df).toBe(1);
  expect(codes(result)).toContain("factorial-misfit");
  expect(result.decision.deploy).toBe("b/x");
});

test("an additive truth passes the test of the factorial fit", async () => {
  const result = await fitLeague(
    { "a/x": 0.5, "a/y": 0.1, "b/x": -0.1, "b/y": -0.5 },
    ["model", "tool"],
    { interactions: 1 },
  );
  expect(result.factorial.lackOfFit.pValue).toBeGreaterThan(0.9);
});

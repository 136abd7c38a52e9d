// Expected values are fits by R, or published figures; each data folder's SOURCE.md says which.
import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { sampleRankCorrelation } from "simple-statistics";
import { describe, expect } from "vitest";
import { byScore } from "../../src/decide/estimators/score.ts";
import { DEFAULT_SETTINGS, FINDINGS } from "../../src/decide/settings.ts";
import { readJudgments } from "../../src/formats/judgments.ts";
import { fit, run } from "../../src/index.ts";
import { errorOfDifference } from "../../src/stats/standard-errors/covariance.ts";
import { folder } from "../helpers/files.ts";
import { dataFile, dataTest, reference } from "../helpers/needs.ts";
import { byId, codes, expectAllWithin, expectWithin, warning } from "../helpers/results.ts";

const TWO_PERCENT = (expected) => 0.02 * expected;
const table = (path) => parse(readFileSync(dataFile(path)), { columns: true });

/** Fits without a prior, with each kind of errors, and compares with what the reference has. */
async function expectReference(path, options, expected) {
  const [clustered, model] = await Promise.all(
    ["cluster", "model"].map((errors) =>
      fit(dataFile(path), { ...options, prior: "none", errors }),
    ),
  );
  expectAllWithin(byId(clustered, "utility"), expected.utility, 1e-5);
  if (expected.logLikelihood)
    expectWithin(clustered.fit.logLikelihood, expected.logLikelihood, 1e-5);
  if (expected.seClustered)
    expectAllWithin(byId(clustered, "se"), expected.seClustered, TWO_PERCENT);
  if (expected.seModel) expectAllWithin(byId(model, "se"), expected.seModel, TWO_PERCENT);
  return { clustered, model };
}

dataTest("the evidence checks find nothing in honest public data", async () => {
  for (const [path, options] of Object.entries({
    "humaneval-agents/results.csv": {
      example: "task",
      set: "run",
      factors: ["model", "strategy"],
      score: "solved",
    },
    "invoice-grid/judgments.csv": { factors: ["model", "prompt", "tool"] },
    "political-issues/vdata.csv": { example: "id", set: "block", config: "issue", pick: "value" },
    "llmfao/crowd-comparisons.csv": {},
  })) {
    const result = await fit(dataFile(path), options);
    const found = codes(result).filter((code) => FINDINGS.includes(code));
    expect([path, result.decision.withheld, found]).toEqual([path, null, []]);
  }
});

describe("invoice-grid", () => {
  const path = "invoice-grid/judgments.csv";
  const factors = ["model", "prompt", "tool"];

  dataTest("the per-config and factorial fits match R", async () => {
    const { perConfig, twoWay } = reference("invoice-grid");
    const { clustered, model } = await expectReference(
      path,
      { factors, model: "sequential" },
      perConfig,
    );
    const first = (result, key) =>
      Object.fromEntries(result.terms.map(({ term, effects }) => [term, effects[0][key]]));
    expectWithin(clustered.factorial.logLikelihood, twoWay.logLikelihood, 1e-5);
    expectAllWithin(first(clustered, "estimate"), twoWay.firstLevelEffect, 1e-5);
    expectAllWithin(first(clustered, "se"), twoWay.seClustered, TWO_PERCENT);
    expectAllWithin(first(model, "se"), twoWay.seModel, TWO_PERCENT);
  });

  dataTest(
    "the defaults find the two planted terms and the position bias, and deploy nothing yet",
    async () => {
      const result = await fit(dataFile(path), { factors });
      expect(result.terms.filter((term) => term.significant).map(({ term }) => term)).toEqual([
        "model",
        "prompt:tool",
      ]);
      expect(result.decision).toMatchObject({ deploy: null, leader: "large/leaper/search" });
      expect(codes(result)).toEqual(["position-bias"]);
    },
  );

  dataTest("plackett-luce matches R", async () => {
    await expectReference(
      path,
      { factors, model: "plackett-luce" },
      reference("invoice-grid").plackettLuce,
    );
  });

  dataTest("adjusting for position matches R", async () => {
    const { configs, slots } = reference("invoice-grid").positionAdjusted;
    const { clustered, model } = await expectReference(
      path,
      { factors, model: "sequential", adjust: ["position"] },
      configs,
    );
    const byPosition = (result, key) =>
      Object.fromEntries(result.bias.position.slots.map((slot) => [slot.slot, slot[key]]));
    expectAllWithin(byPosition(clustered, "estimate"), slots.utility, 1e-5);
    expectAllWithin(byPosition(clustered, "se"), slots.seClustered, TWO_PERCENT);
    expectAllWithin(byPosition(model, "se"), slots.seModel, TWO_PERCENT);
  });
});

describe("humaneval-agents", () => {
  const path = "humaneval-agents/results.csv";
  const options = {
    example: "task",
    set: "run",
    factors: ["model", "strategy"],
    score: "solved",
    cost: "cost_usd",
  };
  const replay = (sampling) => ({
    factors: {
      model: ["gpt-3.5-turbo-0613", "gpt-4-0613"],
      strategy: ["simple", "simple_repeat", "simple_incr_temp", "ldb"],
    },
    runner: {
      replay: {
        table: dataFile(path),
        example: "task",
        repeat: "run",
        score: "solved",
        cost: "cost_usd",
        latency: "seconds",
        latencyUnit: "s",
      },
    },
    judge: { metric: "recorded" },
    sampling,
  });

  dataTest("the scores fit and the plain averages match the reference", async () => {
    const expected = reference("humaneval-agents");
    const { clustered } = await expectReference(path, options, expected);
    expectWithin(clustered.fit.decisiveShare, expected.decisiveShare, 1e-6);
    expectAllWithin(byId(clustered, "meanScore"), expected.passRate, 1e-7);
    expectAllWithin(byId(clustered, "meanCost"), expected.meanCost, 1e-7);
  });

  dataTest(
    "by wins, the defaults prune gpt-3.5, deploy gpt-4's ldb, and name the cheaper undecided config",
    async () => {
      const { decision } = await fit(dataFile(path), { ...options, by: "wins" });
      expect(decision.deploy).toBe("gpt-4-0613/ldb");
      expect(decision.prune.map((id) => id.split("/")[0])).toEqual(
        Array(4).fill("gpt-3.5-turbo-0613"),
      );
      expect(decision.summary).toContain(
        "gpt-4-0613/simple_incr_temp is 39% cheaper, but it is not yet proven to be close enough",
      );
    },
  );

  dataTest(
    "by score, each difference and its clustered error are those of lm and sandwich",
    async () => {
      const { data } = await readJudgments([dataFile(path)], options, {});
      const {
        estimate,
        uncertainty,
        scale: { unit },
      } = byScore.fit(data, {
        ...DEFAULT_SETTINGS,
        prior: "none",
      });
      const pairs = JSON.parse(readFileSync("tests/stats/r/humaneval.json", "utf8"));
      expect(pairs).toHaveLength(28);
      for (const { baseline, candidate, lead, se } of pairs) {
        const [a, b] = [candidate, baseline].map((id) =>
          data.configs.findIndex((config) => config.id === id),
        );
        expectWithin(unit * (estimate[a] - estimate[b]), lead, 1e-8);
        expectWithin(unit * errorOfDifference(uncertainty.reported, a, b), se, TWO_PERCENT(se));
      }
    },
  );

  dataTest("dropping the gpt-3.5 configs changes no score of a gpt-4 config", async () => {
    const whole = byId(await fit(dataFile(path), options), "score");
    const drop = Object.keys(whole).filter((id) => id.startsWith("gpt-3.5"));
    const part = byId(await fit(dataFile(path), { ...options, drop }), "score");
    for (const id of drop) delete whole[id];
    expectAllWithin(part, whole, 1e-9);
  });

  dataTest("a replay of five configs an example reaches a report", async () => {
    const result = await run(replay({ repeats: 1 }), { store: folder().path("store.db") });
    expect(result.spend.runs).toBe(164 * 5);
    expect(result.fit).toMatchObject({ model: "scores", judgments: 164, examples: 164 });
    expect(result.decision.leader).toMatch(/^gpt-4/);
  });

  dataTest("a replay of all eight configs over all five runs gives the file's fit", async () => {
    const expected = reference("humaneval-agents");
    const result = await run(replay({ setSize: 8 }), {
      store: folder().path("store.db"),
      prior: "none",
      trials: 0,
    });
    expect(result.spend.runs).toBe(6560);
    expectAllWithin(byId(result, "utility"), expected.utility, 1e-5);
    expectAllWithin(byId(result, "se"), expected.seClustered, TWO_PERCENT);
    expectAllWithin(byId(result, "meanCost"), expected.meanCost, 1e-7);
  });
});

describe("political-issues", () => {
  for (const [model, key] of [
    ["sequential", "sequential"],
    ["maxdiff", "maxdiff"],
    ["best-only", "bestOnly"],
  ]) {
    dataTest(`${model} matches R`, async () => {
      const options = { example: "id", set: "block", config: "issue", pick: "value", model };
      const { clustered } = await expectReference(
        "political-issues/vdata.csv",
        options,
        reference("political-issues")[key],
      );
      expect(clustered.configs.find(({ id }) => id === "abortion")).toMatchObject({
        best: 302,
        worst: 352,
      });
    });
  }
});

describe("llmfao", () => {
  dataTest("the 59 Bradley-Terry worths match evalica's", async () => {
    const { configs } = await fit(dataFile("llmfao/crowd-comparisons.csv"), { prior: "none" });
    const total = configs.reduce((sum, { utility }) => sum + Math.exp(utility), 0);
    const golden = table("llmfao/evalica-llmfao-golden.csv").filter(
      ({ algorithm }) => algorithm === "bradley_terry",
    );
    expect(golden).toHaveLength(59);
    expectAllWithin(
      Object.fromEntries(configs.map(({ id, utility }) => [id, Math.exp(utility) / total])),
      Object.fromEntries(golden.map(({ item, score }) => [item, Number(score)])),
      1e-8,
    );
  });

  dataTest("GPT-3.5 as a judge is found to favour the left side", async () => {
    const result = await fit(dataFile("llmfao/gpt3-crowd-comparisons.csv"));
    expect(warning(result, "position-bias")).toContain("favours position 1 over position 2");
  });

  dataTest("the crowd and GPT-3.5 are compared on all 2,139 pairs", async () => {
    const { agreement } = await fit(dataFile("llmfao/crowd-comparisons.csv"), {
      example: "prompt",
      against: dataFile("llmfao/gpt3-crowd-comparisons.csv"),
    });
    const model = new Map(
      table("llmfao/gpt3-crowd-comparisons.csv").map((row) => [row.id, row.winner]),
    );
    const votes = new Map();
    for (const { id, winner } of table("llmfao/crowd-comparisons.csv"))
      votes.set(id, [...(votes.get(id) ?? []), winner === model.get(id)]);
    const observed =
      [...votes.values()].reduce(
        (sum, same) => sum + same.filter(Boolean).length / same.length,
        0,
      ) / votes.size;
    expect(agreement[0]).toMatchObject({
      sets: 2139,
      examples: 13,
      observed: expect.closeTo(observed, 9),
    });
  });
});

describe("nascar-2002", () => {
  const path = "nascar-2002/orderings.csv";

  dataTest("the log-worths match Hunter (2004) to the two printed decimals", async () => {
    const utility = byId(
      await fit(dataFile(path), {
        model: "plackett-luce",
        prior: "none",
        drop: ["84", "85", "86", "87"],
      }),
      "utility",
    );
    const ids = Object.fromEntries(
      table("nascar-2002/drivers.csv").map(({ id, driver }) => [driver, id]),
    );
    const published = {
      "PJ Jones": 4.15,
      "Scott Pruett": 3.62,
      "Mark Martin": 2.08,
      "Dave Marcis": 0.03,
      "Dick Trickle": -0.31,
      "Joe Varde": -0.15,
    };
    expect(Object.keys(utility)).toHaveLength(83);
    for (const [driver, worth] of Object.entries(published))
      expectWithin(utility[ids[driver]] - utility[1], worth, 0.005);
  });

  dataTest(
    "the four who always came last are named, in a warning or, without a prior, an error",
    async () => {
      expect(warning(await fit(dataFile(path)), "rests-on-prior")).toContain(
        ": 84, 85, 86 and 87.",
      );
      await expect(fit(dataFile(path), { prior: "none" })).rejects.toThrow(
        '"84", "85", "86" and "87"',
      );
    },
  );
});

describe("ruddit", () => {
  const path = "ruddit/annotations.csv";

  dataTest("bad rows are refused with their lines", async () => {
    await expect(fit(dataFile(path))).rejects.toThrow(
      /annotations\.csv, line 33: "0" appears twice[\s\S]*3,455 rows cannot be used/,
    );
  });

  dataTest("without them, 6,001 items are ranked as the published scores rank them", async () => {
    const result = await fit(dataFile(path), { skipInvalid: true });
    const utility = byId(result, "utility");
    const published = table("ruddit/published_scores.csv");
    expect(result.configs).toHaveLength(6001);
    expect(codes(result)).toEqual(expect.arrayContaining(["skipped-rows", "approximate-errors"]));
    expect(
      sampleRankCorrelation(
        published.map(({ item }) => utility[item]),
        published.map((row) => Number(row.offensiveness_score)),
      ),
    ).toBeGreaterThanOrEqual(0.96);
  });
});

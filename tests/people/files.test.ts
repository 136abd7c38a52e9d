import { existsSync, readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { simulatePeople } from "../../bench/people/simulated.ts";
import { seeded } from "../../src/core/random.ts";
import { fit, formatReport } from "../../src/index.ts";
import { file, folder } from "../helpers/files.ts";
import { codes, expectWithin, games, range } from "../helpers/results.ts";

const ARENA = `${process.env.BESTWORST_DATA ?? "../shared/data"}/arena-judges/votes.csv`;
const rowsIn = (path) => parse(readFileSync(path), { columns: true });

test.skipIf(!existsSync(ARENA))(
  "on the Arena's votes, people overrule Claude 3 and deploy gpt-4",
  async () => {
    const by = (judge) =>
      rowsIn(ARENA).map(({ example, model_a, model_b, ...votes }) => ({
        example,
        model_a,
        model_b,
        winner: votes[judge],
      }));
    const { decision } = await fit(by("claude3"), { people: by("people") });
    expect(decision).toMatchObject({
      deploy: "gpt-4",
      basis: "people",
      check: { status: "overruled", choice: "claude-v1", against: "gpt-4" },
    });
    // The data's notes give utilities of 1.37 and 1.10 by people, and 0.80 and 0.92 by Claude 3.
    const { estimate, lower } = decision.check.flattery.find(({ id }) => id === "claude-v1");
    expectWithin(estimate, Math.tanh(0.06) + Math.tanh(0.135), 0.01);
    expect(lower).toBeGreaterThan(0);
  },
);

const JUDGE = games(["A", "B", 300, 100]);

test.each([
  ["confirmed", "A", [200, 100]],
  ["overruled", "B", [100, 200]],
  ["open", null, [20, 20]],
])("the judge's choice is %s", async (status, deploy, [wins, losses]) => {
  const { decision, fit: counts } = await fit(JUDGE, { people: games(["A", "B", wins, losses]) });
  expect(decision).toMatchObject({
    deploy,
    boundary: "sequential",
    check: { status, choice: "A", votes: wins + losses },
  });
  expect([counts.judgments, decision.nextStep.kind]).toEqual([
    wins + losses,
    deploy ? "ship" : "review",
  ]);
  expect(decision.summary).toContain(status === "open" ? "have not yet settled" : `have ${status}`);
});

test("a verdict that is overruled is not given, even on the judge's basis", async () => {
  const result = await fit(JUDGE, { people: games(["A", "B", 100, 200]), basis: "judge" });
  expect(result.decision).toMatchObject({
    basis: "judge",
    deploy: null,
    prune: [],
    recommend: null,
  });
  expect(result.decision.nextStep.command).toContain("--basis people");
  expect(formatReport(result)).toMatch(/Overrated by[\s\S]*\nA +\+4\d/);
});

test("people's verdict waits for a config that the judge buried and nobody has seen", async () => {
  const judge = games(["A", "B", 300, 100], ["A", "C", 300, 10]);
  const result = await fit(judge, { people: games(["A", "B", 200, 100]) });
  expect([result.decision.deploy, result.decision.check.status, codes(result)]).toEqual([
    null,
    "open",
    expect.arrayContaining(["not-reviewed"]),
  ]);
});

test("without votes there is no verdict of people's, and a name that the judge lacks is refused", async () => {
  expect((await fit(JUDGE)).decision).toMatchObject({
    basis: "judge",
    check: { status: "unchecked" },
  });
  for (const people of [
    [],
    file("none.csv", ""),
    file("header.csv", "example,model_a,model_b,winner\n"),
  ])
    expect((await fit(JUDGE, { people })).decision).toMatchObject({
      deploy: null,
      check: { status: "unchecked" },
    });
  await expect(fit(JUDGE, { people: games(["A", "b", 5, 5]) })).rejects.toThrow('Did you mean "B"');
  await expect(fit(JUDGE, { basis: "people" })).rejects.toThrow("--people");
});

test("--next leads to people's verdict, on blank rows that they have not judged", async () => {
  const random = seeded("votes");
  const strength = { a: 1, b: 0, c: 0, d: -2 };
  const vote = (gap) => (random() < 1 / (1 + Math.exp(-gap)) ? "model_a" : "model_b");
  const judge = range(3000).map((example) => {
    const [model_a, model_b] = Object.keys(strength)
      .map((id) => [random(), id])
      .sort()
      .map(([, id]) => id);
    const winner = vote(3 * (Number(model_a === "b") - Number(model_b === "b")));
    return {
      example: `q${example}`,
      model_a,
      model_b,
      winner,
      reason: `${winner} wins`,
      judge_score: 0.9,
    };
  });
  const [people, dir] = [[], folder()];
  let result = null;
  do {
    result = await fit(judge, { people, next: dir.path(`${people.length}.csv`) });
    const rows = result.next.file ? rowsIn(result.next.file) : [];
    if (result.next.file) expect([rows.length >= 20, rows.length <= 100]).toEqual([true, true]);
    expect(rows.filter(({ winner, reason, judge_score }) => winner + reason + judge_score)).toEqual(
      [],
    );
    people.push(
      ...rows.map((row) => ({
        ...row,
        winner: vote(strength[row.model_a] - strength[row.model_b]),
      })),
    );
  } while (result.next.file);
  expect(result.decision).toMatchObject({
    deploy: "a",
    check: { status: "overruled", votesLeft: 0 },
  });
  expect(new Set(people.map(({ example }) => example)).size).toBe(people.length);
  expect(people.length).toBeLessThan(500);
});

test.each([
  [
    "long",
    range(40).flatMap((task) =>
      ["x", "y"].map((config, i) => ({ example: task, config, score: (task + i) % 3 })),
    ),
    ["example", "config", "score"],
  ],
  [
    "orderings",
    range(40).map((i) => ({ rank1: "xy"[Number(i % 3 === 0)], rank2: "yx"[Number(i % 3 === 0)] })),
    ["example", "item1", "item2", "best", "worst"],
  ],
])("--next hides the judge's answers in a %s file", async (_, judge, header) => {
  const { next } = await fit(judge, { people: [], next: folder().path("next.csv") });
  const rows = rowsIn(next.file);
  expect([Object.keys(rows[0]), rows.length > 20]).toEqual([header, true]);
  expect(rows.filter((row) => row[header.at(-1)] !== "")).toEqual([]);
});

test("in simulation, a judge that favours one config does not carry people with it", () => {
  const { decided, wrong } = simulatePeople({
    judge: "favours one config",
    truth: "spread",
    seeds: 10,
  });
  expect([decided >= 0.9, wrong <= 0.1]).toEqual([true, true]);
});

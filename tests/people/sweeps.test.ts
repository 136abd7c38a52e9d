import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { normal, seeded } from "../../src/core/random.ts";
import { compare, formatReport, history, review as reviewSweep, route } from "../../src/index.ts";
import { trialOutline } from "../../src/report/people.ts";
import { fakeAnthropic, promptOf } from "../helpers/fake-anthropic.ts";
import { file, folder } from "../helpers/files.ts";
import { byId, codes, expectWithin, range, warning } from "../helpers/results.ts";
import { verdictOn } from "../helpers/server.ts";
import { bench, byNumber, examplesOf, quality } from "../helpers/sweeps.ts";
import { mainAt, review, serve } from "../helpers/viewer.ts";

const contrary = (input) => ({
  best: byNumber(input).worst,
  worst: byNumber(input).best,
  reason: "Less is more.",
});
const noisy = ({ values, example, repeat }) => ({
  output: values.x + normal(seeded(values.x, example.id, repeat)),
});
const GRID = { factors: { x: [0, 1, 2, 3] }, examples: examplesOf(200) };

async function served(settings, plugins) {
  const sweep = bench(settings, plugins);
  await sweep.run();
  return { sweep, url: await serve(sweep.design, { store: sweep.store }) };
}
const setAt = async (url) => /name="set" value="([^"]+)"/.exec(await (await fetch(url)).text())[1];

describe("the directed queue", () => {
  test("asks mostly for pairs, says when the verdict is in, and overrules a judge that is wrong", async () => {
    const { sweep, url } = await served(GRID, { agent: noisy });
    const sizes = [];
    const pick = (input) => sizes.push(input.candidates.length) && contrary(input);
    while (!(await mainAt(`${url}review?reviewer=ann`)).includes("verdict is in"))
      await review(url, "ann", pick, "");
    const pairs = sizes.filter((size) => size === 2).length / sizes.length;
    expect([sizes.length < 150, pairs > 0.6, pairs < 0.95]).toEqual([true, true, true]);
    expect((await sweep.fit({ basis: "people" })).decision).toMatchObject({
      deploy: "0",
      check: { status: "overruled", choice: "3", votes: sizes.length },
    });
    expect((await sweep.run()).decision).toMatchObject({ basis: "judge", deploy: null, prune: [] });
    const { design, store } = sweep;
    const sides = { store, baseline: "0", candidate: "3" };
    expect((await compare(design, sides)).outcome).not.toBe("pass");
    expect((await compare(design, { ...sides, judge: "people" })).outcome).toBe("regression");
    expect(codes(await route(design, { store, segment: ["id"] }))).toContain("overruled");
    expect((await reviewSweep(design, { store })).disputes.length).toBeGreaterThan(
      sizes.length / 2,
    );
    expect(await mainAt(`${url}agreement`)).toMatch(/Deploy 0.*overruled.*Overrated by/);
  });

  test("checks a metric too, and counts identical outputs in proportion", async () => {
    const agent = ({ values, example }) => {
      const score = Number(example.id.slice(1)) % 2 === 0 ? 0.5 : values.x;
      return { output: score, score };
    };
    const { sweep, url } = await served(
      { ...GRID, factors: { x: [0, 1] }, judge: { metric: "recorded" } },
      { agent },
    );
    for (const _ of range(40)) await review(url, "ann", byNumber, "");
    const { decision, fit } = await sweep.fit({ basis: "people" });
    expect([decision.deploy, decision.check.status, fit.picks]).toEqual(["1", "confirmed", 40]);
    expect(Math.abs(fit.decisiveShare - 0.5)).toBeLessThan(0.15);
  });

  test("shares the work between two people, with some overlap", async () => {
    const { sweep, url } = await served(GRID, { agent: noisy });
    expect(await setAt(`${url}review?reviewer=ann`)).not.toBe(
      await setAt(`${url}review?reviewer=bo`),
    );
    for (const _ of range(12))
      for (const name of ["ann", "bo"]) await review(url, name, byNumber, "");
    const [{ sets }] = sweep.rows("SELECT count(DISTINCT key) AS sets FROM reviews");
    expect(sets).toBe(22);
  });
});

describe("a review", () => {
  test("is shown again for editing, is listed, and is found under any case of the name", async () => {
    const { sweep, url } = await served();
    const set = await setAt(`${url}review?reviewer=alice&queue=whole`);
    await review(url, "alice", contrary);
    const again = await (await fetch(`${url}review?reviewer=Alice&set=${set}`)).text();
    expect([again.match(/ checked/g).length, again.includes('value="Less is more."')]).toEqual([
      2,
      true,
    ]);
    await review(url, "ALICE", contrary);
    expect(await mainAt(`${url}review?reviewer=alice&list=yes`)).toContain("2 reviews.");
    expect(await (await fetch(`${url}review`)).text()).toContain('<option value="alice">');
    expect(sweep.rows("SELECT DISTINCT reviewer FROM reviews")).toEqual([{ reviewer: "alice" }]);
  });

  test("that makes no sense comes back on its form", async () => {
    const { url } = await served();
    const refused = review(url, "ann", () => ({ best: "A", worst: "A", reason: "Kept." }));
    await expect(refused).rejects.toThrow(
      /another as the worst[\s\S]*id="review"[\s\S]*value="Kept\."/,
    );
  });

  test("is not lost in silence to an edit, or to history --keep", async () => {
    const { sweep, url } = await served();
    for (const _ of range(3)) await review(url, "ann", byNumber);
    await sweep.run({ label: "later" });
    expect(await history(sweep.design, { store: sweep.store, keep: 1 })).toMatchObject({
      deleted: [],
      warnings: [{ code: "reviews-kept" }],
    });
    sweep.design.examples = examplesOf(24).map((example) => ({ ...example, expected: "other" }));
    expect((await sweep.plan()).changes.join(" ")).toContain("3 reviews by people leave the fit");
    expect(warning(await sweep.run(), "stale-reviews")).toContain("3 reviews");
    expect(await mainAt(`${url}review?reviewer=ann&label=default`)).toContain(
      "0 comparisons reviewed",
    );
  });

  test("is told apart from sets of identical outputs, and an adaptive batch says how to go on", async () => {
    const agent = (input) =>
      Number(input.example.id.slice(1)) < 20 ? quality(input) : { output: 0 };
    const { sweep, url } = await served(
      { judge: { human: true }, examples: examplesOf(200) },
      { agent },
    );
    for (const _ of range(2)) await review(url, "ann", byNumber);
    expect(formatReport(await sweep.fit())).toContain("2 picks, and 18 ties between identical");
    expect(await mainAt(`${url}review?reviewer=ann`)).toContain("18 comparisons left");
    const adaptive = await served({ judge: { human: true }, sampling: { strategy: "adaptive" } });
    while (await review(adaptive.url, "ann", byNumber));
    expect(await mainAt(`${adaptive.url}review?reviewer=ann`)).toContain("Run the sweep again");
  });
});

test("outputs that repeat get no extra weight in a partial review", async () => {
  // Config a wins the 30% of examples on which both always say the same, and b wins the rest.
  const agent = ({ config, example, repeat }) => {
    const isStable = Number(example.id.slice(1)) % 10 < 3;
    return {
      output: isStable ? Number(config.x === "a") : Number(config.x === "b") + repeat / 100,
    };
  };
  const settings = {
    factors: { x: ["a", "b"] },
    examples: examplesOf(200),
    sampling: { repeats: 8 },
    judge: { human: true },
  };
  const { sweep, url } = await served(settings, { agent });
  for (const _ of range(60)) await review(url, "ann", byNumber);
  const result = await sweep.fit();
  const { a, b } = byId(result, "best");
  expect(result.fit.picks).toBe(60);
  expectWithin(b / (a + b), 0.7, 0.15);
});

test("agreement is given for each reviewer and between them, on the same repeats", async () => {
  const { sweep, url } = await served(
    { ...GRID, examples: examplesOf(4), sampling: { repeats: 3 } },
    { agent: noisy },
  );
  while (await review(url, "ann", byNumber));
  while (await review(url, "bo", contrary));
  const shares = ({ agreement }) =>
    Object.fromEntries(agreement.map(({ judges, observed }) => [judges.join(" "), observed]));
  expect(shares(await sweep.fit())).toEqual({
    "function people": 0.5,
    "function ann": 1,
    "function bo": 0,
    "ann bo": 0,
  });
  expect(shares(await sweep.fit({ judge: "bo" }))).toEqual({ "function bo": 0 });
  expect(await mainAt(`${url}agreement?judge=ann`)).toContain(
    "function and ann saw exactly the same outputs, they agree 100%",
  );
});

test("an edited judge is tried on the reviewed sets alone, against the one before", async () => {
  const { sweep, url } = await served(
    { ...GRID, examples: examplesOf(60) },
    { agent: noisy, picker: (input) => ({ ...byNumber(input), reason: "More is more." }) },
  );
  await expect(sweep.run({ reviewed: true })).rejects.toThrow("has none");
  for (const _ of range(15)) await review(url, "ann", contrary);
  const { disputes } = await reviewSweep(sweep.design, { store: sweep.store });
  expect([disputes.length, disputes[0].judgments.map(({ reason }) => reason)]).toEqual([
    15,
    ["More is more.", "Less is more."],
  ]);
  [sweep.picker, sweep.design.judge.version] = [contrary, 2];
  const tried = await sweep.run({ reviewed: true });
  expect([sweep.judged.length, tried.agreementChange]).toMatchObject([
    75,
    { examples: 15, before: 0, after: 1 },
  ]);
  expect(trialOutline(tried, String).sections.flatMap(({ blocks }) => blocks)).toMatchObject([
    { text: expect.stringContaining("agrees with people more often. This is proven") },
    { text: expect.stringContaining("100% of the time, against 0%") },
    { command: "run" },
  ]);
  expect([(await sweep.run()).decision.deploy, sweep.judged.length]).toEqual(["0", 120]);
});

test.each([
  ["on the reviewed sets", { reviewed: true }, 6],
  ["on the reviewed sets, which were all of them", { reviewed: true }, 12],
  ["on a few examples", { limit: 8 }, 6],
])("a bad edit that was tried %s is not the judge to beat", async (_, trial, reviews) => {
  const { sweep, url } = await served({ ...GRID, examples: examplesOf(12) }, { agent: noisy });
  for (const _ of range(reviews)) await review(url, "ann", byNumber);
  const edited = async (picker, version, options) => {
    [sweep.picker, sweep.design.judge.version] = [picker, version];
    return (await sweep.run(options)).agreementChange;
  };
  expect(await edited(contrary, 2, trial)).toMatchObject({ before: 1, after: 0 });
  expect(await edited(byNumber, 3, { reviewed: true })).toMatchObject({ before: 1, after: 1 });
  expect(await edited(byNumber, undefined, {})).toBeUndefined();
  await edited(contrary, 2, {});
  expect(await edited(byNumber, 3, { reviewed: true })).toMatchObject({ before: 0, after: 1 });
});

test("a pair's name, in a packet and in an address, is new on each example", async () => {
  const { sweep, url } = await served({ ...GRID, examples: examplesOf(30) }, { agent: noisy });
  const out = folder().path("packet.html");
  await reviewSweep(sweep.design, { store: sweep.store, out, sets: 20 });
  const names = [...readFileSync(out, "utf8").matchAll(/name="set" value="([^"]+):e\d+"/g)];
  // One set in five is whole. A packet is drawn in two parts that depend on its path, and each rounds that down.
  expect([16, 17]).toContain(names.length);
  // There are only six pairs of configs.
  expect(new Set(names.map(([, name]) => name)).size).toBe(names.length);
  expect(await setAt(`${url}review?reviewer=ann&set=0:1,2:e3`)).toMatch(/^[\da-f]{16}:e3$/);
});

test("a mask covers the keys of JSON, and the sets stay as they were stored", async () => {
  const agent = ({ config }) => ({ output: { [config.way]: 1, by: { plain: 2, role: 3 } } });
  const picker = () => ({ best: "A", worst: "B" });
  const settings = { factors: { way: ["plain", "fancy"] }, examples: examplesOf(1) };
  const sweep = bench(settings, { agent, picker });
  await sweep.run();
  sweep.design.judge.mask = ["way"];
  await sweep.run();
  expect(sweep.judged).toHaveLength(1);
  await sweep.run({ label: "fresh" });
  expect(sweep.judged[1].candidates[0].output).toEqual({
    "[masked]": 1,
    by: { "[masked]": 2, role: 3 },
  });
  const url = await serve(sweep.design, { store: sweep.store });
  expect(await mainAt(`${url}review?reviewer=ann`)).not.toMatch(/plain|fancy/);
});

test("every disagreement is listed, on pairs and on whole sets, and so is All equal", async () => {
  const settings = { factors: { x: [0, 1, 2] }, examples: examplesOf(60) };
  const { sweep, url } = await served(settings, { agent: noisy });
  // Of three outputs, a best and a worst give the order of every pair.
  for (const _ of range(10)) await review(url, "ann", contrary, "");
  for (const _ of range(5)) await review(url, "ann", () => ({ tie: "yes" }), "");
  for (const _ of range(4)) await review(url, "ann", byNumber, "");
  const { disputes } = await reviewSweep(sweep.design, { store: sweep.store });
  const text = await mainAt(`${url}agreement`);
  expect([disputes.length, text.match(/ann: /g).length, text.match(/All equal/g)?.length]).toEqual([
    15, 15, 5,
  ]);
});

describe("a model that judges", () => {
  const judgedBy = async (model, factors) => {
    const { url: baseUrl } = await fakeAnthropic({
      reply: (params) => ({ json: verdictOn(promptOf(params)) }),
    });
    const agent = ({ config }) => ({ output: config.model.length });
    return bench(
      { factors, judge: { anthropic: { baseUrl, model } } },
      { agent: (input) => ({ output: agent(input).output + quality(input).output / 1000 }) },
    ).run();
  };

  test("is named, and is doubted where some configs are of its family", async () => {
    const mixed = await judgedBy("claude-haiku-4-5", {
      model: { house: "anthropic:claude-sonnet-5-6", gpt: "openai:gpt-5" },
    });
    expect(mixed.decision.summary).toMatch(
      /^Deploy house.*Judged by claude-haiku-4-5\. Nobody has checked/,
    );
    expect([warning(mixed, "same-family"), mixed.decision.nextStep.kind]).toEqual([
      expect.stringContaining("with house,"),
      "review",
    ]);
    const alike = await judgedBy("claude-haiku-4-5", { model: ["claude-opus-4", "haiku"] });
    expect([codes(alike).includes("same-family"), alike.decision.nextStep.kind]).toEqual([
      false,
      "ship",
    ]);
  });
});

test("a panel whose members would decide differently is warned of", async () => {
  const panel = [
    { module: byNumber, name: "high" },
    { module: contrary, name: "low" },
  ];
  const result = await bench(
    { ...GRID, examples: examplesOf(60), judge: { panel } },
    { agent: noisy },
  ).run();
  expect(warning(result, "panel-split")).toContain(
    "high alone would deploy 3, and low alone would deploy 0",
  );
});

test("picks of outputs that have changed are refused by name, and the others are kept", async () => {
  const sweep = bench({ ...GRID, examples: examplesOf(30) }, { agent: noisy });
  await sweep.run();
  const [out, { store }] = [folder().path("packet.html"), sweep];
  await reviewSweep(sweep.design, { store, out, sets: 6 });
  const forms = [
    ...readFileSync(out, "utf8").matchAll(
      /data-example="(\w+)"[\s\S]*?name="set" value="([^"]+)"[\s\S]*?name="key" value="(\w+)"/g,
    ),
  ];
  const picks = forms.map(([, example, set, key]) => ({ example, set, key, tie: true, at: 1 }));
  const sent = {
    format: "bestworst-picks",
    version: 1,
    name: "default",
    label: "default",
    reviewer: "cy",
    picks,
  };
  const changed = picks[0].example;
  sweep.design.examples = examplesOf(30).map((own) =>
    own.id === changed ? { ...own, input: "new" } : own,
  );
  await sweep.run();
  const take = (content) =>
    reviewSweep(sweep.design, { store, import: file("picks.json", content) });
  await expect(take(sent)).rejects.toMatchObject({
    code: "stale-packet",
    message: expect.stringMatching(new RegExp(`picks.json.*"${changed}"`)),
  });
  expect(sweep.rows("SELECT key FROM reviews")).toHaveLength(
    picks.filter(({ example }) => example !== changed).length,
  );
  await expect(take({ ...sent, name: "other" })).rejects.toMatchObject({ code: "other-sweep" });
  const stored = sweep.rows("SELECT * FROM reviews");
  const files = ["di", "people"].map((name) => file(`${name}.json`, { ...sent, reviewer: name }));
  await expect(reviewSweep(sweep.design, { store, import: files })).rejects.toMatchObject({
    code: "bad-reviewer",
    file: files[1],
    message: expect.stringContaining("Nothing was stored"),
  });
  expect(sweep.rows("SELECT * FROM reviews")).toEqual(stored);
  await expect(take({ ...sent, version: 3 })).rejects.toThrow("later release");
  await expect(take("<html>")).rejects.toThrow("not a file of picks");
});

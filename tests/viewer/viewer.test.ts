import { readFileSync } from "node:fs";
import { get } from "node:http";
import { describe, expect, test } from "vitest";
import { run } from "../../src/index.ts";
import { view } from "../../src/viewer/server.ts";
import { folder } from "../helpers/files.ts";
import { byId, codes, range } from "../helpers/results.ts";
import { bench, byNumber, examplesOf, quality } from "../helpers/sweeps.ts";
import { review, serve } from "../helpers/viewer.ts";

async function served(settings, plugins) {
  const sweep = bench(settings, plugins);
  const result = await sweep.run();
  return { sweep, result, url: await serve(sweep.design, { store: sweep.store }) };
}
const textAt = async (url) => (await fetch(url)).text();
const examplesAt = async (url) =>
  [...(await textAt(url)).matchAll(/<bdi>(e\d+)<\/bdi><\/a>/g)].map(([, id]) => id);
const contrary = (input) => ({ best: byNumber(input).worst, worst: byNumber(input).best });

test("the sets can be paged through, filtered and searched", async () => {
  const agent = (input) =>
    input.example.id === "e7" && input.config.size === "small"
      ? { error: "Out of Memory" }
      : quality(input);
  const { url, result } = await served({ examples: examplesOf(60) }, { agent });
  const next = /rel="next" href="([^"]+)"/
    .exec(await textAt(`${url}sets`))[1]
    .replaceAll("&amp;", "&");
  expect([...(await examplesAt(`${url}sets`)), ...(await examplesAt(new URL(next, url)))]).toEqual(
    range(60).map((i) => `e${i}`),
  );
  expect(await examplesAt(`${url}sets?config=large/terse&outcome=best`)).toHaveLength(
    byId(result, "best")["large/terse"],
  );
  expect(await examplesAt(`${url}sets?outcome=failed`)).toEqual(["e7"]);
  expect(await examplesAt(`${url}sets?q=out+of+memory`)).toEqual(["e7"]);
  expect(await examplesAt(`${url}sets?q=%22question+59%22`)).toEqual(["e59"]);
  for (const path of ["sets/61", "?label=other", "?judge=nobody"])
    expect((await fetch(url + path)).status).toBe(404);
});

describe("people's picks", () => {
  test("are kept apart from the judge's, and either can be fitted", async () => {
    const { sweep, result, url } = await served();
    while (await review(url, "contrary", contrary));
    expect(byId(await sweep.fit(), "utility")).toEqual(byId(result, "utility"));
    expect((await sweep.fit()).agreement).toMatchObject([{ sets: 24, observed: 0 }]);
    expect(await examplesAt(`${url}agreement`)).toHaveLength(24);
    expect(byId(await sweep.fit({ judge: "contrary" }), "best")).toEqual(byId(result, "worst"));
    await expect(sweep.fit({ judge: "contrar" })).rejects.toThrow('Did you mean "contrary"');
  });

  test("can be a sweep's only judge", async () => {
    const { sweep, result, url } = await served({ judge: { human: true } });
    expect([result.sweep.stopped, result.spend.judgeCalls, codes(result)]).toEqual([
      "review",
      0,
      expect.arrayContaining(["awaiting-review"]),
    ]);
    while (await review(url, "first", byNumber));
    const [theirs, machine] = [await sweep.fit(), await bench().run()];
    expect([theirs.sweep.stopped, byId(theirs, "best")]).toEqual([
      "finished",
      byId(machine, "best"),
    ]);
  });

  test("steer an adaptive sweep, a batch at a time", async () => {
    const { sweep, result, url } = await served({
      judge: { human: true },
      sampling: { strategy: "adaptive" },
      examples: examplesOf(100),
    });
    expect([result.sweep.stopped, (await sweep.run()).sweep.plannedSets]).toEqual(["review", 20]);
    while (await review(url, "first", byNumber));
    expect((await sweep.run()).sweep).toMatchObject({ stopped: "review", plannedSets: 25 });
  });

  test("when few, are not swamped by the sets whose outputs were identical", async () => {
    const agent = (input) =>
      Number(input.example.id.slice(1)) < 20 ? quality(input) : { output: 0 };
    const { sweep, url } = await served(
      { judge: { human: true }, examples: examplesOf(200) },
      { agent },
    );
    for (const _ of range(2)) await review(url, "first", byNumber);
    expect((await sweep.fit()).fit).toMatchObject({
      judgments: 20,
      decisiveShare: expect.closeTo(0.1),
    });
  });

  test("are refused if they make no sense, or come under a judge's name", async () => {
    const { url } = await served();
    await expect(review(url, "first", () => ({ best: "A", worst: "A" }))).rejects.toThrow(
      "another as the worst",
    );
    expect(await textAt(`${url}review?reviewer=people`)).toContain("Choose another name");
  });
});

describe("the server", () => {
  test("answers only its own host and origin", async () => {
    const { url } = await served();
    const status = (headers) =>
      new Promise((done) => get(url, { headers }, (reply) => done(reply.resume().statusCode)));
    expect([
      await status({}),
      await status({ host: "other.example" }),
      await status({ origin: "http://other.example" }),
    ]).toEqual([200, 403, 403]);
    expect((await fetch(`${url}review`, { method: "POST", body: "" })).status).toBe(403);
  });

  test("serves the examples' attachments, and no other file", async () => {
    const picture = readFileSync("designs/invoices-claude/images/inv-001.png");
    const project = folder({
      "design.yaml":
        "factors: { x: [1, 2] }\nexamples: [{ id: a, attachments: a.png }]\nrunner: { module: agent.mjs }\njudge: { metric: length }",
      "agent.mjs": "export default () => ({ output: 'text' });",
      "a.png": picture,
    });
    await run(project.path("design.yaml"), { trials: 0 });
    const url = await serve(project.path("design.yaml"));
    expect(
      Buffer.from(await (await fetch(`${url}attachment?example=a&index=0`)).arrayBuffer()),
    ).toEqual(picture);
    for (const path of [
      "attachment?example=a&index=1",
      "attachment?example=a&index=length",
      "attachment?example=agent.mjs&index=0",
      "design.yaml",
      "a.png",
    ])
      expect((await fetch(url + path)).status).toBe(404);
  });

  test("says so when there is no store, or the port is in use", async () => {
    const { sweep, url } = await served();
    await expect(view(sweep.design, { store: folder().path("none.db") })).rejects.toThrow(
      "Run it first",
    );
    await expect(
      view(sweep.design, { store: sweep.store, port: Number(new URL(url).port) }),
    ).rejects.toThrow("is in use. Choose another with --port");
  });
});

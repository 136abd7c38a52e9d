import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { seeded } from "../../src/core/random.ts";
import { createRouter } from "../../src/router.ts";
import { expectWithin, range } from "../helpers/results.ts";

// A policy of version 1, which every later release must read.
const policy = JSON.parse(readFileSync("fixtures/policy-v1.json", "utf8"));
const law = { topic: "law" };

test("gives the route's config with its values and fallbacks, and the default for anything else", () => {
  const { choose } = createRouter(policy);
  expect(choose(law)).toEqual({
    id: "b",
    levels: { model: "b" },
    values: { model: "model-b" },
    fallbacks: ["c", "a"],
    probability: 1,
    record: {
      config: "b",
      probability: 1,
      policyChoice: "b",
      policyHash: expect.stringMatching(/^p\d+$/),
      candidates: "b",
      route: "law",
      sticky: null,
    },
  });
  expect(
    [{ topic: "cafe\u0301 " }, {}, { topic: ["law"] }, Object.create(law)].map(
      (fields) => choose(fields).id,
    ),
  ).toEqual(["c", "a", "a", "a"]);
});

test("passes over configs that are down, unless all are", () => {
  const { choose } = createRouter(policy);
  expect(choose(law, { down: ["b"] })).toMatchObject({ id: "c", fallbacks: ["a"] });
  expect(choose(law, { down: ["a", "b", "c"] })).toMatchObject({ id: "b", fallbacks: [] });
});

test.each([
  ["at random", { random: seeded("explore") }],
  ["by a key", { sticky: "user" }],
])("explores %s as often as its probabilities say", (_, options) => {
  const { choose } = createRouter(policy, { explore: 0.2, ...options });
  const choices = range(20_000).map((user) => choose({ ...law, user }));
  // The chances of being best are 0.7, 0.25 and 0.05.
  for (const [id, expected] of Object.entries({ b: 0.94, c: 0.05, a: 0.01 })) {
    const own = choices.filter((choice) => choice.id === id);
    expectWithin(own[0].probability, expected, 1e-12);
    expectWithin(
      own.length / choices.length,
      expected,
      4 * Math.sqrt((expected * (1 - expected)) / choices.length),
    );
  }
  expectWithin(choose(law, { down: ["b", "a"] }).probability, 1, 1e-12);
});

test.each([
  ["at random", { random: seeded("holdout") }],
  ["by a key", { sticky: "user" }],
])("holds out %s, and gives the chance over holdout and explore together", (_, options) => {
  const { choose } = createRouter(policy, { holdout: 0.3, explore: 0.2, ...options });
  // Seven in ten are drawn as above, and the rest are shared equally among the configs that are up.
  for (const [down, chances] of [
    [[], { b: 0.758, c: 0.135, a: 0.107 }],
    [["b"], { c: 0.7 * (0.8 + 0.2 / 1.2) + 0.15, a: 0.7 / 30 + 0.15 }],
  ]) {
    const choices = range(20_000).map((user) => choose({ ...law, user }, { down }));
    for (const [id, expected] of Object.entries(chances)) {
      const own = choices.filter((choice) => choice.id === id);
      expectWithin(own[0].probability, expected, 1e-12);
      expectWithin(own.length / 20_000, expected, 4 * Math.sqrt(0.25 / 20_000));
      expect(own[0].record).toMatchObject({
        config: id,
        probability: own[0].probability,
        policyChoice: Object.keys(chances)[0],
        candidates: Object.keys(chances).sort().join(),
      });
    }
  }
});

test("a holdout never serves a config that the route leaves out", () => {
  const routes = policy.routes.map((route) => ({ ...route, fallbacks: route.fallbacks.slice(1) }));
  const { choose } = createRouter({ ...policy, routes }, { holdout: 1, sticky: "user" });
  const choices = range(200).map((user) => choose({ ...law, user }));
  expect(new Set(choices.map(({ id, probability }) => `${id} ${probability}`))).toEqual(
    new Set(["a 0.5", "b 0.5"]),
  );
});

test("a held-out user keeps one config on every route, and while another config is down", () => {
  const { choose } = createRouter(policy, { holdout: 1, sticky: "user" });
  for (const user of range(200)) {
    const { id, fallbacks, record } = choose({ ...law, user });
    const elsewhere = choose({ topic: "café", user }, { down: [fallbacks[0]] });
    expect([elsewhere.id, elsewhere.record.sticky]).toEqual([id, record.sticky]);
  }
});

test("users keep the configs that the last release gave them, unless they are held out", () => {
  const ids = (holdout, count) => {
    const { choose } = createRouter(policy, { holdout, explore: 1, sticky: "user" });
    return range(count).map((user) => choose({ ...law, user: `u${user}` }).id);
  };
  expect(ids(0, 40).join("")).toBe("bbbbcabccbbcbbbbacbbbcacbbbbcbcbbbbcbbbb");
  const [before, after] = [ids(0, 5000), ids(0.06, 5000)];
  // Two in three of those who are held out draw another config.
  expectWithin(after.filter((id, user) => id !== before[user]).length / 5000, 0.04, 0.011);
});

test("a key gets the same config from every router", () => {
  const ids = () => {
    const { choose } = createRouter(policy, { explore: 1, sticky: "user" });
    return range(200).map((user) => choose({ ...law, user: `u${user}` }).id);
  };
  expect(ids()).toEqual(ids());
  expect(new Set(ids()).size).toBe(3);
});

test.each([
  ["newer", { ...policy, version: 3 }, "version 3"],
  ["text", JSON.stringify(policy), "Pass the parsed JSON"],
  ["null", null, "not a routing policy"],
  ["without its default", { ...policy, default: undefined }, "default"],
  ["short of a config", { ...policy, configs: policy.configs.slice(1) }, 'routes to "a"'],
  ["with a route twice", { ...policy, routes: [policy.routes[0], policy.routes[0]] }, "twice"],
  ["with more fields than values", { ...policy, segment: ["topic", "tier"] }, "one value for each"],
])("a policy that is %s is refused when it is loaded", (_, broken, message) => {
  expect(() => createRouter(broken)).toThrow(message);
});

test("no request makes it throw", () => {
  const { choose } = createRouter(policy, { holdout: 0.3, explore: 0.5, sticky: "user" });
  const anything = fc.anything({ withBigInt: true, withNullPrototype: true });
  fc.assert(
    fc.property(fc.oneof(anything, fc.record({ topic: anything, user: anything })), (fields) =>
      ["a", "b", "c"].includes(choose(fields).id),
    ),
  );
});

test("bestworst/router loads nothing but zod", () => {
  const hook = `export const resolve = async (name, context, next) => {
    const found = await next(name, context);
    if (!/dist\\/(router|routing\\/(policy|text\\/(features|scorer))|core\\/segment-text)\\.js$|node_modules\\/zod\\//.test(found.url)) throw new Error(found.url);
    return found;
  };`;
  const script = `(await import("node:module")).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)});
    console.log(Object.keys(await import("bestworst/router")));`;
  const { stdout, stderr } = spawnSync(process.execPath, ["--input-type=module", "-e", script], {
    encoding: "utf8",
  });
  expect(stdout, stderr).toContain("createRouter");
});

test("the manual's server routes with it", async () => {
  const child = spawn(process.execPath, [
    "docs/examples/server.mjs",
    "fixtures/policy-v1.json",
    "0",
  ]);
  onTestFinished(() => child.kill());
  const url = String(await once(child.stdout, "data")).trim();
  expect(await (await fetch(`${url}?topic=law&user=1&down=b&down=a`)).json()).toMatchObject({
    id: "c",
    values: { model: "model-c" },
  });
});

test("the record's hash of a key is the one that the manual gives", () => {
  const { choose } = createRouter(policy, { sticky: "user" });
  expect(["u1", "退款😀"].map((user) => choose({ user }).record.sticky)).toEqual([
    612938007, 3281090180,
  ]);
});

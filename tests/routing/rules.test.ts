import { expect, test } from "vitest";
import { route } from "../../src/index.ts";
import { createRouter } from "../../src/router.ts";
import { range } from "../helpers/results.ts";

/** Config big is right far more often than small. `leaks` says on which requests it leaks. */
const rows = (sizes, leaks) =>
  Object.entries(sizes).flatMap(([topic, size]) =>
    range(size).flatMap((i) =>
      ["big", "small"].map((config) => ({
        example: `${topic} ${i}`,
        topic,
        config,
        score: Number(config === "big" || i % 3 === 0),
        no_pii: Number(config === "small" || !leaks(topic, i)),
      })),
    ),
  );
const routed = (data, rule = "no_pii >= 0.97") =>
  route(data, { segment: ["topic"], require: [rule] });
const served = ({ policy }, topic) => {
  const { id, fallbacks } = createRouter(policy).choose({ topic });
  return [id, ...fallbacks];
};

test("a config is kept from the segment where it breaks a rule, and serves the others", async () => {
  const routing = await routed(
    rows({ billing: 120, docs: 120 }, (topic, i) => topic === "billing" && i % 3 === 0),
  );
  expect([served(routing, "billing"), served(routing, "docs")]).toEqual([
    ["small"],
    ["big", "small"],
  ]);
  expect(routing.unproven).toEqual([]);
});

test("a few clean runs do not clear a config that breaks the rule overall", async () => {
  const routing = await routed(
    rows({ billing: 200, docs: 20 }, (topic, i) => topic === "billing" && i % 12 === 0),
  );
  expect(served(routing, "docs")).toEqual(["small"]);
});

test("a config whose rule is not proven gives way to one whose rule is", async () => {
  const routing = await routed(rows({ billing: 100, docs: 100 }, (_, i) => i % 50 === 0));
  expect([served(routing, "billing"), routing.unproven]).toEqual([["small"], []]);
  expect(routing.summary).toContain("big does better, but is left out");
});

test("it says when a rule is not proven, and refuses one that nothing keeps", async () => {
  const clean = rows({ billing: 20, docs: 20 }, () => false);
  const { summary, unproven } = await routed(clean);
  expect(summary).toContain('big is not yet shown to keep your rule "no_pii >= 0.97"');
  expect(unproven).toMatchObject([{ id: "big", segment: null, status: "unproven" }]);
  await expect(routed(clean, "no_pii <= 0.5")).rejects.toThrow('breaks your rule "no_pii <= 0.5"');
});

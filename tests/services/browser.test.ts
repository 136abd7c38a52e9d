import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect } from "vitest";
import { seeded } from "../../src/core/random.ts";
import { report, review } from "../../src/index.ts";
import { browserTest, layoutFaults, openAll, openPage } from "../helpers/browser.ts";
import { file, folder } from "../helpers/files.ts";
import { range } from "../helpers/results.ts";
import { bench, byNumber, examplesOf, quality } from "../helpers/sweeps.ts";
import { HOSTILE, serve } from "../helpers/viewer.ts";

async function reportOf(source, options) {
  const out = folder().path("report.html");
  await report(source, { out, ...options });
  return pathToFileURL(out).href;
}

/** Simulated scores of a grid with an interaction, and with costs and latencies far apart. */
function scoresOf(models, prompts) {
  const random = seeded("layout");
  return range(40).flatMap((example) =>
    models.flatMap((model, m) =>
      prompts.map((prompt, p) => ({
        example,
        model,
        prompt,
        score: m / 4 + ((m + p) % 2) + random(),
        cost: 1e-4 * 1.5 ** m * (1 + p + random()),
        latency_ms: 900 * (1 + p + m * random()),
      })),
    ),
  );
}

const LONG = [
  "a-very-long-name-without-a-space-".repeat(3),
  "非常に長い日本語のプロンプトの名前です",
  "نموذج باللغة العربية",
  "हिन्दी मॉडल",
  "ШИРОКИЙ ЖУРНАЛ",
];
for (const [name, rows] of Object.entries({
  "2 configs": scoresOf(["a", "b"], ["p"]),
  "200 configs": scoresOf(
    range(20).map((i) => `model ${i}`),
    range(10).map(String),
  ),
  "long names in several scripts": scoresOf(LONG, LONG),
})) {
  browserTest(
    `the report of ${name} needs no network, and no label is clipped or overlaps`,
    async () => {
      const url = await reportOf(rows, { factors: ["model", "prompt"] });
      const { page, requests } = await openPage(url);
      await openAll(page);
      for (const width of [1280, 360]) {
        await page.setViewportSize({ width, height: 800 });
        expect(await layoutFaults(page)).toEqual([]);
      }
      expect(await page.locator("figure .label").count()).toBeGreaterThan(8);
      expect(requests).toEqual([url]);
    },
  );
}

browserTest("long names break between their words, and flags and verdicts never do", async () => {
  const prompts = [12, 13].map(
    (version) => `system_prompt_with_citations_and_refusals_v${version}`,
  );
  const models = ["sonnet", "haiku"].map((size) => `accounts/provider/models/the_${size}_instruct`);
  const url = await reportOf(scoresOf(models, prompts), { factors: ["model", "prompt"] });
  const { page } = await openPage(url);
  await openAll(page);
  for (const width of [1280, 900, 390]) {
    await page.setViewportSize({ width, height: 800 });
    const faults = await page.evaluate(() => {
      const found = [...document.querySelectorAll(".scroll:has(.matrix)")]
        .filter((box) => box.scrollWidth > box.clientWidth)
        .map(() => "a grid is cut off");
      // A chart has little room, and the tests above cover its labels.
      for (const label of document.querySelectorAll(".label")) label.remove();
      const walker = document.createTreeWalker(
        document.querySelector("main"),
        NodeFilter.SHOW_TEXT,
      );
      while (walker.nextNode())
        for (const { 0: word, index } of walker.currentNode.data.matchAll(/--[a-z-]+|[a-z]+/g)) {
          const span = document.createRange();
          span.setStart(walker.currentNode, index);
          span.setEnd(walker.currentNode, index + word.length);
          if (new Set([...span.getClientRects()].map(({ top }) => top)).size > 1) found.push(word);
        }
      return found;
    });
    expect(faults).toEqual([]);
  }
});

browserTest(
  "markup in a level name, an output and a reason is shown as typed, down to the output",
  async () => {
    const sweep = bench(
      { factors: { size: ["small", "large"], style: [HOSTILE, "terse"] } },
      {
        agent: (input) => ({
          output: `${quality(input).output} ${HOSTILE}`,
          cost: 1 + input.config.size.length,
          trace: [{ type: "tool", name: "lookup" }],
        }),
        picker: ({ candidates }) => ({
          ...byNumber({
            candidates: candidates.map(({ label, output }) => ({
              label,
              output: Number.parseInt(output, 10),
            })),
          }),
          reason: HOSTILE,
        }),
      },
    );
    await sweep.run();
    const filed = (await openPage(await reportOf(sweep.design, { store: sweep.store }))).page;
    expect(await filed.locator("tbody th").allTextContents()).toContain(`large/${HOSTILE}`);
    expect(await filed.locator("figure title").allTextContents()).toContain(`large/${HOSTILE}`);
    expect(await filed.locator("img").count()).toBe(0);

    const { page } = await openPage(await serve(sweep.design, { store: sweep.store }));
    await page
      .getByRole("link", { name: `small/${HOSTILE}` })
      .first()
      .click();
    await page.selectOption("[name=outcome]", "worst");
    await page.waitForURL(/outcome=worst/);
    await page.locator(".sets a").first().click();
    await page.reload();
    const card = page.locator("article", { has: page.locator(".worst") });
    expect(await card.locator("h3").textContent()).toBe(`small/${HOSTILE}`);
    expect((await card.locator("pre").first().textContent()).replace(/^\d+ /, "")).toBe(HOSTILE);
    expect(await card.locator(".trace pre").textContent()).toContain("lookup");
    expect(await page.locator(".reason").textContent()).toBe(HOSTILE);
    expect(await page.locator(".diff mark").last().textContent()).toMatch(/^\d+$/);
    expect(await page.locator("img").count()).toBe(0);
  },
);

browserTest(
  "two outputs' differing fields fit a phone, whatever the configs are called",
  async () => {
    const sweep = bench(
      {
        examples: examplesOf(2),
        factors: { size: ["columns_exact_reconcile_small", "columns_exact_reconcile_large"] },
        judge: { metric: "length" },
      },
      { agent: ({ config }) => ({ output: { size: config.size } }) },
    );
    await sweep.run();
    const url = await serve(sweep.design, { store: sweep.store });
    const { page } = await openPage(`${url}example?id=e0`, {
      viewport: { width: 360, height: 800 },
    });
    expect(await page.locator("table.diff + p").textContent()).toBe("Every field differs.");
    expect(await layoutFaults(page)).toEqual([]);
  },
);

browserTest("a person completes a blind review by keyboard, and can go back", async () => {
  const sweep = bench({ examples: examplesOf(3) });
  await sweep.run();
  const { page } = await openPage(
    `${await serve(sweep.design, { store: sweep.store })}review?queue=whole`,
  );
  const press = (key) => Promise.all([page.waitForEvent("load"), page.keyboard.press(key)]);
  const pickByNumber = async () => {
    expect(await page.locator("main").innerHTML()).not.toMatch(/small|large|terse|chatty|formal/);
    const outputs = await page.locator("article pre").allTextContents();
    const { best, worst } = byNumber({
      candidates: outputs.map((output, slot) => ({ output, label: "abcde"[slot] })),
    });
    await page.keyboard.type(best + worst);
    await press("Enter");
  };
  await page.locator("[name=reviewer]").pressSequentially("first");
  await press("Enter");
  await press("=");
  await press("Backspace");
  for (const _ of range(3)) await pickByNumber();
  expect(await page.locator("main").textContent()).toContain("Nothing is left to review");
  expect((await sweep.fit()).agreement).toMatchObject([
    { judges: [expect.any(String), "people"], sets: 3, observed: 1 },
  ]);
});

browserTest("a wide Markdown table scrolls inside its card", async () => {
  const row = (cell) =>
    `|${range(30)
      .map(() => cell)
      .join("|")}|`;
  const rows = ["a", "b"].map((config, score) => ({
    ...{ example: "e", config, score },
    output: [row("heading"), row("---"), row(config)].join("\n"),
  }));
  const { page } = await openPage(`${await serve(file("results.json", rows))}example?id=e`);
  for (const media of ["screen", "print"]) {
    await page.emulateMedia({ media });
    const overflows = (cards) => cards.map((card) => card.scrollWidth > card.clientWidth);
    expect(await page.locator("article").evaluateAll(overflows)).toEqual([false, false]);
  }
});

browserTest(
  "a packet loses nothing to a second tab or person, and sends what it shows",
  async () => {
    const sweep = bench({ factors: { size: ["small", "large"] }, examples: examplesOf(3) });
    await sweep.run();
    const out = folder().path("packet.html");
    await review(sweep.design, { store: sweep.store, out, sets: 3 });
    const { page } = await openPage(pathToFileURL(out).href);
    const { page: tab } = await openPage(pathToFileURL(out).href, {}, page);
    const press = async (on, ...keys) => {
      for (const key of keys) await on.keyboard.press(key);
    };
    const sentBy = async (name) => {
      await page.locator("[name=reviewer]").fill(name);
      const [download] = await Promise.all([
        page.waitForEvent("download"),
        page.getByRole("button", { name: "Download my picks" }).click(),
      ]);
      const { reviewer, picks } = JSON.parse(readFileSync(await download.path(), "utf8"));
      return [reviewer, ...picks.map(({ best, reason }) => best + reason)];
    };
    await press(page, "a", "Enter");
    await press(tab, "ArrowRight", "b", "Enter");
    await page.getByText("2 of 3 reviewed").waitFor();
    expect(await sentBy("ann")).toEqual(["ann", "A", "B"]);

    await page.getByRole("button", { name: "Back" }).click();
    await page.locator("[name=best][value=B]:visible").check();
    await page.locator("[name=reason]:visible").fill(", after all");
    expect(await sentBy("ann")).toEqual(["ann", "B, after all", "B"]);

    await page.reload();
    await page.locator("[name=reviewer]").fill("bo");
    await press(page, "Tab");
    expect(await page.locator("input:checked").count()).toBe(0);
    await page.locator("[name=best][value=A]:visible").check();
    expect(await sentBy("bo")).toEqual(["bo", "A"]);
    expect(await sentBy("Ann")).toEqual(["Ann", "B, after all", "B"]);
  },
);

const lettersOn = async (page) => {
  const outputs = await page.locator("article pre:visible").allTextContents();
  const { best, worst } = byNumber({
    candidates: outputs.map((output, slot) => ({ output, label: "abcde"[slot] })),
  });
  return best + worst;
};

browserTest("two people share a review, and a doubled key or click decides one set", async () => {
  const sweep = bench();
  await sweep.run();
  const url = await serve(sweep.design, { store: sweep.store });
  const pages = [];
  for (const name of ["ann", "bo"])
    pages.push((await openPage(`${url}review?reviewer=${name}`)).page);
  for (const page of [...pages, ...pages, ...pages]) {
    await page.keyboard.type(await lettersOn(page));
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
  }
  const count = () =>
    sweep.rows("SELECT count(*) AS picks, count(DISTINCT key) AS sets FROM reviews");
  expect(count()).toEqual([{ picks: 6, sets: 6 }]);
  expect((await sweep.fit({ basis: "people" })).fit).toMatchObject({ picks: 6, decisiveShare: 1 });

  const [page] = pages;
  await page.clock.setFixedTime(0);
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("=")]);
  await page.keyboard.press("=");
  const { x, y } = await page.getByText("All equal", { exact: true }).boundingBox();
  await page.mouse.move(x + 5, y + 5);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.goto(`${url}review`);
  expect([count()[0].picks, await page.locator("[name=reviewer]").inputValue()]).toEqual([
    7,
    "ann",
  ]);
});

browserTest(
  "a packet is blind, needs no network, survives a reload, and is imported once",
  async () => {
    const sweep = bench(
      {
        examples: examplesOf(24).map((own) => ({
          ...own,
          input: `${own.input} </script>${HOSTILE}`,
        })),
      },
      { picker: (input) => ({ ...byNumber(input), reason: "The judge's reason." }) },
    );
    await sweep.run();
    const [{ path }, { store }] = [folder(), sweep];
    await review(sweep.design, { store, out: path("packet.html"), sets: 5 });
    const { page, requests } = await openPage(`file://${path("packet.html")}`);
    expect(await page.locator("main").innerHTML()).not.toMatch(
      /small|large|terse|chatty|formal|judge's reason/,
    );
    for (const done of range(5)) {
      if (done === 2) await page.reload();
      expect(await page.locator("#progress").textContent()).toContain(`${done} of 5 reviewed`);
      await page.keyboard.type(await lettersOn(page));
      await page.keyboard.press("Enter");
    }
    await page.keyboard.press("Backspace");
    expect(await page.locator("input:checked:visible").count()).toBe(2);
    await page.locator("[name=reviewer]").fill("cy");
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("button", { name: "Download my picks" }).click(),
    ]);
    await download.saveAs(path("picks.json"));
    expect(requests.filter((own) => !/^(file|blob):/.test(own))).toEqual([]);

    const { imported, result } = await review(sweep.design, {
      store,
      import: [path("picks.json"), path("picks.json")],
    });
    expect(imported).toMatchObject([
      { reviewer: "cy", added: 5 },
      { added: 0, known: 5 },
    ]);
    expect([result.fit.picks, result.agreement[0].observed]).toEqual([5, 1]);
  },
);

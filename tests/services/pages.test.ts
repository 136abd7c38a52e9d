// What only a browser shows: live updates, print, direction of text, the keyboard and accessibility.
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { expect } from "vitest";
import { compare, monitor, report, review, route } from "../../src/index.ts";
import { view } from "../../src/viewer/server.ts";
import { accessibilityFaults, browserTest, openPage } from "../helpers/browser.ts";
import { file, folder } from "../helpers/files.ts";
import { games, range } from "../helpers/results.ts";
import { bench, examplesOf, quality } from "../helpers/sweeps.ts";
import { serve } from "../helpers/viewer.ts";

async function reportOf(source, options) {
  const out = folder().path("report.html");
  await report(source, { out, ...options });
  return (await openPage(pathToFileURL(out).href)).page;
}

browserTest("a live update keeps the reader's place, focus, typing and label", async () => {
  const sweep = bench({ examples: examplesOf(40) });
  await sweep.run({ limit: 30 });
  const url = await serve(sweep.design, { store: sweep.store });
  const [{ page: front }, { page }] = [
    await openPage(url),
    await openPage(`${url}sets`, { viewport: { width: 900, height: 400 } }),
  ];
  await front.getByText("How this was worked out").click();
  await page.locator("#search").pressSequentially("half typ");
  await page.evaluate(() => scrollTo(0, 500));
  const top = async () => (await page.locator("#set-20").boundingBox()).y;
  const before = await top();

  await sweep.run();
  await sweep.run({ label: "newer", limit: 3 });
  await page.locator("option[value=newer]").waitFor({ state: "attached" });
  await page.getByText("40 comparisons.").waitFor();
  await page.keyboard.type("ed");
  expect(await page.locator("#search").inputValue()).toBe("half typed");
  await page.evaluate(() => scrollTo(0, 500));
  expect(await top()).toBe(before);
  await front.getByText("This rests on 40 examples").waitFor();
  expect([
    await front.locator("[name=label]").inputValue(),
    await front.getByText("Sampling").isVisible(),
  ]).toEqual(["default", true]);

  await front.selectOption("[name=label]", "newer");
  await front.getByText("This rests on 3 examples").waitFor();
  await front.goBack();
  expect(await front.locator("[name=label]").inputValue()).toBe("default");
});

browserTest(
  "an example and the table of examples stay as they are while the order changes",
  async () => {
    const agent = ({ config, example }) => {
      const score = Number((config.size === "small") === example.id < "e2");
      return { output: config.size, score: example.id === "e0" ? 1 : score };
    };
    const sweep = bench(
      {
        factors: { size: ["small", "large"] },
        examples: examplesOf(9),
        judge: { metric: "recorded" },
      },
      { agent },
    );
    await sweep.run({ limit: 2 });
    const url = await serve(sweep.design, { store: sweep.store });
    const { page } = await openPage(`${url}example?id=e0`);
    const { page: table } = await openPage(`${url}examples`, {}, page);
    const order = async () => [
      await page.locator("article h3, tbody th").allTextContents(),
      await table.locator("thead th").allTextContents(),
    ];
    const before = await order();
    await sweep.run();
    await sweep.run({ label: "newer", limit: 1 });
    for (const each of [page, table])
      await each.locator("option[value=newer]").first().waitFor({ state: "attached" });
    expect(await order()).toEqual(before);

    await page.selectOption("[name=label]", "newer");
    await page.waitForURL(/label=newer/);
    expect(await page.locator("h2").first().textContent()).toBe("Example e0");
  },
);

browserTest(
  "a page says when the viewer has stopped, and no longer that the sweep runs",
  async () => {
    let release = () => {};
    const sweep = bench({ examples: examplesOf(1) });
    const asked = new Promise((onAsked) => {
      sweep.picker = () =>
        new Promise((answer) => {
          release = () => answer({ best: "A", worst: "B" });
          onAsked();
        });
    });
    const running = sweep.run();
    await asked;
    const { url, close } = await view(sweep.design, { store: sweep.store, port: 0 });
    const { page, complaints } = await openPage(url);
    expect(await page.locator("main").textContent()).toContain("Running");
    close();
    release();
    await running;
    await page.getByText("The viewer has stopped").waitFor({ timeout: 20_000 });
    expect(await page.locator("main").textContent()).not.toContain("Running");
    await page.close();
    for (const said of complaints.splice(0)) expect(said).toContain("net::ERR_");
  },
);

browserTest("an open set gets its verdict, and the page does not move", async () => {
  const sweep = bench({
    examples: examplesOf(1).map((own) => ({ ...own, input: "line\n".repeat(30) })),
  });
  const { picker } = sweep;
  let release = () => {};
  const asked = new Promise((onAsked) => {
    sweep.picker = (input) =>
      new Promise((answer) => {
        release = () => answer({ ...picker(input), reason: "Here at last." });
        onAsked();
      });
  });
  const running = sweep.run();
  await asked;
  const url = await serve(sweep.design, { store: sweep.store });
  expect(await (await openPage(url)).page.locator("main p").first().textContent()).toMatch(
    /^Running: 0 of 1 comparison/,
  );
  const { page } = await openPage(`${url}sets/1`, { viewport: { width: 900, height: 300 } });
  await page.getByText("It is waiting for the judge.").waitFor();
  await page.evaluate(() => scrollTo(0, 300));
  const top = async () => (await page.locator(".example pre").first().boundingBox()).y;
  const before = await top();
  release();
  await running;
  await page.getByText("Here at last.").waitFor();
  expect(Math.abs((await top()) - before)).toBeLessThan(1);
});

browserTest(
  "a long table folds on the screen, and is whole in print with its axis on each page",
  async () => {
    const names = range(8).map((i) => `averylongmetricnamewithoutabreak${i}end`);
    const sweep = bench({
      ...{
        factors: { model: range(90).map((i) => `m${i}`) },
        examples: examplesOf(2),
        sampling: { setSize: 90 },
        judge: { metric: names[0] },
      },
      metrics: Object.fromEntries(names.map((name) => [name, { type: "length" }])),
    });
    await sweep.run();
    const page = await reportOf(sweep.design, { store: sweep.store });
    const rows = page.locator("#Configs > .table tbody tr:visible");
    expect(await rows.count()).toBe(20);
    await page.locator("#Configs > .table summary").press("Enter");
    expect(await rows.count()).toBe(90);

    await page.reload();
    const pages = execFileSync(
      "pdftotext",
      ["-layout", file("report.pdf", await page.pdf()), "-"],
      { encoding: "utf8" },
    ).split("\f");
    expect(pages.slice(0, 2).map((text) => /Verdict\s/.test(text))).toEqual([true, true]);
    await page.setViewportSize({ width: 720, height: 900 });
    await page.emulateMedia({ media: "print" });
    const last = page.getByRole("columnheader", { name: names[7] });
    const { x, width } = await last.boundingBox();
    expect(x + width).toBeLessThanOrEqual(721);
  },
);

browserTest("Hebrew beside C++ is as typed, and a phone keeps the headings of text", async () => {
  const page = await reportOf(games(["עברית/C++", "other", 12, 8]));
  const lefts = await page
    .locator("#Configs tbody th")
    .first()
    .evaluate((cell) =>
      [1, 2].map((index) => {
        const letter = document.createRange();
        letter.setStart(cell.lastChild, index);
        letter.setEnd(cell.lastChild, index + 1);
        return letter.getBoundingClientRect().left;
      }),
    );
  expect(lefts[0]).toBeLessThan(lefts[1]);
  await page.setViewportSize({ width: 360, height: 800 });
  expect(
    await page
      .locator("#Configs td.text")
      .first()
      .evaluate((cell) => getComputedStyle(cell, "::before").content),
  ).toContain("Verdict");
});

browserTest(
  "every page passes the accessibility check, and the keyboard reaches an output",
  async () => {
    const agent = (input) => ({
      output: `# Answer\n\n**${quality(input).output}** ![x](http://127.0.0.1:9/x.png) <script>alert(1)</script>`,
      cost: input.config.size.length + input.config.style.length,
      trace: [
        {
          role: "assistant",
          content: [{ type: "tool_use", id: "1", name: "lookup", input: { q: "x" } }],
        },
      ],
    });
    const picker = ({ candidates: [best, worst] }) => ({
      best: best.label,
      worst: worst.label,
      reason: "It is clearer.",
    });
    const examples = examplesOf(4).map((own, i) => ({ ...own, kind: `k${i % 2}` }));
    const sweep = bench(
      {
        examples,
        factors: { size: ["small", "large"], style: ["terse", "chatty"] },
        metrics: { exact: { type: "exact" } },
      },
      { agent, picker },
    );
    const [{ design, store }, { path }] = [sweep, folder()];
    for (const label of ["old", "new"]) await sweep.run({ label });
    await monitor(design, file("traces.jsonl", '{"input":"q","output":"a","expected":"b"}\n'), {
      store,
    });
    await compare(design, {
      store,
      baselineLabel: "old",
      candidateLabel: "new",
      out: [path("gate.html")],
    });
    await route(design, { store, segment: ["kind"], report: path("route.html") });
    await review(design, { store, out: path("packet.html"), sets: 1 });
    await report(design, { store, out: path("report.html") });
    const url = await serve(design, { store });
    const { page, requests } = await openPage(`${url}examples`);

    await page.locator(".examples td a").first().press("Enter");
    await page.locator(".prose strong").first().waitFor();
    await page.locator(".trace > summary").first().press("Enter");
    await page.locator(".step > summary", { hasText: "Calls lookup" }).first().press("Enter");
    expect(await page.locator(".step dd").first().isVisible()).toBe(true);
    expect(await page.locator("main :is(img, script)").count()).toBe(0);
    await page.goto(`${url}sets/1`);
    await page.keyboard.press("ArrowRight");
    await page.waitForURL(/sets\/2/);

    const faults = [];
    const pages = [
      "examples",
      "example?id=e0&against=old",
      "sets",
      "sets/1",
      "review?reviewer=ann",
      "agreement",
      "history",
      "production?reviewer=ann",
    ];
    for (const address of [
      ...pages.map((own) => url + own),
      ...["report", "gate", "route", "packet"].map(
        (own) => pathToFileURL(path(`${own}.html`)).href,
      ),
    ]) {
      await page.goto(address);
      faults.push(...(await accessibilityFaults(page)));
    }
    expect(faults).toEqual([]);
    expect(requests.filter((own) => !own.startsWith(url) && !own.startsWith("file:"))).toEqual([]);
  },
);

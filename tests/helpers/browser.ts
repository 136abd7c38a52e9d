import axe from "axe-core";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { onPath, testNeeding } from "./needs.ts";

const CHROMIUM = process.env.BESTWORST_CHROMIUM ?? onPath("chromium");

export const browserTest = testNeeding(CHROMIUM, "Chromium on PATH, or in BESTWORST_CHROMIUM");

let launching = null;
// Test files share this module, so a later one may need a browser again.
afterAll(async () => {
  await (await launching)?.close();
  launching = null;
});

/**
 * A page that notes its requests. Any console message, script error or dialog fails the test.
 * @param beside A page in whose browser this one is another tab.
 */
export async function openPage(url, options = {}, beside = undefined) {
  launching ??= chromium.launch({
    executablePath: CHROMIUM,
    args: ["--disable-background-networking"],
  });
  const context = beside?.context() ?? (await (await launching).newContext(options));
  const page = await context.newPage();
  const [requests, complaints] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  for (const event of ["console", "pageerror", "dialog"])
    page.on(event, (said) => complaints.push(String(said.text?.() ?? said)));
  onTestFinished(async () => {
    await context.close();
    expect(complaints).toEqual([]);
  });
  await page.goto(url);
  return { page, requests, complaints };
}

/** The texts that stick out of the page or of their chart, or that overlap another in their chart. */
export function layoutFaults(page) {
  return page.evaluate(() => {
    const faults =
      document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
    for (const chart of document.querySelectorAll("figure, th.strip")) {
      const frame = chart.getBoundingClientRect();
      const labels = [...chart.querySelectorAll(".label")]
        .filter((label) => label.checkVisibility())
        .map((label) => [label.textContent, label.getBoundingClientRect()]);
      for (const [index, [text, box]] of labels.entries()) {
        if (box.left < frame.left - 1 || box.right > frame.right + 1)
          faults.push(`${text} is outside its chart`);
        for (const [otherText, other] of labels.slice(0, index)) {
          if (
            box.left < other.right &&
            other.left < box.right &&
            box.top < other.bottom - 2 &&
            other.top < box.bottom - 2
          )
            faults.push(`${text} overlaps ${otherText}`);
        }
      }
    }
    return faults;
  });
}

export const openAll = (page) =>
  page.evaluate(() => {
    for (const details of document.querySelectorAll("details")) details.open = true;
  });

/** What axe finds serious or critical on a page with everything opened, in the light and in the dark. */
export async function accessibilityFaults(page) {
  await openAll(page);
  await page.evaluate(axe.source);
  const faults = [];
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    const only =
      colorScheme === "dark" ? { runOnly: ["color-contrast", "link-in-text-block"] } : {};
    const violations = await page.evaluate(
      async (options) => (await window.axe.run(options)).violations,
      { ...only, preload: false, resultTypes: ["violations"] },
    );
    for (const { id, impact, nodes } of violations)
      if (/serious|critical/.test(impact))
        faults.push(`${page.url()} ${colorScheme} ${id}: ${nodes[0].html}`);
  }
  return faults;
}

import { onTestFinished } from "vitest";
import { view } from "../../src/viewer/server.ts";

/** Text that would act as markup, a formula or a terminal command if it were not kept as text. */
export const HOSTILE = `=1+1 </title></pre><img src=x onerror=alert(1)> **b** [l](u) a|b \`c\` &amp; "q"`;

/** A kept connection can time out unnoticed while a test, which shares the server's thread, is fitting. */
const ONCE = { headers: { connection: "close" } };

/** Serves a design for the length of a test, and gives its address. */
export async function serve(design, options) {
  const { url, close } = await view(design, { port: 0, ...options });
  onTestFinished(close);
  return url;
}

/** Submits the next review in someone's queue, choosing by `pick(outputs)`. False if none is left. */
export async function review(url, reviewer, pick, queue = "whole") {
  const { document } = (await import("linkedom")).parseHTML(
    await (await fetch(`${url}review?reviewer=${reviewer}&queue=${queue}`, ONCE)).text(),
  );
  const form = document.querySelector("#review");
  if (!form) return false;
  const hidden = [...form.querySelectorAll("[type=hidden]")].map(({ name, value }) => [
    name,
    value,
  ]);
  const candidates = [...form.querySelectorAll("article")].map((card) => ({
    label: card.querySelector("kbd").textContent,
    output: card.querySelector("pre").textContent.trim(),
  }));
  const body = new URLSearchParams([...hidden, ...Object.entries(pick({ candidates }))]);
  const reply = await fetch(new URL(form.getAttribute("action"), url), {
    method: "POST",
    body,
    headers: { ...ONCE.headers, origin: url.slice(0, -1) },
    redirect: "manual",
  });
  if (reply.status !== 303) throw new Error(await reply.text());
  return true;
}

/** The text of a page's main part. */
export async function mainAt(url) {
  const { document } = (await import("linkedom")).parseHTML(await (await fetch(url, ONCE)).text());
  return document.querySelector("main").textContent.replace(/\s+/g, " ");
}

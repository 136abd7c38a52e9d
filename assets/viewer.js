// The viewer's pages are whole without this. It adds instant filters and live updates.
import { Idiomorph } from "/idiomorph.js";

const POLL_MS = 1000;
const main = document.querySelector("main");

// Arrow keys change a closed menu one step at a time, so those wait for its button.
let isByKey = false;
for (const type of ["keydown", "pointerdown"])
  document.addEventListener(type, () => {
    isByKey = type === "keydown";
  });
document.addEventListener("change", ({ target }) => {
  if (!isByKey && target.matches("[data-instant] select")) target.form.requestSubmit();
});

// After Back, a browser restores a menu as it was left, which names the page that came next.
addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("[data-instant]")) form.reset();
});

// An address without a label would mean another sweep once a newer one starts.
const here = new URL(location.href);
if (main.dataset.label && !here.searchParams.get("label")) {
  here.searchParams.set("label", main.dataset.label);
  history.replaceState(null, "", here);
}

// A reviewer's name is offered again at their next visit.
const typed = here.searchParams.get("reviewer");
const field = document.querySelector("input[list=reviewers]");
if (field) field.value = localStorage.getItem("reviewer") ?? "";
else if (typed) localStorage.setItem("reviewer", typed);
if (field?.value) field.addEventListener("focus", () => field.select(), { once: true });

const stopped = Object.assign(document.createElement("p"), {
  className: "warning",
  role: "alert",
  textContent:
    "The viewer has stopped, so this page is no longer updated, and nothing can be saved. Start it again with bestworst view.",
});

/** Changes only what differs, so the reader keeps their place, their focus, their typing and what they have opened. */
function redraw(text) {
  const { body } = new DOMParser().parseFromString(text, "text/html");
  const anchor = [...main.querySelectorAll("[id]")].find(
    (element) => scrollY > 0 && element.getBoundingClientRect().top >= 0,
  );
  const top = anchor?.getBoundingClientRect().top;
  const chosen = [...document.querySelectorAll("select")].map((menu) => [menu, menu.value]);
  Idiomorph.morph(document.body, [...body.childNodes], {
    morphStyle: "innerHTML",
    ignoreActiveValue: true,
    callbacks: {
      beforeAttributeUpdated: (name, node) =>
        !/^(open|checked)$/.test(name) && !(name === "value" && node.type === "search"),
    },
  });
  // A menu may have been changed by keyboard, and not yet sent.
  for (const [menu, value] of chosen) if (menu === document.activeElement) menu.value = value;
  if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - top);
}

async function refresh() {
  if (document.hidden) return;
  const revision = await (await fetch(`/revision${here.search}`)).text();
  const wasStopped = stopped.isConnected;
  stopped.remove();
  if (!main.dataset.revision || !getSelection().isCollapsed) return;
  if (revision === main.dataset.revision && !wasStopped) return;
  const again = new URL(here);
  for (const [name, value] of new URLSearchParams(main.dataset.pinned))
    again.searchParams.set(name, value);
  const reply = await fetch(again);
  if (reply.ok) redraw(await reply.text());
}

/** Without the viewer, nobody knows whether a sweep is still running. */
function sayStopped() {
  if (main.dataset.revision?.endsWith("true")) main.querySelector(".state")?.remove();
  if (!stopped.isConnected) main.prepend(stopped);
}

// A large sweep takes a while to fit, so the pause grows with it and leaves the machine to the sweep.
for (let pause = POLL_MS; main.dataset.label; ) {
  await new Promise((wake) => setTimeout(wake, pause));
  const started = performance.now();
  await refresh().catch(sayStopped);
  pause = POLL_MS + 4 * (performance.now() - started);
}

// The viewer's pages are whole without this. It adds instant filters and live updates.

const POLL_MS = 2000;

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-instant] select")) target.form.requestSubmit();
});

// A reviewer's name is offered again at their next visit.
const typed = new URLSearchParams(location.search).get("reviewer");
const field = document.querySelector("input[list=reviewers]");
if (field) field.value = localStorage.getItem("reviewer") ?? "";
else if (typed) localStorage.setItem("reviewer", typed);
if (field?.value) field.addEventListener("focus", () => field.select(), { once: true });

/** Redraws the page when the store has changed, unless the reader is in the middle of something. */
async function refresh() {
  const main = document.querySelector("main");
  const isBusy =
    document.hidden ||
    document.activeElement.matches("main input, main select") ||
    !getSelection().isCollapsed;
  if (isBusy || (await (await fetch("/revision")).text()) === main.dataset.revision) return;
  const fresh = new DOMParser().parseFromString(
    await (await fetch(location.href)).text(),
    "text/html",
  );
  main.replaceWith(fresh.querySelector("main"));
}

// A large sweep takes a while to fit, so the pause grows with it and leaves the machine to the sweep.
for (let pause = POLL_MS; document.querySelector("main[data-revision]"); ) {
  await new Promise((wake) => setTimeout(wake, pause));
  const started = performance.now();
  await refresh().catch(() => {}); // The viewer may have been stopped; the page stays as it is.
  pause = POLL_MS + 4 * (performance.now() - started);
}

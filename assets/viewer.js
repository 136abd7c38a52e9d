// The viewer's pages are whole without this. It adds keys, instant filters and live updates.

const POLL_MS = 2000;

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-instant] select")) target.form.requestSubmit();
});

/** A letter picks the best, the next one the worst, and a third starts again. */
function pick(form, letter) {
  const radio = (name) => form.querySelector(`[name="${name}"][value="${letter}"]`);
  if (!radio("best")) return;
  const { best, worst } = form.elements;
  const isSecond = best.value && !worst.value && best.value !== letter;
  for (const other of worst) other.checked = false;
  const chosen = radio(isSecond ? "worst" : "best");
  chosen.checked = true;
  chosen.scrollIntoView({ block: "nearest" });
}

document.addEventListener("keydown", (event) => {
  const { key, target, repeat, altKey, ctrlKey, metaKey } = event;
  if (repeat || altKey || ctrlKey || metaKey || target.matches("input:not([type=radio]), select"))
    return;
  if (key === "Enter" && target.matches("a, button, summary")) return;
  if (key === "ArrowRight" && target.matches("input")) return;
  const control = [...document.querySelectorAll("[data-key]")].find(
    ({ dataset }) => dataset.key === key,
  );
  const form = document.querySelector("#review");
  if (control) {
    event.preventDefault();
    control.click();
  } else if (form && /^[a-z]$/i.test(key)) pick(form, key.toUpperCase());
});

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

// Shows a packet's sets one at a time, keeps the picks in this browser, and saves them as a file.

const { packet, name, label } = document.querySelector("main").dataset;
const forms = [...document.querySelectorAll(".review")];
const send = document.querySelector("#send");
const storageKey = `bestworst-picks-${packet}`;
const state = { at: 0, reviewer: "", picks: {} };
let canKeep = true;

function keep() {
  try {
    localStorage.setItem(storageKey, JSON.stringify(state));
  } catch {
    canKeep = false;
  }
}

function show(at) {
  state.at = Math.max(0, Math.min(forms.length, at));
  keep();
  for (const [index, form] of forms.entries()) form.hidden = index !== state.at;
  document.querySelector("#end").hidden = state.at < forms.length;
  const done = Object.keys(state.picks).length;
  const saved = state.picks[forms[state.at]?.elements.key.value];
  document.querySelector("#progress").textContent = [
    state.at < forms.length && `Set ${state.at + 1} of ${forms.length}.`,
    `${done} of ${forms.length} reviewed.`,
    saved?.tie && "You called this one all equal.",
    !canKeep && "This browser keeps nothing, so download before you close the page.",
  ]
    .filter(Boolean)
    .join(" ");
  document.activeElement.blur();
  scrollTo(0, 0);
}

try {
  Object.assign(state, JSON.parse(localStorage.getItem(storageKey)));
} catch {
  canKeep = false;
}

for (const form of forms) {
  const { elements } = form;
  const saved = state.picks[elements.key.value];
  for (const field of saved ? ["best", "worst", "reason"] : [])
    elements[field].value = saved[field] ?? "";
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const { set, key, best, worst, reason } = Object.fromEntries(new FormData(form));
    const isTie = event.submitter?.name === "tie";
    if (!isTie && best === worst) {
      document.querySelector("#progress").textContent =
        "Pick one output as the best, and another as the worst.";
      return;
    }
    if (isTie) for (const radio of form.querySelectorAll(":checked")) radio.checked = false;
    state.picks[key] = {
      set,
      key,
      example: form.dataset.example,
      reason,
      at: Date.now(),
      ...(isTie ? { tie: true } : { best, worst }),
    };
    show(state.at + 1);
  });
}

document.addEventListener("click", ({ target }) => {
  if (target.dataset.move) show(state.at + Number(target.dataset.move));
});

send.elements.reviewer.value = state.reviewer;
send.addEventListener("input", () => {
  state.reviewer = send.elements.reviewer.value;
  keep();
});
send.addEventListener("submit", (event) => {
  event.preventDefault();
  const { reviewer, picks } = state;
  const text = JSON.stringify({
    format: "bestworst-picks",
    version: 1,
    name,
    label,
    reviewer,
    picks: Object.values(picks),
  });
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), {
    href,
    download: `picks-${reviewer}-${packet}.json`,
  }).click();
});

show(state.at);

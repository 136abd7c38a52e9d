// Shows a packet's sets one at a time, keeps the picks in this browser, and saves them as a file.
// Each pick is stored on its own, under its reviewer's name, as soon as it changes. So neither another tab
// nor another person can overwrite it, and what a set shows is what is sent.

const { packet, version, name, label } = document.querySelector("main").dataset;
const forms = [...document.querySelectorAll(".review")];
const send = document.querySelector("#send");
const problem = document.querySelector("#problem");

/** What this browser refused to store. */
const unkept = new Map();
const keyOf = (...parts) => `bestworst-${packet} ${JSON.stringify(parts)}`;

function read(key) {
  try {
    return unkept.has(key) ? unkept.get(key) : JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

function write(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    unkept.delete(key);
  } catch {
    unkept.set(key, value);
  }
}

// A tab remembers its own reviewer over a reload, whoever has used another since.
let reviewer = history.state?.reviewer ?? read(keyOf("reviewer")) ?? "";
let at = read(keyOf("place", reviewer.toLowerCase())) ?? 0;

const pickKey = (form, who = reviewer) => keyOf("pick", who.toLowerCase(), form.elements.key.value);
const isWhole = (pick) => pick?.tie || (pick?.best && pick.worst && pick.best !== pick.worst);
const allPicks = () => forms.map((form) => read(pickKey(form)));

function keep(form, isTie) {
  const { set, key, best, worst, reason } = Object.fromEntries(new FormData(form));
  const choice = isTie ? { tie: true } : { best, worst };
  write(pickKey(form), {
    set,
    key,
    example: form.dataset.example,
    reason,
    at: Date.now(),
    ...choice,
  });
  complain("");
}

function complain(text) {
  problem.textContent = text;
  problem.hidden = !text;
}

function showProgress() {
  const picks = allPicks();
  const halfDone = picks.flatMap((pick, index) =>
    index !== at && (pick?.best || pick?.worst) && !isWhole(pick) ? index + 1 : [],
  );
  document.querySelector("#progress").textContent = [
    at < forms.length && `Comparison ${at + 1} of ${forms.length}.`,
    `So far: ${picks.filter(isWhole).length} of ${forms.length} reviewed${reviewer && ` by ${reviewer}`}.`,
    picks[at]?.tie && "You called this one all equal.",
    halfDone.length > 0 &&
      `Unfinished, and left out of the download: number ${halfDone.join(", ")}.`,
    unkept.size > 0 && "This browser keeps nothing, so download before you close the page.",
  ]
    .filter(Boolean)
    .join(" ");
}

/** Sets every form to what is stored for this reviewer. */
function showPicks() {
  for (const form of forms) {
    const pick = read(pickKey(form));
    for (const radio of form.querySelectorAll("[type=radio]"))
      radio.checked = pick?.[radio.name] === radio.value;
    form.elements.reason.value = pick?.reason ?? "";
  }
  showProgress();
}

function goTo(index) {
  at = Math.max(0, Math.min(forms.length, index));
  write(keyOf("place", reviewer.toLowerCase()), at);
  for (const [place, form] of forms.entries()) form.hidden = place !== at;
  document.querySelector("#end").hidden = at < forms.length;
  complain("");
  showProgress();
  document.activeElement.blur();
  scrollTo(0, 0);
}

/** Picks that were made before any name was given go to the first name. All others stay with theirs. */
function become(typed) {
  const next = typed.trim().replace(/\s+/g, " ") || reviewer;
  for (const form of reviewer === "" && next !== "" ? forms : []) {
    const pick = read(pickKey(form));
    if (!pick) continue;
    write(pickKey(form, next), pick);
    write(pickKey(form), null);
  }
  const [before, hadPicks] = [reviewer, allPicks().some(isWhole)];
  reviewer = next;
  send.elements.reviewer.value = reviewer;
  history.replaceState({ reviewer }, "");
  write(keyOf("reviewer"), reviewer);
  showPicks();
  if (before === "" || before.toLowerCase() === reviewer.toLowerCase()) return;
  goTo(read(keyOf("place", reviewer.toLowerCase())) ?? 0);
  if (hadPicks)
    complain(`The picks of ${before} are kept under that name. Type it to see them again.`);
}

// These are on the document, so that they follow the handler that fills in the other end of a pair.
for (const type of ["change", "input"])
  document.addEventListener(type, ({ target: { form, name: field } }) => {
    if (!forms.includes(form) || (type === "input") !== (field === "reason")) return;
    keep(form, field === "reason" && read(pickKey(form))?.tie);
    showProgress();
  });

for (const form of forms)
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (event.submitter?.name === "tie") {
      keep(form, true);
      showPicks();
    }
    if (isWhole(read(pickKey(form)))) goTo(at + 1);
    else complain("Pick one output as the best, and another as the worst.");
  });

document.addEventListener("click", ({ target }) => {
  if (target.dataset.move) goTo(at + Number(target.dataset.move));
});

addEventListener("storage", ({ key }) => {
  if (key === keyOf("reviewer") && reviewer === "") become(read(key) ?? "");
  else showPicks();
});

send.addEventListener("change", ({ target }) => become(target.value));
send.addEventListener("submit", (event) => {
  event.preventDefault();
  const picks = allPicks().filter(isWhole);
  if (picks.length === 0) {
    // Enter in the name's field comes here too.
    document.activeElement.blur();
    if (problem.hidden)
      complain("Now pick the best and the worst. There is nothing to download yet.");
    return;
  }
  const text = JSON.stringify({
    format: "bestworst-picks",
    version: Number(version),
    name,
    label,
    reviewer,
    picks,
  });
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), {
    href,
    download: `picks-${reviewer}-${packet}.json`,
  }).click();
});

become(reviewer);
goTo(at);

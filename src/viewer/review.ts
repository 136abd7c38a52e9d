import { html } from "hono/html";
import { InputError } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { plural, quote } from "../core/words.ts";
import { blind } from "../judges/blinding.ts";
import { labelOf, readJudgment } from "../judges/judge.ts";
import type { Html } from "../report/html.ts";
import { agreementSentences } from "../report/sentences.ts";
import { inReviewOrder } from "../results/judged-sets.ts";
import type { Lineup } from "../results/sweep.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import { judgeNames, type StoredDesign } from "../spec/stored.ts";
import { type Content, carried, exampleHtml, type Query, verbatim } from "./frame.ts";
import { setTable } from "./set-list.ts";
import type { Snapshot } from "./site.ts";

const LONGEST_NAME = 80;

/** Undefined for a set that there is nothing to pick from, yet or at all. */
function lineupOf({ view }: Snapshot, set: PlannedSet): Lineup | undefined {
  const fingerprint = view.exampleFingerprint(set.example);
  const members = view.members(set);
  const lineup =
    fingerprint !== undefined && members.every(({ output }) => output)
      ? view.lineup(fingerprint, members)
      : undefined;
  return lineup && lineup.candidates.length > 1 && lineup.candidates.length <= LIMITS.pickSetSize
    ? lineup
    : undefined;
}

export function reviewerOf(design: StoredDesign, typed = ""): string {
  const name = typed.trim().normalize("NFC");
  if (name === "" || name.length > LONGEST_NAME)
    throw new InputError("bad-reviewer", `Give your name, in at most ${LONGEST_NAME} characters.`);
  if (judgeNames(design).includes(name))
    throw new InputError(
      "bad-reviewer",
      `${quote(name)} already names a judge or a metric. Choose another name.`,
    );
  return name;
}

/** The next set that nobody has reviewed or, failing that, the next that this person has not. */
function nextFor(
  snapshot: Snapshot,
  reviewer: string,
  after: string | undefined,
): PlannedSet | undefined {
  const queue = inReviewOrder(snapshot.sets);
  const start = queue.findIndex((set) => snapshot.numberOf(set) === Number(after)) + 1;
  let second: PlannedSet | undefined;
  for (const set of [...queue.slice(start), ...queue.slice(0, start)]) {
    const lineup = lineupOf(snapshot, set);
    const reviews = lineup && snapshot.view.results.reviews(lineup.key);
    if (reviews?.length === 0) return set;
    if (reviews?.every((review) => review.reviewer !== reviewer)) second ??= set;
  }
  return second;
}

export function reviewPage(snapshot: Snapshot, query: Query): Content {
  const title = "Review";
  if (!query.reviewer) {
    const body = html`<h2>Review</h2><p>Pick the best and the worst of each set, without knowing the configs. Your picks are stored under your name, apart from the judge's.</p>
<form action="/review" class="filters">${carried(snapshot.link(""))}<label>Your name <input name="reviewer" required autofocus maxlength="${LONGEST_NAME}"></label><button>Start</button></form>`;
    return { title, body };
  }
  const reviewer = reviewerOf(snapshot.designAsRun, query.reviewer);
  const set = query.set
    ? snapshot.setNumbered(query.set)
    : nextFor(snapshot, reviewer, query.after);
  const lineup = set && lineupOf(snapshot, set);
  const back =
    query.after &&
    html`<a data-key="Backspace" href="${snapshot.link("/review", { reviewer, set: query.after })}">Back</a>`;
  const done = html`<span class="note">${plural(snapshot.view.results.reviewCount(reviewer), "set")} reviewed by <bdi>${reviewer}</bdi></span>`;
  if (!set || !lineup)
    return {
      title,
      live: true,
      body: html`<h2>Nothing is left to review</h2><p>${done} ${back} <a href="${snapshot.link("/agreement")}">See the agreement</a></p>`,
    };
  const number = snapshot.numberOf(set);
  const reference = snapshot.view.reference(set.example);
  const body = html`${exampleHtml(snapshot, set.example)}${reference && html`<h3>reference output</h3>${verbatim(snapshot.view.results.body(reference.key).output)}`}
<form method="post" action="${snapshot.link("/review")}" id="review">${carried(`?${new URLSearchParams({ reviewer, set: String(number), key: lineup.key })}`)}
<div class="cards">${lineup.candidates.map(([{ key }], position) => candidateHtml(snapshot, key, position))}</div>
<div class="filters bar"><label>Reason <input name="reason" maxlength="2000" placeholder="optional"></label>
<button data-key="Enter">Save</button><button data-key="=" name="tie" value="yes" formnovalidate>All equal</button>
<a data-key="ArrowRight" href="${snapshot.link("/review", { reviewer, after: number })}">Skip</a> ${back} ${done}
<span class="note">Keys: the best's letter, the worst's letter, <kbd>Enter</kbd>. <kbd>=</kbd> all equal, <kbd>→</kbd> skip, <kbd>Backspace</kbd> back.</span></div></form>`;
  return { title, body };
}

function candidateHtml({ view }: Snapshot, key: string, position: number): Html {
  const { output, trace } = blind(view.results.body(key), view.design.blinding);
  const label = labelOf(position);
  const choices = ["best", "worst"].map(
    (end) =>
      html`<label><input type="radio" name="${end}" value="${label}" required> ${end}</label> `,
  );
  return html`<article><h3><kbd>${label}</kbd> ${choices}</h3>${verbatim(output)}${trace !== undefined && html`<details><summary>Trace</summary>${verbatim(trace)}</details>`}</article>`;
}

/** Stores a submitted review, and gives the address of the next. */
export function saveReview(snapshot: Snapshot, form: Query): string {
  const reviewer = reviewerOf(snapshot.designAsRun, form.reviewer);
  const lineup = lineupOf(snapshot, snapshot.setNumbered(form.set));
  if (!lineup || lineup.key !== form.key)
    throw new InputError(
      "stale-review",
      "This set's outputs changed while it was shown. Open the review again.",
    );
  const judgment = readJudgment(
    { ...form, tie: form.tie !== undefined },
    lineup.candidates.length,
    true,
  );
  if ("failure" in judgment)
    throw new InputError(
      "bad-review",
      "Pick one output as the best, and another as the worst. Go back to do so.",
    );
  snapshot.view.results.saveReview(lineup.key, {
    ...judgment,
    reviewer,
    reason: judgment.reason?.trim() || null,
  });
  return snapshot.link("/review", { reviewer, after: form.set });
}

export function agreementPage(snapshot: Snapshot, { after }: Query): Content {
  const sentences = agreementSentences(snapshot.result).map((text) => html`<p>${text}</p>`);
  const body = html`<h2>Agreement</h2>${sentences.length > 0 ? sentences : html`<p>No set has two opinions yet. <a href="${snapshot.link("/review")}">Review some</a>.</p>`}
<p class="note">Kappa is 0 for agreement by chance, and 1 for full agreement.</p>
<h2>Where they differ</h2>${setTable(snapshot, "/agreement", { outcome: "disputed", after })}`;
  return { title: "Agreement", live: true, body };
}

import { html } from "hono/html";
import { plural } from "../core/words.ts";
import { blind } from "../judges/blinding.ts";
import { labelOf } from "../judges/judge.ts";
import type { Html } from "../report/html.ts";
import { agreementSentences } from "../report/sentences.ts";
import { LONGEST_NAME, lineupOf, nextToReview, reviewerOf, reviewSet } from "../review/sets.ts";
import { type Content, carried, exampleHtml, type Query, verbatim } from "./frame.ts";
import { setTable } from "./set-list.ts";
import type { Snapshot } from "./site.ts";

export function reviewPage(snapshot: Snapshot, query: Query): Content {
  const title = "Review";
  if (!query.reviewer) {
    const body = html`<h2>Review</h2><p>Pick the best and the worst of each set, without knowing the configs. Your picks are stored under your name, apart from the judge's.</p>
<form action="/review" class="filters">${carried(snapshot.link(""))}<label>Your name <input name="reviewer" required autofocus maxlength="${LONGEST_NAME}"></label><button>Start</button></form>`;
    return { title, body };
  }
  const reviewer = reviewerOf(snapshot.asRun.design, query.reviewer);
  const set = query.set
    ? snapshot.setNumbered(query.set)
    : nextToReview(snapshot.sweep, reviewer, snapshot.sweep.plan[Number(query.after) - 1]);
  const lineup = set && lineupOf(snapshot.sweep, set);
  const back =
    query.after &&
    html`<a data-key="Backspace" href="${snapshot.link("/review", { reviewer, set: query.after })}">Back</a>`;
  const done = html`<span class="note">${plural(snapshot.sweep.results.reviewCount(reviewer), "set")} reviewed by <bdi>${reviewer}</bdi></span>`;
  if (!set || !lineup)
    return {
      title,
      live: true,
      body: html`<h2>Nothing is left to review</h2><p>${done} ${back} <a href="${snapshot.link("/agreement")}">See the agreement</a></p>`,
    };
  const number = snapshot.numberOf(set);
  const reference = snapshot.sweep.reference(set.example);
  const body = html`${exampleHtml(snapshot, set.example)}${reference && html`<h3>reference output</h3>${verbatim(snapshot.sweep.results.body(reference.key).output)}`}
<form method="post" action="${snapshot.link("/review")}" id="review">${carried(`?${new URLSearchParams({ reviewer, set: String(number), key: lineup.key })}`)}
<div class="cards">${lineup.candidates.map(([{ key }], position) => candidateHtml(snapshot, key, position))}</div>
<div class="filters bar"><label>Reason <input name="reason" maxlength="2000" placeholder="optional"></label>
<button data-key="Enter">Save</button><button data-key="=" name="tie" value="yes" formnovalidate>All equal</button>
<a data-key="ArrowRight" href="${snapshot.link("/review", { reviewer, after: number })}">Skip</a> ${back} ${done}
<span class="note">Keys: the best's letter, the worst's letter, <kbd>Enter</kbd>. <kbd>=</kbd> all equal, <kbd>→</kbd> skip, <kbd>Backspace</kbd> back.</span></div></form>`;
  return { title, body };
}

function candidateHtml({ sweep }: Snapshot, key: string, position: number): Html {
  const { output, trace } = blind(sweep.results.body(key), sweep.design.blinding);
  const label = labelOf(position);
  const choices = ["best", "worst"].map(
    (end) =>
      html`<label><input type="radio" name="${end}" value="${label}" required> ${end}</label> `,
  );
  return html`<article><h3><kbd>${label}</kbd> ${choices}</h3>${verbatim(output)}${trace !== undefined && html`<details><summary>Trace</summary>${verbatim(trace)}</details>`}</article>`;
}

/** Stores a submitted review, and gives the address of the next. */
export function saveReview(snapshot: Snapshot, form: Query): string {
  const reviewer = reviewerOf(snapshot.asRun.design, form.reviewer);
  const reply = { ...form, tie: form.tie !== undefined };
  reviewSet(snapshot.sweep, snapshot.setNumbered(form.set), reviewer, form.key, reply);
  return snapshot.link("/review", { reviewer, after: form.set });
}

export function agreementPage(snapshot: Snapshot, { after }: Query): Content {
  const sentences = agreementSentences(snapshot.result).map((text) => html`<p>${text}</p>`);
  const body = html`<h2>Agreement</h2>${sentences.length > 0 ? sentences : html`<p>No set has two judgments yet. <a href="${snapshot.link("/review")}">Review some</a>.</p>`}
<p class="note">Kappa is 0 for agreement by chance, and 1 for full agreement.</p>
<h2>Where they differ</h2>${setTable(snapshot, "/agreement", { outcome: "disputed", after })}`;
  return { title: "Agreement", live: true, body };
}

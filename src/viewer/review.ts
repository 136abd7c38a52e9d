import { html } from "hono/html";
import { InputError } from "../core/errors.ts";
import { abbreviate, formatCount, plural } from "../core/words.ts";
import { FINDINGS } from "../decide/settings.ts";
import { labelOf } from "../judges/judge.ts";
import type { Html } from "../report/page/markup.ts";
import { itemHtml } from "../review/markup.ts";
import type { ReviewSession } from "../review/session.ts";
import { itemNamed, reviewerOf, reviewOf } from "../review/sets.ts";
import { isSettled } from "../sampling/directed.ts";
import { type Content, carried, nameForm, offsetIn, pager, type Query } from "./frame.ts";
import type { Site } from "./site.ts";
import type { Snapshot } from "./snapshot.ts";

const PAGE = 200;

/** @param problem What was wrong with the picks in `query`, which are then shown again. */
export function reviewPage(
  snapshot: Snapshot,
  query: Query,
  site: Site,
  problem?: string,
): Content {
  const { sweep } = snapshot;
  const heading = {
    title: "Review",
    place: { reviewer: query.reviewer, queue: query.queue, list: query.list },
  };
  const start = (cause?: string): Content => ({
    ...heading,
    body: html`<h2>Review</h2><p>You will see a few outputs for the same example, without the names of the configs that wrote them. Pick the best and the worst. Your picks are stored under your name, and are used to check the judge. Reviewing makes no model calls.</p>
${nameForm("/review", snapshot.link("", { queue: query.queue }), sweep.results.reviewers(), cause)}`,
  });
  if (!query.reviewer) return start();
  let reviewer: string;
  try {
    reviewer = reviewerOf(sweep, query.reviewer);
  } catch (error) {
    if (error instanceof InputError) return start(error.message);
    throw error;
  }
  const session = site.session(snapshot);
  const link = (changes: Query = {}): string =>
    snapshot.link("/review", { reviewer, queue: query.queue, ...changes });
  if (query.list) return { ...heading, body: listHtml(session, reviewer, link, offsetIn(query)) };

  const item =
    (query.set ? itemNamed(sweep, query.set) : undefined) ??
    session.next(reviewer, query.after, query.queue === "whole");
  const mine = session.reviews().filter((review) => review.reviewer === reviewer);
  const place = mine.findIndex(({ key }) => key === item?.lineup.key);
  const before = place >= 0 ? mine[place - 1]?.name : (query.after ?? mine.at(-1)?.name);
  const back = before && html`<a data-key="Backspace" href="${link({ set: before })}">Back</a>`;
  const status = html`${problem && html`<p class="warning" role="alert">${problem}</p>`}<p class="note"><a href="${link({ list: "yes" })}">${plural(mine.length, "comparison")} reviewed by <bdi>${reviewer}</bdi></a>. ${progressHtml(snapshot, session)}</p>`;
  if (!item && session.reviews().length === 0)
    return {
      ...heading,
      live: true,
      body: html`<h2>There is nothing to review</h2><p>A review needs two different outputs for the same example, and this sweep has none so far. <a href="${snapshot.link("/sets")}">See how its runs went</a>.</p>`,
    };
  if (!item) {
    const { design, record, plan } = snapshot.asRun;
    const hasMore =
      design.people !== null &&
      design.sampling.strategy === "adaptive" &&
      record.row.stopped !== "decided" &&
      new Set(plan.map(({ example }) => example)).size < design.examples.length;
    return {
      ...heading,
      live: true,
      body: html`${status}<h2>${hasMore ? "This batch is done" : "Nothing is left to review"}</h2><p>${hasMore && "Run the sweep again, and it will choose the next comparisons from these picks. This page then goes on by itself."} ${back} <a href="${snapshot.link("/agreement")}">See people's verdict</a></p>`,
    };
  }
  const positionOf = (label: string | undefined): number => (label ?? "").charCodeAt(0) - 65;
  const saved =
    problem && item.lineup.key === query.key
      ? { best: positionOf(query.best), worst: positionOf(query.worst), reason: query.reason }
      : mine[place];
  const moves = html`<a data-key="ArrowRight" href="${link({ after: item.name })}">Skip</a> ${back}`;
  const body = html`${status}${place >= 0 && html`<p class="note">You have reviewed this one already${mine[place].best === null && ", and called it all equal"}. Saving replaces that.</p>`}
<form method="post" action="${snapshot.link("/review")}" id="review" class="review">${carried(link())}${itemHtml(sweep, item, snapshot.linksTo(item.set.planned.example), moves, saved)}</form>`;
  return { ...heading, body };
}

/** How much is left. It names no config, since the reviewer must stay blind. */
function progressHtml(snapshot: Snapshot, session: ReviewSession): Html | string {
  const { checked } = session;
  if (!checked) return `${plural(session.unreviewed(), "comparison")} left to review.`;
  if (checked.people.decision.deploy !== null) {
    const rest = isSettled(checked)
      ? "You can stop here. More votes would only measure how often the judge agrees with people."
      : "A few more votes will show whether the judge chose well.";
    return html`<b>People's verdict is in.</b> <a href="${snapshot.link("/agreement")}">See it</a>. ${rest}`;
  }
  if (FINDINGS.some((code) => code === checked.people.decision.withheld?.code))
    return html`Something is wrong with the outputs, so more votes will not give a verdict. <a href="${snapshot.link("/")}">The report</a> says why.`;
  const { votesLeft } = checked.check;
  return votesLeft
    ? `A verdict will take about ${formatCount(votesLeft)} more votes.`
    : "It is too early to say how many votes a verdict will take.";
}

function listHtml(
  session: ReviewSession,
  reviewer: string,
  link: (query?: Query) => string,
  from: number,
): Html {
  const mine = session
    .reviews()
    .filter((review) => review.reviewer === reviewer)
    .reverse();
  const rows = mine.slice(from, from + PAGE).map(({ name, best, worst, reason }) => {
    const example = itemNamed(session.queue.sweep, name)?.set.planned.example;
    const picks =
      best === null || worst === null
        ? "All equal"
        : `Best ${labelOf(best)}, worst ${labelOf(worst)}`;
    return html`<tr><th><a href="${link({ set: name })}"><bdi>${example}</bdi></a></th><td data-title="Picks">${picks}</td><td data-title="Reason"><bdi>${abbreviate(reason ?? "", 160)}</bdi></td></tr>`;
  });
  return html`<h2>Reviews by <bdi>${reviewer}</bdi></h2><p class="note">The latest come first. Open one to change it, or <a href="${link()}">go on reviewing</a>.</p>
${pager(from, PAGE, mine.length, "review", (to) => link({ list: "yes", from: String(to) }))}<table class="sets"><thead><tr><th>Example</th><th>Picks</th><th>Reason</th></tr></thead><tbody>${rows}</tbody></table>`;
}

/** Stores a submitted review, and gives the address of the next. */
export function saveReview(snapshot: Snapshot, form: Query): string {
  const { sweep } = snapshot;
  const reviewer = reviewerOf(sweep, form.reviewer);
  sweep.results.saveReview(
    reviewOf(sweep, reviewer, { ...form, tie: form.tie !== undefined }, Date.now()),
  );
  return snapshot.link("/review", { reviewer, queue: form.queue, after: form.set });
}

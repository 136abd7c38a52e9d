import { html } from "hono/html";
import { gistOf } from "../core/read-message.ts";
import { abbreviate, formatCount, listOf, plural } from "../core/words.ts";
import { type Html, typed } from "../report/page/markup.ts";
import type { Failure } from "../results/failures.ts";
import { statusOf, type TraceReviews, type TraceStatus } from "../results/people/trace-reviews.ts";
import { exampleHtml } from "../review/markup.ts";
import { reviewerOf } from "../review/sets.ts";
import type { ReviewRow } from "../store/results.ts";
import { BROWSED } from "../store/store.ts";
import { carried, nameForm, offsetIn, pager, type Query, select, shell, TABS } from "./frame.ts";
import { cardHtml } from "./runs.ts";
import type { Site } from "./site.ts";
import { shownRun } from "./snapshot.ts";
import { address } from "./subject.ts";

const STATUSES = ["confirmed", "cleared", "disputed", "unreviewed"] as const;
const PAGE = 200;
/** Only this many of the latest labels are counted beside the one that is open. */
const MOST_LABELS = 60;

function linkWithin({ monitor }: TraceReviews, query: Query = {}): string {
  return address("/production", { monitor: monitor.label, ...query });
}

function whoSaid(reviews: readonly ReviewRow[] = []): string {
  return listOf(
    reviews.map(
      ({ reviewer, worst }) => `${reviewer} ${worst === null ? "cleared" : "confirmed"} it`,
    ),
  );
}

/** The traces that failed a metric, one at a time, for a person to confirm or clear. */
export function productionPage(
  site: Site,
  { monitor, reviewer: name, key, after, list, from }: Query,
): Html {
  const { store } = site.project;
  const traces = site.traces(monitor);
  const { monitor: sweep, failures } = traces;
  const reviews = traces.reviews();
  const reviewer = name && reviewerOf(sweep, name);
  const link = (query?: Query): string => linkWithin(traces, { reviewer, ...query });
  const being = (wanted: TraceStatus): Failure[] =>
    failures.filter((failure) => statusOf(reviews.get(failure.key)) === wanted);
  const start = failures.findIndex((failure) => failure.key === after) + 1;
  const isOpen = (failure: Failure): boolean => !reviews.has(failure.key);
  const next =
    failures.find((failure) => failure.key === key) ??
    failures.slice(start).find(isOpen) ??
    failures.find(isOpen);
  const back =
    reviewer && after && html`<a data-key="Backspace" href="${link({ key: after })}">Back</a>`;
  const labels = store.labels("monitor");

  const elsewhere = (): Html[] =>
    labels.slice(0, MOST_LABELS).flatMap((label) => {
      const other = site.traces(label);
      const done = other.reviews();
      const left =
        other === traces ? 0 : other.failures.filter((failure) => !done.has(failure.key)).length;
      return left > 0
        ? html`<li><a href="${linkWithin(other, { reviewer })}"><bdi>${label}</bdi></a> has ${formatCount(left)} to review.</li>`
        : [];
    });
  const body = (): Html => {
    const listed = STATUSES.find((name) => name === list);
    if (listed) {
      const first = offsetIn({ from });
      const rows = being(listed)
        .slice(first, first + PAGE)
        .map(
          (failure) =>
            html`<tr><th><a href="${link({ key: failure.key })}"><bdi>${failure.example}</bdi></a></th><td><bdi>${abbreviate(gistOf(sweep.record.exampleFields(failure.example)), 120)}</bdi></td><td>${typed(failure.causes.join("; "), true)}</td><td>${typed(whoSaid(reviews.get(failure.key)))}</td></tr>`,
        );
      return html`<h2>Traces that are ${listed === "unreviewed" ? "still to be reviewed" : listed}</h2>${pager(first, PAGE, being(listed).length, "trace", (to) => link({ list, from: String(to) }))}<table class="sets"><tbody>${rows}</tbody></table><p class="note"><a href="${link()}">Go on reviewing</a>.</p>`;
    }
    if (!next) {
      const others = elsewhere();
      return html`<p>Nothing is left to review${others.length > 0 && " in this batch"}. ${back}</p><ul>${others}</ul>`;
    }
    if (!reviewer)
      return html`<p>These traces from production failed a metric. Look at each, and say whether it is a real failure.</p>${nameForm("/production", link({ key }), sweep.results.reviewers())}<ul>${elsewhere()}</ul>`;
    const config = sweep.design.configs.findIndex(({ id }) => id === next.config);
    const [run] = shownRun(sweep, next.example, 0, sweep.member(next.example, config, 0));
    return html`<h2>${typed(`Trace ${next.example}`)}: is this a real failure?</h2><p class="warning">Why it was flagged: ${typed(next.causes.join("; "), true)}</p>
${reviews.has(next.key) && html`<p>${typed(whoSaid(reviews.get(next.key)))}.</p>`}
${exampleHtml(sweep.record.exampleFields(next.example), [])}${run && cardHtml(run, next.config)}
<form method="post" action="/production" class="filters bar">${carried(link({ key: next.key }))}
<button data-key="f" name="verdict" value="failure">A real failure</button><button data-key="o" name="verdict" value="fine">It is fine</button>
<a data-key="ArrowRight" href="${link({ after: next.key })}">Skip</a> ${back}
<span class="note">By keyboard: <kbd>f</kbd> for a failure, <kbd>o</kbd> if it is fine, <kbd>→</kbd> to skip and <kbd>Backspace</kbd> to go back.</span></form>`;
  };
  const [confirmed, cleared, disputed, open] = STATUSES.map((status) => {
    const { length } = being(status);
    const text = `${formatCount(length)} ${status === "unreviewed" ? "to review" : status}`;
    return length > 0
      ? html`<a href="${link({ list: status })}">${text}</a>`
      : status !== "disputed" && text;
  });
  return shell(
    store.name,
    { ...(store.find(BROWSED) && TABS), "/production": "Production" },
    "Production",
    html`<form action="/production" autocomplete="off" data-instant>${carried(address("", { reviewer, list }))}${select("Batch of traces", "monitor", labels, sweep.label)}<button>Show</button></form>`,
    {
      title: "Production",
      body: html`<p class="note">${formatCount(failures.length)} of ${plural(sweep.plan.length, "trace")} failed: ${confirmed}, ${cleared}${disputed && html`, ${disputed}`} and ${open}. A trace that someone clears as fine is not added to your examples.</p>${body()}`,
    },
  );
}

/** Stores a person's view of a trace, and gives the address of the next. */
export function saveTraceReview(
  site: Site,
  { monitor, reviewer: name, key = "", verdict }: Query,
): string {
  const traces = site.traces(monitor);
  const reviewer = reviewerOf(traces.monitor, name);
  traces.save(key, reviewer, verdict);
  return linkWithin(traces, { reviewer, after: key });
}

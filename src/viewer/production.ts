import { html } from "hono/html";
import { omit } from "../core/json.ts";
import { formatCount, plural } from "../core/words.ts";
import { type Html, page } from "../report/html.ts";
import { findSweep } from "../results/find.ts";
import type { Sweep } from "../results/sweep.ts";
import { reviewerOf } from "../review/sets.ts";
import { reviewTrace, tracesToReview } from "../review/traces.ts";
import { carried, HEAD, type Query, select, verbatim } from "./frame.ts";
import type { Site } from "./site.ts";

function linkWithin({ label }: Sweep, query: Record<string, string>): string {
  return `/production?${new URLSearchParams({ monitor: label, ...query })}`;
}

/** The traces that failed a metric, one at a time, for a person to confirm or clear. */
export function productionPage(site: Site, { monitor, reviewer: typed, key, after }: Query): Html {
  const { store } = site.project;
  const { name } = store;
  const sweep = findSweep(store, monitor || undefined, "monitor");
  const failures = tracesToReview(sweep);
  const link = (query: Record<string, string>): string => linkWithin(sweep, query);
  const reviewer = typed && reviewerOf(sweep.design, typed);
  const count = (wanted: string): string =>
    formatCount(failures.filter(({ review }) => review === wanted).length);
  const start = failures.findIndex((failure) => failure.key === after) + 1;
  const next =
    failures.find((failure) => failure.key === key) ??
    [...failures.slice(start), ...failures.slice(0, start)].find(
      ({ review }) => review === "unreviewed",
    );
  const back =
    reviewer &&
    after &&
    html`<a data-key="Backspace" href="${link({ reviewer, key: after })}">Back</a>`;

  const body = (): Html => {
    if (!next) return html`<p>Nothing is left to review. ${back}</p>`;
    if (!reviewer)
      return html`<form action="/production" class="filters">${carried(link({}))}<label>Your name <input name="reviewer" required autofocus></label><button>Start</button></form>`;
    const { output, trace } = sweep.results.body(next.key);
    const fields = Object.entries({
      ...omit(sweep.record.exampleFields(next.example), ["id"]),
      output,
    });
    return html`<h2><bdi>Trace ${next.example}</bdi></h2><p class="warning"><bdi>${next.causes.join("; ")}</bdi></p>
<div class="example">${fields.map(([field, value]) => html`<div><h3>${field}</h3>${verbatim(value)}</div>`)}</div>
${trace !== undefined && html`<details><summary>Trace</summary>${verbatim(trace)}</details>`}
<form method="post" action="/production" class="filters bar">${carried(link({ reviewer, key: next.key }))}
<button data-key="f" name="verdict" value="failure">A real failure</button><button data-key="o" name="verdict" value="fine">It is fine</button>
<a data-key="ArrowRight" href="${link({ reviewer, after: next.key })}">Skip</a> ${back}
<span class="note">Keys: <kbd>f</kbd> failure, <kbd>o</kbd> fine, <kbd>→</kbd> skip, <kbd>Backspace</kbd> back.</span></form>`;
  };
  return page(
    `Production: ${name}`,
    HEAD,
    html`<header><b><bdi>${name}</bdi></b><nav>${store.find("sweep") && html`<a href="/">Report</a>`}<a href="/production" aria-current="true">Production</a></nav>
<form action="/production" data-instant>${select("Label", "monitor", store.labels("monitor"), sweep.label)}</form></header>
<main><p class="note">${formatCount(failures.length)} of ${plural(sweep.plan.length, "trace")} failed: ${count("confirmed")} confirmed, ${count("cleared")} cleared and ${count("unreviewed")} to review. Cleared ones are not added to the examples.</p>${body()}</main>`,
  );
}

/** Stores a person's view of a trace, and gives the address of the next. */
export function saveTraceReview(
  { project }: Site,
  { monitor, reviewer: typed, key = "", verdict }: Query,
): string {
  const sweep = findSweep(project.store, monitor || undefined, "monitor");
  const reviewer = reviewerOf(sweep.design, typed);
  reviewTrace(sweep, key, reviewer, verdict);
  return linkWithin(sweep, { reviewer, after: key });
}

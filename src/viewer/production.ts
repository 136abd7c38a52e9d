import { html } from "hono/html";
import { findMonitor } from "../app/stored.ts";
import { InputError } from "../core/errors.ts";
import { omit } from "../core/json.ts";
import { formatCount, plural } from "../core/words.ts";
import { type Html, page } from "../report/html.ts";
import { type Failure, failuresOf, standingOf } from "../results/failures.ts";
import { SweepView } from "../results/sweep.ts";
import { Results } from "../store/results.ts";
import { Sweeps } from "../store/sweeps.ts";
import type { SweepState } from "../sweep/stage.ts";
import { carried, HEAD, type Query, select, verbatim } from "./frame.ts";
import { reviewerOf } from "./review.ts";
import type { Site } from "./site.ts";

interface Queue {
  readonly sweep: SweepState;
  readonly view: SweepView;
  readonly failures: readonly (Failure & { readonly standing: string })[];
  readonly link: (query: Record<string, string>) => string;
}

function queueOf({ db, project }: Site, label: string | undefined): Queue {
  const sweep = findMonitor(db, project, label || undefined);
  const view = new SweepView(sweep, sweep.label, new Results(db, sweep.id));
  const failures = failuresOf(view, sweep.plan).map((failure) => ({
    ...failure,
    standing: standingOf(view, failure),
  }));
  const link = (query: Record<string, string>): string =>
    `/production?${new URLSearchParams({ monitor: sweep.label, ...query })}`;
  return { sweep, view, failures, link };
}

/** The traces that failed a metric, one at a time, for a person to confirm or clear. */
export function productionPage(site: Site, { monitor, reviewer: typed, key, after }: Query): Html {
  const {
    db,
    project: { name },
  } = site;
  const { sweep, view, failures, link } = queueOf(site, monitor);
  const reviewer = typed && reviewerOf(sweep.design, typed);
  const count = (wanted: string): string =>
    formatCount(failures.filter(({ standing }) => standing === wanted).length);
  const start = failures.findIndex((failure) => failure.key === after) + 1;
  const next =
    failures.find((failure) => failure.key === key) ??
    [...failures.slice(start), ...failures.slice(0, start)].find(
      ({ standing }) => standing === "unreviewed",
    );
  const back =
    reviewer &&
    after &&
    html`<a data-key="Backspace" href="${link({ reviewer, key: after })}">Back</a>`;

  const body = (): Html => {
    if (!next) return html`<p>Nothing is left to review. ${back}</p>`;
    if (!reviewer)
      return html`<form action="/production" class="filters">${carried(link({}))}<label>Your name <input name="reviewer" required autofocus></label><button>Start</button></form>`;
    const { output, trace } = view.results.body(next.key);
    const fields = Object.entries({
      ...omit(new Sweeps(db).exampleFields(sweep.id, next.example), ["id"]),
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
    html`<header><b><bdi>${name}</bdi></b><nav>${new Sweeps(db).find(name) && html`<a href="/">Report</a>`}<a href="/production" aria-current="true">Production</a></nav>
<form action="/production" data-instant>${select("Label", "monitor", new Sweeps(db, "monitor").labels(name), sweep.label)}</form></header>
<main><p class="note">${formatCount(failures.length)} of ${plural(sweep.plan.length, "trace")} failed: ${count("confirmed")} confirmed, ${count("cleared")} cleared and ${count("unreviewed")} to review. Cleared ones are not added to the examples.</p>${body()}</main>`,
  );
}

/** Stores a person's view of a trace, and gives the address of the next. */
export function saveTraceReview(
  site: Site,
  { monitor, reviewer: typed, key, verdict }: Query,
): string {
  const { sweep, view, failures, link } = queueOf(site, monitor);
  const reviewer = reviewerOf(sweep.design, typed);
  const failure = failures.find((own) => own.key === key);
  if (!failure || (verdict !== "failure" && verdict !== "fine"))
    throw new InputError(
      "bad-review",
      "This trace is not among the failures now. Open the review again.",
    );
  view.results.saveReview(failure.key, {
    reviewer,
    reason: null,
    best: verdict === "fine" ? 0 : null,
    worst: verdict === "fine" ? null : 0,
  });
  return link({ reviewer, after: failure.key });
}

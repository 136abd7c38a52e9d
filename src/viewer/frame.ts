import { html } from "hono/html";
import { type Html, page } from "../report/html.ts";
import { LONGEST } from "../review/sets.ts";
import { judgeNames } from "../spec/stored.ts";
import type { Snapshot } from "./site.ts";

export type Query = Readonly<Record<string, string | undefined>>;

export interface Content {
  readonly title: string;
  readonly body: Html | Html[];
  /** Whether it is redrawn when the store changes. */
  readonly live?: boolean;
}

export const STYLES = html`<link rel="stylesheet" href="/report.css"><link rel="stylesheet" href="/viewer.css">`;
export const HEAD = html`${STYLES}<script src="/keys.js" type="module"></script><script src="/viewer.js" type="module"></script>`;
const TABS = {
  "/": "Report",
  "/sets": "Sets",
  "/review": "Review",
  "/agreement": "Agreement",
  "/history": "History",
};

export function frame(snapshot: Snapshot, path: string, { title, body, live }: Content): Html {
  const {
    sweep,
    project: { store },
  } = snapshot;
  const { name } = store;
  const section = `/${path.split("/")[1]}`;
  const tabs = Object.entries(TABS).map(
    ([to, text]) =>
      html`<a href="${snapshot.link(to)}" aria-current="${String(to === section)}">${text}</a>`,
  );
  const judges = [...judgeNames(snapshot.asRun.design), ...snapshot.sweep.results.reviewers()];
  return page(
    `${title}: ${name}`,
    HEAD,
    html`<header><b><bdi>${name}</bdi></b><nav>${tabs}${store.find("monitor") && html`<a href="/production">Production</a>`}</nav>
<form action="${section}" data-instant>
${select("Label", "label", store.labels("sweep"), sweep.label)}
${select("Judge", "judge", judges, snapshot.judge, "as designed")}
</form></header>
<main${live && html` data-revision="${store.revision()}"`}>${body}</main>`,
  );
}

/** @param blank What to call choosing nothing, if that is allowed. */
export function select(
  title: string,
  name: string,
  values: readonly string[],
  chosen: string | undefined,
  blank?: string,
): Html {
  const options = values.map(
    (value) => html`<option value="${value}"${value === chosen && " selected"}>${value}</option>`,
  );
  return html`<label>${title} <select name="${name}">${blank && html`<option value="">${blank}</option>`}${options}</select></label>`;
}

/** Hidden fields that carry a link's query through a form. */
export function carried(link: string): Html[] {
  return [...new URLSearchParams(link.split("?")[1])].map(
    ([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`,
  );
}

/** Asks for a reviewer's name, and offers those that are known. */
export function nameForm(
  action: string,
  link: string,
  known: readonly string[],
  problem?: string,
): Html {
  return html`${problem && html`<p class="warning" role="alert">${problem}</p>`}<form action="${action}" class="filters">${carried(link)}
<label>Your name <input name="reviewer" list="reviewers" required autofocus maxlength="${LONGEST.name}"></label>
<datalist id="reviewers">${known.map((name) => html`<option value="${name}"></option>`)}</datalist><button>Start</button></form>`;
}

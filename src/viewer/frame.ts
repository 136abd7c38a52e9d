import { html } from "hono/html";
import { formatCount, plural } from "../core/words.ts";
import { type Html, page, typed } from "../report/page/markup.ts";
import { LONGEST } from "../review/sets.ts";
import { BROWSED } from "../store/store.ts";
import type { Site } from "./site.ts";
import type { Snapshot } from "./snapshot.ts";
import { address } from "./subject.ts";

export type Query = Readonly<Record<string, string | undefined>>;

export interface Content {
  readonly title: string;
  readonly body: Html | Html[];
  /** Whether it is redrawn when the store changes. */
  readonly live?: boolean;
  /** What it chose to show, which a redrawing must not choose afresh. */
  readonly pinned?: Query;
  /** What finds the same place under another label or judge. By default, its whole query. */
  readonly place?: Query;
}

export const STYLES = html`<link rel="stylesheet" href="/report.css"><link rel="stylesheet" href="/charts.css"><link rel="stylesheet" href="/viewer.css">`;
export const HEAD = html`${STYLES}<script src="/keys.js" type="module"></script><script src="/viewer.js" type="module"></script>`;
export const TABS = {
  "/": "Report",
  "/examples": "Examples",
  "/sets": "Comparisons",
  "/review": "Review",
  "/agreement": "Agreement",
  "/history": "History",
};

/** The whole of a page: its tabs, its menus and its content. */
export function shell(
  name: string,
  tabs: Readonly<Record<string, string>>,
  current: string,
  menus: Html | undefined,
  { title, body }: Content,
  data?: Html | false,
): Html {
  const links = Object.entries(tabs).map(
    ([to, text]) =>
      html`<a href="${to}"${text === current && html` aria-current="page"`}>${text}</a>`,
  );
  return page(
    `${title}: ${name}`,
    HEAD,
    html`<header><h1>${typed(name)}</h1><nav>${links}</nav>${menus}</header><main${data}>${body}</main>`,
  );
}

function tabAt(path: string): keyof typeof TABS {
  return (
    (Object.keys(TABS) as (keyof typeof TABS)[]).findLast((tab) => `${path}s`.startsWith(tab)) ??
    "/"
  );
}

export function importedFrame(name: string, path: string, content: Content): Html {
  return shell(
    name,
    { "/": "Report", "/examples": "Examples" },
    TABS[tabAt(path)],
    undefined,
    content,
  );
}

export function frame(
  site: Site,
  snapshot: Snapshot,
  path: string,
  query: Query,
  content: Content,
): Html {
  const { sweep } = snapshot;
  const { store } = snapshot.project;
  const tabs = Object.fromEntries(
    Object.entries(TABS).map(([to, text]) => [snapshot.link(to), text]),
  );
  const menus = html`<form action="${path}" autocomplete="off" data-instant><input type="hidden" name="place" value="${address("", content.place ?? query)}">
${select("Sweep", "label", store.labels(BROWSED), sweep.label)}
${select("Judge", "judge", snapshot.judges, snapshot.judge, "as designed")}<button>Show</button></form>`;
  const state =
    path !== "/" &&
    content.live &&
    snapshot.isRunning &&
    html`<p class="state">This sweep is running. <a href="${snapshot.link("/")}">See its progress</a>.</p>`;
  return shell(
    store.name,
    { ...tabs, ...(store.find("monitor") && { "/production": "Production" }) },
    TABS[tabAt(path)],
    menus,
    { ...content, body: html`${state}${content.body}` },
    html` data-label="${sweep.label}"${content.live && html` data-revision="${site.stamp(sweep.label)}" data-pinned="${address("", content.pinned)}"`}`,
  );
}

/** Links to the pages on either side, with where this one is. */
export function pager(
  from: number,
  size: number,
  total: number,
  noun: string,
  link: (from: number) => string,
): Html {
  const shown =
    total > size
      ? `${formatCount(Math.min(from + 1, total))} to ${formatCount(Math.min(from + size, total))} of `
      : "";
  return html`<p class="note" role="status">${shown}${plural(total, noun)}. ${from > 0 && html`<a rel="prev" href="${link(Math.max(0, from - size))}">Previous page</a>`} ${from + size < total && html`<a rel="next" href="${link(from + size)}">Next page</a>`}</p>`;
}

export function offsetIn({ from }: Query): number {
  return Math.max(0, Math.floor(Number(from)) || 0);
}

export function searchBox(search: string | undefined): Html {
  return html`<label>Search <input type="search" id="search" name="q" value="${search}" placeholder="words, or a &quot;phrase&quot;"></label>`;
}

/**
 * @param values The choices, or for each of them the words to show.
 * @param blank What to call choosing nothing, if that is allowed.
 */
export function select(
  title: string,
  name: string,
  values: readonly string[] | Readonly<Record<string, string>>,
  chosen: string | undefined,
  blank?: string,
): Html {
  const choices = Array.isArray(values)
    ? values.map((value) => [value, value])
    : Object.entries(values);
  const options = choices.map(
    ([value, text]) =>
      html`<option value="${value}"${value === chosen && " selected"}>${text}</option>`,
  );
  return html`<label>${title} <select name="${name}" id="menu-${name}">${blank && html`<option value="">${blank}</option>`}${options}</select></label>`;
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

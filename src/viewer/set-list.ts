import { html } from "hono/html";
import { gistOf } from "../core/read-message.ts";
import { abbreviate } from "../core/words.ts";
import type { Html } from "../report/page/markup.ts";
import { storyOf } from "../review/judgments.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import { type Content, carried, offsetIn, pager, type Query, searchBox, select } from "./frame.ts";
import { outcomeHtml } from "./picks.ts";
import type { Snapshot } from "./snapshot.ts";
import { termsOf } from "./subject.ts";

const PAGE = 50;
/** How much of a reason a list shows. */
export const MOST_SAID = 160;
const OUTCOMES = {
  best: "it was the best",
  worst: "it was the worst",
  failed: "its run failed",
  disputed: "a reviewer disagreed",
};

export function filtersIn({ config, outcome, split, q }: Query): Query {
  return { config, outcome, split, q };
}

/** The sets that pass a query's filters. */
export function setsIn(snapshot: Snapshot, query: Query): PlannedSet[] {
  const { configs, examples } = snapshot.sweep.design;
  const config = configs.findIndex(({ id }) => id === query.config);
  if (query.config && config < 0) return [];
  const sets =
    query.outcome || query.q
      ? snapshot.index.find({ config, outcome: query.outcome, terms: termsOf(query.q) })
      : snapshot.sets.filter((set) => config < 0 || set.configs.includes(config));
  const inSplit = new Set(examples.flatMap(({ id, split }) => (split === query.split ? [id] : [])));
  const disputed =
    query.outcome === "disputed" && new Set(snapshot.disputes.flatMap(({ within }) => within));
  return sets.filter(
    (set) => (!query.split || inSplit.has(set.example)) && (!disputed || disputed.has(set)),
  );
}

export function listPage(snapshot: Snapshot, query: Query): Content {
  const { configs, examples } = snapshot.sweep.design;
  const splits = [...new Set(examples.flatMap((row) => row.split ?? []))];
  const filters = html`<form action="/sets" class="filters" autocomplete="off" data-instant>${carried(snapshot.link(""))}
${select(
  "Config",
  "config",
  configs.map(({ id }) => id),
  query.config,
  "any",
)}
${select("Outcome", "outcome", OUTCOMES, query.outcome, "any")}
${splits.length > 0 && select("Split", "split", splits, query.split, "any")}
${searchBox(query.q)}<button>Find</button></form>`;
  const { sweep } = snapshot;
  const table = setTable(
    snapshot,
    setsIn(snapshot, query),
    "comparison",
    ["/sets", query],
    (planned) => ({
      id: `set-${sweep.numberOf(planned)}`,
      example: planned.example,
      href: snapshot.link(`/sets/${sweep.numberOf(planned)}`, filtersIn(query)),
      outcome: outcomeHtml(sweep, storyOf(sweep, planned), MOST_SAID),
    }),
  );
  const about = html`<p class="note">In each comparison, the outputs of several configs for the same example were judged together. Open one to see them side by side.</p>`;
  return { title: "Comparisons", live: true, body: [about, filters, table] };
}

interface Row {
  readonly id: string;
  readonly example: string;
  readonly href: string;
  readonly outcome: Html | Html[];
}

/** One page of a list, with each item's example and how it came out. */
export function setTable<Item>(
  snapshot: Snapshot,
  items: readonly Item[],
  noun: string,
  [path, query]: readonly [string, Query],
  rowOf: (item: Item) => Row,
): Html {
  const from = offsetIn(query);
  const rows = items.slice(from, from + PAGE).map((item) => {
    const { id, example, href, outcome } = rowOf(item);
    const input = abbreviate(gistOf(snapshot.sweep.record.exampleFields(example)), 120);
    return html`<tr id="${id}"><th scope="row"><a href="${href}"><bdi>${example}</bdi></a></th><td data-title="Input"><bdi>${input}</bdi></td><td>${outcome}</td></tr>`;
  });
  const table = html`<table class="sets"><thead><tr><th>Example</th><th>Input</th><th>How it was judged</th></tr></thead><tbody>${rows}</tbody></table>`;
  return html`${pager(from, PAGE, items.length, noun, (to) => snapshot.link(path, { ...filtersIn(query), from: to }))}${rows.length > 0 && table}`;
}

import { html } from "hono/html";
import { asText } from "../core/json.ts";
import { lastUserText } from "../core/message.ts";
import { abbreviate, formatCount, listOf, plural } from "../core/words.ts";
import type { Html } from "../report/html.ts";
import { type Story, storyOf } from "../review/judgments.ts";
import { type Content, carried, type Query, select } from "./frame.ts";
import type { Snapshot } from "./site.ts";

const PAGE = 50;
/** A page gives up after reading this many sets, and offers to go on. */
const MOST_READ = 20_000;
const OUTCOMES = ["best", "worst", "failed", "disputed"];

export function listPage(snapshot: Snapshot, query: Query): Content {
  const { design } = snapshot.sweep;
  const { config, outcome, split, q } = query;
  const splits = [...new Set(snapshot.sweep.design.examples.flatMap((row) => row.split ?? []))];
  const filters = html`<form action="/sets" class="filters" data-instant>${carried(snapshot.link(""))}
${select(
  "Config",
  "config",
  design.configs.map(({ id }) => id),
  config,
  "any",
)}
${select("Outcome", "outcome", OUTCOMES, outcome, "any")}
${splits.length > 0 && select("Split", "split", splits, split, "any")}
<label>Search <input type="search" name="q" value="${q}" placeholder="inputs, outputs, reasons"></label><button>Find</button></form>`;
  return {
    title: "Sets",
    live: true,
    body: [filters, setTable(snapshot, "/sets", { config, outcome, split, q, after: query.after })],
  };
}

/** A page of the sets that pass the query's filters. */
export function setTable(snapshot: Snapshot, path: string, query: Query): Html {
  const { sweep, sets } = snapshot;
  const number = sweep.design.configs.findIndex(({ id }) => id === query.config);
  const inSplit = new Set(
    snapshot.sweep.design.examples.flatMap(({ id, split }) =>
      !query.split || split === query.split ? [id] : [],
    ),
  );
  const candidates = sets.filter(
    (set) =>
      snapshot.numberOf(set) > Number(query.after || 0) &&
      inSplit.has(set.example) &&
      (!query.config || set.configs.includes(number)),
  );
  const found: Story[] = [];
  let read = 0;
  while (read < Math.min(candidates.length, MOST_READ) && found.length < PAGE) {
    const story = storyOf(sweep, candidates[read++]);
    if (
      story &&
      hasOutcome(story, query.outcome, number) &&
      mentions(snapshot, story, query.q, number)
    )
      found.push(story);
  }
  const more =
    read < candidates.length &&
    snapshot.link(path, { ...query, after: snapshot.numberOf(candidates[read - 1]) });
  const table = html`<div class="scroll"><table class="sets"><thead><tr><th>Example</th><th>Input</th><th>Picks</th></tr></thead>
<tbody>${found.map((story) => rowHtml(snapshot, story, query.config))}</tbody></table></div>`;
  return html`${found.length > 0 && table}<p class="note">${plural(found.length, "set")} on this page, of ${formatCount(sets.length)} in the sweep.
${more && html`<a rel="next" href="${more}">Next page</a>`}</p>`;
}

/** @param config -1 for any. */
function hasOutcome(
  { fitted, rows, disputed }: Story,
  outcome: string | undefined,
  config: number,
): boolean {
  const has = (configs: readonly number[]): boolean =>
    configs.some((own) => config < 0 || own === config);
  if (outcome === "best" || outcome === "worst")
    return fitted.some((judgment) => has(judgment[outcome]));
  if (outcome === "failed")
    return has(rows.flatMap((row) => (row.output.status === "failed" ? [row.config] : [])));
  return outcome !== "disputed" || disputed;
}

function mentions(
  snapshot: Snapshot,
  { planned, judgments, rows }: Story,
  wanted: string | undefined,
  config: number,
): boolean {
  if (!wanted) return true;
  const has = (value: unknown): boolean =>
    asText(value ?? "", 2)
      .toLowerCase()
      .includes(wanted.toLowerCase());
  return (
    Object.values(snapshot.fieldsOf(planned.example)).some(has) ||
    judgments.some(({ reason }) => has(reason)) ||
    rows.some(
      (row) =>
        (config < 0 || row.config === config) &&
        has(row.output.error ?? snapshot.sweep.results.body(row.key).output),
    )
  );
}

function rowHtml(
  snapshot: Snapshot,
  { planned, judgments, rows }: Story,
  config: string | undefined,
): Html {
  const names = (configs: readonly number[]): string =>
    listOf(
      configs.map((number) => snapshot.sweep.design.configs[number].id),
      3,
    );
  const failed = rows.flatMap((row) => (row.output.status === "failed" ? [row.config] : []));
  const picks = judgments.map(
    ({ judge, best, worst, reason }) =>
      html`<div>${judgments.length > 1 && html`<b><bdi>${judge}</bdi>:</b> `}${
        best.length === 0
          ? "Tie"
          : html`<span class="best">Best</span> <bdi>${names(best)}</bdi> <span class="worst">Worst</span> <bdi>${names(worst)}</bdi>`
      } <bdi class="note">${abbreviate(reason ?? "", 160)}</bdi></div>`,
  );
  return html`<tr><th><a href="${snapshot.link(`/sets/${snapshot.numberOf(planned)}`, { b: config })}"><bdi>${planned.example}</bdi></a></th>
<td><bdi>${abbreviate(lastUserText(snapshot.fieldsOf(planned.example).input), 120)}</bdi></td>
<td>${picks}${failed.length > 0 && html`<span class="worst">Failed</span> <bdi>${names(failed)}</bdi>`}</td></tr>`;
}

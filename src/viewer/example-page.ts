import { html } from "hono/html";
import { canonicalJson, omit } from "../core/json.ts";
import { signOf } from "../decide/direction.ts";
import { type Html, typed } from "../report/page/markup.ts";
import { ENDS } from "../review/judgments.ts";
import { exampleHtml } from "../review/markup.ts";
import { type Content, carried, type Query, select } from "./frame.ts";
import { cardHtml, differenceHtml, measurementsOf } from "./runs.ts";
import type { ShownRun, Subject } from "./subject.ts";

/** The labels that the left side can be taken from. */
export interface Labels {
  readonly current: string;
  readonly all: readonly string[];
  /** Undefined if that label has no such example. */
  readonly open: (label: string) => Subject | undefined;
}

/** Any two runs on one example, side by side. The left one may be of another label. */
export function examplePage(
  subject: Subject,
  query: Query,
  labels?: Labels,
  judgments?: Html,
): Content {
  const { id = "", against } = query;
  const fields = subject.fieldsOf(id);
  const isAcross = labels && against && against !== labels.current;
  const other = isAcross ? labels.open(against) : subject;
  const order = subject.result.configs.map((config) => config.id);
  const [theirs, ours] = [other, subject].map((side) =>
    (side?.runsOn(id) ?? []).sort((a, b) => order.indexOf(a.config) - order.indexOf(b.config)),
  );
  const hasRepeats = [...theirs, ...ours].some(({ repeat }) => repeat > 1);
  const nameOf = ({ config, repeat }: ShownRun): string =>
    hasRepeats ? `${config}, run ${repeat}` : config;
  const named = (runs: readonly ShownRun[], name?: string): ShownRun | undefined =>
    runs.find((run) => nameOf(run) === name) ?? runs.find(({ config }) => config === name);
  const scoreOf = ({ scores, picks }: ShownRun): number => {
    if (picks) return picks.reduce((net, end) => net + (end === "best" ? 1 : -1), 0);
    const { value } =
      scores.find(({ name }) => name === subject.data.runs.scoreName) ?? scores.at(0) ?? {};
    return typeof value === "number"
      ? signOf(subject.result.decision.better) * value
      : Number.NEGATIVE_INFINITY;
  };
  const right =
    named(ours, query.right) ??
    ours
      .toReversed()
      .sort((a, b) => scoreOf(a) - scoreOf(b) || 0)
      .at(0);
  const rivals = theirs
    .filter((run) => isAcross || !right || nameOf(run) !== nameOf(right))
    .sort((a, b) => scoreOf(b) - scoreOf(a) || 0);
  const left =
    named(theirs, query.left) ??
    (isAcross ? named(theirs, right?.config) : undefined) ??
    rivals.at(0);
  const sides = (
    [
      [left, against],
      [right, labels?.current],
    ] as const
  ).flatMap(([run, label]) =>
    run ? [[isAcross ? `${nameOf(run)} (${label})` : nameOf(run), run] as const] : [],
  );

  const asked = (side: Subject): string =>
    canonicalJson(omit(side.fieldsOf(id), ["split", "mustPass"]));
  const mismatch = !other
    ? html`<p class="warning">The sweep ${typed(against ?? "")} has no example with this id.</p>`
    : asked(other) !== asked(subject) &&
      html`<p class="warning">This example was different in the sweep ${typed(against ?? "")}.</p><details><summary>As it was there</summary>${exampleHtml(other.fieldsOf(id), other.linksTo(id))}</details>`;
  const pinned = { left: left && nameOf(left), right: right && nameOf(right) };
  // The configs' order of merit changes during a sweep, so lists go by name.
  const byName = (runs: readonly ShownRun[]): ShownRun[] =>
    runs.toSorted((a, b) => nameOf(a).localeCompare(nameOf(b), "en", { numeric: true }));
  const form = html`<form action="/example" class="filters" autocomplete="off" data-instant>${carried(subject.link("", { id }))}
${theirs.length > 0 && select("Compare", "left", byName(theirs).map(nameOf), pinned.left)}${labels && labels.all.length > 1 && select("from the sweep", "against", labels.all, against ?? labels.current)}
${select("with", "right", byName(ours).map(nameOf), pinned.right)}<button>Show</button></form>`;
  const rows = byName(ours).map(
    (run) =>
      html`<tr><th scope="row"><a href="${subject.link("/example", { id, against, ...pinned, right: nameOf(run) })}">${typed(nameOf(run))}</a></th><td>${marksOf(run)}${typeof run.error === "string" && html`<span class="worst">failed</span> `}${typed(measurementsOf(run))}</td></tr>`,
  );
  const runs = html`<h2>Outputs</h2>${form}${mismatch}<div class="cards">${sides.map(([title, run]) => cardHtml(run, title, marksOf(run)))}</div>
${judgments}${sides.length === 2 && differenceHtml(sides)}<h2>Every run on this example</h2><table class="runs"><tbody>${rows}</tbody></table>`;
  const title = `Example ${id}`;
  return {
    title,
    live: true,
    pinned,
    body: html`<h2>${typed(title)}</h2>${exampleHtml(fields, subject.linksTo(id))}${ours.length > 0 ? runs : html`<p>There is no output to show for this example.</p>`}`,
  };
}

function marksOf({ picks = [] }: ShownRun): Html[] {
  return ENDS.flatMap((end) => {
    const { length } = picks.filter((pick) => pick === end);
    return length > 0
      ? html`<span class="${end}">${end}${length > 1 && `, ${length} times`}</span> `
      : [];
  });
}

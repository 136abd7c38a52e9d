import { html } from "hono/html";
import { formatCount } from "../core/words.ts";
import { labelOf } from "../judges/judge.ts";
import { type Html, typed } from "../report/page/markup.ts";
import { reviewedPairs } from "../review/disputes.ts";
import { ENDS, type Story, storyOf } from "../review/judgments.ts";
import { exampleHtml } from "../review/markup.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import { type Content, carried, type Query, select } from "./frame.ts";
import { pairsHtml } from "./picks.ts";
import { cardHtml, differenceHtml } from "./runs.ts";
import { filtersIn, setsIn } from "./set-list.ts";
import { aboutFailures, whyNoPick } from "./set-words.ts";
import { type Snapshot, shownRun } from "./snapshot.ts";
import type { ShownRun } from "./subject.ts";

interface Numbered {
  readonly number: number;
  readonly run: ShownRun;
}

/** One set: its example, its outputs side by side, what the judges said, and a diff of two outputs. */
export function setPage(snapshot: Snapshot, query: Query): Content {
  const { sweep } = snapshot;
  const planned = snapshot.setNumbered(query.set, query.example);
  const { example, repeat } = planned;
  const story = storyOf(sweep, planned);
  const { judgments = [] } = story ?? {};
  // The first judge's reason speaks of outputs by their letters.
  const positionOf = (config: number): number => judgments[0]?.positions.get(config) ?? 1e9;
  const runs = sweep
    .members(planned)
    .sort((a, b) => positionOf(a.config) - positionOf(b.config))
    .flatMap((member) =>
      shownRun(sweep, example, repeat, member).map((run) => ({ number: member.config, run })),
    );
  const failures = aboutFailures(sweep, story);
  const reasons = judgments.map(
    ({ judge, reason }) =>
      reason && html`<p><b>${typed(judge)}:</b> <bdi class="reason">${reason}</bdi></p>`,
  );
  const ofExample = snapshot.sets.filter((set) => set.example === example);
  const reviewed = reviewedPairs(sweep, ofExample).filter(({ within }) => within.includes(planned));
  const pairs = pairsHtml(snapshot, reviewed);
  const compared = story ? comparedIn(story, runs, query) : [];
  const [a, b] = compared.map(({ config }) => config);
  const title = `Example ${example}`;
  const body = html`${neighboursHtml(snapshot, planned, query)}<h2>${typed(title)}${sweep.design.sampling.repeats > 1 && `, run ${repeat + 1}`}</h2>
${exampleHtml(snapshot.fieldsOf(example), snapshot.linksTo(example))}
<h2>Outputs</h2><div>${!story?.fitted.some(({ best }) => best.length > 0) && html`<p>${typed(whyNoPick(sweep, story))}</p>`}${reasons}${failures && html`<p>${failures}</p>`}</div>
<div class="cards">${runs.map(({ number, run }) => cardHtml(run, run.config, marksOf(judgments, number), run.config === query.config))}</div>
${pairs.length > 0 && html`<h2>Pairs of these that people reviewed</h2><ul class="judgments">${pairs}</ul>`}
${compared.length > 0 && diffHtml(snapshot, planned, runs, compared, query)}`;
  return { title, live: true, body, pinned: { a, b }, place: { ...filtersIn(query), example } };
}

/** The sets before and after this one, among those that pass the list's filters. */
function neighboursHtml(snapshot: Snapshot, planned: PlannedSet, query: Query): Html {
  const [sets, filters] = [setsIn(snapshot, query), filtersIn(query)];
  const place = sets.indexOf(planned);
  const to = (step: number, rel: string, key: string, text: string): Html | false =>
    place >= 0 &&
    place + step in sets &&
    html`<a rel="${rel}" data-key="${key}" href="${snapshot.link(`/sets/${snapshot.sweep.numberOf(sets[place + step])}`, filters)}">${text}</a>`;
  return html`<p class="filters note"><a href="${snapshot.link("/sets", filters)}">${place >= 0 ? `Comparison ${formatCount(place + 1)} of ${formatCount(sets.length)}` : "The comparisons"}${query.config && html` with ${typed(query.config)}`}</a>${to(-1, "prev", "ArrowLeft", "← Previous")}${to(1, "next", "ArrowRight", "Next →")}<a href="${snapshot.link("/example", { id: planned.example, right: query.config })}">Every run on this example</a></p>`;
}

function marksOf(judgments: Story["judgments"], config: number): Html[] {
  return judgments.flatMap(({ judge, positions, ...picks }) => {
    const pick = ENDS.find((end) => picks[end].includes(config));
    const position = positions.get(config);
    const isTie = picks.best.length === 0 && position && judgments.length > 1;
    const words = [position && labelOf(position - 1), isTie ? "all equal" : pick]
      .filter(Boolean)
      .join(", ");
    if (!words) return [];
    return html`<span class="${pick ?? "tag"}">${judgments.length > 1 && html`${typed(judge)}: `}${words}</span> `;
  });
}

/** By default, the winner against the config that is followed, or else against the loser. */
function comparedIn({ fitted }: Story, runs: readonly Numbered[], query: Query): ShownRun[] {
  const made = runs.filter(({ run }) => !run.error);
  const named = (id?: string): Numbered[] => made.filter(({ run }) => run.config === id);
  if (made.length < 2 || (query.config && !query.b && named(query.config).length === 0)) return [];
  const picked = (end: "best" | "worst"): Numbered[] =>
    made.filter(({ number }) => fitted[0]?.[end].includes(number));
  const [to] = [...named(query.b), ...named(query.config), ...picked("worst"), made[1]];
  const [from] = [
    ...named(query.a),
    ...[...picked("best"), ...picked("worst"), ...made].filter((output) => output !== to),
  ];
  return [from.run, to.run];
}

function diffHtml(
  snapshot: Snapshot,
  planned: PlannedSet,
  runs: readonly Numbered[],
  [from, to]: readonly ShownRun[],
  query: Query,
): Html | false {
  const difference = differenceHtml([from, to].map((run) => [run.config, run]));
  const ids = runs.flatMap(({ run }) => (run.error ? [] : run.config));
  return (
    difference &&
    html`${difference}<form action="/sets/${snapshot.sweep.numberOf(planned)}#diff" class="filters" autocomplete="off" data-instant>${carried(snapshot.link("", filtersIn(query)))}${select("Compare", "a", ids, from.config)}${select("with", "b", ids, to.config)}<button>Show</button></form>`
  );
}

// What judges and people made of outputs, as every page shows it.
import { html } from "hono/html";
import { abbreviate, listOf } from "../core/words.ts";
import { labelOf } from "../judges/judge.ts";
import { type Html, typed } from "../report/page/markup.ts";
import type { Sweep } from "../results/sweep.ts";
import { type Opinions, reviewedPairs } from "../review/disputes.ts";
import { type Picks, type Story, storyOf } from "../review/judgments.ts";
import { aboutFailures, whyNoPick } from "./set-words.ts";
import type { Snapshot } from "./snapshot.ts";

const MOST_NAMED = 3;

/** @param most How much of each reason to show. */
export function picksHtml(
  { design }: Sweep,
  judgments: readonly Picks[],
  most = Number.POSITIVE_INFINITY,
): Html[] {
  return judgments.map(({ judge, best, worst, reason, positions }) => {
    // A reason speaks of outputs by the letters that they were shown under.
    const nameOf = (config: number): string => {
      const position = reason && positions.get(config);
      return `${design.configs[config].id}${position ? ` (${labelOf(position - 1)})` : ""}`;
    };
    const [first, last] = [best, worst].map((end) => typed(listOf(end.map(nameOf), MOST_NAMED)));
    const ends =
      best.length > 0
        ? html`<span><span class="best">Best</span> ${first}</span> <span><span class="worst">Worst</span> ${last}</span>`
        : html`<span class="tag">All equal</span>`;
    return html`<div class="picks"><b>${typed(judge)}:</b> ${ends} ${reason && html`<bdi class="note said">${abbreviate(reason, most)}</bdi>`}</div>`;
  });
}

/** How a set came out: everyone's picks or why there are none, and the runs that failed. */
export function outcomeHtml(sweep: Sweep, story: Story | undefined, most?: number): Html {
  const { judgments = [], fitted = [], failed = [] } = story ?? {};
  const isPicked = fitted.some(({ best }) => best.length > 0);
  const said = judgments.filter((picks) => isPicked || picks.reason || !fitted.includes(picks));
  const why = abbreviate(isPicked ? "" : whyNoPick(sweep, story), most ?? Number.POSITIVE_INFINITY);
  const ids = failed.map((config) => sweep.design.configs[config].id);
  return html`${why && html`<div>${typed(why)}</div>`}${picksHtml(sweep, said, most)}${ids.length > 0 && html`<div><span class="worst">Failed</span> ${typed(listOf(ids, MOST_NAMED))}. ${aboutFailures(sweep, story)}</div>`}`;
}

/** The page that shows a reviewed set's or pair's outputs side by side. */
export function linkToOutputs(snapshot: Snapshot, { planned, within }: Opinions): string {
  const { sweep } = snapshot;
  if (within.includes(planned)) return snapshot.link(`/sets/${sweep.numberOf(planned)}`);
  const [left, right] = planned.configs.map((config) => {
    const { id } = sweep.design.configs[config];
    return planned.repeat > 0 ? `${id}, run ${planned.repeat + 1}` : id;
  });
  return snapshot.link("/example", { id: planned.example, left, right });
}

export function pairsHtml(snapshot: Snapshot, pairs: readonly Opinions[]): Html[] {
  const { sweep } = snapshot;
  return pairs.map((pair) => {
    const ids = pair.planned.configs.map((config) => sweep.design.configs[config].id);
    return html`<li><a href="${linkToOutputs(snapshot, pair)}">${typed(ids.join(" against "))}</a>${picksHtml(sweep, [...pair.judged, ...pair.reviewed])}</li>`;
  });
}

/** Every set and reviewed pair of one example, with how it came out. */
export function judgmentsHtml(snapshot: Snapshot, example: string): Html {
  const { sweep } = snapshot;
  const sets = snapshot.sets.filter((set) => set.example === example);
  const items = sets.map((set) => {
    const number = sweep.numberOf(set);
    return html`<li><a href="${snapshot.link(`/sets/${number}`)}">Comparison ${number}</a>${outcomeHtml(sweep, storyOf(sweep, set))}</li>`;
  });
  return html`<h2>How its outputs were judged</h2><ul class="judgments">${items}${pairsHtml(snapshot, reviewedPairs(sweep, sets))}</ul>`;
}

// People's verdict, and every comparison on which they differ from the judge or from each other.
import { html } from "hono/html";
import { formatCount } from "../core/words.ts";
import type { Result } from "../decide/result.ts";
import { otherWarnings, stepBlock, warningBlocks } from "../report/document.ts";
import { sectionsHtml } from "../report/page/html.ts";
import { type Html, typed } from "../report/page/markup.ts";
import { kappaSentences } from "../report/people.ts";
import { hasVotes, verdictSections } from "../review/status.ts";
import { PEOPLE } from "../spec/stored.ts";
import type { Content, Query } from "./frame.ts";
import { linkToOutputs, picksHtml } from "./picks.ts";
import { MOST_SAID, setTable } from "./set-list.ts";
import type { Site } from "./site.ts";
import type { Snapshot } from "./snapshot.ts";

export function agreementPage(snapshot: Snapshot, query: Query, site: Site): Content {
  const whole = site.snapshot({ label: snapshot.sweep.label });
  const isReviewed = hasVotes(whole.result);
  const all = isReviewed ? whole.byPeople : whole.result;
  const { judge = PEOPLE } = snapshot;
  const ofJudge = all.agreement.filter(({ judges }) => judges.includes(judge));
  const result = judge === PEOPLE || ofJudge.length === 0 ? all : { ...all, agreement: ofJudge };
  const [answer, ...rest] = verdictSections(result);
  const warnings = isReviewed ? otherWarnings(result.warnings, result.decision.dependsOn) : [];
  const opening = sectionsHtml([{ blocks: [...answer.blocks, ...warningBlocks(warnings)] }]);
  const body = html`<h2>People's verdict</h2>${opening}${stepHtml(snapshot, result)}${sectionsHtml(rest)}${kappasHtml(snapshot, result)}${isReviewed && disputesHtml(whole, query)}`;
  return { title: "Agreement", live: true, body };
}

/** The viewer is open already, so asking for votes is a link. */
function stepHtml(snapshot: Snapshot, result: Result): Html | Html[] {
  const { nextStep, check } = result.decision;
  if (hasVotes(result) && nextStep.kind !== "review")
    return sectionsHtml([{ blocks: [stepBlock(nextStep)] }]);
  const count = check.votesLeft ? `about ${formatCount(check.votesLeft)} more` : "some";
  return html`<p class="next"><b>Next:</b> <a href="${snapshot.link("/review")}">Review ${count} comparisons</a>.</p>`;
}

function kappasHtml(snapshot: Snapshot, result: Result): Html | false {
  const kappas = kappaSentences(result).map((text) => html`<p>${typed(text)}</p>`);
  return (
    kappas.length > 0 &&
    html`<details><summary>How agreement is measured</summary>${kappas}<p>Most of what people review is pairs that were chosen to settle the verdict. Their agreement with the judge is measured only on the other comparisons, which are drawn at random. To measure it more closely, <a href="${snapshot.link("/review", { queue: "whole" })}">review only those</a>.</p></details>`
  );
}

function disputesHtml(snapshot: Snapshot, { from }: Query): Html {
  const { sweep, disputes } = snapshot;
  const table = setTable(
    snapshot,
    disputes,
    "disagreement",
    ["/agreement", { from }],
    (dispute) => ({
      id: `dispute-${disputes.indexOf(dispute)}`,
      example: dispute.planned.example,
      href: linkToOutputs(snapshot, dispute),
      outcome: picksHtml(sweep, [...dispute.judged, ...dispute.reviewed], MOST_SAID),
    }),
  );
  return html`<h2>Where they differ</h2>${table}`;
}

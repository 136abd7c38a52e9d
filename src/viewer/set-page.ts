import { diffLines, diffWordsWithSpace } from "diff";
import { html } from "hono/html";
import { asText } from "../core/json.ts";
import { duration, formatScore, money } from "../core/words.ts";
import { labelOf } from "../judges/judge.ts";
import type { Html } from "../report/html.ts";
import type { JudgedRow } from "../results/ran-set.ts";
import { type Story, storyOf } from "../review/judgments.ts";
import { exampleHtml, verbatim } from "../review/markup.ts";
import { type Content, carried, type Query, select } from "./frame.ts";
import type { Snapshot } from "./site.ts";

const DIFF_MS = 500;

/** One set: its example, its outputs side by side, what the judges said, and a diff of two outputs. */
export function setPage(snapshot: Snapshot, query: Query): Content {
  const planned = snapshot.setNumbered(query.set);
  const story = storyOf(snapshot.sweep, planned);
  const title = `Example ${planned.example}`;
  const top = html`<h2><bdi>${title}</bdi>${snapshot.sweep.design.sampling.repeats > 1 && `, repeat ${planned.repeat + 1}`}</h2>${exampleHtml(snapshot.sweep, planned.example, snapshot.linksTo(planned.example))}`;
  if (!story)
    return {
      title,
      live: true,
      body: [top, html`<p class="note">Its runs are not all stored yet.</p>`],
    };
  const reasons = story.judgments.map(
    ({ judge, reason, best }) =>
      html`<p><b><bdi>${judge}</bdi>:</b> ${best.length === 0 && "A tie. "}<bdi class="reason">${reason ?? (best.length > 0 && "No reason given.")}</bdi></p>`,
  );
  const rows = story.rows.toSorted(
    (a, b) => (positionOf(story, a) ?? 1e9) - (positionOf(story, b) ?? 1e9),
  );
  return {
    title,
    body: [
      top,
      html`<h2>Outputs</h2>${reasons}<div class="cards">${rows.map((row) => cardHtml(snapshot, story, row))}</div>`,
      diffHtml(snapshot, story, query),
    ],
  };
}

/** Where the first judge was shown a run, since its reason speaks of outputs by their letters. */
function positionOf({ judgments }: Story, { config }: JudgedRow): number | null {
  return judgments[0]?.positions.get(config) ?? null;
}

function cardHtml({ sweep }: Snapshot, story: Story, row: JudgedRow): Html {
  const { config, key, output: head, scores } = row;
  const { output, trace } = sweep.results.body(key);
  const marks = story.judgments.flatMap(({ judge, positions, ...picks }) => {
    const pick = (["best", "worst"] as const).find((end) => picks[end].includes(config));
    const position = positions.get(config);
    const words = [position && labelOf(position - 1), pick].filter(Boolean).join(", ");
    return words
      ? [
          html`<span class="${pick ?? "tag"}"><bdi>${story.judgments.length > 1 && `${judge}: `}${words}</bdi></span> `,
        ]
      : [];
  });
  const measurements = [
    ...sweep.design.metrics.flatMap(({ name }, index) =>
      scores[index] === null ? [] : [`${name} ${formatScore(scores[index])}`],
    ),
    ...(head.cost === null ? [] : [money(head.cost)]),
    ...(head.latencyMs === null ? [] : [duration(head.latencyMs)]),
  ];
  return html`<article><h3><bdi>${sweep.design.configs[config].id}</bdi></h3><div>${marks}${head.error !== null && html`<span class="worst">failed</span>`}</div>
${verbatim(head.error ?? output)}<p class="note">${measurements.join(" · ")}</p>
${trace !== undefined && html`<details><summary>Trace</summary>${verbatim(trace)}</details>`}</article>`;
}

function diffHtml(snapshot: Snapshot, { planned, rows, fitted }: Story, { a, b }: Query): Html {
  const { design, results } = snapshot.sweep;
  const shown = rows
    .filter(({ output }) => output.status === "ok")
    .map((row) => ({ ...row, id: design.configs[row.config].id }));
  if (shown.length < 2) return html``;
  const picked = (end: "best" | "worst"): typeof shown =>
    shown.filter(({ config }) => fitted[0]?.[end].includes(config));
  const to = shown.find(({ id }) => id === b) ?? picked("worst")[0] ?? shown[1];
  const from =
    shown.find(({ id }) => id === a) ??
    [...picked("best"), ...picked("worst"), ...shown].find((row) => row !== to) ??
    shown[0];
  const [before, after] = [from, to].map(({ key }) => asText(results.body(key).output, 2));
  const changes =
    diffWordsWithSpace(before, after, { timeout: DIFF_MS }) ??
    diffLines(before, after, { timeout: DIFF_MS });
  const parts = changes?.map(({ added, removed, value }) =>
    added ? html`<ins>${value}</ins>` : removed ? html`<del>${value}</del>` : value,
  );
  const ids = shown.map(({ id }) => id);
  return html`<h2 id="diff">Difference</h2>
<form action="/sets/${snapshot.numberOf(planned)}#diff" class="filters" data-instant>${carried(snapshot.link(""))}${select("From", "a", ids, from.id)}${select("To", "b", ids, to.id)}</form>
${parts ? html`<pre class="diff">\n${parts}</pre>` : html`<p class="note">These two are too different to line up.</p>`}`;
}

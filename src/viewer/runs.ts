// A run as a card, and two runs compared.
import { diffLines, diffWordsWithSpace } from "diff";
import { html } from "hono/html";
import { asText, hasLostDigits, isObject } from "../core/json.ts";
import { isChat } from "../core/message.ts";
import { duration, formatScore, money, plural } from "../core/words.ts";
import { parsed } from "../report/page/content.ts";
import { type Html, narrowName, typed } from "../report/page/markup.ts";
import { outputHtml } from "../review/markup.ts";
import type { ShownRun } from "./subject.ts";

const DIFF_MS = 120;
const MOST_FIELDS = 300;
const ROUNDED =
  "The two outputs hold a number too long to be kept exactly, so they may have differed in its last digits. To keep every digit, give such a number as text.";

export function measurementsOf({ scores, cost, latencyMs }: ShownRun): string {
  const known = (value: number | null | undefined, format: (value: number) => string): string[] =>
    typeof value === "number" && !Number.isNaN(value) ? [format(value)] : [];
  return [
    ...scores.flatMap(({ name, value }) =>
      known(value, (score) => `${name} ${score === 0 || score === 1 ? score : formatScore(score)}`),
    ),
    ...known(cost, money),
    ...known(latencyMs, duration),
  ].join(" · ");
}

export function cardHtml(
  run: ShownRun,
  title: string,
  marks?: Html | Html[],
  isFollowed = false,
): Html {
  const { output, trace } = run.body();
  const { error = null } = run;
  const reasons = run.scores.map(
    ({ name, reason }) =>
      reason && html`<p class="note"><b>${typed(name)}:</b> <bdi>${reason}</bdi></p>`,
  );
  return html`<article${isFollowed && html` class="followed"`}><h3>${typed(title)}</h3>
<div>${isFollowed && html`<span class="tag">the config that you chose</span> `}${marks}${error !== null && html`<span class="worst">failed</span> `}<span class="note">${typed(measurementsOf(run))}</span></div>
${reasons}${error === null ? (output === undefined ? html`<p class="note">The source has no output for this run.</p>` : outputHtml(output, trace)) : outputHtml(error, trace ?? (isChat(output) ? output : undefined))}</article>`;
}

function leavesOf(value: unknown, path = ""): [path: string, text: string][] {
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (entries.length > 0)
    return entries.flatMap(([key, inner]) => leavesOf(inner, path ? `${path}.${key}` : key));
  const isMultiline = typeof value === "string" && value.includes("\n");
  return [[path, isMultiline ? value : (JSON.stringify(value) ?? "")]];
}

/** JSON is compared by field, and text by word. Chats and errors are left to their cards. */
export function differenceHtml(
  sides: readonly (readonly [title: string, run: ShownRun])[],
): Html | false {
  const outputs = sides.map(([, run]) => run.body().output);
  const values = outputs.map(parsed);
  if (
    sides.some(([, { error }]) => typeof error === "string") ||
    values.some((value) => value === undefined || isChat(isObject(value) ? value.messages : value))
  )
    return false;
  const heading = html`<h2 id="diff">How the two differ</h2>`;
  const exact = outputs.map((output) => JSON.stringify(output));
  if (exact[0] === exact[1])
    return html`${heading}<p>${outputs.some(hasLostDigits) ? ROUNDED : "The two outputs are identical."}</p>`;
  const titles = sides.map(([title]) => narrowName(title));
  const texts = outputs.map((output) => asText(output, 2));
  // The text "1" and the number 1 read alike until one has its quotes.
  return html`${heading}${fieldsHtml(titles, values) ?? wordsHtml(titles, texts[0] === texts[1] ? exact : texts)}`;
}

/** Undefined unless both have fields, and some of those differ. */
function fieldsHtml(titles: readonly Html[], values: readonly unknown[]): Html | undefined {
  if (!values.every((value) => typeof value === "object" && value !== null)) return undefined;
  const [left, right] = values.map((value) => new Map(leavesOf(value)));
  const paths = [...new Set([...left.keys(), ...right.keys()])];
  const differing = paths.filter((path) => left.get(path) !== right.get(path));
  if (differing.length === 0) return undefined;
  const same = paths.length - differing.length;
  const rows = differing
    .slice(0, MOST_FIELDS)
    .map(
      (path) =>
        html`<tr><th scope="row">${typed(path)}</th>${[left, right].map((leaves) => html`<td><bdi>${leaves.get(path) ?? "(absent)"}</bdi></td>`)}</tr>`,
    );
  return html`<table class="diff"><thead><tr><th>Field</th>${titles.map((title) => html`<th>${title}</th>`)}</tr></thead><tbody>${rows}</tbody></table>
<p class="note">${same === 0 ? "Every field differs." : `${plural(same, "other field is", "other fields are")} the same.`}${differing.length > MOST_FIELDS && ` The raw outputs have ${differing.length - MOST_FIELDS} more differences.`}</p>`;
}

function wordsHtml(titles: readonly Html[], [before, after]: readonly string[]): Html {
  const changes =
    diffWordsWithSpace(before, after, { timeout: DIFF_MS }) ??
    diffLines(before, after, { timeout: DIFF_MS });
  if (!changes) return html`<p class="note">These two are too different to line up.</p>`;
  const columns = titles.map((title, side) => {
    const ofSide = changes.filter(({ added, removed }) => !(side === 0 ? added : removed));
    return html`<div><h3>${title}</h3><pre>\n${ofSide.map(({ added, removed, value }) => (added || removed ? html`<mark>${value}</mark>` : value))}</pre></div>`;
  });
  return html`<div class="cards diff">${columns}</div>`;
}

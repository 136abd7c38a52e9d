// A set as a reviewer sees it, in the viewer and in a packet.

import { html } from "hono/html";
import { forMetric } from "../core/episode.ts";
import { type Fields, omit } from "../core/json.ts";
import { blind } from "../judges/blinding.ts";
import { labelOf } from "../judges/judge.ts";
import { contentHtml, episodeHtml } from "../report/page/content.ts";
import { type Html, typed } from "../report/page/markup.ts";
import type { Sweep } from "../results/sweep.ts";
import type { ReviewRow } from "../store/results.ts";
import { type Item, LONGEST } from "./sets.ts";

export interface Linked {
  readonly mediaType: string;
  readonly link: string;
}

/**
 * An example's fields and files.
 * @param attachments Undefined where the files are no longer as they were.
 */
export function exampleHtml(fields: Fields, attachments: readonly Linked[] | undefined): Html {
  const files = attachments?.map(({ mediaType, link }, index) => {
    const name = `Attachment ${index + 1}`;
    return html`<a href="${link}"${link.startsWith("data:") && html` download="${name}"`}>${mediaType.startsWith("image/") ? html`<img src="${link}" alt="${name}">` : `${name} (PDF)`}</a>`;
  });
  const entries = Object.entries(omit(fields, ["id", "attachments"])).flatMap(([name, value]) =>
    value === undefined ? [] : html`<div><h3>${typed(name)}</h3>${contentHtml(value)}</div>`,
  );
  const gone = html`<p class="warning">The attachment is not shown, since this example's files have changed or gone since it was run.</p>`;
  return html`<div class="example">${entries}${files}</div>${!files && fields.attachments !== undefined && gone}`;
}

/** An example's fields as its judge saw them, where another config's output may be the expected answer. */
export function fieldsSeen(sweep: Sweep, example: string): Fields {
  const [fields, reference] = [sweep.record.exampleFields(example), sweep.reference(example)];
  return reference?.output?.status === "ok"
    ? { ...fields, expected: sweep.results.body(reference.key).output }
    : fields;
}

/** An output and, a click away, how it was reached. */
export function outputHtml(output: unknown, trace: unknown): Html {
  const { messages, turns = 0, state, trace: steps } = forMetric({ output, trace });
  if (messages) return episodeHtml(messages, steps, turns, state);
  return html`${contentHtml(output)}${trace !== undefined && html`<details class="trace"><summary>Trace</summary>${contentHtml(trace)}</details>`}`;
}

/** The inside of a form: the example, each output with its two choices, and the buttons, which `more` follows. */
export function itemHtml(
  sweep: Sweep,
  { name, set, lineup }: Item,
  attachments: readonly Linked[] | undefined,
  more: Html,
  saved?: Partial<Pick<ReviewRow, "best" | "worst" | "reason">>,
): Html {
  const { example } = set.planned;
  const cards = lineup.candidates.map(([{ key }], position) => {
    const { output, trace } = blind(sweep.results.body(key), sweep.design.blinding);
    const label = labelOf(position);
    const choices = (["best", "worst"] as const).map(
      (end) =>
        html`<label><input type="radio" name="${end}" value="${label}" required${saved?.[end] === position && " checked"}> ${end}</label> `,
    );
    return html`<article><h3><kbd>${label}</kbd> ${choices}</h3>${outputHtml(output, trace)}</article>`;
  });
  return html`${exampleHtml(omit(fieldsSeen(sweep, example), sweep.design.settings.user ? ["scenario"] : []), attachments)}
<input type="hidden" name="set" value="${name}"><input type="hidden" name="key" value="${lineup.key}">
<h2>${cards.length > 2 ? "Which output is the best, and which is the worst?" : "Which output is better?"}</h2><div class="cards">${cards}</div>
<div class="filters bar"><label>Reason <input name="reason" maxlength="${LONGEST.reason}" placeholder="optional" value="${saved?.reason}"></label>
<button data-key="Enter">Save</button><button data-key="=" name="tie" value="yes" formnovalidate>All equal</button>
${more}
<span class="note">By keyboard: type the letter of the best${cards.length > 2 && ", then that of the worst"}, and press <kbd>Enter</kbd>. Or <kbd>=</kbd> for all equal, <kbd>→</kbd> to skip and <kbd>Backspace</kbd> to go back.</span></div>`;
}

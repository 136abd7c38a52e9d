// A set as a reviewer sees it, in the viewer and in a packet.

import { html } from "hono/html";
import { asText, omit } from "../core/json.ts";
import { blind } from "../judges/blinding.ts";
import { labelOf } from "../judges/judge.ts";
import type { Html } from "../report/html.ts";
import type { Sweep } from "../results/sweep.ts";
import type { ReviewRow } from "../store/results.ts";
import { type Item, LONGEST } from "./sets.ts";

export interface Linked {
  readonly mediaType: string;
  readonly link: string;
}

export function verbatim(value: unknown): Html {
  // A parser drops the first line break of a pre.
  return html`<pre>\n${asText(value, 2)}</pre>`;
}

/** An example as the judge saw it. */
export function exampleHtml({ record }: Sweep, id: string, attachments: readonly Linked[]): Html {
  const files = attachments.map(({ mediaType, link }, index) => {
    const name = `Attachment ${index + 1}`;
    return html`<a href="${link}"${link.startsWith("data:") && html` download="${name}"`}>${mediaType.startsWith("image/") ? html`<img src="${link}" alt="${name}">` : `${name} (PDF)`}</a>`;
  });
  const entries = Object.entries(omit(record.exampleFields(id), ["id", "attachments"])).map(
    ([name, value]) => html`<div><h3>${name}</h3>${verbatim(value)}</div>`,
  );
  return html`<div class="example">${entries}${files}</div>`;
}

/** The inside of a form: the example, each output with its two choices, and the buttons, which `more` follows. */
export function itemHtml(
  sweep: Sweep,
  { name, set, lineup }: Item,
  attachments: readonly Linked[],
  more: Html,
  saved?: Partial<Pick<ReviewRow, "best" | "worst" | "reason">>,
): Html {
  const { example } = set.planned;
  const reference = sweep.reference(example);
  const cards = lineup.candidates.map(([{ key }], position) => {
    const { output, trace } = blind(sweep.results.body(key), sweep.design.blinding);
    const label = labelOf(position);
    const choices = (["best", "worst"] as const).map(
      (end) =>
        html`<label><input type="radio" name="${end}" value="${label}" required${saved?.[end] === position && " checked"}> ${end}</label> `,
    );
    return html`<article><h3><kbd>${label}</kbd> ${choices}</h3>${verbatim(output)}${trace !== undefined && html`<details><summary>Trace</summary>${verbatim(trace)}</details>`}</article>`;
  });
  return html`${exampleHtml(sweep, example, attachments)}${reference && html`<h3>reference output</h3>${verbatim(sweep.results.body(reference.key).output)}`}
<input type="hidden" name="set" value="${name}"><input type="hidden" name="key" value="${lineup.key}">
<div class="cards">${cards}</div>
<div class="filters bar"><label>Reason <input name="reason" maxlength="${LONGEST.reason}" placeholder="optional" value="${saved?.reason}"></label>
<button data-key="Enter">Save</button><button data-key="=" name="tie" value="yes" formnovalidate>All equal</button>
${more}
<span class="note">Keys: the best's letter, ${cards.length > 2 && "the worst's letter, "}<kbd>Enter</kbd>. <kbd>=</kbd> all equal, <kbd>→</kbd> skip, <kbd>Backspace</kbd> back.</span></div>`;
}

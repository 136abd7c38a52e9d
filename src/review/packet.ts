// A packet is one HTML file of blind sets. It needs no server, and saves its reviewer's picks as a small file.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { html, raw } from "hono/html";
import { z } from "zod";
import { InputError } from "../core/errors.ts";
import type { Attachment } from "../core/example.ts";
import { tryParseJson } from "../core/json.ts";
import { seeded } from "../core/random.ts";
import { listOf, plural, quote } from "../core/words.ts";
import { digest } from "../providers/fingerprint.ts";
import { asset, page } from "../report/page/markup.ts";
import type { Sweep } from "../results/sweep.ts";
import { itemHtml } from "./markup.ts";
import { Queue } from "./queue.ts";
import { type Item, LONGEST, reviewerOf, reviewOf } from "./sets.ts";

/** A packet draws first from this share of the sets, chosen by its file's name, so that two colleagues mostly get different ones. */
const OWN_SHARE = 0.25;

const PICKS_VERSION = 2;

export function packetItems(sweep: Sweep, count: number, file: string): Item[] {
  const queue = new Queue(sweep);
  const checked = queue.check();
  const used = new Set(sweep.results.reviews().map(({ key }) => key));
  const preferred = queue.draw(
    checked,
    count,
    (key) => !used.has(key) && seeded("packet", file, key)() < OWN_SHARE,
  );
  for (const { lineup } of preferred) used.add(lineup.key);
  return [...preferred, ...queue.draw(checked, count - preferred.length, (key) => !used.has(key))];
}

export function packetHtml(
  sweep: Sweep,
  items: readonly Item[],
  attachmentsOf: (example: string) => readonly Attachment[] | undefined,
): string {
  const script = `${asset("keys.js")}\n${asset("packet.js")}`;
  const hash = createHash("sha256").update(script).digest("base64");
  const head = html`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-${raw(hash)}'">
<style>${raw(asset("report.css") + asset("viewer.css"))}</style>`;
  const moves = html`<button type="button" data-key="ArrowRight" data-move="1">Skip</button><button type="button" data-key="Backspace" data-move="-1">Back</button>`;
  const forms = items.map((item) => {
    const attachments = attachmentsOf(item.set.planned.example)?.map(({ mediaType, path }) => ({
      mediaType,
      link: `data:${mediaType};base64,${readFileSync(path).toString("base64")}`,
    }));
    return html`<form class="review" data-example="${item.set.planned.example}" hidden>${itemHtml(sweep, item, attachments, moves)}</form>`;
  });
  const id = digest(items.map(({ lineup }) => lineup.key).join()).slice(0, 8);
  const body = html`<header><b>Review</b><span id="progress" role="status"></span>
<form id="send"><label>Your name <input name="reviewer" required maxlength="${LONGEST.name}"></label><button>Download my picks</button></form></header>
<main data-packet="${id}" data-version="${PICKS_VERSION}" data-name="${sweep.design.name}" data-label="${sweep.label}">
<p class="note">You will see the outputs that different versions of an AI system gave for the same example. Type your name above, and judge as many comparisons as you can. Then download your picks, and send that file back. Until then they are kept in this browser.</p>
<p id="problem" class="warning" role="alert" hidden></p><noscript><p class="warning">This page needs JavaScript.</p></noscript>${forms}
<section id="end" hidden><h2>That was the last one</h2><p>Check your name above, press "Download my picks", and send that file back.</p>
<button type="button" data-key="Backspace" data-move="-1">Back</button></section></main>
<script type="module">${raw(script)}</script>`;
  return String(page("Review", head, body));
}

const picksSchema = z.object({
  format: z.literal("bestworst-picks"),
  version: z.number(),
  name: z.string(),
  label: z.string(),
  reviewer: z.string(),
  picks: z.array(z.looseObject({ example: z.string(), at: z.number() })),
});
export type Picks = z.infer<typeof picksSchema>;

export function readPicks(text: string, file: string): Picks {
  const { data } = picksSchema.safeParse(tryParseJson(text));
  if (data && data.version <= PICKS_VERSION) return data;
  const message = data
    ? "These picks are from a later release of bestworst. Upgrade to import them."
    : 'This is not a file of picks. Pass the .json file that "Download my picks" saves in a packet.';
  throw new InputError("bad-picks", message, { file });
}

export interface Imported {
  readonly file: string;
  readonly reviewer: string;
  /** Picks that were stored, and those that the store had already, or had a later version of. */
  readonly added: number;
  readonly known: number;
}

/** Throws unless a file's picks can go into this sweep, under the name that they have. */
export function checkPicks(sweep: Sweep, { name, label, reviewer }: Picks, file: string): void {
  const refusal = (code: string, message: string): InputError =>
    new InputError(code, `${message} Nothing was stored, from any file.`, { file });
  if (name !== sweep.design.name || label !== sweep.label)
    throw refusal(
      "other-sweep",
      `These picks are for ${quote(name)}, label ${quote(label)}. Import them into that sweep.`,
    );
  try {
    reviewerOf(sweep, reviewer);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw refusal(error.code, `${error.message} The name is under "reviewer" in this file.`);
  }
}

/** Stores the picks that still hold. `refusal` is about the others. */
export function importPicks(
  sweep: Sweep,
  { reviewer: typed, picks }: Picks,
  file: string,
): { imported: Imported; refusal?: string } {
  const reviewer = reviewerOf(sweep, typed);
  const refused: string[] = [];
  let added = 0;
  for (const pick of picks) {
    try {
      const review = reviewOf(sweep, reviewer, pick, Math.round(pick.at));
      const mine = sweep.results.reviews(review.key).filter((row) => row.reviewer === reviewer);
      if (mine.some(({ at }) => at >= review.at)) continue;
      sweep.results.saveReview(review);
      added++;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      refused.push(pick.example);
    }
  }
  const kept = picks.length - refused.length;
  const imported = { file, reviewer, added, known: kept - added };
  if (refused.length === 0) return { imported };
  const refusal = `Refused ${plural(refused.length, "pick")} on ${listOf([...new Set(refused)].map(quote), 8)}, whose outputs or examples have changed since the packet was written.`;
  return { imported, refusal };
}

export function importSentence({ file, reviewer, added, known }: Imported): string {
  return `Stored ${plural(added, "pick")} by ${reviewer}, from ${file}.${known > 0 ? ` The store already had the other ${known}.` : ""}`;
}

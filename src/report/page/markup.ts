import { readFileSync } from "node:fs";
import { html } from "hono/html";
import { printable } from "../../core/plain-text.ts";
import { packagePath } from "../../providers/package-path.ts";

/** Markup. Whatever else goes into an `html` template is escaped. */
export type Html = ReturnType<typeof html>;

export function asset(name: string): string {
  return readFileSync(packagePath(`assets/${name}`), "utf8");
}

export function page(title: string, head: Html, body: Html): Html {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${printable(title)}</title>
${head}
</head>
<body>${body}</body>
</html>
`;
}

const LETTER = "[\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc\\u200c\\u200f]";
const NUMBER = "\\d+(?:[.,:]\\d+)*(?![.,:]?\\d|[a-z])%?";
/** What may follow a word within one name or phrase. A full stop ends it, since the next sentence may be ours. */
const MORE = `(?:(?:[ /_'-]|, | - )?${LETTER}|[ /_-]?${NUMBER})*`;
const PHRASE = `${LETTER}${MORE}(?: ?\\((?:${LETTER}|${NUMBER})${MORE}\\)${MORE})*`;
const RIGHT_TO_LEFT = new RegExp(`((?:(?<=^|["/])${NUMBER} )?${PHRASE})`, "i");

const FLAG = /^--[a-z-]{1,24}$/;
const FLAG_OR_LONG_NAME = /((?<!\S)--[a-z-]{1,24}(?![\w-])|\S{25,})/;
const AFTER_SEPARATOR = /(?<=[/_])(?![/_])/;

/** Whether a text starts and ends with letters that run from right to left, and mostly has those. */
function runsRightToLeft(text: string): boolean {
  const sides = (text.match(/\p{L}/gu) ?? []).map((letter) => RIGHT_TO_LEFT.test(letter));
  return sides[0] && sides[sides.length - 1] && 2 * sides.filter(Boolean).length > sides.length;
}

/** Text in the order that it was typed. Each phrase that runs from right to left is set apart with its numbers, so that it cannot turn "C++" beside it round. */
export function typed(text: string, keepLines = false): Html {
  const plain = printable(text, keepLines);
  const parts = plain.split(RIGHT_TO_LEFT);
  if (parts.length > 1 && runsRightToLeft(plain)) return html`<bdi>${plain}</bdi>`;
  return html`${parts.map((part, index) => (index % 2 === 1 ? html`<bdi>${part}</bdi>` : withBreaks(part)))}`;
}

/** A browser would break a flag after a hyphen, and a long name in the middle of a word. */
function withBreaks(text: string): (Html | string)[] {
  return text.split(FLAG_OR_LONG_NAME).map((word, index) => {
    if (index % 2 === 0) return word;
    return FLAG.test(word)
      ? html`<span class="flag">${word}</span>`
      : html`${word.split(AFTER_SEPARATOR).map((part, at) => html`${at > 0 && html`<wbr>`}${part}`)}`;
  });
}

/** A name at the head of a narrow column, where even a short one may need two lines. */
export function narrowName(name: string): Html {
  return html`${name.split(/(?<=\/)/).map((part) => html`${typed(part)}<wbr>`)}`;
}

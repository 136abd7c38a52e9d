// Blanking secrets out of text. It runs on every output, so each pattern takes time in step with the text's length.

import { isObject, tryParseJson } from "../core/json.ts";
import { digest } from "./fingerprint.ts";
import { isPlaceholder } from "./secret-values.ts";

const BLANK = "[redacted]";

/** The start of a word, which may follow an escape such as \n or %20. */
const START = String.raw`(?:(?<![\w-])|(?<=\\[nrt]|\\u[\da-fA-F]{4}|%[\dA-F]{2}))`;

/** Tokens that their makers give a prefix, so that they can be recognised. */
const TOKENS = [
  /sk-(?:ant|proj|svcacct|admin|or|lf)-[\w-]{20,}/, // Anthropic, OpenAI, OpenRouter, Langfuse
  /(?:sk-|gsk_|xai-|pplx-|csk-|r8_|hf_|npm_)[A-Za-z\d]{30,}/, // DeepSeek, Groq, xAI, Perplexity, Cerebras, Replicate, Hugging Face, npm
  /gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}/, // GitHub, GitLab
  /(?:AKIA|ASIA)[A-Z\d]{16}\b|ABSK[A-Za-z\d+/]{100,}=*/, // AWS
  /AIza[\w-]{35}(?![\w+/-])|ya29\.[\w.-]{30,}|GOCSPX-[\w-]{28}/, // Google
  /(?:xox[abeprs]|xapp)-\d[\w-]{20,}/, // Slack
  /(?:[sr]k_(?:live|test)|whsec)_[A-Za-z\d]{20,}/, // Stripe
  /(?:pypi-AgE|lsv2_(?:pt|sk)_|nvapi-|tvly-|pcsk_|dckr_pat_|hvs\.)[\w-]{24,}/, // PyPI, LangSmith, NVIDIA, Tavily, Pinecone, Docker, Vault
  /(?:dapi|shpat_|dop_v1_)[\da-f]{32,}|SG\.[\w-]{22}\.[\w-]{43}/, // Databricks, Shopify, DigitalOcean, SendGrid
  /eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}/, // A signed JSON Web Token
];

/** No match is longer, since one of millions of characters would overflow the stack. */
const LONGEST = 50_000;

const bounded = ({ source, flags }: RegExp): RegExp =>
  new RegExp(source.replaceAll(",}", `,${LONGEST}}`), flags);

/** The look at the first character changes no match. It passes over spaces and punctuation five times as fast. */
const TOKEN = bounded(
  new RegExp(`(?=\\w)${START}(?:${TOKENS.map(({ source }) => source).join("|")})`, "g"),
);

/**
 * A token's blank ends in a short digest, so that a metric can tell a token that was copied wrongly from
 * the expected one. A password gets none, since a digest would help someone to guess it.
 */
function blankToken(token: string): string {
  const letters = digest(token)
    .slice(0, 6)
    .replace(/\d/g, (digit) => "ghijklmnop"[Number(digit)]);
  return `${BLANK}#${letters}`;
}

/** Secrets that are known by where they stand. Each has two groups: what leads up to the secret, and the secret. */
const FORMATS = [
  // The password in a URL, plain and then URL-encoded.
  /(:(?:\\{0,7}\/){2}[^\s:/"\\[]{0,128}:)(?!\d+[,;)|])([^\s/?#"\\]{1,256})(?=@[\w[])/g,
  /(%3A%2F%2F(?:[\w.~-]|%25){0,128}%3A)((?:[\w.~!*-]|%25){1,256})(?=%40)/gi,
  /([?&;](?:password|passwd|pwd|api[_-]?key|access_token|client_secret|x-amz-signature)=)([^\s&;#"'\\<>]{4,})/gi,
  /(authorization[\\"': =]{1,16}(?:bearer|basic) )([\w+/=.~-]{16,})/gi,
  /(hooks\.slack\.com\/services\/)([\w/]{20,})/g,
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)([A-Za-z\d+/=\s\\]{40,}[A-Za-z\d+/=])/g,
].map(bounded);

const ENTITIES: Readonly<Record<string, string>> = {
  "&": "amp",
  "<": "lt",
  ">": "gt",
  '"': "quot",
  "'": "#39|#x27",
};
const ESCAPES: Readonly<Record<string, string>> = { "\n": "n", "\r": "r", "\t": "t", " ": "\\+" };

/** A pattern for a character as it is, or as JSON, a URL or HTML writes it. */
function spellingsOf(character: string): string {
  const anyCase = (number: number, digits: number): string =>
    number
      .toString(16)
      .padStart(digits, "0")
      .replace(/[a-f]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
  const units = character.split("").map((unit) => unit.charCodeAt(0));
  const spellings = [
    character.replace(/[$()*+.?[\]^{|}]/, "\\$&"),
    units.map((unit) => `u${anyCase(unit, 4)}`).join("\\\\{1,8}"),
    [...Buffer.from(character)].map((byte) => `%(?:25){0,2}${anyCase(byte, 2)}`).join(""),
    ESCAPES[character],
    ENTITIES[character] && `&(?:${ENTITIES[character]});`,
  ];
  return `(?:${spellings.filter(Boolean).join("|")})`;
}

/** Each time that JSON is put inside JSON, the backslashes before a character double. */
const BACKSLASHES = String.raw`(?:\\|%(?:25){0,2}5[Cc]){0,32}`;
/** A value this short may be part of a longer word or number by chance. */
const SHORT = 10;
/** A longer one is looked for in pieces, since a pattern's size is limited. */
const PIECE = /.{1,200}(?:.{1,40}$)?/gsu;

function patternOf(secret: string): string {
  const pattern = secret.replace(
    /\\+([A-Za-z\d]|$)|\\*([^A-Za-z\d\\])/gu,
    (_, letter, sign, at) => {
      if (sign) return (at === 0 ? "\\\\{0,15}" : BACKSLASHES) + spellingsOf(sign);
      return letter && BACKSLASHES + letter;
    },
  );
  if (/^\d+$/.test(secret)) return `(?<![\\d.])${pattern}(?!\\.?\\d)`;
  const isWord = secret.length < SHORT && /^[A-Za-z]+$/.test(secret);
  return isWord ? `${START}${pattern}(?![A-Za-z])` : pattern;
}

/** Less than this of a secret gives nothing away, and may be there by chance. */
const LEAST_PART = 8;

/** Messages are cut short, with an ellipsis, before they are redacted. That can leave one end of a secret. */
function withoutEnds(text: string, secrets: readonly string[]): string {
  if (!text.includes("…")) return text;
  return text
    .split(/( ?… ?)/)
    .map((piece, index, { length }) => {
      if (piece.length < LEAST_PART) return piece;
      return secrets.reduce((rest, secret) => {
        const [head, tail] = [rest.slice(0, secret.length), rest.slice(-secret.length)];
        const start = index < length - 1 ? tail.lastIndexOf(secret.slice(0, LEAST_PART)) : -1;
        if (start >= 0 && secret.startsWith(tail.slice(start)))
          return rest.slice(0, start - tail.length) + BLANK;
        const last = index > 0 ? head.indexOf(secret.slice(-LEAST_PART)) : -1;
        const isEnd = last >= 0 && secret.endsWith(head.slice(0, last + LEAST_PART));
        return isEnd ? BLANK + rest.slice(last + LEAST_PART) : rest;
      }, piece);
    })
    .join("");
}

/** A function that blanks out these values and the well-known formats. Text that was JSON stays JSON. */
export function blanker(secrets: readonly string[]): (text: string) => string {
  const long = secrets.filter(({ length }) => length > SHORT);
  const patterns = secrets
    .flatMap((secret) => secret.match(PIECE) ?? [])
    .sort((a, b) => b.length - a.length)
    .map(patternOf)
    .filter(Boolean);
  const known = patterns.length > 0 ? new RegExp(patterns.join("|"), "g") : undefined;
  const blank = (text: string): string =>
    FORMATS.reduce(
      (clean, format) =>
        clean.replace(format, (whole, lead: string, secret: string) =>
          isPlaceholder(secret) ? whole : lead + BLANK,
        ),
      (known ? withoutEnds(text.replace(known, BLANK), long) : text).replace(TOKEN, blankToken),
    );
  const blankValue = (_: string, value: unknown): unknown => {
    if (typeof value === "string") return blank(value);
    if (typeof value === "number") return blank(String(value)) === BLANK ? BLANK : value;
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [blank(key), inner]));
  };
  return (text) => {
    const clean = blank(text);
    if (clean === text || tryParseJson(clean) !== undefined) return clean;
    // The secret may have been a number, or have begun in the middle of an escape.
    const json = tryParseJson(text);
    return json === undefined ? clean : JSON.stringify(json, blankValue);
  };
}

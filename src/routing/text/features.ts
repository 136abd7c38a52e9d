// What a policy sees of a request. The router loads this file, so it imports nothing. It is part of the
// policy's format, which docs/policies.md sets out: a change would send stored policies' requests elsewhere.

/** Only so much of a request is read, so a long one takes no more time. */
const MOST = { units: 4096, pieces: 64 };
const FNV = { start: 0x811c9dc5, prime: 0x01000193 };
/** From Thai on, scripts may have no spaces, and each code unit is a word. */
const UNSPACED = 0x0e00;

function ends(text: string): string {
  const half = MOST.units / 2;
  return text.length > MOST.units ? `${text.slice(0, half)}\n${text.slice(-half)}` : text;
}

const isText = (value: unknown): value is string => typeof value === "string";

/** What a request says, and its size in code units. Of a chat, all turns count towards the size, and only the user's are read. */
export function readRequest(value: unknown): { text: string; size: number } {
  const items: unknown[] =
    typeof value === "object" && value !== null
      ? (Array.isArray(value) ? value : Object.values(value)).slice(-MOST.pieces)
      : [value];
  const said: string[] = [];
  let size = 0;
  for (const item of items) {
    const { role = "user", content = item }: { role?: unknown; content?: unknown } = Object(item);
    const parts: unknown[] = Array.isArray(content)
      ? content.slice(-MOST.pieces).map((part) => Object(part).text)
      : [content];
    for (const part of parts.filter(isText)) {
      size += part.length;
      if (role === "user") said.push(ends(part));
    }
  }
  return { text: ends(said.join("\n")), size };
}

/** The buckets of a text's words and of each two in a row, without repeats. */
export function bucketsOf(given: string, buckets: number): number[] {
  const text = given.normalize("NFKC").toLowerCase();
  const found = new Set<number>();
  const add = (hash: number): unknown => found.add((hash ^ (hash >>> 15)) & (buckets - 1));
  const step = (hash: number, unit: number): number => Math.imul(hash ^ unit, FNV.prime);
  const isLetter = (unit: number): boolean =>
    (unit >= 97 && unit <= 122) || (unit >= 0xc0 && unit < UNSPACED);
  const isDigit = (unit: number): boolean => unit >= 48 && unit <= 57;
  let previous: number | undefined;
  for (let at = 0; at < text.length; ) {
    const unit = text.charCodeAt(at++);
    if (unit <= 32) continue;
    let word = step(FNV.start, isDigit(unit) ? 48 : unit);
    if (isDigit(unit)) while (isDigit(text.charCodeAt(at))) at++;
    else if (isLetter(unit))
      while (isLetter(text.charCodeAt(at))) word = step(word, text.charCodeAt(at++));
    add(word);
    if (previous !== undefined) add(step(Math.imul(previous, FNV.prime), word));
    previous = word;
  }
  return [...found];
}

/** A number, or a list of exactly so many. */
export function vectorOf(value: unknown, size: number): number[] | undefined {
  const list =
    Array.isArray(value) || ArrayBuffer.isView(value)
      ? (value as unknown as ArrayLike<unknown>)
      : [value];
  const numbers = list.length === size ? Array.from(list) : [undefined];
  return numbers.every((item): item is number => Number.isFinite(item)) ? numbers : undefined;
}

import { asText, canonicalJson, isObject } from "../core/json.ts";

const SHINGLE = 4;
const BANDS = 12;
const ROWS = 4;
/** A text is checked against only the latest so many in each bucket, which bounds the work where many are alike. */
const MOST_COMPARED = 50;

/** An input's text, apart from case and spacing. Of a chat, only what the user said counts. */
export function essenceOf(input: unknown): string {
  const said = Array.isArray(input)
    ? input
        .filter((turn) => isObject(turn) && turn.role === "user")
        .map(({ content }) => asText(content))
    : [];
  const text =
    said.length > 0
      ? said.join("\n")
      : typeof input === "string"
        ? input
        : (canonicalJson(input) ?? "");
  return text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
}

function mix(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  return Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
}

/** The hashes of a text's runs of four characters, sorted, without repeats. */
function shinglesOf(text: string): Int32Array {
  const hashes = new Int32Array(Math.max(1, text.length - SHINGLE + 1)).map((_, start) => {
    let hash = 0;
    for (let at = start; at < start + SHINGLE; at++) hash = mix(hash + (text.charCodeAt(at) || 0));
    return hash;
  });
  return hashes.sort().filter((hash, index) => index === 0 || hash !== hashes[index - 1]);
}

function jaccard(a: Int32Array, b: Int32Array): number {
  let shared = 0;
  for (let [i, j] = [0, 0]; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) shared++;
    if (a[i] <= b[j]) i++;
    else j++;
  }
  return shared / (a.length + b.length - shared);
}

/** Finds texts that repeat earlier ones. MinHash picks the likely pairs, so the work does not grow with the square. */
export class NearDuplicates {
  private readonly similarity: number;
  private readonly texts = new Set<string>();
  private readonly buckets = new Map<number, Int32Array[]>();

  /** @param similarity The share of four-character runs that near-duplicates have in common. At 1, only equal texts count. */
  constructor(similarity: number) {
    this.similarity = similarity;
  }

  find(text: string): "duplicate" | "near-duplicate" | undefined {
    if (this.texts.has(text)) return "duplicate";
    if (this.similarity >= 1) return undefined;
    const own = shinglesOf(text);
    const likely = new Set(
      bandsOf(own).flatMap((band) => this.buckets.get(band)?.slice(-MOST_COMPARED) ?? []),
    );
    return [...likely].some((other) => jaccard(own, other) >= this.similarity)
      ? "near-duplicate"
      : undefined;
  }

  add(text: string): void {
    this.texts.add(text);
    if (this.similarity >= 1) return;
    const own = shinglesOf(text);
    for (const band of bandsOf(own)) {
      const bucket = this.buckets.get(band) ?? [];
      this.buckets.set(band, bucket);
      bucket.push(own);
    }
  }
}

function bandsOf(shingles: Int32Array): number[] {
  return Array.from({ length: BANDS }, (_, band) => {
    let key = band;
    for (let row = 0; row < ROWS; row++) {
      const salt = mix(band * ROWS + row + 1);
      let least = 2 ** 31;
      for (let i = 0; i < shingles.length; i++) least = Math.min(least, mix(shingles[i] ^ salt));
      key = mix(key ^ least);
    }
    return key;
  });
}

import { asText, canonicalJson } from "../core/json.ts";
import { isFromUser, textOf } from "../core/message.ts";
import { readChat } from "../core/read-message.ts";
import { mix, SimilarSets } from "../core/similar-sets.ts";

const SHINGLE = 4;

/** An input's text, apart from case and spacing. Of a chat, only what the user said counts. */
export function essenceOf(input: unknown): string {
  // Two questions with the same words may be about different images.
  const said = (readChat(input) ?? [])
    .filter(isFromUser)
    .map((turn) => (turn.unread?.length ? asText(turn.original) : textOf(turn)));
  const whole = said.length > 0 ? said.join("\n") : input;
  const text = typeof whole === "string" ? whole : (canonicalJson(whole) ?? "");
  return text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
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

export interface Repeat {
  readonly because: "duplicate" | "near-duplicate";
  /** The id of the example that it repeats. */
  readonly like: string;
}

/** Finds texts that repeat earlier ones. */
export class NearDuplicates {
  private readonly idsByText = new Map<string, string>();
  private readonly ids: string[] = [];
  private readonly similar: SimilarSets | undefined;

  /** @param similarity The share of four-character runs that near-duplicates have in common. At 1, only equal texts count. */
  constructor(similarity: number) {
    this.similar = similarity < 1 ? new SimilarSets(similarity) : undefined;
  }

  find(text: string): Repeat | undefined {
    const like = this.idsByText.get(text);
    if (like !== undefined) return { because: "duplicate", like };
    const place = this.similar?.find(shinglesOf(text));
    return place === undefined ? undefined : { because: "near-duplicate", like: this.ids[place] };
  }

  add(text: string, id: string): void {
    if (!this.idsByText.has(text)) this.idsByText.set(text, id);
    this.ids.push(id);
    this.similar?.add(shinglesOf(text));
  }
}

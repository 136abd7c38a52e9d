import type { Example } from "../core/example.ts";
import { asText, canonicalJson, type Fields, omit } from "../core/json.ts";
import { getOrInsert } from "../core/maps.ts";
import { seeded } from "../core/random.ts";
import { gistOf } from "../core/read-message.ts";
import { abbreviate } from "../core/words.ts";
import { essenceOf, NearDuplicates, type Repeat } from "./near-duplicates.ts";
import type { ImportOptions } from "./options.ts";
import { MODEL_WRITTEN } from "./prompts.ts";

export interface LeftOut {
  /** Null if it came without one. */
  readonly id: string | null;
  /** The start of its text. */
  readonly input: string;
  readonly because: Repeat["because"] | "over-cap";
  /** The id of the example that it repeats. */
  readonly like?: string;
}

export interface Imported {
  readonly added: readonly Example[];
  readonly dropped: Readonly<Record<"duplicates" | "nearDuplicates" | "overCap", number>>;
  /** Each one that `dropped` counts. */
  readonly leftOut: readonly LeftOut[];
  /** New examples that have the input of another, and expect another answer. */
  readonly conflicts: readonly { readonly id: string; readonly with: string }[];
}

const DROPPED = {
  duplicate: "duplicates",
  "near-duplicate": "nearDuplicates",
  "over-cap": "overCap",
} as const;

/** The examples so far. One that expects another answer tests something else, however alike the inputs are. */
class Seen {
  readonly all: NearDuplicates;
  private readonly byAnswer = new Map<string, NearDuplicates>();

  constructor(private readonly similarity: number) {
    this.all = new NearDuplicates(similarity);
  }

  add(text: string, { id, expected }: Example): void {
    this.all.add(text, id);
    if (expected !== undefined) this.expecting(expected).add(text, id);
  }

  /** A model words the same answer anew each time, so its answers set nothing apart. */
  find(text: string, { expected, origin }: Fields): Repeat | undefined {
    const isBare = expected === undefined || origin === MODEL_WRITTEN;
    return (isBare ? this.all : this.expecting(expected)).find(text);
  }

  private expecting(expected: unknown): NearDuplicates {
    const answer = typeof expected === "string" ? expected.trim() : canonicalJson(expected);
    return getOrInsert(this.byAnswer, answer, () => new NearDuplicates(this.similarity));
  }
}

/** Chooses the candidates that add something, and gives each an id of its own and a split. */
export function admit(
  existing: readonly Example[],
  candidates: readonly Fields[],
  rules: ImportOptions,
): Imported {
  const { similarity = 0.85, heldOut = 0.2, group, maxPerGroup = Number.POSITIVE_INFINITY } = rules;
  const textOf = (fields: Fields): string =>
    essenceOf(fields.input ?? omit(fields, ["id", "expected", "split", "mustPass"])) +
    (fields.attachments ? asText(fields.attachments) : "");
  const groupOf = (fields: Fields): string =>
    group !== undefined && Object.hasOwn(fields, group) ? asText(fields[group]) : "";
  const seen = new Seen(similarity);
  const ids = new Set<string>();
  const sizes = new Map<string, number>();
  const keep = (example: Example): void => {
    seen.add(textOf(example), example);
    ids.add(example.id);
    sizes.set(groupOf(example), (sizes.get(groupOf(example)) ?? 0) + 1);
  };
  existing.forEach(keep);

  const dropped = { duplicates: 0, nearDuplicates: 0, overCap: 0 };
  const leftOut: LeftOut[] = [];
  const conflicts: Imported["conflicts"][number][] = [];
  // In a seeded order, so that a cap takes a fair sample and not the earliest.
  const drawn = candidates.map((fields, index) => {
    const random = seeded("intake", textOf(fields));
    return {
      fields,
      index,
      place: random(),
      isHeldOut: random() < heldOut,
      name: random().toString(16).slice(2, 10),
    };
  });
  if (Number.isFinite(maxPerGroup)) drawn.sort((a, b) => a.place - b.place);
  const added = drawn.flatMap(({ fields, index, isHeldOut, name }) => {
    const text = textOf(fields);
    const isFull = (sizes.get(groupOf(fields)) ?? 0) >= maxPerGroup;
    const why =
      seen.find(text, fields) ?? (isFull ? ({ because: "over-cap" } as const) : undefined);
    if (why) {
      dropped[DROPPED[why.because]]++;
      const id = fields.id === undefined ? null : asText(fields.id);
      leftOut.push({ id, input: abbreviate(gistOf(fields), 80), ...why });
      return [];
    }
    let id = asText(fields.id ?? `x${name}`);
    while (ids.has(id)) id += `-${name}`;
    const example = {
      id,
      ...omit(fields, ["id"]),
      split: asText(fields.split ?? (isHeldOut ? "held-out" : "tuning")),
    };
    const other = fields.expected === undefined ? undefined : seen.all.find(text);
    if (other?.because === "duplicate") conflicts.push({ id, with: other.like });
    keep(example);
    return [{ example, index }];
  });
  return {
    added: added.sort((a, b) => a.index - b.index).map(({ example }) => example),
    dropped,
    leftOut,
    conflicts,
  };
}

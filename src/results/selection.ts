import { InputError } from "../core/errors.ts";
import { quote, suggest } from "../core/words.ts";

/** Which examples to work on. */
export interface Selection {
  /** Only those with this `split`. */
  readonly split?: string;
  /** Only the first so many. */
  readonly limit?: number;
}

export function select(
  examples: readonly { readonly id: string; readonly split?: string | null }[],
  { split, limit }: Selection,
): Set<string> {
  const chosen = examples.filter(
    (example) => split === undefined || example.split?.toLowerCase() === split.toLowerCase(),
  );
  if (split !== undefined && chosen.length === 0) {
    const splits = [...new Set(examples.flatMap((example) => example.split ?? []))];
    throw new InputError(
      "unknown-split",
      `No example has the split ${quote(split)}. ${suggest(split, splits)}`,
    );
  }
  return new Set(chosen.slice(0, limit).map((example) => example.id));
}

import { InputError } from "../core/errors.ts";
import { quote, suggest } from "../core/words.ts";
import type { Segmentation } from "../decide/segments.ts";
import { cellName } from "../formats/rows.ts";
import type { Database } from "../store/database.ts";
import { Sweeps } from "../store/sweeps.ts";
import type { SweepState } from "../sweep/stage.ts";

/** Segments by fields of a sweep's examples, as they were when it ran. */
export function segmentationOf(
  db: Database,
  { id, examples }: SweepState,
  by: readonly string[],
): Segmentation {
  const sweeps = new Sweeps(db);
  const names = new Set<string>();
  const values = new Map(
    examples.map((example) => {
      const fields = new Map(Object.entries(sweeps.exampleFields(id, example.id)));
      for (const name of fields.keys()) names.add(name);
      const nested = by.find(
        (name) => typeof fields.get(name) === "object" && fields.get(name) !== null,
      );
      if (nested === undefined) return [example.id, by.map((name) => cellName(fields.get(name)))];
      throw new InputError(
        "bad-option",
        `${quote(nested)} is a list or a map on example ${quote(example.id)}. Segment by a field that holds text, a number, or true or false.`,
      );
    }),
  );
  const unknown = by.find((name) => !names.has(name));
  if (unknown !== undefined)
    throw new InputError(
      "unknown-column",
      `--segment names ${quote(unknown)}, which no example has. ${suggest(unknown, [...names])}`,
    );
  return { by, valuesOf: (example) => values.get(example) ?? [] };
}

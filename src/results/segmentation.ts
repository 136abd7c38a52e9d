import { badOption, InputError } from "../core/errors.ts";
import { quote, suggest } from "../core/words.ts";
import type { Segmentation } from "../decide/segments/segments.ts";
import { cellName } from "../formats/rows.ts";
import type { Sweep } from "./sweep.ts";

/** Segments by fields of a sweep's examples, as they were when it ran. */
export function segmentationOf(
  { record, design: { examples } }: Sweep,
  by: readonly string[],
): Segmentation {
  const names = new Set<string>();
  const values = new Map(
    examples.map((example) => {
      const fields = new Map(Object.entries(record.exampleFields(example.id)));
      for (const name of fields.keys()) names.add(name);
      const nested = by.find(
        (name) => typeof fields.get(name) === "object" && fields.get(name) !== null,
      );
      if (nested === undefined) return [example.id, by.map((name) => cellName(fields.get(name)))];
      throw badOption(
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

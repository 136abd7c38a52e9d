import { range } from "../../core/column.ts";
import { exampleCount, exampleId } from "../../core/dataset.ts";
import { most } from "../../core/order.ts";
import { percent, plural, quote } from "../../core/words.ts";
import { MIN_EXAMPLES } from "../settings.ts";
import type { EvidenceWarning } from "../withholding.ts";
import { finding } from "../withholding.ts";
import type { Checked } from "./rows.ts";

/** The examples must count for this share of their number, or else for enough to decide on. */
const LEAST_EFFECTIVE = 0.25;

/** A fit follows an example that has most of the rows, and then sees no error in it. */
export function* aboutDominantExamples({ data }: Checked): Generator<EvidenceWarning> {
  const { exampleStart, setStart } = data;
  const rows = range(exampleCount(data)).map(
    (example) => setStart[exampleStart[example + 1]] - setStart[exampleStart[example]],
  );
  const total = data.config.length;
  // Kish's effective sample size.
  const effective = total ** 2 / rows.reduce((sum, own) => sum + own ** 2, 0);
  if (!(effective < Math.min(MIN_EXAMPLES, LEAST_EFFECTIVE * rows.length))) return;
  const largest = most(range(rows.length), (example) => rows[example]) ?? 0;
  yield finding("dominant-examples", {
    fact: `a few of the ${plural(rows.length, "example")} have most of the judgments`,
    detail: `Example ${quote(exampleId(data, largest))} alone has ${percent(rows[largest] / total)}, so the result is mostly about it. Keep about as many judgments of each example. If that id stands for many examples, give each its own.`,
  });
}

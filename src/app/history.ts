import { badOption, InputError, type Warning } from "../core/errors.ts";
import { checkOptions } from "../core/options.ts";
import { listOf, quote, suggest } from "../core/words.ts";
import { labelsCompared } from "../gate/across-labels.ts";
import { historyOf } from "../monitoring/history.ts";
import type { HistoryEntry } from "../monitoring/history-entry.ts";
import { historyOutline } from "../monitoring/history-report.ts";
import { historyStep } from "../monitoring/history-words.ts";
import { type HistoryOptions, historyOptions } from "../monitoring/options.ts";
import type { Step } from "../report/document.ts";
import { notRun } from "../results/find.ts";
import { TraceReviews } from "../results/people/trace-reviews.ts";
import { Sweep } from "../results/sweep.ts";
import type { Design } from "../spec/schema.ts";
import type { Store } from "../store/store.ts";
import { commandOn } from "./command.ts";
import { formatOf, writeDocument } from "./files.ts";
import { withProject } from "./project.ts";
import { inputsOf } from "./source.ts";

export interface History {
  readonly schemaVersion: 1;
  readonly name: string;
  /** The sweeps and then the monitors, each oldest first. */
  readonly entries: readonly HistoryEntry[];
  readonly nextStep: Step;
  /** The labels that were deleted or, in a dry run, would be. */
  readonly deleted: readonly string[];
  readonly warnings: readonly Warning[];
}

/**
 * A design's labels over time. It calls nothing.
 * @throws InputError
 */
export async function history(
  design: string | Design,
  options: HistoryOptions = {},
): Promise<History> {
  checkOptions(historyOptions, options);
  const { out, last, prefix, keep } = options;
  if (prefix !== undefined && keep === undefined)
    throw badOption("--prefix says which labels --keep applies to. Add --keep, or remove it.");
  if (out !== undefined) formatOf(out, ["html", "md", "json"], await inputsOf(design));
  const result = await withProject(design, options, async ({ store }): Promise<History> => {
    const { deleted, spared } = labelsToDelete(store, options);
    const message = `Kept ${listOf(spared.map(quote))}, which people have reviewed. To lose their picks too, name the label with --delete.`;
    if (!options.dryRun && deleted.length > 0) await deleteLabels(store, deleted);
    const entries = store.consistently(() => historyOf(store, last));
    return {
      schemaVersion: 1,
      name: store.name,
      entries,
      nextStep: historyStep(entries, commandOn(design, { store: options.store })),
      deleted,
      warnings: spared.length > 0 ? [{ code: "reviews-kept", message }] : [],
    };
  });
  if (out) await writeDocument(out, historyOutline(result), result);
  return result;
}

function labelsToDelete(
  store: Store,
  { delete: named = [], keep, prefix = "" }: HistoryOptions,
): { deleted: string[]; spared: string[] } {
  const kinds = [store.labels("sweep"), store.labels("monitor"), store.labels("check")];
  const labels = [...kinds.flat(), ...store.labels("improvement")];
  if (labels.length === 0) throw notRun(store);
  const unknown = named.find((label) => !labels.includes(label));
  if (unknown !== undefined)
    throw new InputError(
      "unknown-label",
      `No sweep has the label ${quote(unknown)}. ${suggest(unknown, labels)}`,
      { file: store.file },
    );
  const old =
    keep === undefined
      ? []
      : kinds.flatMap((ofKind) => ofKind.filter((label) => label.startsWith(prefix)).slice(keep));
  const spared = old.filter(
    (label) => !named.includes(label) && store.find("sweep", label)?.results.reviewers().length,
  );
  return {
    deleted: [...new Set([...named, ...old])].filter((label) => !spared.includes(label)),
    spared,
  };
}

/** The comparisons that they are a side of go with them. */
function deleteLabels(store: Store, labels: readonly string[]): Promise<void> {
  const isDoomed = (label: string): boolean => labels.includes(label);
  for (const record of store.all("monitor"))
    if (isDoomed(record.row.label) && record.results.reviewers().length > 0)
      store.atomically(() => new TraceReviews(store, new Sweep(record)).preserve(store));
  return store.delete([
    ...store.all("comparison").filter(({ row }) => labelsCompared(row.label).some(isDoomed)),
    ...store
      .all(["sweep", "monitor", "improvement", "check"])
      .filter(({ row }) => isDoomed(row.label)),
  ]);
}

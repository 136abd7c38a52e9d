import { rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { InputError, type Warning } from "../core/errors.ts";
import { quote, suggest } from "../core/words.ts";
import { labelsCompared } from "../gate/across-labels.ts";
import { monitorHistory, sweepHistory } from "../monitoring/history.ts";
import type { HistoryEntry } from "../monitoring/history-entry.ts";
import { historyOutline } from "../monitoring/history-report.ts";
import type { Design } from "../spec/schema.ts";
import type { Database } from "../store/database.ts";
import { whileLocked } from "../store/lock.ts";
import { Sweeps } from "../store/sweeps.ts";
import { formatOf, writeDocument } from "./files.ts";
import { checkOptions, flag, names, text } from "./options.ts";
import { workRootOf } from "./paying.ts";
import { inputsOf } from "./source.ts";
import { notRun, openProject, type Project, withStore } from "./stored.ts";

export interface HistoryOptions {
  readonly store?: string;
  readonly encoding?: string;
  /** Only the newest so many sweeps, and as many monitors. Default: 30. */
  readonly last?: number;
  /** Labels to delete for good, with their outputs and judgments. */
  readonly delete?: readonly string[];
  /** Delete all but the newest so many of the labels that start with `prefix`. */
  readonly keep?: number;
  readonly prefix?: string;
  /** Say what would be deleted, and delete nothing. */
  readonly dryRun?: boolean;
  /** A file to write, ending in .html, .md or .json. */
  readonly out?: string;
}

export interface History {
  readonly schemaVersion: 1;
  readonly name: string;
  /** The sweeps and then the monitors, each oldest first. */
  readonly entries: readonly HistoryEntry[];
  /** The labels that were deleted or, in a dry run, would be. */
  readonly deleted: readonly string[];
  readonly warnings: readonly Warning[];
}

const DEFAULT_LAST = 30;

/**
 * A design's labels over time. It calls nothing.
 * @throws InputError
 */
export async function history(
  design: string | Design,
  options: HistoryOptions = {},
): Promise<History> {
  const count = z.int().min(1).optional();
  checkOptions(
    {
      store: text,
      encoding: text,
      last: count,
      delete: names,
      keep: count,
      prefix: text,
      dryRun: flag,
      out: text,
    },
    options,
  );
  const { out, last, prefix, keep } = options;
  if (prefix !== undefined && keep === undefined)
    throw new InputError(
      "bad-option",
      "--prefix says which labels --keep applies to. Add --keep, or remove it.",
    );
  const format =
    out === undefined
      ? undefined
      : formatOf(out, ["html", "md", "json"] as const, await inputsOf(design));
  const project = await openProject(design, options);
  const result = await withStore(project.file, async (db): Promise<History> => {
    const deleted = doomed(db, project, options);
    if (!options.dryRun && deleted.length > 0) await deleteLabels(db, project, deleted);
    return {
      schemaVersion: 1,
      name: project.name,
      entries: db.consistently(() => entriesOf(db, project.name, last)),
      deleted,
      warnings: [],
    };
  });
  if (out && format) await writeDocument(out, format, historyOutline(result), result);
  return result;
}

export function entriesOf(db: Database, name: string, last = DEFAULT_LAST): HistoryEntry[] {
  return [
    ...sweepHistory(db, new Sweeps(db).all(name).slice(-last)),
    ...monitorHistory(db, new Sweeps(db, "monitor").all(name).slice(-last)),
  ];
}

function doomed(
  db: Database,
  { name, file }: Project,
  { delete: named = [], keep, prefix = "" }: HistoryOptions,
): string[] {
  const kinds = [new Sweeps(db), new Sweeps(db, "monitor")].map((sweeps) => sweeps.labels(name));
  const labels = kinds.flat();
  if (labels.length === 0) throw notRun(name, file);
  const unknown = named.find((label) => !labels.includes(label));
  if (unknown !== undefined)
    throw new InputError(
      "unknown-label",
      `No sweep has the label ${quote(unknown)}. ${suggest(unknown, labels)}`,
      { file },
    );
  const old =
    keep === undefined
      ? []
      : kinds.flatMap((own) => own.filter((label) => label.startsWith(prefix)).slice(keep));
  return [...new Set([...named, ...old])];
}

/** All or nothing, and nothing while one of them is being run or compared. */
function deleteLabels(
  db: Database,
  { name, file }: Project,
  labels: readonly string[],
): Promise<void> {
  const sweeps = new Sweeps(db);
  const rows = [
    ...[sweeps, new Sweeps(db, "monitor")].flatMap((kind) =>
      kind.all(name).filter(({ label }) => labels.includes(label)),
    ),
    ...new Sweeps(db, "comparison")
      .all(name)
      .filter(({ label }) => labelsCompared(label).some((side) => labels.includes(side))),
  ];
  return whileLocked(file, name, new Set(rows.map((row) => row.label)), () => {
    const outputs = db.atomically(() => rows.flatMap(({ id }) => sweeps.delete(id)));
    for (const key of outputs)
      rmSync(join(workRootOf(file), key), { recursive: true, force: true });
    db.compact();
  });
}

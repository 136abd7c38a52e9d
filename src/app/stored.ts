import { existsSync } from "node:fs";
import { InputError, messageOf, type Warning } from "../core/errors.ts";
import { quote, suggest } from "../core/words.ts";
import type { Stopped } from "../decide/result.ts";
import { describeChanges } from "../spec/changes.ts";
import { type LoadedDesign, loadDesign } from "../spec/load.ts";
import type { Design } from "../spec/schema.ts";
import { DesignSource } from "../spec/source.ts";
import { asJudgedBy, toStored } from "../spec/stored.ts";
import { Database, storeError } from "../store/database.ts";
import { Results } from "../store/results.ts";
import { Sweeps } from "../store/sweeps.ts";
import { loadSweep, type SweepState } from "../sweep/stage.ts";
import type { SweepOptions } from "./options.ts";

export function storePath(source: DesignSource, { store }: SweepOptions): string {
  return store ?? source.pathTo(".bestworst/store.db");
}

/** Opens a store for the length of `use`. */
export async function withStore<T>(
  file: string,
  use: (db: Database) => T | Promise<T>,
): Promise<T> {
  const db = new Database(file);
  try {
    return await use(db);
  } catch (error) {
    throw storeError(error, file);
  } finally {
    db.close();
  }
}

/** A design that has a store. */
export interface Project {
  readonly name: string;
  readonly file: string;
  /** The design's files as they are now, or what is wrong with them. */
  readonly current: LoadedDesign | InputError;
}

export function notRun(name: string, file: string): InputError {
  return new InputError(
    "not-run",
    `${quote(name)} has not been run into this store. Run it first, or name its store with --store.`,
    { file },
  );
}

export async function openProject(
  design: string | Design,
  options: SweepOptions & { readonly encoding?: string },
): Promise<Project> {
  const source = await DesignSource.open(design);
  const file = storePath(source, options);
  if (!existsSync(file)) throw notRun(source.name, file);
  const current = await loadDesign(source, options.encoding).catch((error: unknown) => {
    if (error instanceof InputError) return error;
    throw error;
  });
  return { name: source.name, file, current };
}

export interface StoredSweep {
  readonly db: Database;
  readonly sweep: SweepState;
  readonly stopped: Stopped;
  /** Says so if the design's files have changed since it ran. */
  readonly warnings: readonly Warning[];
}

export interface SweepChoice {
  /** Default: the one that ran last. */
  readonly label?: string;
  readonly judge?: string;
}

export function findSweep(
  db: Database,
  { name, file, current }: Project,
  { label, judge }: SweepChoice,
): StoredSweep {
  const sweeps = new Sweeps(db);
  const labels = sweeps.labels(name);
  const row = sweeps.find(name, label);
  if (!row && label !== undefined && labels.length > 0)
    throw new InputError(
      "unknown-label",
      `No sweep has the label ${quote(label)}. ${suggest(label, labels)}`,
      { file },
    );
  if (!row) throw notRun(name, file);
  const sweep = loadSweep(db, row);
  const changes =
    current instanceof InputError
      ? [messageOf(current)]
      : describeChanges(sweep, toStored(current, sweep));
  const message = `This is the design as it was last run, and its files have changed since. At the next run: ${changes.join(" ")}`;
  return {
    db,
    sweep:
      judge === undefined
        ? sweep
        : {
            ...sweep,
            design: asJudgedBy(sweep.design, judge, new Results(db, sweep.id).reviewers()),
          },
    stopped: row.stopped,
    warnings: changes.length > 0 ? [{ code: "design-changed", message }] : [],
  };
}

/** Without a label, the monitor that ran last. */
export function findMonitor(db: Database, { name, file }: Project, label?: string): SweepState {
  const monitors = new Sweeps(db, "monitor");
  const row = monitors.find(name, label);
  if (row) return loadSweep(db, row);
  throw label === undefined || monitors.labels(name).length === 0
    ? new InputError(
        "not-run",
        "No traces have been scored into this store. Run bestworst monitor first.",
        { file },
      )
    : new InputError(
        "unknown-label",
        `No monitor has the label ${quote(label)}. ${suggest(label, monitors.labels(name))}`,
        { file },
      );
}

/** Finds a design's sweep, for a command that only reads. `use` sees one unchanging state of it. */
export async function withStoredSweep<T>(
  design: string | Design,
  options: SweepOptions & SweepChoice & { readonly encoding?: string },
  use: (stored: StoredSweep) => T,
): Promise<T> {
  const project = await openProject(design, options);
  return withStore(project.file, (db) =>
    db.consistently(() => use(findSweep(db, project, options))),
  );
}

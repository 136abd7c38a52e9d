import { existsSync } from "node:fs";
import { InputError, messageOf, type Warning } from "../core/errors.ts";
import { quote, suggest } from "../core/words.ts";
import type { Stopped } from "../decide/result.ts";
import { Database, storeError } from "../store/database.ts";
import { Sweeps } from "../store/sweeps.ts";
import { describeChanges } from "../sweep/changes.ts";
import type { Design } from "../sweep/design-schema.ts";
import { DesignSource } from "../sweep/design-source.ts";
import { loadExperiment } from "../sweep/experiment.ts";
import { resolveDesign } from "../sweep/resolved.ts";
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

export interface StoredSweep {
  readonly db: Database;
  readonly sweep: SweepState;
  readonly stopped: Stopped;
  /** Says so if the design's files have changed since it ran. */
  readonly warnings: readonly Warning[];
}

/** Finds a design's sweep, for a command that only reads. `use` sees one unchanging state of it. */
export async function withStoredSweep<T>(
  design: string | Design,
  options: SweepOptions & { readonly encoding?: string },
  use: (stored: StoredSweep) => T,
): Promise<T> {
  const source = await DesignSource.open(design);
  const file = storePath(source, options);
  const notRun = new InputError(
    "not-run",
    `${quote(source.name)} has not been run into this store. Run it first, or name its store with --store.`,
    { file },
  );
  if (!existsSync(file)) throw notRun;
  const current = await loadExperiment(source, options.encoding).catch((error: unknown) => {
    if (error instanceof InputError) return error;
    throw error;
  });
  return withStore(file, (db) =>
    db.consistently(() => {
      const sweeps = new Sweeps(db);
      const labels = sweeps.labels(source.name);
      const row = sweeps.find(source.name, options.label);
      if (!row && options.label !== undefined && labels.length > 0) {
        throw new InputError(
          "unknown-label",
          `No sweep has the label ${quote(options.label)}. ${suggest(options.label, labels)}`,
          { file },
        );
      }
      if (!row) throw notRun;
      const sweep = loadSweep(db, row);
      const changes =
        current instanceof InputError
          ? [messageOf(current)]
          : describeChanges(sweep, resolveDesign(current, sweep));
      const message = `This is the design as it was last run, and its files have changed since. At the next run: ${changes.join(" ")}`;
      return use({
        db,
        sweep,
        stopped: row.stopped,
        warnings: changes.length > 0 ? [{ code: "design-changed", message }] : [],
      });
    }),
  );
}

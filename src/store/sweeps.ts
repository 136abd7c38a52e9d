import type { Stopped } from "../decide/result.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import type { Database } from "./database.ts";

/** Comparing two labels, scoring production traces and writing examples are stored as sweeps are. */
export type SweepKind = "sweep" | "comparison" | "monitor" | "synthesis";

export interface SweepRow {
  readonly id: number;
  readonly name: string;
  readonly label: string;
  /** Tells it apart from a sweep of the same name and label in another store. */
  readonly token: string;
  readonly createdAt: number;
  readonly stopped: Stopped;
  /** The resolved design of its last run, as JSON. */
  readonly design: string;
}

export interface ExampleRow {
  readonly id: string;
  readonly split: string | null;
  /** Fingerprints of what a runner sees, and of the expected answer. */
  readonly inputFingerprint: string;
  readonly expectedFingerprint: string;
}

const COLUMNS = "id, name, label, token, created_at AS createdAt, stopped, design";

/** Sweeps of one kind, with their examples and plans. */
export class Sweeps {
  private readonly db: Database;
  private readonly kind: SweepKind;

  constructor(db: Database, kind: SweepKind = "sweep") {
    this.db = db;
    this.kind = kind;
  }

  /** Without a label, the sweep of this name that ran last. */
  find(name: string, label?: string): SweepRow | undefined {
    return this.db.get(
      `SELECT ${COLUMNS} FROM sweeps WHERE name = ? AND kind = ? AND label = coalesce(?, label)
       ORDER BY last_run_at DESC, id DESC`,
      name,
      this.kind,
      label ?? null,
    );
  }

  /** Oldest first. */
  all(name: string): SweepRow[] {
    return this.db.all(
      `SELECT ${COLUMNS} FROM sweeps WHERE name = ? AND kind = ? ORDER BY id`,
      name,
      this.kind,
    );
  }

  /** Newest first. */
  labels(name: string): string[] {
    return this.all(name)
      .map((row) => row.label)
      .reverse();
  }

  /** Deletes a sweep with all that it holds, and gives the keys of its outputs. */
  delete(sweep: number): string[] {
    const keys = this.db.all<{ key: string }>("SELECT key FROM outputs WHERE sweep = ?", sweep);
    this.db.run("DELETE FROM sweeps WHERE id = ?", sweep);
    return keys.map(({ key }) => key);
  }

  /** Records the start of a run: its design, its examples with their JSON, and the sets it adds. */
  begin(
    { name, label, design }: Pick<SweepRow, "name" | "label" | "design">,
    examples: Iterable<ExampleRow & { readonly fields: string }>,
    added: readonly PlannedSet[],
  ): number {
    return this.db.atomically(() => {
      this.db.run(
        `INSERT INTO sweeps (name, kind, label, created_at, last_run_at, stopped, design)
         VALUES (:name, :kind, :label, :now, :now, 'unfinished', :design)
         ON CONFLICT DO UPDATE SET last_run_at = :now, stopped = 'unfinished', design = :design`,
        { name, kind: this.kind, label, design, now: Date.now() },
      );
      const sweep = this.find(name, label)?.id ?? 0;
      this.db.run("DELETE FROM examples WHERE sweep = ?", sweep);
      for (const { id, split, inputFingerprint, expectedFingerprint, fields } of examples) {
        this.db.run(
          "INSERT INTO examples VALUES (?, ?, ?, ?, ?, ?)",
          sweep,
          id,
          split,
          inputFingerprint,
          expectedFingerprint,
          fields,
        );
      }
      this.addSets(sweep, added);
      return sweep;
    });
  }

  addSets(sweep: number, sets: readonly PlannedSet[]): void {
    this.db.atomically(() => {
      for (const { example, repeat, catchUp, configs } of sets) {
        const row = [example, repeat, Number(catchUp), JSON.stringify(configs)];
        this.db.run("INSERT INTO sets VALUES (NULL, ?, ?, ?, ?, ?)", sweep, ...row);
      }
    });
  }

  end(sweep: number, stopped: Stopped): void {
    this.db.run("UPDATE sweeps SET stopped = ? WHERE id = ?", stopped, sweep);
  }

  examples(sweep: number): ExampleRow[] {
    return this.db.all(
      "SELECT id, split, input_print AS inputFingerprint, expected_print AS expectedFingerprint FROM examples WHERE sweep = ? ORDER BY rowid",
      sweep,
    );
  }

  exampleFields(sweep: number, id: string): Record<string, unknown> {
    const row = this.db.get<{ fields: string }>(
      "SELECT fields FROM examples WHERE sweep = ? AND id = ?",
      sweep,
      id,
    );
    return JSON.parse(row?.fields ?? "{}");
  }

  sets(sweep: number): PlannedSet[] {
    return this.db
      .all<{ example: string; repeat: number; catch_up: number; configs: string }>(
        "SELECT * FROM sets WHERE sweep = ? ORDER BY id",
        sweep,
      )
      .map(({ example, repeat, catch_up, configs }) => ({
        example,
        repeat,
        catchUp: catch_up === 1,
        configs: JSON.parse(configs),
      }));
  }

  /** Notes that verdicts were reported on this many sets of a split, or of all the examples. */
  recordLook(sweep: number, split: string | undefined, sets: number): void {
    this.db.run("INSERT INTO looks VALUES (?, ?, ?)", sweep, split ?? null, sets);
  }

  /** Whether verdicts were reported on fewer of these examples' sets than there are now. */
  hasGrownSinceLook(sweep: number, split: string | undefined, sets: number): boolean {
    const sql = "SELECT 1 FROM looks WHERE sweep = ? AND sets < ? AND coalesce(split = ?, 1)";
    return this.db.get(sql, sweep, sets, split ?? null) !== undefined;
  }
}

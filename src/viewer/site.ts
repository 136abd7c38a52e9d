import { findSweep, type Project, type StoredSweep, type SweepChoice } from "../app/stored.ts";
import { InputError } from "../core/errors.ts";
import type { Attachment } from "../core/example.ts";
import { defined } from "../core/json.ts";
import type { Result } from "../decide/result.ts";
import { analyseSweep } from "../results/analyse.ts";
import { SweepView } from "../results/sweep.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import type { StoredDesign } from "../spec/stored.ts";
import type { Database } from "../store/database.ts";
import { Results } from "../store/results.ts";
import { Sweeps } from "../store/sweeps.ts";

/** One sweep as the store has it now. It holds the plan, and never an output. */
export class Snapshot {
  readonly project: Project;
  readonly stored: StoredSweep;
  readonly view: SweepView;
  readonly sets: readonly PlannedSet[];
  readonly judge: string | undefined;
  private readonly numbers: ReadonlyMap<PlannedSet, number>;
  private analysed: Result | undefined;

  constructor(db: Database, project: Project, choice: SweepChoice) {
    this.project = project;
    this.stored = findSweep(db, project, choice);
    this.judge = choice.judge;
    const { sweep } = this.stored;
    this.view = new SweepView(sweep, sweep.label, new Results(db, sweep.id));
    this.sets = this.view.inScope(sweep.plan);
    this.numbers = new Map(sweep.plan.map((set, index) => [set, index + 1]));
  }

  /** With all its judges, whichever is chosen. */
  get designAsRun(): StoredDesign {
    return JSON.parse(
      new Sweeps(this.stored.db).find(this.project.name, this.stored.sweep.label)?.design ?? "{}",
    );
  }

  get result(): Result {
    const { db, sweep, stopped, warnings } = this.stored;
    this.analysed ??= analyseSweep(db, sweep, stopped, {}, {}).result;
    return { ...this.analysed, warnings: [...warnings, ...this.analysed.warnings] };
  }

  /** A set's place in the plan, from 1, which never changes. */
  numberOf(set: PlannedSet): number {
    return this.numbers.get(set) ?? 0;
  }

  setNumbered(number: unknown): PlannedSet {
    const set = this.stored.sweep.plan[Number(number) - 1];
    if (set && this.sets.includes(set)) return set;
    throw new InputError(
      "not-found",
      "This sweep has no such set. Choose one from the list of sets.",
    );
  }

  fieldsOf(example: string): Record<string, unknown> {
    return new Sweeps(this.stored.db).exampleFields(this.stored.sweep.id, example);
  }

  attachmentsOf(example: string): readonly Attachment[] {
    const { current } = this.project;
    return current instanceof InputError ? [] : (current.examples.get(example)?.attachments ?? []);
  }

  /** A link that keeps to this sweep and judge. */
  link(path: string, query: Readonly<Record<string, string | number | undefined>> = {}): string {
    const all = Object.entries(
      defined({ label: this.stored.sweep.label, judge: this.judge, ...query }),
    );
    return `${path}?${new URLSearchParams(all.flatMap(([name, value]): [string, string][] => (value === "" ? [] : [[name, String(value)]])))}`;
  }
}

/** The store behind the pages. It keeps the last snapshot until the store changes. */
export class Site {
  readonly db: Database;
  readonly project: Project;
  private readonly label: string | undefined;
  private last: { readonly key: string; readonly snapshot: Snapshot } | undefined;

  constructor(db: Database, project: Project, label?: string) {
    this.db = db;
    this.project = project;
    this.label = label;
  }

  snapshot({ label, judge }: SweepChoice): Snapshot {
    const choice = { label: label || this.label, judge: judge || undefined };
    const key = JSON.stringify([this.db.revision(), choice]);
    if (this.last?.key !== key)
      this.last = { key, snapshot: new Snapshot(this.db, this.project, choice) };
    return this.last.snapshot;
  }
}

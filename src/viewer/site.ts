import type { Project } from "../app/project.ts";
import { InputError } from "../core/errors.ts";
import type { Attachment } from "../core/example.ts";
import { defined } from "../core/json.ts";
import type { Result } from "../decide/result.ts";
import { analyseSweep } from "../results/analyse.ts";
import { aboutChanges, findSweep } from "../results/find.ts";
import type { Sweep } from "../results/sweep.ts";
import type { PlannedSet } from "../sampling/plan.ts";

type SweepChoice = Readonly<Partial<Record<"label" | "judge", string>>>;

/** One sweep as the store has it now. It holds the plan, and never an output. */
export class Snapshot {
  readonly project: Project;
  /** As the chosen judge sees it. */
  readonly sweep: Sweep;
  readonly sets: readonly PlannedSet[];
  readonly judge: string | undefined;
  /** With all its judges, whichever is chosen. */
  readonly asRun: Sweep;
  private readonly numbers: ReadonlyMap<PlannedSet, number>;
  private analysed: Result | undefined;

  constructor(project: Project, { label, judge }: SweepChoice) {
    this.project = project;
    this.asRun = findSweep(project.store, label);
    this.sweep = this.asRun.judgedBy(judge);
    this.judge = judge;
    this.sets = this.sweep.sets();
    this.numbers = new Map(this.sweep.plan.map((set, index) => [set, index + 1]));
  }

  get result(): Result {
    if (this.analysed) return this.analysed;
    const { result } = analyseSweep(this.sweep);
    const warnings = [...aboutChanges(this.asRun, this.project.current), ...result.warnings];
    this.analysed = { ...result, warnings };
    return this.analysed;
  }

  /** A set's place in the plan, from 1, which never changes. */
  numberOf(set: PlannedSet): number {
    return this.numbers.get(set) ?? 0;
  }

  setNumbered(number: unknown): PlannedSet {
    const set = this.sweep.plan[Number(number) - 1];
    if (set && this.sets.includes(set)) return set;
    throw new InputError(
      "not-found",
      "This sweep has no such set. Choose one from the list of sets.",
    );
  }

  fieldsOf(example: string): Record<string, unknown> {
    return this.sweep.record.exampleFields(example);
  }

  attachmentsOf(example: string): readonly Attachment[] {
    const { current } = this.project;
    return current instanceof InputError ? [] : (current.examples.get(example)?.attachments ?? []);
  }

  /** A link that keeps to this sweep and judge. */
  link(path: string, query: Readonly<Record<string, string | number | undefined>> = {}): string {
    const all = Object.entries(defined({ label: this.sweep.label, judge: this.judge, ...query }));
    return `${path}?${new URLSearchParams(all.flatMap(([name, value]): [string, string][] => (value === "" ? [] : [[name, String(value)]])))}`;
  }
}

/** The store behind the pages. It keeps the last snapshot until the store changes. */
export class Site {
  readonly project: Project;
  private readonly label: string | undefined;
  private last: { readonly key: string; readonly snapshot: Snapshot } | undefined;

  constructor(project: Project, label?: string) {
    this.project = project;
    this.label = label;
  }

  snapshot({ label, judge }: SweepChoice): Snapshot {
    const choice = { label: label || this.label, judge: judge || undefined };
    const key = JSON.stringify([this.project.store.revision(), choice]);
    if (this.last?.key !== key) this.last = { key, snapshot: new Snapshot(this.project, choice) };
    return this.last.snapshot;
  }
}

import type { Project } from "../app/project.ts";
import { InputError } from "../core/errors.ts";
import type { Attachment } from "../core/example.ts";
import { defined } from "../core/json.ts";
import type { Result } from "../decide/result.ts";
import { analyseSweep } from "../results/analyse.ts";
import { aboutChanges, findSweep } from "../results/find.ts";
import { TraceReviews } from "../results/people/trace-reviews.ts";
import type { Sweep } from "../results/sweep.ts";
import { Desk, Hands } from "../review/desk.ts";
import type { Linked } from "../review/markup.ts";
import type { PlannedSet } from "../sampling/plan.ts";

const MOST_KEPT = 2;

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
  private analysed: { readonly revision: string; readonly result: Result } | undefined;

  constructor(project: Project, { label, judge }: SweepChoice) {
    this.project = project;
    this.asRun = findSweep(project.store, label);
    this.sweep = this.asRun.judgedBy(judge);
    this.judge = judge;
    this.sets = this.sweep.sets();
    this.numbers = new Map(this.sweep.plan.map((set, index) => [set, index + 1]));
  }

  get result(): Result {
    const revision = this.project.store.revision();
    if (this.analysed?.revision === revision) return this.analysed.result;
    const { result } = analyseSweep(this.sweep);
    const warnings = [...aboutChanges(this.asRun, this.project.current), ...result.warnings];
    this.analysed = { revision, result: { ...result, warnings } };
    return this.analysed.result;
  }

  /** People's decision, in words. */
  byPeople(): string {
    return analyseSweep(this.asRun, {}, { basis: "people" }).result.decision.summary;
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

  linksTo(example: string): Linked[] {
    return this.attachmentsOf(example).map(({ mediaType }, index) => ({
      mediaType,
      link: this.link("/attachment", { example, index }),
    }));
  }

  /** A link that keeps to this sweep and judge. */
  link(path: string, query: Readonly<Record<string, string | number | undefined>> = {}): string {
    const all = Object.entries(defined({ label: this.sweep.label, judge: this.judge, ...query }));
    return `${path}?${new URLSearchParams(all.flatMap(([name, value]): [string, string][] => (value === "" ? [] : [[name, String(value)]])))}`;
  }
}

/** The store behind the pages. The viewer writes only reviews, so what it has read holds until someone else writes. */
export class Site {
  readonly project: Project;
  private readonly label: string | undefined;
  private readonly hands = new Map<string, Hands>();
  private revision = "";
  private readonly snapshots = new Map<string, Snapshot>();
  private readonly desks = new Map<string, Desk>();
  private readonly monitors = new Map<string, TraceReviews>();

  constructor(project: Project, label?: string) {
    this.project = project;
    this.label = label;
  }

  private kept<T>(cache: Map<string, T>, key: string, read: () => T, most = MOST_KEPT): T {
    const revision = this.project.store.othersRevision();
    if (revision !== this.revision)
      for (const own of [this.snapshots, this.desks, this.monitors]) own.clear();
    this.revision = revision;
    const value = cache.get(key) ?? read();
    if (!cache.has(key) && cache.size >= most) cache.clear();
    cache.set(key, value);
    return value;
  }

  snapshot({ label, judge }: SweepChoice): Snapshot {
    const choice = {
      label: label || this.label || this.project.store.find("sweep")?.row.label,
      judge: judge || undefined,
    };
    return this.kept(
      this.snapshots,
      JSON.stringify(choice),
      () => new Snapshot(this.project, choice),
    );
  }

  desk({ asRun }: Snapshot): Desk {
    const hands = this.hands.get(asRun.label) ?? new Hands();
    this.hands.set(asRun.label, hands);
    return this.kept(this.desks, asRun.label, () => new Desk(asRun, hands));
  }

  /** Without a label, the monitor that ran last. */
  traces(label: string | undefined): TraceReviews {
    const { store } = this.project;
    const own = label || store.find("monitor")?.row.label;
    const read = (): TraceReviews => new TraceReviews(store, findSweep(store, own, "monitor"));
    return this.kept(this.monitors, own ?? "", read, Number.POSITIVE_INFINITY);
  }
}

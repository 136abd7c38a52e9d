import { commandOn } from "../app/command.ts";
import type { ViewOptions } from "../app/options.ts";
import { loadCurrent, type Project } from "../app/project.ts";
import { briefly, historyOf } from "../monitoring/history.ts";
import type { HistoryEntry } from "../monitoring/history-entry.ts";
import { findSweep } from "../results/find.ts";
import { TraceReviews } from "../results/people/trace-reviews.ts";
import { Assignments, ReviewSession } from "../review/session.ts";
import type { Design } from "../spec/schema.ts";
import { BROWSED } from "../store/store.ts";
import { Snapshot, type SweepChoice } from "./snapshot.ts";

const MOST_KEPT = 3;

/** The store behind the pages. The viewer writes only reviews, so what it has read holds until someone else writes. */
export class Site {
  project: Project;
  private readonly assignments = new Map<string, Assignments>();
  private revision = "";
  private readonly snapshots = new Map<string, Snapshot>();
  private readonly sessions = new Map<string, ReviewSession>();
  private readonly monitors = new Map<string, TraceReviews>();

  private readonly histories = new Map<string, HistoryEntry[]>();

  constructor(
    project: Project,
    private readonly design: string | Design,
    private readonly options: ViewOptions,
  ) {
    this.project = project;
  }

  /** Writes a command on this design and store, for the reader to paste. */
  get command(): ReturnType<typeof commandOn> {
    return commandOn(this.design, { store: this.options.store });
  }

  /** Reads the design's files again if a run has begun since, which may have been of an edited design. */
  async refresh(): Promise<void> {
    const { store, loadedAt } = this.project;
    if ((store.find(BROWSED)?.row.lastRunAt ?? 0) < loadedAt) return;
    this.project = { store, ...(await loadCurrent(this.design, this.options)) };
    this.snapshots.clear();
  }

  /** Does the reading that the first pages would wait for. */
  warm(): void {
    const { store } = this.project;
    if (!store.find(BROWSED)) return;
    store.consistently(() => {
      const snapshot = this.snapshot({});
      return [snapshot.result, snapshot.index];
    });
  }

  /** Changes with the store, and when a sweep's process dies. */
  stamp(label?: string): string {
    const { store } = this.project;
    const row = store.find(BROWSED, label)?.row;
    return `${store.revision()} ${row?.stopped === "unfinished" && store.isRunning(row.label)}`;
  }

  history(): HistoryEntry[] {
    const { store } = this.project;
    const latest = this.snapshot({});
    return this.kept(
      this.histories,
      store.revision(),
      () =>
        historyOf(store, undefined, (sweep) =>
          sweep.label === latest.sweep.label ? latest : briefly(sweep),
        ),
      1,
    );
  }

  private kept<T>(cache: Map<string, T>, key: string, read: () => T, most = MOST_KEPT): T {
    const revision = this.project.store.othersRevision();
    if (revision !== this.revision)
      for (const stale of [this.snapshots, this.sessions, this.monitors, this.histories])
        stale.clear();
    this.revision = revision;
    const value = cache.get(key) ?? read();
    cache.delete(key);
    for (const oldest of [...cache.keys()].slice(0, Math.max(0, cache.size + 1 - most)))
      cache.delete(oldest);
    cache.set(key, value);
    return value;
  }

  snapshot({ label, judge }: SweepChoice): Snapshot {
    const choice = {
      label: label || this.options.label || this.project.store.find(BROWSED)?.row.label,
      judge: judge || undefined,
    };
    return this.kept(
      this.snapshots,
      JSON.stringify(choice),
      () => new Snapshot(this.project, choice, { design: this.design, store: this.options.store }),
    );
  }

  session({ asRun }: Snapshot): ReviewSession {
    const assignments = this.assignments.get(asRun.label) ?? new Assignments();
    this.assignments.set(asRun.label, assignments);
    return this.kept(this.sessions, asRun.label, () => new ReviewSession(asRun, assignments));
  }

  /** Without a label, the monitor that ran last. */
  traces(label: string | undefined): TraceReviews {
    const { store } = this.project;
    const wanted = label || store.find("monitor")?.row.label;
    const read = (): TraceReviews => new TraceReviews(store, findSweep(store, wanted, "monitor"));
    return this.kept(this.monitors, wanted ?? "", read, Number.POSITIVE_INFINITY);
  }
}

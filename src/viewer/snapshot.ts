import { attachmentsOf, type Project } from "../app/project.ts";
import { problemOf } from "../calls/records.ts";
import { range } from "../core/column.ts";
import type { Dataset } from "../core/dataset.ts";
import { InputError } from "../core/errors.ts";
import type { Fields } from "../core/json.ts";
import { quote } from "../core/words.ts";
import type { Result } from "../decide/result.ts";
import { publish } from "../report/publish.ts";
import { analyseSweep } from "../results/analyse.ts";
import type { Named } from "../results/available-steps.ts";
import { aboutChanges, findSweep } from "../results/find.ts";
import { noGaps, scoresOf } from "../results/ran-set.ts";
import type { Member, Sweep } from "../results/sweep.ts";
import { disputesIn, type Opinions } from "../review/disputes.ts";
import { ENDS, storyOf } from "../review/judgments.ts";
import { fieldsSeen, type Linked } from "../review/markup.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import { judgeNames } from "../spec/stored.ts";
import { SetIndex } from "./set-index.ts";
import { address, type LinkQuery, type ShownRun, type Subject } from "./subject.ts";

export type SweepChoice = Readonly<Partial<Record<"label" | "judge", string>>>;

/** One sweep as the store has it now. It holds the plan, and never an output. */
export class Snapshot implements Subject {
  /** As the chosen judge sees it. */
  readonly sweep: Sweep;
  readonly sets: readonly PlannedSet[];
  readonly judge: string | undefined;
  /** With all its judges, whichever is chosen. */
  readonly asRun: Sweep;
  private derived: {
    readonly revision: string;
    analysis?: { result: Result; data: Dataset };
    byPeople?: Result;
    index?: SetIndex;
    disputes?: readonly Opinions[];
  } = { revision: "" };

  constructor(
    readonly project: Project,
    { label, judge }: SweepChoice,
    private readonly named: Named,
  ) {
    this.asRun = findSweep(project.store, label);
    this.sweep = this.asRun.judgedBy(judge);
    this.judge = judge;
    this.sets = this.sweep.sets();
  }

  /** What has been worked out since the last review. */
  private get kept(): Snapshot["derived"] {
    const revision = this.project.store.revision();
    if (this.derived.revision !== revision) this.derived = { revision };
    return this.derived;
  }

  private get analysis(): { result: Result; data: Dataset } {
    const { kept } = this;
    if (kept.analysis) return kept.analysis;
    const { analysis, data } = analyseSweep(this.sweep, this.named);
    const result = publish(analysis);
    const warnings = [...aboutChanges(this.asRun, this.project.current), ...result.warnings];
    kept.analysis = { data, result: { ...result, warnings } };
    return kept.analysis;
  }

  get result(): Result {
    return this.analysis.result;
  }

  get data(): Dataset {
    return this.analysis.data;
  }

  get onError(): Subject["onError"] {
    return this.sweep.design.analysis.onError;
  }

  get index(): SetIndex {
    const { kept } = this;
    kept.index ??= new SetIndex(this.sweep, this.sets);
    return kept.index;
  }

  get disputes(): readonly Opinions[] {
    const { kept } = this;
    kept.disputes ??= disputesIn(this.sweep);
    return kept.disputes;
  }

  /** The judges, metrics and reviewers that it can be seen by. */
  get judges(): string[] {
    return [...judgeNames(this.asRun.design), ...this.sweep.results.reviewers()];
  }

  get isRunning(): boolean {
    return (
      this.sweep.record.row.stopped === "unfinished" &&
      this.project.store.isRunning(this.sweep.label)
    );
  }

  /** The result by people's votes. */
  get byPeople(): Result {
    const { kept } = this;
    kept.byPeople ??= publish(analyseSweep(this.asRun, this.named, { basis: "people" }).analysis);
    return kept.byPeople;
  }

  /** @param example Given when the number is another label's. If the set is on another example, this one's first is taken. */
  setNumbered(number: unknown, example?: string): PlannedSet {
    const numbered = this.sweep.plan[Number(number) - 1];
    const set =
      example === undefined || numbered?.example === example
        ? numbered
        : this.sets.find((other) => other.example === example);
    if (set && this.sets.includes(set)) return set;
    throw new InputError(
      "not-found",
      `The sweep ${quote(this.sweep.label)} has no such comparison. Choose one under Comparisons.`,
    );
  }

  has(example: string): boolean {
    return this.sweep.record.exampleFields(example).id !== undefined;
  }

  fieldsOf(example: string): Fields {
    if (this.has(example)) return fieldsSeen(this.sweep, example);
    throw new InputError(
      "not-found",
      `The sweep ${quote(this.sweep.label)} has no example ${quote(example)}.`,
    );
  }

  linksTo(example: string): Linked[] | undefined {
    return attachmentsOf(this.project, this.sweep, example)?.map(({ mediaType }, index) => ({
      mediaType,
      link: this.link("/attachment", { example, index }),
    }));
  }

  runsOn(example: string): ShownRun[] {
    const { sweep } = this;
    const sets = this.sets.filter((set) => set.example === example);
    const stories =
      sweep.design.judgeMetric === null
        ? sets.flatMap((set) => storyOf(sweep, set) ?? [])
        : undefined;
    const picksOn = (config: number, repeat: number): ShownRun["picks"] =>
      stories?.flatMap((story) =>
        ENDS.filter((end) => story.planned.repeat === repeat && story[end].includes(config)),
      );
    return [...new Set(sets.flatMap(({ configs }) => configs))].flatMap((config) =>
      range(sweep.design.sampling.repeats).flatMap((repeat) =>
        shownRun(sweep, example, repeat, sweep.member(example, config, repeat)).map((run) => ({
          ...run,
          picks: picksOn(config, repeat),
        })),
      ),
    );
  }

  examplesWith(terms: readonly string[]): Set<string> {
    return new Set(this.index.find({ config: -1, terms }).map(({ example }) => example));
  }

  link(path: string, query?: LinkQuery): string {
    return address(path, { label: this.sweep.label, judge: this.judge, ...query });
  }
}

/** None for a run that has not been made. */
export function shownRun(
  sweep: Sweep,
  example: string,
  repeat: number,
  member: Member,
): ShownRun[] {
  const { config, key, output } = member;
  if (!output || output.status === "missing") return [];
  const seen = output.status === "ok" ? sweep.exampleFingerprint(example) : undefined;
  const scores = (
    seen === undefined ? [] : scoresOf(sweep, seen, member, noGaps(), { finished: true })
  ).map((value, index) => {
    const metric = sweep.design.metrics[index];
    const stored = sweep.results.scores.get(sweep.scoreKey(metric, seen ?? "", member));
    return { name: metric.name, value, reason: stored && (problemOf(stored) ?? stored.reason) };
  });
  return [
    {
      ...output,
      config: sweep.design.configs[config].id,
      repeat: repeat + 1,
      scores,
      body: () => sweep.results.body(key),
    },
  ];
}

import { canonicalJson } from "../core/json.ts";
import { byCodeUnit } from "../core/words.ts";
import { blind, mergeIdentical } from "../judges/blinding.ts";
import { digest, fingerprint } from "../providers/fingerprint.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import { readDesign } from "../spec/save.ts";
import { asJudgedBy, type StoredDesign, type StoredMetric } from "../spec/stored.ts";
import type { ExampleRow, LabelRecord } from "../store/label.ts";
import type { OutputHead, Results } from "../store/results.ts";
import { type Selection, select } from "./selection.ts";

/** One config's run on one example, and its output if there is one yet. */
export interface Member {
  readonly config: number;
  readonly key: string;
  readonly output: OutputHead | undefined;
}

/** A set as it is shown, and the key of the picks on it. */
export interface Lineup {
  readonly key: string;
  /** In the order shown; each is the runs that looked the same. Fewer than two need no judge. */
  readonly candidates: readonly (readonly Member[])[];
}

/** One judge's look at one set, in one order. */
export interface Ballot extends Lineup {
  readonly judge: number;
  readonly pass: number;
}

/**
 * A design as it is stored under one label, with what the store holds for it. Running, forecasting
 * and analysing all go through it, so they cannot disagree on what is missing. Every key is made here.
 */
export class Sweep {
  readonly label: string;
  readonly results: Results;
  /** With all its judges, whichever this one is seen by. */
  asRun: Sweep = this;
  private readonly examples: ReadonlyMap<string, ExampleRow>;
  private readonly sweep: string;
  /** Removed configs whose stored outputs can still be compared with the others. */
  private readonly comparable: readonly boolean[];
  private numbers?: ReadonlyMap<PlannedSet, number>;

  /** By default, the design and the plan are as the label last ran with. */
  constructor(
    readonly record: LabelRecord,
    readonly design: StoredDesign = readDesign(record),
    /** Every set that was ever planned. */
    readonly plan: readonly PlannedSet[] = record.sets(),
  ) {
    this.label = record.row.label;
    this.results = record.results;
    this.examples = new Map(design.examples.map((row) => [row.id, row]));
    this.sweep = fingerprint(design.name, this.label);
    const names = (factors: readonly string[]): string =>
      canonicalJson(factors.toSorted(byCodeUnit));
    this.comparable = design.configs.map(
      (config, number) =>
        number !== design.reference && names(Object.keys(config.levels)) === names(design.factors),
    );
  }

  /** The same sweep, as if this judge, metric or reviewer were its only judge. */
  judgedBy(name: string | undefined): Sweep {
    if (name === undefined) return this;
    const design = asJudgedBy(this.asRun.design, name, this.results.reviewers());
    return Object.assign(new Sweep(this.record, design, this.plan), { asRun: this.asRun });
  }

  /** The planned sets that belong to the design as it is now, and to the selected examples. */
  sets(selection: Selection = {}): PlannedSet[] {
    const selected = select(this.design.examples, selection);
    const { configs, sampling } = this.design;
    return this.plan.filter(
      (set) =>
        selected.has(set.example) &&
        set.repeat < sampling.repeats &&
        set.configs.some((config) => configs[config].live || this.comparable[config]),
    );
  }

  /** A set's place in the plan, from 1, which never changes. */
  numberOf(set: PlannedSet): number {
    this.numbers ??= new Map(this.plan.map((planned, index) => [planned, index + 1]));
    return this.numbers.get(set) ?? 0;
  }

  member(example: string, config: number, repeat: number): Member {
    const { runner, configs } = this.design;
    const key = digest(
      `output ${this.sweep} ${runner} ${configs[config].fingerprint} ${this.examples.get(example)?.inputFingerprint} ${repeat}`,
    );
    return { config, key, output: this.results.head(key) };
  }

  /** A removed config stays in a set only if its output is already there. */
  members({ example, configs, repeat }: PlannedSet): Member[] {
    return configs
      .map((config) => this.member(example, config, repeat))
      .filter(
        ({ config, output }) =>
          this.design.configs[config].live || (this.comparable[config] && output),
      );
  }

  /** The run whose output is the example's expected answer, if the design names such a config. */
  reference(example: string): Member | undefined {
    return this.design.reference === null
      ? undefined
      : this.member(example, this.design.reference, 0);
  }

  /** Covers what a judge or metric sees of an example. Undefined without a reference output that it needs. */
  exampleFingerprint(example: string): string | undefined {
    const row = this.examples.get(example);
    const reference = this.reference(example);
    const expected = reference ? reference.output?.digest : row?.expectedFingerprint;
    return expected ? `${this.sweep} ${row?.inputFingerprint} ${expected}` : undefined;
  }

  /** Another sweep's `exampleFingerprint`, as this one would have it. */
  asOwn(exampleFingerprint: string): string {
    return exampleFingerprint.replace(/^\S+/, this.sweep);
  }

  scoreKey(metric: StoredMetric, exampleFingerprint: string, { key, output }: Member): string {
    return digest(
      `score ${exampleFingerprint} ${metric.fingerprint} ${metric.perRun ? key : output?.digest}`,
    );
  }

  /** A set's successful runs, with those that look the same merged. */
  private candidates(members: readonly Member[]): (Member & { readonly looks: string })[][] {
    const { blinding } = this.design;
    const altered = blinding.trace || blinding.mask.length > 0;
    return mergeIdentical(
      members
        .filter(({ output }) => output?.status === "ok")
        .map((member) => {
          const seen = altered
            ? blind(this.results.body(member.key, String), blinding, false)
            : undefined;
          // Unless the judge sees something else, this is the stored digest, so adding a mask re-judges only what it alters.
          const looks = seen
            ? digest(canonicalJson(blinding.trace ? seen : seen.output))
            : String(member.output?.digest);
          return { ...member, looks };
        }),
    );
  }

  /** What people are shown. Its order is not the judge's, so a shared taste for a position cannot pass for agreement. */
  lineup(exampleFingerprint: string, members: readonly Member[]): Lineup {
    const placed = this.candidates(members)
      .map((group) => ({ group, place: digest(`${exampleFingerprint} ${group[0].looks}`) }))
      .sort((a, b) => byCodeUnit(a.place, b.place));
    return {
      key: digest(`review ${placed.map(({ place }) => place).join(" ")}`),
      candidates: placed.map(({ group }) => group),
    };
  }

  /** What the judges are to be shown of a set whose runs are all done. */
  ballots(exampleFingerprint: string, members: readonly Member[]): Ballot[] {
    const { judges, passes } = this.design;
    if (judges.length === 0) return [];
    const merged = this.candidates(members);
    return judges.flatMap(({ fingerprint: judgeFingerprint }, judge) =>
      [merged, merged.toReversed()].slice(0, passes).map((candidates, pass) => ({
        judge,
        pass,
        candidates,
        key: digest(
          `judgment ${exampleFingerprint} ${judgeFingerprint} ${candidates.map(([first]) => first.looks).join(" ")}`,
        ),
      })),
    );
  }
}

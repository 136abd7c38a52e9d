// A check's label. Its configs are each baseline and then its candidate, and a set is one pair of their runs.

import { shuffle } from "simple-statistics";
import { isSettled } from "../calls/records.ts";
import { getOrInsert } from "../core/maps.ts";
import { seeded } from "../core/random.ts";
import { fingerprint } from "../providers/fingerprint.ts";
import { type Ballot, type Member, Sweep } from "../results/sweep.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import type { LoadedDesign } from "../spec/load.ts";
import { type StoredDesign, type StoredMetric, toStored } from "../spec/stored.ts";
import type { LabelRecord } from "../store/label.ts";
import type { Store } from "../store/store.ts";
import { type Baseline, storedVersionOf, versionOf } from "./baseline.ts";

/** Only so many stored runs of an example are taken. */
const MOST_RUNS = 10;

/** A run, with what decides whether a stored score may stand for its own. */
export interface CheckMember extends Member {
  /** A grader is noisy too, so a run that is evidence is graded afresh, even if its output has been seen before. */
  readonly isEvidence?: boolean;
  /** The sweep that made it, if that one's score is this run's alone. */
  readonly gradedBy?: Sweep;
}

/**
 * A check's design has no one runner, so each config's fingerprint is its version, and then its place.
 * @param state Of the working tree. Today's configs may read any file in it, so their runs stand only while it does.
 */
export function checkDesign(
  loaded: LoadedDesign,
  { kind, pairs, label }: Baseline,
  state: string,
): StoredDesign {
  const present = toStored(loaded, label?.design);
  const reference = loaded.grid.filter(({ id }) => id === loaded.settings.expectedFrom);
  const today = (version: string): string => fingerprint(version, state);
  const sides = [
    ...pairs.flatMap(({ baseline, candidate, version }) => [
      { ...baseline, version: kind === "config" ? today(version) : version },
      { ...candidate, version: today(versionOf(loaded, candidate)) },
    ]),
    ...reference.map((config) => ({ ...config, version: today(versionOf(loaded, config)) })),
  ];
  const isJudge = ({ name }: StoredMetric): number => Number(name === present.judgeMetric);
  const aliases = pairs.flatMap(({ versionOnceMerged }, pair) =>
    versionOnceMerged ? [[versionOnceMerged, sides[2 * pair + 1].version]] : [],
  );
  return {
    ...present,
    aliases: Object.fromEntries(aliases),
    runner: "",
    configs: sides.map(({ id, levels, version }, place) => ({
      id,
      levels,
      fingerprint: `${version} ${place}`,
      live: place < 2 * pairs.length,
    })),
    reference: reference.length > 0 ? sides.length - 1 : null,
    people: null,
    metrics: present.metrics.toSorted((a, b) => isJudge(b) - isJudge(a)),
  };
}

function versionsIn(design: StoredDesign): string[] {
  return design.configs.map((config, number) =>
    design.runner === "" ? config.fingerprint.split(" ")[0] : storedVersionOf(design, number),
  );
}

/** The checks that may hold runs of a check's baseline, newest first. Later ones are left out, so that it resumes as it began. */
export function sourcesFor(store: Store, record: LabelRecord, design: StoredDesign): Sweep[] {
  const wanted = versionsIn(design).filter((_, config) => config % 2 === 0);
  return store
    .all("check")
    .filter(({ row }) => row.id < record.row.id && wanted.some((v) => row.design.includes(v)))
    .sort((a, b) => b.row.id - a.row.id)
    .map((source) => new Sweep(source, undefined, []));
}

export class CheckSweep extends Sweep {
  private readonly histories = new Map<string, CheckMember[]>();
  /** For each config, where runs of the same version are stored. */
  private readonly origins: { sweep: Sweep; config: number; shared: Set<string> }[][];

  /** @param isBaselineStored Whether `sources` are all that there is of the baseline. */
  constructor(
    record: LabelRecord,
    design: StoredDesign,
    sources: readonly Sweep[],
    readonly isBaselineStored: boolean,
  ) {
    super(record, design, []);
    const inputs = new Map(design.examples.map((row) => [row.id, row.inputFingerprint]));
    const stored = sources.flatMap((sweep) => {
      const same = sweep.design.examples.filter(
        (row) => inputs.get(row.id) === row.inputFingerprint,
      );
      const shared = new Set(same.map(({ id }) => id));
      return versionsIn(sweep.design).map((version, config) => ({
        sweep,
        config,
        version,
        shared,
      }));
    });
    this.origins = versionsIn(design).map((version, config) =>
      config % 2 === 0
        ? stored.filter(
            (origin) => origin.version === (origin.sweep.design.aliases[version] ?? version),
          )
        : [],
    );
  }

  /** Whether the baseline's label has this example, with the same input. */
  isShared(example: string, config: number): boolean {
    return this.origins[config].some(({ shared }) => shared.has(example));
  }

  /** The runs that other labels hold of a baseline, or of the config that gives the expected answers. */
  history(example: string, config: number): readonly CheckMember[] {
    return getOrInsert(this.histories, `${config} ${example}`, () => {
      const all = this.storedRuns(example, config);
      if (!this.isBaselineStored || config === this.design.reference)
        return all.filter(({ output }) => output?.status === "ok").slice(0, MOST_RUNS);
      // A stored baseline's own failures are part of the evidence. Where it has only outages, one says so.
      const counted = all.filter(({ output }) => output?.cause !== "outage");
      return counted.length > 0 ? counted : all.slice(0, 1);
    });
  }

  private storedRuns(example: string, config: number): CheckMember[] {
    const runs: CheckMember[] = [];
    for (const origin of this.origins[config].filter(({ shared }) => shared.has(example))) {
      if (runs.length >= MOST_RUNS) break;
      // A check that borrowed its first run has none of its own under repeat 0.
      for (let repeat = 0; repeat < MOST_RUNS; repeat++) {
        const { key, output } = origin.sweep.member(example, origin.config, repeat);
        if (!output && repeat > 0) break;
        const isRepeated = runs.some((run) => run.output?.digest === output?.digest);
        const gradedBy = isRepeated ? undefined : origin.sweep;
        if (output) runs.push({ config, key, output, gradedBy, isEvidence: repeat > 0 });
      }
    }
    return runs;
  }

  override member(example: string, config: number, repeat: number): CheckMember {
    const own = { ...super.member(example, config, repeat), isEvidence: repeat > 0 };
    if (own.output || (repeat > 0 && !this.isBaselineStored)) return own;
    const history = this.history(example, config);
    return history[repeat % history.length] ?? own;
  }

  /** It is the same for every check of a design, so that they share the scores of the runs that they share. */
  override exampleFingerprint(example: string): string | undefined {
    return super.exampleFingerprint(example)?.replace(/^\S+/, fingerprint(this.design.name));
  }

  override scoreKey(metric: StoredMetric, exampleFingerprint: string, member: CheckMember): string {
    const { gradedBy, isEvidence = false } = member;
    const theirs = gradedBy?.scoreKey(metric, gradedBy.asOwn(exampleFingerprint), member);
    const score = theirs === undefined ? undefined : this.results.scores.get(theirs);
    if (theirs && isSettled(score) && !score?.failure) return theirs;
    const perRun = metric.perRun || isEvidence;
    return super.scoreKey({ ...metric, perRun }, exampleFingerprint, member);
  }

  override ballots(exampleFingerprint: string, members: readonly CheckMember[]): Ballot[] {
    const retests = members.filter(({ isEvidence }) => isEvidence).map(({ key }) => key);
    return super.ballots([exampleFingerprint, ...retests].join(" "), members);
  }

  /** One pair of an example. The sides take turns to be shown first. */
  pair(example: string, baseline: number, repeat: number): PlannedSet {
    const isAlone = this.isBaselineStored && this.history(example, baseline).length === 0;
    const order = shuffle([baseline, baseline + 1], seeded(this.design.sampling.seed, example));
    const configs = isAlone ? [baseline + 1] : repeat % 2 === 0 ? order : order.toReversed();
    return { example, repeat, catchUp: false, configs };
  }
}

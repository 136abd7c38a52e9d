// Reads a check's label as the method's `Suite`.

import { BEST, WORST } from "../core/dataset.ts";
import { metricsIn, rulesOf } from "../decide/guardrails/rule.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import { ERRORS } from "../gate/other-metrics.ts";
import { judgmentsOf } from "../results/judged-sets.ts";
import { noGaps, type RanSet, ranSet, scoresOf } from "../results/ran-set.ts";
import type { Member } from "../results/sweep.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import { directionOfMetric, type StoredDesign } from "../spec/stored.ts";
import { PATIENCE } from "./method/pairs.ts";
import type { Case, Pair, Run, Suite, SuiteMetric } from "./method/suite.ts";
import type { CheckOptions } from "./options.ts";
import type { CheckSweep } from "./sweep.ts";

/** An example, and the number of the baseline that it is checked against. */
export interface Subject extends Pick<Case, "example" | "mustPass"> {
  readonly baseline: number;
}

type StoredCase = Case & Subject & { readonly pairs: Pair[] };

/** What `onError` makes of a failure that nobody can explain. A pair that lacks a grade is left out. */
const SETTLED = { worst: "agent", exclude: "grader" } as const;

type Settings = AnalysisSettings & Pick<CheckOptions, "acceptWorse">;

function metricsOf(design: StoredDesign, settings: Settings): SuiteMetric[] {
  return design.metrics.map(({ name }) => {
    const better = directionOfMetric({ ...design, analysis: settings }, name);
    const written = design.settings.metrics?.[name];
    if (settings.acceptWorse?.includes(name)) return { name };
    // A shorter answer is not a worse one, unless the design says so.
    if (name !== design.judgeMetric)
      return { name, better: written?.type === "length" ? written.better : better };
    const { scoreRange: range, scoreMargin } = settings;
    return { name, better, range, margin: scoreMargin === "auto" ? undefined : scoreMargin };
  });
}

export class SuiteReader {
  /** What graders gave no answer to. */
  readonly gaps = noGaps();
  private readonly cases: StoredCase[];
  /** The metrics without which a run cannot be checked. */
  private readonly needed: ReadonlySet<string | null>;

  constructor(
    private readonly sweep: CheckSweep,
    subjects: readonly Subject[],
    private readonly settings: Settings,
  ) {
    const { configs, judgeMetric } = sweep.design;
    this.needed = new Set([judgeMetric, ...metricsIn(rulesOf(settings))]);
    this.cases = subjects.map((subject) => ({
      ...subject,
      config: configs[subject.baseline + 1].id,
      history: [],
      pairs: [],
    }));
  }

  /** The set that gives a case its next pair. */
  nextSet(subject: Case): PlannedSet {
    const { example, baseline, pairs } = subject as StoredCase;
    return this.sweep.pair(example, baseline, pairs.length);
  }

  /** The suite with all the pairs that are complete by now, and the cases that `onError: exclude` leaves out of it. */
  read(): Suite & { readonly excluded: readonly Case[] } {
    const { sweep, settings } = this;
    for (const [index, subject] of this.cases.entries()) {
      const hadNone = subject.pairs.length === 0;
      for (let pair = this.nextPair(subject); pair; pair = this.nextPair(subject))
        subject.pairs.push(pair);
      if (hadNone) this.cases[index] = { ...subject, history: this.historyOf(subject) };
    }
    const isExcluded = ({ pairs }: Case): boolean =>
      settings.onError === "exclude" &&
      pairs.length >= PATIENCE &&
      pairs
        .slice(-PATIENCE)
        .every(({ baseline, candidate }) =>
          [baseline, candidate].some((run) => run?.failure === "grader"),
        );
    return {
      cases: this.cases.filter((subject) => !isExcluded(subject)),
      excluded: this.cases.filter(isExcluded),
      metrics: metricsOf(sweep.design, settings),
      hasPicks: sweep.design.judges.length > 0,
      acceptsErrors: settings.acceptWorse?.includes(ERRORS),
      rules: rulesOf(settings),
      isBaselineStored: sweep.isBaselineStored,
      excludesUngraded: settings.onError === "exclude",
      confidence: settings.confidence,
    };
  }

  /** The run that the first pair used is the same object in both, so that it is counted once. */
  private historyOf({ example, baseline, pairs }: StoredCase): Run[] {
    const seen = this.sweep.exampleFingerprint(example);
    if (seen === undefined || pairs.length === 0) return [];
    return this.sweep.history(example, baseline).map((member) => {
      if (member.key === pairs[0].baseline?.key) return pairs[0].baseline;
      const scores = scoresOf(this.sweep, seen, member, noGaps(), { finished: true });
      return this.runOf(member, scores);
    });
  }

  private nextPair(subject: StoredCase): Pair | undefined {
    const { sweep, gaps } = this;
    const reference = sweep.reference(subject.example);
    if (reference?.output?.error) {
      const lost = { ...this.runOf(reference, []), failure: "outage" } as const;
      return subject.pairs.length < PATIENCE ? { candidate: lost } : undefined;
    }
    const set = ranSet(sweep, this.nextSet(subject), gaps);
    const pick = set && sweep.design.judges.length > 0 ? this.pickIn(set, subject) : undefined;
    if (!set?.finished) return undefined;
    const rows = [...set.rows, ...set.lost];
    const [baseline, candidate] = [0, 1].map((side) => {
      const row = rows.find(({ config }) => config === subject.baseline + side);
      const lacking = sweep.design.metrics.find(
        ({ name }, index) =>
          row?.scores[index] === null &&
          (this.needed.has(name) || rows.some(({ scores }) => scores[index] !== null)),
      );
      const problem = lacking && `The metric ${row?.unscored ?? lacking.name} gave no score.`;
      return row && this.runOf(row, row.scores, problem);
    });
    return candidate && { baseline, candidate, pick };
  }

  /** A run that failed has lost. Otherwise each judge, in each order, has a vote. */
  private pickIn(set: RanSet, { baseline }: Subject): Pair["pick"] {
    const votes = [...judgmentsOf(this.sweep, set, this.gaps)].map(({ rows }) => {
      const value = rows.find(({ config }) => config !== baseline)?.value;
      return Number(value === BEST) - Number(value === WORST);
    });
    if (set.members.length < 2) return undefined;
    const [before, after] = [baseline, baseline + 1].map((side) =>
      set.members.some(({ config, output }) => config === side && output?.status === "ok"),
    );
    if (!before || !after) return Number(after) - Number(before);
    return votes.length > 0 ? votes.reduce((sum, vote) => sum + vote, 0) / votes.length : null;
  }

  /** @param unscored Says which score it lacks, if it lacks one that is needed. */
  private runOf({ key, output }: Member, scores: Run["scores"], unscored?: string): Run {
    const { error = null, cause = null, cost = null, latencyMs = null } = output ?? {};
    const { onError } = this.settings;
    const ungraded = unscored === undefined ? undefined : "grader";
    const known = error === null ? ungraded : (cause ?? "unknown");
    const isUnexplained = known === "unknown" || known === "grader";
    const failure = isUnexplained && onError ? SETTLED[onError] : known;
    const measured = error === null ? scores : scores.map(() => null);
    return { key, failure, problem: error ?? unscored, scores: measured, cost, latencyMs };
  }
}

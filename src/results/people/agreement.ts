import { mean } from "simple-statistics";
import type { Dataset } from "../../core/dataset.ts";
import { byCodeUnit } from "../../core/words.ts";
import { oriented } from "../../decide/direction.ts";
import type { Result } from "../../decide/result.ts";
import type { AnalysisSettings } from "../../decide/settings.ts";
import type { PlannedSet } from "../../sampling/plan.ts";
import { PEOPLE } from "../../spec/stored.ts";
import { agreement, agreementByExample } from "../../stats/bias/agreement.ts";
import { twoSidedZ } from "../../stats/distributions.ts";
import { pairedLead } from "../../stats/paired.ts";
import { SweepData } from "../dataset.ts";
import type { JudgedSet } from "../judged-sets.ts";
import { Pool, sweepsIn } from "../pool.ts";
import { noGaps } from "../ran-set.ts";
import { judgedSets } from "../read-sets.ts";
import type { Sweep } from "../sweep.ts";
import { underFormerJudge } from "./former-judge.ts";
import { reviewedOf } from "./reviewed-sets.ts";

/** Each judge's or reviewer's own judgments, kept so that the same repeats can be matched. */
export class Opinions {
  private readonly byName = new Map<string, SweepData>();

  constructor(
    private readonly sweep: Sweep,
    private readonly settings: Partial<AnalysisSettings>,
  ) {}

  add(set: JudgedSet, name = set.judge): void {
    const data = this.byName.get(name) ?? new SweepData(this.sweep, this.settings);
    this.byName.set(name, data);
    const labels = sweepsIn(this.sweep).map(({ label }) => label);
    data.add(set, { repeat: set.repeat * labels.length + labels.indexOf(set.label) });
  }

  /** Adds a set of people's, under its reviewer's name and under theirs all. */
  addReview(set: JudgedSet): void {
    if (set.judge !== PEOPLE) for (const name of [PEOPLE, set.judge]) this.add(set, name);
  }

  datasets(): Map<string, Dataset> {
    return new Map(
      [...this.byName].map(([name, data]) => [name, oriented(data.dataset(), this.settings)]),
    );
  }
}

/** Between every two judges, each judge and people, and where there are several reviewers, each of them too. */
export function agreementsOf(
  judges: ReadonlyMap<string, Dataset>,
  people: ReadonlyMap<string, Dataset>,
  confidence: number,
): Result["agreement"] {
  const all = [
    ...judges,
    ...[...people]
      .filter(([name]) => name === PEOPLE || people.size > 2)
      .sort(([a], [b]) => Number(b === PEOPLE) - Number(a === PEOPLE) || byCodeUnit(a, b)),
  ];
  return all.flatMap(([first, ours], index) =>
    all.slice(index + 1).flatMap(([second, theirs]) => {
      const found = first === PEOPLE ? null : agreement(ours, theirs, confidence);
      return found ? [{ judges: [first, second] as const, ...found }] : [];
    }),
  );
}

/** How agreement with people has moved since the judge was edited, example by example. */
export function agreementChange(
  sweep: Sweep,
  sets: readonly PlannedSet[],
  people: Dataset | undefined,
  settings: AnalysisSettings,
): Result["agreementChange"] {
  if (!sweep.design.formerJudge || !people || sweep instanceof Pool) return undefined;
  const reviewed = reviewedOf(sweep, sets);
  const [before, after] = [underFormerJudge(sweep), sweep].map((version) => {
    const opinions = new Opinions(version, settings);
    for (const set of judgedSets(version, reviewed, noGaps())) opinions.add(set, "judge");
    const data = opinions.datasets().get("judge");
    return data ? agreementByExample(data, people) : new Map<string, number>();
  });
  const both = [...before].flatMap(([example, was]) =>
    after.has(example) ? [[was, after.get(example) ?? 0]] : [],
  );
  if (both.length === 0) return undefined;
  const { bound } = pairedLead(both.map(([was, is]) => is - was));
  const z = twoSidedZ(settings.confidence);
  return {
    examples: both.length,
    lower: bound(-z),
    upper: bound(z),
    before: mean(both.map(([was]) => was)),
    after: mean(both.map(([, is]) => is)),
  };
}

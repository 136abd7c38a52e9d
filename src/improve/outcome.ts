// What a search has found, read back from the store.

import { median } from "simple-statistics";
import type { Dataset } from "../core/dataset.ts";
import { InputError } from "../core/errors.ts";
import { withChecks } from "../decide/checks/check.ts";
import type { RuleCheck } from "../decide/guardrails/check.ts";
import { Guardrails } from "../decide/guardrails/guardrails.ts";
import type { Change } from "../decide/measurements.ts";
import type { Interval, Summary, Unsettled } from "../decide/result.ts";
import { type AnalysisSettings, DEFAULT_SETTINGS, MIN_EXAMPLES } from "../decide/settings.ts";
import { type Finding, reasonToWithhold } from "../decide/withholding.ts";
import type { BeforeAfter } from "../gate/before-after.ts";
import {
  type Difference,
  dependenceIn,
  differenceOf,
  indicesOf,
  intervalAt,
  type Sides,
} from "../gate/difference.ts";
import { checkMustPass, dependenceOfMustPass, type MustPassCheck } from "../gate/must-pass.ts";
import { type Loss, OtherMetrics } from "../gate/other-metrics.ts";
import { beforeAndAfter, sourceOfSweep, worseOnScore } from "../gate/worse-examples.ts";
import { SweepData } from "../results/dataset.ts";
import { noGaps } from "../results/ran-set.ts";
import type { Sweep } from "../results/sweep.ts";
import { aboutErrors, aboutGaps } from "../results/warnings.ts";
import type { StoredImprovement } from "../spec/stored.ts";
import { twoSidedZ } from "../stats/distributions.ts";
import { SearchHistory } from "./history.ts";
import type { Improvement } from "./result.ts";
import { SPLITS } from "./splits.ts";
import { lineageOf } from "./state.ts";
import { trialOf } from "./trials.ts";

const LONGER = 1.25;
/** How many of the examples that got worse are given with their outputs. */
const MOST_SHOWN = 20;

/** Why a gain cannot be claimed, however large it is. */
export type Obstacle = Readonly<
  | { because: "withheld"; finding: Finding }
  | { because: "few-examples"; examples: number }
  | { because: "must-pass"; check: MustPassCheck }
  | { because: "rule"; check: RuleCheck }
>;

export interface Confirmation {
  readonly gain: Interval;
  readonly difference: Difference;
  readonly confidence: number;
  /** How many confirmations had used these examples before. */
  readonly earlier: number;
  readonly obstacle: Obstacle | undefined;
  readonly rules: readonly RuleCheck[];
  /** What got worse beside the score. */
  readonly losses: readonly Loss[];
  readonly changes: readonly Change[];
  readonly betterOn: number;
  readonly regressed: readonly string[];
  readonly beforeAndAfter: readonly BeforeAfter[];
}

/** `publishImprovement` makes an `Improvement` of it. */
export interface ImprovementFacts
  extends Omit<
    Improvement,
    | keyof Summary
    | keyof Unsettled
    | "warnings"
    | "requirements"
    | "losses"
    | "changes"
    | "betterOn"
    | "regressed"
    | "beforeAndAfter"
  > {
  /** Undefined until all its runs are in. */
  readonly confirmation: Confirmation | "unmeasured" | undefined;
  readonly findings: readonly Finding[];
}

/** However far the search has come. */
export function improvementOf(sweep: Sweep): ImprovementFacts {
  const { design, record, plan, label } = sweep;
  const state = design.improvement;
  if (!state) throw new InputError("not-found", "This label is not of a search.");
  const { factor, finalists, proposals } = state;
  const [baseline, candidate] = [finalists?.baseline, finalists?.candidate].map((config) =>
    config === undefined ? undefined : design.configs[config],
  );
  const textOf = (level: string): string => String(design.settings.factors[factor][level]);
  const examplesIn = (split: string): string[] =>
    design.examples.flatMap((row) => (row.split === split ? row.id : []));
  const history = new SearchHistory(examplesIn(SPLITS.tuning));
  history.update(sweep);
  const blocks = history.blocks(sweep, { ...DEFAULT_SETTINGS, ...design.analysis });
  const tuningSets = plan.slice(0, state.confirmation?.from);
  const tried = (level: string): number => {
    const hasLevel = (config: number): boolean => design.configs[config].levels[factor] === level;
    const sets = tuningSets.filter(({ configs }) => configs.some(hasLevel));
    return new Set(sets.map(({ example }) => example)).size;
  };
  const sides = baseline && candidate && { baseline: baseline.id, candidate: candidate.id };
  const { confirmation, findings = [] } = (sides && confirm(sweep, state, sides)) ?? {};
  const measured = confirmation === "unmeasured" ? undefined : confirmation;
  const ran = new Set(plan.flatMap(({ configs }) => configs));
  const untried = design.configs.flatMap(({ id, live, levels }, config) =>
    live && !ran.has(config) && lineageOf(state, levels[factor]).length === 1 ? [id] : [],
  );
  const examples = { tuning: history.ran.size, heldOut: examplesIn(SPLITS.heldOut).length };
  return {
    schemaVersion: 1,
    improved: measured !== undefined && !measured.obstacle && measured.gain.lower > 0,
    confirmation,
    factor,
    value: candidate ? textOf(candidate.levels[factor]) : null,
    gain: measured?.gain ?? null,
    confidence: state.confirmation?.confidence ?? null,
    by: measured?.difference.scale.units.by ?? (design.judgeMetric === null ? "wins" : "score"),
    scoredBy: design.judgeMetric,
    judges: design.judges.map(({ name }) => name),
    baseline: baseline ? { id: baseline.id, value: textOf(baseline.levels[factor]) } : null,
    candidate: candidate ? { id: candidate.id, levels: candidate.levels } : null,
    lineage: candidate ? lineageOf(state, candidate.levels[factor]) : [],
    proposals: proposals.map(({ name, parent, value, rejected: why }) => ({
      name,
      parent,
      parentValue: textOf(parent),
      value,
      rejected: why ?? null,
      examples: why ? 0 : tried(name),
      trial: why ? null : trialOf(design, blocks, name),
    })),
    model: state.model ?? null,
    examples,
    label,
    stopped: record.row.stopped,
    spend: record.ledger.spend(),
    findings: [
      ...(state.isSplitMade ? [{ code: "split-made", ...examples } as const] : []),
      ...(finalists && untried.length > 0
        ? [{ code: "untried-configs", ids: untried } as const]
        : []),
      ...findings,
    ],
  };
}

/** Undefined until all of it is in, since a look at a part would be one more chance to be wrong. */
function confirm(
  sweep: Sweep,
  { confirmation }: StoredImprovement,
  sides: Sides,
): Pick<ImprovementFacts, "confirmation" | "findings"> | undefined {
  if (!confirmation) return undefined;
  const { design, record, plan } = sweep;
  const { from, count, analysis, earlier, confidence } = confirmation;
  // Rules that are added later apply to a finished search too.
  const { accept = [], require, maxCostPerRun, maxLatencyMs, maxErrorRate } = design.analysis;
  const settings: AnalysisSettings = {
    ...DEFAULT_SETTINGS,
    ...analysis,
    accept,
    onError: design.analysis.onError,
    require,
    maxCostPerRun,
    maxLatencyMs,
    maxErrorRate,
    boundary: "fixed",
    retired: [],
  };
  const sets = plan.slice(from);
  const [[all, gaps], [fresh, freshGaps]] = [sets, sets.slice(0, count)].map((part) => {
    const [gathered, lacking] = [new SweepData(sweep, settings, "run"), noGaps()];
    gathered.read(part, lacking);
    return [gathered, lacking] as const;
  });
  if (gaps.finishedSets < sets.length) return undefined;
  const [whole, data] = [all.dataset(), fresh.dataset()];
  const { baseline, candidate } = sides;
  if (data.configs.length < 2)
    return { confirmation: "unmeasured", findings: [...aboutGaps(freshGaps, 0)] };

  const difference = differenceOf(data, settings, sides);
  const z = twoSidedZ(confidence);
  const gain = intervalAt(difference, z);
  const marked = sets
    .map(({ example }) => example)
    .filter((id) => record.exampleFields(id).mustPass === true);
  const checks = checkMustPass(marked, sides, whole, settings);
  const check = ["fail", "unchecked"]
    .flatMap((wanted) => checks.filter(({ outcome }) => outcome === wanted))
    .at(0);
  const dependence =
    dependenceIn(difference, (bound) => (bound(-z).value > 0 ? "gain" : "no-gain")) ??
    (gain.lower > 0 && check?.because === "unexplained"
      ? dependenceOfMustPass(checks, differenceOf(whole, settings, sides).failures)
      : undefined);
  const findings = [
    ...withChecks(data, settings, [...aboutGaps(freshGaps, 0), ...aboutErrors(fresh, settings)], {
      isPlanned: true,
      sides: [baseline, candidate],
    }),
    ...difference.findings,
    ...(dependence ? [{ ...dependence, of: "search" } as const] : []),
    ...(gain.lower > 0 && design.judgeMetric === null
      ? aboutLength(data, indicesOf(data, sides))
      : []),
  ];
  const others = new OtherMetrics(data, settings, [sides]);
  const worse = worseOnScore(data, difference);
  const shown = { ...worse, examples: worse.examples.slice(0, MOST_SHOWN) };
  const finding = reasonToWithhold(findings, [baseline, candidate]);
  const guardrails = new Guardrails(data, settings);
  const unmet = guardrails.unmet(candidate);
  const obstacleOf = (): Obstacle | undefined => {
    if (finding) return { because: "withheld", finding };
    const { fewestExamples } = difference;
    if (fewestExamples < MIN_EXAMPLES) return { because: "few-examples", examples: fewestExamples };
    if (check) return { because: "must-pass", check };
    return unmet && { because: "rule", check: unmet };
  };
  const obstacle = obstacleOf();
  return {
    confirmation: {
      gain,
      difference,
      confidence,
      earlier,
      obstacle,
      rules: guardrails.of(candidate),
      losses: others.losses(sides),
      changes: others.changes(sides),
      betterOn: [...difference.byExample.values()].filter((lead) => lead > 0).length,
      regressed: worse.examples,
      beforeAndAfter: beforeAndAfter(shown, sourceOfSweep(sweep), data, sides),
    },
    findings,
  };
}

/** A search finds whatever its judge likes, and padding is the commonest such thing. */
function aboutLength(
  { config, details: { length } }: Dataset,
  sides: readonly number[],
): Finding[] {
  const [old, now] = sides.map((side) => {
    const lengths = length?.filter((value, row) => config[row] === side && value > 0) ?? [];
    return lengths.length > 0 ? median([...lengths]) : Number.NaN;
  });
  return now > LONGER * old ? [{ code: "longer-outputs", growth: now / old - 1 }] : [];
}

import type { Dataset } from "../core/dataset.ts";
import { criticalValue, evidenceToFit } from "../decide/boundary.ts";
import type { Bound } from "../decide/estimators/estimator.ts";
import type { RuleCheck } from "../decide/guardrails/check.ts";
import type { Guardrails } from "../decide/guardrails/guardrails.ts";
import type { Interval } from "../decide/result.ts";
import { type AnalysisSettings, MIN_EXAMPLES } from "../decide/settings.ts";
import { type DependenceFinding, isDependence } from "../decide/settling.ts";
import { type Finding, reasonToWithhold } from "../decide/withholding.ts";
import { brokenExamples } from "./broken.ts";
import {
  type Difference,
  dependenceIn,
  differenceOf,
  intervalAt,
  type Sides,
} from "./difference.ts";
import { checkMustPass, dependenceOfMustPass, type MustPassCheck } from "./must-pass.ts";
import type { Loss, OtherMetrics } from "./other-metrics.ts";
import type { GatePair } from "./result.ts";

export interface GateInput {
  readonly data: Dataset;
  readonly settings: AnalysisSettings;
  readonly pairs: readonly Sides[];
  readonly examples: ReadonlyMap<
    string,
    { readonly split?: string | null; readonly mustPass?: boolean }
  >;
  /** One that withholds a verdict makes the gate unfinished. */
  readonly warnings: readonly Finding[];
  /** Whether a sweep chose which configs to run on each example. */
  readonly isPlanned?: boolean;
  /** The metrics on which the candidate may be worse. */
  readonly acceptWorse?: readonly string[];
}

/** A rule that a config has not met. */
export interface Breach {
  readonly id: string;
  readonly check: RuleCheck;
}

/** What the gate works out for all its pairs together. */
interface Known {
  readonly difference: Difference;
  /** Whether the candidate is shown to be worse, allowing for all that is tested. */
  readonly isWorse: boolean;
  readonly findings: readonly Finding[];
  readonly guardrails: Guardrails;
  /** Where the candidate is a level: a rule that one of its configs is shown to break. */
  readonly breach: Breach | undefined;
  readonly others: OtherMetrics;
}

/** A pair's outcome, and why. */
type Conclusion =
  | { outcome: "regression" | "unfinished"; because: "must-pass"; examples: string[] }
  | { outcome: "unfinished" | "undecided"; because: "withheld"; finding: Finding }
  | { outcome: "regression"; because: "worse" }
  | ({ outcome: "regression" | "unfinished" | "undecided"; because: "rule" } & Breach)
  | { outcome: "regression" | "unfinished"; because: "loss"; loss: Loss }
  | { outcome: "pass"; because: "better" | "close" }
  | { outcome: "undecided"; because: "open"; onlyGuarded: boolean };

export interface PairFacts extends Sides, Pick<GatePair, "moreExamples" | "changes" | "broken"> {
  readonly conclusion: Readonly<Conclusion>;
  readonly data: Dataset;
  readonly difference: Difference;
  /** Whether the two sides' figures can be taken as they are, and whether they prove the candidate worse. */
  readonly isFit: boolean;
  readonly isWorse: boolean;
  /** What keeps it unfinished, if that is something that the data does not settle. */
  readonly dependence: DependenceFinding | undefined;
  /** The candidate's lead, with its one-sided bounds. */
  readonly lead: Interval;
  /** The same as a net preference, which is published on either scale. Nothing is decided on it. */
  readonly inWins: Interval & { readonly margin: number };
  readonly mustPass: readonly MustPassCheck[];
  readonly rules: readonly RuleCheck[];
  readonly losses: readonly Loss[];
}

const MOST_EXAMPLES = 1e6;

export function describePair(input: GateInput, sides: Sides, known: Known): PairFacts {
  const { difference, isWorse, findings, guardrails, others } = known;
  const { settings, data } = input;
  const { baseline, candidate } = sides;
  const { margin, scale } = difference;
  const z = criticalValue(settings);
  const [below, above] = [difference.bound(-z), difference.bound(z)];
  const marked = [...input.examples].flatMap(([id, { mustPass }]) => (mustPass ? [id] : []));
  const mustPass = checkMustPass(marked, sides, data, settings);
  const [broken, unchecked] = ["fail", "unchecked"].map((wanted) =>
    mustPass.flatMap(({ outcome, example }) => (outcome === wanted ? [example] : [])),
  );

  const both = [baseline, candidate];
  const relevant = findings.filter(
    ({ concerns }) => concerns?.some((id) => both.includes(id)) ?? true,
  );
  const fault = reasonToWithhold(relevant, both);
  // A candidate's own poor outputs do not excuse it for being worse. Any other fault may.
  const excuse = reasonToWithhold(
    relevant.filter(({ isOwnFault, concerns }) => !isOwnFault || concerns?.includes(baseline)),
    both,
  );
  const unfit = reasonToWithhold(difference.findings, both);
  const isClose = below.value > -margin;
  const depends = dependenceIn(difference, (bound) => {
    if (bound(-z).value > -margin) return "pass";
    return bound(z).value < 0 ? "regression" : "undecided";
  });

  const losses = others.losses(sides);
  const loss = losses.at(0);
  const check = guardrails.rulingOut(candidate) ?? guardrails.unmet(candidate);
  const breach = known.breach ?? (check && { id: candidate, check });

  const conclude = (): Conclusion => {
    const byRule =
      breach && ({ outcome: outcomeOfRule(breach.check), because: "rule", ...breach } as const);
    if (broken.length > 0) return { outcome: "regression", because: "must-pass", examples: broken };
    if (byRule?.check.isShownBroken) return byRule;
    if (excuse) return { outcome: "unfinished", because: "withheld", finding: excuse };
    if (isWorse && !isClose && !unfit) return { outcome: "regression", because: "worse" };
    if (byRule?.outcome === "regression") return byRule;
    if (loss?.because === "worse") return { outcome: "regression", because: "loss", loss };
    if (fault) return { outcome: "unfinished", because: "withheld", finding: fault };
    if (depends) return { outcome: "unfinished", because: "withheld", finding: depends };
    if (unchecked.length > 0)
      return { outcome: "unfinished", because: "must-pass", examples: unchecked };
    if (loss) return { outcome: "unfinished", because: "loss", loss };
    if (byRule?.outcome === "unfinished") return byRule;
    if (unfit) return { outcome: "undecided", because: "withheld", finding: unfit };
    if (byRule && (isClose || below.value > 0)) return byRule;
    if (below.value > 0) return { outcome: "pass", because: "better" };
    if (isClose) return { outcome: "pass", because: "close" };
    return {
      outcome: "undecided",
      because: "open",
      onlyGuarded: below.value + below.guard > -margin,
    };
  };
  const conclusion = conclude();
  const wins =
    scale.units.by === "wins"
      ? difference
      : differenceOf(data, { ...settings, by: "wins", adjust: [] }, sides);

  return {
    baseline,
    candidate,
    conclusion,
    data,
    difference,
    isFit: !excuse && !unfit,
    isWorse: isWorse && !isClose && !excuse && !unfit,
    dependence: dependenceBehind(conclusion, mustPass, difference),
    mustPass,
    lead: intervalAt(difference, z),
    inWins: { ...intervalAt(wins, z), margin: scale.units.passFail ? margin : wins.margin },
    moreExamples:
      conclusion.outcome === "undecided" ? examplesNeeded(difference, below, above, check) : null,
    rules: guardrails.of(candidate),
    losses,
    changes: others.changes(sides),
    broken: excuse ? [] : brokenExamples(data, settings, sides, input.pairs.length),
  };
}

/** More examples may prove a rule, but not one that was never measured, or that must hold of runs which gave no value. */
function outcomeOfRule({
  status,
  runs,
  isNever,
}: RuleCheck): "regression" | "unfinished" | "undecided" {
  if (status === "broken") return "regression";
  return runs === 0 || isNever ? "unfinished" : "undecided";
}

function dependenceBehind(
  conclusion: Conclusion,
  mustPass: readonly MustPassCheck[],
  { failures }: Difference,
): DependenceFinding | undefined {
  if (conclusion.outcome !== "unfinished") return undefined;
  if (conclusion.because === "must-pass") return dependenceOfMustPass(mustPass, failures);
  return conclusion.because === "withheld" && isDependence(conclusion.finding)
    ? conclusion.finding
    : undefined;
}

/** Whichever bound gets there first settles the score. An unproven rule must be settled too. */
function examplesNeeded(
  { estimate: net, margin, examples }: Difference,
  below: Bound,
  above: Bound,
  unproven: RuleCheck | undefined,
): number | null {
  const needed = Math.max(
    MIN_EXAMPLES,
    examples * (unproven?.evidenceNeeded ?? 0),
    examples * Math.min(evidenceToFit(below, net + margin), evidenceToFit(above, -net)),
  );
  return needed < MOST_EXAMPLES
    ? Number(Math.max(1, Math.ceil(needed - examples)).toPrecision(2))
    : null;
}

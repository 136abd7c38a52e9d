import { mean } from "simple-statistics";
import type { Dataset } from "../core/dataset.ts";
import { requireConfig } from "../core/errors.ts";
import { formatCount, listOf, percent, plural } from "../core/words.ts";
import { evidenceToFit, sequentialBoundary } from "../decide/comparisons.ts";
import type { Bound } from "../decide/estimators/estimator.ts";
import { byScore, meansOnSharedExamples } from "../decide/estimators/score.ts";
import { estimatorFor } from "../decide/evidence.ts";
import { guardSentence, scoreInWords } from "../decide/margin.ts";
import { changeIn, type Measurements } from "../decide/measurements.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import { MIN_EXAMPLES } from "../decide/settings.ts";
import type { EvidenceWarning } from "../decide/withholding.ts";
import { reasonToWithhold } from "../decide/withholding.ts";
import { oneSidedZ } from "../stats/distributions.ts";
import { scoreScaleOf } from "../stats/scores/range.ts";
import type { Difference } from "./difference.ts";
import { differenceOf } from "./difference.ts";
import { checkMustPass } from "./must-pass.ts";
import type { GateOutcome, GatePair } from "./result.ts";

export interface GateInput {
  readonly data: Dataset;
  readonly settings: AnalysisSettings;
  /** Ids of configs. */
  readonly pairs: readonly { readonly baseline: string; readonly candidate: string }[];
  readonly examples: ReadonlyMap<
    string,
    { readonly split?: string | null; readonly mustPass?: boolean }
  >;
  /** One that withholds a verdict makes the gate unfinished. */
  readonly warnings: readonly EvidenceWarning[];
  /** Whether a sweep chose which configs to run on each example. */
  readonly isPlanned?: boolean;
}

const MOST_EXAMPLES = 1e6;

export function criticalValue({ confidence, boundary }: AnalysisSettings, tests = 1): number {
  const level = 1 - (1 - confidence) / tests;
  return boundary === "sequential" ? sequentialBoundary(2, level) : oneSidedZ(level);
}

export function describePair(
  input: GateInput,
  measurements: Measurements,
  sides: GateInput["pairs"][number],
  own: Difference,
  isWorse: boolean,
  warnings: readonly EvidenceWarning[],
): GatePair {
  const { settings, data } = input;
  const { baseline, candidate } = sides;
  const { estimate: net, margin, method, examples, byExample } = own;
  const { words } = own.scale;
  const z = criticalValue(settings);
  const [below, above] = [own.bound(-z), own.bound(z)];
  const lower = below.value;
  const relevant = warnings.filter(
    ({ concerns }) => concerns?.some((id) => id === baseline || id === candidate) ?? true,
  );
  const missing = reasonToWithhold(relevant, [baseline, candidate]);
  const excuse = reasonToWithhold(
    relevant.filter(({ isOwnFault, concerns }) => !isOwnFault || concerns?.includes(baseline)),
    [baseline, candidate],
  );
  const score = scoresOf(input, sides, own, [lower, above.value]);
  const about = score ? "" : "about ";
  const means =
    score && examples > 0
      ? `: ${[score.candidate, score.baseline].map((one) => scoreInWords(one, score.passFail)).join(" against ")}`
      : "";
  const marked = [...input.examples].flatMap(([id, { mustPass }]) => (mustPass ? [id] : []));
  const mustPass = checkMustPass(
    marked,
    { ...sides, measurements, metric: data.runs.scoreName },
    own,
  );
  const [broken, unchecked] = ["fail", "unchecked"].map((wanted) =>
    mustPass.flatMap(({ outcome, example }) => (outcome === wanted ? [example] : [])),
  );
  const withheld = reasonToWithhold(own.warnings, [baseline, candidate]);
  const sure = `with ${percent(settings.confidence)} confidence`;
  const standing =
    Math.abs(net) < 0.0005 * own.unit
      ? "level"
      : `${net < 0 ? "behind" : "ahead"} by ${about}${words(Math.abs(net))}`;
  const moreExamples = examplesNeeded(own, below, above);

  const conclude = (): [GateOutcome, string] => {
    if (broken.length > 0)
      return [
        "regression",
        `Regression: ${candidate} fails the mustPass ${broken.length === 1 ? "example" : "examples"} ${listOf(broken)}.`,
      ];
    if (excuse) return ["unfinished", `Unfinished: ${excuse}.`];
    const isClose = !withheld && lower > -margin;
    if (isWorse && !isClose && !withheld)
      return [
        "regression",
        `Regression: ${sure} ${candidate} is worse than ${baseline}. It is ${standing}${means}.`,
      ];
    if (missing) return ["unfinished", `Unfinished: ${missing}.`];
    if (unchecked.length > 0)
      return [
        "unfinished",
        `Unfinished: ${candidate} could not be checked on mustPass ${listOf(unchecked)}.`,
      ];
    if (withheld) return ["undecided", `Undecided: ${withheld}.`];
    if (lower > 0)
      return [
        "pass",
        `Pass: ${sure} ${candidate} is better than ${baseline}. It is ${standing}${means}.`,
      ];
    if (isClose)
      return [
        "pass",
        `Pass: ${sure} ${candidate} is no more than ${about}${words(margin)} behind ${baseline}${means}.`,
      ];
    const more =
      moreExamples === null
        ? ""
        : ` About ${formatCount(moreExamples)} more examples would settle it.`;
    const need =
      score && lower + below.guard > -margin ? guardSentence(examples, moreExamples, -lower) : more;
    return [
      "undecided",
      `Undecided: on ${plural(examples, "example")} ${candidate} is ${standing}, and could be up to ${words(-lower)} behind ${baseline}, where the margin is ${words(margin)}.${need}`,
    ];
  };
  const [outcome, summary] = conclude();
  const listed = (sign: number): string[] =>
    [...byExample].flatMap(([id, lead]) => (Math.sign(lead) === sign ? [id] : []));
  const wins = score
    ? differenceOf(data, { ...settings, by: "wins" }, ...indicesOf(data, sides))
    : own;
  const changeZ = criticalValue(settings, 2 * measurements.list.length * input.pairs.length);
  return {
    ...sides,
    ...{
      outcome,
      summary,
      net: wins.estimate,
      lower: wins.bound(-z).value,
      upper: wins.bound(z).value,
    },
    ...{ margin: score?.passFail ? margin : wins.margin, method, score, examples },
    moreExamples: outcome === "undecided" ? moreExamples : null,
    improved: listed(1),
    regressed: listed(-1),
    mustPass,
    changes: measurements.list.flatMap((measurement) =>
      changeIn(
        measurement,
        measurements.of(baseline, measurement),
        measurements.of(candidate, measurement),
        changeZ,
      ),
    ),
  };
}

/** Whichever bound gets there first settles it. */
function examplesNeeded(
  { estimate: net, margin, examples }: Difference,
  below: Bound,
  above: Bound,
): number | null {
  const needed = Math.max(
    MIN_EXAMPLES,
    examples * Math.min(evidenceToFit(below, net + margin), evidenceToFit(above, -net)),
  );
  return needed < MOST_EXAMPLES
    ? Number(Math.max(1, Math.ceil(needed - examples)).toPrecision(2))
    : null;
}

export function indicesOf(
  { configs }: Dataset,
  { baseline, candidate }: GateInput["pairs"][number],
): [number, number] {
  const ids = configs.map(({ id }) => id);
  return [requireConfig(baseline, ids), requireConfig(candidate, ids)];
}

function scoresOf(
  { data, settings }: GateInput,
  sides: GateInput["pairs"][number],
  { estimate: lead, margin }: Difference,
  [lower, upper]: readonly number[],
): GatePair["score"] {
  if (estimatorFor(data, settings) !== byScore) return null;
  const scale = scoreScaleOf(data.runs, settings.scoreRange);
  const both = [
    ...meansOnSharedExamples(data, scale, settings, ...indicesOf(data, sides)).values(),
  ];
  if (both.length === 0) return null;
  const [baseline, candidate] = [0, 1].map((side) => mean(both.map((pair) => pair[side])));
  return {
    baseline,
    candidate,
    lead,
    lower,
    upper,
    margin,
    range: scale.range,
    passFail: scale.isPassFail,
  };
}

import type { Dataset } from "../core/dataset.ts";
import { InputError, requireConfig, type Warning } from "../core/errors.ts";
import { isHeldOut, isTuning } from "../core/example.ts";
import { formatCount, listOf, percent, plural } from "../core/words.ts";
import { evidenceToFit, sequentialBoundary } from "../decide/comparisons.ts";
import { changeIn, ERROR_RATE, Measurements } from "../decide/measurements.ts";
import { type AnalysisSettings, MIN_EXAMPLES } from "../decide/settings.ts";
import type { EvidenceWarning } from "../decide/withholding.ts";
import { reasonToWithhold } from "../decide/withholding.ts";
import { oneSidedZ } from "../stats/distributions.ts";
import { pairedLead } from "../stats/paired.ts";
import { type Difference, differenceOf } from "./difference.ts";
import { checkMustPass } from "./must-pass.ts";
import type { GateOutcome, GatePair, GateResult } from "./result.ts";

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
}

const WORST_FIRST: readonly GateOutcome[] = ["regression", "unfinished", "undecided", "pass"];
const MOST_EXAMPLES = 1e6;

export function gate(input: GateInput): Omit<GateResult, "passed"> {
  const { data, settings } = input;
  const measurements = new Measurements(data);
  const warnings = [
    ...input.warnings,
    ...input.pairs.flatMap((pair) => sharedFailures(measurements, pair)).slice(0, 1),
  ];
  const ids = data.configs.map(({ id }) => id);
  const differences = input.pairs.map(({ baseline, candidate }) =>
    differenceOf(data, settings, requireConfig(baseline, ids), requireConfig(candidate, ids)),
  );
  const missing = reasonToWithhold(
    warnings,
    input.pairs.flatMap(({ baseline, candidate }) => [baseline, candidate]),
  );
  if (!missing && differences.every(({ examples }) => examples === 0))
    throw new InputError(
      "no-shared-examples",
      "The baseline and the candidate share no example. Run both on the same examples.",
    );

  const worse = shownWorse(differences, settings);
  const pairs = differences.map((own, index) =>
    describePair(input, measurements, input.pairs[index], own, worse.has(own), missing),
  );
  const outcome =
    WORST_FIRST.find((wanted) => pairs.some((pair) => pair.outcome === wanted)) ?? "pass";
  const alike = pairs.filter((pair) => pair.outcome === outcome);
  const others =
    pairs.length > 1
      ? ` ${alike.length === pairs.length ? "All" : `${alike.length} of`} ${pairs.length} configs have this outcome.`
      : "";
  const all = [
    ...warnings,
    ...differences[0].warnings,
    ...differences.flatMap((own, index) => overfitting(input, own, input.pairs[index].candidate)),
  ];
  return {
    schemaVersion: 1,
    outcome,
    summary: alike[0].summary + others,
    confidence: settings.confidence,
    pairs,
    warnings: all.map(({ code, message }) => ({ code, message })),
  };
}

/** Two sides that fail alike tie, and an outage would pass for being no worse. */
function sharedFailures(
  measurements: Measurements,
  { baseline, candidate }: GateInput["pairs"][number],
): EvidenceWarning[] {
  const [theirs, ours] = [baseline, candidate].map((config) => measurements.of(config, ERROR_RATE));
  const shared = [...ours].filter(([example]) => theirs.has(example));
  const failed = shared.filter(
    ([example, errors]) => errors.includes(1) && theirs.get(example)?.includes(1),
  ).length;
  if (failed <= shared.length / 4) return [];
  const withhold = `both sides failed on ${formatCount(failed)} of ${plural(shared.length, "example")}`;
  const message = `The gate cannot tell, since ${withhold}. Fix the cause, and run them again.`;
  return [{ code: "both-failed", message, withhold }];
}

function criticalValue({ confidence, boundary }: AnalysisSettings, tests = 1): number {
  const level = 1 - (1 - confidence) / tests;
  return boundary === "sequential" ? sequentialBoundary(2, level) : oneSidedZ(level);
}

/** Holm's step-down. Passing needs no correction, since every pair must pass. */
function shownWorse(
  differences: readonly Difference[],
  settings: AnalysisSettings,
): Set<Difference> {
  const worse = new Set<Difference>();
  for (let before = -1; worse.size > before && worse.size < differences.length; ) {
    before = worse.size;
    const z = criticalValue(settings, differences.length - before);
    for (const own of differences) if (own.bound(z) < 0) worse.add(own);
  }
  return worse;
}

function describePair(
  input: GateInput,
  measurements: Measurements,
  sides: GateInput["pairs"][number],
  own: Difference,
  isWorse: boolean,
  missing: string | undefined,
): GatePair {
  const { settings, data } = input;
  const { baseline, candidate } = sides;
  const { estimate: net, margin, method, examples, byExample } = own;
  const { words } = own.scale;
  const z = criticalValue(settings);
  const [lower, upper] = [own.bound(-z), own.bound(z)];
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
    Math.abs(net) < 0.0005
      ? "level"
      : `${net < 0 ? "behind" : "ahead"} by about ${words(Math.abs(net))}`;
  const moreExamples = examplesNeeded(own, lower, upper);

  const conclude = (): [GateOutcome, string] => {
    if (broken.length > 0)
      return [
        "regression",
        `Regression: ${candidate} fails the mustPass ${broken.length === 1 ? "example" : "examples"} ${listOf(broken)}.`,
      ];
    if (missing) return ["unfinished", `Unfinished: ${missing}.`];
    const isClose = !withheld && lower > -margin;
    if (isWorse && !isClose && !withheld)
      return [
        "regression",
        `Regression: ${sure} ${candidate} is worse than ${baseline}. It is ${standing}.`,
      ];
    if (unchecked.length > 0)
      return [
        "unfinished",
        `Unfinished: ${candidate} could not be checked on mustPass ${listOf(unchecked)}.`,
      ];
    if (withheld) return ["undecided", `Undecided: ${withheld}.`];
    if (lower > 0)
      return ["pass", `Pass: ${sure} ${candidate} is better than ${baseline}. It is ${standing}.`];
    if (isClose)
      return [
        "pass",
        `Pass: ${sure} ${candidate} is no more than about ${words(margin)} behind ${baseline}.`,
      ];
    const need =
      moreExamples === null
        ? ""
        : ` About ${formatCount(moreExamples)} more examples would settle it.`;
    return [
      "undecided",
      `Undecided: on ${plural(examples, "example")} ${candidate} is ${standing}, and could be up to ${words(-lower)} behind ${baseline}, where the margin is ${words(margin)}.${need}`,
    ];
  };
  const [outcome, summary] = conclude();
  const listed = (sign: number): string[] =>
    [...byExample].flatMap(([id, lead]) => (Math.sign(lead) === sign ? [id] : []));
  const changeZ = criticalValue(settings, 2 * measurements.list.length * input.pairs.length);
  return {
    ...sides,
    ...{ outcome, summary, net, lower, upper, margin, method, examples },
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
  lower: number,
  upper: number,
): number | null {
  const needed = Math.max(
    MIN_EXAMPLES,
    examples * Math.min(evidenceToFit(net - lower, net + margin), evidenceToFit(upper - net, -net)),
  );
  return needed < MOST_EXAMPLES
    ? Number(Math.max(1, Math.ceil(needed - examples)).toPrecision(2))
    : null;
}

function overfitting(
  { examples, settings }: GateInput,
  { byExample, scale: { words } }: Difference,
  candidate: string,
): Warning[] {
  const [tuning, heldOut] = [isTuning, isHeldOut].map((isOwn) =>
    [...byExample].flatMap(([id, lead]) => (isOwn(examples.get(id)?.split) ? [lead] : [])),
  );
  const [tuned, fresh] = [pairedLead(tuning), pairedLead(heldOut)];
  const z = oneSidedZ(settings.confidence);
  if (
    heldOut.length === 0 ||
    tuned.bound(-z) <= 0 ||
    fresh.bound(-z) > 0 ||
    fresh.estimate > tuned.estimate / 2
  )
    return [];
  const message =
    `${candidate} gains ${words(tuned.estimate)} on the tuning examples, and ${words(fresh.estimate)} on the ` +
    `${formatCount(heldOut.length)} held out. The gain may not carry over; --split compares on one split alone.`;
  return [{ code: "gain-not-held-out", message }];
}

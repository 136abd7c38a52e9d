import type { Dataset } from "../core/dataset.ts";
import { InputError, type Warning } from "../core/errors.ts";
import { isHeldOut, isTuning } from "../core/example.ts";
import { formatCount, listOf, percent, plural, quote, suggest } from "../core/words.ts";
import { sequentialBoundary } from "../decide/comparisons.ts";
import { points } from "../decide/margin.ts";
import { changeIn, type Measurements } from "../decide/measurements.ts";
import { type AnalysisSettings, MIN_EXAMPLES } from "../decide/settings.ts";
import { type EvidenceWarning, reasonToWithhold } from "../decide/warnings.ts";
import { oneSidedZ } from "../stats/distributions.ts";
import { pairedLead } from "../stats/paired.ts";
import { type Duel, duel } from "./difference.ts";
import { checkMustPass } from "./must-pass.ts";
import type { GateOutcome, GatePair, GateResult } from "./result.ts";

export interface GateInput {
  readonly data: Dataset;
  readonly settings: AnalysisSettings;
  /** Ids of configs. */
  readonly pairs: readonly { readonly baseline: string; readonly candidate: string }[];
  readonly figures: Measurements;
  /** The metric that mustPass examples are checked by. */
  readonly metric?: string;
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
  const warnings = [
    ...input.warnings,
    ...input.pairs.flatMap((pair) => sharedFailures(input, pair)).slice(0, 1),
  ];
  const ids = data.configs.map(({ id }) => id);
  const indexOf = (id: string): number => {
    if (ids.includes(id)) return ids.indexOf(id);
    throw new InputError("unknown-config", `${quote(id)} is no config here. ${suggest(id, ids)}`);
  };
  const duels = input.pairs.map(({ baseline, candidate }) =>
    duel(data, indexOf(baseline), indexOf(candidate), settings),
  );
  const missing = reasonToWithhold(
    warnings,
    input.pairs.flatMap(({ baseline, candidate }) => [baseline, candidate]),
  );
  if (!missing && duels.every(({ examples }) => examples === 0))
    throw new InputError(
      "no-shared-examples",
      "The baseline and the candidate share no example. Run both on the same examples.",
    );

  const worse = shownWorse(duels, settings);
  const pairs = duels.map((own, index) =>
    describePair(input, input.pairs[index], own, worse.has(own), missing),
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
    ...duels[0].warnings,
    ...duels.flatMap((own, index) => overfitting(input, own, input.pairs[index].candidate)),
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
  { figures }: GateInput,
  { baseline, candidate }: GateInput["pairs"][number],
): EvidenceWarning[] {
  const [theirs, ours] = [baseline, candidate].map((config) =>
    figures.of(config, { kind: "errorRate", name: "errorRate" }),
  );
  const shared = [...ours].filter(([example]) => theirs.has(example));
  const failed = shared.filter(
    ([example, errors]) => errors.includes(1) && theirs.get(example)?.includes(1),
  ).length;
  if (failed <= shared.length / 4) return [];
  const withhold = `both sides failed on ${formatCount(failed)} of ${plural(shared.length, "example")}`;
  return [
    {
      code: "both-failed",
      message: `The gate cannot tell, since ${withhold}. Fix the cause, and run them again.`,
      withhold,
    },
  ];
}

function criticalValue({ confidence, boundary }: AnalysisSettings, tests = 1): number {
  const level = 1 - (1 - confidence) / tests;
  return boundary === "sequential" ? sequentialBoundary(2, level) : oneSidedZ(level);
}

/** Holm's step-down. Passing needs no correction, since every pair must pass. */
function shownWorse(duels: readonly Duel[], settings: AnalysisSettings): Set<Duel> {
  const worse = new Set<Duel>();
  for (let before = -1; worse.size > before && worse.size < duels.length; ) {
    before = worse.size;
    const z = criticalValue(settings, duels.length - before);
    for (const own of duels) if (own.bound(z) < 0) worse.add(own);
  }
  return worse;
}

function describePair(
  input: GateInput,
  sides: GateInput["pairs"][number],
  own: Duel,
  isWorse: boolean,
  missing: string | undefined,
): GatePair {
  const { settings, figures, metric } = input;
  const { baseline, candidate } = sides;
  const { net, margin, method, examples, byExample } = own;
  const z = criticalValue(settings);
  const [lower, upper] = [own.bound(-z), own.bound(z)];
  const marked = [...input.examples].flatMap(([id, { mustPass }]) => (mustPass ? [id] : []));
  const mustPass = checkMustPass(marked, { ...sides, figures, metric }, own);
  const [broken, unchecked] = ["fail", "unchecked"].map((wanted) =>
    mustPass.flatMap(({ outcome, example }) => (outcome === wanted ? [example] : [])),
  );
  const withheld = reasonToWithhold(own.warnings, [baseline, candidate]);
  const sure = `with ${percent(settings.confidence)} confidence`;
  const standing =
    Math.abs(net) < 0.0005
      ? "level"
      : `${net < 0 ? "behind" : "ahead"} by about ${points(Math.abs(net))}`;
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
        `Pass: ${sure} ${candidate} is no more than about ${points(margin)} behind ${baseline}.`,
      ];
    const need =
      moreExamples === null
        ? ""
        : ` About ${formatCount(moreExamples)} more examples would settle it.`;
    return [
      "undecided",
      `Undecided: on ${plural(examples, "example")} ${candidate} is ${standing}, and could be up to ${points(-lower)} behind ${baseline}, where the margin is ${points(margin)}.${need}`,
    ];
  };
  const [outcome, summary] = conclude();
  const listed = (sign: number): string[] =>
    [...byExample].flatMap(([id, lead]) => (Math.sign(lead) === sign ? [id] : []));
  const changeZ = criticalValue(settings, 2 * figures.list.length * input.pairs.length);
  return {
    ...sides,
    ...{ outcome, summary, net, lower, upper, margin, method, examples },
    moreExamples: outcome === "undecided" ? moreExamples : null,
    improved: listed(1),
    regressed: listed(-1),
    mustPass,
    changes: figures.list.flatMap((measurement) =>
      changeIn(
        measurement,
        figures.of(baseline, measurement),
        figures.of(candidate, measurement),
        changeZ,
      ),
    ),
  };
}

/** A bound's reach shrinks with the square root of the examples. Whichever bound gets there first settles it. */
function examplesNeeded(
  { net, margin, examples }: Duel,
  lower: number,
  upper: number,
): number | null {
  const growth = (halfWidth: number, room: number): number =>
    room > 0 ? (halfWidth / room) ** 2 : Number.POSITIVE_INFINITY;
  const needed = Math.max(
    MIN_EXAMPLES,
    examples * Math.min(growth(net - lower, net + margin), growth(upper - net, -net)),
  );
  return needed < MOST_EXAMPLES
    ? Number(Math.max(1, Math.ceil(needed - examples)).toPrecision(2))
    : null;
}

function overfitting(
  { examples, settings }: GateInput,
  { byExample }: Duel,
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
    fresh.net > tuned.net / 2
  )
    return [];
  const message =
    `${candidate} gains ${points(tuned.net)} on the tuning examples, and ${points(fresh.net)} on the ` +
    `${formatCount(heldOut.length)} held out. The gain may not carry over; --split compares on one split alone.`;
  return [{ code: "gain-not-held-out", message }];
}

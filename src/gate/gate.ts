import { InputError, type Warning } from "../core/errors.ts";
import { isHeldOut, isTuning } from "../core/example.ts";
import { formatCount, plural } from "../core/words.ts";
import { withChecks } from "../decide/checks/check.ts";
import { byScore } from "../decide/estimators/score.ts";
import { estimatorFor } from "../decide/evidence.ts";
import { ERROR_RATE, Measurements } from "../decide/measurements.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import type { EvidenceWarning } from "../decide/withholding.ts";
import { reasonToWithhold } from "../decide/withholding.ts";
import { oneSidedZ } from "../stats/distributions.ts";
import { pairedLead } from "../stats/paired.ts";
import { type Difference, differenceOf } from "./difference.ts";
import type { GateInput } from "./pair.ts";
import { criticalValue, describePair, indicesOf } from "./pair.ts";
import type { GateOutcome, GateResult } from "./result.ts";

const WORST_FIRST: readonly GateOutcome[] = ["regression", "unfinished", "undecided", "pass"];

export function gate(input: GateInput): Omit<GateResult, "passed"> {
  const { data, settings } = input;
  const measurements = new Measurements(data);
  const sides = input.pairs.flatMap(({ baseline, candidate }) => [baseline, candidate]);
  const warnings = [
    ...withChecks(data, settings, input.warnings, { ...input, sides }),
    ...input.pairs.flatMap((pair) => sharedFailures(measurements, pair)).slice(0, 1),
  ];
  const differences = input.pairs.map((pair) =>
    differenceOf(data, settings, ...indicesOf(data, pair)),
  );
  if (!reasonToWithhold(warnings, sides) && differences.every(({ examples }) => examples === 0))
    throw new InputError(
      "no-shared-examples",
      "The baseline and the candidate share no example. Run both on the same examples.",
    );

  const worse = shownWorse(differences, settings);
  const pairs = differences.map((own, index) =>
    describePair(input, measurements, input.pairs[index], own, worse.has(own), warnings),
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
    by: estimatorFor(data, settings) === byScore ? "score" : "wins",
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

/** Holm's step-down. Passing needs no correction, since every pair must pass. */
function shownWorse(
  differences: readonly Difference[],
  settings: AnalysisSettings,
): Set<Difference> {
  const worse = new Set<Difference>();
  for (let before = -1; worse.size > before && worse.size < differences.length; ) {
    before = worse.size;
    const z = criticalValue(settings, differences.length - before);
    for (const own of differences) if (own.bound(z).value < 0) worse.add(own);
  }
  return worse;
}

function overfitting(
  { examples, settings }: GateInput,
  { byExample, unit, scale }: Difference,
  candidate: string,
): Warning[] {
  const [tuning, heldOut] = [isTuning, isHeldOut].map((isOwn) =>
    [...byExample].flatMap(([id, lead]) => (isOwn(examples.get(id)?.split) ? [lead] : [])),
  );
  const [tuned, fresh] = [pairedLead(tuning), pairedLead(heldOut)];
  const words = (lead: number): string => scale.words(unit * lead);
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

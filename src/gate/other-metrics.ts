// What a candidate must not lose beside the score that judges: any other metric, and runs that do not fail.

import type { Dataset } from "../core/dataset.ts";
import { badOption } from "../core/errors.ts";
import { withFailuresRead } from "../core/failures.ts";
import { STATUSES } from "../core/runs.ts";
import { quote, suggest } from "../core/words.ts";
import { criticalValue } from "../decide/boundary.ts";
import { governedBy } from "../decide/guardrails/guardrails.ts";
import { type Change, changeIn, type Measurement, Measurements } from "../decide/measurements.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import type { Sides } from "./difference.ts";

/**
 * A change that rules out a pass. It is `worse` for certain, or else it may be: nobody knows its direction,
 * or it is in failures of unknown cause, or in the share of runs that have no value.
 */
export interface Loss extends Change {
  readonly because: "worse" | "no-direction" | "unexplained" | "blank";
}

/** What --accept-worse calls the share of runs that fail, as a rule does. */
export const ERRORS = "errors";
const SUCCEEDED = STATUSES.indexOf("succeeded");

export function nameInOptions({ kind, name }: Measurement): string {
  return kind === "errorRate" ? ERRORS : name;
}

/** @throws InputError if --accept-worse names what is not measured. */
export function checkAccepted(accepted: readonly string[], metrics: readonly string[]): void {
  const known = [...metrics, ERRORS];
  const stray = accepted.find((name) => !known.includes(name));
  if (stray !== undefined)
    throw badOption(
      `--accept-worse names ${quote(stray)}, which is not measured here. ${suggest(stray, known)}`,
    );
}

export class OtherMetrics {
  readonly measurements: Measurements;
  /** Those that a candidate may not be worse on, and that are not the same on every run. */
  private readonly watched: readonly Measurement[];
  /** For each watched metric that some runs lack, 1 on those runs and 0 on the rest. */
  private readonly blanks: Measurements | undefined;
  /** How many one-sided tests could raise an alarm. */
  readonly tests: number;

  /** @param accepted What the user lets get worse. A metric with a rule is left to that rule. */
  constructor(
    private readonly data: Dataset,
    private readonly settings: AnalysisSettings,
    private readonly pairs: readonly Sides[],
    accepted: readonly string[] = [],
  ) {
    const { runs } = data;
    const measurements = new Measurements(data, settings);
    const ids = pairs.flatMap(({ baseline, candidate }) => [baseline, candidate]);
    const varies = (source: Measurements, measurement: Measurement): boolean =>
      new Set(ids.flatMap((id) => [...source.of(id, measurement).values()].flat())).size > 1;
    const ruled = governedBy(settings, runs);
    const bound = measurements.list.filter(
      (measurement) =>
        isBinding(data, measurement) &&
        !ruled.includes(measurement.name) &&
        !accepted.includes(nameInOptions(measurement)),
    );
    const blanks = settings.onError === "exclude" ? [] : blanksIn(data, bound);
    this.measurements = measurements;
    this.watched = bound.filter((measurement) => varies(measurements, measurement));
    this.blanks =
      blanks.length > 0
        ? new Measurements({
            ...data,
            runs: { ...runs, score: undefined, metrics: new Map(blanks) },
          })
        : undefined;
    const undirected = this.watched.filter((measurement) => !measurements.directionOf(measurement));
    this.tests = pairs.length * (this.watched.length + undirected.length + blanks.length);
  }

  /** The watched ones share half of the allowance for a false alarm. The score that judges has the other half. */
  private get z(): number {
    return criticalValue(this.settings, 2 * this.tests);
  }

  /** How every measurement moved. */
  changes(sides: Sides): Change[] {
    const { measurements, settings, pairs, watched } = this;
    const informing = criticalValue(settings, 2 * measurements.list.length * pairs.length);
    return measurements.list.flatMap((each) =>
      changeOf(measurements, each, sides, watched.includes(each) ? this.z : informing),
    );
  }

  /** The certain ones come first. */
  losses(sides: Sides): Loss[] {
    const { measurements, watched, blanks } = this;
    const moved = watched
      .flatMap((measurement) => changeOf(measurements, measurement, sides, this.z))
      .flatMap((change) => {
        const because = this.whyLost(change, sides);
        return because ? { ...change, because } : [];
      });
    const emptier = (blanks?.list ?? [])
      .flatMap((each) =>
        blanks && each.kind === "metric" ? changeOf(blanks, each, sides, this.z) : [],
      )
      .filter(({ shown, baseline, candidate }) => shown && candidate > baseline)
      .map((change): Loss => ({ ...change, because: "blank" }));
    return [...moved, ...emptier].sort(
      (a, b) => Number(b.because === "worse") - Number(a.because === "worse"),
    );
  }

  private whyLost(change: Change, sides: Sides): Loss["because"] | undefined {
    const { onError } = this.settings;
    if (change.shown === "changed") return "no-direction";
    if (change.shown !== "worse") return undefined;
    if (onError === "worst") return "worse";
    const explained = new Measurements(withFailuresRead(this.data, () => false));
    if (changeOf(explained, change, sides, this.z).at(0)?.shown === "worse") return "worse";
    return onError === "exclude" ? undefined : "unexplained";
  }
}

function changeOf(
  source: Measurements,
  measurement: Measurement,
  sides: Sides,
  z: number,
): Change[] {
  const [before, after] = [sides.baseline, sides.candidate].map((id) => source.of(id, measurement));
  return changeIn(measurement, before, after, z, source);
}

/** Cost and latency are a price, which only a rule limits. A design gives a direction to each metric that is meant to have one. */
function isBinding(
  { outcome, runs, details, isPlanned }: Dataset,
  { kind, name }: Measurement,
): boolean {
  if (kind !== "metric") return kind === "errorRate";
  const isJudging = name === runs.scoreName && (outcome === "score" || details.share !== undefined);
  return !isJudging && (!isPlanned || runs.directions?.has(name) === true);
}

function blanksIn({ runs }: Dataset, bound: readonly Measurement[]): [string, Float64Array][] {
  return bound.flatMap(({ kind, name }) => {
    const values = kind === "metric" ? runs.metrics?.get(name) : undefined;
    const isBlank = values?.map((value, run) =>
      runs.status[run] === SUCCEEDED ? Number(Number.isNaN(value)) : Number.NaN,
    );
    return isBlank?.includes(1) ? [[name, isBlank] as [string, Float64Array]] : [];
  });
}

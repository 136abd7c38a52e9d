import type { Dataset } from "../core/dataset.ts";
import { requireConfig } from "../core/errors.ts";
import { findingsAbout } from "../decide/decide.ts";
import { directionOf, ownScore } from "../decide/direction.ts";
import {
  type Bound,
  type Lead,
  loosest,
  type Pairing,
  unbounded,
} from "../decide/estimators/estimator.ts";
import { aboutPositionAlone } from "../decide/estimators/wins-findings.ts";
import { boundOn, type Evidence, estimatorFor, gatherEvidence } from "../decide/evidence.ts";
import type { Failures, Outcome } from "../decide/facts.ts";
import { failuresIn, isMoved } from "../decide/readings/dependence.ts";
import { mainReading, variantsOf } from "../decide/readings/variants.ts";
import type { Interval, Sample, ScaleFields } from "../decide/result.ts";
import { sampleOf } from "../decide/sample.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import { type DependenceFinding, dependenceOn } from "../decide/settling.ts";
import type { Finding } from "../decide/withholding.ts";

/** How a candidate stands against a baseline. */
export interface Difference
  extends Lead,
    Sample,
    Pick<ScaleFields, "better">,
    Pick<Pairing, "byExample" | "means"> {
  /** `paired` takes the two directly on each example. `fitted` is their gap in a fit of larger sets. */
  readonly method: "paired" | "fitted";
  /** The bound under the main reading alone. `bound` holds under all of them. */
  readonly mainBound: Lead["bound"];
  /** The examples that the leanest reading compares the two on. */
  readonly fewestExamples: number;
  /** The two sides' failures of unknown cause. */
  readonly failures: readonly Failures[];
  readonly findings: readonly Finding[];
}

/** The ids of two configs. */
export type Sides = Readonly<Record<"baseline" | "candidate", string>>;

export function indicesOf({ configs }: Dataset, { baseline, candidate }: Sides): [number, number] {
  const ids = configs.map(({ id }) => id);
  return [requireConfig(baseline, ids), requireConfig(candidate, ids)];
}

/** Its `means` are in the score's own units, and a positive lead is a gain whichever way the score points. */
export function differenceOf(given: Dataset, settings: AnalysisSettings, sides: Sides): Difference {
  const data = mainReading(given, settings);
  const [baseline, candidate] = indicesOf(data, sides);
  const pair = (reading: Dataset): Pairing =>
    estimatorFor(data, settings).pair(reading, settings, baseline, candidate);
  const { lead, byExample, examples, means } = pair(data);
  const variants = variantsOf(data, false).map(({ unknown, data: other }) => ({
    unknown,
    ...pair(other),
  }));
  // A direct lead counts every cluster alike, and knows nothing of raters or of other columns.
  const isEven = !data.weight && !variants.some(({ unknown }) => unknown.about === "repeats");
  const evidence = lead && isEven && !data.groupings ? undefined : gatherEvidence(data, settings);
  const isGrouped = evidence?.readings.some(({ unknown }) => "column" in unknown);

  const found = (): Found => {
    if (evidence && (!lead || !isEven || isGrouped)) return fitted(evidence, baseline, candidate);
    if (!lead) throw new Error("A pair with no direct lead is always fitted.");
    const others = variants.flatMap(({ unknown, lead: under = lead, examples: left }) => {
      const estimate = left > 0 ? under.estimate : Number.NaN;
      return [{ unknown, estimate, bound: under.bound }, ...(under.readings ?? [])];
    });
    const bias = data.outcome === "score" ? undefined : aboutPositionAlone(data);
    const readings = [...(lead.readings ?? []), ...others];
    const margin = Math.min(
      lead.margin,
      ...variants.map((other) => other.lead?.margin || lead.margin),
    );
    return { ...lead, margin, means, readings, method: "paired", findings: bias ? [bias] : [] };
  };
  const main = found();
  const ids = Object.values(sides);
  const isClustered = data.cluster && byExample.size > examples;
  return {
    ...main,
    ...(data.weight && evidence
      ? sampleOf(data, Math.min(examples, evidence.counts.examples))
      : {
          examples,
          allExamples: isClustered ? byExample.size : examples,
          clusters: isClustered ? examples : null,
        }),
    // An example has got better or worse only if it has under every reading.
    byExample: new Map(
      [...byExample].map(([id, gain]) => [
        id,
        variants.every((other) => (other.byExample.get(id) ?? 0) * gain > 0) ? gain : 0,
      ]),
    ),
    better: (data.runs.score && directionOf(data.runs, settings)) ?? null,
    means: means &&
      main.means && {
        baseline: ownScore(data.runs, main.means.baseline),
        candidate: ownScore(data.runs, main.means.candidate),
      },
    mainBound: main.bound,
    fewestExamples: Math.min(examples, ...variants.map((other) => other.examples)),
    bound: (z) =>
      loosest(
        [main, ...(main.readings ?? [])].map(({ bound }) => bound(z)),
        z,
      ),
    failures: failuresIn(data).flatMap((kind) => {
      const shares = kind.shares.filter(({ id }) => ids.includes(id));
      const runs = kind.runs.filter(({ config }) => ids.includes(config));
      return shares.length > 0 ? [{ ...kind, shares, runs }] : [];
    }),
  };
}

/**
 * What keeps a question about a difference open, where one reading alone would answer it.
 * @param outcomeOf What some bounds on the lead would show.
 */
export function dependenceIn(
  { readings = [], estimate, margin, bound, mainBound, failures }: Difference,
  outcomeOf: (bound: Lead["bound"]) => Outcome,
): DependenceFinding | undefined {
  if (outcomeOf(bound) !== outcomeOf(unbounded)) return undefined;
  const outcome = outcomeOf(mainBound);
  const dissent = readings.find(
    ({ unknown, ...reading }) =>
      outcomeOf(reading.bound) !== outcome &&
      (unknown.about !== "failures" || failures.length > 0) &&
      // Chance alone moves a lead a little when the positions are taken out, and more examples cure that.
      (unknown.about !== "position" || isMoved(estimate, reading.estimate, margin)),
  );
  if (!dissent) return undefined;
  const answerOf = (reading: typeof dissent) => ({
    unknown: reading.unknown,
    outcome: outcomeOf(reading.bound),
  });
  return dependenceOn(answerOf(dissent), { outcome }, readings.map(answerOf), failures);
}

/** A lead under the main reading, with the others beside it. */
type Found = Lead & Pick<Difference, "method" | "findings" | "means">;

function fitted(evidence: Evidence, baseline: number, candidate: number): Found {
  const { scale, margin, quality } = evidence.estimates;
  const isLinked = evidence.compared.some(
    (group) => group.includes(baseline) && group.includes(candidate),
  );
  const [main, ...readings] = evidence.readings.map(({ unknown, gap, bound }) => {
    const estimate = scale.fromGap(gap(candidate, baseline));
    const alone = { ...evidence, estimates: { ...evidence.estimates, bound } };
    const boundAt = (z: number): Bound => {
      const value = scale.fromGap(
        (isLinked ? boundOn(alone, candidate, baseline, z) : unbounded(z)).value,
      );
      const within = Math.max(-scale.widest, Math.min(scale.widest, value));
      return { value: within, halfWidth: Math.abs(within - (estimate || 0)), guard: 0 };
    };
    return { unknown, estimate, bound: boundAt };
  });
  return {
    estimate: main.estimate,
    bound: main.bound,
    readings,
    scale,
    margin,
    means: { baseline: quality[baseline], candidate: quality[candidate] },
    method: "fitted",
    findings: [...findingsAbout(evidence)],
  };
}

/** The candidate's lead, with its bounds at `z` normal deviates to each side. */
export function intervalAt({ estimate, bound }: Difference, z: number): Interval {
  return { estimate, lower: bound(-z).value, upper: bound(z).value };
}

// A policy routes only if that helps under every defensible reading of the data.

import type { Dataset } from "../core/dataset.ts";
import type { Reading } from "../decide/estimators/estimator.ts";
import type { Evidence } from "../decide/evidence.ts";
import type { Outcome, Unknown } from "../decide/facts.ts";
import { failuresIn, isMoved } from "../decide/readings/dependence.ts";
import { variantsOf } from "../decide/readings/variants.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import { type DependenceFinding, dependenceOn } from "../decide/settling.ts";
import { twoSidedZ } from "../stats/distributions.ts";
import { allowedLoss, type Found, type Problem, relativeWeights } from "./problem.ts";
import { qualitiesOf } from "./text/outcomes.ts";

export interface Solved {
  readonly problem: Problem;
  readonly found: Found;
}

/** What one reading makes of the main one's policy. */
interface Tried {
  readonly unknown: Unknown;
  readonly outcome: Outcome;
  readonly single: string;
  /** The held-out gain and its lower bound, which are NaN where this reading cannot measure one. */
  readonly estimate: number;
  readonly lower: number;
}

export interface Doubt {
  /** The lowest of the bounds on the gain. */
  readonly lower: number;
  /** Undefined where the readings differ only by noise, which more examples would cure. */
  readonly dependence: DependenceFinding | undefined;
}

/**
 * Undefined where every reading agrees with the main one.
 * @param solve Learns a policy under another reading. Undefined where that reading leaves too little to learn from.
 */
export function doubtAbout(
  main: Solved,
  solve: (data: Dataset, settings: AnalysisSettings) => Solved | undefined,
): Doubt | undefined {
  const { evidence } = main.problem.split;
  const { data, settings } = evidence;
  const { routed, gain } = main.found;
  if (!gain) return undefined;
  const relearnt = [
    ...variantsOf(data, evidence.estimates.scale.units.by === "wins").map((variant) => ({
      ...variant,
      settings,
    })),
    ...(routed ? otherSettings(evidence) : []),
  ].map((reading): Tried => {
    const other = solve(reading.data, reading.settings);
    const { estimate = Number.NaN, lower = Number.NaN } = other?.found.gain ?? {};
    return {
      unknown: reading.unknown,
      outcome: outcomeUnder(other, main),
      single: singleOf(other ?? main),
      estimate,
      lower,
    };
  });
  const tried = [
    ...relearnt,
    ...evidence.readings
      .filter(({ unknown }) => routed && isOnlyABound(unknown))
      .map((reading) => widenedBy(reading, main)),
  ];

  const outcome = routed ? "route" : "no-route";
  const dissents = tried.filter((reading) => reading.outcome !== outcome);
  if (dissents.length === 0) return undefined;
  const lower = Math.min(
    gain.lower,
    ...tried.map((reading) => reading.lower).filter(Number.isFinite),
  );
  const cause = dissents.find(
    ({ unknown, ...reading }) =>
      unknown.about !== "model" &&
      (reading.outcome === "other-route" ||
        "column" in unknown ||
        isMoved(gain.estimate, reading.estimate, allowedLoss(evidence))),
  );
  if (!cause) return { lower, dependence: undefined };
  const answer = { outcome, single: singleOf(main) } as const;
  return { lower, dependence: dependenceOn(cause, answer, tried, failuresIn(data)) };
}

function singleOf({ problem: { split, single } }: Pick<Solved, "problem">): string {
  return split.data.configs[single].id;
}

/** The sensitivity fits that other settings would give. A policy is learnt again under each. */
function* otherSettings({ data, settings, readings, counts }: Evidence): Generator<{
  unknown: Unknown;
  data: Dataset;
  settings: AnalysisSettings;
}> {
  const { adjust, model } = settings;
  for (const { unknown } of readings) {
    if (unknown.about === "position" && !unknown.isConfounded)
      yield { unknown, data, settings: { ...settings, adjust: [...adjust, "position"] } };
    if (unknown.about === "length")
      yield {
        unknown,
        data,
        settings: { ...settings, adjust: adjust.filter((bias) => bias !== "length") },
      };
  }
  if (data.outcome === "score" || counts.largestSet === 2) return;
  const isAuto = model === "auto" || (data.outcome === "pick" && model === "maxdiff");
  if (!isAuto || data.outcome === "pick")
    yield {
      unknown: { about: "model" },
      data,
      settings: { ...settings, model: isAuto ? "sequential" : "auto" },
    };
}

/** Such a reading has no fit of its own, and only widens the bounds of the main one. */
function isOnlyABound(unknown: Unknown): boolean {
  return "column" in unknown || (unknown.about === "position" && unknown.isConfounded);
}

/** Takes off the gain's bound what this reading takes off that of each chosen config's lead over the single one. */
function widenedBy({ unknown, gap, bound }: Reading, { problem, found }: Solved): Tried {
  const { evidence, data } = problem.split;
  const { single } = problem;
  const [main] = evidence.readings;
  const z = -twoSidedZ(evidence.settings.confidence);
  const weights = relativeWeights(data);
  const shares = new Map<number, number>();
  for (const [example, config] of found.choices.entries())
    if (config !== single)
      shares.set(config, (shares.get(config) ?? 0) + weights[example] / weights.length);
  let { estimate = 0, lower = 0 } = found.gain ?? {};
  for (const [config, share] of shares) {
    const amount = share * evidence.estimates.scale.unit;
    lower -=
      amount * Math.max(0, main.bound(config, single, z).value - bound(config, single, z).value);
    estimate -= amount * Math.abs(main.gap(config, single) - gap(config, single));
  }
  return {
    unknown,
    estimate,
    lower,
    single: singleOf({ problem }),
    outcome: lower > found.bar || problem.isForced ? "route" : "no-route",
  };
}

/** Another reading agrees on routing only if, by its own figures, the main policy is within the margin of its own. */
function outcomeUnder(other: Solved | undefined, main: Solved): Outcome {
  if (!other?.found.routed) return "no-route";
  const [ours, theirs] = [main.found.choices, other.found.choices];
  if (!main.found.routed || ours.every((config, example) => config === theirs[example]))
    return "route";
  const { split } = other.problem;
  const [qualities, weights] = [qualitiesOf(split), relativeWeights(split.data)];
  const qualityOn = (example: number, config: number): number =>
    qualities[split.rivals.indexOf(config)]?.[example] ?? Number.NEGATIVE_INFINITY;
  const loss = ours.reduce(
    (sum, config, example) =>
      sum + weights[example] * (qualityOn(example, theirs[example]) - qualityOn(example, config)),
    0,
  );
  const { evidence } = split;
  return (evidence.estimates.scale.unit * loss) / ours.length > allowedLoss(evidence)
    ? "other-route"
    : "route";
}

import { effectiveClusters } from "../core/clusters.ts";
import type { Dataset } from "../core/dataset.ts";
import { badOption, requireConfig } from "../core/errors.ts";
import { byCodeUnit } from "../core/words.ts";
import { type ConfigTally, type Tally, tally, tallyRuns } from "../stats/tally.ts";
import {
  type Bound,
  type Estimates,
  type Estimator,
  type Reading,
  unbounded,
} from "./estimators/estimator.ts";
import { byScore } from "./estimators/score.ts";
import { byWins, type Utilities } from "./estimators/wins.ts";
import { Guardrails } from "./guardrails/guardrails.ts";
import { type Fitted, inAll, readingsOf } from "./readings/readings.ts";
import { mainReading } from "./readings/variants.ts";
import { type AnalysisSettings, examplesLacking } from "./settings.ts";

/** What the data says, before anything is decided. */
export interface Evidence {
  readonly data: Dataset;
  /** The runs as their source gave them, for what is measured beside the judgments. Find a config in it by its id. */
  readonly asRun: Dataset;
  readonly settings: AnalysisSettings;
  readonly counts: Tally;
  /** What every verdict, term, segment and route rests on. Its `bound` holds under every reading. */
  readonly estimates: Estimates;
  /** The main reading, with the other models that it must agree with, and then each other one. */
  readonly readings: readonly Reading[];
  /** How far the luck of periods may move a figure. It is 0 where there are none. */
  readonly reach: NonNullable<Reading["reach"]>;
  /** The other ways to read the data itself, such as without the runs whose failure is unexplained. */
  readonly variants: readonly Fitted[];
  /**
   * The fit of who beat whom, which is `estimates` itself unless those are by score. It serves only
   * to publish utilities, and to set a judge beside people's picks. It is made when first asked for.
   */
  readonly utilities: () => Utilities;
  /** The groups of two or more configs, each best first. No other config has an estimate. */
  readonly compared: readonly (readonly number[])[];
  readonly retired: ReadonlySet<number>;
  readonly guardrails: Guardrails;
}

/** The part of the evidence that verdicts rest on. A log of live traffic gives this much too. */
export interface Grounds
  extends Pick<Evidence, "data" | "settings" | "compared" | "retired" | "guardrails"> {
  readonly counts: {
    readonly configs: readonly Pick<ConfigTally, "examples" | "shown" | "cost" | "latencyMs">[];
  };
  readonly estimates: Pick<Estimates, "scale" | "margin" | "estimate" | "uncertainty" | "bound">;
}

/** Scores are compared by their means, unless `by` asks for wins. Picks and rankings have only wins. */
export function estimatorFor(data: Dataset, { by, scoreMargin }: AnalysisSettings): Estimator {
  if (data.outcome === "score") return by === "wins" ? byWins : byScore;
  if (by === "score" || scoreMargin !== undefined)
    throw badOption(
      `--by score and --score-margin are for scores, and these are ${data.outcome}s. Remove that setting, or name a score: a file's column with --score, or a sweep's metric with --judge.`,
    );
  return byWins;
}

export function gatherEvidence(given: Dataset, settings: AnalysisSettings): Evidence {
  const data = mainReading(given, settings);
  const ids = data.configs.map((config) => config.id);
  const retired = settings.retired.map((id) => requireConfig(id, ids, "--retired"));
  const counts = tally(data);
  const estimator = estimatorFor(data, settings);
  let utilities = estimator === byWins ? byWins.fit(data, settings, counts) : undefined;
  const main = utilities ?? estimator.fit(data, settings, counts);
  const { readings, variants, margin } = readingsOf(data, main, estimator, settings);
  const reach = readings.find((reading) => reading.reach)?.reach ?? (() => 0);
  const halfWidth: Estimates["halfWidth"] = (config, z) => {
    const { unit } = main.scale;
    const added = reach(({ lead }) => lead[config], z, noiseOf(main, config));
    return Math.hypot(main.halfWidth(config, z), added / unit);
  };
  const estimates = { ...main, margin, halfWidth, bound: inAll(readings) };
  utilities &&= { ...utilities, halfWidth };
  const { examplesOf, groups } = main;
  const examples = data.weight
    ? Math.min(main.examples, Math.round(effectiveClusters(data, data.weight)))
    : main.examples;
  // However a failure is read, the run did fail.
  const ofRuns = data === given ? counts.configs : tallyRuns(given);
  // Estimates that differ only by rounding are equal, and then the id decides.
  const rounded = estimates.estimate.map((estimate) => Math.round(estimate * 1e7));
  const configs = counts.configs.map((config, i) => ({
    ...config,
    examples: examplesOf[i],
    errorRate: ofRuns[i].errorRate,
    unmeasured: ofRuns[i].unmeasured,
  }));
  return {
    data,
    asRun: given,
    settings,
    estimates,
    readings,
    variants,
    reach,
    retired: new Set(retired),
    guardrails: new Guardrails(given, settings),
    counts: { ...counts, configs, examples },
    compared: groups
      .filter((group) => group.length > 1)
      .map((group) =>
        group.toSorted((a, b) => rounded[b] - rounded[a] || byCodeUnit(ids[a], ids[b])),
      ),
    utilities: () => {
      utilities ??= byWins.fit(data, { ...settings, adjust: [] }, counts);
      return utilities;
    },
  };
}

/** The error of a config's quality if every judgment were independent. */
export function noiseOf({ scale, uncertainty }: Estimates, config: number): number {
  return scale.unit * Math.sqrt(uncertainty?.model.variance[config] ?? 0);
}

/** The estimator's bound on `a`'s lead over `b`, unless one was seen too seldom to show anything. */
export function boundOn({ counts, estimates }: Grounds, a: number, b: number, z: number): Bound {
  const isThin = examplesLacking(counts.configs[a]) + examplesLacking(counts.configs[b]) > 0;
  return isThin ? unbounded(z) : estimates.bound(a, b, z);
}

export function idsOf({ configs }: Dataset, indices: readonly number[]): string[] {
  return indices.map((index) => configs[index].id);
}

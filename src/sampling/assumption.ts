import { mean, variance } from "simple-statistics";
import { range } from "../core/column.ts";
import type { Outcome } from "../core/dataset.ts";
import { normal, type Random } from "../core/random.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import { simulatePicks } from "./simulated-judge.ts";
import type { Oracle } from "./simulation.ts";

/** What the configs are taken to be like, for working out the chance of a verdict. */
export interface Assumption {
  readonly outcome: Outcome;
  /** Draws one truth. */
  readonly draw: (random: Random) => Oracle;
  readonly settings?: Partial<AnalysisSettings>;
  /** Whether its scores are other than pass or fail. */
  readonly isGraded?: boolean;
}

/** Draws each config's utility or mean score. */
type Truths = (random: Random) => number[];

/** @param decisiveShare The share of sets that are not ties. */
export function ofPicks(truths: Truths, decisiveShare = 1): Assumption {
  const share = Math.max(0.01, decisiveShare);
  return {
    outcome: "pick",
    draw: (random) => {
      const strength = truths(random).map((own) => Math.max(-10, Math.min(10, own / share)));
      return ({ configs }) =>
        (random() < share
          ? simulatePicks(
              configs.map((i) => strength[i]),
              random,
            )
          : configs.map(() => 0)
        ).map((value) => ({ value }));
    },
  };
}

/**
 * A score lies part of the way from its config's mean to one end of the range, so it stays inside.
 * @param noise Its variance. At the most that the range allows, scores are pass or fail.
 */
export function ofScores(
  truths: Truths,
  settings: Pick<AnalysisSettings, "scoreMargin"> & { readonly scoreRange: readonly number[] },
  noise = Number.POSITIVE_INFINITY,
): Assumption {
  const [low, high] = settings.scoreRange;
  return {
    outcome: "score",
    settings: { ...settings, by: "score" },
    isGraded: Number.isFinite(noise),
    draw: (random) => {
      const means = truths(random).map((own) => Math.max(low, Math.min(high, own)));
      const reach = means.map((own) => Math.sqrt(noise / ((own - low) * (high - own))));
      return ({ configs }) =>
        configs.map((i) => {
          const end = low + random() * (high - low) < means[i] ? high : low;
          return { value: reach[i] < 1 ? means[i] + reach[i] * (end - means[i]) : end };
        });
    },
  };
}

/** One config, any, is at `best`, and all the others at `rest`. */
export function oneLeader(configs: number, best: number, rest: number): Truths {
  return (random) => {
    const leader = Math.floor(random() * configs);
    return range(configs).map((config) => (config === leader ? best : rest));
  };
}

/**
 * The configs are as a pilot suggests. Its estimates are spread wider than the truth by their own
 * noise, which would make a decision look easy, so they are shrunk by empirical Bayes.
 * @param pilot Each config's lead over the average one, which is at `average`.
 */
export function likePilot(
  pilot: readonly ({ lead: number; se: number } | undefined)[],
  average = 0,
): Truths {
  const known = pilot.filter((own) => own !== undefined);
  const spread = Math.max(
    0,
    variance(known.map(({ lead }) => lead)) - mean(known.map(({ se }) => se ** 2)),
  );
  return (random) =>
    pilot.map((own) => {
      const trust = own?.se ? spread / (spread + own.se ** 2) : 0;
      return average + trust * (own?.lead ?? 0) + Math.sqrt(spread * (1 - trust)) * normal(random);
    });
}

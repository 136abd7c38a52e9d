import { mean, sample, variance } from "simple-statistics";
import { range } from "../core/column.ts";
import type { Config } from "../core/dataset.ts";
import { normal, type Random, seeded } from "../core/random.ts";
import { utilityGap } from "../decide/margin.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import { extendPlan, type Sampling } from "./plan.ts";
import { simulatePicks } from "./simulated-judge.ts";
import { Simulation } from "./simulation.ts";

/** What the configs are taken to be like. */
export interface Assumption {
  /** Draws each config's utility. */
  readonly utilities: (random: Random) => number[];
  /** The share of sets that are not ties. */
  readonly decisiveShare: number;
}

/** One config leads all the others by this net preference. */
export function leadOf(effect: number, configs: number): Assumption {
  return {
    decisiveShare: 1,
    utilities: (random) => {
      const best = Math.floor(random() * configs);
      return range(configs).map((config) => (config === best ? utilityGap(effect) : 0));
    },
  };
}

/**
 * The configs are as a pilot suggests. Its estimates are spread wider than the truth by their own
 * noise, which would make a decision look easy, so they are shrunk by empirical Bayes.
 */
export function likePilot(
  pilot: readonly { utility: number | null; se: number | null }[],
  decisiveShare: number,
): Assumption {
  const known = pilot.flatMap(({ utility, se }) =>
    utility === null || se === null ? [] : [{ utility, se }],
  );
  const spread = Math.max(
    0,
    variance(known.map(({ utility }) => utility)) - mean(known.map(({ se }) => se ** 2)),
  );
  return {
    decisiveShare: Math.max(0.01, decisiveShare),
    utilities: (random) =>
      pilot.map(({ utility, se }) => {
        const trust = utility === null || !se ? 0 : spread / (spread + se ** 2);
        return trust * (utility ?? 0) + Math.sqrt(spread * (1 - trust)) * normal(random);
      }),
  };
}

export interface Power {
  readonly strategy: Sampling["strategy"];
  readonly setSize: number;
  /** The examples available, with one set on each. */
  readonly examples: number;
  /** The share of simulated sweeps that reached a deploy verdict. */
  readonly chance: number;
  /** Their mean calls. An adaptive sweep stops early. */
  readonly judgeCalls: number;
  readonly runs: number;
}

/** The chance of a deploy verdict, by simulation. */
export interface PowerAnalysis {
  /** The best config's assumed lead over all the others, in net preference; null if from a pilot. */
  readonly effect: number | null;
  readonly trials: number;
  /** For this design, with the examples that it has. */
  readonly chance: number;
  /** Other strategies, set sizes and numbers of examples, with their dollars if known. */
  readonly alternatives: readonly (Power & { readonly cost: number | null })[];
}

export interface Trial {
  readonly grid: readonly Config[];
  readonly settings: AnalysisSettings;
  readonly assumption: Assumption;
  readonly trials: number;
}

/** @param sizes Numbers of examples, in increasing order. */
export function powerOf(
  { grid, settings, assumption, trials }: Trial,
  { strategy, setSize }: Pick<Sampling, "strategy" | "setSize">,
  sizes: readonly number[],
): Power[] {
  const { decisiveShare } = assumption;
  const units = range(Math.max(...sizes)).map((example) => ({
    example: String(example),
    repeat: 0,
  }));
  const everyone = range(grid.length);
  const sampling = { strategy, setSize, seed: 1, repeats: 1, setsPerExample: 1 };
  const balanced =
    strategy === "balanced"
      ? extendPlan({
          sampling,
          examples: units.map(({ example }) => example),
          configs: everyone,
          newcomers: [],
          planned: [],
        })
      : undefined;
  // Only quality is simulated, so settings that need costs, positions or particular configs are left out.
  const { confidence, margin, errors, model, onError, interactions } = settings;
  const boundary = strategy === "adaptive" ? "sequential" : "fixed";

  const outcomes = range(trials).map((trial) => {
    const random = seeded("chances", trial);
    const strength = assumption
      .utilities(random)
      .map((utility) => Math.max(-10, Math.min(10, utility / decisiveShare)));
    const sweep = new Simulation({
      grid,
      outcome: "pick",
      settings: {
        confidence,
        margin,
        errors,
        onError,
        interactions,
        boundary,
        model: model === "best-only" ? model : "sequential",
        prior: 2,
        adjust: [],
        retired: [],
      },
      oracle: ({ configs }) =>
        (random() < decisiveShare
          ? simulatePicks(
              configs.map((i) => strength[i]),
              random,
            )
          : configs.map(() => 0)
        ).map((value) => ({ value })),
    });
    const decided =
      strategy === "adaptive" && sweep.adapt({ sampling: { ...sampling, seed: trial }, units });
    return sizes.map((size) => {
      if (strategy !== "adaptive") {
        const done = sweep.planned.length;
        sweep.judge(
          balanced?.slice(done, size) ??
            units.slice(done, size).map((unit) => ({
              ...unit,
              catchUp: false,
              configs: sample(everyone, setSize, random),
            })),
        );
      }
      const used = sweep.planned.slice(0, size);
      const deploys =
        strategy === "adaptive"
          ? decided && sweep.planned.length <= size
          : sweep.look().decision.deploy !== null;
      return {
        chance: Number(deploys),
        judgeCalls: used.length,
        runs: used.reduce((sum, set) => sum + set.configs.length, 0),
      };
    });
  });
  return sizes.map((examples, index) => {
    const average = (key: "chance" | "judgeCalls" | "runs"): number =>
      mean(outcomes.map((outcome) => outcome[index][key]));
    return {
      strategy,
      setSize,
      examples,
      chance: average("chance"),
      judgeCalls: Math.round(average("judgeCalls")),
      runs: Math.round(average("runs")),
    };
  });
}

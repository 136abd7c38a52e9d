// Simulated agents and judges: how a set of configs with given strengths comes to be judged.
import { BEST, FAILED, type Outcome, WORST } from "../src/core/dataset.ts";
import { normal, type Random } from "../src/core/random.ts";
import { simulatePicks } from "../src/sampling/simulated-judge.ts";

export interface Row {
  readonly value: number;
  readonly group?: number;
  readonly position?: number;
}

export interface World {
  readonly outcome: Outcome;
  readonly setsPerExample: number;
  /** Whether the strengths are the utilities that the fit aims at. */
  readonly exact: boolean;
  /** Draws an example, and gives the function that judges sets on it. */
  readonly example: (
    strength: readonly number[],
    random: Random,
  ) => (configs: readonly number[]) => Row[];
}

const asRows = (values: readonly number[]): Row[] => values.map((value) => ({ value }));
const PICKS = { outcome: "pick", setsPerExample: 1, exact: false } as const;
/** The SD of a Gumbel variable, which is the noise of the logit model. */
const LOGIT_NOISE = Math.PI / Math.sqrt(6);

export const WORLDS = {
  sequential: {
    ...PICKS,
    exact: true,
    example: (strength, random) => (configs) =>
      asRows(
        simulatePicks(
          configs.map((i) => strength[i]),
          random,
        ),
      ),
  },
  "normal noise": {
    ...PICKS,
    example: (strength, random) => (configs) => {
      const seen = configs.map((i) => strength[i] + LOGIT_NOISE * normal(random));
      const [top, bottom] = [Math.max(...seen), Math.min(...seen)];
      return asRows(seen.map((value) => (value === top ? BEST : value === bottom ? WORST : 0)));
    },
  },
  /** Each slot is worth 0.25 less than the one before. */
  "slot bias": {
    ...PICKS,
    example: (strength, random) => (configs) =>
      simulatePicks(
        configs.map((i, position) => strength[i] - 0.25 * position),
        random,
      ).map((value, position) => ({ value, position: position + 1 })),
  },
  /** Examples differ so much in difficulty that 85% of pairs tie. */
  "pass/fail": {
    ...PICKS,
    outcome: "score",
    example: (strength, random) => {
      const ease = 3 + 4 * normal(random);
      return (configs) =>
        asRows(configs.map((i) => Number(random() < 1 / (1 + Math.exp(-ease - strength[i])))));
    },
  },
  /** Three sets an example, in which a config shows the same output, whose luck has SD 1. */
  "shared outputs": {
    ...PICKS,
    setsPerExample: 3,
    example: (strength, random) => {
      const luck = new Map<number, number>();
      const output = (i: number): number =>
        luck.get(i) ?? luck.set(i, strength[i] + normal(random)).get(i) ?? 0;
      return (configs) => asRows(simulatePicks(configs.map(output), random));
    },
  },
  /** All configs but the first give the same output. */
  "one differs": {
    ...PICKS,
    example: (strength, random) => (configs) => {
      const [own, common] = configs.includes(0)
        ? simulatePicks([strength[0], strength[1]], random)
        : [0, 0];
      return configs.map((i) => (i === 0 ? { value: own, group: 0 } : { value: common, group: 1 }));
    },
  },
  /** The first config fails one run in ten. */
  "best fails": {
    ...PICKS,
    example: (strength, random) => (configs) => {
      const ran = random() < 0.1 ? configs.filter((i) => i !== 0) : configs;
      const picks = simulatePicks(
        ran.map((i) => strength[i]),
        random,
      );
      return asRows(configs.map((i) => picks[ran.indexOf(i)] ?? FAILED));
    },
  },
} as const satisfies Record<string, World>;

export type WorldName = keyof typeof WORLDS;

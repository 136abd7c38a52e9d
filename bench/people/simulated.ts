import { sample } from "simple-statistics";
import { range } from "../../src/core/column.ts";
import { normal, seeded } from "../../src/core/random.ts";
import { netPreference, utilityGap } from "../../src/decide/margin.ts";
import { askPeople, judgeOf, type Summary, summarise } from "./replay.ts";

const CONFIGS = 5;
const PAIRS = 8000;

/** What a judge sees in an output, from what people see in it, its config's number and its length in SDs. */
export const JUDGES = {
  unbiased: (utility: number) => utility,
  "favours one config": (utility: number, config: number) => utility + Number(config === 1),
  "favours length": (utility: number, _: number, length: number) => utility + length,
  noise: () => 0,
};

export interface SimulatedJob {
  readonly judge: keyof typeof JUDGES;
  /** slip: the first config leads the rest by 1.05 margins. spread: each utility is normal, with SD 0.4. */
  readonly truth: "slip" | "spread";
  readonly seeds: number;
}

export function simulatePeople({ judge, truth, seeds }: SimulatedJob): Summary {
  return summarise(seeds, (seed) => {
    const random = seeded("people", judge, truth, seed);
    const utility = range(CONFIGS).map((config) =>
      truth === "slip" ? Number(config === 0) * utilityGap(0.105) : 0.4 * normal(random),
    );
    const pairs = range(PAIRS).map((example) => {
      const configs = sample(range(CONFIGS), 2, random);
      const [a, b] = configs.map((config) =>
        JUDGES[judge](utility[config], config, config / 4 + normal(random)),
      );
      const vote = (gap: number): number => (random() < 1 / (1 + Math.exp(-gap)) ? 1 : -1);
      return {
        example: String(example),
        ids: configs.map(String),
        judge: vote(a - b),
        people: vote(utility[configs[0]] - utility[configs[1]]),
      };
    });
    return [
      askPeople(judgeOf(pairs), pairs),
      (id, margin) => netPreference(Math.max(...utility) - utility[Number(id)]) > margin,
    ];
  });
}

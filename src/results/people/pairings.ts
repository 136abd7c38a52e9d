import { seeded } from "../../core/random.ts";
import type { PlannedSet } from "../../sampling/plan.ts";

interface Unit {
  readonly example: string;
  readonly repeat: number;
  readonly configs: Set<number>;
  readonly place: number;
}

/** Every two configs that were run on the same example, whether or not the judge saw them together. */
export class Pairings {
  /** Each with the lower number first. */
  readonly pairs: readonly (readonly number[])[];
  private readonly units: readonly Unit[];

  constructor(sets: readonly PlannedSet[]) {
    const units = new Map<string, Unit>();
    for (const { example, repeat, configs } of sets) {
      const key = `${repeat} ${example}`;
      const unit = units.get(key) ?? {
        example,
        repeat,
        configs: new Set(),
        place: seeded("pairing", key)(),
      };
      units.set(key, unit);
      for (const config of configs) unit.configs.add(config);
    }
    this.units = [...units.values()].sort((a, b) => a.place - b.place);
    const pairs = new Map<string, number[]>();
    for (const { configs } of this.units)
      for (const a of configs) for (const b of configs) if (a < b) pairs.set(`${a} ${b}`, [a, b]);
    this.pairs = [...pairs.values()];
  }

  /** One pair's sets, in a fixed random order. Each pair starts at a place of its own, so as to see other examples. */
  *of(configs: readonly number[]): Generator<PlannedSet, undefined> {
    const { units } = this;
    const from = seeded("pairing", ...configs)();
    const start = Math.max(
      0,
      units.findIndex(({ place }) => place >= from),
    );
    for (let step = 0; step < units.length; step++) {
      const { example, repeat, configs: ran } = units[(start + step) % units.length];
      if (configs.every((config) => ran.has(config)))
        yield { example, repeat, configs, catchUp: false };
    }
  }
}

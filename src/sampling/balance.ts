import { shuffle } from "simple-statistics";
import type { Random } from "../core/random.ts";

/** How often configs, pairs of them, and each config in each position, have been planned. */
export class Balance {
  private readonly size: number;
  private readonly counts: Int32Array;
  private readonly pairs: Int32Array;
  private readonly positions: number[][];

  /** @param size One more than the highest config number. */
  constructor(size: number) {
    this.size = size;
    this.counts = new Int32Array(size);
    this.pairs = new Int32Array(size * size);
    this.positions = Array.from({ length: size }, () => []);
  }

  record(set: readonly number[]): void {
    for (const [position, config] of set.entries()) {
      this.counts[config]++;
      this.positions[config][position] = (this.positions[config][position] ?? 0) + 1;
      for (const other of set) this.pairs[config * this.size + other]++;
    }
  }

  /**
   * `count` of `pool` to join `chosen`. The least planned always go first, which keeps counts
   * within 1 of each other; among them, those that have met the others least.
   */
  choose(
    pool: readonly number[],
    count: number,
    random: Random,
    chosen: readonly number[] = [],
  ): number[] {
    if (count >= pool.length) return [...chosen, ...pool];
    let best = { set: [] as number[], meetings: Number.POSITIVE_INFINITY };
    // Greedy choice can paint itself into a corner, which matters only in a small pool.
    for (let attempt = 0; attempt < (pool.length <= 64 ? 6 : 1); attempt++) {
      const found = this.greedily(shuffle([...pool], random), count, chosen);
      if (found.meetings < best.meetings) best = found;
    }
    return best.set;
  }

  private greedily(
    pool: number[],
    count: number,
    chosen: readonly number[],
  ): { set: number[]; meetings: number } {
    const { counts, pairs, size } = this;
    const set = [...chosen];
    let meetings = 0;
    for (let taken = 0; taken < count; taken++) {
      let [next, fewest, least] = [0, Number.POSITIVE_INFINITY, 0];
      for (let index = 0; index < pool.length; index++) {
        const config = pool[index];
        if (counts[config] > fewest) continue;
        let met = 0;
        for (const member of set) met += pairs[member * size + config];
        if (counts[config] < fewest || met < least)
          [next, fewest, least] = [index, counts[config], met];
      }
      set.push(...pool.splice(next, 1));
      meetings += least;
    }
    return { set, meetings };
  }

  /** A shuffle of the set, then every swap that moves configs to positions that they have had less. */
  arrange(set: readonly number[], random: Random): number[] {
    const order = shuffle([...set], random);
    const used = (config: number, position: number): number =>
      this.positions[config][position] ?? 0;
    for (let improved = true; improved; ) {
      improved = false;
      for (let a = 0; a < order.length; a++) {
        for (let b = 0; b < a; b++) {
          if (used(order[a], b) + used(order[b], a) >= used(order[a], a) + used(order[b], b))
            continue;
          [order[a], order[b]] = [order[b], order[a]];
          improved = true;
        }
      }
    }
    return order;
  }
}

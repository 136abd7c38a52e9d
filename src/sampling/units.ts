import { type Random, seeded } from "../core/random.ts";
import type { PlannedSet } from "./plan.ts";

/** One run of one example, on which each config has at most one output. */
export type Unit = Pick<PlannedSet, "example" | "repeat">;

/**
 * The order in which an adaptive sweep uses examples. It is shuffled, because a sweep that stops
 * early would otherwise judge only the top of a file that may be sorted by topic.
 */
export function unitsInOrder(examples: readonly string[], repeats: number, seed: number): Unit[] {
  const shuffled = examples
    .map((example) => ({ example, place: seeded(seed, "order", example)() }))
    .sort((a, b) => a.place - b.place);
  return Array.from({ length: repeats }, (_, repeat) =>
    shuffled.map(({ example }) => ({ example, repeat })),
  ).flat();
}

const keyOf = ({ example, repeat }: Unit): string => `${repeat} ${example}`;

/** Which units are still fresh, and which have room for another set. */
export class Units {
  private readonly order: readonly Unit[];
  private readonly mostSets: number;
  private readonly sets = new Map<string, (readonly number[])[]>();
  private readonly withRoom: Unit[] = [];
  private cursor = 0;

  constructor(order: readonly Unit[], planned: readonly PlannedSet[], mostSets: number) {
    this.order = order;
    this.mostSets = mostSets;
    for (const set of planned) this.use(set, set.configs);
  }

  fresh(): Unit | undefined {
    while (this.cursor < this.order.length && this.sets.has(keyOf(this.order[this.cursor])))
      this.cursor++;
    return this.order[this.cursor];
  }

  /** Drawn without regard to how their sets were judged, which would bias the fit. */
  sampleUsed(count: number, random: Random): Unit[] {
    const found: Unit[] = [];
    while (found.length < count && this.withRoom.length > 0) {
      const index = Math.floor(random() * this.withRoom.length);
      if (this.hasRoom(this.withRoom[index])) found.push(this.withRoom[index]);
      else this.withRoom.splice(index, 1);
    }
    return found;
  }

  hasRoom(unit: Unit): boolean {
    return this.setsOn(unit).length < this.mostSets;
  }

  /** About how many are still fresh. */
  get unused(): number {
    return Math.max(0, this.order.length - this.sets.size);
  }

  setsOn(unit: Unit): readonly (readonly number[])[] {
    return this.sets.get(keyOf(unit)) ?? [];
  }

  use({ example, repeat }: Unit, configs: readonly number[]): PlannedSet {
    const key = keyOf({ example, repeat });
    const earlier = this.sets.get(key);
    if (earlier) earlier.push(configs);
    else this.sets.set(key, [configs]);
    if (!earlier && this.mostSets > 1) this.withRoom.push({ example, repeat });
    return { example, repeat, configs, catchUp: false };
  }

  /** Nothing, if no unit is fresh. */
  useFresh(configs: readonly number[]): PlannedSet[] {
    const unit = this.fresh();
    return unit ? [this.use(unit, configs)] : [];
  }
}

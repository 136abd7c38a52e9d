import { Column, groupByKey, indexIn } from "../core/column.ts";
import { LIMITS } from "../core/limits.ts";
import { formatCount, listOf, plural } from "../core/words.ts";
import { oneSidedZ } from "../stats/distributions.ts";
import type { EvidenceWarning } from "./warnings.ts";

/** An excess share of examples with a missing score that is taken to be too small to matter. */
const HARMLESS = 0.05;
/** The chance that a config whose scores go missing at random is named. */
const FALSE_ALARM = 0.01;

/**
 * Which runs have a score. Scores that are missing evenly are no evidence. Those that fall on one
 * config may be its worst runs, as when a metric cannot parse a refusal, and then the rest flatter it.
 */
export class ScoreRoll {
  private readonly examples = new Map<string, number>();
  private readonly configs = new Map<string, number>();
  private readonly example = new Column(Int32Array, 1);
  /** Twice the config's index, plus 1 if its score is missing. */
  private readonly entry = new Column(Int32Array, 1);
  private lacksAny = false;

  add(example: string, config: string, isMissing: boolean): void {
    this.example.push(indexIn(this.examples, example));
    this.entry.push(2 * indexIn(this.configs, config) + Number(isMissing));
    this.lacksAny ||= isMissing;
  }

  /** Names the configs that lack scores more often than some rival, by a sign test on their shared examples. */
  *warnings(remedy: string): Generator<EvidenceWarning> {
    const count = this.configs.size;
    if (!this.lacksAny || count < 2 || count > LIMITS.denseConfigs) return;
    const { shared, lacking } = this.pairs();
    const z = oneSidedZ(1 - FALSE_ALARM / (count - 1));
    const uneven = [...this.configs].filter(([, a]) =>
      shared[a].some((examples, b) => {
        const [own, theirs] = [lacking[a][b], lacking[b][a]];
        return own - theirs > Math.max(HARMLESS * examples, z * Math.sqrt(own + theirs));
      }),
    );
    if (uneven.length === 0) return;
    const tallies = uneven.map(
      ([id, a]) => `${id} (on ${formatCount(lacking[a][a])} of ${plural(shared[a][a], "example")})`,
    );
    const flatters = uneven.map(([id]) => id);
    yield {
      code: "uneven-scores",
      message: `More scores are missing for ${listOf(tallies)} than for a rival, and those may be the worst runs. ${remedy}`,
      withhold: `too many scores of ${listOf(flatters)} are missing`,
      flatters,
    };
  }

  /**
   * For each two configs, the examples that they share, and those on which only the first lacks a
   * score. A config beside itself has its own totals.
   */
  private pairs(): Record<"shared" | "lacking", Int32Array[]> {
    const count = this.configs.size;
    const [shared, lacking] = [0, 0].map(() =>
      Array.from({ length: count }, () => new Int32Array(count)),
    );
    const entries = this.entry.values();
    const { order, start } = groupByKey(this.example.values(), this.examples.size);
    for (let example = 0; example < this.examples.size; example++) {
      const lacks = new Map<number, number>();
      for (const row of order.subarray(start[example], start[example + 1])) {
        const config = entries[row] >> 1;
        lacks.set(config, (lacks.get(config) ?? 0) | (entries[row] & 1));
      }
      const present = [...lacks];
      for (const [a, own] of present) {
        for (const [b, theirs] of present) {
          shared[a][b]++;
          if (own && (!theirs || a === b)) lacking[a][b]++;
        }
      }
    }
    return { shared, lacking };
  }
}

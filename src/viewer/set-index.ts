import type { Sweep } from "../results/sweep.ts";
import { storyOf } from "../review/judgments.ts";
import type { PlannedSet } from "../sampling/plan.ts";

const OUTCOMES = ["best", "worst", "failed"] as const;

/** What a set is filtered by. For each outcome it has the configs concerned. */
interface Entry extends Record<(typeof OUTCOMES)[number], readonly number[]> {
  readonly planned: PlannedSet;
  /** The `short` key of each planned config's output. */
  readonly keys: readonly number[];
  /** In lower case. */
  readonly reasons: string;
}

export interface SetFilter {
  /** -1 for any. */
  readonly config: number;
  readonly outcome?: string;
  readonly terms: readonly string[];
}

const NONE: readonly number[] = [];

/** As much of a key as fits in a number, which takes a tenth of the memory. */
const short = (key: string): number => Number.parseInt(key.slice(0, 13), 16);

/** Each set whose runs are stored, read once, so that a filter or a search reads none again. */
export class SetIndex {
  private readonly entries: Entry[] = [];

  constructor(
    private readonly sweep: Sweep,
    sets: readonly PlannedSet[],
  ) {
    for (const planned of sets) {
      const story = storyOf(sweep, planned);
      if (!story) continue;
      const { best, worst, failed, members, judgments } = story;
      this.entries.push({
        planned,
        keys: planned.configs.map((config) =>
          short(members.find((member) => member.config === config)?.key ?? ""),
        ),
        best,
        worst,
        failed: failed.length > 0 ? failed : NONE,
        reasons: judgments
          .map(({ reason }) => reason ?? "")
          .join("\n")
          .toLowerCase(),
      });
    }
  }

  find({ config, outcome, terms }: SetFilter): PlannedSet[] {
    const isWanted = (number: number): boolean => config < 0 || number === config;
    const kind = OUTCOMES.find((name) => name === outcome);
    let found = this.entries.filter((entry) =>
      (kind ? entry[kind] : entry.planned.configs).some(isWanted),
    );
    for (const term of terms) {
      if (found.length === 0) break;
      const [examples, outputs] = [
        new Set(this.sweep.record.examplesMatching(term)),
        new Set(this.sweep.results.matching(term).map(short)),
      ];
      found = found.filter(
        ({ planned, keys, reasons }) =>
          examples.has(planned.example) ||
          reasons.includes(term) ||
          keys.some((key, index) => isWanted(planned.configs[index]) && outputs.has(key)),
      );
    }
    return found.map(({ planned }) => planned);
  }
}

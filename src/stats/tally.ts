import { median } from "simple-statistics";
import {
  BEST,
  type Dataset,
  endOfJudged,
  exampleCount,
  isKnownTie,
  UNRANKED,
  WORST,
} from "../core/dataset.ts";
import type { LikelihoodSettings } from "./settings.ts";

/** Plain counts and averages for one config. What no row recorded is null. */
export interface ConfigTally {
  /** Sets that it was in, failed runs included. */
  readonly shown: number;
  /** The different examples that those sets were on. */
  readonly examples: number;
  /** Sets in which it came first, or last, alone or not. A full tie counts as neither. */
  readonly best: number;
  readonly worst: number;
  /** Over the runs that succeeded. */
  readonly meanScore: number | null;
  readonly scored: number;
  readonly meanCost: number | null;
  readonly medianLatencyMs: number | null;
  readonly errorRate: number | null;
}

export interface Tally {
  readonly configs: readonly ConfigTally[];
  /** Sets that compare anything, and the examples that have one. */
  readonly judgments: number;
  readonly examples: number;
  readonly largestSet: number;
  /** The share of compared pairs that are not known ties. */
  readonly decisiveShare: number;
}

export function tally(data: Dataset, { onError }: LikelihoodSettings): Tally {
  const { exampleStart, setStart, config, value } = data;
  const count = data.configs.length;
  const [shown, seenOn, best, worst, failed] = [0, 0, 0, 0, 0].map(() => new Int32Array(count));
  const lastSeenOn = new Int32Array(count).fill(-1);
  let [judgments, examples, largestSet, pairs, ties] = [0, 0, 0, 0, 0];
  for (let example = 0; example < exampleCount(data); example++) {
    const before = judgments;
    for (let set = exampleStart[example]; set < exampleStart[example + 1]; set++) {
      const from = setStart[set];
      const to = setStart[set + 1];
      const judged = endOfJudged(value, from, to);
      const size = judged - from;
      const tie = size === 0 || value[from] === value[judged - 1];
      const top = data.outcome === "pick" && size > 2 ? BEST : value[from];
      const bottom = data.outcome === "pick" && size > 2 ? WORST : value[judged - 1];
      for (let row = from; row < to; row++) {
        shown[config[row]]++;
        if (to - from > 1 && lastSeenOn[config[row]] !== example) {
          lastSeenOn[config[row]] = example;
          seenOn[config[row]]++;
        }
        if (row >= judged) failed[config[row]]++;
        else if (!tie && value[row] === top) best[config[row]]++;
        else if (!tie && value[row] === bottom && bottom !== UNRANKED) worst[config[row]]++;
        for (let other = row + 1; other < judged && value[other] === value[row]; other++) {
          if (isKnownTie(data, row, other, tie)) ties++;
        }
      }
      const compared = (size * (size - 1)) / 2 + (onError === "worst" ? size * (to - judged) : 0);
      pairs += compared;
      if (compared > 0) judgments++;
      largestSet = Math.max(largestSet, size);
    }
    if (judgments > before) examples++;
  }

  const scores = data.outcome === "score" ? value : data.details.score;
  const [score, cost] = [scores, data.details.cost].map((values) => means(data, values));
  const latencies = data.configs.map((): number[] => []);
  data.details.latencyMs?.forEach((ms, row) => {
    if (!Number.isNaN(ms)) latencies[config[row]].push(ms);
  });
  return {
    configs: data.configs.map((_, i) => ({
      shown: shown[i],
      examples: seenOn[i],
      best: best[i],
      worst: worst[i],
      meanScore: score.count[i] > 0 ? score.sum[i] / score.count[i] : null,
      scored: score.count[i],
      meanCost: cost.count[i] > 0 ? cost.sum[i] / cost.count[i] : null,
      medianLatencyMs: latencies[i].length > 0 ? median(latencies[i]) : null,
      errorRate: shown[i] > 0 ? failed[i] / shown[i] : null,
    })),
    judgments,
    examples,
    largestSet,
    decisiveShare: pairs > 0 ? 1 - ties / pairs : 1,
  };
}

function means(data: Dataset, values?: Float64Array): { sum: Float64Array; count: Int32Array } {
  const sum = new Float64Array(data.configs.length);
  const count = new Int32Array(data.configs.length);
  for (let row = 0; values && row < values.length; row++) {
    if (Number.isNaN(values[row])) continue;
    sum[data.config[row]] += values[row];
    count[data.config[row]]++;
  }
  return { sum, count };
}

import { sampleVariance } from "simple-statistics";
import { type Dataset, endOfJudged, exampleCount, isKnownTie } from "../../core/dataset.ts";
import { twoSidedT } from "../distributions.ts";

/** How far two judges of the same sets agree on which of two outputs is the better. */
export interface Agreement {
  /** Sets that both judged, and the examples that they are on. */
  readonly sets: number;
  readonly examples: number;
  /** The share of pairs on which they agree, and the share expected by chance. */
  readonly observed: number;
  readonly chance: number;
  /** Cohen's kappa: 0 is chance and 1 is perfect. Null when chance alone gives full agreement. */
  readonly kappa: number | null;
  /** Null with fewer than two examples. */
  readonly lower: number | null;
  readonly upper: number | null;
}

/** One judgment: for each pair of its configs, in id order, 1, -1, 0 for a tie, or NaN for unsaid. */
type Relations = number[];

/** Weighted counts of pairs: all, agreed on, tied by the first judge, tied by the second. */
type Counts = [number, number, number, number];

/**
 * Compares two judges on the sets that have the same example and the same configs in both.
 *
 * The unit is a pair of outputs whose order both judges gave. Each set weighs the same, however
 * large it is and however often it was judged. Pairs of identical outputs are left out, since
 * nobody judged them. Which output of a pair is named first is arbitrary, so by chance a judge is
 * as likely to favour either. The interval is a jackknife over examples.
 *
 * @returns Null when they share no set.
 */
export function agreement(first: Dataset, second: Dataset, confidence: number): Agreement | null {
  const theirs = relationsBySet(second);
  const byExample = new Map<string, Counts>();
  let sets = 0;
  for (const [key, { example, judgments }] of relationsBySet(first)) {
    const counts = countPairs(judgments, theirs.get(key)?.judgments ?? []);
    if (counts[0] === 0) continue;
    sets++;
    byExample.set(example, add(byExample.get(example) ?? [0, 0, 0, 0], counts, 1 / counts[0]));
  }
  if (sets === 0) return null;
  const parts = [...byExample.values()];
  const total = parts.reduce((sum, part) => add(sum, part, 1));
  const { observed, chance, kappa } = kappaOf(total);
  const result = { sets, examples: parts.length, observed, chance };
  const leftOut = parts.map((part) => kappaOf(add(total, part, -1)).kappa);
  if (!Number.isFinite(kappa)) return { ...result, kappa: null, lower: null, upper: null };
  if (!leftOut.every(Number.isFinite)) return { ...result, kappa, lower: null, upper: null };
  const n = parts.length;
  // The guard, worth one example of disagreement, keeps a short perfect run from proving kappa = 1.
  const variance = (sampleVariance(leftOut) * (n - 1) ** 2) / n + 1 / (n * (1 - chance)) ** 2;
  const halfWidth = twoSidedT(confidence, n - 1) * Math.sqrt(variance);
  return {
    ...result,
    kappa,
    lower: Math.max(-1, kappa - halfWidth),
    upper: Math.min(1, kappa + halfWidth),
  };
}

function add(sum: Counts, part: Counts, weight: number): Counts {
  return sum.map((count, i) => count + weight * part[i]) as Counts;
}

function kappaOf([all, agreed, firstTies, secondTies]: Counts): Record<
  "observed" | "chance" | "kappa",
  number
> {
  const [a, b] = [firstTies / all, secondTies / all];
  const observed = agreed / all;
  const chance = a * b + ((1 - a) * (1 - b)) / 2;
  return {
    observed,
    chance,
    kappa: all > 1e-9 && chance < 1 - 1e-9 ? (observed - chance) / (1 - chance) : Number.NaN,
  };
}

function countPairs(ours: readonly Relations[], theirs: readonly Relations[]): Counts {
  const counts: Counts = [0, 0, 0, 0];
  for (const mine of ours) {
    for (const other of theirs) {
      for (const [pair, said] of mine.entries()) {
        if (Number.isNaN(said) || Number.isNaN(other[pair])) continue;
        counts[0]++;
        if (said === other[pair]) counts[1]++;
        if (said === 0) counts[2]++;
        if (other[pair] === 0) counts[3]++;
      }
    }
  }
  return counts;
}

function relationsBySet(data: Dataset): Map<string, { example: string; judgments: Relations[] }> {
  const { exampleStart, setStart, config, value, details } = data;
  const found = new Map<string, { example: string; judgments: Relations[] }>();
  for (let index = 0; index < exampleCount(data); index++) {
    const example = data.exampleIds?.[index] ?? String(index);
    for (let set = exampleStart[index]; set < exampleStart[index + 1]; set++) {
      const from = setStart[set];
      const to = endOfJudged(value, from, setStart[set + 1]);
      const tie = value[from] === value[to - 1];
      const rows = Array.from({ length: to - from }, (_, i) => from + i).sort(
        (a, b) => config[a] - config[b],
      );
      const relations = rows.flatMap((a, place) =>
        rows.slice(place + 1).map((b) => {
          if (details.group && details.group[a] === details.group[b]) return Number.NaN;
          if (value[a] !== value[b]) return value[a] > value[b] ? 1 : -1;
          return isKnownTie(data, a, b, tie) ? 0 : Number.NaN;
        }),
      );
      const key = JSON.stringify([example, ...rows.map((row) => data.configs[config[row]].id)]);
      const entry = found.get(key) ?? { example, judgments: [] };
      entry.judgments.push(relations);
      found.set(key, entry);
    }
  }
  return found;
}

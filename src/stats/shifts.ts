// Where a series of levels moved, such as one config's score night by night. Each level has a weight,
// which is one over its variance.

import { range } from "../core/column.ts";

export interface Level {
  readonly value: number;
  readonly weight: number;
}

/** From `start` up to, and without, `end`. */
export interface Stretch extends Level {
  readonly start: number;
  readonly end: number;
}

/** The 95% point of the likelihood ratio for the place of a change (Siegmund 1988). */
const PLAUSIBLE = 7.35;
const MOST_PASSES = 20;

/**
 * Each period's level with the examples' own difficulty taken out, by alternating least squares.
 * @param periods Each one's value on each example.
 * @param isPaired Without it, no example is in two periods.
 */
export function levelsOf(
  periods: readonly ReadonlyMap<string, number>[],
  isPaired: boolean,
): Level[] {
  const effects = new Map<string, number>();
  const counts = new Map<string, number>();
  for (const period of isPaired ? periods : [])
    for (const id of period.keys()) counts.set(id, (counts.get(id) ?? 0) + 1);
  const levels = periods.map(() => 0);
  const eachResidual = (t: number, visit: (id: string, residual: number) => void): void =>
    periods[t].forEach((value, id) => void visit(id, value - levels[t] - (effects.get(id) ?? 0)));
  // Where every period has the same examples, one pass is exact.
  const isBalanced = !isPaired || periods.every(({ size }) => size === counts.size);
  for (const _ of range(isBalanced ? 1 : MOST_PASSES)) {
    const shifts = new Map<string, number>();
    for (const [t, { size }] of periods.entries()) {
      let total = 0;
      eachResidual(t, (_, residual) => (total += residual));
      levels[t] += total / size;
      eachResidual(t, (id, residual) => shifts.set(id, (shifts.get(id) ?? 0) + residual));
    }
    for (const [id, count] of counts)
      effects.set(id, (effects.get(id) ?? 0) + (shifts.get(id) ?? 0) / count);
  }
  let [squares, freedom] = [0, -periods.length - Math.max(0, effects.size - 1)];
  for (const [t, { size }] of periods.entries()) {
    eachResidual(t, (_, residual) => (squares += residual ** 2));
    freedom += size;
  }
  const least = (1e-6 * Math.max(...levels.map(Math.abs))) ** 2 || 1;
  const variance = Math.max(least, squares / Math.max(1, freedom));
  return levels.map((value, t) => ({ value, weight: periods[t].size / variance }));
}

export function stretchOf(levels: readonly Level[], start: number, end: number): Stretch {
  const part = levels.slice(start, end);
  const weight = part.reduce((sum, level) => sum + level.weight, 0);
  const value = part.reduce((sum, level) => sum + level.weight * level.value, 0) / weight;
  return { start, end, value, weight };
}

/** How far one level is above another, in standard errors. */
export function riseOf(from: Level, to: Level): number {
  return (to.value - from.value) / Math.sqrt(1 / from.weight + 1 / to.weight);
}

/** The flat stretches that fit best, where each one more must gain 2 + 2 log n in chi-square (optimal partitioning). */
export function flatStretches(levels: readonly Level[]): Stretch[] {
  const penalty = 2 + 2 * Math.log(levels.length);
  const best = [{ cost: 0, stretches: [] as Stretch[] }];
  for (let end = 1; end <= levels.length; end++) {
    const ways = range(end).map((start) => {
      const last = stretchOf(levels, start, end);
      const misfit = levels
        .slice(start, end)
        .reduce((sum, { value, weight }) => sum + weight * (value - last.value) ** 2, 0);
      const { cost, stretches } = best[start];
      return { cost: cost + misfit + penalty, stretches: [...stretches, last] };
    });
    best.push(ways.reduce((a, b) => (b.cost < a.cost ? b : a)));
  }
  return best[levels.length].stretches;
}

/** The first period of a move: the likeliest, and the earliest and the latest that fit nearly as well. */
export interface Onset {
  readonly likeliest: number;
  readonly earliest: number;
  readonly latest: number;
  /** Whether one sudden step fits too badly. */
  readonly isGradual: boolean;
}

/** Fits "flat, then a straight slide, then flat again" with every start and end. A step is the shortest slide. */
export function onsetIn(levels: readonly Level[]): Onset {
  const count = levels.length;
  const whole = stretchOf(levels, 0, count);
  const fits = range(count - 1).flatMap((before) =>
    range(count - 1 - before).map((extra) => {
      const done = levels.map(({ weight }, t) => ({
        weight,
        value: Math.max(0, Math.min(1, (t - before) / (extra + 1))),
      }));
      const centre = stretchOf(done, 0, count).value;
      let [xx, xy, yy] = [0, 0, 0];
      for (const [t, { value, weight }] of levels.entries()) {
        const [x, y] = [done[t].value - centre, value - whole.value];
        [xx, xy, yy] = [xx + weight * x * x, xy + weight * x * y, yy + weight * y * y];
      }
      return { first: before + 1, isStep: extra === 0, misfit: yy - xy ** 2 / xx };
    }),
  );
  const best = fits.reduce((a, b) => (b.misfit < a.misfit ? b : a));
  // Where the periods differ by more than their examples explain, less can be told.
  const scatter = Math.max(1, best.misfit / Math.max(1, count - 3));
  const plausible = fits.filter(({ misfit }) => misfit <= best.misfit + PLAUSIBLE * scatter);
  return {
    likeliest: best.first,
    earliest: plausible[0].first,
    latest: plausible[plausible.length - 1].first,
    isGradual: !plausible.some(({ isStep }) => isStep),
  };
}

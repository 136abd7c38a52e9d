/**
 * Mann and Whitney's statistic as a normal deviate, with ties at their mean rank. It is positive
 * where the second sample is the higher, and 0 where all the values are equal.
 */
export function rankShift(first: readonly number[], second: readonly number[]): number {
  const all = [...first, ...second].sort((a, b) => a - b);
  const count = all.length;
  const centredRank = new Map<number, number>();
  for (let [from, to] = [0, 0]; from < count; from = to) {
    while (all[to] === all[from]) to++;
    centredRank.set(all[from], (from + to - count) / 2);
  }
  const total = (values: readonly number[], power: number): number =>
    values.reduce((sum, value) => sum + (centredRank.get(value) ?? 0) ** power, 0);
  const variance = (first.length * second.length * total(all, 2)) / (count * (count - 1));
  return variance > 0 ? total(second, 1) / Math.sqrt(variance) : 0;
}

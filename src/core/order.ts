/** Sums taken in another order differ in the last place, and that is no difference in price. */
export function isAtMost(a: number, b: number): boolean {
  return a <= b + 1e-9 * Math.abs(b);
}

/** The first item with the highest measure. */
export function most<T>(items: readonly T[], measure: (item: T) => number): T | undefined {
  let top: T | undefined;
  for (const item of items)
    if (top === undefined || measure(item) > measure(top) + 1e-9) top = item;
  return top;
}

type Numbers = Int32Array | Float64Array;

/** A typed array that grows. */
export class Column<T extends Numbers> {
  length = 0;
  private data: T;
  private readonly create: new (
    length: number,
  ) => T;

  constructor(create: new (length: number) => T, capacity = 256) {
    this.create = create;
    this.data = new create(Math.max(1, capacity));
  }

  push(value: number): void {
    if (this.length === this.data.length) {
      const larger = new this.create(this.length * 2);
      larger.set(this.data);
      this.data = larger;
    }
    this.data[this.length++] = value;
  }

  /** A view of the values so far. */
  values(): T {
    return this.data.subarray(0, this.length) as T;
  }
}

export function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

/** Numbers keys from 0, in the order in which they are first seen. */
export function indexIn(indices: Map<string, number>, key: string): number {
  const index = indices.get(key) ?? indices.size;
  if (index === indices.size) indices.set(key, index);
  return index;
}

/**
 * A stable counting sort.
 * @param keys Each in [0, keyCount).
 * @returns `order`, the indices sorted by key; those with key k are `order[start[k]..start[k+1])`.
 */
export function groupByKey(
  keys: Int32Array,
  keyCount: number,
): { start: Int32Array; order: Int32Array } {
  const start = new Int32Array(keyCount + 1);
  for (let i = 0; i < keys.length; i++) start[keys[i] + 1]++;
  for (let key = 0; key < keyCount; key++) start[key + 1] += start[key];
  const next = start.slice(0, keyCount);
  const order = new Int32Array(keys.length);
  for (let i = 0; i < keys.length; i++) order[next[keys[i]]++] = i;
  return { start, order };
}

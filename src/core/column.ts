import { getOrInsert } from "./maps.ts";

type Numbers = Int32Array | Float32Array | Float64Array;

/** A typed array that grows. */
export class Column<T extends Numbers> {
  length = 0;
  private data: T;

  constructor(
    private readonly create: new (length: number) => T,
    capacity = 256,
  ) {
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

  at(index: number): number {
    return this.data[index];
  }

  /** A view of the values so far. */
  values(): T {
    return this.data.subarray(0, this.length) as T;
  }
}

const newColumn = (): Column<Float64Array> => new Column(Float64Array);

/** Columns of numbers that few sources fill in. One takes no room until it is given a value. */
export class OptionalColumns<Name extends string> {
  private readonly columns = new Map<Name, Column<Float64Array>>();

  /** Rows must be set in order. Those that are passed over hold NaN. */
  set(name: Name, row: number, value: number | null | undefined): void {
    if (typeof value === "number" && !Number.isNaN(value)) this.padded(name, row).push(value);
  }

  /** Undefined for a column that was never given a value. */
  get(name: Name, rows: number): Float64Array | undefined {
    return this.columns.has(name) ? this.padded(name, rows).values() : undefined;
  }

  private padded(name: Name, length: number): Column<Float64Array> {
    const column = getOrInsert(this.columns, name, newColumn);
    while (column.length < length) column.push(Number.NaN);
    return column;
  }
}

/** The values at these indices. */
export function gather(values: ArrayLike<number>, indices: ArrayLike<number>): Float64Array {
  const gathered = new Float64Array(indices.length);
  for (let i = 0; i < indices.length; i++) gathered[i] = values[indices[i]];
  return gathered;
}

/** The same for whole numbers. On millions of rows, a loop is several times as fast as `map`. */
export function gatherIntegers(values: Int32Array, indices: Int32Array): Int32Array {
  const gathered = new Int32Array(indices.length);
  for (let i = 0; i < indices.length; i++) gathered[i] = values[indices[i]];
  return gathered;
}

/** The value at each index. It is a loop for the same reason. */
export function tabulate(length: number, valueAt: (index: number) => number): Float64Array {
  const values = new Float64Array(length);
  for (let i = 0; i < length; i++) values[i] = valueAt(i);
  return values;
}

export function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

/** Numbers keys from 0, in the order in which they are first seen. */
export function indexIn<Key>(indices: Map<Key, number>, key: Key): number {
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

import { Column, groupByKey, range } from "./column.ts";
import { type Config, type Dataset, DETAILS, type Detail, type Outcome } from "./dataset.ts";
import { byCodeUnit } from "./words.ts";

export type RowDetails = Partial<Record<Detail, number | null>>;

/** The rows as they were added, for a check of one set. `rows` lists that set's. */
export interface PendingSet {
  /** As `addSet` returned it. */
  readonly index: number;
  readonly rows: Int32Array;
  readonly config: Int32Array;
  readonly value: Float64Array;
  readonly details: Dataset["details"];
}

/**
 * Returns the rows of a set to keep, in the order given, or null to leave the set out.
 * It may rewrite their values.
 */
export type SetCheck = (set: PendingSet) => Int32Array | null;

/** Collects rows in any order and arranges them as a `Dataset`. */
export class DatasetBuilder {
  readonly configs: Config[] = [];
  private readonly exampleIndex = new Map<string, number>();
  private readonly exampleOfSet = new Column(Int32Array);
  private readonly setOfRow = new Column(Int32Array);
  private readonly config = new Column(Int32Array);
  private readonly value = new Column(Float64Array);
  private readonly details: Partial<Record<Detail, Column<Float64Array>>> = {};
  private examples = 0;

  get rowCount(): number {
    return this.value.length;
  }

  addConfig(config: Config): number {
    return this.configs.push(config) - 1;
  }

  /** Starts a set. Without an example's id, the set is an example of its own. */
  addSet(exampleId?: string): number {
    let example = exampleId === undefined ? undefined : this.exampleIndex.get(exampleId);
    if (example === undefined) {
      example = this.examples++;
      if (exampleId !== undefined) this.exampleIndex.set(exampleId, example);
    }
    this.exampleOfSet.push(example);
    return this.exampleOfSet.length - 1;
  }

  addRow(set: number, config: number, value: number, details?: RowDetails): void {
    this.setOfRow.push(set);
    this.config.push(config);
    this.value.push(value);
    if (details === undefined) return;
    for (const name of DETAILS) this.setDetail(name, details[name] ?? Number.NaN);
  }

  /** Gives the row that was added last one detail. */
  setDetail(name: Detail, value: number): void {
    if (Number.isNaN(value)) return;
    this.paddedDetail(name, this.rowCount - 1).push(value);
  }

  private paddedDetail(name: Detail, length: number): Column<Float64Array> {
    this.details[name] ??= new Column(Float64Array);
    const column = this.details[name];
    while (column.length < length) column.push(Number.NaN);
    return column;
  }

  /** With a `check`, configs that are left in no set are left out too. */
  build(outcome: Outcome, factors: readonly string[], check?: SetCheck): Dataset {
    const names = DETAILS.filter((name) => this.details[name] !== undefined);
    const details: Dataset["details"] = Object.fromEntries(
      names.map((name) => [name, this.paddedDetail(name, this.rowCount).values()]),
    );
    const config = this.config.values();
    const value = this.value.values();
    let byId = range(this.configs.length).sort((a, b) =>
      byCodeUnit(this.configs[a].id, this.configs[b].id),
    );
    const place = new Int32Array(byId.length);
    for (const [index, original] of byId.entries()) place[original] = index;

    const rowsOfSet = groupByKey(this.setOfRow.values(), this.exampleOfSet.length);
    const setsOfExample = groupByKey(this.exampleOfSet.values(), this.examples);
    const ids = this.exampleIndex.size === this.examples ? [...this.exampleIndex.keys()] : null;
    const exampleIds: string[] = [];
    const exampleStart = new Column(Int32Array, this.examples + 1);
    const setStart = new Column(Int32Array, this.exampleOfSet.length + 1);
    const source = new Int32Array(this.rowCount);
    const placeOf = (row: number): number => place[config[row]];
    let kept = 0;
    for (let example = 0; example < this.examples; example++) {
      const firstSet = setStart.length;
      for (let i = setsOfExample.start[example]; i < setsOfExample.start[example + 1]; i++) {
        const set = setsOfExample.order[i];
        const added = rowsOfSet.order.subarray(rowsOfSet.start[set], rowsOfSet.start[set + 1]);
        const rows =
          check && added.length > 0
            ? check({ index: set, rows: added, config, value, details })
            : added;
        if (rows === null || rows.length === 0) continue;
        setStart.push(kept);
        insertSorted(source, kept, rows, value, placeOf);
        kept += rows.length;
      }
      if (setStart.length === firstSet) continue;
      exampleStart.push(firstSet);
      if (ids) exampleIds.push(ids[example]);
    }
    exampleStart.push(setStart.length);
    setStart.push(kept);

    const order = source.subarray(0, kept);
    if (check) {
      const used = new Uint8Array(byId.length);
      for (let i = 0; i < kept; i++) used[config[order[i]]] = 1;
      byId = byId.filter((original) => used[original]);
      for (const [index, original] of byId.entries()) place[original] = index;
    }
    return {
      outcome,
      factors,
      configs: byId.map((original) => this.configs[original]),
      exampleIds: ids && exampleIds,
      exampleStart: exampleStart.values(),
      setStart: setStart.values(),
      config: order.map((row) => place[config[row]]),
      value: gather(value, order),
      details: Object.fromEntries(
        Object.entries(details).map(([name, values]) => [name, gather(values, order)]),
      ),
    };
  }
}

/** Writes `rows` into `target` from `at`: highest value first, failures last, ties by config. */
function insertSorted(
  target: Int32Array,
  at: number,
  rows: Int32Array,
  value: Float64Array,
  configOf: (row: number) => number,
): void {
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    let hole = at + i;
    for (; hole > at; hole--) {
      const other = target[hole - 1];
      if (value[other] > value[row]) break;
      if (!(value[other] < value[row])) {
        const failedLater = Number(Number.isNaN(value[row])) - Number(Number.isNaN(value[other]));
        if ((failedLater || configOf(row) - configOf(other)) > 0) break;
      }
      target[hole] = other;
    }
    target[hole] = row;
  }
}

function gather(values: Float64Array, order: Int32Array): Float64Array {
  const gathered = new Float64Array(order.length);
  for (let i = 0; i < order.length; i++) gathered[i] = values[order[i]];
  return gathered;
}

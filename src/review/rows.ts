import { shuffle } from "simple-statistics";
import { range } from "../core/column.ts";
import { exampleCount, exampleId } from "../core/dataset.ts";
import { seeded } from "../core/random.ts";
import type { Checked } from "../decide/people/check.ts";
import type { BlankSet } from "../formats/blank-sets.ts";
import { directedSets, isSettled } from "../sampling/directed.ts";

/** Rows at a time, and the share of the votes that are left which they aim at. */
const BATCH = { least: 20, most: 100, share: 0.15 };
const RANDOM_SHARE = 0.05;

const keyOf = (ids: readonly string[]): string => JSON.stringify(ids.toSorted());

/** The sets of the judge's file for people to judge next, of those that they have not. */
export function rowsForPeople(checked: Checked, all: readonly BlankSet[]): BlankSet[] {
  if (isSettled(checked)) return [];
  const { data } = checked.people.evidence;
  const done = new Map<string, number>();
  for (const example of range(exampleCount(data))) {
    for (let set = data.exampleStart[example]; set < data.exampleStart[example + 1]; set++) {
      const configs = data.config.subarray(data.setStart[set], data.setStart[set + 1]);
      const key =
        exampleId(data, example) + keyOf(Array.from(configs, (config) => data.configs[config].id));
      done.set(key, (done.get(key) ?? 0) + 1);
    }
  }
  const { votes, votesLeft } = checked.check;
  const random = seeded("rows for people", votes);
  const rivals = new Set(checked.rivals);
  const byConfigs = new Map<string, BlankSet[]>();
  const left = all.filter(({ example, ids }) => {
    const key = example + keyOf(ids);
    const count = done.get(key) ?? 0;
    if (count > 0) done.set(key, count - 1);
    return count === 0 && ids.filter((id) => rivals.has(id)).length > 1;
  });
  if (left.length === 0) return [];
  const order = shuffle(left, random);
  const rows = Math.min(BATCH.most, votesLeft === null ? BATCH.most : BATCH.share * votesLeft);
  const each = order[0].rows.length;
  const count = Math.max(Math.ceil(BATCH.least / each), Math.floor(rows / each));
  const drawn = order.splice(0, Math.floor(RANDOM_SHARE * count));
  for (const set of order) {
    const key = keyOf(set.ids);
    if (!byConfigs.get(key)?.push(set)) byConfigs.set(key, [set]);
  }
  const offers = [...byConfigs.values()].map((sets) => ({
    ids: sets[0].ids,
    take: () => sets.pop(),
  }));
  return shuffle([...drawn, ...directedSets(checked, offers, count - drawn.length)], random);
}

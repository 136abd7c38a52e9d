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

const keyOf = (ids: readonly string[]): string => ids.join("\0");

/** The sets of the judge's file for people to judge next, of those that they have not. */
export function rowsForPeople(checked: Checked, all: readonly BlankSet[]): BlankSet[] {
  if (isSettled(checked)) return [];
  const { data } = checked.people.evidence;
  const done = new Map<string, string[]>();
  for (const example of range(exampleCount(data))) {
    const keys = range(data.exampleStart[example + 1] - data.exampleStart[example]).map(
      (offset) => {
        const set = data.exampleStart[example] + offset;
        const configs = data.config.subarray(data.setStart[set], data.setStart[set + 1]);
        return keyOf(Array.from(configs, (config) => data.configs[config].id).sort());
      },
    );
    done.set(exampleId(data, example), keys);
  }
  const { votes, votesLeft } = checked.check;
  const random = seeded("rows for people", votes);
  const rivals = new Set(checked.rivals);
  const byConfigs = new Map<string, BlankSet[]>();
  const left = all.filter(({ example, ids }) => {
    const keys = done.get(example);
    const place = keys?.indexOf(keyOf(ids)) ?? -1;
    if (place >= 0) keys?.splice(place, 1);
    return place < 0 && ids.filter((id) => rivals.has(id)).length > 1;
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

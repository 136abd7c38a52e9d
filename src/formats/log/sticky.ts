// Finds a sticky field that nobody named. Left unnoticed, one would make a few users look like many requests, or a
// few tenants like many users.

import { getOrInsert } from "../../core/maps.ts";
import { most } from "../../core/order.ts";
import type { Sampled } from "./sample.ts";

/** A column with fewer values than this for each config may be the config under another name. */
const FEWEST_VALUES = 4;
/** How many standard errors beyond chance a column's values must keep their configs. */
const BEYOND_CHANCE = 3.5;
/** They must also go this much of the way from chance to always, since any result leans a little to some config. */
const LEAST_STRENGTH = 0.1;
/** The share of a user's requests that may belong to another group than the one before did. */
const STRAYS = 0.1;
/** No value speaks for its neighbour more often than this, so that one large user does not decide. */
const MOST_NEIGHBOURS = 20;

type Reader = (row: Sampled) => string;
type Pair = readonly [before: Sampled, row: Sampled];

/**
 * The widest column whose values keep their configs from one user to the next.
 * @param userOf By default, it is the column that is known to say who asked.
 * @param narrower The columns that have been found so far.
 */
export function stickyColumn(
  rows: readonly Sampled[],
  userOf: Reader = ({ user }) => user,
  narrower: readonly string[] = [],
): string | undefined {
  const users = [...new Map(rows.map((row) => [userOf(row) || row, row])).values()];
  const returns = groupsOf(rows, userOf).flatMap(repeatsIn);
  const changesIn = (read: Reader): number =>
    returns.filter(([before, row]) => read(before) !== read(row)).length;
  const configs = new Set(rows.map(({ config }) => config)).size;
  // A field that chooses the config cannot keep changing while a user's config does not.
  const mostChanges = STRAYS * returns.length + configs * changesIn(({ config }) => config);
  const columns = [...new Set(rows.map(({ names }) => names))].flat();
  const found = [...new Set(columns)].flatMap((name) => {
    if (narrower.includes(name)) return [];
    const read: Reader = ({ names, cells }) => cells[names.indexOf(name)] ?? "";
    const groups = groupsOf(users, read);
    const { z, strength } = keepingIn(groups.flatMap(repeatsIn));
    const isSticky =
      groups.length >= FEWEST_VALUES * configs &&
      z > BEYOND_CHANCE &&
      strength > LEAST_STRENGTH &&
      changesIn(read) <= mostChanges &&
      !isAmount(groups, read, strength);
    return isSticky ? { name, read, z } : [];
  });
  const best = most(found, ({ z }) => z);
  if (!best) return undefined;
  const grouped: Reader = (row) => (best.read(row) ? `\0${best.read(row)}` : userOf(row));
  return stickyColumn(rows, grouped, [...narrower, best.name]) ?? best.name;
}

/**
 * How far beyond chance the pairs share a config: in standard errors, and from 0 for chance to 1 for always. If each
 * row is drawn by itself, its weight where it has the config before it, and else 0, has a mean of 1. A pair counts for
 * more the less likely that config was, since most requests get the policy's choice whoever sends them.
 */
function keepingIn(pairs: readonly Pair[]): Record<"z" | "strength", number> {
  let [excess, squares, possible] = [0, 0, 0];
  for (const [before, row] of pairs) {
    const odds = before.weight - 1;
    const surprise = odds * ((before.config === row.config ? row.weight : 0) - 1);
    excess += surprise;
    squares += surprise ** 2;
    possible += odds ** 2;
  }
  return { z: excess / Math.sqrt(squares), strength: excess / possible };
}

/**
 * Whether a column measures something that follows from the config, as a count of tokens does. Then a number says
 * nearly as much about the next one up as about itself, which an id does not. Ids that were assigned in blocks do
 * too, but each has only one config, and those at the edge of a block are not rare as the extremes of an amount are.
 */
function isAmount(groups: readonly Sampled[][], read: Reader, strength: number): boolean {
  const numberOf = ([row]: readonly Sampled[]): number => Number(read(row));
  const sorted = groups
    .filter((group) => Number.isFinite(numberOf(group)))
    .sort((a, b) => numberOf(a) - numberOf(b));
  if (2 * sorted.length < groups.length) return false;
  const steps = sorted.slice(1).map((group, place) => [sorted[place], group]);
  const neighbours = steps.flatMap(([below, group]) =>
    group.slice(0, MOST_NEIGHBOURS).map((row, place): Pair => [below[place % below.length], row]),
  );
  const isInBlocks =
    sorted.every((group) => Number.isInteger(numberOf(group))) &&
    sorted.flatMap(repeatsIn).every(([a, b]) => a.weight < 2 || a.config === b.config) &&
    steps.some(([a, b]) => a.length > 1 && b.length > 1 && a[0].config !== b[0].config);
  return keepingIn(neighbours).strength > strength / 2 && !isInBlocks;
}

/** The rows of each value, without those that have none. */
function groupsOf(rows: readonly Sampled[], read: Reader): Sampled[][] {
  const groups = new Map<string, Sampled[]>();
  for (const row of rows) getOrInsert(groups, read(row), () => []).push(row);
  groups.delete("");
  return [...groups.values()];
}

function repeatsIn(group: readonly Sampled[]): Pair[] {
  return group.slice(1).map((row, place) => [group[place], row]);
}

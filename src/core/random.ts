import seedrandom from "seedrandom";

/** Uniform on [0, 1). */
export type Random = () => number;

/** A stream fixed by its name, so that what one part draws never shifts another part's draws. */
export function seeded(...name: readonly (string | number)[]): Random {
  return seedrandom.alea(JSON.stringify(name));
}

/** A standard normal draw, by the Box-Muller transform. */
export function normal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

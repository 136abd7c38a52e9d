// A mean over all the traffic, with what the log leaves unknown of it, and bounds that allow for both.

import { getOrInsert, onceEach } from "../../core/maps.ts";
import { atEveryLook, cumulantsOf, type RobustMean } from "../../stats/doubly-robust.ts";
import { type Cumulants, guardedHalfWidth } from "../../stats/gaffke.ts";
import { type Bound, unbounded } from "../estimators/estimator.ts";
import type { Interval } from "../result.ts";
import { type DecisionSettings, MIN_EXAMPLES } from "../settings.ts";

/** A share of the traffic that the requests behind a figure do not stand for. */
export interface Gap {
  readonly about: "overlap" | "users" | "feedback";
  readonly share: number;
  /** Whether it is beyond noise. If so it may hold any value, and otherwise one within two standard deviations. */
  readonly isShown: boolean;
}

export interface Figure {
  /** With unexplained failures at the bottom, and with them left out. Without any, these are one object. */
  readonly low: RobustMean;
  readonly high: RobustMean;
  readonly gaps: readonly Gap[];
  /** The least and the most that one request can have. */
  readonly range: readonly number[];
  readonly boundary: DecisionSettings["boundary"];
}

/** With fewer independent requests than this, one heavy weight could decide everything. */
export function isThin({ low, high }: Figure): boolean {
  return Math.min(low.effective, high.effective) < MIN_EXAMPLES;
}

/** The critical value that stands in for `z`, so that a bound may be looked at as often as the settings say. */
export function criticalAt(boundary: Figure["boundary"], z: number, clusters: number): number {
  return boundary === "fixed" ? Math.abs(z) : atEveryLook(z, clusters);
}

function readingOn(figure: Figure, side: number): RobustMean {
  return side > 0 ? figure.high : figure.low;
}

function roomOn(figure: Figure, side: number): number {
  return Math.max(0, side * (figure.range[side > 0 ? 1 : 0] - readingOn(figure, side).mean));
}

/** How far up a figure could be, or down for a negative `side`, if there were no noise in it. */
export function furthest(figure: Figure, side: number, gaps = figure.gaps): number {
  const { mean, standardDeviation } = readingOn(figure, side);
  const room = roomOn(figure, side);
  const reach = gaps.reduce(
    (sum, { share, isShown }) =>
      sum + share * (isShown ? room : Math.min(room, 2 * standardDeviation)),
    0,
  );
  return mean + side * Math.min(room, reach);
}

/** A few heavy clusters may all agree by luck, and hide their own noise. So this many more are imagined at the far end. */
const UNSEEN_HEAVY = 2;

const cumulantsWith = onceEach((_: RobustMean) => new Map<RobustMean | undefined, Cumulants>());

/** The limit on `a`, or on its lead over `b`, that is `z` normal deviates above it, or below for a negative z. */
export function limitOn(a: Figure, b: Figure | undefined, z: number): Bound {
  const side = Math.sign(z);
  const terms = [{ figure: a, sign: 1 }, ...(b ? [{ figure: b, sign: -1 }] : [])];
  if (terms.some(({ figure }) => isThin(figure))) return unbounded(z);
  let [estimate, edge, jump, clusters] = [0, 0, 0, Number.POSITIVE_INFINITY];
  for (const { figure, sign } of terms) {
    const { effective, heaviness } = readingOn(figure, sign * side);
    const room = roomOn(figure, sign * side);
    estimate += sign * figure.low.mean;
    edge += sign * furthest(figure, sign * side) + side * UNSEEN_HEAVY * heaviness * room;
    jump += room / (effective + 1);
    clusters = Math.min(clusters, effective);
  }
  const [ours, theirs] = [readingOn(a, side), b && readingOn(b, -side)];
  const { variance, third } = getOrInsert(cumulantsWith(ours), theirs, () =>
    cumulantsOf(ours, theirs),
  );
  const critical = criticalAt(a.boundary, z, clusters);
  const noise = guardedHalfWidth({ variance, third: side * third }, jump, critical, clusters);
  const value = edge + side * noise;
  const guard = Math.max(0, noise - critical * Math.sqrt(variance));
  return { value, halfWidth: Math.abs(value - estimate), guard };
}

/** Of `a`, or of its lead over `b`. The ends stay within what is possible. */
export function intervalOn(a: Figure, b: Figure | undefined, z: number): Interval {
  const [least, most] = b ? [a.range[0] - b.range[1], a.range[1] - b.range[0]] : a.range;
  const possible = (value: number): number => Math.max(least, Math.min(most, value));
  return {
    estimate: possible(a.low.mean - (b?.low.mean ?? 0)),
    lower: possible(limitOn(a, b, -z).value),
    upper: possible(limitOn(a, b, z).value),
  };
}

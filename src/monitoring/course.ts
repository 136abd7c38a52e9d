// The course of a drift, with hindsight: when it began, how large it is, and whether it lasts. A flag only
// says that one label differs from an earlier one. Here every label has its say.

import { mean, median } from "simple-statistics";
import { signOf } from "../decide/direction.ts";
import { LEAST_CHANGE, type Measurement } from "../decide/measurements.ts";
import {
  flatStretches,
  type Level,
  levelsOf,
  onsetIn,
  riseOf,
  type Stretch,
  stretchOf,
} from "../stats/shifts.ts";
import type { Drift } from "./history-entry.ts";

/** One config's values of one measurement in one label. */
export interface Point {
  readonly label: string;
  /** By example. */
  readonly values: ReadonlyMap<string, number>;
  /** 1 if the label was flagged for a rise, -1 for a fall, and 0 if it was not. */
  readonly flag: number;
}

export interface Series extends Measurement {
  readonly config: string;
  readonly better: "higher" | "lower" | undefined;
  /** Labels that can be compared with each other, oldest first. */
  readonly points: readonly Point[];
  /** Whether the last of them is the latest label of all. */
  readonly isCurrent: boolean;
}

/** Some steps in one direction, from one flat stretch to another. */
interface Move {
  readonly way: number;
  readonly from: Stretch;
  readonly to: Stretch;
}

/** In standard errors. */
const CLEAR = 2;
/** Costs and times have long tails, and scatter in proportion to their size, so they are fitted in logs. */
const LONG_TAILED: Partial<Record<Measurement["kind"], (values: number[]) => number>> = {
  cost: mean,
  latencyMs: median,
};

function movesIn(stretches: readonly Stretch[]): Move[] {
  const moves: Move[] = [];
  for (const [index, to] of stretches.slice(1).entries()) {
    const way = Math.sign(to.value - stretches[index].value);
    const from = moves.at(-1)?.way === way ? moves.pop()?.from : undefined;
    moves.push({ way, from: from ?? stretches[index], to });
  }
  return moves;
}

/** Only a move that some label was flagged for is a drift, so this raises no false alarm of its own. */
export function driftsIn(series: Series, isPaired: boolean): Drift[] {
  const { points, kind, better } = series;

  const scaled = points.map(({ values }) =>
    LONG_TAILED[kind]
      ? new Map([...values].map(([id, size]) => [id, Math.log(size + 1e-6)]))
      : values,
  );
  const levels = levelsOf(scaled, isPaired);
  const stretches = flatStretches(levels);
  const moves = movesIn(stretches);
  const isFlagged = ({ way, from, to }: Move): boolean =>
    points.slice(from.end, to.end).some(({ flag }) => flag === way);
  const drifts: Drift[] = [];
  for (let index = 0; index < moves.length; index++) {
    const [move, next] = [moves[index], moves.at(index + 1)];
    const { way, from, to } = move;
    // The way back is a part of the drift, unless that ends a long spell of doing better.
    const isLongGain = better && signOf(better) === way && to.end - from.end > 2;
    const isWayBack = next && !isLongGain && way * riseOf(next.to, from) < CLEAR;
    if (isFlagged(move) || (isWayBack && isFlagged(next))) {
      drifts.push(described(series, levels, stretches, move));
      if (isWayBack) index++;
    }
  }
  return drifts.length > 0 ? drifts : driftAtLastFlag(series, levels);
}

/** A flag can be too faint for a stretch of its own. It stands unless the labels since do not bear it out. */
function driftAtLastFlag(series: Series, levels: readonly Level[]): Drift[] {
  const at = series.points.findLastIndex(({ flag }) => flag !== 0);
  if (at < 1) return [];
  const way = series.points[at].flag;
  const [from, to] = [stretchOf(levels, 0, at), stretchOf(levels, at, levels.length)];
  const isBorneOut = way * riseOf(from, to) > (at === levels.length - 1 ? 0 : CLEAR);
  return isBorneOut ? [described(series, levels, [from, to], { way, from, to })] : [];
}

function described(
  series: Series,
  levels: readonly Level[],
  stretches: readonly Stretch[],
  { way, from, to }: Move,
): Drift {
  const { points, isCurrent, better, ...subject } = series;
  const centre = LONG_TAILED[series.kind];
  const figure = ({ start, end, value }: Stretch): number =>
    centre
      ? mean(points.slice(start, end).map(({ values }) => centre([...values.values()])))
      : value;
  const onset = onsetIn(levels.slice(from.start, to.end));
  const labelAt = (place: number): string => points[from.start + place].label;
  const before = stretchOf(levels, from.start, from.start + onset.likeliest);
  const isBack = (later: Stretch): boolean => {
    const left = way * (figure(later) - figure(before));
    const isSmall = left <= LEAST_CHANGE[series.kind] * Math.abs(figure(before));
    const isMostOfTheWay = left < (way * (figure(to) - figure(before))) / 2;
    return isSmall || (isMostOfTheWay && way * riseOf(before, later) < CLEAR);
  };
  const back = stretches.find((later) => later.start >= to.end && isBack(later));
  const last = back ?? stretches[stretches.length - 1];
  const lasted = (back?.start ?? points.length) - from.start - onset.latest;
  return {
    ...subject,
    shown: better ? (signOf(better) === way ? "better" : "worse") : "changed",
    state: back ? "over" : !isCurrent ? "unknown" : lasted > 1 ? "lasting" : "new",
    lastBefore: labelAt(onset.earliest - 1),
    began: { earliest: labelAt(onset.earliest), latest: labelAt(onset.latest) },
    isGradual: onset.isGradual,
    lasted,
    before: figure(before),
    furthest: figure(to),
    now: figure(last),
    nowFrom: points[last.start].label,
  };
}

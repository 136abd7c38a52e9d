import { type Dataset, endOfJudged, exampleCount, setCount } from "../../core/dataset.ts";
import { LIMITS } from "../../core/limits.ts";
import { forfeitTerms, judgedTerms } from "../likelihood/terms.ts";
import type { LikelihoodSettings } from "../settings.ts";
import { type Curvature, CurvatureSum } from "../standard-errors/curvature-sum.ts";
import { SetCalculus } from "../standard-errors/set-calculus.ts";

/** A row's position and length, ready to be added to its utility. */
export interface Covariates {
  /** The position numbers in use, in order. Each row's `index` points into them, or is -1. */
  readonly positions?: { readonly names: readonly number[]; readonly index: Int32Array };
  /** Log length, centred in its set and divided by `scale`, its typical size. */
  readonly length?: { readonly scale: number; readonly value: Float64Array };
}

/** The covariates that vary. A set counts only if they are known for all that the judge saw. */
export function covariatesOf(data: Dataset): Covariates {
  const { position, length } = data.details;
  return {
    positions: position && positionsOf(data, position),
    length: length && lengthsOf(data, length),
  };
}

function forEachKnownSet(
  data: Dataset,
  detail: Float64Array,
  visit: (from: number, to: number) => void,
): void {
  for (let set = 0; set < setCount(data); set++) {
    const from = data.setStart[set];
    const to = endOfJudged(data.value, from, data.setStart[set + 1]);
    let known = to - from > 1;
    for (let row = from; row < to; row++) known &&= !Number.isNaN(detail[row]);
    if (known) visit(from, to);
  }
}

function positionsOf(data: Dataset, position: Float64Array): Covariates["positions"] {
  const index = new Int32Array(position.length).fill(-1);
  const seen: number[] = [];
  forEachKnownSet(data, position, (from, to) => {
    for (let row = from; row < to && seen.length <= LIMITS.pickSetSize; row++) {
      let found = 0;
      while (found < seen.length && seen[found] !== position[row]) found++;
      seen[found] = position[row];
      index[row] = found;
    }
  });
  if (seen.length < 2 || seen.length > LIMITS.pickSetSize) return undefined;
  const names = seen.toSorted((a, b) => a - b);
  const place = seen.map((name) => names.indexOf(name));
  for (let row = 0; row < index.length; row++) if (index[row] >= 0) index[row] = place[index[row]];
  return { names, index };
}

function lengthsOf(data: Dataset, length: Float64Array): Covariates["length"] {
  const value = new Float64Array(length.length);
  let squares = 0;
  let rows = 0;
  forEachKnownSet(data, length, (from, to) => {
    let mean = 0;
    for (let row = from; row < to; row++) {
      value[row] = Math.log(Math.max(1, length[row]));
      mean += value[row] / (to - from);
    }
    for (let row = from; row < to; row++) {
      value[row] -= mean;
      squares += value[row] ** 2;
    }
    rows += to - from;
  });
  const scale = Math.sqrt(squares / rows);
  return scale > 1e-9 ? { scale, value: value.map((centred) => centred / scale) } : undefined;
}

/** Where each kind of parameter starts: configs first, then positions, then length. */
export interface Layout {
  readonly positions: number;
  readonly length: number;
  readonly size: number;
}

export function layoutOf(configs: number, covariates: Covariates): Layout {
  const length = configs + (covariates.positions?.names.length ?? 0);
  return { positions: configs, length, size: length + (covariates.length ? 1 : 0) };
}

/**
 * The log-likelihood and its derivatives when a judged row's utility is its config's, plus its
 * position's, plus a slope times its log length. The judge never saw a failed run, so the pairs that
 * one loses take no covariates.
 *
 * @param fixedUtility Holds the configs' utilities at these, so that `parameters` has only the
 *   covariates' and no matrix grows with the number of configs.
 */
export function biasCurvatureAt(
  data: Dataset,
  settings: LikelihoodSettings,
  covariates: Covariates,
  parameters: Float64Array,
  fixedUtility?: Float64Array,
): Curvature & { logLikelihood: number } {
  const { exampleStart, setStart, config } = data;
  const layout = layoutOf(fixedUtility ? 0 : data.configs.length, covariates);
  const configUtility = fixedUtility ?? parameters;
  const [configWorth, worth] = [configUtility.map(Math.exp), parameters.map(Math.exp)];
  const sum = new CurvatureSum(layout.size, true);
  const calculus = new SetCalculus();
  const utility = new Float64Array(LIMITS.setSize);
  let logLikelihood = 0;

  const addPart = (from: number, judged: number, to: number): void => {
    const forfeits = judged < to;
    const position =
      !forfeits && covariates.positions?.index[from] !== -1
        ? covariates.positions?.index
        : undefined;
    const length = forfeits ? undefined : covariates.length?.value;
    const size = to - from;
    calculus.begin(from, to);
    for (let a = 0; a < size; a++) {
      utility[a] = configUtility[config[from + a]];
      calculus.worth[a] = configWorth[config[from + a]];
      if (position) {
        utility[a] += parameters[layout.positions + position[from + a]];
        calculus.worth[a] *= worth[layout.positions + position[from + a]];
      }
      if (length) {
        utility[a] += parameters[layout.length] * length[from + a];
        calculus.worth[a] = Math.exp(utility[a]);
      }
    }
    if (forfeits) forfeitTerms(settings, from, judged, to, calculus);
    else judgedTerms(data, settings.model, from, to, calculus);
    logLikelihood += calculus.logDenominators;

    for (let a = 0; a < size; a++) {
      const row = from + a;
      const slope = calculus.gradient[a];
      logLikelihood += calculus.credits[a] * utility[a];
      if (!fixedUtility) sum.addScore(config[row], slope);
      if (position) sum.addScore(layout.positions + position[row], slope);
      if (length) sum.addScore(layout.length, slope * length[row]);
      // Each link adds the outer product of the difference between two rows of the design matrix.
      for (let other = row + 1; other < to; other++) {
        const link = calculus.link[a * size + other - from];
        const i = config[row];
        const j = config[other];
        const s = position ? layout.positions + position[row] : 0;
        const t = position ? layout.positions + position[other] : 0;
        const longer = length ? length[row] - length[other] : 0;
        if (s !== t) sum.addLink(s, t, link);
        if (longer !== 0) sum.addInformation(layout.length, layout.length, link * longer * longer);
        if (longer !== 0 && s !== t) sum.addContrast(layout.length, s, t, link * longer);
        if (fixedUtility) continue;
        sum.addLink(i, j, link);
        if (longer !== 0) sum.addContrast(layout.length, i, j, link * longer);
        if (s === t) continue;
        sum.addContrast(s, i, j, link);
        sum.addContrast(t, i, j, -link);
      }
    }
  };

  for (let example = 0; example < exampleCount(data); example++) {
    for (let set = exampleStart[example]; set < exampleStart[example + 1]; set++) {
      const from = setStart[set];
      const to = setStart[set + 1];
      const judged = endOfJudged(data.value, from, to);
      addPart(from, judged, judged);
      if (judged < to && settings.onError === "worst") addPart(from, judged, to);
    }
    sum.endExample();
  }
  return { ...sum.finish(), logLikelihood };
}

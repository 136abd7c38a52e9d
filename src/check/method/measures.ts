// Everything that a check watches, each as a value of a run for which higher is better.

import { keeps, measurementIn, type Rule } from "../../decide/guardrails/rule.ts";
import { meanOf, percentileOf } from "../../stats/sample-bounds.ts";
import type { Pair, Run, Suite, SuiteMetric } from "./suite.ts";

export interface Measure {
  readonly kind: "metric" | "picks" | "errors" | "rule" | "mustPass";
  /** A metric's name, or a rule's text. */
  readonly name: string;
  /** NaN where the run has none. Picks have no value, since they belong to a pair. */
  readonly value: (run: Run) => number;
  /** The same in the user's own units, and which way those point. */
  readonly figure: (run: Run) => number;
  readonly sign: 1 | -1;
  /** The worst value and the best, where they are known. */
  readonly ends?: readonly [number, number];
  readonly isPassFail?: boolean;
  readonly margin?: number;
  readonly rule?: Rule;
}

function passFail(kind: Measure["kind"], name: string, passes: (run: Run) => boolean): Measure {
  const value = (run: Run): number => Number(passes(run));
  return { kind, name, value, figure: value, sign: 1, ends: [0, 1], isPassFail: true };
}

const PICKS: Measure = {
  kind: "picks",
  name: "picks",
  value: () => Number.NaN,
  figure: () => Number.NaN,
  sign: 1,
  ends: [0, 1],
};

const ERRORS = passFail("errors", "errors", (run) => !run.failure);

/** @param seen The runs that tell what the scores are like, where the design does not. */
function ofMetric(metric: SuiteMetric, index: number, seen: readonly Run[]): Measure {
  const { name, better, margin } = metric;
  const scores = seen.map((run) => run.scores[index] ?? 0);
  const fitsUnit = scores.every((score) => score >= 0 && score <= 1);
  const range = metric.range ?? (fitsUnit ? [0, 1] : undefined);
  const sign = better === "lower" ? -1 : 1;
  const [worst, best] = (sign > 0 ? range : range?.toReversed()) ?? [Number.NaN, Number.NaN];
  // A run that failed has no output for another metric to look at, but it does count against the first.
  const figure = (run: Run): number =>
    run.scores[index] ?? (run.failure && index === 0 ? worst : Number.NaN);
  return {
    kind: "metric",
    name,
    value: (run) => sign * figure(run),
    figure,
    sign,
    ends: range && [sign * worst, sign * best],
    isPassFail: !metric.range && sign > 0 && scores.every((score) => score === 0 || score === 1),
    margin,
  };
}

/** A rule on a percentile is about the share of runs that keep its limit. */
function ofRule(rule: Rule, { metrics }: Suite): Measure {
  const names = metrics.map(({ name }) => name);
  const { kind, name } = measurementIn(rule, names);
  const figure = (run: Run): number => {
    if (kind === "errorRate") return Number(run.failure !== undefined);
    return (kind === "metric" ? run.scores[names.indexOf(name)] : run[kind]) ?? Number.NaN;
  };
  const sign = rule.side > 0 ? -1 : 1;
  const shared = { kind: "rule", name: rule.text, figure, sign, rule } as const;
  if (rule.percentile === undefined) return { ...shared, value: (run) => sign * figure(run) };
  const value = (run: Run): number =>
    Number.isNaN(figure(run)) ? Number.NaN : Number(keeps(rule, figure(run)));
  return { ...shared, value, ends: [0, 1] };
}

/** What judges comes first. */
export function measuresOf(suite: Suite, seen: readonly Run[]): Measure[] {
  const metrics = suite.metrics.map((metric, index) => ofMetric(metric, index, seen));
  const watched = metrics.filter((_, index) => suite.metrics[index].better);
  const [main] = watched;
  const worst = main?.ends?.[0] ?? (main?.sign === 1 ? 0 : Number.NEGATIVE_INFINITY);
  return [
    ...(suite.hasPicks ? [PICKS] : []),
    ...watched,
    ...(suite.acceptsErrors ? [] : [ERRORS]),
    ...suite.rules.map((rule) => ofRule(rule, suite)),
    passFail("mustPass", "mustPass", (run) => !run.failure && main?.value(run) !== worst),
  ];
}

/** How far the candidate is ahead in a pair. NaN where that is not known. */
export function leadOf(measure: Measure, { baseline, candidate, pick }: Pair): number {
  if (measure.kind === "picks") return pick ?? Number.NaN;
  return baseline ? measure.value(candidate) - measure.value(baseline) : Number.NaN;
}

/** What a fall from or to this value is measured against: the range, or without one the value itself. */
export function scaleAt({ ends }: Measure, value: number): number {
  return ends ? ends[1] - ends[0] : Math.abs(value);
}

/** Whether one run is clearly better than another. Unless the user says, that takes a quarter of the scale. */
export function isClearlyAbove(measure: Measure, value: number, other: number): boolean {
  const scale = scaleAt(measure, other);
  return value - other > (measure.margin ?? scale / 4) + 1e-9 * scale;
}

/**
 * One side's mean over the suite in the user's units, or its rule's percentile. NaN if no run has a value.
 * @param byCase Each case's pairs. Every case weighs the same.
 */
export function figureOver(
  { figure, rule }: Measure,
  side: "baseline" | "candidate",
  byCase: readonly (readonly Pair[])[],
): number {
  const [values, weights]: number[][] = [[], []];
  for (const pairs of byCase) {
    for (const { [side]: run } of pairs) {
      const value = run ? figure(run) : Number.NaN;
      if (!Number.isNaN(value)) values.push(value);
    }
    const count = values.length - weights.length;
    while (weights.length < values.length) weights.push(1 / count);
  }
  const observed = {
    value: new Float64Array(values),
    weight: new Float64Array(weights),
    cluster: new Int32Array(values.length),
    clusters: 1,
  };
  const share = values.length > 0 ? rule?.percentile : undefined;
  return share === undefined ? meanOf(observed) : percentileOf(observed, share);
}

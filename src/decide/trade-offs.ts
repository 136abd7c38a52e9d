// What a choice gains and loses beside the score: on the other metrics, and in cost, latency and errors.

import { twoSidedZ } from "../stats/distributions.ts";
import { meanOf, percentileOf } from "../stats/sample-bounds.ts";
import { criticalValue } from "./boundary.ts";
import { leadOver } from "./configs.ts";
import type { Look } from "./decide.ts";
import type { Evidence } from "./evidence.ts";
import { governedBy } from "./guardrails/guardrails.ts";
import { Observer } from "./guardrails/observe.ts";
import { changeBetween, type Measurement, Measurements } from "./measurements.ts";
import type { ConfigChange, Drawback, Measure } from "./result.ts";
import type { Switch } from "./switching.ts";

/** A choice is held against this many of its rivals, the best first. */
const MOST_RIVALS = 32;
/** The slowest runs are the ones that people notice. */
const SLOW = 0.95;

/** Whether a measurement is the score that the verdicts rest on. */
function isJudging({ data }: Evidence, { kind, name }: Measurement): boolean {
  return data.outcome === "score" && kind === "metric" && name === data.runs.scoreName;
}

/** Whether the data has anything to measure beside that score. Large files often do not, and then there is no work to do. */
function othersIn(evidence: Evidence): Measurement[] {
  const { asRun, counts } = evidence;
  return Measurements.listFor(asRun.runs).filter((measurement) => {
    const { kind } = measurement;
    if (kind === "errorRate") return counts.configs.some(({ errorRate }) => errorRate);
    return kind === "metric" ? !isJudging(evidence, measurement) : asRun.runs[kind] !== undefined;
  });
}

/** Every measurement but the score that judges, for each of these configs, with its interval. */
export function measuresOf(evidence: Evidence, ids: readonly string[]): Measure[] {
  const { asRun, settings } = evidence;
  const z = twoSidedZ(settings.confidence);
  const indexOf = new Map(asRun.configs.map(({ id }, index) => [id, index]));
  const known = (bound: number): number | null => (Number.isFinite(bound) ? bound : null);
  return othersIn(evidence).map((measurement) => {
    const observer = new Observer(asRun, settings, measurement);
    const percentile = measurement.kind === "latencyMs" ? SLOW : null;
    let [runs, unknown] = [0, 0];
    const configs = ids.flatMap((id) => {
      const config = indexOf.get(id);
      if (config === undefined) return [];
      const observed = observer.of(config);
      runs += observed.value.length;
      unknown += observer.unknowns(config);
      if (observed.clusters === 0) return [];
      const [lower, upper] = [-z, z].map((at) =>
        percentile ? percentileOf(observed, percentile, at) : observer.bound(observed, at).bound,
      );
      const estimate = percentile ? percentileOf(observed, percentile) : meanOf(observed);
      return { id, estimate, lower: known(lower), upper: known(upper) };
    });
    return { ...measurement, percentile, runs, unknown, configs };
  });
}

/** For each metric on which a rival is clearly better than the chosen config, the best such rival. A metric with a rule is left to that. */
export function drawbacksOf(chosen: string, { evidence, decision }: Look): Drawback[] {
  const { data, asRun, settings, compared } = evidence;
  const ruled = governedBy(settings, asRun.runs);
  const unruled = othersIn(evidence).filter(
    ({ kind, name }) => (kind === "metric" || kind === "errorRate") && !ruled.includes(name),
  );
  if (unruled.length === 0) return [];
  const measurements = new Measurements(asRun, settings);
  const watched = unruled.filter((measurement) => measurements.directionOf(measurement));
  const rivals = compared
    .flat()
    .filter((config) => decision.verdicts.has(config) && data.configs[config].id !== chosen)
    .slice(0, MOST_RIVALS)
    .map((config) => data.configs[config].id);
  // This is a warning and no verdict, so it does not wait for the stricter bound of repeated looks.
  const z = criticalValue({ ...settings, boundary: "fixed" }, watched.length * rivals.length || 1);
  return watched.flatMap((measurement) => {
    for (const rival of rivals) {
      const change = changeBetween(measurements, measurement, [rival, chosen], z);
      if (change?.shown !== "worse") continue;
      // These are the figures in the table of measures, and not only of the examples that the two share.
      const observer = new Observer(asRun, settings, measurement);
      const [value, rivalValue] = [chosen, rival].map((id) =>
        meanOf(observer.of(asRun.configs.findIndex((config) => config.id === id))),
      );
      return { ...measurement, id: chosen, value, rival, rivalValue };
    }
    return [];
  });
}

/** What would be gained and lost by a switch. */
export function describeSwitch({ from, to, answer }: Switch, evidence: Evidence): ConfigChange {
  const { data, asRun, settings, counts } = evidence;
  const ids = { from: data.configs[from].id, to: to === null ? null : data.configs[to].id, answer };
  if (to === null) return { ...ids, quality: null, cost: null, latency: null, changes: [] };
  const differenceIn = (measure: "cost" | "latencyMs"): ConfigChange["cost"] => {
    const [before, after] = [from, to].map((config) => counts.configs[config][measure]);
    return before === null || after === null
      ? null
      : { estimate: after - before, from: before, to: after };
  };
  const [measurements, others] = [new Measurements(asRun, settings), othersIn(evidence)];
  const z = criticalValue({ ...settings, boundary: "fixed" }, 2 * others.length || 1);
  return {
    ...ids,
    quality: leadOver(from, to, evidence),
    cost: differenceIn("cost"),
    latency: differenceIn("latencyMs"),
    changes: others.flatMap(
      (measurement) =>
        changeBetween(measurements, measurement, [ids.from, data.configs[to].id], z) ?? [],
    ),
  };
}

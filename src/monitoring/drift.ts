import {
  changeIn,
  type Measurement,
  type Measurements,
  type Series,
  shiftIn,
} from "../decide/measurements.ts";
import type { Sweep } from "../results/sweep.ts";
import { oneSidedZ } from "../stats/distributions.ts";
import { driftWarning, type HistoryWarning } from "./history-entry.ts";

export interface Measured {
  readonly sweep: Sweep;
  readonly measurements: Measurements;
}

/** The chance of warning of drift in a label where nothing changed. */
const FALSE_ALARMS = 0.05;

/**
 * Tests each measurement whose metric is as it was, with Bonferroni's correction over all the tests.
 * @param isPaired By example, where that is unchanged too. Otherwise they are two samples.
 */
export function driftOf(
  earlier: ReadonlySet<Measured>,
  now: Measured,
  isPaired: boolean,
): HistoryWarning[] {
  const fingerprintsIn = ({ sweep }: Measured): Map<string, string> =>
    new Map(
      sweep.design.examples.map((row) => [row.id, row.inputFingerprint + row.expectedFingerprint]),
    );
  const metricOf = ({ sweep }: Measured, { kind, name }: Measurement): string | undefined =>
    kind === "metric"
      ? sweep.design.metrics.find((metric) => metric.name === name)?.fingerprint
      : kind;
  const present = fingerprintsIn(now);
  const tests = [...earlier].flatMap((before) => {
    const fingerprints = fingerprintsIn(before);
    const comparable = (series: Series): Series =>
      new Map([...series].filter(([id]) => !isPaired || fingerprints.get(id) === present.get(id)));
    return now.sweep.design.configs
      .filter(({ live }) => live)
      .flatMap(({ id: config }) =>
        now.measurements.list
          .filter((measurement) => metricOf(before, measurement) === metricOf(now, measurement))
          .map((measurement) => ({
            since: before.sweep.label,
            config,
            measurement,
            old: comparable(before.measurements.of(config, measurement)),
          }))
          .filter(({ old }) => old.size > 0),
      );
  });
  const z = oneSidedZ(1 - FALSE_ALARMS / (2 * Math.max(1, tests.length)));
  const warnings = tests.flatMap(({ since, config, measurement, old }) =>
    (isPaired ? changeIn : shiftIn)(
      measurement,
      old,
      now.measurements.of(config, measurement),
      z,
    ).flatMap((change) => driftWarning(since, config, change)),
  );
  return warnings.filter(
    (warning, index) =>
      !warnings
        .slice(0, index)
        .some(
          ({ config, change }) =>
            config === warning.config && change?.name === warning.change?.name,
        ),
  );
}

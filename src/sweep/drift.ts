import { changeIn, type Figure, type Figures, type Series, shiftIn } from "../decide/figures.ts";
import { driftFlag, type Flag } from "../decide/history-entry.ts";
import { oneSidedZ } from "../stats/distributions.ts";
import type { SweepState } from "./stage.ts";

export interface Measured {
  readonly sweep: SweepState;
  readonly figures: Figures;
}

/** The chance of flagging drift in a label where nothing changed. */
const FALSE_ALARMS = 0.05;

/**
 * Tests each figure whose metric is as it was, with Bonferroni's correction over all the tests.
 * @param isPaired By example, where that is unchanged too. Otherwise they are two samples.
 */
export function driftOf(earlier: ReadonlySet<Measured>, now: Measured, isPaired: boolean): Flag[] {
  const printsOf = ({ sweep }: Measured): Map<string, string> =>
    new Map(sweep.examples.map((row) => [row.id, row.inputPrint + row.expectedPrint]));
  const metricOf = ({ sweep }: Measured, { kind, name }: Figure): string | undefined =>
    kind === "metric"
      ? sweep.design.metrics.find((metric) => metric.name === name)?.fingerprint
      : kind;
  const present = printsOf(now);
  const tests = [...earlier].flatMap((before) => {
    const prints = printsOf(before);
    const comparable = (series: Series): Series =>
      new Map([...series].filter(([id]) => !isPaired || prints.get(id) === present.get(id)));
    return now.sweep.design.configs
      .filter(({ live }) => live)
      .flatMap(({ id: config }) =>
        now.figures.list
          .filter((figure) => metricOf(before, figure) === metricOf(now, figure))
          .map((figure) => ({
            since: before.sweep.label,
            config,
            figure,
            old: comparable(before.figures.of(config, figure)),
          }))
          .filter(({ old }) => old.size > 0),
      );
  });
  const z = oneSidedZ(1 - FALSE_ALARMS / (2 * Math.max(1, tests.length)));
  const flags = tests.flatMap(({ since, config, figure, old }) =>
    (isPaired ? changeIn : shiftIn)(figure, old, now.figures.of(config, figure), z).flatMap(
      (change) => driftFlag(since, config, change),
    ),
  );
  return flags.filter(
    (flag, index) =>
      !flags
        .slice(0, index)
        .some(({ config, change }) => config === flag.config && change?.name === flag.change?.name),
  );
}

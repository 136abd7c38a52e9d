// Finds what to show of the examples on which a candidate did worse.

import { mean } from "simple-statistics";
import type { Dataset } from "../core/dataset.ts";
import type { Fields } from "../core/json.ts";
import { gistOf } from "../core/read-message.ts";
import { type Direction, signOf } from "../decide/direction.ts";
import { ERROR_RATE, type Measurement, Measurements, metricIn } from "../decide/measurements.ts";
import type { ReadRun } from "../formats/reading.ts";
import { redact, redacted } from "../providers/secrets.ts";
import { noGaps } from "../results/ran-set.ts";
import { judgedSets } from "../results/read-sets.ts";
import type { Sweep } from "../results/sweep.ts";
import {
  type BeforeAfter,
  countSentence,
  meanSentence,
  type ShownRun,
  shownRun,
  type Tally,
} from "./before-after.ts";
import type { Difference, Sides } from "./difference.ts";

interface SourceRun {
  readonly example: string;
  readonly config: string;
  readonly hasFailed: boolean;
  /** Its score on the metric that was asked for or, with none, its place among a judge's picks. */
  readonly value: number | null | undefined;
  readonly show: () => ShownRun;
}

/** Where the examples' inputs and outputs are. */
export interface ExampleSource {
  readonly inputOf: (example: string) => string;
  readonly runsOn: (examples: readonly string[], metric?: string) => SourceRun[];
}

/** The examples that got worse, the largest fall first, and what they got worse on. Picks are no measurement. */
export interface Worsening {
  readonly examples: readonly string[];
  readonly measurement?: Measurement;
  readonly sign: number;
}

const LEAST = -Number.MAX_VALUE / 2;

function inputIn(fields: Fields = {}): string {
  return (fields.input ?? fields.scenario) === undefined ? "" : gistOf(fields);
}

export function sourceOfSweep(sweep: Sweep): ExampleSource {
  return {
    inputOf: (example) => inputIn(sweep.record.exampleFields(example)),
    runsOn: (examples, metric) => {
      const sets = sweep.sets().filter(({ example }) => examples.includes(example));
      const column = sweep.design.metrics.findIndex(({ name }) => name === metric);
      return [...judgedSets(sweep, sets, noGaps())].flatMap(({ example, rows }) =>
        rows.map(({ config, key, output, value, rank, scores }) => ({
          example,
          config: sweep.design.configs[config].id,
          hasFailed: output.error !== null,
          value: column >= 0 ? scores[column] : rank ? -rank : value,
          show: () => shownRun(sweep.results.body(key), output.error),
        })),
      );
    },
  };
}

/** @param runs A file's, by example. */
export function sourceOfFile(runs: ReadonlyMap<string, readonly ReadRun[]>): ExampleSource {
  return {
    inputOf: (example) => redact(inputIn(runs.get(example)?.[0].fields)),
    runsOn: (examples, metric = "") =>
      examples
        .flatMap((example) => runs.get(example) ?? [])
        .filter(({ output, error }) => (output ?? error) !== undefined)
        .map(({ example, config, output, trace, error, scores }) => ({
          example,
          config,
          hasFailed: error !== undefined,
          value: scores.get(metric) ?? [...scores.values()].at(0),
          show: () => redacted(shownRun({ output, trace }, error)),
        })),
  };
}

function fallsIn(gains: Iterable<readonly [string, number]>): string[] {
  return [...gains]
    .filter(([, gain]) => gain < 0)
    .sort((a, b) => a[1] - b[1])
    .map(([example]) => example);
}

/** By the score that judges, or by the judge's picks. */
export function worseOnScore(
  { outcome, runs }: Dataset,
  { byExample, better }: Difference,
): Worsening {
  const examples = fallsIn(byExample);
  return outcome === "score"
    ? { examples, measurement: metricIn(runs, runs.scoreName), sign: signOf(better ?? "higher") }
    : { examples, sign: 1 };
}

export function worseOn(
  data: Dataset,
  { baseline, candidate }: Sides,
  measurement: Measurement,
  better: Direction,
): Worsening {
  const [measurements, sign] = [new Measurements(data), signOf(better)];
  const [before, after] = [baseline, candidate].map((id) => measurements.of(id, measurement));
  const gains = [...after].map(([example, now]) => {
    const gain = sign * (mean([...now]) - mean([...(before.get(example) ?? now)]));
    return [example, gain] as const;
  });
  return { examples: fallsIn(gains), measurement, sign };
}

/**
 * Each example with the two runs that lie furthest apart.
 * @param twins The pairs of configs that the sides stand for, where those are levels.
 */
export function beforeAndAfter(
  worsening: Worsening,
  source: ExampleSource,
  data: Dataset,
  sides: Sides,
  twins: readonly Sides[] = [sides],
): BeforeAfter[] {
  const { examples, measurement, sign } = worsening;
  if (examples.length === 0) return [];
  const meritOf = ({ hasFailed, value }: SourceRun): number =>
    hasFailed ? LEAST : sign * (value ?? 0);
  const runs = source.runsOn(examples, measurement?.name).sort((a, b) => meritOf(a) - meritOf(b));
  const summaryOf = summariesIn(data, worsening, sides);
  return examples.map((example) => {
    const of = (id: string) => runs.filter((run) => run.example === example && run.config === id);
    const [{ before, after }] = twins
      .map(({ baseline, candidate }) => {
        const [before, after] = [of(baseline).at(-1), of(candidate).at(0)];
        return { before, after, fall: before && after ? meritOf(before) - meritOf(after) : LEAST };
      })
      .sort((a, b) => b.fall - a.fall);
    return {
      example,
      input: source.inputOf(example),
      summary: summaryOf(example),
      before: before?.show() ?? null,
      after: after?.show() ?? null,
    };
  });
}

function summariesIn(
  data: Dataset,
  { measurement, sign }: Worsening,
  { baseline, candidate }: Sides,
): (example: string) => string {
  const measurements = new Measurements(data);
  const series = [measurement ?? ERROR_RATE, ERROR_RATE].map((each) =>
    [baseline, candidate].map((id) => measurements.of(id, each)),
  );
  const tallyOf = (values: readonly number[] = []): Tally => ({
    runs: values.length,
    mean: values.length > 0 ? mean([...values]) : null,
  });
  return (example) => {
    const [[before, after], [failedBefore, failedNow]] = series.map((both) =>
      both.map((side) => tallyOf(side.get(example))),
    );
    if ((failedNow.mean ?? 0) > (failedBefore.mean ?? 0))
      return countSentence("ended in an error", failedBefore, failedNow);
    if (!measurement) return "The judge preferred the earlier output.";
    return measurement.isRate && sign > 0
      ? countSentence(`passed "${measurement.name}"`, before, after)
      : meanSentence(measurement.name, before, after);
  };
}

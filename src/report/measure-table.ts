// The one table of everything that is measured, and of how each config stands against each rule.

import { abbreviate, duration, percent } from "../core/words.ts";
import type { ConfigResult, Measure, Result } from "../decide/result.ts";
import { type Block, type Column, column, note, numbers } from "./document.ts";
import { formatsOf } from "./units.ts";
import { formatMeasurement, measurementTitle } from "./words/measurements.ts";

type Figure = Omit<Measure["configs"][number], "id">;

const TITLE_CHARS = 40;

function withInterval(
  { estimate, lower, upper }: Figure,
  format: (value: number) => string,
): string {
  const [low, mid, high] = [lower, estimate, upper].map((value) => value !== null && format(value));
  if (low === mid && high === mid) return `${mid}`;
  if (low && high) return `${mid} (${low} to ${high})`;
  if (low) return `${mid} (${low} or more)`;
  return high ? `${mid} (up to ${high})` : `${mid}`;
}

/** Every metric, the cost and the latency, with their intervals. */
export function measureBlocks(result: Result): Block[] {
  const ids = result.configs.map(({ id }) => id);
  // As numbers, the cells are kept on one line.
  const figures = measureColumns(result, result.configs).map((each) => ({ ...each, left: false }));
  if (figures.length === 0) return [];
  return [
    { configs: ids, columns: [column("Config", ids, String), ...figures] },
    note(aboutMeasures(result)),
  ];
}

/** The mean of each metric but the one that judges. */
export function metricColumns({ measures, configs }: Result): Column[] {
  return measures
    .filter(({ kind }) => kind === "metric")
    .flatMap((measure) => {
      const means = new Map(measure.configs.map(({ id, estimate }) => [id, estimate]));
      const format = (value: number): string => formatMeasurement(measure, value);
      return numbers(
        `Mean ${abbreviate(measure.name, TITLE_CHARS)}`,
        configs,
        ({ id }) => means.get(id),
        format,
      );
    });
}

/** A column for each measurement and each rule. There are none if the source has only its score. */
function measureColumns(
  { measures, decision }: Result,
  configs: readonly ConfigResult[],
): Column[] {
  const rules = configs[0]?.requirements ?? [];
  if (measures.length + rules.length === 0) return [];
  const { name, level } = formatsOf(decision);
  const scores = configs.map(({ score, scoreLower, scoreUpper }) =>
    score === null
      ? "-"
      : withInterval({ estimate: score, lower: scoreLower, upper: scoreUpper }, level),
  );
  return [
    ...(decision.by === "score" ? [{ title: name, cells: scores, left: true }] : []),
    ...measures.map((measure) => {
      const figures = new Map(measure.configs.map((figure) => [figure.id, figure]));
      const title = measure.percentile ? "p95 latency" : measurementTitle(measure);
      const format = (value: number): string =>
        measure.kind === "latencyMs" ? duration(value) : formatMeasurement(measure, value);
      return column(abbreviate(title, TITLE_CHARS), configs, ({ id }) => {
        const figure = figures.get(id);
        return figure ? withInterval(figure, format) : "-";
      });
    }),
    ...rules.map(({ rule }, index) =>
      column(
        abbreviate(rule, TITLE_CHARS),
        configs,
        (config) => config.requirements?.[index].status ?? "-",
      ),
    ),
  ];
}

function aboutMeasures({ decision, configs }: Result): string {
  const rules = configs[0]?.requirements
    ? " When many configs are in the running, one of them could keep a rule by luck, so a rule is held to a wider interval than this."
    : "";
  return `In brackets is the ${percent(decision.confidence)} interval of each figure.${rules}`;
}

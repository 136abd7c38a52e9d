import { isDeepStrictEqual } from "node:util";
import { type Dataset, setCount } from "../core/dataset.ts";
import { badOption, InputError, READ_AS, requireConfig, type Warning } from "../core/errors.ts";
import { aboutFailures, type LoggedFailure } from "../core/failure-log.ts";
import { mergeDatasets } from "../core/merge.ts";
import { rowColumnsNamed, withPeriodsInOrder, withSampleColumns } from "../core/sample-columns.ts";
import { listOf, plural, quote } from "../core/words.ts";
import type { Segmentation } from "../decide/segments/segments.ts";
import { addFields, type ExampleFields, wantedFields } from "./example-fields.ts";
import { columnFor, shapeOf } from "./judgment-columns.ts";
import { withMetrics } from "./metrics.ts";
import { withPattern } from "./name-pattern.ts";
import { openSource } from "./open-source.ts";
import type { ReadOptions } from "./options.ts";
import { OutputTexts } from "./output-texts.ts";
import { type Carried, type Judgments, Reading } from "./reading.ts";
import { readLong } from "./shapes/long-rows.ts";
import { metricColumns, scoreNames } from "./shapes/metric-columns.ts";
import type { Interpreted } from "./shapes/reshape.ts";
import { withDistinctGroupings } from "./shapes/unused-columns.ts";
import { readWide } from "./shapes/wide-rows.ts";
import { filesOf, namesOfFiles } from "./sources.ts";
import { findColumn, nameOf, type TableSource, unknownShape } from "./table.ts";
import { judgeToRead } from "./tools/one-judge.ts";
import type { Recorded } from "./tools/recorded.ts";

/** With the ids of all the configs, dropped or not. */
export type Read = Judgments & {
  readonly ids: readonly string[];
  readonly failures: readonly LoggedFailure[];
  /** The metrics that nobody named. */
  readonly guessed?: readonly string[];
};

/** Reads files of judgments in any shape, or other tools' results, as one. */
export async function readJudgments(
  typed: readonly TableSource[],
  options: ReadOptions,
  carried: Carried = {},
): Promise<Judgments> {
  const sources = await filesOf(typed);
  const texts = new OutputTexts();
  const shared = { judges: new Map<string, number>(), isShown: carried.onRun !== undefined };
  const kept = [
    ...wantedFields(carried, options).map(({ name }) => name),
    ...rowColumnsNamed(options).map(({ column }) => column),
  ];
  const [parts, recorded, copies]: [Read[], Recorded[], Warning[]] = [[], [], []];
  for (const [index, name] of namesOfFiles(sources.map(nameOf)).entries()) {
    const opened = await openSource(sources[index], options, { name, ...shared, carried: kept });
    if (Array.isArray(opened)) {
      recorded.push(...opened);
      continue;
    }
    const part = await readTable(opened, carried, texts, sources.length > 1);
    const message = `Left out ${nameOf(sources[index])}, which repeats the judgments of another file.`;
    if (!parts.some(({ data }) => isDeepStrictEqual(data, part.data))) parts.push(part);
    else copies.push({ code: "copied-file", message });
  }
  const judge = judgeToRead(shared.judges, options);
  if (judge) {
    const alone = await readJudgments(typed, { ...options, score: judge.name }, carried);
    return { ...alone, warnings: [...alone.warnings, judge.warning] };
  }
  const [first] = recorded;
  if (first && (parts.length > 0 || recorded.some(({ tool }) => tool !== first.tool))) {
    const message = `This is from ${first.tool} and another file is not, so their examples cannot be matched. Fit them apart.`;
    throw new InputError("mixed-outcomes", message, { file: first.file });
  }
  const {
    ids,
    data: read,
    warnings,
    failures,
    guessed = [],
    ...rest
  }: Read = first
    ? (await import("./tools/combine.ts")).combine(recorded, options, carried)
    : merged(parts, options);
  const measured =
    carried.unnamedMetrics && withMetrics(read, options, guessed, carried.unnamedMetrics);
  const data = withSampleColumns(
    withPeriodsInOrder(withDistinctGroupings(measured?.data ?? read)),
    options,
    (example, column) => rest.fields.get(example)?.[column] ?? "",
  );
  const advice = first && "The tool's own totals may count these runs as 0.";
  for (const id of options.drop ?? [])
    requireConfig(id, ids, "--drop", {
      file: typeof typed[0] === "string" ? nameOf(typed[0]) : undefined,
    });
  const found = sources.filter((source) => !typed.includes(source)).map(nameOf);
  const listed = {
    code: READ_AS,
    message: `Read ${plural(found.length, "file")}: ${listOf(found, 8)}.`,
  };
  const priced = options.costs ? withCosts(data, options.costs, ids) : data;
  return {
    ...rest,
    data: options.pattern ? withPattern(priced, options.pattern) : priced,
    warnings: [
      ...(found.length > 0 ? [listed] : []),
      ...warnings,
      ...(measured?.warnings ?? []),
      ...aboutFailures(failures, options.onError, advice),
      ...copies,
    ],
  };
}

function merged(parts: readonly Read[], options: ReadOptions): Read {
  if (parts.length === 1) return parts[0];
  const fields = new Map<string, ExampleFields>();
  for (const part of parts)
    for (const [example, given] of part.fields) addFields(fields, example, given, options);
  const warnings = parts.flatMap((part) => part.warnings);
  return {
    data: mergeDatasets(parts.map((part) => part.data)),
    ids: parts.flatMap((part) => part.ids),
    guessed: parts.flatMap((part) => part.guessed ?? []),
    warnings: [...new Map(warnings.map((warning) => [warning.message, warning])).values()],
    fields,
    failures: parts.flatMap((part) => part.failures),
    recordsErrors: parts.every((part) => part.recordsErrors),
  };
}

/** Gives each run of these configs one cost, in place of any that the source has. */
export function withCosts(
  data: Dataset,
  costs: readonly string[],
  ids: readonly string[],
): Dataset {
  const given = new Map(
    costs.map((pair) => {
      const [, id, dollars] = /^(.+?)\s*=\s*\$?((?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)$/.exec(pair) ?? [];
      if (id === undefined)
        throw badOption(
          `--costs has ${quote(pair)}. Write each as a config and its dollars a run, such as small=0.002.`,
        );
      return [ids[requireConfig(id, ids, "--costs")], Number(dollars)];
    }),
  );
  const { config, cost } = data.runs;
  const each = data.configs.map(({ id }) => given.get(id));
  return {
    ...data,
    runs: {
      ...data.runs,
      cost: Float64Array.from(config, (index, run) => each[index] ?? cost?.[run] ?? Number.NaN),
    },
  };
}

export function segmentationIn({ fields }: Judgments, by: readonly string[]): Segmentation {
  return { by, valuesOf: (example) => by.map((name) => fields.get(example)?.[name] ?? "") };
}

async function readTable(
  interpreted: Interpreted,
  carried: Carried,
  texts: OutputTexts,
  hasOtherFiles = false,
): Promise<Read> {
  const { table, options, how, warnings } = interpreted;
  const shape = shapeOf(table, options);
  if (!shape) throw unknownShape(table.file, "These columns make no known shape.");
  const described = wantedFields(carried, options).map(({ name }) => findColumn(table, name));
  const metrics =
    shape.kind === "long" && carried.unnamedMetrics
      ? metricColumns(table, options, [...shape.factors, ...described])
      : [];
  // The only score of a row that holds a whole comparison is a share of the win.
  const scores =
    shape.kind === "long"
      ? scoreNames(table, columnFor(table, options, "score"), metrics)
      : ({ better: "higher" } as const);
  const reading = new Reading(interpreted, interpreted.scores ?? scores, carried, texts);
  if (how) reading.warnings.push({ code: READ_AS, message: `Read as ${how}.` });
  const data = await (shape.kind === "long"
    ? readLong(reading, shape, metrics)
    : readWide(reading, shape));
  reading.settle();
  if (setCount(data) === 0) {
    const message =
      "No judgment is left to fit. Check the columns, and what --drop and --skip-invalid leave out.";
    throw new InputError("no-judgments", message, { file: table.file });
  }
  reading.warnings.push(...(warnings?.() ?? []));
  return {
    data,
    failures: hasOtherFiles
      ? reading.failures.map((failure) => ({
          ...failure,
          where: `${failure.where} of ${table.file}`,
        }))
      : reading.failures,
    fields: reading.fields,
    guessed: metrics.flatMap(({ name, isGuessed }) => (isGuessed ? name : [])),
    ids: reading.builder.configs.map(({ id }) => id),
    warnings: reading.warnings,
    recordsErrors: shape.kind === "long" && columnFor(table, options, "error") >= 0,
  };
}

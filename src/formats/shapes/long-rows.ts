import { Column, indexIn } from "../../core/column.ts";
import { BEST, type Dataset, FAILED, UNRANKED, WORST } from "../../core/dataset.ts";
import { badOption } from "../../core/errors.ts";
import { FAILURE_CAUSES, type Failure, statusAfter } from "../../core/failure-log.ts";
import { getOrInsert } from "../../core/maps.ts";
import type { Run } from "../../core/runs.ts";
import { listOf, quote } from "../../core/words.ts";
import { redact } from "../../providers/secrets.ts";
import { columnFor, type Shape } from "../judgment-columns.ts";
import { NumberReader } from "../numbers.ts";
import { type ReadOptions, ROLES, type Role } from "../options.ts";
import type { Reading, RowGroups } from "../reading.ts";
import { cellName, cellText, isError, isMissing, type Row } from "../rows.ts";
import { BadRow, findColumn, forEachRow, idIn, type Table } from "../table.ts";
import { checkLongSet, TIE, UNSCORED } from "./long-sets.ts";
import type { MetricColumn } from "./metric-columns.ts";
import { refuseTotals } from "./total-rows.ts";

const PICKS = new Map([
  ["best", BEST],
  ["worst", WORST],
  ["tie", TIE],
]);

/** Reads a table with one row for each output. */
export async function readLong(
  reading: Reading,
  shape: Shape & { kind: "long" },
  metrics: readonly MetricColumn[],
): Promise<Dataset> {
  const { table, options, builder, texts } = reading;
  const { outcome } = shape;
  if ((options.count ?? "none") !== "none")
    throw badOption(
      "--count is for files with one row for each comparison, and this has one for each output. Repeat the rows instead.",
      { file: table.file },
    );
  const locate = (): Record<Role, number> =>
    Object.fromEntries(
      (Object.keys(ROLES) as Role[]).map((role) => [role, columnFor(table, options, role)]),
    ) as Record<Role, number>;
  let at = locate();
  let width = table.columns.length;
  const named = metrics.flatMap(({ column, isGuessed }) => (isGuessed ? [] : column));
  const numbers = new NumberReader(
    table,
    [at.rank, at.score, at.cost, at.latency, at.length, ...named],
    options.decimal,
  );
  // A column that nobody named must not settle how the others are read.
  const guesses = new NumberReader(
    table,
    metrics.map(({ column }) => column),
    options.decimal,
  );
  const sets = new Map<string, { set: number; example: number }>();
  const outputs = new Map<string, number>();
  const [shown, expected, input] = ["output", "expected", "input"].map((name) =>
    findColumn(table, name),
  );
  const used = [...Object.values(at), ...shape.factors, ...named, shown];
  const unused = reading.watchUnused(used, at.example, outcome !== "score");
  /** For scores: who has rated each config in each set, in order. */
  const raters = new Map<string, string[]>();
  const groups = new Map<string, number>();
  /** Sets with a bad row. Without that row, the others' picks would mean something else. */
  const spoiled = new Set<number>();
  const lines = new Column(Int32Array);
  let comparisons = 0;

  const milliseconds = msPerUnit(options);

  const required = (row: Row, column: number): string => {
    const name = idIn(row[column]);
    if (name !== "") return name;
    throw new BadRow(`Column ${quote(table.columns[column])} is blank. Fill it in on every row.`);
  };
  /** Each rater's picks or ranks are a set of their own. Scores are compared whoever gave them, so a config's second rating starts a second set. */
  const turnOf = (row: Row, listed: string, rater: string): string | number => {
    if (outcome !== "score") return rater;
    const config = [at.config, ...shape.factors].map((column) => cellName(row[column]));
    const before = getOrInsert(raters, [listed, ...config].join("\0"), () => []);
    return before.includes(rater) ? before.indexOf(rater) : before.push(rater) - 1;
  };
  const setOf = (row: Row, { rater, period }: RowGroups): { set: number; example: number } => {
    const example = at.example < 0 ? undefined : required(row, at.example);
    const listed = `${example}\0${at.example < 0 ? required(row, at.set) : cellName(row[at.set])}`;
    const dated = period === undefined ? listed : `${listed}\0${period}`;
    const key = rater === undefined ? dated : `${dated}\0${turnOf(row, dated, rater)}`;
    const id = reading.carry(row, example, cellName(row[at.set]));
    let found = sets.get(key);
    if (!found) {
      const index = sets.get(listed)?.example ?? builder.addExample(id);
      found = { set: builder.addSet(index), example: index };
      sets.set(key, found);
      if (!sets.has(listed)) sets.set(listed, found);
      comparisons++;
    }
    unused.counts.note(found.set, example, row);
    return found;
  };
  const missing = new Set(options.missing?.map((marker) => String(marker).toLowerCase()));
  const scoreIn = (row: Row): number => {
    if (missing.size > 0 && missing.has(cellText(row[at.score]).toLowerCase())) return Number.NaN;
    const score = numbers.readScore(row, at.score);
    return missing.size > 0 && missing.has(String(score)) ? Number.NaN : score;
  };
  const metricIn = (row: Row, { column, isGuessed }: MetricColumn): number => {
    if (column === at.score) return scoreIn(row);
    try {
      return (isGuessed ? guesses : numbers).readScore(row, column);
    } catch (error) {
      if (isGuessed && error instanceof BadRow) return Number.NaN;
      throw error;
    }
  };
  const runOf = (
    row: Row,
    example: number,
    config: number,
    run: Run,
    failure?: Failure,
  ): number => {
    const name = at.outputId < 0 ? "" : cellName(row[at.outputId]);
    // Several raters may score one output, and then each score counts.
    const key = name && `${example} ${config} ${name} ${outcome === "score" ? run.score : ""}`;
    const known = outputs.get(key);
    if (known !== undefined) return known;
    const [cost, latencyMs] = [
      numbers.readAmount(row, at.cost),
      numbers.readAmount(row, at.latency) * milliseconds,
    ];
    const measured = isError(cellText(row[at.error]))
      ? []
      : metrics.map((metric) => metricIn(row, metric));
    if (shown >= 0 && at.example >= 0)
      reading.onRun?.({
        ...{
          example: idIn(row[at.example]),
          config: reading.idOf(config),
          output: row[shown],
          cost,
          latencyMs,
        },
        fields: { input: row[input], expected: row[expected] },
        error: isError(cellText(row[at.error])) ? cellText(row[at.error]) : undefined,
        scores: new Map([[table.columns[at.score], run.score ?? null]]),
      });
    const added = builder.addRun(example, config, {
      ...{ ...run, cost, latencyMs, metrics: measured },
      ...(run.status !== "failed" && shown >= 0 && texts.read(row[shown], row[expected])),
    });
    if (key) outputs.set(key, added);
    if (failure && !reading.dropped.has(config))
      reading.failures.push({
        ...failure,
        config: reading.idOf(config),
        where: `line ${run.line}`,
      });
    return added;
  };
  const configOf = (row: Row): number => {
    if (shape.factors.length === 0) return reading.configNamed(required(row, at.config));
    const levels = shape.factors.map((column) => required(row, column));
    return reading.configWith(levels.join("/"), levels);
  };
  const groupOf = (row: Row): number => {
    const name = at.group < 0 ? "" : cellName(row[at.group]);
    return isMissing(name) ? Number.NaN : indexIn(groups, name);
  };

  await forEachRow(
    table,
    (row, line) => {
      if (width !== table.columns.length) [at, width] = [locate(), table.columns.length];
      const rowGroups = reading.groupsOf(row);
      const { set, example } = setOf(row, rowGroups);
      let config: number | undefined;

      try {
        config = configOf(row);
        const error = failureIn(table, row, at);
        const score = error ? Number.NaN : scoreIn(row);
        const isBlank = !error && outcome === "score" && Number.isNaN(score);
        const failure: Failure | undefined = isBlank ? { cause: "grader", message: "" } : error;
        const run = { ...statusAfter(failure), score, line };
        // An unmeasured run leaves its set, and stays in the table of runs.
        if (run.status === "unmeasured") {
          if (!reading.dropped.has(config)) runOf(row, example, config, run, failure);
          if (!isBlank) return;
        }
        const value =
          run.status === "failed"
            ? FAILED
            : outcome === "score"
              ? isBlank
                ? UNSCORED
                : score
              : placeOf(outcome, row, at[outcome], numbers);
        builder.addRow(set, config, value, {
          group: groupOf(row),
          position: numbers.readAmount(row, at.position),
          length: numbers.readAmount(row, at.length),
          run: isBlank ? null : runOf(row, example, config, run, failure),
        });
      } catch (error) {
        if (outcome !== "score") spoiled.add(set);
        else if (config !== undefined && !reading.dropped.has(config))
          builder.addRun(example, config, {
            status: "unmeasured",
            unexplained: "The row cannot be read.",
            line,
          });
        throw error;
      }
      lines.push(line);
      reading.placeIn(rowGroups);
      unused.groups.note(row, comparisons);
      reading.checkRowCount();
    },
    (problem, line) => reading.reject(problem, line),
  );

  unused.groups.finish();
  const lineOf = lines.values();
  const data = builder.build(outcome, options.factors ?? [], (set) => {
    reading.checkSetSize(set.rows.length, outcome === "pick", lineOf[set.rows[0]]);
    if (spoiled.has(set.index)) {
      reading.rejectAlong(set.rows.length);
      return null;
    }
    const kept = checkLongSet(set, outcome, reading, lineOf);
    if (kept) unused.counts.judged(set);
    return kept;
  });
  if (outcome === "score") refuseTotals(data, table.file);
  reading.warnings.push(...unused.counts.findings(true));
  return data;
}

export function failureIn(
  { columns }: Table,
  row: Row,
  at: Readonly<Record<"error" | "errorCause", number>>,
): Failure | undefined {
  if (at.error < 0 || !isError(cellText(row[at.error]))) return undefined;
  const [message, given] = [cellText(row[at.error]), cellText(row[at.errorCause])];
  const cause = FAILURE_CAUSES.find((name) => name === given.toLowerCase());
  if (cause || isMissing(given)) return { cause: cause ?? "unknown", message: redact(message) };
  throw new BadRow(
    `${quote(given)} in column ${quote(columns[at.errorCause])} is no cause. Write ${listOf(FAILURE_CAUSES, 4, "or")}. If the column means something else, pass --error-cause none.`,
  );
}

export function msPerUnit({ latencyUnit, latency }: ReadOptions): number {
  return (latencyUnit ?? unitIn(latency)) === "s" ? 1000 : 1;
}

/** The unit that a column's name states, as "latency_s", "Time (sec)" and "totalSeconds" do. */
function unitIn(column = ""): "ms" | "s" {
  const words = column.toLowerCase().replace(/(milli|micro|nano|[µμ])[\s_-]*sec\w*/, "");
  return /((^|\P{L})(s|secs?)|seconds?)\P{L}*$/u.test(words) ? "s" : "ms";
}

function placeOf(
  outcome: "pick" | "rank",
  row: Row,
  column: number,
  numbers: NumberReader,
): number {
  if (outcome === "pick") return pickOf(cellText(row[column]));
  const rank = numbers.readAmount(row, column);
  if (rank < 1)
    throw new BadRow(
      `The rank is ${rank}, and ranks start at 1. Leave it blank if it is unranked, or add 1 to every rank.`,
    );
  return Number.isNaN(rank) ? UNRANKED : -rank;
}

function pickOf(text: string): number {
  const word = PICKS.get(text.toLowerCase());
  if (word !== undefined) return word;
  if (isMissing(text)) return 0;
  const number = Number(
    text
      .replace("\u2212", "-")
      .replace(/,0{1,2}$/, "")
      .replace(/^'/, ""),
  );
  if (number === BEST || number === WORST || number === 0) return number;
  throw new BadRow(
    `${quote(text)} is not a pick. Use best, worst, tie or a blank; or 1, -1 and 0.`,
  );
}

import { Column, indexIn } from "../core/column.ts";
import { BEST, type Dataset, FAILED, type Outcome, UNRANKED, WORST } from "../core/dataset.ts";
import { plural, quote } from "../core/words.ts";
import { aboutMissingScores } from "../decide/missing-scores.ts";
import { columnFor, type Shape } from "./judgment-columns.ts";
import { checkLongSet, TIE, UNSCORED } from "./long-sets.ts";
import { NumberReader } from "./numbers.ts";
import type { Role } from "./options.ts";
import { ROLES } from "./options.ts";
import type { Reading } from "./reading.ts";
import { cellName, cellText, isError, isMissing, type Row } from "./rows.ts";
import { BadRow, forEachRow } from "./table.ts";

const PICKS = new Map([
  ["best", BEST],
  ["worst", WORST],
  ["tie", TIE],
]);

/** Reads a table with one row for each output. */
export async function readLong(
  reading: Reading,
  shape: Shape & { kind: "long" },
): Promise<Dataset> {
  const { table, options, builder } = reading;
  const { outcome } = shape;
  const locate = (): Record<Role, number> =>
    Object.fromEntries(
      (Object.keys(ROLES) as Role[]).map((role) => [role, columnFor(table, options, role)]),
    ) as Record<Role, number>;
  let at = locate();
  let width = table.columns.length;
  const numbers = new NumberReader(
    table,
    [at.rank, at.score, at.cost, at.latency, at.length],
    options.decimal,
  );
  const sets = new Map<string, { set: number; example: number }>();
  const outputs = new Map<string, number>();
  const groups = new Map<string, number>();
  /** Sets with a bad row. Without that row, the others' picks would mean something else. */
  const spoiled = new Set<number>();
  const lines = new Column(Int32Array);
  let unscored = 0;

  const msPerUnit = (options.latencyUnit ?? unitIn(options.latency)) === "s" ? 1000 : 1;
  const failures = { count: 0, first: "" };

  const required = (row: Row, column: number): string => {
    const name = cellName(row[column]);
    if (name !== "") return name;
    throw new BadRow(`Column ${quote(table.columns[column])} is blank. Fill it in on every row.`);
  };
  const setOf = (row: Row): { set: number; example: number } => {
    const example = at.example < 0 ? undefined : required(row, at.example);
    const key = `${example}\0${at.example < 0 ? required(row, at.set) : cellName(row[at.set])}`;
    const id = reading.carry(row, example, cellName(row[at.set]));
    let found = sets.get(key);
    if (!found) {
      const own = builder.addExample(id);
      found = { set: builder.addSet(own), example: own };
      sets.set(key, found);
    }
    return found;
  };
  const runOf = (row: Row, example: number, config: number, value: number): number => {
    const name = at.outputId < 0 ? "" : cellName(row[at.outputId]);
    const key = name && `${example} ${config} ${name}`;
    const known = outputs.get(key);
    if (known !== undefined) return known;
    const failed = Number.isNaN(value);
    const score = outcome !== "score" ? undefined : value === UNSCORED ? Number.NaN : value;
    const run = builder.addRun(example, config, {
      status: failed ? "failed" : "succeeded",
      score: failed ? null : (score ?? numbers.readScore(row, at.score)),
      cost: numbers.readAmount(row, at.cost),
      latencyMs: numbers.readAmount(row, at.latency) * msPerUnit,
    });
    if (key) outputs.set(key, run);
    return run;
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
      const { set, example } = setOf(row);
      let config: number | undefined;

      try {
        config = configOf(row);
        const failed = at.error >= 0 && isError(cellText(row[at.error]));
        const value = failed ? FAILED : outcomeOf(outcome, row, at[outcome], numbers);
        // A blank score leaves its set, but its run stays in the table.
        const isBlank = outcome === "score" && value === UNSCORED;
        builder.addRow(set, config, value, {
          group: groupOf(row),
          position: numbers.readAmount(row, at.position),
          length: numbers.readAmount(row, at.length),
          run: isBlank ? null : runOf(row, example, config, value),
        });
        if (isBlank) unscored++;
        if (isBlank && !reading.dropped.has(config)) runOf(row, example, config, value);
        if (failed && failures.count++ === 0)
          failures.first = `${quote(cellText(row[at.error]))} on line ${line}`;
      } catch (error) {
        if (outcome !== "score") spoiled.add(set);
        else if (config !== undefined && !reading.dropped.has(config))
          builder.addRun(example, config, { status: "succeeded" });
        throw error;
      }
      lines.push(line);
      reading.checkRowCount();
    },
    (problem, line) => reading.reject(problem, line),
  );

  if (unscored > 0) {
    const message = `Left out ${plural(unscored, "row")} with neither a score nor an error.`;
    reading.warnings.push({ code: "blank-scores", message });
  }
  if (failures.count > 0) {
    const message = `${plural(failures.count, "row")} with an error count as failed runs, whatever their ${outcome}. The first is ${failures.first}.`;
    reading.warnings.push({ code: "failed-runs", message });
  }
  const lineOf = lines.values();
  const data = builder.build(outcome, options.factors ?? [], (set) => {
    reading.checkSetSize(set.rows.length, outcome === "pick", lineOf[set.rows[0]]);
    if (!spoiled.has(set.index)) return checkLongSet(set, outcome, reading, lineOf);
    reading.rejectAlong(set.rows.length);
    return null;
  });
  const remedy =
    "Mark failed runs in an error column, remove the rows of runs that were never made, or pass --drop.";
  reading.warnings.push(...aboutMissingScores(data, remedy));
  return data;
}

/** The unit that a column's name states, as "latency_s", "Time (sec)" and "totalSeconds" do. */
function unitIn(column = ""): "ms" | "s" {
  const words = column.toLowerCase().replace(/(milli|micro|nano|[µμ])[\s_-]*sec\w*/, "");
  return /((^|\P{L})(s|secs?)|seconds?)\P{L}*$/u.test(words) ? "s" : "ms";
}

function outcomeOf(outcome: Outcome, row: Row, column: number, numbers: NumberReader): number {
  if (outcome === "pick") return pickOf(cellText(row[column]));
  if (outcome === "rank") {
    const rank = numbers.readAmount(row, column);
    if (rank < 1)
      throw new BadRow(
        `The rank is ${rank}, and ranks start at 1. Leave it blank if it is unranked, or add 1 to every rank.`,
      );
    return Number.isNaN(rank) ? UNRANKED : -rank;
  }
  const score = numbers.readScore(row, column);
  return Number.isNaN(score) ? UNSCORED : score;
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

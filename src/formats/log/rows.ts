// Reads the rows of one file, each of which is a request or feedback on one.

import { InputError, type Warning } from "../../core/errors.ts";
import { segmentText } from "../../core/segment-text.ts";
import { listOf, quote } from "../../core/words.ts";
import { NumberReader } from "../numbers.ts";
import { OutputTexts } from "../output-texts.ts";
import { Reading } from "../reading.ts";
import { cellName, cellText, isMissing, numberedName, type Row } from "../rows.ts";
import { failureIn, msPerUnit } from "../shapes/long-rows.ts";
import { BadRow, findColumn, forEachRow, idIn, type Table } from "../table.ts";
import {
  type LogColumns,
  type LogOptions,
  logColumns,
  probabilityColumn,
  spareColumns,
} from "./columns.ts";
import type { Assignment, Requests } from "./requests.ts";
import type { Sample } from "./sample.ts";

/** What the files have in common, as they are read in turn. */
export interface Shared {
  readonly requests: Requests;
  readonly warnings: Warning[];
  readonly sample: Sample;
  /** A column that an earlier reading found to group the users. */
  readonly sticky: string | undefined;
  score?: string;
  cluster?: string;
  recordsErrors?: boolean;
}

export async function readRows(table: Table, options: LogOptions, shared: Shared): Promise<void> {
  const { factors, skipInvalid } = options;
  const reading = new Reading(
    { table, options: { factors, skipInvalid } },
    {},
    {},
    new OutputTexts(),
  );
  const first = logColumns(table, options, shared.score);
  const numbers = new NumberReader(
    table,
    [first.probability, first.score, first.cost, first.latency, ...first.metrics],
    options.decimal,
  );
  const needsChance = probabilityColumn(options) !== undefined;
  let [at, width, isLog, sticky] = [first, 0, false, -1];
  let [spare, names]: [number[], string[]] = [[], []];
  // A key of JSON that few rows have may first appear anywhere.
  const locate = (): void => {
    at = logColumns(table, options, shared.score);
    width = table.columns.length;
    sticky = shared.sticky === undefined ? -1 : findColumn(table, shared.sticky);
    spare = spareColumns(table, at);
    names = spare.map((column) => table.columns[column]);
    isLog = (at.config >= 0 || at.factors.length > 0) && (at.probability >= 0 || !needsChance);
    shared.score ??= table.columns[at.score];
    shared.recordsErrors ||= at.error >= 0;
  };
  const missing = new Set(options.missing?.map((marker) => String(marker).toLowerCase()));
  const scoreIn = (row: Row): number => {
    if (at.score < 0) return Number.NaN;
    const text = cellText(row[at.score]).toLowerCase();
    if (text === "" || missing.has(text)) return Number.NaN;
    const score = THUMBS.get(text) ?? numbers.readScore(row, at.score);
    return missing.size > 0 && missing.has(String(score)) ? Number.NaN : score;
  };
  const note = (id: string, { config, probability, cluster }: Assignment, row: Row): void => {
    if (cluster !== "") shared.cluster ??= shared.sticky ?? table.columns[at.cluster];
    shared.sample.offer(() => ({
      id,
      config: config.id,
      weight: 1 / probability,
      user: String(cluster),
      names,
      cells: spare.map((column) => labelIn(row[column])),
    }));
  };
  const milliseconds = msPerUnit(options);

  await forEachRow(
    table,
    (row) => {
      if (width !== table.columns.length) locate();
      const id = keyIn(cellAt(row, at.example));
      const assignment = isLog ? assignmentIn(row, at, sticky, reading, numbers) : undefined;
      if (!assignment && id === "")
        throw new BadRow(
          "This row has no config with its probability, so it can only be feedback, and it has no request's id. Name those columns with --config, --probability and --example.",
        );
      if (assignment) note(id, assignment, row);
      const outcomes = [
        scoreIn(row),
        numbers.readAmount(row, at.cost),
        numbers.readAmount(row, at.latency) * milliseconds,
        ...at.metrics.map((column) => numbers.readScore(row, column)),
      ];
      shared.requests.add(id, assignment, outcomes, failureIn(table, row, at));
    },
    (problem, line) => reading.reject(problem, line),
  );
  reading.settle();
  shared.warnings.push(...reading.warnings);
  if (
    isLog ||
    [at.score, at.cost, at.latency, at.error, ...at.metrics].some((column) => column >= 0)
  )
    return;
  const message = `This has no requests with their configs and probabilities, and no feedback under the name ${quote(shared.score ?? "score")}. Its columns are ${listOf(table.columns.map(quote), 16)}. Name the right ones with --config, --probability and --score.`;
  throw new InputError("unknown-shape", message, { file: table.file });
}

/** A longer text is no user's id, and a sample of such texts could fill the memory. */
const LONGEST_LABEL = 1000;

function labelIn(cell: unknown): string {
  const label = keyIn(cell);
  return label.length > LONGEST_LABEL ? "" : label;
}

const THUMBS = new Map([
  ["up", 1],
  ["down", 0],
]);

/** A column that a file lacks is at -1, and looking that up in an array is slow. */
function cellAt(row: Row, column: number): unknown {
  return column < 0 ? undefined : row[column];
}

/** A user's id. A whole number is kept as one, since a million of those are far quicker to look up than their texts. */
function userIn(cell: unknown): string | number {
  if (typeof cell === "number" && Number.isSafeInteger(cell) && cell >= 0 && cell < 1e15)
    return cell;
  const id = keyIn(cell);
  return /^(0|[1-9]\d{0,14})$/.test(id) ? Number(id) : id;
}

/** An id that is the same in two files, though one of them went through a spreadsheet or pandas. */
function keyIn(cell: unknown): string {
  const id = idIn(cell);
  if (isMissing(id)) return "";
  return id.endsWith(".0") ? numberedName(id) : id;
}

/**
 * Undefined for a row of feedback, which has no config and no probability.
 * @param sticky A column that groups the users, or -1. A user with nothing in it stands alone.
 */
function assignmentIn(
  row: Row,
  at: LogColumns,
  sticky: number,
  reading: Reading,
  numbers: NumberReader,
): Assignment | undefined {
  const levels = at.factors.map((column) => cellName(row[column]));
  const config =
    levels.length === 0 || levels.includes("")
      ? reading.configNamed(cellAt(row, at.config))
      : reading.configWith(levels.join("/"), levels);
  const probability = numbers.read(row, at.probability);
  if (config < 0 && Number.isNaN(probability)) return undefined;
  if (config < 0) throw new BadRow("This request has no config. Fill it in on every request.");
  if (at.probability >= 0 && !(probability > 0 && probability <= 1))
    throw new BadRow(
      `Column ${quote(reading.table.columns[at.probability])} has ${quote(cellText(row[at.probability]))}. It must be the chance that the request had of getting its config: above 0, and at most 1.${probability === 0 ? " If it was rounded, save the log again with every digit." : ""}`,
    );
  const group = sticky < 0 ? "" : keyIn(row[sticky]);
  return {
    config: reading.builder.configs[config],
    probability,
    cluster: group ? `\0${group}` : userIn(cellAt(row, at.cluster)),
    segment: at.segment.map((column) => segmentText(cellName(row[column]))),
    policyChoice: cellName(cellAt(row, at.policyChoice)),
    policyHash: cellName(cellAt(row, at.policyHash)),
    time: cellText(cellAt(row, at.time)),
    candidates: cellName(cellAt(row, at.candidates)),
    route: cellText(cellAt(row, at.route)),
    text: at.text < 0 ? undefined : cellText(row[at.text]),
  };
}

import { closeSync, openSync, writeFileSync } from "node:fs";
import { InputError, type Warning } from "../core/errors.ts";
import { shellWord } from "../core/words.ts";
import { type AnalysisSettings, DEFAULT_SETTINGS } from "../decide/settings.ts";
import { fileError, STDIN } from "../formats/text.ts";
import { analyseSweep } from "../results/analyse.ts";
import { longCsv } from "../results/export.ts";
import type { Design } from "../spec/schema.ts";
import { refuseToOverwrite } from "./files.ts";
import type { FitOptions } from "./fit.ts";
import { checkOptions, flag, flagOf, type SweepOptions, sweepOptions, text } from "./options.ts";
import { inputsOf } from "./source.ts";
import { withStoredSweep } from "./stored.ts";

export interface ExportOptions extends SweepOptions {
  /** The CSV file to write. Without it, the text is returned. */
  readonly out?: string;
  /** Add a column with the outputs themselves. */
  readonly outputs?: boolean;
  /** Only this judge's, metric's or reviewer's verdicts. */
  readonly judge?: string;
}

export interface Exported {
  readonly schemaVersion: 1;
  readonly file: string | null;
  /** The text, when no file was named. */
  readonly csv: string | null;
  readonly rows: number;
  /** What makes `fit` give the sweep's result from the file: as options, and as a command. */
  readonly options: FitOptions;
  readonly command: string;
  readonly warnings: readonly Warning[];
}

/**
 * Writes a stored sweep's judgments as a long CSV.
 * @throws InputError
 */
export async function exportJudgments(
  design: string | Design,
  options: ExportOptions = {},
): Promise<Exported> {
  checkOptions({ ...sweepOptions, out: text, outputs: flag, judge: text }, options);
  const { out } = options;
  if (out !== undefined && /\.(ya?ml|jsonl?|db|[cm]?[jt]s)$/i.test(out)) {
    throw new InputError(
      "bad-option",
      "export writes CSV, and would overwrite this. Name a .csv file.",
      { file: out },
    );
  }
  if (out !== undefined) refuseToOverwrite(out, await inputsOf(design));
  return withStoredSweep(design, options, ({ db, sweep, stopped, warnings }) => {
    const { settings, result } = analyseSweep(db, sweep, stopped, options, { prior: 2 });
    const { renamed, pieces } = longCsv(db, sweep, options);
    let [csv, rows] = ["", 0];
    const write = (piece: string, to?: number): void => {
      if (to === undefined) csv += piece;
      else writeFileSync(to, piece);
    };
    let descriptor: number | undefined;
    try {
      descriptor = out === undefined ? undefined : openSync(out, "w");
      for (const piece of pieces) {
        write(piece.text, descriptor);
        rows += piece.rows;
      }
    } catch (error) {
      throw out !== undefined && (error as NodeJS.ErrnoException).syscall
        ? fileError(error, out)
        : error;
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }

    const changed = Object.entries({ ...settings, ...sweep.design.analysis }).filter(
      ([name, value]) => String(value) !== String(DEFAULT_SETTINGS[name as keyof AnalysisSettings]),
    );
    // Naming a score column would make it the outcome, unless the picks are named too.
    const outcome = renamed.score && sweep.design.judgeMetric === null ? { pick: "pick" } : {};
    const fitOptions: FitOptions = {
      factors: sweep.design.factors,
      ...outcome,
      ...renamed,
      ...Object.fromEntries(changed),
    };
    const words = Object.entries(fitOptions).flatMap(([name, value]) => [
      flagOf(name),
      Array.isArray(value) ? value.map(listItem).join(",") : String(value),
    ]);
    return {
      schemaVersion: 1,
      file: out ?? null,
      csv: out === undefined ? csv : null,
      rows,
      options: fitOptions,
      command: `bestworst fit ${[out ?? STDIN, ...words].map(shellWord).join(" ")}`,
      warnings: [
        ...warnings,
        ...result.warnings.filter(({ code }) =>
          ["too-few-votes", "no-vote", "uneven-scores", "all-zero"].includes(code),
        ),
      ],
    };
  });
}

function listItem(item: string): string {
  return item.replace(/[\\,]/g, "\\$&");
}

import type { Dataset } from "../../core/dataset.ts";
import { exampleId } from "../../core/dataset.ts";
import { forEachRun } from "../../core/runs.ts";
import { listOf, quote } from "../../core/words.ts";
import type { RunTally } from "../../stats/tally.ts";
import type { AnalysisSettings } from "../settings.ts";

/** What a check is given. */
export interface Checked {
  readonly data: Dataset;
  readonly settings: AnalysisSettings;
  readonly tallies: readonly RunTally[];
  /** The configs that a decision is to be made among. */
  readonly among: readonly number[];
}

const ROWS_SHOWN = 3;

export function idsOf({ configs }: Dataset, indices: readonly number[]): string[] {
  return indices.map((index) => configs[index].id);
}

/** A sentence that points to the first few runs that pass a test. */
export function forInstance(data: Dataset, test: (run: number) => boolean): string {
  const { config, line } = data.runs;
  const shown: string[] = [];
  forEachRun(data.runs, (run, example) => {
    if (shown.length === ROWS_SHOWN || !test(run)) return;
    const place = line && line[run] > 0 ? ` (line ${line[run]})` : "";
    shown.push(
      `${data.configs[config[run]].id} on example ${quote(exampleId(data, example))}${place}`,
    );
  });
  return `See ${listOf(shown)}.`;
}

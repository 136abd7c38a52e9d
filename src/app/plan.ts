import { existsSync } from "node:fs";
import { z } from "zod";
import { SweepView } from "../results/sweep.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import { type LoadedDesign, loadDesign } from "../spec/load.ts";
import type { Design } from "../spec/schema.ts";
import { DesignSource } from "../spec/source.ts";
import { type Database, IN_MEMORY } from "../store/database.ts";
import { Ledger } from "../store/ledger.ts";
import { Results } from "../store/results.ts";
import { forecast, type Plan } from "../sweep/forecast.ts";
import { analysePower, type PowerOptions } from "../sweep/power.ts";
import { type Staged, select, stage } from "../sweep/stage.ts";
import { checkOptions, flag, type SweepOptions, sweepOptions, text } from "./options.ts";
import { workRootOf } from "./paying.ts";
import { storePath, withStore } from "./stored.ts";

export interface PlanOptions extends SweepOptions, PowerOptions {
  /** Overrides the design's `budget.maxCost`. */
  readonly maxCost?: number;
  /** Accept the edits since the last run as changing no output. */
  readonly keepOutputs?: boolean;
  /** Try failed runs, and judgments and scores that got no answer, again. */
  readonly retryErrors?: boolean;
  /** Of the examples and other text files, when they are not UTF-8. */
  readonly encoding?: string;
}

export const planOptions = {
  ...sweepOptions,
  limit: z.int().min(1).optional(),
  maxCost: z.number().min(0).optional(),
  effect: z.number().gt(0).lt(1).optional(),
  trials: z.int().min(0).max(10_000).optional(),
  keepOutputs: flag,
  retryErrors: flag,
  encoding: text,
};

export const DEFAULT_LABEL = "default";

/**
 * Says what `run` would do and roughly what it would cost. It calls nothing and stores nothing.
 * @throws InputError
 */
export async function plan(design: string | Design, options: PlanOptions = {}): Promise<Plan> {
  checkOptions(planOptions, options);
  const source = await DesignSource.open(design);
  const experiment = await loadDesign(source, options.encoding);
  const file = storePath(source, options);
  return withStore(existsSync(file) ? file : IN_MEMORY, (db) =>
    db.consistently(() => preview(db, file, experiment, options, "plan").plan),
  );
}

/** With this many examples for each config, `run` does not stop to simulate its chances. */
const PLENTY_OF_EXAMPLES = 50;

export function preview(
  db: Database,
  file: string,
  experiment: LoadedDesign,
  options: PlanOptions,
  purpose: "plan" | "run",
): { staged: Staged; examples: string[]; sets: PlannedSet[]; plan: Plan } {
  const { label = DEFAULT_LABEL, maxCost = experiment.settings.budget?.maxCost } = options;
  const staged = stage(db, experiment, label, options);
  const view = new SweepView(staged, label, new Results(db, staged.id));
  const selected = select(staged.examples, options);
  const sets = view.inScope(staged.plan, selected);
  const sources = {
    experiment,
    view,
    ledger: new Ledger(db, staged.id),
    workRoot: workRootOf(file),
  };
  const { plan: calls, prices } = forecast(sources, staged, [...sets, ...staged.possible], {
    ...options,
    maxCost,
  });
  const units = selected.size * experiment.sampling.repeats;
  // A run with --limit is a trial of the set-up, and is not meant to decide.
  const isInDoubt =
    calls.runs > 0 && options.limit === undefined && units < PLENTY_OF_EXAMPLES * calls.configs;
  const prospects =
    purpose === "plan" || isInDoubt
      ? analysePower(db, staged, units, options, purpose === "plan" ? prices : undefined)
      : null;
  return { staged, examples: [...selected], sets, plan: { ...calls, prospects } };
}

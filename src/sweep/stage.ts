import { InputError } from "../core/errors.ts";
import type { Fields } from "../core/json.ts";
import { quote, suggest } from "../core/words.ts";
import { extendPlan, type PlannedSet } from "../sampling/plan.ts";
import { describeChanges } from "../spec/changes.ts";
import type { LoadedDesign } from "../spec/load.ts";
import { type Resolution, toStored } from "../spec/stored.ts";
import type { Database } from "../store/database.ts";
import { type ExampleRow, type SweepKind, type SweepRow, Sweeps } from "../store/sweeps.ts";

/** Which examples to work on. */
export interface Selection {
  /** Only those with this `split`. */
  readonly split?: string;
  /** Only the first so many. */
  readonly limit?: number;
}

/** A sweep as it is, or is about to be, stored. */
export interface SweepState extends Resolution {
  /** 0 for one that is not stored yet. */
  readonly id: number;
  readonly label: string;
  readonly plan: readonly PlannedSet[];
}

export interface Staged extends SweepState {
  /** The end of `plan`, which is not stored yet. */
  readonly added: readonly PlannedSet[];
  /** What an adaptive sweep may yet add, if it gave one set to each example left. */
  readonly possible: readonly PlannedSet[];
  readonly changes: readonly string[];
}

export function loadSweep(db: Database, { id, label, design }: SweepRow): SweepState {
  const sweeps = new Sweeps(db);
  return {
    id,
    label,
    design: JSON.parse(design),
    examples: sweeps.examples(id),
    plan: sweeps.sets(id),
  };
}

export function select(
  examples: readonly { readonly id: string; readonly split?: string | null }[],
  { split, limit }: Selection,
): Set<string> {
  const chosen = examples.filter(
    (example) => split === undefined || example.split?.toLowerCase() === split.toLowerCase(),
  );
  if (split !== undefined && chosen.length === 0) {
    const splits = [...new Set(examples.flatMap((example) => example.split ?? []))];
    throw new InputError(
      "unknown-split",
      `No example has the split ${quote(split)}. ${suggest(split, splits)}`,
    );
  }
  return new Set(chosen.slice(0, limit).map((example) => example.id));
}

/** Works out what a run would make of the store, and writes nothing. */
export function stage(
  db: Database,
  experiment: LoadedDesign,
  label: string,
  options: Selection & { readonly keepOutputs?: boolean },
): Staged {
  const row = new Sweeps(db).find(experiment.name, label);
  const before = row && loadSweep(db, row);
  const resolution = toStored(experiment, before, options.keepOutputs);
  const configs = resolution.design.configs.flatMap((config, number) =>
    config.live ? [number] : [],
  );
  const planned = before?.plan ?? [];
  const everPlanned = new Set(planned.flatMap((set) => set.configs));
  const changes = before ? describeChanges(before, resolution) : [];
  const { sampling } = experiment;
  const request = {
    sampling,
    examples: [...select(resolution.examples, options)],
    configs,
    planned,
  };
  const newcomers = configs.filter(
    (number) => !before?.design.configs[number]?.live && !everPlanned.has(number),
  );
  const isAdaptive = sampling.strategy === "adaptive";
  const mustPass = request.examples.filter((id) => experiment.examples.get(id)?.example.mustPass);
  const added = isAdaptive ? [] : extendPlan({ ...request, newcomers, mustPass });
  const possible =
    isAdaptive && (row?.stopped !== "decided" || changes.length > 0)
      ? extendPlan({
          ...request,
          newcomers: [],
          sampling: { ...sampling, strategy: "random", setsPerExample: 1 },
        })
      : [];
  return {
    ...resolution,
    id: before?.id ?? 0,
    label,
    plan: [...planned, ...added],
    added,
    possible,
    changes,
  };
}

/** Stores what was staged, and returns the sweep's id. */
export function commit(
  db: Database,
  experiment: LoadedDesign,
  staged: Pick<Staged, "design" | "examples" | "label" | "added">,
  redact: (text: string) => string,
  kind?: SweepKind,
): number {
  function* examples(): Generator<ExampleRow & { fields: string }> {
    for (const row of staged.examples)
      yield { ...row, fields: redact(JSON.stringify(experiment.examples.get(row.id)?.example)) };
  }
  const { design, label, added } = staged;
  const clean = (written: unknown, hidden?: string): Fields =>
    JSON.parse(
      JSON.stringify(written, (key, value: unknown) =>
        key === hidden ? undefined : typeof value === "string" ? redact(value) : value,
      ),
    );
  // A policy is given the levels' values from here, so those are kept whole.
  const settings = {
    ...clean(design.settings, "headers"),
    factors: clean(experiment.settings.factors),
  };
  return new Sweeps(db, kind).begin(
    { name: design.name, label, design: JSON.stringify({ ...design, settings }) },
    examples(),
    added,
  );
}

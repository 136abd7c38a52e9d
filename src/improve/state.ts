// A search's label: the user's design with the proposed levels added to it.
import type { Config } from "../core/dataset.ts";
import { InputError } from "../core/errors.ts";
import { canonicalJson } from "../core/json.ts";
import { quote, suggest } from "../core/words.ts";
import type { Proposer } from "../providers/proposer.ts";
import { Sweep } from "../results/sweep.ts";
import type { GridConfig } from "../sampling/grid.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import { editedImports } from "../spec/imports.ts";
import type { LoadedDesign } from "../spec/load.ts";
import { readDesign, saveDesign } from "../spec/save.ts";
import {
  type StoredDesign,
  type StoredImprovement,
  searchBasis,
  toStored,
} from "../spec/stored.ts";
import type { Store } from "../store/store.ts";
import type { SweepContext } from "../sweep/tasks.ts";
import { reuse } from "./reuse.ts";
import { Exposure, SPLITS, splitsOf } from "./splits.ts";

const MOST_CONFIGS = 128;

/** Refuses what cannot be improved, and gives the proposer. */
export function checkImprovable(
  { settings, proposer, grid }: LoadedDesign,
  factor: string,
): Proposer {
  const refuse = (message: string): InputError => new InputError("cannot-improve", message);
  const { factors, judge, runner } = settings;
  if (!Object.hasOwn(factors, factor))
    throw refuse(`${quote(factor)} is not a factor. ${suggest(factor, Object.keys(factors))}`);
  const [odd] =
    Object.entries(factors[factor]).find(([, value]) => typeof value !== "string") ?? [];
  if (odd !== undefined)
    throw refuse(
      `Only text can be improved, and the level ${quote(odd)} is not text. Name a factor such as a prompt.`,
    );
  if (runner.replay)
    throw refuse(
      "A replay has no outputs for a new level. Give the design a runner that makes them.",
    );
  if (judge.human)
    throw refuse(
      "A search needs a judge that answers at once. Give the design a model, a module or a metric as its judge.",
    );
  if (grid.length > MOST_CONFIGS)
    throw refuse(
      `A search can start from at most ${MOST_CONFIGS} configs, and this design has ${grid.length}. Run a sweep first, and list the best under only.`,
    );
  if (proposer) return proposer;
  throw refuse(
    'The design names nothing to write new levels. Add a proposer, or a helper:\n  proposer: { llm: { model: "provider:name" } }',
  );
}

/** The label of this very search if it was begun before, and else a new one. */
export function labelFor(
  store: Store,
  loaded: LoadedDesign,
  factor: string,
  named?: string,
): string {
  const basis = searchBasis(loaded, factor);
  const isSame = (design: StoredDesign): boolean =>
    design.improvement?.basis === basis &&
    editedImports(design, toStored(loaded, design)).length === 0;
  const others = store.all("improvement").filter((record) => !isSame(readDesign(record)));
  const taken = [...store.labels("sweep"), ...others.map(({ row }) => row.label)];
  if (named !== undefined && taken.includes(named))
    throw new InputError(
      "label-taken",
      `The label ${quote(named)} is of a sweep, or of a search on another design. Choose another.`,
    );
  for (let number = 1; ; number++) {
    const label = named ?? `improve-${factor}${number > 1 ? `-${number}` : ""}`;
    if (!taken.includes(label)) return label;
  }
}

export class SearchState {
  /** The user's own, with each example under the split that the search gave it. */
  readonly loaded: LoadedDesign;
  progress: StoredImprovement;
  context: SweepContext;

  /** Opens the label or, if it is new, begins it with what the labels `from` have stored. */
  constructor(
    readonly store: Store,
    given: LoadedDesign,
    readonly label: string,
    { factor, from }: { factor: string; from: readonly Sweep[] },
  ) {
    const record = store.find("improvement", label);
    const sources = record ? [] : from;
    const before = record
      ? readDesign(record)
      : sources[0] && { ...sources[0].design, configs: [] };
    const { splits, isSplitMade } =
      record && before
        ? {
            splits: new Map(before.examples.map(({ id, split }) => [id, split ?? ""])),
            isSplitMade: false,
          }
        : splitsOf(given, new Exposure(store).shown());
    this.loaded = {
      ...given,
      examples: new Map(
        [...given.examples].map(([id, entry]) => [
          id,
          { ...entry, example: { ...entry.example, split: splits.get(id) } },
        ]),
      ),
    };
    this.progress = (record && before?.improvement) || {
      factor,
      basis: searchBasis(given, factor),
      isSplitMade,
      model: given.proposer?.model,
      proposals: [],
      entered: [],
    };
    this.context = store.atomically(() => {
      const context = this.saved(before);
      if (sources.length === 0) return context;
      const { sweep } = context;
      const tuning = new Set(this.examplesIn(SPLITS.tuning));
      const found = sources.flatMap((source) => reuse(source, context, tuning));
      const sets = [
        ...new Map(found.map((set) => [canonicalJson([set.example, set.configs]), set])).values(),
      ];
      sweep.record.addSets(sets);
      this.progress = {
        ...this.progress,
        borrowed: new Set(
          sets.flatMap(({ example, configs }) => configs.map((config) => `${config} ${example}`)),
        ).size,
      };
      return this.saved(sweep.design);
    });
  }

  examplesIn(split: string): string[] {
    return [...this.loaded.examples].flatMap(([id, { example }]) =>
      example.split === split ? [id] : [],
    );
  }

  /** The user's design with the accepted proposals as levels. */
  extended(state = this.progress): LoadedDesign {
    const { settings, grid } = this.loaded;
    const accepted = state.proposals
      .filter(({ rejected }) => !rejected)
      .map(({ name, value }) => [name, value]);
    const factors = {
      ...settings.factors,
      [state.factor]: { ...settings.factors[state.factor], ...Object.fromEntries(accepted) },
    };
    const configOf = (levels: Config["levels"]): GridConfig => ({
      id: Object.keys(factors)
        .map((name) => levels[name])
        .join("/"),
      levels,
      values: Object.fromEntries(
        Object.keys(factors).map((name) => [name, factors[name][levels[name]]]),
      ),
    });
    return {
      ...this.loaded,
      settings: { ...settings, factors },
      grid: [...grid, ...state.entered.map(configOf)],
    };
  }

  private saved(before: StoredDesign | undefined): SweepContext {
    const plugins = this.extended();
    const design = { ...toStored(plugins, before), improvement: this.progress };
    const { store, label } = this;
    const record = saveDesign(store, ["improvement", label], design, plugins.examples, []);
    return { plugins, store, sweep: new Sweep(record, design) };
  }

  change(changes: Partial<StoredImprovement>): void {
    this.progress = { ...this.progress, ...changes };
    this.context = this.saved(this.context.sweep.design);
  }

  addSets(sets: readonly PlannedSet[]): void {
    const { record, design, plan } = this.context.sweep;
    record.addSets(sets);
    this.context = { ...this.context, sweep: new Sweep(record, design, [...plan, ...sets]) };
  }

  /** Whether the user's grid has this config with the level that a lineage began from. */
  allows(levels: Config["levels"], root: string): boolean {
    const wanted = canonicalJson({ ...levels, [this.progress.factor]: root });
    return this.loaded.grid.some((config) => canonicalJson(config.levels) === wanted);
  }
}

/** A level's ancestors from the user's own, and itself. */
export function lineageOf(state: StoredImprovement, level: string): string[] {
  const parent = state.proposals.find(({ name, rejected }) => name === level && !rejected)?.parent;
  return parent === undefined ? [level] : [...lineageOf(state, parent), level];
}

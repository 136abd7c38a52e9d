import { badOption } from "../core/errors.ts";
import { analysisOf } from "../decide/options.ts";
import { unsetIn } from "../providers/plugins.ts";
import type { Prices } from "../providers/pricing/prices.ts";
import { completionFor } from "../results/completion.ts";
import { changesTo, refusePattern } from "../results/find.ts";
import { gatherSweep } from "../results/gather.ts";
import { DEFAULT_LABEL } from "../results/options.ts";
import { withFormerJudge } from "../results/people/former-judge.ts";
import { reviewedOf } from "../results/people/reviewed-sets.ts";
import { select } from "../results/selection.ts";
import { Sweep } from "../results/sweep.ts";
import type { Completion } from "../sampling/complete.ts";
import { extendPlan, type PlannedSet } from "../sampling/plan.ts";
import { type LoadedDesign, pluginsOf } from "../spec/load.ts";
import { checkOverrides } from "../spec/overrides.ts";
import { readDesign } from "../spec/save.ts";
import { toStored } from "../spec/stored.ts";
import type { Store } from "../store/store.ts";
import { forecast, type Plan } from "./forecast.ts";
import type { PlanOptions } from "./options.ts";
import { analysePower } from "./power.ts";

/** What a run would make of the store. */
export interface Staged {
  /** The label as it would be once the run had begun. */
  readonly sweep: Sweep;
  /** The end of its plan, which is not stored yet. */
  readonly added: readonly PlannedSet[];
  /** The sets to finish. */
  readonly sets: readonly PlannedSet[];
  /** The ids of the selected examples. */
  readonly examples: readonly string[];
  readonly plan: Plan;
  /** With `complete`: all that the contenders lack now. */
  readonly completion?: Completion;
  /** The design's prices at the label's last run. */
  readonly pricesBefore: Prices;
}

/** With this many examples for each config, `run` does not stop to simulate its chances. */
const PLENTY_OF_EXAMPLES = 50;

/** Works out what a run would do, and writes nothing. */
export function stage(
  store: Store,
  loaded: LoadedDesign,
  options: PlanOptions,
  purpose: "plan" | "run",
): Staged {
  const { label = DEFAULT_LABEL, maxCost = loaded.settings.budget?.maxCost, retryErrors } = options;
  refusePattern(store, label);
  const record = store.find("sweep", label);
  const before = record && readDesign(record);
  const planned = record?.sets() ?? [];
  const last = record && new Sweep(record, before, planned);
  const design = withFormerJudge(
    toStored(loaded, before, options.keepOutputs),
    last,
    options.reviewed,
  );
  checkOverrides(design, analysisOf(options));
  const configs = design.configs.flatMap((config, number) => (config.live ? [number] : []));
  const changes = last ? changesTo(last, design, loaded) : [];
  const everPlanned = new Set(planned.flatMap((set) => set.configs));

  const { sampling } = design;
  const examples = [...select(design.examples, options)];
  const request = { sampling, examples, configs, planned };
  const newcomers = configs.filter(
    (number) => !before?.configs[number]?.live && !everPlanned.has(number),
  );
  const isAdaptive = sampling.strategy === "adaptive";
  const mustPass = examples.filter((id) => loaded.examples.get(id)?.example.mustPass);
  const added =
    isAdaptive || options.reviewed ? [] : extendPlan({ ...request, newcomers, mustPass });
  const sweep = new Sweep(record ?? store.blank(label), design, [...planned, ...added]);
  const sets = options.reviewed ? reviewedOf(sweep, sweep.sets(options)) : sweep.sets(options);
  if (options.reviewed && sets.length === 0)
    throw badOption(
      "--reviewed judges the whole sets that people have reviewed, and this label has none. Review some with bestworst view.",
    );
  const completion = options.complete ? completionToPlan(sweep, options) : undefined;
  // What an adaptive sweep may yet add, if it gave one set to each example left.
  const mayGrow =
    isAdaptive && !options.reviewed && (record?.row.stopped !== "decided" || changes.length > 0);
  const oneEach = { ...sampling, strategy: "random", setsPerExample: 1 } as const;
  const possible =
    completion?.sets ??
    (mayGrow ? extendPlan({ ...request, newcomers: [], sampling: oneEach }) : []);
  const { plan, prices } = forecast({ plugins: loaded, sweep, store }, [...sets, ...possible], {
    maxCost,
    retryErrors,
    changes,
  });
  const units = examples.length * sampling.repeats;
  // A run with --limit is a trial of the set-up, and is not meant to decide.
  const isInDoubt =
    plan.runs > 0 && options.limit === undefined && units < PLENTY_OF_EXAMPLES * plan.configs;
  const prospects =
    !completion && (purpose === "plan" || isInDoubt)
      ? analysePower(sweep, units, options, purpose === "plan" ? prices : undefined)
      : null;
  const missingVariables = unsetIn([...pluginsOf(loaded), loaded.helper]);
  return {
    sweep,
    added,
    sets,
    examples,
    completion,
    plan: {
      ...plan,
      prospects,
      missingVariables: purpose === "plan" ? missingVariables : [],
      ...(completion && { completing: completion.configs }),
    },
    pricesBefore: before?.settings.prices ?? {},
  };
}

function completionToPlan(sweep: Sweep, options: PlanOptions): Completion {
  if (options.reviewed)
    throw badOption("--complete adds sets, and --reviewed adds none. Remove one of them.");
  const { split, limit } = options;
  const overrides = analysisOf(options);
  const gathered = gatherSweep(sweep, { split, limit, overrides });
  if (gathered.gaps.finishedSets === 0)
    throw badOption(
      "--complete chooses the leading configs from this label's results, and it has none for the design as it is now. Run it without --complete first.",
    );

  return completionFor(sweep, gathered, options);
}

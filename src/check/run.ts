// Runs a check through the sweep's own loop. The method is its sampler.

import { requirePrices } from "../calls/budget.ts";
import { aboutEnding, aboutUnpriced, type Ending } from "../calls/ending.ts";
import { exceptHere } from "../calls/executor.ts";
import type { Dispatch } from "../calls/queue/dispatch.ts";
import { range } from "../core/column.ts";
import { InputError, type Warning } from "../core/errors.ts";
import { listOf, plural, quote } from "../core/words.ts";
import { analysisOf, overridden } from "../decide/options.ts";
import { hasEnded } from "../decide/result.ts";
import { DEFAULT_SETTINGS } from "../decide/settings.ts";
import { checkAccepted } from "../gate/other-metrics.ts";
import { fingerprint } from "../providers/fingerprint.ts";
import { openPlugins } from "../providers/plugins.ts";
import { select } from "../results/selection.ts";
import type { NextBatch } from "../sampling/adaptive.ts";
import { type LoadedDesign, pluginsOf } from "../spec/load.ts";
import { checkOverrides } from "../spec/overrides.ts";
import { saveDesign } from "../spec/save.ts";
import type { Store } from "../store/store.ts";
import { execute } from "../sweep/execute.ts";
import { callsNeeded } from "../sweep/needs.ts";
import type { SweepContext } from "../sweep/tasks.ts";
import type { Baseline } from "./baseline.ts";
import { type Review, review } from "./method/review.ts";
import type { Suite } from "./method/suite.ts";
import type { CheckOptions } from "./options.ts";
import { type Subject, SuiteReader } from "./read.ts";
import { CheckSweep, checkDesign, sourcesFor } from "./sweep.ts";

/** What a check found. `publishCheck` makes a `CheckResult` of it. */
export interface CheckFacts {
  readonly sweep: CheckSweep;
  readonly baseline: Baseline;
  readonly suite: ReturnType<SuiteReader["read"]>;
  readonly found: Review;
  readonly ending: Ending;
  readonly maxCost: number | undefined;
  readonly warnings: readonly Warning[];
}

interface Request {
  readonly store: Store;
  readonly loaded: LoadedDesign;
  readonly baseline: Baseline;
  /** Of the working tree, since a change may lie in a file that no fingerprint covers. */
  readonly state: string;
  readonly dispatch: Dispatch;
}

/** Refuses a design that a check cannot work on. */
export function requireCheckable({ settings, judges }: LoadedDesign): void {
  const refuse = (message: string): InputError => new InputError("cannot-check", message);
  if (settings.runner.replay)
    throw refuse("A check runs examples again, and a replay cannot. Use bestworst compare.");
  if (judges.length + Object.keys(settings.metrics).length === 0)
    throw refuse("A check cannot wait for people to judge. Give the design a metric or a judge.");
}

/** Runs or resumes the check of these two sides. Any change to either makes it a new one. */
export function runCheck(request: Request, options: CheckOptions): Promise<CheckFacts> {
  const { store, loaded, baseline, state } = request;
  const { maxCost = loaded.settings.budget?.maxCost } = options;
  const design = checkDesign(loaded, baseline, fingerprint(state, options.label));
  checkOverrides(design, analysisOf(options));
  const { acceptWorse = [] } = options;
  checkAccepted(
    acceptWorse,
    design.metrics.map(({ name }) => name),
  );
  requirePrices([...pluginsOf(loaded), baseline.agent?.runner ?? {}], maxCost);
  const given = overridden(design.analysis, analysisOf(options));
  const settings = { ...DEFAULT_SETTINGS, ...given, acceptWorse };
  const sides = design.configs.map((config) => config.fingerprint);
  const identity = fingerprint(sides, baseline.label?.record.row.token);
  const label = `${options.label ?? "check"}-${identity.slice(0, 12)}`;

  return store.whileLocked([label], async () => {
    const record = saveDesign(store, ["check", label], design, loaded.examples, []);
    const sources = baseline.label ? [baseline.label] : sourcesFor(store, record, design);
    const sweep = new CheckSweep(record, design, sources, baseline.label !== undefined);
    const { subjects, warnings } = subjectsOf(sweep, request, options);
    if (options.retryErrors)
      sweep.results.forgetFailures(
        "all",
        crashesThatCount(new SuiteReader(sweep, subjects, settings).read()),
      );
    const reader = new SuiteReader(sweep, subjects, settings);
    // A reader keeps what it has read, so the one that runs the check must not look before the grading is done.
    const wanted = review(new SuiteReader(sweep, subjects, settings).read()).wanted.length;
    const work = { sweep, subjects, reader, wanted };
    const ending = await runPairs(request, work, { ...options, maxCost });

    const suite = reader.read();
    const found = review(suite);
    const begun = suite.cases.filter(({ pairs }) => pairs.length > 0);
    const done = begun.filter((each) => !found.wanted.includes(each)).length;
    const isComplete = hasEnded(ending.stopped) && suite.cases.length > 0;
    const unscored = [...new Set(reader.gaps.noScores.values())];
    const message = `Some runs got no score from ${listOf(unscored, 3)}.`;
    return {
      sweep,
      baseline,
      suite,
      found: found.outcome === "pass" && !isComplete ? { ...found, outcome: "unfinished" } : found,
      ending,
      maxCost,
      warnings: [
        ...aboutEnding(ending, maxCost, done, suite.cases.length, "example"),
        ...baseline.warnings,
        ...warnings,
        ...(unscored.length > 0 ? [{ code: "no-score", message }] : []),
        ...(maxCost === undefined ? [] : aboutUnpriced(record.ledger.spend())),
      ],
    };
  });
}

/**
 * The keys of the failed runs that --retry-errors must keep. If it made them again, an agent that crashes
 * now and then would pass in the end. A candidate that never ran well may have had an outage, so it keeps none.
 */
function crashesThatCount(suite: Suite): string[] {
  const { stuck } = review(suite);
  const working = suite.cases.filter(({ pairs }) =>
    pairs.some(({ candidate }) => !candidate.failure),
  );
  const configs = new Set(working.map(({ config }) => config));
  return suite.cases
    .filter((subject) => configs.has(subject.config) && !stuck.includes(subject))
    .flatMap(({ pairs }) =>
      pairs.flatMap(({ baseline = [], candidate }) => [baseline, candidate].flat()),
    )
    .filter(({ failure }) => failure === "agent" || failure === "unknown")
    .map(({ key }) => key);
}

/** An example that a stored label does not have is checked only if it must pass. */
function subjectsOf(sweep: CheckSweep, { loaded, baseline }: Request, { split }: CheckOptions) {
  const all = baseline.pairs.flatMap((_, pair) =>
    [...select(sweep.design.examples, { split })].map((example) => ({
      example,
      baseline: 2 * pair,
      mustPass: loaded.examples.get(example)?.example.mustPass ?? false,
    })),
  );
  if (!baseline.label) return { subjects: all, warnings: [] };
  const isShared = (each: Subject): boolean => sweep.isShared(each.example, each.baseline);
  const idsOf = (subjects: Subject[]): string[] => [...new Set(subjects.map((s) => s.example))];
  const name = `Label ${quote(baseline.name)}`;
  const unrun = idsOf(
    all.filter((each) => isShared(each) && sweep.history(each.example, each.baseline).length === 0),
  );
  if (unrun.length > 0 || !all.some(isShared))
    throw new InputError(
      "no-shared-examples",
      `${name} has no run of ${listOf(unrun) || "any of today's examples"}. On the old code, run it to its end, with every config on every example. Or use --base.`,
    );
  const added = idsOf(all.filter((each) => !isShared(each) && !each.mustPass));
  const message = `${name} lacks ${plural(added.length, "example")}, or had another input, so the check leaves out ${listOf(added)}.`;
  return {
    subjects: all.filter((each) => isShared(each) || each.mustPass),
    warnings: added.length > 0 ? [{ code: "unshared-examples", message }] : [],
  };
}

interface Work {
  readonly sweep: CheckSweep;
  readonly subjects: readonly Subject[];
  readonly reader: SuiteReader;
  /** How many pairs the method wants now. With none, no key is needed. */
  readonly wanted: number;
}

async function runPairs(
  { store, loaded, baseline, dispatch }: Request,
  { sweep, subjects, reader, wanted }: Work,
  options: CheckOptions,
): Promise<Ending> {
  const { agent, pairs } = baseline;
  const agents = new Map(agent ? pairs.map((_, pair) => [2 * pair, agent]) : []);
  const context: SweepContext = { plugins: loaded, sweep, store, agents };
  const histories = subjects.map((each) => sweep.history(each.example, each.baseline));
  // All of a stored label's runs are evidence, so they are graded first.
  const stored = (sweep.isBaselineStored ? subjects : []).flatMap((each, index) =>
    range(histories[index].length).map((repeat) => ({
      ...sweep.pair(each.example, each.baseline, repeat),
      configs: [each.baseline],
    })),
  );

  // With a queue, only batches and the old code's runs are made here.
  const here = options.queue ? loaded.judges.filter(({ batched }) => batched) : pluginsOf(loaded);
  if (wanted + callsNeeded(context, stored).length > 0)
    await openPlugins([...here, agent?.runner], options.signal);
  const sampler = (): NextBatch => ({
    sets: review(reader.read()).wanted.map((subject) => reader.nextSet(subject)),
    decided: false,
    contenders: [],
    deploy: null,
  });
  const old = new Set(agent ? pairs.map((pair) => pair.baseline.id) : []);
  const hasWorked = histories.flat().some(({ output }) => output?.status === "ok");
  return dispatch(sweep.record, (queue) => {
    const executor = queue && exceptHere(queue, ({ name }) => old.has(name));
    return execute(context, stored, options, { executor, sampler, hasWorked });
  });
}

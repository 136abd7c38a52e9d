import { ROUNDING, requirePrices } from "../calls/budget.ts";
import { aboutEnding, aboutUnpriced, type Ending } from "../calls/ending.ts";
import { askHelper } from "../calls/helper.ts";
import type { Dispatch } from "../calls/queue/dispatch.ts";
import { problemOf } from "../calls/records.ts";
import { badOption, InputError, type Warning } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { money, plural } from "../core/words.ts";
import type { Analysis } from "../decide/analyse.ts";
import { analysisOf, overridden } from "../decide/options.ts";
import { hasEnded } from "../decide/result.ts";
import { DEFAULT_SETTINGS, MIN_EXAMPLES } from "../decide/settings.ts";
import { openPlugins } from "../providers/plugins.ts";
import { analyseSweep } from "../results/analyse.ts";
import type { Named } from "../results/available-steps.ts";
import { forgetFailures } from "../results/retries.ts";
import { checkSampleColumns } from "../results/sample.ts";
import { Sweep } from "../results/sweep.ts";
import { type LoadedDesign, pluginsOf } from "../spec/load.ts";
import { saveDesign } from "../spec/save.ts";
import type { Store } from "../store/store.ts";
import { execute } from "./execute.ts";
import type { Plan } from "./forecast.ts";
import type { RunOptions } from "./options.ts";
import { priceStoredRuns } from "./reprice.ts";
import { adaptiveSampler, completingSampler, type Sampler } from "./sampler.ts";
import { type Staged, stage } from "./stage.ts";

/** Refuses now what would otherwise go wrong after money was spent. */
export function checkRunnable(design: LoadedDesign, options: RunOptions): void {
  const { settings, sampling, grid } = design;
  const isPicked = settings.judge.metric === undefined;
  requirePrices(
    [...pluginsOf(design), design.helper ?? {}],
    options.maxCost ?? settings.budget?.maxCost,
  );
  if ((sampling.strategy === "adaptive" || options.complete) && options.boundary === "fixed") {
    throw badOption(
      `${options.complete ? "--complete" : "An adaptive sweep"} looks after every batch, so it needs the sequential boundary. Remove --boundary.`,
    );
  }
  const { model, adjust = [], by, scoreMargin } = { ...settings.analysis, ...analysisOf(options) };
  checkSampleColumns([...design.examples.keys()], (id) => design.examples.get(id)?.example ?? {}, {
    ...settings.analysis,
    ...analysisOf(options),
  });
  if (isPicked && (by === "score" || scoreMargin !== undefined))
    throw badOption(
      "by: score and scoreMargin are for a sweep that a metric judges, and this one has picks. Remove that setting.",
    );
  if (!isPicked && adjust.length > 0) {
    throw new InputError(
      "cannot-adjust",
      "A metric sees no positions and is not adjusted for length. Remove adjust.",
    );
  }
  if (
    isPicked &&
    model === "plackett-luce" &&
    Math.min(sampling.setSize, grid.length) > LIMITS.plackettLuceSetSize
  ) {
    throw new InputError(
      "set-too-large",
      `The plackett-luce model takes sets of up to ${LIMITS.plackettLuceSetSize}. Lower setSize, or use another model.`,
    );
  }
}

/** Runs or resumes a sweep whose label this process has locked, and analyses it. */
export async function runSweep(
  store: Store,
  design: LoadedDesign,
  options: RunOptions & Named,
  dispatch: Dispatch,
): Promise<Analysis> {
  const staged = stage(store, design, options, "run");
  const { added, sets, plan, pricesBefore } = staged;

  design.tasks?.expect(staged.examples, (message) =>
    options.onProgress?.({ done: 0, total: plan.sets, cost: plan.spent, message }),
  );
  // With a queue, only batches are sent from here, so only their judges need keys here.
  const calledHere = options.queue
    ? design.judges.filter(({ batched }) => batched)
    : pluginsOf(design);
  if (plan.runs + plan.judgeCalls + plan.metricCalls > 0)
    await openPlugins([...calledHere, design.helper], options.signal);
  options.onPlan?.(plan);

  const sweep = store.atomically(() => {
    const { label, design: stored, plan: planned } = staged.sweep;
    const saved = saveDesign(store, ["sweep", label], stored, design.examples, added);
    const begun = new Sweep(saved, stored, planned);
    priceStoredRuns(design, begun, pricesBefore);
    return begun;
  });
  const { record } = sweep;
  if (options.retryErrors) forgetFailures(sweep, sets, options.missing);
  const controls = { ...options, maxCost: plan.maxCost ?? undefined };
  const lastCallAt = record.ledger.lastCallAt();
  const sampler = samplerFor({ ...staged, sweep }, options);
  const ending = await dispatch(record, (executor) =>
    execute({ plugins: design, sweep, store }, sets, controls, { executor, sampler }),
  );

  const ran = sampler ? new Sweep(record, sweep.design) : sweep;
  const analysed = (): ReturnType<typeof analyseSweep> =>
    store.consistently(() => analyseSweep(ran, options, analysisOf(options), ending.stopped));
  let { analysis: result, losses } = analysed();
  const unlabelled: Warning[] = [];
  if (design.helper && !options.reviewed && hasEnded(ending.stopped)) {
    const requests = losses.requests(result.configs.map((config) => config.id));
    const quietly = { ...controls, onProgress: undefined };
    // The verdicts do not rest on these labels, so no fault of the helper's may cost them.
    const { stopped, note = `it stopped (${stopped})` } = await askHelper(
      design.helper,
      record,
      requests,
      design.settings,
      quietly,
    ).catch((error: unknown): Ending => {
      if (error instanceof InputError) return { stopped: "failing", note: error.message };
      throw error;
    });
    const silent = requests
      .map(({ key }) => record.results.replies.get(key))
      .find((row) => row?.failure || row?.fields === "{}");
    const cause =
      stopped === "finished"
        ? silent && `${problemOf(silent) ?? "its reply was empty"}. --retry-errors asks again.`
        : note;
    if (cause)
      unlabelled.push({
        code: "no-patterns",
        effect: "none",
        message: `The helper did not label all the judge's reasons: ${cause}`,
      });
    result = analysed().analysis;
  }
  // Someone may add to a sweep because of what it reported. A crash or an outage is no such choice.
  if (
    !options.reviewed &&
    ["finished", "budget"].includes(ending.stopped) &&
    result.fit.examples >= MIN_EXAMPLES
  )
    await record.ledger.commits.add(() =>
      record.recordLook(options.split, result.sweep?.finishedSets ?? 0),
    );

  const wasIdle = record.ledger.lastCallAt() === lastCallAt && hasEnded(ending.stopped);
  const notes = aboutRun(ending, plan, result, wasIdle ? lastCallAt : null);
  return { ...result, warnings: [...notes, ...unlabelled, ...result.warnings] };
}

/** What adds sets to the plan as the results come in, if anything does. */
function samplerFor(
  { sweep, sets, examples, plan, completion }: Staged,
  options: RunOptions,
): Sampler | undefined {
  const { split, limit, reviewed } = options;
  const overrides = analysisOf(options);
  if (completion)
    return completingSampler(sweep, [...sets, ...completion.sets], { split, limit }, overrides);
  if (plan.strategy !== "adaptive" || reviewed) return undefined;
  const settings = { ...DEFAULT_SETTINGS, ...overridden(sweep.design.analysis, overrides) };
  return adaptiveSampler(
    sweep,
    examples,
    settings,
    plan.cost && plan.cost / Math.max(1, plan.sets),
  );
}

function* aboutRun(
  ending: Ending,
  { maxCost, strategy }: Plan,
  { sweep, spend, configs, step }: Analysis,
  lastCallAt: number | null,
): Generator<Warning> {
  yield* aboutEnding(ending, maxCost, sweep?.finishedSets ?? 0, sweep?.plannedSets ?? 0);
  const ran = configs.filter(({ shown }) => shown > 0);
  if (hasEnded(ending.stopped) && ran.length > 0 && ran.every(({ errorRate }) => errorRate === 1)) {
    const message = "Every run failed. Fix the cause, then pass --retry-errors.";
    yield { code: "stopped-failing", message };
  }
  const isHeldByRules = step.because === "none-within-limits" || step.because === "rule-unknown";
  if (sweep?.stopped === "finished" && strategy === "adaptive" && !isHeldByRules) {
    const message =
      "The sweep has used all the examples that it was given, and some verdicts are not settled yet.";
    yield { code: "out-of-examples", message };
  }
  if (maxCost !== null && spend) yield* aboutUnpriced(spend);
  if (maxCost !== null && lastCallAt === null && (spend?.cost ?? 0) > maxCost + ROUNDING) {
    const message = `The label has cost ${money(spend?.cost ?? 0)}, which is over the budget of ${money(maxCost)}. Unless the budget was lowered, some calls cost more than was set aside for them, as when a server ignores maxTokens. Set maxCallCost to the most that one call can cost.`;
    yield { code: "over-budget", message };
  }
  if (lastCallAt !== null) {
    const message = `No call was made: these results were stored ${ago(Date.now() - lastCallAt)}. For fresh outputs, pass a new --label.`;
    yield { code: "stored-results", message };
  }
}

function ago(ms: number): string {
  const units = [
    ["day", 86_400_000],
    ["hour", 3_600_000],
    ["minute", 60_000],
  ] as const;
  const [unit, size] = units.find(([, length]) => ms >= length) ?? ["second", 1000];
  return `${plural(Math.floor(ms / size), unit)} ago`;
}

import { z } from "zod";
import { ask } from "../calls/helper.ts";
import { InputError, type Warning } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { plural } from "../core/words.ts";
import { hasEnded, type Result } from "../decide/result.ts";
import { DEFAULT_SETTINGS, MIN_EXAMPLES } from "../decide/settings.ts";
import { redactor } from "../providers/secrets.ts";
import { analyseSweep } from "../results/analyse.ts";
import { SweepView } from "../results/sweep.ts";
import { type LoadedDesign, loadDesign, pluginsOf } from "../spec/load.ts";
import type { Design } from "../spec/schema.ts";
import { DesignSource } from "../spec/source.ts";
import type { Database } from "../store/database.ts";
import { Ledger } from "../store/ledger.ts";
import { whileLocked } from "../store/lock.ts";
import { Results } from "../store/results.ts";
import { Sweeps } from "../store/sweeps.ts";
import { type Controls, type Ending, execute } from "../sweep/execute.ts";
import type { Plan } from "../sweep/forecast.ts";
import { commit } from "../sweep/stage.ts";
import { steerer } from "../sweep/steering.ts";
import {
  type AnalysisOptions,
  analysisOf,
  analysisOptions,
  checkOptions,
  controlOptions,
  flag,
  text,
} from "./options.ts";
import { aboutEnding, requirePrices, workRootOf } from "./paying.ts";
import { DEFAULT_LABEL, type PlanOptions, planOptions, preview } from "./plan.ts";
import { type Dispatch, withQueue } from "./queueing.ts";
import { storePath, withStore } from "./stored.ts";

export interface RunOptions extends PlanOptions, AnalysisOptions, Controls {
  /** Called once, before the first call is made. */
  readonly onPlan?: (plan: Plan) => void;
  /** Write the HTML report beside the store. The command does by default. */
  readonly report?: boolean;
  /** A Redis URL. The calls are then made by `worker` processes. */
  readonly queue?: string;
}

const runOptions = {
  ...planOptions,
  ...analysisOptions,
  ...controlOptions,
  onPlan: z.function().optional(),
  report: flag,
  queue: text,
};

/**
 * Runs or resumes a sweep, and analyses it. Only what the store lacks is paid for. A sweep that
 * stops early still gives a result, and `result.sweep.stopped` says why.
 * @throws InputError
 */
export async function run(design: string | Design, options: RunOptions = {}): Promise<Result> {
  checkOptions(runOptions, options);
  const source = await DesignSource.open(design);

  const experiment = await loadDesign(source, options.encoding);
  checkRunnable(experiment, options);
  const file = storePath(source, options);
  const locked = (dispatch: Dispatch) => (db: Database) =>
    whileLocked(file, experiment.name, [options.label ?? DEFAULT_LABEL], async () => {
      const result = await sweep(db, file, experiment, options, dispatch);
      return options.report
        ? await (await import("./report.ts")).withReportBeside(file, result)
        : result;
    });
  return withQueue(options.queue, experiment, (dispatch) => withStore(file, locked(dispatch)));
}

/** Refuses now what would otherwise go wrong after money was spent. */
function checkRunnable(experiment: LoadedDesign, options: RunOptions): void {
  const { settings, sampling, grid } = experiment;
  const isPicked = settings.judge.metric === undefined;
  requirePrices(
    [...pluginsOf(experiment), experiment.helper ?? {}],
    options.maxCost ?? settings.budget?.maxCost,
  );
  if (sampling.strategy === "adaptive" && options.boundary === "fixed") {
    throw new InputError(
      "bad-option",
      "An adaptive sweep looks after every batch, so it needs the sequential boundary. Remove --boundary.",
    );
  }
  const { model, adjust = [] } = { ...settings.analysis, ...analysisOf(options) };
  if (!isPicked && adjust.length > 0) {
    throw new InputError(
      "cannot-adjust",
      "A metric sees no slots and is not adjusted for length. Remove adjust.",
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

async function sweep(
  db: Database,
  file: string,
  experiment: LoadedDesign,
  options: RunOptions,
  dispatch: Dispatch,
): Promise<Result> {
  const { staged, examples, sets, plan } = preview(db, file, experiment, options, "run");
  const needsCalls = plan.runs + plan.judgeCalls + plan.metricCalls > 0;
  // With a queue, only batches are sent from here, so only their judges need keys here.
  const calledHere = options.queue
    ? experiment.judges.filter(({ batched }) => batched)
    : pluginsOf(experiment);
  if (needsCalls) for (const plugin of [...calledHere, experiment.helper]) await plugin?.open?.();
  options.onPlan?.(plan);

  const redact = redactor();
  const id = commit(db, experiment, staged, redact);
  const results = new Results(db, id);
  const ledger = new Ledger(db, id);
  if (options.retryErrors) results.forgetFailures();
  const view = new SweepView(staged, staged.label, results);
  const controls = { ...options, maxCost: plan.maxCost ?? undefined };
  const sweeps = new Sweeps(db);
  const lastCallAt = ledger.lastCallAt();
  const settings = { ...DEFAULT_SETTINGS, ...staged.design.analysis, ...analysisOf(options) };
  const steer =
    plan.strategy === "adaptive" ? steerer({ db, id, view, examples, settings }) : undefined;
  const context = { experiment, view, ledger, redact, workRoot: workRootOf(file) };
  const token = sweeps.find(experiment.name, staged.label)?.token ?? "";
  const ending = await dispatch(ledger, token, (executor) =>
    execute({ ...context, executor }, sets, controls, steer),
  );
  sweeps.end(id, ending.stopped);

  const analysed = (): ReturnType<typeof analyseSweep> =>
    db.consistently(() =>
      analyseSweep(
        db,
        { ...staged, id, plan: steer ? sweeps.sets(id) : staged.plan },
        ending.stopped,
        options,
        analysisOf(options),
      ),
    );
  let { result, losses } = analysed();
  const { helper } = experiment;
  const unlabelled: Warning[] = [];
  if (helper && hasEnded(ending.stopped)) {
    const requests = losses.requests(result.configs.map((config) => config.id));
    const desk = { helper, results, ledger, redact, settings: experiment.settings };
    // The verdicts do not rest on these labels, so no fault of the helper's may cost them.
    const { stopped, note = `it stopped (${stopped})` } = await ask(desk, requests, {
      ...controls,
      onProgress: undefined,
    }).catch((error: unknown): Ending => {
      if (error instanceof InputError) return { stopped: "failing", note: error.message };
      throw error;
    });
    if (stopped !== "finished")
      unlabelled.push({
        code: "no-patterns",
        message: `The helper did not label all the judge's reasons: ${note}`,
      });
    ({ result } = analysed());
  }
  // Someone may add to a sweep because of what it reported. A crash or an outage is no such choice.
  if (["finished", "budget"].includes(ending.stopped) && result.fit.examples >= MIN_EXAMPLES) {
    sweeps.recordLook(id, options.split, result.sweep?.finishedSets ?? 0);
  }
  const notes = [
    ...aboutRun(
      ending,
      plan,
      result,
      ledger.lastCallAt() === lastCallAt && hasEnded(ending.stopped) ? lastCallAt : null,
    ),
  ];
  return { ...result, warnings: [...notes, ...unlabelled, ...result.warnings] };
}

function* aboutRun(
  ending: Ending,
  { maxCost, strategy }: Plan,
  { sweep, spend, configs }: Result,
  lastCallAt: number | null,
): Generator<Warning> {
  yield* aboutEnding(ending, maxCost, sweep?.finishedSets ?? 0, sweep?.plannedSets ?? 0);
  const ran = configs.filter(({ shown }) => shown > 0);
  if (hasEnded(ending.stopped) && ran.length > 0 && ran.every(({ errorRate }) => errorRate === 1)) {
    const message = "Every run failed. Fix the cause, then pass --retry-errors.";
    yield { code: "stopped-failing", message };
  }
  if (sweep?.stopped === "finished" && strategy === "adaptive") {
    const message =
      "The examples ran out before everything was settled. Add examples or repeats and run again, or accept a wider --margin.";
    yield { code: "out-of-examples", message };
  }
  if (maxCost !== null && spend && spend.unpriced > 0) {
    yield {
      code: "unpriced-calls",
      message: `The budget cannot count ${plural(spend.unpriced, "call")} that reported no cost.`,
    };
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

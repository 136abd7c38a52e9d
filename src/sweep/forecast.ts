import type { Call } from "../providers/call.ts";
import { PRICES_AS_OF } from "../providers/prices.ts";
import { LABELLED } from "../results/losses.ts";
import { isSettled, type Member } from "../results/sweep.ts";
import type { PlannedSet, Sampling } from "../sampling/plan.ts";
import type { PowerAnalysis } from "../sampling/power.ts";
import type { CallSource } from "../store/ledger.ts";
import type { Asked } from "../store/results.ts";
import type { SweepContext } from "./context.ts";
import type { Staged } from "./stage.ts";
import { forGrader, runTask } from "./tasks.ts";

/** What a `run` would do now. Working it out calls nothing. */
export interface Plan {
  readonly schemaVersion: 1;
  readonly name: string;
  readonly label: string;
  /** If adaptive, the figures below are for one set on every example, and it may stop well before. */
  readonly strategy: Sampling["strategy"];
  readonly configs: number;
  readonly examples: number;
  readonly sets: number;
  /** Calls still to make. Identical outputs need no judge, and retries add calls. */
  readonly runs: number;
  readonly judgeCalls: number;
  readonly metricCalls: number;
  /** The most calls to the helper after those, to label the judge's reasons. `cost` leaves them out. */
  readonly helperCalls: number;
  /** Dollars, for the calls whose cost can be estimated; null if none can. */
  readonly cost: number | null;
  /** Calls that `cost` leaves out. */
  readonly unpricedCalls: number;
  readonly pricesAsOf: string;
  /** The label's dollars so far, and its cap. */
  readonly spent: number;
  readonly maxCost: number | null;
  /** How the design differs from the label's last run. */
  readonly changes: readonly string[];
  /** Null where it was not simulated. */
  readonly prospects: PowerAnalysis | null;
}

/** Stands for an output of about 500 tokens that does not exist yet. */
const TYPICAL_OUTPUT = { output: "word ".repeat(400), trace: undefined };
/** A payer's estimate is the mean over this many of its calls. */
const CALLS_SAMPLED = 20;

interface Tab {
  readonly kind: CallSource["kind"];
  readonly name: string;
  calls: number;
  readonly estimates: number[];
}

export function forecast(
  sources: Pick<SweepContext, "experiment" | "view" | "workRoot" | "ledger">,
  staged: Pick<Staged, "label" | "changes">,
  sets: readonly PlannedSet[],
  options: { readonly maxCost?: number; readonly retryErrors?: boolean },
): { plan: Plan; prices: { run: number | null; set: number | null } } {
  const { experiment, view, ledger } = sources;
  const tabs = new Map<string, Tab>();
  const counted = new Set<string>();
  const need = (
    kind: CallSource["kind"],
    name: string,
    key: string,
    prepare: () => Call<unknown>,
  ): void => {
    if (counted.has(key)) return;
    counted.add(key);
    const tab = tabs.get(`${kind} ${name}`) ?? { kind, name, calls: 0, estimates: [] };
    tabs.set(`${kind} ${name}`, tab);
    const estimate = tab.calls++ < CALLS_SAMPLED ? prepare().estimate : undefined;
    if (estimate) tab.estimates.push(estimate.typical);
  };
  const isDone = ({ output }: Member): boolean =>
    output !== undefined && !(options.retryErrors && output.status === "failed");
  const isAnswered = (asked: Asked | undefined): boolean =>
    isSettled(asked) && !(options.retryErrors && asked?.failure);

  for (const [index, set] of sets.entries()) {
    const members = view.members(set);
    const reference = view.reference(set.example);
    for (const member of reference ? [reference, ...members] : members) {
      if (isDone(member)) continue;
      need("run", view.design.configs[member.config].id, member.key, () =>
        experiment.runner.prepare(runTask(sources, set, member)),
      );
    }
    const exampleFingerprint = view.exampleFingerprint(set.example);
    if (reference && isDone(reference) && exampleFingerprint === undefined) continue;
    const grading = (): ReturnType<typeof forGrader> & { truncations: number } => ({
      ...forGrader(sources, set.example),
      truncations: 0,
    });

    for (const resolved of view.design.metrics) {
      const metric = experiment.metrics.get(resolved.name);
      if (!metric || "compute" in metric) continue;
      for (const member of members) {
        const known = exampleFingerprint && isDone(member);
        const key = known
          ? view.scoreKey(resolved, exampleFingerprint, member)
          : `${resolved.name} ${member.key}`;
        if (known && (member.output?.status !== "ok" || isAnswered(view.results.score(key))))
          continue;
        need("metric", resolved.name, key, () =>
          metric.prepare({ ...grading(), ...TYPICAL_OUTPUT, recorded: null, workDir: undefined }),
        );
      }
    }
    const ready = exampleFingerprint !== undefined && members.every(isDone);
    for (const ballot of view.ballots(exampleFingerprint ?? "", ready ? members : [])) {
      const size = ready ? ballot.candidates.length : members.length;
      if (size < 2 || (ready && isAnswered(view.results.judgment(ballot.key)))) continue;
      const judge = experiment.judges[ballot.judge];
      need(
        "judge",
        judge.name,
        ready ? ballot.key : `${index} ${ballot.judge} ${ballot.pass}`,
        () =>
          judge.prepare({
            ...grading(),
            outputs: Array.from({ length: size }, () => TYPICAL_OUTPUT),
          }),
      );
    }
  }

  // What a payer's calls have really cost beats any estimate from the length of a prompt.
  const history = new Map(
    ledger.meanCosts(experiment.name).map(({ kind, name, cost }) => [`${kind} ${name}`, cost]),
  );
  const stated = {
    run: experiment.settings.runner.maxCallCost,
    judge: experiment.settings.judge.maxCallCost,
    metric: undefined,
  };
  const totals = { run: 0, judge: 0, metric: 0, unpriced: 0, cost: null as number | null };
  const dollars = { run: 0, judge: 0, metric: 0 };
  for (const [key, { kind, calls, estimates }] of tabs) {
    const each =
      history.get(key) ??
      (estimates.length > 0 ? estimates.reduce((a, b) => a + b) / estimates.length : stated[kind]);
    totals[kind] += calls;
    dollars[kind] += (each ?? (kind === "metric" ? 0 : Number.NaN)) * calls;
    if (each === undefined) totals.unpriced += calls;
    else totals.cost = (totals.cost ?? 0) + each * calls;
  }
  const { cost: spent, possiblyBilled } = ledger.spend();
  const plan: Plan = {
    schemaVersion: 1,
    name: experiment.name,
    label: staged.label,
    strategy: experiment.sampling.strategy,
    configs: view.design.configs.filter((config) => config.live).length,
    examples: new Set(sets.map((set) => set.example)).size,
    sets: sets.length,
    runs: totals.run,
    judgeCalls: totals.judge,
    metricCalls: totals.metric,
    helperCalls:
      experiment.helper && experiment.judges.length > 0
        ? Math.min(LABELLED.configs, experiment.grid.length)
        : 0,
    cost: tabs.size === 0 ? 0 : totals.cost,
    unpricedCalls: totals.unpriced,
    pricesAsOf: PRICES_AS_OF,
    spent: (spent ?? 0) + possiblyBilled,
    maxCost: options.maxCost ?? null,
    changes: staged.changes,
    prospects: null,
  };
  const known = (price: number): number | null => (Number.isFinite(price) ? price : null);
  const ballots = view.design.judges.length * view.design.passes;
  const prices = {
    run: known((dollars.run + dollars.metric) / totals.run),
    set: ballots === 0 ? 0 : known((ballots * dollars.judge) / totals.judge),
  };
  return { plan, prices };
}

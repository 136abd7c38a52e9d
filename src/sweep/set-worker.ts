import { type Batches, judgeSource } from "../calls/batches.ts";
import { prepared } from "../calls/executor.ts";
import { judgmentRecord, outputRecord, problemOf, replyOf, scoreRecord } from "../calls/records.ts";
import { messageOf } from "../core/errors.ts";
import type { Metric, Score } from "../metrics/metric.ts";
import type { Unusable } from "../providers/grading.ts";
import { type Ballot, isSettled, MAX_TRIES, type Member } from "../results/sweep.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import type { StoredMetric } from "../spec/stored.ts";
import type { CallSource } from "../store/ledger.ts";
import type { Asked, OutputHead } from "../store/results.ts";
import type { SweepContext } from "./context.ts";
import { judgeTask, metricTask, runTask } from "./tasks.ts";

/** So many failures in a row mean that the set-up is broken; after a success, five times as many do. */
const FAILURES_TO_STOP = { run: 20, judge: 10, metric: 10 } as const;

/** Does whatever a set still lacks: its runs, then its scores and judgments. */
export class SetWorker {
  private readonly context: SweepContext;
  private readonly batches: Batches;
  /** Work under way, by key, so that two sets that need one thing pay for it once. */
  private readonly underWay = new Map<string, Promise<boolean>>();
  /** The failures in a row of the runner, and of each judge and metric. */
  private readonly streaks = new Map<string, { failures: number; allowed: number }>();
  private toldOfRedaction = false;
  private toldOfNoCost = false;
  private readonly note: (text: string) => string;

  constructor(context: SweepContext, batches: Batches) {
    this.context = context;
    this.batches = batches;
    this.note = (text) => context.caller.note(text);
  }

  /** Resolves to whether the set is now complete. */
  async finish(set: PlannedSet): Promise<boolean> {
    const { view } = this.context;
    const { example } = set;
    const reference = view.reference(example);
    if (reference && !(await this.ensureOutput({ example, repeat: 0 }, reference))) return false;
    const exampleFingerprint = view.exampleFingerprint(example);
    if (exampleFingerprint === undefined) return true; // The reference failed, so there is nothing to compare with.

    const ran = await Promise.all(
      view.members(set).map((member) => this.ensureOutput(set, member)),
    );
    const members = ran.filter((member) => member !== undefined);
    if (members.length < ran.length) return false;
    const succeeded = members.filter(({ output }) => output?.status === "ok");
    view.results.together(() => this.computeScores(example, exampleFingerprint, succeeded));
    const done = await Promise.all([
      ...view.design.metrics.flatMap((metric) =>
        succeeded.map((member) => this.ensureScore(example, exampleFingerprint, metric, member)),
      ),
      ...view
        .ballots(exampleFingerprint, members)
        .map((ballot) => this.ensureJudgment(example, ballot)),
    ]);
    return done.every(Boolean);
  }

  /** An error here stops the sweep, but only after the other calls in flight have been stored. */
  private once(key: string, work: () => Promise<boolean>): Promise<boolean> {
    const started =
      this.underWay.get(key) ??
      work()
        .catch((error: unknown) => {
          this.context.stop.fail(error);
          return false;
        })
        .finally(() => this.underWay.delete(key));
    this.underWay.set(key, started);
    return started;
  }

  private async ensureOutput(
    run: Pick<PlannedSet, "example" | "repeat">,
    member: Member,
  ): Promise<Member | undefined> {
    const { experiment, view, caller, redact, budget } = this.context;
    const { key, config } = member;
    const { id, fingerprint } = view.design.configs[config];
    const source: CallSource = {
      kind: "run",
      name: id,
      version: `${view.design.runner} ${fingerprint}`,
    };

    if (member.output) return member;
    let saved: OutputHead | undefined;
    await this.once(key, () =>
      caller.call({
        source,
        key,
        example: run.example,
        mayStall: experiment.runner.waitsOnProvider,
        limits: experiment.settings.runner,
        prepare: () => prepared(experiment.runner, runTask(this.context, run, member)),
        receive: (answer) => {
          const record = outputRecord(answer, redact, this.note);
          this.watch(source, record.error);
          if (!this.toldOfRedaction && record.output?.includes("[redacted]")) {
            this.toldOfRedaction = true;
            this.context.notify(
              `An output of ${id} held a key from the environment. It is stored and judged with [redacted] in its place.`,
            );
          }
          if (
            !this.toldOfNoCost &&
            answer.cost === null &&
            !record.error &&
            budget.isCapped &&
            experiment.settings.runner.maxCallCost === undefined
          ) {
            this.toldOfNoCost = true;
            this.context.notify(
              `A run of ${id} reported no cost, so the budget cannot limit such runs. Have the runner return cost, or set maxCallCost.`,
            );
          }
          return {
            problem: record.error,
            save: () => {
              view.results.saveOutput({
                ...record,
                key,
                config,
                example: run.example,
                repeat: run.repeat,
              });
              const { output: _, trace: __, ...head } = record;
              saved = head;
            },
          };
        },
      }),
    );
    const output = saved ?? view.results.head(key);
    return output && { ...member, output };
  }

  /** The free metrics, which need no call. */
  private computeScores(
    example: string,
    exampleFingerprint: string,
    members: readonly Member[],
  ): void {
    const { experiment, view } = this.context;
    for (const resolved of view.design.metrics) {
      const metric = experiment.metrics.get(resolved.name);
      if (!metric || !("compute" in metric)) continue;
      for (const member of members) {
        const key = view.scoreKey(resolved, exampleFingerprint, member);
        if (isSettled(view.results.score(key))) continue;
        const row = scoreRecord(
          undefined,
          computed(metric, metricTask(this.context, example, member, 0)),
          this.note,
        );
        view.results.saveScore(key, { ...row, tries: MAX_TRIES });
        this.watch(
          { kind: "metric", name: resolved.name, version: metric.fingerprint },
          problemOf(row),
        );
      }
    }
  }

  private ensureScore(
    example: string,
    exampleFingerprint: string,
    resolved: StoredMetric,
    member: Member,
  ): boolean | Promise<boolean> {
    const { experiment, view, caller } = this.context;
    const { results } = view;
    const metric = experiment.metrics.get(resolved.name);
    if (!metric || "compute" in metric) return true;
    const key = view.scoreKey(resolved, exampleFingerprint, member);
    if (isSettled(results.score(key))) return true;
    const task = (): ReturnType<typeof metricTask> =>
      metricTask(this.context, example, member, results.score(key)?.truncations ?? 0);
    const source: CallSource = { kind: "metric", name: resolved.name, version: metric.fingerprint };
    return this.untilSettled(
      source,
      key,
      () => results.score(key),
      () =>
        caller.call({
          source,
          key,
          example,
          limits: { timeoutMs: experiment.settings.judge.timeoutMs },
          prepare: () => prepared(metric, task()),
          receive: (answer) => {
            const row = scoreRecord(results.score(key), replyOf(answer), this.note);
            return { problem: problemOf(row), save: () => results.saveScore(key, row) };
          },
        }),
    );
  }

  private ensureJudgment(example: string, ballot: Ballot): boolean | Promise<boolean> {
    const { experiment, view, caller } = this.context;
    const { results } = view;
    const { key } = ballot;
    if (ballot.candidates.length < 2 || isSettled(results.judgment(key))) return true;
    const judge = experiment.judges[ballot.judge];
    const task = (): ReturnType<typeof judgeTask> => judgeTask(this.context, example, ballot);
    const route = judge.batched && judge.batch;
    if (route)
      return this.once(key, () => this.batches.defer(judge, route, key, task).then(() => false));
    const source = judgeSource(judge);
    return this.untilSettled(
      source,
      key,
      () => results.judgment(key),
      () =>
        caller.call({
          source,
          key,
          example,
          limits: experiment.settings.judge,
          prepare: () => prepared(judge, task()),
          receive: (answer) => {
            const row = judgmentRecord(results.judgment(key), replyOf(answer), this.note);
            return { problem: problemOf(row), save: () => results.saveJudgment(key, row) };
          },
        }),
    );
  }

  private untilSettled(
    source: CallSource,
    key: string,
    stored: () => Asked | undefined,
    ask: () => Promise<boolean>,
  ): Promise<boolean> {
    return this.once(key, async () => {
      while (await ask()) {
        const asked = stored();
        if (!asked || !isSettled(asked)) continue;
        this.watch(source, problemOf(asked));
        return true;
      }
      return false;
    });
  }

  /** Stops a sweep that is paying for nothing. */
  private watch({ kind, name }: CallSource, problem: string | null): void {
    const who = kind === "run" ? "the runner" : `the ${kind} ${name}`;
    const streak = this.streaks.get(who) ?? { failures: 0, allowed: FAILURES_TO_STOP[kind] };
    this.streaks.set(
      who,
      problem === null ? { failures: 0, allowed: 5 * FAILURES_TO_STOP[kind] } : streak,
    );
    if (problem === null || ++streak.failures < streak.allowed) return;
    this.context.stop.suspectSetUp(
      `${streak.failures} calls in a row to ${who} failed. The last said: ${problem}`,
    );
  }
}

function computed(
  metric: Extract<Metric, { compute: unknown }>,
  task: ReturnType<typeof metricTask>,
): Score | Unusable {
  try {
    return { value: metric.compute(task) };
  } catch (error) {
    return { failure: "error", detail: messageOf(error) };
  }
}

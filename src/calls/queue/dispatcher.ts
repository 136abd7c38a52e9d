import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import type { Redis } from "ioredis";
import { messageOf } from "../../core/errors.ts";
import { isObject, omit } from "../../core/json.ts";
import { plural } from "../../core/words.ts";
import { Step } from "../../providers/call.ts";
import { TransientError } from "../../providers/faults.ts";
import { received } from "../../providers/sent-error.ts";
import type { LoadedDesign } from "../../spec/load.ts";
import type { LabelRecord } from "../../store/label.ts";
import type { Ledger } from "../../store/ledger.ts";
import type { Ended, Executor, Job } from "../executor.ts";
import type { CallSession } from "../session.ts";
import { type Connection, subscribe } from "./connect.ts";
import { Jobs } from "./jobs.ts";
import { checkoutFingerprint, KEYS, type Order, type Report } from "./protocol.ts";

const POLL_MS = 250;
/** So long without Redis, or without a worker, stops the sweep. */
const PATIENCE_MS = 300_000;
const CLOSING_MS = 2000;
const FAILURES_OF_A_WORKER = 15;
/** A poll that takes this long means that Redis is connected, and frozen. */
const FROZEN_MS = 10_000;

interface Pending {
  readonly key: string;
  /** Whether Redis has confirmed its job. */
  queued: boolean;
  readonly end: (how: Report | TransientError) => void;
}

/**
 * Hands calls to workers. Each attempt is one job, which is never run twice: a lost one ends as a
 * transient error, and the caller makes a new attempt with a reservation of its own. Reports come
 * back apart from the jobs, so that a worker that has lost its job can still say what it spent.
 */
export class Dispatcher implements Executor {
  private readonly jobs: Jobs;
  private readonly ledger: Ledger;
  private readonly name: string;
  private readonly checkout: string;
  private readonly token: string;
  private readonly pending = new Map<number, Pending>();
  /** Attempts whose reports must stay: the store does not have them, and may yet want them. */
  private readonly held = new Set<number>();
  private readonly adoptable = new Map<string, { id: number; reserved: number }>();
  /** Attempts that are settled, and whose jobs are still to be removed. */
  private readonly settled = new Set<number>();
  /** Attempts that this process no longer waits for, and leaves for the next to adopt. */
  private readonly left = new Set<number>();
  /** By the key of unfinished work: the worker that has kept it, and the attempt that it last made at it. */
  private readonly keepers = new Map<string, { worker: string; attempt: number }>();
  /** Each worker's failed runs in a row. */
  private readonly streaks = new Map<string, number>();
  private listener: Redis | undefined;
  private session: CallSession | undefined;
  private resize: ((calls: number) => void) | undefined;
  private timer: NodeJS.Timeout | undefined;
  private polling: Promise<void> | undefined;
  private trouble: { readonly message: string; readonly since: number } | undefined;

  constructor(
    private readonly redis: Connection,
    design: LoadedDesign,
    { ledger, row: { token } }: LabelRecord,
  ) {
    this.ledger = ledger;
    this.name = design.name;
    this.checkout = checkoutFingerprint(design);
    this.token = token;
    this.jobs = new Jobs(redis, token, this.checkout);
  }

  /** Finds what an earlier process left in the queue. */
  async open(): Promise<void> {
    const reports = KEYS.reports(this.token);
    this.listener = await subscribe(this.redis, reports);
    this.listener.on("message", (_, field) => this.take(field).catch(() => {}));
    await this.jobs.open();
    await this.findWorkers();
    for (const { id, key, reserved } of this.ledger.outstanding()) {
      const isAlive = (await this.jobs.stateOf(id)) !== "gone";
      if (!isAlive && !(await this.redis.hexists(reports, String(id)))) continue;
      this.adoptable.set(key, { id, reserved });
      this.held.add(id);
    }
  }

  begin(session: CallSession, resize: (calls: number) => void): void {
    this.session = session;
    this.resize = resize;
    let polledAt = performance.now();
    const tick = (): void => {
      if (!this.polling) polledAt = performance.now();
      if (this.redis.status !== "ready" || performance.now() - polledAt > FROZEN_MS)
        this.waitOut("Redis is not answering.", true);
      this.polling ??= this.poll()
        .catch((error: unknown) => this.waitOut(`Redis failed: ${messageOf(error)}`, true))
        .finally(() => {
          this.polling = undefined;
        });
    };
    this.timer = setInterval(tick, POLL_MS);
    tick();
  }

  adopt(key: string): { id: number; reserved: number } | undefined {
    const found = this.adoptable.get(key);
    this.adoptable.delete(key);
    return found;
  }

  perform<T>(job: Job<T>): Promise<Ended<T>> {
    const { attempt, key, source, call, timeoutMs, isTimedWhole, spentMs, controller, charge } =
      job;
    const kept = job.steps.length > 0 ? this.keepers.get(key) : undefined;
    this.keepers.delete(key);
    const { task } = call;
    return new Promise((resolve) => {
      const pending: Pending = {
        key,
        queued: this.held.has(attempt),
        end: (how) => {
          this.pending.delete(attempt);
          if (how instanceof TransientError) return resolve({ thrown: how, elapsedMs: 0 });
          const { step, keeper, error, cost, elapsedMs, used } = how;
          const value = step ? new Step(step) : how.value;
          if (keeper) this.keepers.set(key, { worker: keeper, attempt });
          if (!step && /^(run|turn)$/.test(source.kind) && (error?.type ?? "failure") === "failure")
            this.watch(how);
          if (cost !== null) charge(cost);
          resolve(
            error ? { thrown: received(error), elapsedMs } : { value: value as T, elapsedMs, used },
          );
        },
      };
      this.pending.set(attempt, pending);
      this.held.add(attempt);
      controller.signal.onabort = () => this.leave(attempt, "Abandoned.");
      if (pending.queued) return;
      const order: Order = {
        checkout: this.checkout,
        token: this.token,
        attempt,
        key,
        timeoutMs,
        isTimedWhole,
        steps: [...job.steps],
        spentMs,
        after: kept?.attempt,
        kind: source.kind,
        name: source.name,
        example: task.example.id,
        expected: task.example.expected,
        given: omit({ ...task }, ["example", "attachments", "config", "values", "workDir"]),
      };
      this.jobs.add(order, kept?.worker).then(
        () => {
          pending.queued = true;
        },
        (error: unknown) =>
          pending.end(new TransientError(`Redis failed: ${messageOf(error)}`, false)),
      );
    });
  }

  committed(attempt: number): void {
    if (this.left.has(attempt)) return;
    this.held.delete(attempt);
    this.settled.add(attempt);
  }

  private leave(attempt: number, why: string): void {
    this.left.add(attempt);
    this.pending.get(attempt)?.end(new TransientError(why, true));
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    const deadline = AbortSignal.timeout(CLOSING_MS);
    const tidy = async (): Promise<void> => {
      await this.polling;
      do await this.collect();
      while (this.settled.size > 0 && (await setTimeout(20, true, { signal: deadline })));
    };
    await Promise.race([tidy(), once(deadline, "abort")]).catch(() => {});
    this.session = undefined;
    this.listener?.disconnect();
  }

  /** Makes up for lost messages, lost jobs and workers coming and going. */
  private async poll(): Promise<void> {
    const askedAt = performance.now();
    const isTrusted = (): boolean => askedAt >= this.redis.trustedFrom;
    await this.countWorkers();
    const gone = new Map<number, TransientError>();
    for (const [attempt, { queued }] of [...this.pending]) {
      const state = queued && isTrusted() ? await this.jobs.stateOf(attempt) : "running";
      if (state === "gone")
        gone.set(attempt, new TransientError("The worker or the job was lost.", true, 0));
      else if (
        state === "waiting" &&
        this.session?.stop.halted &&
        (await this.jobs.remove(attempt))
      )
        gone.set(attempt, new TransientError("Withdrawn before any worker took it.", false, 0));
    }
    // A worker reports before it ends its job, so a job that is gone with no report by now has none.
    await this.collect();
    if (isTrusted()) for (const [attempt, fault] of gone) this.pending.get(attempt)?.end(fault);
  }

  /** Each connected worker's checkout, slots and id. */
  private async findWorkers(): Promise<string[][]> {
    const channels = (await this.redis.pubsub(
      "CHANNELS",
      `${KEYS.workers(this.name)}:*`,
    )) as string[];
    const workers = channels.map((channel) => channel.split(":").slice(-3));
    const ours = workers.filter(([checkout]) => checkout === this.checkout);
    this.jobs.workers = new Set(ours.map(([, , id]) => id));
    return workers;
  }

  private async countWorkers(): Promise<void> {
    const workers = await this.findWorkers();
    const slots = workers.reduce(
      (sum, [checkout, count]) => sum + (checkout === this.checkout ? Number(count) : 0),
      0,
    );
    this.resize?.(Math.max(1, slots));
    if (slots > 0 || this.pending.size === 0) this.trouble = undefined;
    else if (workers.length === 0)
      this.waitOut("No worker is connected. Start one with: bestworst worker DESIGN --queue URL");
    else
      this.waitOut(
        `The design's files differ from those of ${plural(workers.length, "worker")}, which will take no job. Update and restart them.`,
      );
  }

  /** Says once why nothing is happening, and stops the sweep if it lasts. */
  private waitOut(message: string, isRedisDown = false): void {
    if (this.trouble?.message !== message) this.session?.notify(`Waiting. ${message}`);
    this.trouble = { message, since: this.trouble?.since ?? performance.now() };
    if (performance.now() - this.trouble.since >= PATIENCE_MS)
      this.session?.stop.pull("provider", message);
    if (isRedisDown && this.session?.stop.halted)
      for (const attempt of [...this.pending.keys()]) this.leave(attempt, message);
  }

  /** Stops a sweep in which one worker fails every run while another succeeds, since that is no fault of the configs. */
  private watch({ worker, error, value }: Report): void {
    const problem = error?.type === "failure" ? error.message : isObject(value) && value.error;
    const streak = problem ? (this.streaks.get(worker) ?? 0) + 1 : 0;
    this.streaks.set(worker, streak);
    if (streak >= FAILURES_OF_A_WORKER && [...this.streaks.values()].includes(0))
      this.session?.stop.pull(
        "failing",
        `Worker ${worker} failed ${streak} runs in a row, while others succeed. The last said: ${problem}\nFix or stop that worker, then pass --retry-errors.`,
      );
  }

  private async collect(): Promise<void> {
    for (const field of await this.redis.hkeys(KEYS.reports(this.token))) await this.take(field);
    // A job is locked for a moment after its report, and is then left for the next poll.
    await Promise.all(
      [...this.settled].map(
        async (attempt) => (await this.jobs.remove(attempt)) && this.settled.delete(attempt),
      ),
    );
  }

  /** Passes a report to the call that waits for it. With none, only its cost is kept. */
  private async take(field: string): Promise<void> {
    const attempt = Number.parseInt(field, 10);
    const isWanted = this.pending.has(attempt) && field === String(attempt);
    if (!isWanted && this.held.has(attempt)) return;
    const text = await this.redis.hget(KEYS.reports(this.token), field);
    if (text === null || !this.session) return;
    const report: Report = JSON.parse(text);
    const pending = this.pending.get(attempt);
    if (isWanted && report.key === (pending?.key ?? report.key)) return pending?.end(report);
    if (isWanted) return void (await this.redis.hdel(KEYS.reports(this.token), field));
    const { cost } = report;
    const { ledger, budget } = this.session;
    if (cost !== null) budget.count(await ledger.commits.add(() => ledger.drop(attempt, cost)));
    this.settled.add(attempt);
    await this.redis.hdel(KEYS.reports(this.token), field);
  }
}

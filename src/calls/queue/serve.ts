import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Worker } from "bullmq";
import { InputError } from "../../core/errors.ts";
import { forGrader, forRunner } from "../../core/example.ts";
import { defined } from "../../core/json.ts";
import { forUser } from "../../formats/examples.ts";
import type { MetricTask } from "../../metrics/metric.ts";
import { type Call, type CallContext, Step } from "../../providers/call.ts";
import { faultOf, TransientError } from "../../providers/faults.ts";
import type { GradingTask } from "../../providers/grading/grading.ts";
import { redacted, redactor } from "../../providers/secrets.ts";
import { sendable } from "../../providers/sent-error.ts";
import type { RunResult, Turn } from "../../runners/runner.ts";
import type { UserTask } from "../../runners/user.ts";
import type { LoadedDesign } from "../../spec/load.ts";
import { type Ended, performHere } from "../executor.ts";
import { storable } from "../records.ts";
import { Claims } from "./claims.ts";
import { type Connection, subscribe } from "./connect.ts";
import { KeptWork } from "./kept-work.ts";
import {
  checkoutFingerprint,
  KEPT_SECONDS,
  KEYS,
  type Order,
  orderSchema,
  type Report,
} from "./protocol.ts";

export interface Serving {
  readonly concurrency: number;
  readonly leaseMs: number;
  readonly signal: AbortSignal;
  readonly abandonSignal?: AbortSignal;
  readonly onReady?: (checkout: string) => void;
}

/** Does the jobs for this checkout until it is stopped, and gives their number. */
export async function serve(
  redis: Connection,
  design: LoadedDesign,
  serving: Serving,
): Promise<number> {
  const { concurrency, leaseMs, signal, abandonSignal } = serving;
  const checkout = checkoutFingerprint(design);
  const redact = redactor();
  const id = randomUUID();
  const kept = new KeptWork();
  const claims = new Claims(redis, id);
  let jobs = 0;

  const post = async (
    { token, key }: Order,
    field: string,
    report: Omit<Report, "key" | "worker">,
  ): Promise<void> => {
    const hash = KEYS.reports(token);
    const text = JSON.stringify(
      { ...report, key, worker: `${hostname()}:${process.pid}` },
      (_, value: unknown) => (typeof value === "string" ? redact(value) : value),
    );
    await redis
      .multi()
      .hset(hash, field, text)
      .expire(hash, KEPT_SECONDS)
      .publish(hash, field)
      .exec();
  };

  const work = async (order: Order): Promise<void> => {
    const controller = new AbortController();
    const abandon = (): void =>
      controller.abort(new TransientError("The worker was stopped.", true));
    const workDir = join(tmpdir(), `bestworst-${randomUUID()}`);
    let cost: number | null = null;
    let hasEnded = false;
    const charge = (dollars: number): void => {
      cost = (cost ?? 0) + dollars;
      if (hasEnded)
        post(order, `${order.attempt}+${randomUUID()}`, { cost, elapsedMs: 0 }).catch(() => {});
    };
    abandonSignal?.addEventListener("abort", abandon);
    let call = kept.take(order);
    const invoke = async (context: CallContext): Promise<unknown> => {
      if (!call) {
        call = callFor(design, checkout, order, workDir);
        for (const made of order.steps) call.resume?.(made);
      }
      return call.invoke(context);
    };
    const { timeoutMs, isTimedWhole, spentMs } = order;
    const timing = { timeoutMs, isTimedWhole, spentMs };
    const ended = await performHere({ call: { invoke }, ...timing, controller, charge });
    hasEnded = true;
    if ("value" in ended && ended.value instanceof Step) call?.resume?.(ended.value.made);
    const goesOn =
      "value" in ended
        ? ended.value instanceof Step
        : order.steps.length > 0 && faultOf(ended.thrown) instanceof TransientError;
    const isKept = goesOn && !signal.aborted;
    if (call && isKept) {
      kept.keep(order, call);
      if (workers.length === 1) workers.push(workerOn(id));
    }
    abandonSignal?.removeEventListener("abort", abandon);
    await post(order, String(order.attempt), {
      ...outcomeOf(order, ended, signal.aborted, redact),
      cost,
      elapsedMs: ended.elapsedMs,
      used: ended.used,
      keeper: isKept ? id : undefined,
    });
    if (!isKept) await call?.discard?.();
    rmSync(workDir, { recursive: true, force: true });
    jobs++;
  };

  const take = ({ data }: { data: unknown }): Promise<void> => {
    const order = orderSchema.parse(data);
    return claims.once(order, () => work(order));
  };

  const workerOn = (name: string): Worker =>
    new Worker(KEYS.queue(name), take, {
      connection: redis,
      concurrency,
      lockDuration: leaseMs,
      stalledInterval: leaseMs / 2,
      maxStalledCount: 0,
      runRetryDelay: 500,
    }).on("error", () => {});
  const workers = [workerOn(checkout)];
  const presence = await subscribe(
    redis,
    `${KEYS.workers(design.name)}:${checkout}:${concurrency}:${id}`,
  );
  serving.onReady?.(checkout);
  if (!signal.aborted) await once(signal, "abort");
  presence.disconnect();
  const abandoned = abandonSignal
    ? [once(abandonSignal, "abort").then(() => setTimeout(1000))]
    : [];
  await Promise.race([Promise.all(workers.map((worker) => worker.close())), ...abandoned]);
  await kept.discard();
  return jobs;
}

/** Everything that decides what is run comes from the checkout, and only data from the order. */
function callFor(
  design: LoadedDesign,
  checkout: string,
  order: Order,
  workDir: string,
): Call<unknown> {
  const { kind, name, given, expected } = order;
  const loaded = design.examples.get(order.example);
  const config = design.grid.find(({ id }) => id === name);
  const judge = design.judges.find((member) => member.name === name);
  const metric = design.metrics.get(name);
  if (loaded && order.checkout === checkout) {
    const { example, attachments } = loaded;
    const shown = { ...redacted(forGrader(example)), ...defined({ expected }) };
    const task = { ...given, example: shown, attachments, workDir: undefined };
    if (kind === "user" && design.user?.prepare)
      return design.user.prepare({ ...given, example: forUser(loaded) } as unknown as UserTask);
    if ((kind === "run" || kind === "turn") && config)
      return design.runner.prepare({
        config: config.levels,
        values: config.values,
        repeat: Number(given.repeat),
        example: forRunner(example),
        attachments,
        workDir,
        turn: given.turn as Turn | undefined,
      });
    if (kind === "judge" && judge) return judge.prepare(task as unknown as GradingTask);
    if (kind === "metric" && metric && "prepare" in metric)
      return metric.prepare(task as unknown as MetricTask);
  }
  throw new InputError(
    "stale-worker",
    "A worker refused a job, because its files differ from the coordinator's. Update and restart it.",
  );
}

function outcomeOf(
  { kind }: Order,
  ended: Ended<unknown>,
  isStopping: boolean,
  redact: (text: string) => string,
): Pick<Report, "value" | "step" | "error"> {
  if ("value" in ended) {
    if (ended.value instanceof Step) return { step: ended.value.made };
    const isRun = kind === "run" || kind === "turn";
    return { value: isRun ? storable(ended.value as RunResult, redact) : ended.value };
  }
  const error = sendable(ended.thrown);
  // Ctrl-C also reaches whatever a module started, and that is no failure of its config.
  return {
    error: isStopping && error.type === "failure" ? { ...error, type: "transient" } : error,
  };
}

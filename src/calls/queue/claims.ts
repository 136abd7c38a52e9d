import { setTimeout } from "node:timers/promises";
import type { Connection } from "./connect.ts";
import { jobIdOf, KEYS, type Order } from "./protocol.ts";

/** How many ended jobs a worker remembers. */
const REMEMBERED = 1000;
/** A claim lasts this much longer than its call may, so that a frozen worker does not hold a job for ever. */
const SPARE_MS = 600_000;

/**
 * The jobs that one worker has taken. A Redis that crashes forgets its last writes, so it can offer a job
 * again, or deny that it ever had it. After each outage the worker therefore writes down what it has taken,
 * and nobody acts on Redis's word until every worker has had the time to do so.
 */
export class Claims {
  /** By job: how long its call may take. */
  private readonly running = new Map<string, number>();
  private readonly ended: string[] = [];

  constructor(
    private readonly redis: Connection,
    private readonly worker: string,
  ) {
    redis.on("ready", () => this.restate().catch(() => {}));
  }

  /** Does the work, unless some worker has begun this job before. */
  async once({ token, attempt, timeoutMs }: Order, work: () => Promise<void>): Promise<void> {
    const job = jobIdOf(token, attempt);
    if (this.running.has(job)) return;
    this.running.set(job, timeoutMs);
    try {
      if (!(await this.isOurs(job))) return;
      await work();
      if (this.ended.push(job) > REMEMBERED) this.ended.shift();
    } finally {
      this.running.delete(job);
    }
  }

  private async isOurs(job: string): Promise<boolean> {
    const askedAt = performance.now();
    const holder = await this.redis.get(KEYS.claim(job));
    if (askedAt >= this.redis.trustedFrom)
      return holder === null || (holder === this.worker && !this.ended.includes(job));
    await setTimeout(Math.max(0, this.redis.trustedFrom - performance.now()));
    return this.isOurs(job);
  }

  /** A running job's claim names its worker, and an ended job's names none. */
  private async restate(): Promise<void> {
    const writes = this.redis.multi();
    for (const job of this.ended) writes.set(KEYS.claim(job), "", "PX", SPARE_MS);
    for (const [job, timeoutMs] of this.running)
      writes.set(KEYS.claim(job), this.worker, "PX", Math.ceil(timeoutMs) + SPARE_MS, "NX");
    await writes.exec();
  }
}

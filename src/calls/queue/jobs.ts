import { Queue } from "bullmq";
import type { Redis } from "ioredis";
import { getOrInsert } from "../../core/maps.ts";
import { jobIdOf, KEPT_SECONDS, KEYS, type Order } from "./protocol.ts";

/**
 * One sweep's jobs, by attempt. Each checkout has a queue, and so has each worker, for the later steps
 * of work that it began. An edit or a worker's end can leave jobs in a queue that nobody serves.
 */
export class Jobs {
  /** The ids of this checkout's workers that are connected. */
  workers: ReadonlySet<string> = new Set();
  private readonly queues = new Map<string, Queue<Order>>();
  /** The name of the queue of each job that this process added. */
  private readonly placed = new Map<number, string>();

  constructor(
    private readonly redis: Redis,
    private readonly token: string,
    private readonly checkout: string,
  ) {}

  async open(): Promise<void> {
    await this.register(this.checkout);
    for (const name of await this.redis.smembers(KEYS.checkouts(this.token))) this.queueOf(name);
  }

  /** @param worker The one that is to do it, if it is still there. */
  async add(order: Order, worker?: string): Promise<void> {
    const name = worker !== undefined && this.workers.has(worker) ? worker : this.checkout;
    this.placed.set(order.attempt, name);
    if (!this.queues.has(name)) await this.register(name);
    await this.queueOf(name).add(order.kind, order, { jobId: this.idOf(order.attempt) });
  }

  /** A job that waits in a queue that nobody serves is withdrawn. */
  async stateOf(attempt: number): Promise<"waiting" | "running" | "gone"> {
    const id = this.idOf(attempt);
    const holder = await this.redis.get(KEYS.claim(id));
    if (holder !== null && this.workers.has(holder)) return "running";
    for (const name of this.placesOf(attempt)) {
      const queue = this.queueOf(name);
      const state = await queue.getJobState(id);
      if (state === "unknown") continue;
      const isServed = name === this.checkout || this.workers.has(name);
      if (state === "waiting" && isServed) return "waiting";
      if (state === "waiting") await queue.remove(id);
      // A dead worker's job stays active until another worker notices, but its lock runs out.
      return (await this.redis.exists(`${queue.toKey(id)}:lock`)) ? "running" : "gone";
    }
    return "gone";
  }

  /** False while a worker holds it. */
  async remove(attempt: number): Promise<boolean> {
    const id = this.idOf(attempt);
    const queues = this.placesOf(attempt).map((name) => this.queueOf(name));
    await Promise.all(queues.map((queue) => queue.remove(id)));
    const isGone = (await this.redis.exists(queues.map((queue) => queue.toKey(id)))) === 0;
    if (isGone) this.placed.delete(attempt);
    return isGone;
  }

  /** Lets a later process find the jobs in a queue. */
  private async register(name: string): Promise<void> {
    const key = KEYS.checkouts(this.token);
    await this.redis.multi().sadd(key, name).expire(key, KEPT_SECONDS).exec();
    this.queueOf(name);
  }

  private placesOf(attempt: number): string[] {
    const name = this.placed.get(attempt);
    return name === undefined ? [...this.queues.keys()] : [name];
  }

  private idOf(attempt: number): string {
    return jobIdOf(this.token, attempt);
  }

  private queueOf(name: string): Queue<Order> {
    return getOrInsert(this.queues, name, () =>
      new Queue<Order>(KEYS.queue(name), { connection: this.redis }).on("error", () => {}),
    );
  }
}

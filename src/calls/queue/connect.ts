import { isIP } from "node:net";
import { Redis } from "ioredis";
import { badOption, InputError, messageOf } from "../../core/errors.ts";

const CONNECT_MS = 5000;
const RECONNECT_MS = 500;
/** The time that workers are given to reconnect after an outage. */
export const RECOVERY_MS = 5000;

export class Connection extends Redis {
  /** By `performance.now()`. Before this, Redis may know nothing of a job that a worker has. */
  trustedFrom = 0;
}

/** Fails quickly if Redis cannot be reached now. Once it has been, commands wait out any outage. */
export async function connect(url: string): Promise<Connection> {
  if (!URL.canParse(url) || !/^rediss?:\/\//.test(url))
    throw badOption("--queue must be a Redis URL, such as redis://127.0.0.1:6379.");
  const { protocol, hostname, host } = new URL(url);
  const redis = new Connection(url, {
    // ioredis sends no server name by itself, and a proxy in front of Redis may route by it.
    ...(protocol === "rediss:" &&
      !isIP(hostname.replace(/^\[|\]$/g, "")) && { tls: { servername: hostname } }),
    lazyConnect: true,
    maxRetriesPerRequest: null,
    retryStrategy: () => RECONNECT_MS,
  });
  let timer: NodeJS.Timeout | undefined;
  const failed = new Promise<never>((_, fail) => {
    redis.on("error", fail);
    timer = setTimeout(() => fail(new Error("it does not answer")), CONNECT_MS);
  });
  try {
    await Promise.race([failed, redis.connect().then(() => checkSuitable(redis))]);
    return redis.on("ready", () => {
      redis.trustedFrom = performance.now() + RECOVERY_MS;
    });
  } catch (error) {
    redis.disconnect();
    if (error instanceof InputError) throw error;
    throw new InputError(
      "queue-unreachable",
      `Cannot use Redis at ${host}: ${messageOf(error)}. Check that it is running, and the URL and password in --queue.`,
    );
  } finally {
    clearTimeout(timer);
  }
}

/** Tries what a queue needs beyond a connection, so that a lack of it is not met half-way. */
async function checkSuitable(redis: Redis): Promise<void> {
  const [ours, jobs] = ["bestworst:check", "bull:bestworst-check"];
  try {
    await redis.exists(ours, jobs);
    await redis.eval("return 1", 0);
    await redis.publish(ours, "");
    await redis.pubsub("CHANNELS", ours);
  } catch (error) {
    const said = messageOf(error);
    const remedy = /^(CROSSSLOT|MOVED|CLUSTERDOWN)/.test(said)
      ? "This is a Redis Cluster, which the queue cannot use. Give --queue a single Redis server."
      : said.startsWith("NOPERM")
        ? `Redis refused a command (${said}). The user in --queue needs these ACL rules: ~bestworst:* ~bull:bestworst-* &bestworst:* +@all -@admin`
        : undefined;
    throw remedy ? new InputError("queue-unsuitable", remedy) : error;
  }
}

/** A second connection, which stays subscribed to a channel across outages. */
export async function subscribe(redis: Redis, channel: string): Promise<Redis> {
  const listener = redis.duplicate().on("error", () => {});
  await listener.subscribe(channel);
  return listener;
}

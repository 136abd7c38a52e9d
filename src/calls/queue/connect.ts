import { Redis } from "ioredis";
import { badOption, InputError, messageOf } from "../../core/errors.ts";

const CONNECT_MS = 5000;
const RECONNECT_MS = 500;

/** Fails quickly if Redis cannot be reached now. Once it has been, commands wait out any outage. */
export async function connect(url: string): Promise<Redis> {
  if (!URL.canParse(url) || !/^rediss?:\/\//.test(url))
    throw badOption("--queue must be a Redis URL, such as redis://127.0.0.1:6379.");
  const redis = new Redis(url, {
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
    await Promise.race([failed, redis.connect().then(() => redis.ping())]);
    return redis;
  } catch (error) {
    redis.disconnect();
    throw new InputError(
      "queue-unreachable",
      `Cannot use Redis at ${new URL(url).host}: ${messageOf(error)}. Check that it is running, and the URL and password in --queue.`,
    );
  } finally {
    clearTimeout(timer);
  }
}

/** A second connection, which stays subscribed to a channel across outages. */
export async function subscribe(redis: Redis, channel: string): Promise<Redis> {
  const listener = redis.duplicate().on("error", () => {});
  await listener.subscribe(channel);
  return listener;
}

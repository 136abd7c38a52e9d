import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, truncateSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { Redis } from "ioredis";
import { onTestFinished } from "vitest";
import { folder } from "./files.ts";
import { onPath, testNeeding } from "./needs.ts";

const SERVER = process.env.BESTWORST_REDIS_SERVER ?? onPath("redis-server");

export const redisTest = testNeeding(SERVER, "redis-server; set BESTWORST_REDIS_SERVER");

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((closed) => probe.close(closed));
  return port;
}

/** A real Redis for the length of a test, with its append-only file on. */
export async function redis(...flags) {
  const { dir } = folder();
  const port = await freePort();
  let child = null;
  const self = {
    url: `redis://127.0.0.1:${port}`,
    start: () => {
      const settings = ["--bind", "127.0.0.1", "--port", port, "--dir", dir, "--appendonly", "yes"];
      child = spawn(SERVER, [...settings, ...flags].map(String));
      return new Promise((ready) =>
        child.stdout.on("data", (text) => /Ready to accept/.test(text) && ready()),
      );
    },
    kill: async () => {
      if (child.kill("SIGKILL")) await once(child, "close");
    },
    /** Cuts a stopped server's file short, as a crash does to writes that had not reached the disk. */
    forgetFrom: (offsetIn) => {
      const path = join(dir, "appendonlydir", "appendonly.aof.1.incr.aof");
      truncateSync(path, offsetIn(readFileSync(path)));
    },
    signal: (name) => child.kill(name),
    call: async (...words) => {
      const client = new Redis(self.url);
      return client.call(...words).finally(() => client.disconnect());
    },
  };
  onTestFinished(self.kill);
  await self.start();
  return self;
}

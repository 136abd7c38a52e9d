// The process in which a design's modules run. They share it, as they would share the sweep's own.

import { createHook, executionAsyncResource } from "node:async_hooks";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type * as Jiti from "jiti";
import { InputError, messageOf } from "../../core/errors.ts";
import { getOrInsert } from "../../core/maps.ts";
import { sendable } from "../sent-error.ts";
import { NO_CALL, pack, type Request, type Response } from "./host-protocol.ts";

// Imported as an ES module, it would first be scanned for exports, which takes longer than loading it.
const { createJiti }: typeof Jiti = createRequire(import.meta.url)("jiti");

// Each callback belongs to the call that set it up, so we know which call has blocked or exited.
const OWNER = Symbol("call");
type Owned = { [OWNER]?: number };
const ownerNow = (): number => (executionAsyncResource() as Owned)[OWNER] ?? NO_CALL;

/** The call whose code is running, or 0 while the event loop is free. The watchdog reads it. */
const busyWith = new Int32Array(new SharedArrayBuffer(4));
/** How long the process has been busy: in all, and with each call under way. */
const busy = { since: 0, ms: 0, byCall: new Map<number, number>() };

function turnTo(owner: number): void {
  const [last, now] = [busyWith[0], performance.now()];
  const ms = last === 0 ? 0 : now - busy.since;
  const soFar = busy.byCall.get(last);
  if (soFar !== undefined) busy.byCall.set(last, soFar + ms);
  busy.ms += ms;
  busy.since = now;
  busyWith[0] = owner;
}

createHook({
  init: (_id, _type, _trigger, resource) => {
    (resource as Owned)[OWNER] = ownerNow();
  },
  before: () => {
    const [last, owner] = [busyWith[0], ownerNow()];
    if (owner === last) return;
    turnTo(owner);
    if (last === 0) setImmediate(turnTo, 0);
  },
}).enable();
new Worker(new URL("./host-watchdog.js", import.meta.url), {
  workerData: busyWith,
  execArgv: [],
}).unref();

// A reply is sent at once, since the next callback may never return.
const send = process.send?.bind(process);
const respond = (response: Response): void => void send?.(response, () => {});
// A module that finds this would take the sweep for a parent of its own.
process.send = undefined;

const calls = new Map<number, { controller: AbortController; fail: (error: Error) => void }>();
const modules = new Map<string, Promise<(input: object) => unknown>>();

class Exited extends Error {}
const exit = process.exit.bind(process);
process.exit = (status) => {
  const error = new Exited(`It called process.exit(${status ?? ""}).`);
  const call = calls.get(ownerNow());
  if (!call) return exit(status);
  call.fail(error);
  throw error;
};
process.on("uncaughtException", (error) => {
  if (!(error instanceof Exited)) respond({ stray: messageOf(error) });
});
process.on("disconnect", () => exit(0));
// A service manager sends these to every process. The sweep ends this one once its calls are stored.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

async function load(path: string): Promise<(input: object) => unknown> {
  const jiti = createJiti(import.meta.url, { moduleCache: false });
  const exported = await jiti.import(path, { default: true });
  if (typeof exported === "function") return exported as (input: object) => unknown;
  throw new InputError(
    "bad-module",
    "Its default export must be a function. Write: export default async (input) => ...",
  );
}

async function perform({ id, path, input }: Extract<Request, { path: string }>): Promise<void> {
  const controller = new AbortController();
  turnTo(id);
  const [started, busyBefore] = [performance.now(), busy.ms];
  busy.byCall.set(id, 0);
  const outcome = await new Promise((answer, fail) => {
    calls.set(id, { controller, fail });
    const loading = getOrInsert(modules, path, () => load(path));
    loading.then((run) => input && run({ ...input, signal: controller.signal })).then(answer, fail);
  }).then(
    (reply) => ({ reply: pack(reply), state: pack(input?.state, true) }),
    (thrown: unknown) => ({ error: sendable(thrown) }),
  );
  turnTo(id);
  const heldMs = busy.ms - busyBefore - (busy.byCall.get(id) ?? 0);
  calls.delete(id);
  busy.byCall.delete(id);
  respond({ id, ms: performance.now() - started, heldMs, ...outcome });
}

process.on("message", (requests: Request[]) => {
  for (const request of requests) {
    const { id } = request;
    const start = setImmediate(() => {
      if ("abort" in request) calls.get(id)?.controller.abort(new Error(request.abort));
      else perform(request);
    });
    (start as Owned)[OWNER] = id;
  }
});

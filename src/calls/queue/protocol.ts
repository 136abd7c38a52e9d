// What a coordinator and its workers agree on: names in Redis, and the messages under them.
import { z } from "zod";
import type { Fields } from "../../core/json.ts";
import type { Used } from "../../providers/call.ts";
import { fingerprint } from "../../providers/fingerprint.ts";
import type { SentError } from "../../providers/sent-error.ts";
import type { LoadedDesign } from "../../spec/load.ts";
import { toStored } from "../../spec/stored.ts";

/** Goes into the fingerprint, so that releases whose messages differ never share a queue. */
const PROTOCOL = 7;

/** Covers everything that a worker takes from its own checkout. */
export function checkoutFingerprint(loaded: LoadedDesign): string {
  const design = toStored(loaded);
  return fingerprint(
    PROTOCOL,
    design.name,
    design.runner,
    design.configs.map((config) => config.fingerprint).sort(),
    design.examples.map((row) => row.inputFingerprint + row.expectedFingerprint).sort(),
    design.judges,
    design.metrics,
    loaded.settings.prices,
  );
}

/** What no coordinator collects is gone after this long. */
export const KEPT_SECONDS = 30 * 86_400;

export const jobIdOf = (token: string, attempt: number): string => `${token}-${attempt}`;

export const KEYS = {
  /** Which worker has a job. It is written only after an outage, as `Claims` explains. */
  claim: (job: string): string => `bestworst:claim:${job}`,
  /** The set of names under which a sweep has queued jobs. */
  checkouts: (token: string): string => `bestworst:checkouts:${token}`,
  /** The name is a checkout's, for any of its workers, or else one worker's id. */
  queue: (name: string): string => `bestworst-${name}`,
  /** A hash of one sweep's reports, by attempt; and the channel that announces each. */
  reports: (token: string): string => `bestworst:reports:${token}`,
  /** A worker is present for as long as it subscribes to this, followed by `:checkout:slots:id`. */
  workers: (name: string): string => `bestworst:workers:${fingerprint(name)}`,
};

/** It names what to call, and holds no code, path or key. */
export const orderSchema = z.object({
  checkout: z.string(),
  token: z.string().regex(/^[\da-f]+$/),
  attempt: z.int(),
  key: z.string(),
  kind: z.enum(["run", "turn", "tool", "user", "judge", "metric", "helper"]),
  name: z.string(),
  example: z.string(),
  expected: z.unknown().optional(),
  timeoutMs: z.number(),
  isTimedWhole: z.boolean(),
  /** What the work's earlier steps made, and how long they took. */
  steps: z.array(z.record(z.string(), z.unknown())),
  spentMs: z.number().optional(),
  /** The attempt before this one, if the worker that made it has kept the work as it stood. */
  after: z.int().optional(),
  /** The parts of the task that come from the store. */
  given: z.record(z.string(), z.unknown()),
});
export type Order = z.infer<typeof orderSchema>;

export interface Report {
  /** The order's. A store restored from a copy can give an attempt's number to other work. */
  readonly key: string;
  /** Its host and process. */
  readonly worker: string;
  readonly value?: unknown;
  /** In place of a value, where there is more to do. */
  readonly step?: Fields;
  /** The worker's id, if it has kept the work as it stands, and so is the best one to go on with it. */
  readonly keeper?: string;
  readonly error?: SentError;
  readonly cost: number | null;
  readonly elapsedMs: number | null;
  readonly used?: Used;
}

import { z } from "zod";
import { loadDesign, pluginsOf } from "../spec/load.ts";
import type { Design } from "../spec/schema.ts";
import { DesignSource } from "../spec/source.ts";
import type { Controls } from "../sweep/execute.ts";
import { checkOptions, controlOptions, text } from "./options.ts";

export interface WorkerOptions extends Pick<Controls, "concurrency" | "signal" | "abandonSignal"> {
  /** The Redis URL that `run` is given. */
  readonly queue: string;
  /** The seconds for which a silent worker keeps its jobs. Default: 30. */
  readonly lease?: number;
  readonly encoding?: string;
  /** Called once it is taking jobs, with the fingerprint of its checkout. */
  readonly onReady?: (fingerprint: string) => void;
}

/**
 * Does a design's runs, judgments and scores for any `run` with the same queue, until `signal` stops it.
 * @throws InputError
 */
export async function worker(
  design: string | Design,
  options: WorkerOptions,
): Promise<{ readonly schemaVersion: 1; readonly jobs: number }> {
  const { concurrency: slots, signal: stop, abandonSignal } = controlOptions;
  checkOptions(
    {
      queue: z.string(),
      lease: z.number().min(1).optional(),
      encoding: text,
      onReady: z.function().optional(),
      concurrency: slots,
      signal: stop,
      abandonSignal,
    },
    options,
  );
  const experiment = await loadDesign(await DesignSource.open(design), options.encoding);
  for (const plugin of pluginsOf(experiment)) await plugin.open?.();
  const [{ connect }, { serve }] = await Promise.all([
    import("../calls/queue/connect.ts"),
    import("../calls/queue/serve.ts"),
  ]);
  const {
    concurrency = experiment.settings.concurrency,
    lease = 30,
    signal = new AbortController().signal,
  } = options;
  const redis = await connect(options.queue);
  try {
    return {
      schemaVersion: 1,
      jobs: await serve(redis, experiment, {
        ...options,
        concurrency,
        leaseMs: 1000 * lease,
        signal,
      }),
    };
  } finally {
    redis.disconnect();
  }
}

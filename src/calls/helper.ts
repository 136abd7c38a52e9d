import { type Fields, isObject } from "../core/json.ts";
import type { Helper, HelperTask } from "../providers/helper.ts";
import { isSettled } from "../results/sweep.ts";
import type { DesignSettings } from "../spec/schema.ts";
import type { Ledger } from "../store/ledger.ts";
import type { Results } from "../store/results.ts";
import type { Controls, Ending } from "../sweep/execute.ts";
import { Budget } from "./budget.ts";
import { Caller } from "./caller.ts";
import { performHere, prepared } from "./executor.ts";
import { problemOf, replyOf, replyRecord } from "./records.ts";
import { StopController } from "./stop-controller.ts";

/** A question whose answer is stored under `key`. It is put together only when its turn comes. */
export interface HelperRequest {
  readonly key: string;
  readonly task: () => Omit<HelperTask, "truncations" | "attachments">;
}

interface Desk {
  readonly helper: Helper;
  readonly results: Results;
  readonly ledger: Ledger;
  readonly redact: (text: string) => string;
  readonly settings: Pick<DesignSettings, "retry" | "concurrency">;
}

/** The objects in one list of a stored reply; none if there is no such reply. */
export function listedIn(results: Results, key: string, name: string): Fields[] {
  const list: unknown = JSON.parse(results.reply(key)?.fields ?? "{}")[name];
  return Array.isArray(list) ? list.filter(isObject) : [];
}

/** Asks the helper whatever the store has no answer to, on record and within the budget, as a sweep's calls are. */
export async function ask(
  { helper, results, ledger, redact, settings }: Desk,
  requests: readonly HelperRequest[],
  controls: Controls,
): Promise<Ending> {
  const { concurrency = settings.concurrency, signal, onProgress } = controls;
  const open = [...new Map(requests.map((request) => [request.key, request])).values()].filter(
    ({ key }) => !isSettled(results.reply(key)),
  );
  if (open.length > 0) await helper.open?.();
  const [stop, budget] = [new StopController(), new Budget(controls.maxCost, ledger)];
  let done = requests.length - open.length;
  const notify = (message?: string): void =>
    onProgress?.({ done, total: requests.length, cost: budget.spent, message });
  const caller = new Caller(
    {
      concurrency,
      retry: settings.retry,
      redact,
      notify,
      executor: { perform: performHere },
      abandon: controls.abandonSignal,
    },
    ledger,
    budget,
    stop,
  );
  const askOnce = ({ key, task }: HelperRequest): Promise<boolean> =>
    caller.call({
      source: { kind: "metric", name: `helper ${helper.model}`, version: helper.fingerprint },
      ...{ key, example: key, limits: {} },
      prepare: () =>
        prepared(helper, {
          ...task(),
          attachments: [],
          truncations: results.reply(key)?.truncations ?? 0,
        }),
      receive: (answer) => {
        const row = replyRecord(results.reply(key), replyOf(answer), redact, (text) =>
          caller.note(text),
        );
        return { problem: problemOf(row), save: () => results.saveReply(key, row) };
      },
    });
  const queue = open.values();
  const work = async (): Promise<void> => {
    for (const request of queue) {
      while (!stop.stopped && !isSettled(results.reply(request.key)) && (await askOnce(request)));
      if (isSettled(results.reply(request.key))) done++;
      notify();
    }
  };
  const stopHeeding = stop.heed(signal);
  await Promise.all(
    Array.from({ length: concurrency }, () => work().catch((error: unknown) => stop.fail(error))),
  );
  stopHeeding();
  caller.close();
  if (stop.error) throw stop.error.thrown;
  return done === requests.length
    ? { stopped: "finished" }
    : { stopped: stop.stopped ?? "provider", note: stop.note ?? caller.gaveUp };
}

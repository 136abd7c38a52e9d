import { type Fields, isObject } from "../core/json.ts";
import type { Helper, Question } from "../providers/helper.ts";
import type { Ledger } from "../store/ledger.ts";
import type { Results } from "../store/results.ts";
import { Brake } from "./brake.ts";
import { Budget } from "./budget.ts";
import { Caller } from "./caller.ts";
import type { DesignSettings } from "./design-schema.ts";
import type { Controls, Ending } from "./execute.ts";
import { performHere, prepared } from "./executor.ts";
import { problemOf, replyOf, replyRecord } from "./records.ts";
import { isSettled } from "./view.ts";

/** A question whose answer is stored under `key`. It is put together only when its turn comes. */
export interface Errand {
  readonly key: string;
  readonly question: () => Omit<Question, "truncations" | "attachments">;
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
  errands: readonly Errand[],
  controls: Controls,
): Promise<Ending> {
  const { concurrency = settings.concurrency, signal, onProgress } = controls;
  const open = [...new Map(errands.map((errand) => [errand.key, errand])).values()].filter(
    ({ key }) => !isSettled(results.reply(key)),
  );
  if (open.length > 0) await helper.open?.();
  const [brake, budget] = [new Brake(), new Budget(controls.maxCost, ledger)];
  let done = errands.length - open.length;
  const notify = (message?: string): void =>
    onProgress?.({ done, total: errands.length, cost: budget.spent, message });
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
    brake,
  );
  const askOnce = ({ key, question }: Errand): Promise<boolean> =>
    caller.call({
      payer: { kind: "metric", name: `helper ${helper.model}`, version: helper.fingerprint },
      ...{ key, example: key, limits: {} },
      prepare: () =>
        prepared(helper, {
          ...question(),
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
    for (const errand of queue) {
      while (!brake.stopped && !isSettled(results.reply(errand.key)) && (await askOnce(errand)));
      if (isSettled(results.reply(errand.key))) done++;
      notify();
    }
  };
  const stopHeeding = brake.heed(signal);
  await Promise.all(
    Array.from({ length: concurrency }, () => work().catch((error: unknown) => brake.fail(error))),
  );
  stopHeeding();
  caller.close();
  if (brake.error) throw brake.error.thrown;
  return done === errands.length
    ? { stopped: "finished" }
    : { stopped: brake.stopped ?? "provider", note: brake.note ?? caller.gaveUp };
}

import type { Executor } from "../calls/executor.ts";
import { InputError } from "../core/errors.ts";
import type { LoadedDesign } from "../spec/load.ts";
import type { Ledger } from "../store/ledger.ts";

/** Runs `work` with an executor for one sweep; with none, calls are made in this process. */
export type Dispatch = <T>(
  ledger: Ledger,
  token: string,
  work: (executor?: Executor) => Promise<T>,
) => Promise<T>;

/** Connects to the queue, if there is one, for the length of `use`. */
export async function withQueue<T>(
  url: string | undefined,
  experiment: LoadedDesign,
  use: (dispatch: Dispatch) => Promise<T>,
): Promise<T> {
  if (url === undefined) return use((_, __, work) => work());
  const { runner, metrics } = experiment.settings;
  if (runner.freshDir && Object.values(metrics).some(({ type }) => type === "command"))
    throw new InputError(
      "bad-option",
      "A command metric checks the run's own folder, which a worker does not keep. Run without --queue, or have the runner do the check and report a score.",
    );
  const [{ connect }, { Dispatcher }] = await Promise.all([
    import("../calls/queue/connect.ts"),
    import("../calls/queue/dispatcher.ts"),
  ]);
  const redis = await connect(url);
  try {
    return await use(async (ledger, token, work) => {
      const dispatcher = new Dispatcher(redis, experiment, ledger, token);
      try {
        await dispatcher.open();
        return await work(dispatcher);
      } finally {
        await dispatcher.close();
      }
    });
  } finally {
    redis.disconnect();
  }
}

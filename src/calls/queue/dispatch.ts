import { badOption } from "../../core/errors.ts";
import type { LoadedDesign } from "../../spec/load.ts";
import type { LabelRecord } from "../../store/label.ts";
import type { Executor } from "../executor.ts";

/** Runs `work` with an executor for one sweep; with none, calls are made in this process. */
export type Dispatch = <T>(
  record: LabelRecord,
  work: (executor?: Executor) => Promise<T>,
) => Promise<T>;

/** Connects to the queue, if there is one, for the length of `use`. */
export async function withQueue<T>(
  url: string | undefined,
  design: LoadedDesign,
  use: (dispatch: Dispatch) => Promise<T>,
): Promise<T> {
  if (url === undefined) return use((_, work) => work());
  const { runner, metrics } = design.settings;
  if (runner.freshDir && Object.values(metrics).some(({ type }) => type === "command"))
    throw badOption(
      "A command metric checks the run's own folder, which a worker does not keep. Run without --queue, or have the runner do the check and report a score.",
    );
  const [{ connect }, { Dispatcher }] = await Promise.all([
    import("./connect.ts"),
    import("./dispatcher.ts"),
  ]);
  const redis = await connect(url);
  try {
    return await use(async (record, work) => {
      const dispatcher = new Dispatcher(redis, design, record);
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

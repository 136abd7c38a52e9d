import { userModule } from "../providers/external/module.ts";
import { inputOf, type Runner, type RunnerFunction, readReply } from "./runner.ts";

export function moduleRunner(source: string | RunnerFunction, dir: string): Runner {
  const { fingerprint, load } = userModule(source, dir);
  return {
    fingerprint,
    open: load,
    prepare: (task) => ({
      invoke: async (context) => {
        const run = await load();
        return readReply(await run({ ...inputOf(task), signal: context.signal }), context);
      },
    }),
  };
}

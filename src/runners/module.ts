import { userModule } from "../providers/external/module.ts";
import type { Surroundings } from "../providers/surroundings.ts";
import { inputOf, type Runner, type RunnerFunction, readReply } from "./runner.ts";

export function moduleRunner(source: string | RunnerFunction, surroundings: Surroundings): Runner {
  const { call, ...module } = userModule(source, surroundings);
  return {
    ...module,
    prepare: (task) => ({
      invoke: async (context) => readReply(await call(inputOf(task), context), context),
    }),
  };
}

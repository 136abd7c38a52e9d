import type { HttpSettings } from "../providers/external/http.ts";
import { userServer } from "../providers/external/http.ts";
import type { Surroundings } from "../providers/surroundings.ts";
import { inputOf, type Runner, readReply } from "./runner.ts";

/** Posts JSON to a server for each output. */
export function httpRunner(settings: HttpSettings, { env }: Surroundings): Runner {
  const { post, ...server } = userServer(settings, "runner", env);
  return {
    ...server,
    prepare: (task) => ({
      invoke: async (context) => {
        const answer = await post(inputOf(task), context);
        return "reply" in answer ? readReply(answer.reply, context) : answer;
      },
    }),
  };
}

// Judges that are the user's own code. A module, a program and a server get the same call, and give the same reply.

import { basename } from "node:path";
import { asText, isObject } from "../core/json.ts";
import type { CallContext } from "../providers/call.ts";
import type { CommandSettings } from "../providers/external/command.ts";
import { command } from "../providers/external/command.ts";
import type { HttpSettings } from "../providers/external/http.ts";
import { userServer } from "../providers/external/http.ts";
import { chargeReported, userModule } from "../providers/external/module.ts";
import { readPrinted } from "../providers/external/printed.ts";
import { retryable } from "../providers/faults.ts";
import type { Unusable } from "../providers/grading/grading.ts";
import type { Surroundings } from "../providers/surroundings.ts";
import { type Judge, type JudgeFunction, type JudgeInput, labelOf, readJudgment } from "./judge.ts";

function asking(
  ranks: boolean,
  ask: (
    input: Omit<JudgeInput, "signal">,
    context: CallContext,
  ) => Promise<{ readonly reply: unknown } | Unusable>,
): Judge["prepare"] {
  return ({ example, attachments, outputs }) => ({
    invoke: async (context) => {
      const candidates = outputs.map((shown, position) => ({ label: labelOf(position), ...shown }));
      const answer = await ask(structuredClone({ example, attachments, candidates }), context);
      if ("failure" in answer) return answer;
      const { reply } = answer;
      chargeReported(reply, context.charge);
      // Picks beside an error are a fallback's, and no judgment.
      if (!isObject(reply) || !reply.error) return readJudgment(reply, outputs.length, true, ranks);
      if (reply.retryable === true) throw retryable(asText(reply.error));
      return { failure: "error", detail: asText(reply.error) };
    },
  });
}

export function moduleJudge(
  source: string | JudgeFunction,
  surroundings: Surroundings,
  ranks: boolean,
): Judge {
  const { call, ...module } = userModule(source, surroundings);
  return {
    ...module,
    name: typeof source === "string" ? basename(source) : "function",
    prepare: asking(ranks, async (input, context) => ({ reply: await call(input, context) })),
  };
}

export function commandJudge(
  settings: CommandSettings,
  surroundings: Surroundings,
  ranks: boolean,
): Judge {
  const keys = [ranks ? "ranking" : "best", "tie", "error"];
  const { run, ...program } = command(settings, surroundings, keys);
  return {
    ...program,
    prepare: asking(ranks, async (input, { signal, charge }) => {
      const { status, stdout, summary } = await run(input, signal);
      const { reply, problem } = readPrinted(stdout, keys);
      if (reply && (status === 0 || reply.error)) return { reply };
      chargeReported(reply, charge);
      return status === 0
        ? {
            failure: "invalid",
            detail:
              problem ??
              `It printed no JSON with ${ranks ? "a ranking" : "best and worst"}: ${stdout}`,
          }
        : { failure: "error", detail: summary };
    }),
  };
}

export function httpJudge(settings: HttpSettings, { env }: Surroundings, ranks: boolean): Judge {
  const { post, url, ...server } = userServer(settings, "judge", env);
  return {
    ...server,
    name: new URL(url).host,
    prepare: asking(ranks, async (input, context) => {
      const answer = await post(input, context);
      return "reply" in answer ? answer : { failure: "error", detail: answer.error };
    }),
  };
}

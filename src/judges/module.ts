import { basename } from "node:path";
import { chargeReported, userModule } from "../providers/module.ts";
import { type Judge, type JudgeFunction, labelOf, readJudgment } from "./judge.ts";

export function moduleJudge(source: string | JudgeFunction, dir: string): Judge {
  const { fingerprint, load } = userModule(source, dir);
  return {
    name: typeof source === "string" ? basename(source) : "function",
    fingerprint,
    open: load,
    prepare: ({ example, attachments, outputs }) => ({
      invoke: async ({ signal, charge }) => {
        const judge = await load();
        const candidates = outputs.map((shown, position) => ({
          label: labelOf(position),
          ...shown,
        }));
        const reply = await judge({
          ...structuredClone({ example, attachments, candidates }),
          signal,
        });
        chargeReported(reply, charge);
        return readJudgment(reply, outputs.length, true);
      },
    }),
  };
}

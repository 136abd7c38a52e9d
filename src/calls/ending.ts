import type { Warning } from "../core/errors.ts";
import { money, plural } from "../core/words.ts";
import type { Spend, Stopped } from "../decide/result.ts";

export interface Ending {
  readonly stopped: Stopped;
  readonly note?: string;
  /** The limit on calls that stopped it, if one did. */
  readonly limit?: string;
}

/** Says why work stopped early, and how to carry on. */
export function aboutEnding(
  { stopped, note, limit }: Ending,
  maxCost: number | null | undefined,
  done: number,
  total: number,
  unit = "comparison",
): Warning[] {
  const progress = `Stopped with ${done} of ${plural(total, unit)} finished`;
  const resume = "Run the same command to carry on; what is stored is not paid for again.";
  const why: Partial<Record<typeof stopped, string>> = {
    budget: limit
      ? `${progress}, since ${limit}. To carry on, raise that and run again.`
      : `${progress}: the next call could take the cost past the budget of ${money(maxCost ?? 0)}. ${note ? `${note} ` : ""}To carry on, run again with a higher --max-cost.`,
    provider: `${progress}, because a provider is not answering. ${note}\n${resume}`,
    failing: `${progress}. ${note}`,
    interrupted: `${progress}. ${resume}`,
  };
  const message = why[stopped];
  return message ? [{ code: `stopped-${stopped}`, message }] : [];
}

/** For work that has a budget. */
export function aboutUnpriced({ unpriced }: Spend): Warning[] {
  const message = `The budget cannot count ${plural(unpriced, "call")} that reported no cost.`;
  return unpriced > 0 ? [{ code: "unpriced-calls", message }] : [];
}

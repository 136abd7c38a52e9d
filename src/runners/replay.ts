import { canonicalJson } from "../core/json.ts";
import type { PastRun } from "../core/past-run.ts";
import type { Runner } from "./runner.ts";

export interface Replay {
  readonly runs: readonly PastRun[];
  readonly repeats: number;
  readonly fingerprint: string;
}

/** Gives back recorded runs, with their recorded cost and time. */
export function replayRunner({ runs, fingerprint }: Replay): Runner {
  const recorded = new Map(
    runs.map((run) => [canonicalJson([run.example, run.levels, run.repeat]), run]),
  );
  return {
    fingerprint,
    prepare: ({ example, config, repeat }) => {
      const found = recorded.get(canonicalJson([example.id, config, repeat]));
      const known = (amount: number): number | undefined =>
        Number.isNaN(amount) ? undefined : amount;
      const cost = found && known(found.cost);
      return {
        estimate: cost === undefined ? undefined : { most: cost, typical: cost },
        invoke: async ({ charge }) => {
          if (!found) return { missing: true };
          if (cost !== undefined) charge(cost);
          const { output, error } = found;
          return {
            output,
            error,
            score: known(found.score),
            latencyMs: known(found.latencyMs) ?? null,
          };
        },
      };
    },
  };
}

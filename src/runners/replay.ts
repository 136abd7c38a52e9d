import { canonicalJson } from "../core/json.ts";
import type { Runner } from "./runner.ts";

/** One row of a table of past runs. NaN is unknown. */
export interface Recording {
  readonly output: unknown;
  readonly score: number;
  readonly cost: number;
  readonly latencyMs: number;
  readonly error: string | undefined;
}

export function recordingKey(example: string, levels: object, repeat: number): string {
  return canonicalJson([example, levels, repeat]);
}

/** Gives back recorded runs, with their recorded cost and time. */
export function replayRunner(
  recordings: ReadonlyMap<string, Recording>,
  fingerprint: string,
): Runner {
  return {
    fingerprint,
    prepare: ({ example, config, repeat }) => {
      const found = recordings.get(recordingKey(example.id, config, repeat));
      const known = (figure: number): number | undefined =>
        Number.isNaN(figure) ? undefined : figure;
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

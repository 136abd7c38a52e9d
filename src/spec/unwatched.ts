import { listOf } from "../core/words.ts";
import type { LoadedDesign } from "./load.ts";

/** The files that a command loads by itself, so that editing them changes no fingerprint. */
export interface Unwatched {
  /** Null for the runner. */
  readonly metric: string | null;
  readonly fingerprint: string;
  /** By path, as they were when that fingerprint was first run. */
  readonly digests: Readonly<Record<string, string>>;
  readonly edited: readonly string[];
}

export function unwatchedIn(
  { runner, metrics }: LoadedDesign,
  before: readonly Unwatched[] = [],
): Unwatched[] {
  return [[null, runner] as const, ...metrics].flatMap(
    ([metric, { fingerprint, imports = {} }]) => {
      const digests = {
        ...imports,
        ...before.find((own) => own.fingerprint === fingerprint)?.digests,
      };
      const edited = Object.keys(imports).filter((path) => imports[path] !== digests[path]);
      return Object.keys(digests).length > 0 ? [{ metric, fingerprint, digests, edited }] : [];
    },
  );
}

export function editSentences(unwatched: readonly Unwatched[] = []): string[] {
  return unwatched.flatMap(({ metric, edited }) => {
    if (edited.length === 0) return [];
    const [who, made, setting] =
      metric === null
        ? ["The runner", "outputs", "runner.watch"]
        : [`The metric ${metric}`, "scores", `metrics.${metric}.watch`];
    return `${who} loads ${listOf(edited)}, which changed after its first ${made} were stored, so those are from the old version. To make them again, set ${setting} to [${edited.join(", ")}]. If the edit changes none, pass --keep-outputs.`;
  });
}

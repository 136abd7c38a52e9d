import type { Warning } from "../core/errors.ts";

/** A warning about the evidence. One with `withhold`, a short reason, rules out deploy and prune. */
export interface EvidenceWarning extends Warning {
  readonly withhold?: string;
  /** Ids of configs that look better than they may be. If given, only what rests on them is withheld. */
  readonly flatters?: readonly string[];
}

/** Why a conclusion that rests on these configs must be withheld, if it must. */
export function reasonToWithhold(
  warnings: readonly EvidenceWarning[],
  restsOn: readonly string[],
): string | undefined {
  return warnings.find(
    ({ withhold, flatters }) => withhold && (flatters?.some((id) => restsOn.includes(id)) ?? true),
  )?.withhold;
}

import type { Warning } from "../core/errors.ts";
import type { FINDINGS } from "./settings.ts";

/** A warning about the evidence. One with `withhold`, a short reason, rules out deploy and prune. */
export interface EvidenceWarning extends Warning {
  readonly withhold?: string;
  /** Ids of configs that look better than they may be. If given, only what rests on them is withheld. */
  readonly flatters?: readonly string[];
  /** Ids of the configs that it is about. A gate between two others is not held up by it. */
  readonly concerns?: readonly string[];
  /** Whether it is about those configs' own poor outputs, so that being worse is still a regression. */
  readonly isOwnFault?: boolean;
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

type Finding = (typeof FINDINGS)[number];

/** What an evidence check found. It withholds the decision until it is mended or accepted. */
export function finding(
  code: Finding,
  parts: { readonly fact: string; readonly detail: string } & Omit<
    EvidenceWarning,
    keyof Warning | "withhold"
  >,
): EvidenceWarning {
  const { fact, detail, ...scope } = parts;
  return {
    code,
    message: `Check the evidence: ${fact}. ${detail} To decide on it as it is, pass --accept ${code}.`,
    withhold: fact,
    ...scope,
  };
}

import { type Warning, withRemedy } from "../core/errors.ts";
import type { Fact } from "./facts.ts";
import type { FINDINGS } from "./settings.ts";

/** Which conclusions a finding holds up, if it does not hold up all of them. */
interface Reach {
  /** Ids of configs that look better than they may be. If given, only what rests on them is withheld. */
  readonly flatters?: readonly string[];
  /** Ids of the configs that it is about. A gate between two others is not held up by it. */
  readonly concerns?: readonly string[];
  /** Whether it is about those configs' own poor outputs, so that being worse is still a regression. */
  readonly isOwnFault?: boolean;
}

/** A warning from whatever read the data, in its own words. `withhold` is a short reason to give no verdict. */
export interface EvidenceWarning extends Warning, Reach {
  readonly withhold?: string;
}

/** Something to know about the evidence. One with `withhold` rules out deploy and prune. */
export type Finding =
  | EvidenceWarning
  | (Fact & Reach & { readonly withhold?: boolean })
  | (Reach & { readonly code: string; readonly accepted: Finding; readonly withhold?: never });

/** The finding that rules out a conclusion which rests on these configs, if one does. */
export function reasonToWithhold(
  findings: readonly Finding[],
  restsOn: readonly string[],
): Finding | undefined {
  return findings.find(
    ({ withhold, flatters }) => withhold && (flatters?.some((id) => restsOn.includes(id)) ?? true),
  );
}

/** A fault in the evidence, in words. It withholds the decision until it is mended or accepted. */
export function finding(
  code: (typeof FINDINGS)[number],
  { fact, detail, ...reach }: Reach & { readonly fact: string; readonly detail: string },
): EvidenceWarning {
  const remedy = `${detail} To decide on these results as they are, pass --accept ${code}.`;
  return {
    ...withRemedy(code, `Check the evidence: ${fact}.`, remedy),
    withhold: fact,
    ...reach,
  };
}

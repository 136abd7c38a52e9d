import type { Evidence } from "./evidence.ts";
import type { FullDecision } from "./verdicts.ts";
import { decideVerdicts } from "./verdicts.ts";
import { warningsAbout } from "./warnings.ts";
import type { EvidenceWarning } from "./withholding.ts";
import { reasonToWithhold } from "./withholding.ts";

/** One analysis of a dataset. */
export interface Look {
  readonly evidence: Evidence;
  readonly decision: FullDecision;
}

/** The verdicts that the evidence supports. */
export function decide(
  evidence: Evidence,
  fromSource: readonly EvidenceWarning[] = [],
): FullDecision {
  const { data } = evidence;
  const warnings = [...fromSource, ...warningsAbout(evidence)];
  const decision = (withheld: string | undefined): FullDecision => ({
    ...decideVerdicts(evidence, withheld !== undefined),
    warnings,
    withheld,
  });
  const first = decision(reasonToWithhold(warnings, []));
  const favoured = [...first.verdicts].flatMap(([config, verdict]) =>
    verdict.because === "close" ? [config] : "by" in verdict ? [verdict.by.rival] : [],
  );
  const withheld = reasonToWithhold(
    warnings,
    favoured.map((config) => data.configs[config].id),
  );
  return withheld === first.withheld ? first : decision(withheld);
}

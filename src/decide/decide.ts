import type { Evidence } from "./evidence.ts";
import { decideVerdicts, type Verdicts } from "./verdicts.ts";
import { type EvidenceWarning, reasonToWithhold, warningsAbout } from "./warnings.ts";

export interface FullDecision extends Verdicts {
  readonly warnings: readonly EvidenceWarning[];
  /** Why nothing may be deployed or pruned, if so. */
  readonly withheld: string | undefined;
}

/** The verdicts that the evidence supports. */
export function decide(
  evidence: Evidence,
  fromSource: readonly EvidenceWarning[] = [],
): FullDecision {
  const { data, compared, retired, perConfig, counts, margin, settings } = evidence;
  const warnings = [...fromSource, ...warningsAbout(evidence)];
  const decision = (withheld: string | undefined): FullDecision => ({
    ...decideVerdicts({
      groups: compared.map((group) => group.filter((config) => !retired.has(config))),
      fits: withheld
        ? []
        : [perConfig, ...evidence.sensitivityFits].flatMap(({ utility, uncertainty }) =>
            uncertainty ? [{ utility, errors: uncertainty }] : [],
          ),
      tallies: counts.configs,
      margin,
      settings,
    }),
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

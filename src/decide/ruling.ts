import { type Caution, cautionsAbout, reasonToWithhold } from "./cautions.ts";
import type { Evidence } from "./evidence.ts";
import { decideVerdicts, type Verdicts } from "./verdicts.ts";

export interface Ruling extends Verdicts {
  readonly cautions: readonly Caution[];
  /** Why nothing may be deployed or pruned, if so. */
  readonly withheld: string | undefined;
}

/** The verdicts that the evidence supports. */
export function rule(evidence: Evidence, fromSource: readonly Caution[] = []): Ruling {
  const { data, compared, retired, perConfig, counts, margin, settings } = evidence;
  const cautions = [...fromSource, ...cautionsAbout(evidence)];
  const ruling = (withheld: string | undefined): Ruling => ({
    ...decideVerdicts({
      groups: compared.map((group) => group.filter((config) => !retired.has(config))),
      fits: withheld
        ? []
        : [perConfig, ...evidence.secondOpinions].flatMap(({ utility, uncertainty }) =>
            uncertainty ? [{ utility, errors: uncertainty }] : [],
          ),
      tallies: counts.configs,
      margin,
      settings,
    }),
    cautions,
    withheld,
  });
  const first = ruling(reasonToWithhold(cautions, []));
  const favoured = [...first.findings].flatMap(([config, finding]) =>
    finding.because === "close" ? [config] : "by" in finding ? [finding.by.rival] : [],
  );
  const withheld = reasonToWithhold(
    cautions,
    favoured.map((config) => data.configs[config].id),
  );
  return withheld === first.withheld ? first : ruling(withheld);
}

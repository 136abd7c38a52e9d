import { type Caution, cautionsAbout } from "./cautions.ts";
import type { Evidence } from "./evidence.ts";
import { decideVerdicts, type Verdicts } from "./verdicts.ts";

export interface Ruling extends Verdicts {
  readonly cautions: readonly Caution[];
  /** Why nothing may be deployed or pruned, if so. */
  readonly withheld: string | undefined;
}

/** The verdicts that the evidence supports. */
export function rule(evidence: Evidence, fromSource: readonly Caution[] = []): Ruling {
  const { compared, retired, perConfig, counts, margin, settings } = evidence;
  const cautions = [...fromSource, ...cautionsAbout(evidence)];
  const withheld = cautions.find((caution) => caution.withhold)?.withhold;
  const verdicts = decideVerdicts({
    groups: compared.map((group) => group.filter((config) => !retired.has(config))),
    fits: withheld
      ? []
      : [perConfig, ...evidence.secondOpinions].flatMap(({ utility, uncertainty }) =>
          uncertainty ? [{ utility, errors: uncertainty }] : [],
        ),
    tallies: counts.configs,
    margin,
    settings,
  });
  return { ...verdicts, cautions, withheld };
}

import type { Dataset } from "../core/dataset.ts";
import type { Lead, Pairing } from "../decide/estimators/estimator.ts";
import { unbounded } from "../decide/estimators/estimator.ts";
import { aboutPositionAlone } from "../decide/estimators/wins-warnings.ts";
import { boundOn, estimatorFor, gatherEvidence } from "../decide/evidence.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import { warningsAbout } from "../decide/warnings.ts";
import type { EvidenceWarning } from "../decide/withholding.ts";

/** How a candidate stands against a baseline. */
export interface Difference extends Lead, Pick<Pairing, "examples" | "byExample" | "unit"> {
  /** `paired` takes the two directly on each example. `fitted` is their gap in a fit of larger sets. */
  readonly method: "paired" | "fitted";
  readonly warnings: readonly EvidenceWarning[];
}

/** @param baseline With `candidate`, an index into `data.configs`. */
export function differenceOf(
  data: Dataset,
  settings: AnalysisSettings,
  baseline: number,
  candidate: number,
): Difference {
  const { lead, ...pairing } = estimatorFor(data, settings).pair(
    data,
    settings,
    baseline,
    candidate,
  );
  if (lead) {
    const warnings = data.outcome === "score" ? [] : aboutPositionAlone(data);
    return { ...pairing, ...lead, method: "paired", warnings };
  }

  const evidence = gatherEvidence(data, settings);
  const { scale, margin, estimate } = evidence.estimates;
  const gap = scale.fromGap(estimate[candidate] - estimate[baseline]);
  const isLinked = evidence.compared.some(
    (group) => group.includes(baseline) && group.includes(candidate),
  );
  return {
    ...pairing,
    scale,
    margin,
    estimate: gap,
    bound: (z) => {
      const value = scale.fromGap(
        (isLinked ? boundOn(evidence, candidate, baseline, z) : unbounded(z)).value,
      );
      return { value, halfWidth: Math.abs(value - gap), guard: 0 };
    },
    method: "fitted",
    warnings: warningsAbout(evidence),
  };
}
